#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "core/numbers.h"
#include "schedule/tasks/task.h"

namespace inspan::lazy {

/// A launch of 256 slots to a group, in which every number is an i64.
template <class... Arguments>
Launch launch_of(std::string_view kernel, std::size_t slots, const Arguments&... arguments) {
  const auto convert = []<class T>(const T& argument) -> KernelArgument {
    if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<std::int64_t>(argument);
    } else {
      return argument;
    }
  };
  return {.kernel = std::string(kernel),
          .groups = ceil_div(slots, 256),
          .arguments = {convert(arguments)...}};
}

/// The same in launches of at most `most` slots. The kernel's last argument is its first slot.
template <class... Arguments>
void launch_in_parts(DevicePiece& piece, std::string_view kernel, std::size_t slots,
                     std::size_t most, const Arguments&... arguments) {
  for (std::size_t first = 0; first < slots; first += most) {
    piece.launch(launch_of(kernel, std::min(most, slots - first), arguments..., first));
  }
}

/// Of a pass over memory. A GPU that drives a display is then done within some tens of
/// milliseconds.
constexpr std::size_t kElementsInLaunch = std::size_t{1} << 24;
/// The same for steps that one thread takes in a row.
constexpr std::size_t kStepsInLaunch = std::size_t{1} << 16;

}  // namespace inspan::lazy
