#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "inspan/error.h"
#include "ops/kernel/user_kernel.h"
#include "remote/form.h"

namespace inspan {

/// What a worker is asked to do.
struct WorkerRequest {
  enum class Kind : std::uint8_t { call, check_kernel, list_devices, ping };
  enum class Format : std::uint8_t { json, npy, multipart };

  Kind kind = Kind::call;
  std::string operation_name{};
  std::shared_ptr<const UserKernel> kernel{};  ///< Null for what is built in.
  Form form{};
  Format format = Format::json;
  std::string keep_as{};      ///< Not empty: arrays stay on the server, under ids that begin so.
  bool reports = false;       ///< Progress and records, while it runs.
  bool becomes_json = false;  ///< The server will turn its main result into that.

  // The dispatcher fills these in.
  std::size_t threads = 1;  ///< The most.
  std::string devices{};    ///< Not empty: instead of the form's, and of its split.
  std::string warning{};

  [[nodiscard]] const Operation& operation() const;
  /// Whether the form has a network of the client's own.
  [[nodiscard]] bool brings_model() const;
  [[nodiscard]] bool needs_sandbox() const {
    return kernel != nullptr ? kernel->is_native() : brings_model();
  }

  [[nodiscard]] Pieces to_message() const;
  static WorkerRequest from_message(const Pieces& message);
};

/// What it gave.
struct WorkerResponse {
  std::optional<Error> error{};
  Content content{};
  Form kept{};  ///< Under their ids.
};

std::string kernel_json(const KernelDefinition& definition);
/// Throws unless it is an object with the members of a KernelDefinition. No version gives 0.
KernelDefinition kernel_from_json(std::string_view text);

/// The fields that every call may have.
struct CallOptions {
  /// Throws if one is wrong, or the form has a name twice.
  CallOptions(const Operation& operation, const Form& form);

  /// Whether the part is one of them.
  static bool has(const Operation& operation, const FormPart& part);

  RunOptions run;
  std::optional<double> deadline_seconds;
  std::optional<WorkerRequest::Format> format;
  bool keeps = false;
};

}  // namespace inspan
