#include <array>

#include "array/fused/samples.h"
#include "array/primitives/lapack/decompose.h"
#include "array/primitives/lapack/device_decompose.h"
#include "array/primitives/lapack/lapack.h"
#include "core/elements.h"
#include "core/fail.h"
#include "schedule/device_slot.h"

namespace inspan::lazy {
namespace {

/// An item is a matrix of the batch.
class DecompositionTask final : public Task {
 public:
  DecompositionTask(const Decomposition& work, std::vector<StoragePtr> inputs,
                    OutputStorages outputs)
      : Task(std::move(inputs), std::move(outputs)),
        work_(work),
        matrices_(this->inputs()[0]->bytes() / (work.rows * work.columns * size_of(work.dtype))) {}

  [[nodiscard]] TaskLayout layout() override {
    if (work_.rows * work_.columns > INT32_MAX)
      fail(ErrorCode::too_large, "the matrix is too large for LAPACK");
    return with_traffic({.name = work_.name(),
                         .items = matrices_,
                         .grain = static_cast<std::size_t>(50e-6 / seconds_each()) + 1,
                         .seconds_per_item = seconds_each(),
                         .needs_float64 = true,
                         .needs_solver = true,
                         .is_cpu_only = !suits_a_card()});
  }

  [[nodiscard]] Range reads(std::size_t input, Range items) const override {
    return share_of(*inputs()[input], items);
  }
  [[nodiscard]] Range writes(std::size_t output, Range items) const override {
    return share_of(*outputs()[output], items);
  }

  void compute(const HostPiece& piece, Job& job) override {
    constexpr double kLongSeconds = 0.1;
    // A batch has the job's threads already.
    const int threads = matrices_ < static_cast<std::size_t>(job.threads())
                            ? job.threads() / static_cast<int>(matrices_)
                            : 1;
    const Lapack::ThreadLimit limit(Lapack::get(), threads);
    for (std::size_t at = piece.items.begin; at < piece.items.end; ++at) {
      std::array<std::byte*, 3> results{};
      for (std::size_t which = 0; which < outputs().size(); ++which)
        results[which] = piece.outputs[which] + writes(which, {at, at}).begin;
      const auto decompose = [work = work_, results,
                              matrix = piece.inputs[0] + reads(0, {at, at}).begin,
                              place = matrices_ > 1 ? std::optional(at) : std::nullopt] {
        if (!decompose_matrix(work, matrix, results)) refuse_matrix(work, place);
      };
      if (seconds_each() < kLongSeconds) {
        decompose();
      } else {
        job.run_detachable([decompose, read = inputs(), written = outputs()] { decompose(); });
      }
      job.checkpoint();
    }
  }

  [[nodiscard]] std::size_t scratch_bytes(Range /*items*/) const override {
    return decomposition_scratch_bytes(work_);
  }

  void compute(DevicePiece& piece) const override {
    if (const auto place = decompose_on_device(work_, piece))
      refuse_matrix(work_, matrices_ > 1 ? place : std::nullopt);
  }

  [[nodiscard]] KernelSource kernel() const override {
    return {"decomposition", decomposition_source()};
  }

  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override {
    // The kernels do nothing alone, and are tried along with the library.
    if (!slot.libraries().is_on_trial(trial)) return true;
    constexpr std::size_t kSize = 5;
    // As a lower triangle it is positive definite, and no two of its values are near.
    const auto entry = [](std::size_t at) {
      return scrambled(at, 3) + (at % (kSize + 1) == 0 ? 9 + 2 * at : 0);
    };
    const std::array kinds = {Kind::cholesky, Kind::determinant, Kind::qr, Kind::svd, Kind::eigh};
    return std::ranges::all_of(kinds, [&](Kind kind) {
      const Decomposition work{kind, Decomposition::Vectors::all, DType::float64, kSize, kSize};
      OutputStorages results;
      for (const ArrayType& type : work.outputs())
        results.push_back(std::make_shared<Storage>(element_count(type.shape) * sizeof(double)));
      DecompositionTask task(work, {sample_storage(DType::float64, kSize * kSize, entry)}, results);
      const auto expected = as_vector<double>(task.answer_on_cpu(trial));
      try {
        // A vector's sign is the library's choice.
        return std::ranges::equal(expected, as_vector<double>(task.answer_on(slot, program, trial)),
                                  [](double one, double other) {
                                    return std::abs(std::abs(one) - std::abs(other)) < 1e-10;
                                  });
      } catch (const Misuse&) {
        return false;
      }
    });
  }

 private:
  using Kind = Decomposition::Kind;

  /// Smaller matrices, one call each, leave a card idle. The library counts in int32.
  [[nodiscard]] bool suits_a_card() const {
    constexpr std::size_t kLeastEntries = std::size_t{128} * 128;
    return work_.dtype == DType::float64 && work_.kind != Kind::eig &&
           work_.rows * work_.columns >= kLeastEntries &&
           decomposition_scratch_bytes(work_) / sizeof(double) <= INT32_MAX;
  }

  [[noreturn]] static void refuse_matrix(const Decomposition& work,
                                         std::optional<std::size_t> place) {
    fail(Misuse::Of::matrix, "{}: the matrix{} {}", work.name(),
         place ? fmt::format(" at place {} of the batch", *place) : "",
         work.kind == Decomposition::Kind::cholesky
             ? "is not positive definite"
             : "holds NaN or an infinity, or the method did not converge");
  }

  [[nodiscard]] Range share_of(const Storage& storage, Range items) const {
    const std::size_t bytes = storage.bytes() / matrices_;
    return {items.begin * bytes, items.end * bytes};
  }

  [[nodiscard]] double seconds_each() const {
    constexpr std::array kSecondsPerCube = {1e-11, 2e-11, 6e-11, 4e-10, 2e-10, 8e-10};  // By kind.
    const auto cube = static_cast<double>(work_.rows * work_.columns) *
                      static_cast<double>(std::min(work_.rows, work_.columns));
    return 1e-6 + cube * kSecondsPerCube.at(static_cast<std::size_t>(work_.kind)) *
                      (is_complex(work_.dtype) ? 4 : 1);
  }

  Decomposition work_;
  std::size_t matrices_;
};

}  // namespace

std::vector<ArrayType> Decomposition::outputs() const {
  const std::size_t least = std::min(rows, columns);
  const std::size_t left = vectors == Vectors::all ? rows : least;
  if (kind == Kind::cholesky) return {{dtype, {rows, rows}}};
  if (kind == Kind::determinant) return {{dtype, {}}, {DType::float64, {}}};
  if (kind == Kind::qr) return {{dtype, {rows, left}}, {dtype, {left, columns}}};
  std::vector<ArrayType> all = {{kind == Kind::eig ? DType::complex128 : DType::float64, {least}}};
  if (vectors == Vectors::none) return all;
  all.push_back({kind == Kind::eig ? DType::complex128 : dtype, {rows, left}});
  if (kind == Kind::svd)
    all.push_back({dtype, {vectors == Vectors::all ? columns : least, columns}});
  return all;
}

std::string_view Decomposition::name() const {
  constexpr std::array kNames = {"cholesky", "det", "qr", "svd", "eigh", "eig"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::unique_ptr<Task> Decomposition::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                          const Job& /*job*/) const {
  return std::make_unique<DecompositionTask>(*this, std::move(inputs), std::move(outputs));
}

}  // namespace inspan::lazy
