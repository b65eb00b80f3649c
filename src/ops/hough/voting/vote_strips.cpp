// Voting without a store for each vote.
//
// Each SIMD lane is one angle. A block of points falls within a window of 32 bins at every one of
// them, so a point's vote is one bit of the lane's 32-bit word. Carry-save adders sum those words
// in registers, a bit plane for each binary digit of the 32 counts. Only when the block ends are
// the planes turned into counts and added to memory.

#include "ops/hough/voting/vote_strips.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/fail.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/hough/voting/vote_strips.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, kMaxLanes>;
constexpr std::size_t kLanes = hn::MaxLanes(Floats());

std::size_t lane_count() {
  return kLanes;
}

#if HWY_TARGET == HWY_SCALAR

void vote(const StripPlan& /*plan*/, const PointBands& /*points*/,
          std::span<const Angle> /*angles*/, std::span<std::int32_t> /*rows*/, Job& /*job*/) {
  fail(ErrorCode::internal, "strips need vectors");
}

#else

using Words = hn::RebindToUnsigned<Floats>;
using Ints = hn::RebindToSigned<Floats>;
using Word = hn::Vec<Words>;
using Float = hn::Vec<Floats>;

/// Adding this rounds to a whole number, ties to even, and leaves it in the lowest bits.
constexpr float kRounder = 12582912.0F;
constexpr std::size_t kPrefetchEntries = 32;
constexpr std::size_t kPrefetchPoints = 32;
constexpr std::size_t kPlanes = 8;
constexpr std::size_t kMaxPoints = 240;  // Eight planes count to 255.

/// 1 << (count % 32), or 0 where `one` is 0.
HWY_INLINE Word bit_at(Word one, Word count) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return Word{_mm512_rolv_epi32(one.raw, count.raw)};
#else
  return one << hn::And(count, hn::Set(Words(), kWindowBins - 1));
#endif
}

/// Adds two words to a plane, bit by bit, and returns the carries.
HWY_INLINE Word add_to_plane(Word& plane, Word a, Word b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // The carry is found from the new sum, so neither instruction needs a copy of its operand.
  plane = Word{_mm512_ternarylogic_epi32(plane.raw, a.raw, b.raw, 0x96)};
  return Word{_mm512_ternarylogic_epi32(a.raw, plane.raw, b.raw, 0xB2)};
#else
  const Word either = hn::Xor(a, b);
  const Word carry = hn::Or(hn::And(a, b), hn::And(plane, either));
  plane = hn::Xor(plane, either);
  return carry;
#endif
}

/// For each lane, 32 counters as eight bit planes.
class Counters {
 public:
  HWY_INLINE Counters() {
    for (Word& plane : planes_) plane = hn::Zero(Words());
  }

  /// Adds the 2^kLevel words vote(first), vote(first + 1)...
  template <std::size_t kLevel, class Vote>
  HWY_INLINE void add(const Vote& vote, std::size_t first) {
    Word carry = carry_of<kLevel>(vote, first);
    for (std::size_t level = kLevel; level < kPlanes; ++level) {
      const Word next = hn::And(planes_[level], carry);
      planes_[level] = hn::Xor(planes_[level], carry);
      carry = next;
    }
  }

  /// Adds lane i's counts to tally[start[i]] and the 31 cells after it.
  HWY_INLINE void flush(std::uint16_t* tally, const std::int32_t* start) {
    // Afterwards, byte j of a lane in plane k counts the bin 8 j + k.
    exchange_bits<4>(0x0F0F0F0F);
    exchange_bits<2>(0x33333333);
    exchange_bits<1>(0x55555555);
    // Afterwards, each 128 bits of planes 2 i and 2 i + 1 hold the 32 counts of their lane i.
    interleave<std::uint8_t, 1>();
    interleave<std::uint16_t, 2>();
    interleave<std::uint32_t, 4>();

    alignas(64) std::array<std::array<std::uint8_t, 4 * kLanes>, kPlanes> counts;
    const hn::Repartition<std::uint8_t, Words> all_bytes;
    for (std::size_t plane = 0; plane < kPlanes; ++plane) {
      hn::Store(hn::BitCast(all_bytes, planes_[plane]), all_bytes, counts[plane].data());
    }
    const hn::CappedTag<std::uint16_t, 16> d;
    const hn::Rebind<std::uint8_t, decltype(d)> bytes;
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      std::uint16_t* window = tally + start[lane];
      for (std::size_t bin = 0; bin < kWindowBins; bin += hn::Lanes(d)) {
        const std::uint8_t* from = &counts[2 * (lane % 4) + bin / 16][lane / 4 * 16 + bin % 16];
        hn::StoreU(hn::LoadU(d, window + bin) + hn::PromoteTo(d, hn::Load(bytes, from)), d,
                   window + bin);
      }
    }
  }

 private:
  template <std::size_t kLevel, class Vote>
  HWY_INLINE Word carry_of(const Vote& vote, std::size_t first) {
    if constexpr (kLevel == 0) {
      return vote(first);
    } else {
      const Word a = carry_of<kLevel - 1>(vote, first);
      const Word b = carry_of<kLevel - 1>(vote, first + (1U << (kLevel - 1)));
      return add_to_plane(planes_[kLevel - 1], a, b);
    }
  }

  /// One step of transposing, in every byte, the 8 x 8 bits of the planes.
  template <int kDistance>
  HWY_INLINE void exchange_bits(std::uint32_t low_bits) {
    const Word low = hn::Set(Words(), low_bits);
    for (std::size_t plane = 0; plane < kPlanes; ++plane) {
      if ((plane & kDistance) != 0) continue;
      const Word a = planes_[plane];
      const Word b = planes_[plane + kDistance];
      const Word differing = hn::And(hn::Xor(hn::ShiftRight<kDistance>(a), b), low);
      planes_[plane] = hn::Xor(a, hn::ShiftLeft<kDistance>(differing));
      planes_[plane + kDistance] = hn::Xor(b, differing);
    }
  }

  /// Zips each run of kRun planes with the next run, in units of T.
  template <class T, std::size_t kRun>
  HWY_INLINE void interleave() {
    const hn::Repartition<T, Words> d;
    const std::array<Word, kPlanes> before = planes_;
    for (std::size_t pair = 0; pair < kPlanes / 2; ++pair) {
      const std::size_t source = pair / kRun * 2 * kRun + pair % kRun;
      const auto a = hn::BitCast(d, before[source]);
      const auto b = hn::BitCast(d, before[source + kRun]);
      planes_[2 * pair] = hn::BitCast(Words(), hn::InterleaveLower(d, a, b));
      planes_[2 * pair + 1] = hn::BitCast(Words(), hn::InterleaveUpper(d, a, b));
    }
  }

  std::array<Word, kPlanes> planes_;
};

