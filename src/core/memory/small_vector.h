#pragma once

#include <cstddef>

// GCC 12 imagines a move that reads more than the inner buffer holds.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif
#include <boost/container/small_vector.hpp>
#pragma GCC diagnostic pop

namespace inspan {

/// A vector that needs no allocation for up to kUsual elements.
template <class T, std::size_t kUsual>
using SmallVector = boost::container::small_vector<T, kUsual>;

}  // namespace inspan
