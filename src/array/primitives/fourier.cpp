#include <bit>
#include <complex>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "array/primitives/primitives.h"

namespace inspan::lazy {
namespace {

using Complex = std::complex<double>;
using Row = std::vector<Complex>;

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

}  // namespace

void transform_rows(const Node& node, const std::vector<StoragePtr>& inputs, Storage& output,
                    Job& job) {
  const Layer layer(job.profiler(), "fft");
  const std::size_t length = node.shape[node.shape.size() - 2];
  const std::size_t rows = node.size / 2 / length;
  const bool is_inverse = node.settings[0] != 0;
  const auto part = [&](std::size_t input) -> const double* {
    if (input == inputs.size()) return nullptr;
    return reinterpret_cast<const double*>(inputs[input]->read({0, inputs[input]->bytes()}, job));
  };
  const double* real = part(0);
  const double* imag = part(1);
  auto* results = reinterpret_cast<Complex*>(output.write());

  job.parallel_for(rows, ceil_div(rows, static_cast<std::size_t>(job.threads())), [&](Range range) {
    Transform transform(length);
    Row row(length);
    for (std::size_t first = range.begin * length; first < range.end * length; first += length) {
      job.checkpoint();
      // The inverse is the conjugate of the conjugate's transform, scaled.
      for (std::size_t at = 0; at < length; ++at) {
        const double imaginary = imag != nullptr ? imag[first + at] : 0;
        row[at] = {real[first + at], is_inverse ? -imaginary : imaginary};
      }
      transform.run(row, results + first);
      for (std::size_t at = first; is_inverse && at < first + length; ++at) {
        results[at] = std::conj(results[at]) / static_cast<double>(length);
      }
    }
  });
  job.credit("cpu", 1e-9 * static_cast<double>(node.size * std::bit_width(length)));
}

}  // namespace inspan::lazy