class StripVoter {
 public:
  StripVoter(const StripPlan& plan, const PointBands& points, std::span<const Angle> angles,
             std::size_t row_cells)
      : plan_(plan),
        points_(points),
        angles_(round_up(angles.size(), kLanes)),
        row_cells_(row_cells),
        pitch_((row_cells + 2 * kWindowBins) | kWindowBins),
        tally_(angles_ * pitch_ + kWindowBins, 0),
        block_(plan.bands * plan.width * kBandPixels + kPointPadding, 0) {
    for (std::size_t lane = 0; lane < angles_; ++lane) {
      const Angle angle = lane < angles.size() ? angles[lane] : Angle();  // Spare lanes vote for 0.
      cosine_[lane] = angle.cosine;
      sine_[lane] = angle.sine;
      cell_of_zero_[lane] =
          static_cast<std::int32_t>(lane * pitch_ + kWindowBins) - angle.first_bin;
    }
  }

  /// Votes for plan.bands bands from this one on, strip by strip.
  void vote_slab(std::size_t first_band) {
    const std::size_t bands = std::min(plan_.bands, points_.bands() - first_band);
    if (points_.band_start[first_band] == points_.band_start[first_band + bands]) return;
    const auto length = static_cast<std::int32_t>(points_.length);
    const auto width = static_cast<std::int32_t>(plan_.width);
    const std::int32_t last_shift = plan_.shift[bands - 1];
    const std::size_t table_pitch = points_.length + 1;

    std::array<Cursor, kMaxSlabBands> cursors;
    for (std::size_t band = 0; band < bands; ++band) {
      cursors[band] = {&points_.points[points_.band_start[first_band + band]],
                       width + plan_.shift[band], 0};
    }
    for (std::int32_t left = -std::max(last_shift, 0); left + std::min(last_shift, 0) < length;
         left += width) {
      std::uint32_t* end = block_.data();
      const std::uint16_t* table = &points_.points_before[first_band * table_pitch];
      for (std::size_t band = 0; band < bands; ++band, table += table_pitch) {
        Cursor& cursor = cursors[band];
        const std::uint16_t* entry = table + std::min(std::max(left + cursor.right, 0), length);
        const std::size_t count = static_cast<std::uint16_t>(*entry - cursor.points_before);
        const std::uint32_t* from = cursor.next;
        cursor.points_before = *entry;
        cursor.next += count;
        // The bands are more streams than the processor follows by itself.
        __builtin_prefetch(entry + kPrefetchEntries);
        __builtin_prefetch(from + kPrefetchPoints);
        copy_points(from, end);
        for (std::size_t at = kPointPadding; at < count; at += kPointPadding) {
          copy_points(from + at, end + at);
        }
        end += count;
      }
      for (const std::uint32_t* next = block_.data(); next < end;) {
        const std::size_t count = std::min(kMaxPoints, static_cast<std::size_t>(end - next));
        unpack(next, count);
        for (std::size_t angle = 0; angle < angles_; angle += kLanes) {
          vote_block(angle, count, static_cast<float>(left),
                     static_cast<float>(first_band * kBandPixels));
        }
        next += count;
      }
    }
  }

