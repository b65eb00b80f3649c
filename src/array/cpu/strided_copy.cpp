#include "array/cpu/strided_copy.h"

#include <algorithm>
#include <cstring>

#include "array/cpu/even_shares.h"
#include "core/element_types.h"
#include "core/job.h"
#include "core/memory/small_vector.h"
#include "core/numbers.h"

namespace inspan::lazy {
namespace {

constexpr std::size_t kLeastShareBytes = 192 << 10;

struct CopiedAxis {
  std::int64_t extent;
  std::int64_t to;
  std::int64_t from;
};

template <class T>
void copy_axes(T* __restrict to, const T* __restrict from, std::span<const CopiedAxis> axes) {
  const CopiedAxis axis = axes[0];
  if (axes.size() > 1) {
    for (std::int64_t at = 0; at < axis.extent; ++at)
      copy_axes(to + at * axis.to, from + at * axis.from, axes.subspan(1));
  } else if (axis.to == 1 && axis.from == 1) {
    std::copy_n(from, axis.extent, to);
  } else if (axis.to == 1 && axis.from == 0) {
    std::fill_n(to, axis.extent, *from);
  } else {
    for (std::int64_t at = 0; at < axis.extent; ++at) to[at * axis.to] = from[at * axis.from];
  }
}

}  // namespace

void copy_strided(std::byte* to, std::span<const std::int64_t> to_strides, const std::byte* from,
                  std::span<const std::int64_t> from_strides, const Shape& shape,
                  std::size_t element_bytes, int threads) {
  SmallVector<CopiedAxis, 4> axes;
  for (std::size_t at = 0; at < shape.size(); ++at) {
    const CopiedAxis axis{static_cast<std::int64_t>(shape[at]), to_strides[at], from_strides[at]};
    if (axis.extent == 1) continue;
    if (!axes.empty() && axes.back().to == axis.to * axis.extent &&
        axes.back().from == axis.from * axis.extent) {
      axes.back() = {axes.back().extent * axis.extent, axis.to, axis.from};
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.empty()) return static_cast<void>(std::memcpy(to, from, element_bytes));
  visit_width(element_bytes, [&]<class T>(T first) {
    // A constant's bits are not a T.
    std::memcpy(&first, from, sizeof first);
    const bool is_uniform = std::ranges::count(axes, 0, &CopiedAxis::from) == std::ssize(axes);
    const T* const source = is_uniform ? &first : reinterpret_cast<const T*>(from);
    const auto copy_rows = [&](Range rows) {
      SmallVector<CopiedAxis, 4> own = axes;
      own[0].extent = static_cast<std::int64_t>(rows.size());
      const auto skipped = static_cast<std::int64_t>(rows.begin);
      copy_axes(reinterpret_cast<T*>(to) + skipped * own[0].to, source + skipped * own[0].from,
                {own.data(), own.size()});
    };
    const auto rows = static_cast<std::size_t>(axes[0].extent);
    const std::size_t most_shares = element_count(shape) * sizeof(T) / kLeastShareBytes;
    if (threads == 1 || most_shares < 2) return copy_rows({0, rows});
    Job job(RunOptions{.threads = threads});
    in_even_shares(job, rows, ceil_div(rows, most_shares), copy_rows);
  });
}

void copy_to_places(std::span<std::byte> to, std::span<const std::size_t> places,
                    const std::byte* from, bool is_uniform, std::size_t element_bytes) {
  visit_width(element_bytes, [&]<class T>(T) {
    const std::size_t step = is_uniform ? 0 : sizeof(T);
    for (std::size_t at = 0; at < places.size(); ++at) {
      if (places[at] < to.size() / sizeof(T))
        std::memcpy(&to[places[at] * sizeof(T)], from + at * step, sizeof(T));
    }
  });
}

}  // namespace inspan::lazy
