#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

#include "core/numbers.h"

namespace inspan {

/// What an operator chooses. docs/operating.md describes each.
struct ServiceSettings {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8080;
  std::filesystem::path state{};
  std::string certificate{};
  std::string private_key{};
  std::string policy{};
  bool wants_tls = false;  ///< Even on loopback.
  bool is_behind_proxy = false;
  bool has_kernels = false;
  bool is_quiet = false;

  std::size_t threads = 1;
  std::size_t workers = 4;
  std::size_t queue = 256;
  std::size_t rate = 0;  ///< Requests a second for each client. 0: by whether there are keys.

  std::size_t body_bytes = 256 * kMebibyte;
  std::size_t budget_bytes = SIZE_MAX;
  std::size_t disk_bytes = SIZE_MAX;
  std::size_t memory_bytes = 0;
  std::size_t array_bytes = 2048 * kMebibyte;
  std::size_t storage_bytes = 16384 * kMebibyte;
  std::size_t kernel_memory_bytes = 4096 * kMebibyte;

  double call_seconds = 600;
  double job_seconds = 86400;
  double expiry_seconds = 86400;
  double hang_seconds = 60;
  double kernel_seconds = 60;
  double drain_seconds = 30;

  [[nodiscard]] std::size_t result_bytes() const {
    return std::min(std::max(4 * body_bytes, 256 * kMebibyte), budget_bytes / 2);
  }
};

}  // namespace inspan
