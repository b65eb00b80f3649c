#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <type_traits>

#include "array/fused/dialect.h"
#include "core/numbers.h"
#include "schedule/tasks/task.h"

namespace inspan::lazy {

/// A task's device code, which is written only if a device asks for it.
class LazySource {
 public:
  template <class Write>
  std::string_view get(const Write& write) const {
    std::call_once(once_, [&] { text_ = write(); });
    return text_;
  }

 private:
  mutable std::once_flag once_;
  mutable std::string text_;
};

/// A launch of a thread for each slot, in which every number is an i64.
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
          .groups = ceil_div(slots, kGroupThreads),
          .arguments = {convert(arguments)...}};
}

/// Of a pass over memory. A GPU that drives a display is then done within about a tenth of a
/// second.
constexpr std::size_t kElementsInLaunch = std::size_t{1} << 26;
/// The same for steps that one thread takes in a row.
constexpr std::size_t kStepsInLaunch = std::size_t{1} << 16;
/// About twice what the largest cards run at once.
constexpr std::size_t kFillingGroups = 2048;
constexpr std::size_t kSubgroupThreads = 32;

/// Groups that take `each` elements, in launches of at most kElementsInLaunch. The kernel's last
/// argument is its first group.
template <class... Arguments>
void launch_in_parts(DevicePiece& piece, std::string_view kernel, std::size_t groups,
                     std::size_t each, const Arguments&... arguments) {
  const std::size_t most = kElementsInLaunch / each;
  for (std::size_t first = 0; first < groups; first += most) {
    piece.launch(
        launch_of(kernel, std::min(most, groups - first) * kGroupThreads, arguments..., first));
  }
}

/// The same with a thread for each slot.
template <class... Arguments>
void launch_slots(DevicePiece& piece, std::string_view kernel, std::size_t slots,
                  const Arguments&... arguments) {
  launch_in_parts(piece, kernel, ceil_div(slots, kGroupThreads), kGroupThreads, arguments...);
}

}  // namespace inspan::lazy
