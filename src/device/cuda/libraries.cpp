#include "device/cuda/libraries.h"

#include <algorithm>
#include <climits>
#include <functional>

#include "core/fail.h"
#include "core/memory/lru_cache.h"
#include "core/numbers.h"
#include "core/system/installation.h"
#include "core/text.h"
#include "device/cuda/library_apis.h"
#include "device/cuda/toolkit.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define INSPAN_DECLARE(name, ...) int (*name)(__VA_ARGS__) = nullptr;
#define INSPAN_BIND(name, ...) library.bind(name, #name);

namespace inspan::cuda {
namespace {

using Places = std::span<const BufferPlace>;

template <class T>
T* pointer_to(const BufferPlace& place) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the card's address, which the host only passes on.
  return reinterpret_cast<T*>(CudaBuffer::address_of(*place.buffer) + place.offset);
}

/// Makes the calls with the context current, up to the first that fails.
template <class... Calls>
void call_library(Context& context, std::string_view name, const Calls&... calls) {
  int status = 0;
  context.call(name, [&](const Api& /*api*/) {
    std::ignore = (((status = calls()) == 0) && ...);
    return kSuccess;
  });
  if (status != 0) fail(ErrorCode::device_failure, "{} gave the status {}", name, status);
}

class LibraryRoutine final : public CudaRoutine {
 public:
  LibraryRoutine(std::string_view name, std::size_t workspace_bytes,
                 std::function<void(Places, CUstream_st*)> body)
      : name_(name), workspace_bytes_(workspace_bytes), body_(std::move(body)) {}

  [[nodiscard]] std::string_view name() const override { return name_; }
  [[nodiscard]] std::size_t workspace_bytes() const override { return workspace_bytes_; }
  void run(Places places, CUstream_st* stream) const override { body_(places, stream); }

 private:
  std::string_view name_;
  std::size_t workspace_bytes_;
  std::function<void(Places, CUstream_st*)> body_;
};

int as_int(std::size_t size) {
  return static_cast<int>(size);
}

}  // namespace

class Libraries::Blas : DeviceObject {
 public:
  static constexpr ToolkitLibrary kLibrary = kBlas;

  Blas(const SharedLibrary& library, Context& context) : context_(context) {
    INSPAN_CUBLAS_FUNCTIONS(INSPAN_BIND)
    call_library(context_, kName, [&] { return cublasCreate_v2(&handle_); });
  }
  ~Blas() override {
    context_.release([&](const Api& /*api*/) { return cublasDestroy_v2(handle_); });
  }

  std::shared_ptr<const Routine> prepare(const MatrixProduct& product) {
    if (std::max({product.batch, product.all_rows, product.depth, product.columns}) > INT_MAX)
      return nullptr;
    return std::make_shared<
        LibraryRoutine>(kName, 0, [this, product](Places places, CUstream_st* stream) {
      call_library(
          context_, kName,
          // Setting the stream also gives up the library's workspace, so it is not done each time.
          [&] {
            return std::exchange(stream_, stream) == stream ? 0
                                                            : cublasSetStream_v2(handle_, stream);
          },
          [&] { return cublasSetMathMode(handle_, kBlasDefaultMath); },
          [&] {
            return product.dtype == DType::float32
                       ? multiply<float>(cublasSgemmStridedBatched, product, places)
                       : multiply<double>(cublasDgemmStridedBatched, product, places);
          });
    });
  }

 private:
  static constexpr std::string_view kName = "cuBLAS";

  /// The library's matrices are by columns, so it is asked for the transposes' product.
  template <class T, class Gemm>
  int multiply(Gemm gemm, const MatrixProduct& product, Places places) const {
    const auto [dtype, batch, rows, all_rows, depth, columns, left_is_transposed,
                right_is_transposed, right_batch] = product;
    const auto way = [](bool is_transposed) {
      return is_transposed ? kBlasTransposed : kBlasAsStored;
    };
    const auto stride = [](std::size_t elements) { return static_cast<long long>(elements); };
    const T one = 1;
    const T zero = 0;
    return gemm(handle_, way(right_is_transposed), way(left_is_transposed), as_int(columns),
                as_int(rows), as_int(depth), &one, pointer_to<T>(places[1]),
                as_int(right_is_transposed ? depth : columns), stride(right_batch),
                pointer_to<T>(places[0]), as_int(left_is_transposed ? all_rows : depth),
                stride(all_rows * depth), &zero, pointer_to<T>(places[2]), as_int(columns),
                stride(all_rows * columns), as_int(batch));
  }

  INSPAN_CUBLAS_FUNCTIONS(INSPAN_DECLARE)
  Context& context_;
  cublasContext* handle_ = nullptr;
  CUstream_st* stream_ = nullptr;
};

class Libraries::Fourier {
 public:
  static constexpr ToolkitLibrary kLibrary = kFourier;

  Fourier(const SharedLibrary& library, Context& context) : context_(context) {
    INSPAN_CUFFT_FUNCTIONS(INSPAN_BIND);
  }

