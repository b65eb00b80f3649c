#pragma once

#include <type_traits>

namespace inspan {

/// The C ABI passes an enumeration as an int.
template <class T>
using Passed = std::conditional_t<std::is_enum_v<T>, int, T>;

/// Whether our type for a library's function is the one in its maker's header.
template <class Ours, class Returned, class... Theirs>
constexpr bool is_declared_as(Returned (* /*theirs*/)(Theirs...)) {
  return std::is_same_v<Ours, Passed<Returned>(Passed<Theirs>...)>;
}

}  // namespace inspan
