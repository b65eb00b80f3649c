#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "core/numbers.h"
#include "device/device.h"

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

}  // namespace inspan::lazy
