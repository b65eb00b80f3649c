#include "array/primitives/fft/device_transform.h"

#include <fmt/format.h>

#include <bit>
#include <utility>
#include <vector>

#include "array/primitives/launches.h"

namespace inspan::lazy {
namespace {

constexpr std::string_view kTransformSource =
#include "array/primitives/fft/fft.cl.inc"
    ;

/// A pass for each. A larger prime would cost accuracy, and the length is padded instead.
struct Passes {
  explicit Passes(std::size_t given) : length(given) {
    std::size_t rest = take_factors(length);
    if (rest == 1) return;
    factors.clear();
    take_factors(length = std::bit_ceil(2 * given - 1));
  }

  std::size_t take_factors(std::size_t rest) {
    // The first pass writes each thread's results side by side, so one result is best there.
    const int twos = std::countr_zero(rest);
    if (twos % 3 != 0) factors.push_back(std::size_t{1} << twos % 3);
    rest >>= twos;
    for (const std::size_t prime : {3U, 5U, 7U, 11U, 13U}) {
      for (; rest % prime == 0; rest /= prime) factors.push_back(prime);
    }
    factors.insert(factors.end(), static_cast<std::size_t>(twos / 3), 8);
    return rest;
  }

  std::size_t length;
  std::vector<std::size_t> factors;
};

struct ComplexRows {
  const DeviceBuffer* buffer;
  std::size_t first = 0;
};

/// `rows` ends up naming the results, and `spare` the other buffer.
void launch_passes(const Passes& passes, std::size_t count, int sign, ComplexRows& rows,
                   ComplexRows& spare, DevicePiece& piece) {
  std::size_t done = 1;
  for (const std::size_t factor : passes.factors) {
    const auto launch = [&](std::string_view kernel, std::size_t each, auto... rest) {
      launch_slots(piece, kernel, count * passes.length / each, *rows.buffer, rows.first,
                   *spare.buffer, spare.first, count, passes.length, done, sign, rest...);
    };
    factor == 8 ? launch("fft_by_eight", 8) : launch("fft_by_factor", 1, factor);
    std::swap(rows, spare);
    done *= factor;
  }
}

/// Whether the transformed rows are the output as they lie.
bool gives_rows(const Fft& fft) {
  return fft.inner == 1 && (fft.form == Fft::Form::complex || fft.form == Fft::Form::real_to_whole);
}

}  // namespace

std::string transform_source(DType dtype) {
  return fmt::format(
      "{}typedef {} Real;\n#define REAL_OF_BITS(bits) {}\n{}", kKernelHeading, c_type(dtype),
      dtype == DType::float32 ? "F32_OF_BITS((i32)(bits))" : "F64_OF_BITS(bits)", kTransformSource);
}

std::size_t transform_scratch_bytes(const Fft& fft, std::size_t rows) {
  const std::size_t padded = Passes(fft.length).length;
  const std::size_t all =
      padded > fft.length ? 2 * (rows + 1) : (gives_rows(fft) ? rows : 2 * rows);
  return all * padded * 2 * size_of(fft.dtype);
}

void launch_transform(const Fft& fft, DevicePiece& piece) {
  const std::size_t bytes = size_of(fft.dtype);
  const std::size_t count = piece.items.size() * fft.inner;
  const std::size_t first_line = piece.items.begin * fft.inner;
  const int sign = fft.is_inverse ? 1 : -1;
  const BufferView& input = piece.inputs[0];
  const BufferPlace place =
      piece.outputs[0].place_of(first_line * fft.outputs() * fft.output_bytes());
  const auto routine =
      piece.routine(FourierTransform{fft.dtype, count, fft.length, fft.is_inverse});
  const Passes passes(fft.length);
  const std::size_t padded = routine != nullptr ? fft.length : passes.length;
  const std::size_t all_rows = count + (padded > fft.length ? 1 : 0);
  const auto new_rows = [&] { return ComplexRows{&piece.scratch(all_rows * padded * 2 * bytes)}; };
  const bool ends_in_output = gives_rows(fft) && padded == fft.length;

  ComplexRows rows =
      ends_in_output ? ComplexRows{place.buffer, place.offset / (2 * bytes)} : new_rows();
  ComplexRows spare = routine != nullptr ? rows : new_rows();
  if (passes.factors.size() % 2 == 1) std::swap(rows, spare);
  const std::size_t parts = fft.input_bytes() / bytes;
  launch_slots(piece, "fft_join", all_rows * padded, *input.buffer,
               input.index_of(first_line * fft.inputs() * parts, bytes), parts, fft.inputs(),
               fft.inner, *rows.buffer, rows.first, count, fft.length, padded,
               cast_bits(to_bits(fft.scale), DType::float64, fft.dtype), sign);
  if (routine != nullptr) {
    piece.run(routine, {{rows.buffer, rows.first * 2 * bytes}}, count * fft.length);
  } else if (padded == fft.length) {
    launch_passes(passes, count, sign, rows, spare, piece);
  } else {
    launch_passes(passes, count + 1, -1, rows, spare, piece);
    launch_slots(piece, "fft_convolve", count * padded, *rows.buffer, count, padded);
    launch_passes(passes, count, 1, rows, spare, piece);
  }
  if (ends_in_output) return;
  launch_slots(piece, "fft_take", count * fft.outputs(), *rows.buffer, *place.buffer,
               place.offset / bytes, fft.output_bytes() / bytes, fft.outputs(), fft.inner, count,
               fft.length, padded, sign);
}

}  // namespace inspan::lazy
