#include "array/primitives/fft/host_transform.h"

#include <cstdlib>
#include <mutex>
#include <unordered_map>

#include "core/memory/buffer.h"
#include "core/numbers.h"

// pocketfft finds these before the C library's. malloc maps a large block anew for each transform,
// whose page faults take twice as long as the transform itself; the pool keeps it.
namespace pocketfft {
namespace {

struct PooledBlocks {
  std::mutex mutex;
  std::unordered_map<void*, std::shared_ptr<void>> all;
};

PooledBlocks& pooled_blocks() {
  static auto* const blocks = new PooledBlocks;  // Kept plans are freed during exit.
  return *blocks;
}

[[maybe_unused]] void* aligned_alloc(std::size_t alignment, std::size_t bytes) {
  if (bytes < inspan::kMebibyte)
    return std::aligned_alloc(alignment, inspan::round_up(bytes, alignment));
  const std::shared_ptr<void> block = inspan::acquire_memory(bytes);
  const std::scoped_lock lock(pooled_blocks().mutex);
  return pooled_blocks().all.emplace(block.get(), block).first->first;
}

[[maybe_unused]] void free(void* block) {
  const std::scoped_lock lock(pooled_blocks().mutex);
  if (pooled_blocks().all.erase(block) == 0) std::free(block);
}

}  // namespace
}  // namespace pocketfft

// No system packages pocketfft alone, and every gemmi has it.
#define POCKETFFT_NO_MULTITHREADING
#define POCKETFFT_CACHE_SIZE 4
#include <gemmi/third_party/pocketfft_hdronly.h>

namespace inspan::lazy {
namespace {

/// A longer plan takes too much memory to be kept.
constexpr std::size_t kLongestKeptPlan = std::size_t{1} << 21;

template <class T>
void transform_in(const Fft& fft, const std::byte* input, std::byte* output, std::size_t slices,
                  std::size_t columns) {
  using Complex = std::complex<T>;
  const auto strides = [&](std::size_t extent, std::size_t bytes) {
    const auto as_signed = [](std::size_t size) { return static_cast<std::ptrdiff_t>(size); };
    return pocketfft::stride_t{as_signed(extent * fft.inner * bytes), as_signed(fft.inner * bytes),
                               as_signed(bytes)};
  };
  const pocketfft::shape_t shape = {slices, fft.length, columns};
  const pocketfft::stride_t from = strides(fft.inputs(), fft.input_bytes());
  const pocketfft::stride_t to = strides(fft.outputs(), fft.output_bytes());
  const auto scale = static_cast<T>(fft.scale);
  const auto* given = reinterpret_cast<const Complex*>(input);
  auto* results = reinterpret_cast<Complex*>(output);
  if (fft.form == Fft::Form::complex)
    return pocketfft::c2c(shape, from, to, {1}, !fft.is_inverse, given, results, scale);
  if (fft.form == Fft::Form::half_to_real)
    return pocketfft::c2r(shape, from, to, 1, !fft.is_inverse, given, reinterpret_cast<T*>(output),
                          scale);
  if (slices * fft.inner == 1 && !fft.is_inverse) {
    // In the output's own memory. The library leaves out the imaginary parts that are always 0.
    auto* parts = reinterpret_cast<T*>(output);
    pocketfft::r2r_fftpack({fft.length}, {sizeof(T)}, {sizeof(T)}, {0}, true, true,
                           reinterpret_cast<const T*>(input), parts + 1, scale);
    parts[0] = std::exchange(parts[1], 0);
    if (fft.length % 2 == 0) parts[fft.length + 1] = 0;
  } else
    pocketfft::r2c(shape, from, to, 1, !fft.is_inverse, reinterpret_cast<const T*>(input), results,
                   scale);
  for (std::size_t slice = 0; fft.form == Fft::Form::real_to_whole && slice < slices; ++slice) {
    Complex* first = results + slice * fft.length * fft.inner;
    for (std::size_t at = fft.length / 2 + 1; at < fft.length; ++at) {
      for (std::size_t column = 0; column < columns; ++column)
        first[at * fft.inner + column] = std::conj(first[(fft.length - at) * fft.inner + column]);
    }
  }
}

/// Of float32, through dense copies in float64.
void transform_widened(const Fft& fft, const std::byte* input, std::byte* output,
                       std::size_t slices, std::size_t columns) {
  const std::size_t read = fft.input_bytes() / sizeof(float);
  const std::size_t written = fft.output_bytes() / sizeof(float);
  Buffer<double> from(slices * fft.inputs() * columns * read);
  Buffer<double> to(slices * fft.outputs() * columns * written);
  for (std::size_t row = 0; row < slices * fft.inputs(); ++row)
    std::copy_n(reinterpret_cast<const float*>(input) + row * fft.inner * read, columns * read,
                &from[row * columns * read]);
  transform_lines({fft.form, fft.is_inverse, DType::float64, fft.length, columns, fft.scale},
                  reinterpret_cast<const std::byte*>(from.data()),
                  reinterpret_cast<std::byte*>(to.data()), slices, columns);
  for (std::size_t row = 0; row < slices * fft.outputs(); ++row) {
    std::ranges::transform(to.span().subspan(row * columns * written, columns * written),
                           reinterpret_cast<float*>(output) + row * fft.inner * written,
                           convert<float, double>);
  }
}

}  // namespace

void transform_lines(const Fft& fft, const std::byte* input, std::byte* output, std::size_t slices,
                     std::size_t columns) {
  if (fft.dtype == DType::float32 && fft.is_wide_on_host)
    return transform_widened(fft, input, output, slices, columns);
  const auto transform = fft.dtype == DType::float32 ? transform_in<float> : transform_in<double>;
  transform(fft, input, output, slices, columns);
  // The library forgets a plan only for newer ones.
  for (std::size_t length = 1; fft.length > kLongestKeptPlan && length <= POCKETFFT_CACHE_SIZE;
       ++length) {
    alignas(16) std::array<std::array<std::byte, 16 * std::size_t{POCKETFFT_CACHE_SIZE}>, 2> both{};
    transform({fft.form, fft.is_inverse, fft.dtype, length}, both[0].data(), both[1].data(), 1, 1);
  }
}

}  // namespace inspan::lazy
