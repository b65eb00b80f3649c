#include <algorithm>
#include <array>
#include <new>

#include "core/fail.h"

namespace inspan {
namespace {

/// By number, from 1.
constexpr std::array<const char*, 16> kCodeNames = {
    "invalid_argument", "not_found",      "bad_input",  "unsupported_format",
    "too_large",        "unknown_device", "io_failure", "device_failure",
    "out_of_memory",    "cancelled",      "internal",   "unauthorized",
    "forbidden",        "conflict",       "busy",       "deadline_exceeded"};

}  // namespace

const char* name_of(ErrorCode code) noexcept {
  const std::size_t at = static_cast<std::size_t>(code) - 1;
  return at < kCodeNames.size() ? kCodeNames[at] : "internal";
}

ErrorCode error_code_named(std::string_view name) {
  const auto* found = std::ranges::find(kCodeNames, name);
  return found == kCodeNames.end() ? ErrorCode::internal
                                   : static_cast<ErrorCode>(found - kCodeNames.begin() + 1);
}

bool is_callers_fault(ErrorCode code) noexcept {
  switch (code) {
    case ErrorCode::invalid_argument:
    case ErrorCode::not_found:
    case ErrorCode::bad_input:
    case ErrorCode::unsupported_format:
    case ErrorCode::too_large:
    case ErrorCode::unknown_device:
    case ErrorCode::unauthorized:
    case ErrorCode::forbidden:
    case ErrorCode::conflict:
      return true;
    default:
      return false;
  }
}

void throw_formatted(ErrorCode code, fmt::string_view message, fmt::format_args args) {
  throw Error(code, fmt::vformat(message, args));
}

void throw_misuse(Misuse::Of what, const std::string& message) {
  throw Misuse(what, message);
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::out_of_memory, "out of memory"};
  } catch (const std::exception& error) {
    return {ErrorCode::internal, error.what()};
  } catch (...) {
    return {ErrorCode::internal, "an unknown exception"};
  }
}

}  // namespace inspan
