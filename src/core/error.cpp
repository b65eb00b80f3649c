#include <new>

#include "core/fail.h"

namespace inspan {

const char* name_of(ErrorCode code) noexcept {
  switch (code) {
    case ErrorCode::invalid_argument:
      return "invalid_argument";
    case ErrorCode::not_found:
      return "not_found";
    case ErrorCode::bad_input:
      return "bad_input";
    case ErrorCode::unsupported_format:
      return "unsupported_format";
    case ErrorCode::too_large:
      return "too_large";
    case ErrorCode::unknown_device:
      return "unknown_device";
    case ErrorCode::io_failure:
      return "io_failure";
    case ErrorCode::device_failure:
      return "device_failure";
    case ErrorCode::out_of_memory:
      return "out_of_memory";
    case ErrorCode::cancelled:
      return "cancelled";
    case ErrorCode::internal:
      break;
  }
  return "internal";
}

bool is_callers_fault(ErrorCode code) noexcept {
  switch (code) {
    case ErrorCode::invalid_argument:
    case ErrorCode::not_found:
    case ErrorCode::bad_input:
    case ErrorCode::unsupported_format:
    case ErrorCode::too_large:
    case ErrorCode::unknown_device:
      return true;
    default:
      return false;
  }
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
