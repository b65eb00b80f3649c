#include "image/edges/gradients.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "image/synthetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/edges/gradients.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::ScalableTag<std::int16_t>;
using UnsignedWords = hn::RebindToUnsigned<Words>;

/// Goes down a band of rows, keeping only the last three of each step, so all stays in the cache.
class RidgeBand {
 public:
  explicit RidgeBand(const Array& grey)
      : pixels_(grey.values<std::uint8_t>().data()),
        width_(grey.shape()[1]),
        height_(static_cast<std::ptrdiff_t>(grey.shape()[0])),
        pitch_(round_up(width_, kMargin) + 2 * kMargin),
        rows_(kRowKinds * 3 * pitch_, 0) {}

  void run(Range rows, std::int16_t* ridges) {
    const auto first = static_cast<std::ptrdiff_t>(rows.begin);
    for (std::ptrdiff_t y = first - 2; y < static_cast<std::ptrdiff_t>(rows.end) + 2; ++y) {
      blur(y);
      if (y >= first) differentiate(y - 1);
      if (y < first + 2) continue;
      suppress(y - 2);
      std::memcpy(ridges + static_cast<std::size_t>(y - 2) * width_, row(kScratch, 0),
                  width_ * sizeof *ridges);
    }
  }

 private:
  static constexpr std::size_t kMargin = 32;  // A whole vector, so rows need no tail loops.
  enum RowKind : std::uint8_t { kScratch, kBlurred, kDx, kDy, kMagnitude, kRowKinds };

  std::int16_t* row(RowKind kind, std::ptrdiff_t y) {
    return &rows_[(std::size_t{kind} * 3 + static_cast<std::size_t>(y + 3) % 3) * pitch_ + kMargin];
  }

  [[nodiscard]] std::ptrdiff_t inside(std::ptrdiff_t y) const {
    return std::clamp<std::ptrdiff_t>(y, 0, height_ - 1);
  }

  void repeat_borders(std::int16_t* values) const {
    values[-2] = values[-1] = values[0];
    values[width_] = values[width_ + 1] = values[width_ - 1];
  }

  template <class V>
  static HWY_INLINE V binomial(V a, V b, V c, V d, V e) {
    return a + e + c + c + hn::ShiftLeft<2>(b + c + d);
  }

  void blur(std::ptrdiff_t y) {
    std::array<const std::uint8_t*, 5> from{};
    for (std::size_t tap = 0; tap < from.size(); ++tap) {
      const std::ptrdiff_t source = inside(inside(y) + static_cast<std::ptrdiff_t>(tap) - 2);
      from[tap] = pixels_ + static_cast<std::size_t>(source) * width_;
    }
    std::int16_t* sums = row(kScratch, 0);
    const auto column_sums = [&](auto d, std::size_t x) HWY_ATTR {
      const hn::Rebind<std::uint8_t, decltype(d)> bytes;
      const auto tap = [&](std::size_t at)
                           HWY_ATTR { return hn::PromoteTo(d, hn::LoadU(bytes, from[at] + x)); };
      hn::StoreU(binomial(tap(0), tap(1), tap(2), tap(3), tap(4)), d, sums + x);
    };
    const Words d;
    std::size_t x = 0;
    for (; x + hn::Lanes(d) <= width_; x += hn::Lanes(d)) column_sums(d, x);
    for (; x < width_; ++x) column_sums(hn::CappedTag<std::int16_t, 1>(), x);
    repeat_borders(sums);

    std::int16_t* blurred = row(kBlurred, y);
    const UnsignedWords du;  // The sum reaches 255 * 256.
    for (x = 0; x < width_; x += hn::Lanes(d)) {
      const auto tap = [&](int offset)
                           HWY_ATTR { return hn::BitCast(du, hn::LoadU(d, sums + x + offset)); };
      const auto sum = binomial(tap(-2), tap(-1), tap(0), tap(1), tap(2)) + hn::Set(du, 128);
      hn::Store(hn::BitCast(d, hn::ShiftRight<8>(sum)), d, blurred + x);
    }
    repeat_borders(blurred);
  }