  std::shared_ptr<const Routine> prepare(const FourierTransform& transform) {
    if (transform.length == 1) return nullptr;
    const bool is_single = transform.dtype == DType::float32;
    const std::string key = fmt::format("{} {} {}", is_single, transform.rows, transform.length);
    std::shared_ptr<const Plan> plan = plans_.find(key);
    if (plan == nullptr) plans_.keep(key, plan = make_plan(transform));
    const int way = transform.is_inverse ? kFftInverse : kFftForward;
    return std::make_shared<LibraryRoutine>(
        kName, plan->workspace_bytes,
        [this, plan, is_single, way](Places places, CUstream_st* stream) {
          const auto in_place = [&]<class Pair>(int (*execute)(int, Pair*, Pair*, int)) {
            return execute(plan->handle, pointer_to<Pair>(places[0]), pointer_to<Pair>(places[0]),
                           way);
          };
          call_library(
              context_, kName, [&] { return cufftSetStream(plan->handle, stream); },
              [&] {
                return places.size() > 1
                           ? cufftSetWorkArea(plan->handle, pointer_to<void>(places[1]))
                           : 0;
              },
              [&] { return is_single ? in_place(cufftExecC2C) : in_place(cufftExecZ2Z); });
        });
  }

 private:
  static constexpr std::string_view kName = "cuFFT";

  struct Plan : DeviceObject {
    explicit Plan(Fourier& library) : owner(library) {
      call_library(owner.context_, kName, [&] { return owner.cufftCreate(&handle); });
    }
    ~Plan() override {
      owner.context_.release([&](const Api& /*api*/) { return owner.cufftDestroy(handle); });
    }

    Fourier& owner;
    int handle = 0;
    std::size_t workspace_bytes = 0;
  };

  /// Its workspace comes from the device's one pool.
  std::shared_ptr<const Plan> make_plan(const FourierTransform& transform) {
    const auto plan = std::make_shared<Plan>(*this);
    auto length = static_cast<long long>(transform.length);
    call_library(
        context_, kName, [&] { return cufftSetAutoAllocation(plan->handle, 0); },
        [&] {
          return cufftMakePlanMany64(
              plan->handle, 1, &length, nullptr, 1, length, nullptr, 1, length,
              transform.dtype == DType::float32 ? kFftOfFloats : kFftOfDoubles,
              static_cast<long long>(transform.rows), &plan->workspace_bytes);
        });
    return plan;
  }

  INSPAN_CUFFT_FUNCTIONS(INSPAN_DECLARE)
  Context& context_;
  LruCache<const Plan, 16> plans_;
};

class Libraries::Solver : DeviceObject {
 public:
  static constexpr ToolkitLibrary kLibrary = kSolver;

  Solver(const SharedLibrary& library, Context& context) : context_(context) {
    INSPAN_CUSOLVER_FUNCTIONS(INSPAN_BIND)
    call_library(context_, kName, [&] { return cusolverDnCreate(&handle_); });
  }
  ~Solver() override {
    context_.release([&](const Api& /*api*/) { return cusolverDnDestroy(handle_); });
  }

  std::shared_ptr<const Routine> prepare(const LinearSolve& solve) {
    const int size = as_int(solve.size);
    int elements = 0;
    const std::scoped_lock lock(mutex_);
    call_library(context_, kName, [&] {
      return cusolverDnDgetrf_bufferSize(handle_, size, size, nullptr, size, &elements);
    });
    // The workspace is the library's own, then the pivots, then a status that is of no interest.
    const std::size_t own_bytes = static_cast<std::size_t>(elements) * sizeof(double);
    return std::make_shared<LibraryRoutine>(
        kName, own_bytes + (solve.size + 1) * sizeof(int),
        [this, solve, size, own_bytes](Places places, CUstream_st* stream) {
          const std::scoped_lock running(mutex_);
          int* pivots = pointer_to<int>({places[2].buffer, own_bytes});
          for (std::size_t at = 0; at < solve.systems; ++at) {
            double* matrix =
                pointer_to<double>(places[0]) + at * solve.size * (solve.size + solve.columns);
            call_library(
                context_, kName, [&] { return cusolverDnSetStream(handle_, stream); },
                [&] {
                  return cusolverDnDgetrf(handle_, size, size, matrix, size,
                                          pointer_to<double>(places[2]), pivots,
                                          pointer_to<int>(places[1]) + at);
                },
                [&] {
                  return cusolverDnDgetrs(handle_, kBlasAsStored, size, as_int(solve.columns),
                                          matrix, size, pivots, matrix + solve.size * solve.size,
                                          size, pivots + size);
                });
          }
        });
  }

