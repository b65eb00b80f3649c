#pragma once

#include <cstdint>

#include "device/device.h"

namespace inspan {

/// The ways in which a call of a driver fails.
enum class Fault : std::uint8_t { loss, refusal, busy, out_of_memory };

[[noreturn]] inline void throw_planted(Fault fault) {
  const char* message = "a planted fault";
  if (fault == Fault::loss) throw DeviceLost(message);
  if (fault == Fault::busy) throw DeviceBusy(message);
  throw Error(fault == Fault::refusal ? ErrorCode::device_failure : ErrorCode::out_of_memory,
              message);
}

}  // namespace inspan
