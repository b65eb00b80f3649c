#include "array/cpu/loads.h"

#include <algorithm>
#include <array>

#include "array/cpu/block.h"
#include "core/memory/buffer_pool.h"

namespace inspan::lazy {
namespace {

template <class T>
struct Elements {
  const T* first;
  T operator[](std::int64_t index) const { return first[index]; }
};

struct Indices {
  const Moves* moves;
  std::int64_t operator[](std::int64_t index) const { return index; }
};

template <class T, class Source>
inline void copy_even(T* __restrict to, Source source, std::int64_t first, std::int64_t stride,
                      std::int64_t count) {
  if constexpr (std::is_same_v<Source, Indices>) {
    source.moves->count_up(to, first, stride, static_cast<std::size_t>(count));
  } else if (stride == 0) {
    std::fill_n(to, count, source[first]);
  } else if (stride == 1) {
    std::copy_n(source.first + first, count, to);
  } else {
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < count; ++at) to[at] = source[first + at * stride];
  }
}

/// `count` elements of the row at `row`, from the coordinate `column` on.
template <class T, class Source>
void copy_row(T* to, Source source, std::int64_t row, const Step& step, std::int64_t column,
              std::int64_t count) {
  if (step.extent == 0) {
    copy_even(to, source, row + column * step.stride, step.stride, count);
    return;
  }
  while (count > 0) {  // Before the edge, between the edges, beyond.
    const std::int64_t moved = column + step.shift;
    const std::int64_t place = step.place(column);
    const bool is_held = !step.wraps && place != moved;
    const std::int64_t run =
        std::min(count, is_held ? (moved < 0 ? -moved : count) : step.extent - place);
    copy_even(to, source, row + place * step.stride, is_held ? 0 : step.stride, run);
    to += run;
    column += run;
    count -= run;
  }
}

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kWidestPanel = 1 << 15;

bool is_transposed(const Access& access, const Shape& space, std::size_t element_bytes) {
  if (space.size() < 2 || space.back() < kLongRow || space.back() > kWidestPanel) return false;
  const Step& along = access.steps.back();
  return along.extent == 0 && access.steps[space.size() - 2] == Step{1} &&
         static_cast<std::size_t>(std::abs(along.stride)) * element_bytes > kCacheLine;
}

}  // namespace

Loader::Loader(const Access& access, const Shape& space, const std::byte* elements,
               std::size_t length, std::size_t element_bytes, std::byte* buffer, const Moves& moves)
    : access_(access),
      space_(space),
      elements_(elements),
      length_(length),
      element_bytes_(element_bytes),
      buffer_(buffer),
      moves_(moves),
      is_dense_(access.is_dense(space)),
      is_transposed_(elements != nullptr && is_transposed(access, space, element_bytes)),
      repeats_rows_(elements != nullptr && space.size() == 2 && space[1] < kLongRow &&
                    access.steps[0].stride == 0) {}

const void* Loader::load(Range positions) {
  if (elements_ == nullptr) return load<std::int64_t>(positions, Indices{&moves_});
  if (is_dense_) {
    const std::size_t first = static_cast<std::size_t>(access_.base) + positions.begin;
    if (first + round_up(positions.size(), kBlockPadding) <= length_) {
      return elements_ + first * element_bytes_;
    }
  }
  return visit_width(element_bytes_, [&]<class T>(T) {
    return repeats_rows_ ? load_repeated_rows<T>(positions)
                         : load<T>(positions, Elements<T>{reinterpret_cast<const T*>(elements_)});
  });
}

template <class T>
const void* Loader::load_repeated_rows(Range positions) {
  const std::size_t width = space_[1];
  const std::size_t rows = ceil_div(round_up(positions.size(), kBlockPadding), width) + 1;
  if (rows > panel_rows_) {
    panel_ = acquire_memory((panel_rows_ = rows) * width * sizeof(T));
    T* const first = static_cast<T*>(panel_.get());
    copy_row(first, Elements<T>{reinterpret_cast<const T*>(elements_)}, access_.base,
             access_.steps[1], 0, static_cast<std::int64_t>(width));
    for (std::size_t done = 1; done < rows; done *= 2)
      std::copy_n(first, std::min(done, rows - done) * width, first + done * width);
  }
  return static_cast<const T*>(panel_.get()) + positions.begin % width;
}

