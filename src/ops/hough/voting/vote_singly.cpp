#include "ops/hough/voting/vote_singly.h"

#include <algorithm>
#include <array>
#include <bit>

#include "ops/hough/edge_points.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/hough/voting/vote_singly.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kBatch = 256;

template <class D>
HWY_INLINE auto nearest(D d, hn::Vec<hn::RebindToFloat<D>> value) {
#if HWY_TARGET == HWY_SCALAR
  // Highway's scalar rounding takes ties away from zero. Adding 1.5 * 2^52 takes them to even.
  const auto bits = std::bit_cast<std::int64_t>(static_cast<double>(hn::GetLane(value)) + 0x1.8p52);
  return hn::Set(d, static_cast<std::int32_t>(bits));
#else
  return hn::BitCast(d, hn::NearestInt(value));
#endif
}

/// Neighbouring points often share a bin, and each increment of a cell waits for the one before.
/// Taking turns between kRows angles hides that wait.
template <std::size_t kRows>
HWY_INLINE void vote_rows(std::span<const std::uint32_t> points, const Angle* angles,
                          std::int32_t* rows, std::size_t row_cells) {
  const hn::CappedTag<float, kPointPadding> d;
  const hn::RebindToSigned<decltype(d)> di;
  const hn::RebindToUnsigned<decltype(d)> du;
  alignas(64) std::array<std::array<std::int32_t, kBatch>, kRows> cells;
  for (std::size_t first = 0; first < points.size(); first += kBatch) {
    const std::size_t count = std::min(kBatch, points.size() - first);
    for (std::size_t row = 0; row < kRows; ++row) {
      const auto cosine = hn::Set(d, angles[row].cosine);
      const auto sine = hn::Set(d, angles[row].sine);
      const auto cell_of_zero =
          hn::Set(di, static_cast<std::int32_t>(row * row_cells) - angles[row].first_bin);
      for (std::size_t at = 0; at < count; at += hn::Lanes(d)) {
        const auto point = hn::LoadU(du, &points[first + at]);
        const auto x = hn::ConvertTo(d, hn::BitCast(di, hn::And(point, hn::Set(du, 0xFFFF))));
        const auto y = hn::ConvertTo(d, hn::BitCast(di, hn::ShiftRight<16>(point)));
        hn::Store(nearest(di, x * cosine + y * sine) + cell_of_zero, di, &cells[row][at]);
      }
    }
    for (std::size_t at = 0; at < count; ++at) {
      for (std::size_t row = 0; row < kRows; ++row) ++rows[cells[row][at]];
    }
  }
}

void vote(std::span<const std::uint32_t> points, std::span<const Angle> angles,
          std::span<std::int32_t> rows, Job& job) {
  constexpr std::size_t kTogether = 4;
  constexpr std::size_t kPointsPerCheckpoint = std::size_t{1} << 20;
  const std::size_t row_cells = rows.size() / angles.size();
  for (std::size_t row = 0; row < angles.size();) {
    const std::size_t together = angles.size() - row >= kTogether ? kTogether : 1;
    std::int32_t* first_cell = &rows[row * row_cells];
    std::fill_n(first_cell, together * row_cells, 0);
    for (std::size_t at = 0; at < points.size(); at += kPointsPerCheckpoint) {
      job.checkpoint();
      const auto some = points.subspan(at, std::min(kPointsPerCheckpoint, points.size() - at));
      if (together == kTogether) {
        vote_rows<kTogether>(some, &angles[row], first_cell, row_cells);
      } else {
        vote_rows<1>(some, &angles[row], first_cell, row_cells);
      }
    }
    row += together;
  }
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {

void vote_singly(std::span<const std::uint32_t> points, std::span<const Angle> angles,
                 std::span<std::int32_t> rows, Job& job) {
  INSPAN_SIMD_TABLE(vote)[job.simd()](points, angles, rows, job);
}

}  // namespace inspan
#endif