  void write_rows(std::span<std::int32_t> rows) const {
    const Ints d;
    const hn::Rebind<std::uint16_t, Ints> narrow;
    for (std::size_t row = 0; row < rows.size() / row_cells_; ++row) {
      const std::uint16_t* from = &tally_[row * pitch_ + kWindowBins];
      std::int32_t* to = &rows[row * row_cells_];
      for (std::size_t cell = 0, cells = row_cells_; cell < cells; cell += kLanes) {
        hn::StoreU(hn::PromoteTo(d, hn::LoadU(narrow, from + cell)), d, to + cell);
      }
    }
  }

 private:
  /// How far the strips have come in one band.
  struct Cursor {
    const std::uint32_t* next;
    std::int32_t right;  ///< Where a strip's stretch ends, from the strip's corner.
    std::uint16_t points_before;
  };

  static HWY_INLINE void copy_points(const std::uint32_t* from, std::uint32_t* to) {
    for (std::size_t at = 0; at < kPointPadding; at += kLanes) {
      hn::StoreU(hn::LoadU(Words(), from + at), Words(), to + at);
    }
  }

  HWY_INLINE void unpack(const std::uint32_t* packed, std::size_t count) {
    const Floats d;
    const Words dw;
    const Ints di;
    for (std::size_t at = 0; at < count; at += kLanes) {
      const Word point = hn::LoadU(dw, packed + at);
      hn::Store(hn::ConvertTo(d, hn::BitCast(di, hn::And(point, hn::Set(dw, 0xFFFF)))), d,
                &xs_[at]);
      hn::Store(hn::ConvertTo(d, hn::BitCast(di, hn::ShiftRight<16>(point))), d, &ys_[at]);
    }
  }

  /// Votes for the unpacked points at one vector of angles. The block's corner is given.
  HWY_INLINE void vote_block(std::size_t angle, std::size_t count, float along, float across) {
    const Floats d;
    const Words dw;
    const Ints di;
    // The window starts at an even bin, so taking it off does not change how ties round.
    const Float lowest = hn::Set(d, along) * hn::Load(d, &plan_.along[angle]) +
                         hn::Set(d, across) * hn::Load(d, &plan_.across[angle]) +
                         hn::Load(d, &plan_.below[angle]);
    const Float half_start = hn::Floor(lowest * hn::Set(d, 0.5F));
    const Float window_start = half_start + half_start;
    alignas(64) std::array<std::int32_t, kLanes> start;
    hn::Store(hn::ConvertTo(di, window_start) + hn::Load(di, &cell_of_zero_[angle]), di,
              start.data());

    const Float rounder = hn::Set(d, kRounder) - window_start;
    const Float cosine = hn::Load(d, &cosine_[angle]);
    const Float sine = hn::Load(d, &sine_[angle]);
    const auto bin_of = [&](std::size_t at) HWY_ATTR {
      return hn::BitCast(dw, hn::Set(d, xs_[at]) * cosine + hn::Set(d, ys_[at]) * sine + rounder);
    };
    const auto vote = [&](std::size_t at) HWY_ATTR { return bit_at(hn::Set(dw, 1), bin_of(at)); };

    Counters counters;
    std::size_t done = 0;
    for (; done + 16 <= count; done += 16) counters.add<4>(vote, done);
    for (; done < count; done += 8) {
      static constexpr std::array<std::uint32_t, 16> kOnesThenZeros = {1, 1, 1, 1, 1, 1, 1, 1};
      const std::uint32_t* is_real = &kOnesThenZeros[8 - std::min<std::size_t>(8, count - done)];
      counters.add<3>([&](std::size_t at)
                          HWY_ATTR { return bit_at(hn::Set(dw, is_real[at]), bin_of(done + at)); },
                      0);
    }
    counters.flush(tally_.data(), start.data());
  }

  alignas(64) std::array<float, kMaxPoints> xs_{};
  alignas(64) std::array<float, kMaxPoints> ys_{};
  alignas(64) std::array<float, kMaxGroupAngles> cosine_{};
  alignas(64) std::array<float, kMaxGroupAngles> sine_{};
  alignas(64) std::array<std::int32_t, kMaxGroupAngles> cell_of_zero_{};
  const StripPlan& plan_;
  const PointBands& points_;
  std::size_t angles_;  // Whole vectors.
  std::size_t row_cells_;
  std::size_t pitch_;  // A window may hang over each end of a row. Odd in cache lines.
  Buffer<std::uint16_t> tally_;
  Buffer<std::uint32_t> block_;
};

void vote(const StripPlan& plan, const PointBands& points, std::span<const Angle> angles,
          std::span<std::int32_t> rows, Job& job) {
  StripVoter voter(plan, points, angles, rows.size() / angles.size());
  for (std::size_t band = 0; band < points.bands(); band += plan.bands) {
    job.checkpoint();
    voter.vote_slab(band);
  }
  voter.write_rows(rows);
}

#endif

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {

std::size_t strip_lanes(SimdTarget target) {
  return INSPAN_SIMD_TABLE(lane_count)[target]();
}

void vote_in_strips(const StripPlan& plan, const PointBands& points, std::span<const Angle> angles,
                    std::span<std::int32_t> rows, Job& job) {
  INSPAN_SIMD_TABLE(vote)[job.simd()](plan, points, angles, rows, job);
}

}  // namespace inspan
#endif
