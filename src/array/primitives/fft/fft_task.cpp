#include <bit>
#include <complex>
#include <numbers>
#include <optional>
#include <unsupported/Eigen/FFT>

#include "array/fused/samples.h"
#include "array/primitives/fft/device_transform.h"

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
    // Scaled first, so that nothing overflows on the way to a result that does not.
    for (Complex& term : chirp_spectrum_) term /= static_cast<double>(wrapped.size());
    library_.SetFlag(Eigen::FFT<double>::Unscaled);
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

/// An item is a row. The CPU works in float64 for either type.
class FftTask final : public Task {
 public:
  FftTask(const Fft& fft, int threads, std::vector<StoragePtr> parts, StoragePtr output)
      : Task(std::move(parts), std::move(output)),
        fft_(fft),
        threads_(static_cast<std::size_t>(threads)),
        source_(transform_source(fft.dtype)) {}

  [[nodiscard]] TaskLayout layout() override {
    const std::size_t rows = inputs()[0]->bytes() / part_bytes();
    // One range for each thread, as each must prepare a transform.
    return with_traffic(
        {.name = "fft",
         .items = rows,
         .grain = ceil_div(rows, threads_),
         .seconds_per_item = 2e-9 * static_cast<double>(fft_.length * std::bit_width(fft_.length)),
         .needs_float64 = fft_.dtype == DType::float64,
         .kernel_is_generated = true});
  }

  [[nodiscard]] KernelSource kernel() const override { return {"fft", source_}; }

  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override {
    // The second is padded.
    return std::ranges::all_of(
        std::array{Fft{fft_.dtype, 48, false}, Fft{fft_.dtype, 17, true}}, [&](const Fft& fft) {
          FftTask task(fft, 1,
                       {sample_digits(fft.dtype, 2 * fft.length),
                        sample_digits(fft.dtype, 2 * fft.length, 1)},
                       std::make_shared<Storage>(4 * fft.length * size_of(fft.dtype)));
          return fft.dtype == DType::float32 ? is_near_cpu(task, 1e-3F, slot, program, trial)
                                             : is_near_cpu(task, 1e-11, slot, program, trial);
        });
  }

  [[nodiscard]] Range reads(std::size_t /*input*/, Range items) const override {
    return {items.begin * part_bytes(), items.end * part_bytes()};
  }
  [[nodiscard]] Range writes(std::size_t /*output*/, Range items) const override {
    return {2 * items.begin * part_bytes(), 2 * items.end * part_bytes()};
  }
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override {
    return transform_scratch_bytes(fft_, items.size());
  }

  void compute(const HostPiece& piece, Job& job) override {
    fft_.dtype == DType::float32 ? transform_rows<float>(piece, job)
                                 : transform_rows<double>(piece, job);
  }
  void compute(DevicePiece& piece) const override { launch_transform(fft_, piece); }

 private:
  /// Of a row's real parts.
  [[nodiscard]] std::size_t part_bytes() const { return fft_.length * size_of(fft_.dtype); }

  template <class T>
  void transform_rows(const HostPiece& piece, Job& job) const {
    constexpr bool kIsNarrow = std::is_same_v<T, float>;
    const std::size_t length = fft_.length;
    const T* real = piece.input<T>(0);
    const T* imag = piece.inputs.size() > 1 ? piece.input<T>(1) : nullptr;
    auto* results = reinterpret_cast<std::complex<T>*>(piece.outputs[0]);
    struct Workspace {
      Row row;
      Row wide_results;
      StoragePtr results;
      std::optional<Transform> transform{};
    };
    const auto own =
        std::make_shared<Workspace>(Workspace{Row(length), Row(kIsNarrow ? length : 0), output()});
    for (std::size_t first = piece.items.begin * length; first < piece.items.end * length;
         first += length) {
      job.checkpoint();
      // The inverse is the conjugate of the conjugate's transform, scaled.
      for (std::size_t at = 0; at < length; ++at) {
        const T imaginary = imag != nullptr ? imag[first + at] : 0;
        own->row[at] = std::complex<T>(real[first + at], fft_.is_inverse ? -imaginary : imaginary);
      }
      Complex* wide =
          kIsNarrow ? own->wide_results.data() : reinterpret_cast<Complex*>(results + first);
      const auto run = [own, length, wide] {
        (own->transform ? *own->transform : own->transform.emplace(length)).run(own->row, wide);
      };
      length > kLongestAtOnce ? job.run_detachable(run) : run();
      for (std::size_t at = 0; (kIsNarrow || fft_.is_inverse) && at < length; ++at) {
        results[first + at] = static_cast<std::complex<T>>(
            fft_.is_inverse ? std::conj(wide[at]) / static_cast<double>(length) : wide[at]);
      }
    }
  }

  Fft fft_;
  std::size_t threads_;
  std::string source_;
};

}  // namespace

std::unique_ptr<Task> Fft::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                const Job& job) const {
  return std::make_unique<FftTask>(*this, job.threads(), std::move(inputs), std::move(outputs[0]));
}

}  // namespace inspan::lazy