  std::shared_ptr<const Routine> prepare(const Factorisation& work) {
    int elements = 0;
    const std::scoped_lock lock(mutex_);
    call_library(context_, kName, [&] { return ask_workspace(work, &elements); });
    // After the library's own come gesvd's values that did not converge.
    const std::size_t bytes = (static_cast<std::size_t>(elements) + work.columns) * sizeof(double);
    return std::make_shared<LibraryRoutine>(
        kName, bytes, [this, work, elements](Places places, CUstream_st* stream) {
          const std::scoped_lock running(mutex_);
          call_library(
              context_, kName, [&] { return cusolverDnSetStream(handle_, stream); },
              [&] { return factorise(work, places, elements); });
        });
  }

 private:
  using Step = Factorisation::Step;
  static constexpr std::string_view kName = "cuSOLVER";

  static int mode_of(const Factorisation& work) {
    return work.vectors > 0 ? kSolverVectorsToo : kSolverValuesOnly;
  }

  int ask_workspace(const Factorisation& work, int* elements) const {
    const int m = as_int(work.rows);
    const int n = as_int(work.columns);
    switch (work.step) {
      case Step::potrf:
        return cusolverDnDpotrf_bufferSize(handle_, kBlasLower, n, nullptr, n, elements);
      case Step::getrf:
        return cusolverDnDgetrf_bufferSize(handle_, n, n, nullptr, n, elements);
      case Step::geqrf:
        return cusolverDnDgeqrf_bufferSize(handle_, m, n, nullptr, m, elements);
      case Step::orgqr:
        return cusolverDnDorgqr_bufferSize(handle_, m, as_int(work.vectors), std::min(m, n),
                                           nullptr, m, nullptr, elements);
      case Step::gesvd:
        return cusolverDnDgesvd_bufferSize(handle_, m, n, elements);
      case Step::syevd:
        break;
    }
    return cusolverDnDsyevd_bufferSize(handle_, mode_of(work), kBlasLower, n, nullptr, n, nullptr,
                                       elements);
  }

  int factorise(const Factorisation& work, Places places, int elements) const {
    const int m = as_int(work.rows);
    const int n = as_int(work.columns);
    auto* a = pointer_to<double>(places[0]);
    auto* values = pointer_to<double>(places[1]);
    int* status = pointer_to<int>(places[2]);
    auto* space = pointer_to<double>(places.back());
    switch (work.step) {
      case Step::potrf:
        return cusolverDnDpotrf(handle_, kBlasLower, n, a, n, space, elements, status);
      case Step::getrf:
        return cusolverDnDgetrf(handle_, n, n, a, n, space, pointer_to<int>(places[1]), status);
      case Step::geqrf:
        return cusolverDnDgeqrf(handle_, m, n, a, m, values, space, elements, status);
      case Step::orgqr:
        return cusolverDnDorgqr(handle_, m, as_int(work.vectors), std::min(m, n), a, m, values,
                                space, elements, status);
      case Step::syevd:
        return cusolverDnDsyevd(handle_, mode_of(work), kBlasLower, n, a, n, values, space,
                                elements, status);
      case Step::gesvd:
        break;
    }
    const signed char job = work.vectors == 0 ? 'N' : (work.vectors == work.rows ? 'A' : 'S');
    return cusolverDnDgesvd(handle_, job, job, m, n, a, m, values, pointer_to<double>(places[3]), m,
                            pointer_to<double>(places[4]), n, space, elements, space + elements,
                            status);
  }

  INSPAN_CUSOLVER_FUNCTIONS(INSPAN_DECLARE)
  Context& context_;
  std::mutex mutex_;  // A handle is for one thread at a time.
  cusolverDnContext* handle_ = nullptr;
};

Libraries::Libraries(Context& context, int driver_major)
    : context_(context), driver_major_(driver_major) {}

Libraries::~Libraries() = default;

template <class Library>
Library* Libraries::opened(std::optional<std::unique_ptr<Library>>& library) {
  if (!library) {
    library.emplace();  // One that fails to start is not tried again.
    if (const auto found = Library::kLibrary.open(driver_major_))
      library = std::make_unique<Library>(*found, context_);
  }
  return library->get();
}

std::shared_ptr<const Routine> Libraries::prepare(const RoutineCall& call) {
  const std::scoped_lock lock(mutex_);
  const auto with = [&](auto& library, const auto& work) {
    auto* own = opened(library);
    return own != nullptr ? own->prepare(work) : nullptr;
  };
  if (const auto* product = std::get_if<MatrixProduct>(&call)) return with(blas_, *product);
  if (const auto* solve = std::get_if<LinearSolve>(&call)) return with(solver_, *solve);
  if (const auto* work = std::get_if<Factorisation>(&call)) return with(solver_, *work);
  return with(fourier_, std::get<FourierTransform>(call));
}

bool Libraries::has_solver() const {
  std::call_once(solver_is_sought_, [&] {
    // One that was named is tried, so that the user hears why it does not load.
    const auto named = environment(kSolver.variable);
    has_solver_ = named ? *named != "none" : kSolver.open(driver_major_).has_value();
  });
  return has_solver_;
}

}  // namespace inspan::cuda

#undef INSPAN_DECLARE
#undef INSPAN_BIND