  void differentiate(std::ptrdiff_t y) {
    std::int16_t* magnitude = row(kMagnitude, y);
    if (y != inside(y)) {
      std::fill_n(magnitude, width_, 0);
      return;
    }
    const Words d;
    const std::int16_t* above = row(kBlurred, y - 1);
    const std::int16_t* level = row(kBlurred, y);
    const std::int16_t* below = row(kBlurred, y + 1);
    std::int16_t* dxs = row(kDx, y);
    std::int16_t* dys = row(kDy, y);
    for (std::size_t x = 0; x < width_; x += hn::Lanes(d)) {
      const auto at = [&](const std::int16_t* values, int offset)
                          HWY_ATTR { return hn::LoadU(d, values + x + offset); };
      const auto falling = at(below, 1) - at(above, -1);
      const auto rising = at(above, 1) - at(below, -1);
      const auto dx = falling + rising + hn::ShiftLeft<1>(at(level, 1) - at(level, -1));
      const auto dy = falling - rising + hn::ShiftLeft<1>(at(below, 0) - at(above, 0));
      hn::Store(dx, d, dxs + x);
      hn::Store(dy, d, dys + x);
      hn::Store(hn::Abs(dx) + hn::Abs(dy), d, magnitude + x);
    }
    magnitude[width_] = 0;
  }

  /// Keeps a pixel that tops both neighbours along its gradient, rounded to one of four directions.
  void suppress(std::ptrdiff_t y) {
    const Words d;
    const std::int16_t* above = row(kMagnitude, y - 1);
    const std::int16_t* level = row(kMagnitude, y);
    const std::int16_t* below = row(kMagnitude, y + 1);
    const std::int16_t* dxs = row(kDx, y);
    const std::int16_t* dys = row(kDy, y);
    std::int16_t* kept = row(kScratch, 0);
    const auto one = hn::Set(d, 1);
    for (std::size_t x = 0; x < width_; x += hn::Lanes(d)) {
      const auto at = [&](const std::int16_t* values, int offset)
                          HWY_ATTR { return hn::LoadU(d, values + x + offset); };
      const auto dx = at(dxs, 0);
      const auto dy = at(dys, 0);
      const auto across = hn::Abs(dx);
      const auto down = hn::Abs(dy);
      // floor(|dx| * 13573 / 2^15), that is times tan 22.5 degrees. The product is never whole
      // unless dx is 0, so comparing with the floor is exact.
      const auto shallow = hn::MulHigh(across, hn::Set(d, 2 * 13573));
      // A tie along a row or column goes to the earlier pixel.
      const auto in_row = hn::Max(at(level, -1), at(level, 1) - one);
      const auto in_column = hn::Max(at(above, 0), at(below, 0) - one);
      const auto on_diagonal =
          hn::IfThenElse(hn::Xor(dx, dy) < hn::Zero(d), hn::Max(at(above, 1), at(below, -1)),
                         hn::Max(at(above, -1), at(below, 1)));
      const auto rival = hn::IfThenElse(
          down > shallow, hn::IfThenElse(down > shallow + across + across, in_column, on_diagonal),
          in_row);
      hn::Store(hn::IfThenElseZero(at(level, 0) > rival, at(level, 0)), d, kept + x);
    }
  }

  const std::uint8_t* pixels_;
  std::size_t width_;
  std::ptrdiff_t height_;
  std::size_t pitch_;
  Buffer<std::int16_t> rows_;
};

void ridges_in_rows(const Array& grey, Range rows, std::int16_t* ridges) {
  RidgeBand(grey).run(rows, ridges);
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

RowTasks known_ridges();

RowStage finding_ridges(const Array& grey) {
  return {.name = "ridges",
          .kernel = ridges_kernel(),
          .known_answers = known_ridges,
          .shape = {grey.shape()[0], grey.shape()[1], sizeof(std::int16_t)},
          .seconds_per_element = 0.3e-9,
          .min_rows = 64,  // Each band redoes four rows of its neighbours'.
          .whole = {grey},
          .numbers = {word(grey.shape()[1]), word(grey.shape()[0])},
          .on_cpu = [=](Range rows, std::uint8_t* result, SimdTarget simd) {
            INSPAN_SIMD_TABLE(ridges_in_rows)
            [simd](grey, rows, reinterpret_cast<std::int16_t*>(result));
          }};
}

RowTasks known_ridges() {
  return tasks_of(
      {finding_ridges(noise_image({260, 1}, 1)), finding_ridges(patchwork({14, 9}, 2))});
}

}  // namespace

KernelSource ridges_kernel() {
  return {
      "image/ridges.cl",
#include "image/edges/ridges.cl.inc"
  };
}

Array find_ridges(const Array& grey, Job& job, Where where) {
  return run_stage(finding_ridges(grey), job, where);
}

}  // namespace inspan
#endif
