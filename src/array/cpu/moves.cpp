#include "array/cpu/moves.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/element_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/cpu/moves.cpp"
#include "array/cpu/without_sse4.h"
// The targets must be chosen first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
void fill_with(void* to, const void* element, std::size_t count) {
  T value;
  std::memcpy(&value, element, sizeof value);
  for (std::size_t at = 0; at < count; ++at) static_cast<T*>(to)[at] = value;
}

void fill(void* to, const void* element, std::size_t element_bytes, std::size_t count) {
  visit_width(element_bytes, []<class T>(T) { return fill_with<T>; })(to, element, count);
}

void count_up(std::int64_t* to, std::int64_t first, std::int64_t step, std::size_t count) {
  for (std::size_t at = 0; at < count; ++at, first += step) to[at] = first;
}

void copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  const hn::ScalableTag<std::uint8_t> d;
  const std::size_t lanes = hn::Lanes(d);
  if (lanes < 32 || bytes < lanes) return static_cast<void>(std::memcpy(to, from, bytes));
  const auto move = [&](std::size_t at) HWY_ATTR {
    hn::StoreU(hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(from + at)), d,
               reinterpret_cast<std::uint8_t*>(to + at));
  };
  move(0);
#pragma GCC unroll 4
  for (std::size_t at = lanes - reinterpret_cast<std::uintptr_t>(to) % lanes; at + lanes < bytes;
       at += lanes)
    move(at);
  move(bytes - lanes);
}

void stream(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t kLine = 64;
  const hn::ScalableTag<std::uint8_t> d;
  std::size_t at = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % kLine);
  std::memcpy(to, from, at);
  const bool can_stream = HWY_ARCH_X86 && hn::MaxLanes(d) > 16;
  const std::size_t end = can_stream ? bytes - (bytes - at) % kLine : at;
  for (; at < end; at += hn::Lanes(d))
    hn::Stream(hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(from + at)), d,
               reinterpret_cast<std::uint8_t*>(to + at));
  std::memcpy(to + at, from + at, bytes - at);
}

void turn_eight(std::uint64_t* HWY_RESTRICT to, std::size_t pitch,
                const std::uint64_t* HWY_RESTRICT from, std::int64_t stride, std::size_t lines) {
  const auto line = [&](std::size_t at) { return from + static_cast<std::int64_t>(at) * stride; };
  std::size_t at = 0;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  const hn::FixedTag<std::uint64_t, 4> d;
  for (; at + 4 <= lines; at += 4) {
    for (std::size_t next = at + 8; next < std::min(at + 12, lines); ++next)
      __builtin_prefetch(line(next) + 7);
    for (std::size_t row = 0; row < 8; row += 4) {
      const std::array read = {hn::LoadU(d, line(at) + row), hn::LoadU(d, line(at + 1) + row),
                               hn::LoadU(d, line(at + 2) + row), hn::LoadU(d, line(at + 3) + row)};
      const std::array pairs = {
          hn::InterleaveLower(d, read[0], read[1]), hn::InterleaveUpper(d, read[0], read[1]),
          hn::InterleaveLower(d, read[2], read[3]), hn::InterleaveUpper(d, read[2], read[3])};
      for (std::size_t odd = 0; odd < 2; ++odd) {
        hn::StoreU(hn::ConcatLowerLower(d, pairs[2 + odd], pairs[odd]), d,
                   to + (row + odd) * pitch + at);
        hn::StoreU(hn::ConcatUpperUpper(d, pairs[2 + odd], pairs[odd]), d,
                   to + (row + odd + 2) * pitch + at);
      }
    }
  }
#endif
  for (; at < lines; ++at) {
    for (std::size_t row = 0; row < 8; ++row) to[row * pitch + at] = line(at)[row];
  }
}

std::pair<std::int64_t, std::int64_t> extremes(const std::int64_t* values, std::size_t count) {
  std::int64_t lowest = INT64_MAX;
  std::int64_t highest = INT64_MIN;
  for (std::size_t at = 0; at < count; ++at) {
    lowest = std::min(lowest, values[at]);
    highest = std::max(highest, values[at]);
  }
  return {lowest, highest};
}

const Moves& own_moves() {
  static constexpr Moves kMoves{fill, count_up, copy, stream, turn_eight, extremes};
  return kMoves;
}

}  // namespace
}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan::lazy {

const Moves& Moves::of(SimdTarget target) {
  return INSPAN_SIMD_TABLE(own_moves)[target]();
}

}  // namespace inspan::lazy
#endif
