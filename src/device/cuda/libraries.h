#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "device/cuda/cuda_objects.h"

namespace inspan::cuda {

class CudaRoutine : public Routine {
 public:
  virtual void run(std::span<const BufferPlace> places, CUstream_st* stream) const = 0;
};

/// cuBLAS, cuFFT and cuSOLVER for one card. Each is opened on first need.
class Libraries {
 public:
  Libraries(Context& context, int driver_major);
  Libraries(const Libraries&) = delete;
  Libraries& operator=(const Libraries&) = delete;
  ~Libraries();

  /// Null if the library is not installed, or cannot take the sizes.
  std::shared_ptr<const Routine> prepare(const RoutineCall& call);
  [[nodiscard]] bool has_solver() const;

 private:
  class Blas;
  class Fourier;
  class Solver;

  template <class Library>
  Library* opened(std::optional<std::unique_ptr<Library>>& library);

  Context& context_;
  int driver_major_;
  std::mutex mutex_;
  std::optional<std::unique_ptr<Blas>> blas_;  // Null if it was looked for in vain.
  std::optional<std::unique_ptr<Fourier>> fourier_;
  std::optional<std::unique_ptr<Solver>> solver_;
  mutable std::once_flag solver_is_sought_;
  mutable bool has_solver_ = true;
};

}  // namespace inspan::cuda
