#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "schedule/tokens/config.h"
#include "schedule/tokens/gate.h"

namespace inspan {

/// An engine's gates and configuration. Any thread may call it.
class Sharing {
 public:
  struct Setup {
    /// Where processes meet. If it is empty, tokens hold only within the engine.
    std::filesystem::path folder{};
    std::function<SharingConfig()> read_config = [] { return SharingConfig(); };

    /// INSPAN_TOKEN_DIR, /dev/shm or /tmp; the machine's configuration.
    static Setup of_machine();
  };

  explicit Sharing(Setup setup) : setup_(std::move(setup)) {}

  /// It is read once, on first need. Until it is right, each call throws.
  const SharingConfig& config();
  /// Two drivers' views of one card get the same.
  Gate& gate_for(const DeviceInfo& device);
  /// Fills in the policy, the tokens and their holders.
  void describe(DeviceInfo& device);

 private:
  struct Gates {
    std::mutex mutex;
    std::map<std::string, Gate> by_name;
  };

  Setup setup_;
  Gates own_gates_;
  std::mutex mutex_;
  std::atomic<bool> has_config_{false};
  SharingConfig config_;
};

}  // namespace inspan