template <class T>
const void* Loader::load_from_panel(std::int64_t row_start, std::size_t rows_left,
                                    std::size_t column) {
  constexpr std::size_t kRows = kCacheLine / sizeof(T);
  const std::size_t width = space_.back();
  const std::size_t pitch =
      round_up(width, 2 * kBlockPadding) + kBlockPadding + kRows;  // Odd in lines.
  if (panel_ == nullptr) {
    panel_ = acquire_memory(kRows * pitch * sizeof(T));
    std::fill_n(static_cast<T*>(panel_.get()), kRows * pitch, T{});
  }
  T* __restrict panel = static_cast<T*>(panel_.get());
  if (static_cast<std::size_t>(row_start - panel_start_) >= panel_rows_) {
    panel_start_ = row_start;
    const std::size_t rows = panel_rows_ = std::min(kRows, rows_left);
    const std::int64_t stride = access_.steps.back().stride;
    const auto line = [&](std::size_t at) {
      return reinterpret_cast<const T*>(elements_) + row_start +
             static_cast<std::int64_t>(at) * stride;
    };
    std::size_t at = 0;
    if constexpr (sizeof(T) == 8) {
      if (rows == kRows)
        moves_.turn_eight(reinterpret_cast<std::uint64_t*>(panel), pitch,
                          reinterpret_cast<const std::uint64_t*>(line(0)), stride, at = width);
    }
    for (; at < width; ++at) {
      const T* ahead = line(std::min(at + 8, width - 1));
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + rows - 1);
      const T* __restrict from = line(at);
#pragma GCC unroll 8
      for (std::size_t row = 0; row < rows; ++row) panel[row * pitch + at] = from[row];
    }
  }
  return panel + static_cast<std::size_t>(row_start - panel_start_) * pitch + column;
}

template <class T, class Source>
const void* Loader::load(Range positions, const Source& source) {
  T* to = reinterpret_cast<T*>(buffer_);
  const std::size_t padded = round_up(positions.size(), kBlockPadding);
  auto left = static_cast<std::int64_t>(positions.size());
  // Old numbers in the padding could send the library's functions down their slow paths.
  const auto pad = [&] { std::fill_n(to, padded - positions.size(), to[-1]); };
  if (is_dense_) {
    copy_even(to, source, access_.base + static_cast<std::int64_t>(positions.begin), 1, left);
    to += left;
    pad();
    return buffer_;
  }

  const std::size_t last = space_.size() - 1;
  std::array<std::int64_t, kMaxAxes> at;
  std::size_t rest = positions.begin;
  for (std::size_t axis = last; axis > 0; rest /= space_[axis--]) {
    at[axis] = static_cast<std::int64_t>(rest % space_[axis]);
  }
  at[0] = static_cast<std::int64_t>(rest);
  const auto row_start = [&] {
    std::int64_t index = access_.base;
    for (std::size_t axis = 0; axis < last; ++axis) {
      index += access_.steps[axis].place(at[axis]) * access_.steps[axis].stride;
    }
    return index;
  };
  const Step& step = access_.steps[last];
  const auto width = static_cast<std::int64_t>(space_[last]);

  if (at[last] + left <= width) {
    if (is_transposed_) {
      return load_from_panel<T>(row_start(),
                                space_[last - 1] - static_cast<std::size_t>(at[last - 1]),
                                static_cast<std::size_t>(at[last]));
    }
    const std::int64_t place = step.place(at[last]);
    const std::int64_t first = row_start() + place * step.stride;
    if (step.stride == 0) {
      const T element = source[first];
      if (repeated_ != first || repeats_ < padded)
        moves_.fill(to, &element, sizeof element, padded);
      repeats_ = repeated_ == first ? std::max(repeats_, padded) : padded;
      repeated_ = first;
      return buffer_;
    }
    const bool is_even = step.stride == 1 && step.place(at[last] + left - 1) == place + left - 1;
    if (is_even && static_cast<std::size_t>(first) + padded <= length_) {
      return elements_ + static_cast<std::size_t>(first) * sizeof(T);
    }
  }

  repeats_ = 0;
  while (left > 0) {
    std::int64_t rows = 1;
    std::int64_t count = std::min(left, width - at[last]);
    const std::int64_t start = row_start();
    if (last > 0 && count == width && step.extent == 0 && access_.steps[last - 1].extent == 0) {
      rows = std::min(left / width, static_cast<std::int64_t>(space_[last - 1]) - at[last - 1]);
      const std::int64_t pitch = access_.steps[last - 1].stride;
      if (width < 8) {  // Down the columns, as such short rows would be all overhead.
        for (std::int64_t column = 0; column < width; ++column) {
          const std::int64_t first = start + column * step.stride;
          for (std::int64_t row = 0; row < rows; ++row)
            to[row * width + column] = source[first + row * pitch];
        }
      } else {
        for (std::int64_t row = 0; row < rows; ++row) {
          copy_even(to + row * width, source, start + row * pitch, step.stride, width);
        }
      }
      count *= rows;
    } else {
      copy_row(to, source, start, step, at[last], count);
    }
    to += count;
    left -= count;
    at[last] = 0;
    for (std::size_t axis = last; axis-- > 0; rows = 1) {
      at[axis] += rows;
      if (at[axis] < static_cast<std::int64_t>(space_[axis])) break;
      at[axis] = 0;
    }
  }
  pad();
  return buffer_;
}

}  // namespace inspan::lazy
