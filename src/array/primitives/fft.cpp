#include <bit>
#include <complex>
#include <numbers>
#include <optional>
#include <unsupported/Eigen/FFT>

#include "array/primitives/primitives.h"

namespace inspan::lazy {
namespace {

using Complex = std::complex<double>;
using Row = std::vector<Complex>;

constexpr std::size_t kLongestAtOnce = 1 << 18;  // Up to a tenth of a second.

/// The library takes time in proportion to the length's largest prime factor.
bool has_small_factors(std::size_t length) {
  for (std::size_t factor = 2; factor <= 31; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

/// The forward transform of one length, for one thread.
class Transform {
 public:
  explicit Transform(std::size_t length) : length_(length) {
    if (has_small_factors(length)) return;
    // Bluestein's: a convolution with a chirp, done at a power of two.
    Row wrapped(std::bit_ceil(2 * length));
    for (std::size_t at = 0; at < length; ++at) {
      const auto turns = static_cast<double>(at * at % (2 * length)) / static_cast<double>(length);
      chirp_.push_back(std::polar(1.0, -std::numbers::pi * turns));
      wrapped[at] = wrapped[(wrapped.size() - at) % wrapped.size()] = std::conj(chirp_[at]);
    }
    library_.fwd(chirp_spectrum_, wrapped);
  }

  void run(Row& row, Complex* result) {
    if (length_ == 1) {
      result[0] = row[0];
    } else if (chirp_.empty()) {
      library_.fwd(result, row.data(), static_cast<Eigen::Index>(length_));
    } else {
      for (std::size_t at = 0; at < length_; ++at) row[at] *= chirp_[at];
      row.resize(chirp_spectrum_.size());
      library_.fwd(spectrum_, row);
      for (std::size_t at = 0; at < row.size(); ++at) spectrum_[at] *= chirp_spectrum_[at];
      library_.inv(row, spectrum_);
      for (std::size_t at = 0; at < length_; ++at) result[at] = row[at] * chirp_[at];
      row.resize(length_);
    }
  }

 private:
  std::size_t length_;
  Eigen::FFT<double> library_;
  Row chirp_;
  Row chirp_spectrum_;
  Row spectrum_;
};

/// An item is a row.
class FftTask final : public CpuOnlyTask {
 public:
  FftTask(const Fft& fft, int threads, std::vector<StoragePtr> parts, StoragePtr output)
      : CpuOnlyTask(std::move(parts), std::move(output)),
        fft_(fft),
        threads_(static_cast<std::size_t>(threads)) {}

  [[nodiscard]] TaskLayout layout() override {
    const std::size_t rows = output()->bytes() / row_bytes();
    // One range for each thread, as each must prepare a transform.
    return {
        .name = "fft",
        .items = rows,
        .grain = ceil_div(rows, threads_),
        .seconds_per_item = 2e-9 * static_cast<double>(fft_.length * std::bit_width(fft_.length)),
        .is_cpu_only = true};
  }

  [[nodiscard]] Range writes(std::size_t /*output*/, Range items) const override {
    return {items.begin * row_bytes(), items.end * row_bytes()};
  }

  void compute(const HostPiece& piece, Job& job) override {
    const std::size_t length = fft_.length;
    const auto* real = piece.input<double>(0);
    const double* imag = piece.inputs.size() > 1 ? piece.input<double>(1) : nullptr;
    auto* results = reinterpret_cast<Complex*>(piece.outputs[0]);
    struct Workspace {
      Row row;
      StoragePtr results;
      std::optional<Transform> transform{};
    };
    const auto own = std::make_shared<Workspace>(Workspace{Row(length), output()});
    for (std::size_t first = piece.items.begin * length; first < piece.items.end * length;
         first += length) {
      job.checkpoint();
      // The inverse is the conjugate of the conjugate's transform, scaled.
      for (std::size_t at = 0; at < length; ++at) {
        const double imaginary = imag != nullptr ? imag[first + at] : 0;
        own->row[at] = {real[first + at], fft_.is_inverse ? -imaginary : imaginary};
      }
      const auto run = [own, length, result = results + first] {
        (own->transform ? *own->transform : own->transform.emplace(length)).run(own->row, result);
      };
      length > kLongestAtOnce ? job.run_detachable(run) : run();
      for (std::size_t at = first; fft_.is_inverse && at < first + length; ++at) {
        results[at] = std::conj(results[at]) / static_cast<double>(length);
      }
    }
  }

 private:
  [[nodiscard]] std::size_t row_bytes() const { return fft_.length * sizeof(Complex); }

  Fft fft_;
  std::size_t threads_;
};

}  // namespace

std::unique_ptr<Task> Fft::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                const Job& job) const {
  return std::make_unique<FftTask>(*this, job.threads(), std::move(inputs), std::move(outputs[0]));
}

}  // namespace inspan::lazy
