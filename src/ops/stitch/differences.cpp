#include "ops/stitch/differences.h"

#include <array>

#include "image/synthetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/stitch/differences.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = hn::ScalableTag<std::uint8_t>;

/// Highway 1.0 has no word for x86's one instruction.
HWY_INLINE auto distances(hn::Vec<Bytes> one, hn::Vec<Bytes> other) {
#if HWY_TARGET == HWY_AVX3
  return hn::Vec512<std::uint64_t>{_mm512_sad_epu8(one.raw, other.raw)};
#elif HWY_TARGET == HWY_AVX2
  return hn::Vec256<std::uint64_t>{_mm256_sad_epu8(one.raw, other.raw)};
#else
  return hn::SumsOf8(hn::Or(hn::SaturatedSub(one, other), hn::SaturatedSub(other, one)));
#endif
}

struct Plane {
  explicit Plane(const Array& image)
      : pixels(image.values<std::uint8_t>()), box(bounds_of(image)) {}

  [[nodiscard]] const std::uint8_t* at(int x, int y) const {
    return pixels.data() + std::ptrdiff_t{y} * box.width + x;
  }
  /// How many rows, from the one that `from` lies in, have `count` bytes from there within the
  /// image.
  [[nodiscard]] std::ptrdiff_t rows_with_room(const std::uint8_t* from,
                                              std::ptrdiff_t count) const {
    const std::ptrdiff_t spare = std::to_address(pixels.end()) - from - count;
    return spare < 0 ? 0 : spare / box.width + 1;
  }

  std::span<const std::uint8_t> pixels;
  Box box;
};

/// Adds what lies in a band of the first image.
void add_at(const Plane& first, const Box& band, const Plane& second, Shift shift,
            std::uint64_t* sums) {
  const Box overlap = intersection(band, {shift.x, shift.y, second.box.width, second.box.height});
  if (is_empty(overlap)) return;
  const Bytes d;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  const std::ptrdiff_t last = (overlap.width - 1) / lanes * lanes;
  const auto kept =
      hn::VecFromMask(d, hn::FirstN(d, static_cast<std::size_t>(overlap.width - last)));
  const std::uint8_t* own = first.at(overlap.x, overlap.y);
  const std::uint8_t* other = second.at(overlap.x - shift.x, overlap.y - shift.y);
  const std::ptrdiff_t whole_rows =
      std::min(first.rows_with_room(own, last + lanes), second.rows_with_room(other, last + lanes));

  auto direct = distances(hn::Zero(d), hn::Zero(d));
  auto negative = direct;
  const auto add = [&](auto one, auto another) HWY_ATTR {
    direct = direct + distances(one, another);
    negative = negative + distances(one, hn::Zero(d) - another);
  };
  for (std::ptrdiff_t y = 0; y < overlap.height; ++y) {
    const std::uint8_t* own_row = own + y * first.box.width;
    const std::uint8_t* other_row = other + y * second.box.width;
    for (std::ptrdiff_t x = 0; x < last; x += lanes)
      add(hn::LoadU(d, own_row + x), hn::LoadU(d, other_row + x));
    if (y < whole_rows) [[likely]] {
      add(hn::And(hn::LoadU(d, own_row + last), kept),
          hn::And(hn::LoadU(d, other_row + last), kept));
      continue;
    }
    std::array<std::array<std::uint8_t, hn::MaxLanes(Bytes())>, 2> ends{};
    std::copy(own_row + last, own_row + overlap.width, ends[0].begin());
    std::copy(other_row + last, other_row + overlap.width, ends[1].begin());
    add(hn::LoadU(d, ends[0].data()), hn::LoadU(d, ends[1].data()));
  }
  const hn::DFromV<decltype(direct)> wide;
  sums[0] += hn::GetLane(hn::SumOfLanes(wide, direct));
  sums[1] += hn::GetLane(hn::SumOfLanes(wide, negative));
}

void sum_some(const Array& first, const Array& second, const Array& shifts, Range some,
              std::uint64_t* sums) {
  const Plane own(first);
  const Plane other(second);
  const auto pairs = shifts.values<std::int32_t>();
  std::fill(sums + 2 * some.begin, sums + 2 * some.end, 0);
  // Neighbouring shifts read nearly the same rows, which a band keeps in the cache.
  constexpr int kBandBytes = 32'768;
  const int rows = std::max(1, kBandBytes / own.box.width);
  for (int y = 0; y < own.box.height; y += rows) {
    const Box band = intersection(own.box, {0, y, own.box.width, rows});
    for (std::size_t at = 2 * some.begin; at < 2 * some.end; at += 2)
      add_at(own, band, other, {pairs[at], pairs[at + 1]}, sums + at);
  }
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

RowTasks known_sums();

RowStage summing(const Array& first, const Array& second, std::span<const Shift> shifts) {
  const Box own = bounds_of(first);
  const Box other = bounds_of(second);
  std::vector<std::int32_t> numbers;
  double pixels = 0;
  for (const auto [x, y] : shifts) {
    numbers.insert(numbers.end(), {x, y});
    pixels += area_of(intersection(own, {x, y, other.width, other.height}));
  }
  const Array pairs = Array::copy(numbers, {shifts.size(), 2});
  return {.name = "differences",
          .kernel = differences_kernel(),
          .known_answers = known_sums,
          .dtype = DType::int64,
          .shape = pairs.shape(),
          .seconds_per_element = 10e-9 + 0.015e-9 * pixels / static_cast<double>(shifts.size()),
          .sliced = {pairs},
          .whole = {first, second},
          .numbers = {own.width, own.height, other.width, other.height},
          .on_cpu = [=](Range some, std::uint8_t* result, SimdTarget simd) {
            INSPAN_SIMD_TABLE(sum_some)
            [simd](first, second, pairs, some, reinterpret_cast<std::uint64_t*>(result));
          }};
}

RowTasks known_sums() {
  const std::array<Shift, 3> shifts = {{{-3, 2}, {5, -1}, {0, 40}}};
  return tasks_of({summing(noise_image({70, 12}, 1), noise_image({50, 19}, 2), shifts)});
}

}  // namespace

KernelSource differences_kernel() {
  return {
      "stitch/differences.cl",
#include "ops/stitch/differences.cl.inc"
  };
}

Array sum_differences(const Array& first, const Array& second, std::span<const Shift> shifts,
                      Job& job) {
  return run_stage(summing(first, second, shifts), job);
}

}  // namespace inspan
#endif
