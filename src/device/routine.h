#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

#include "inspan/array.h"

// Work that a device's maker may have a library for. Each says what places it takes, in order.

namespace inspan {

/// Left, right and output, by rows. `rows` of the `all_rows` that each left matrix has are used.
struct MatrixProduct {
  DType dtype;
  std::size_t batch;
  std::size_t rows;
  std::size_t all_rows;
  std::size_t depth;
  std::size_t columns;
  bool left_is_transposed;
  bool right_is_transposed;
  std::size_t right_batch;  ///< Elements from one matrix to the next.
};

/// Rows of pairs, which it transforms in place and does not scale.
struct FourierTransform {
  DType dtype;
  std::size_t rows;
  std::size_t length;
  bool is_inverse;
};

/// Each system's matrix and then its right-hand sides, by columns, in float64; the answers take the
/// place of those. Then an int32 for each system, which is not 0 if that is singular.
struct LinearSolve {
  std::size_t systems;
  std::size_t size;
  std::size_t columns;
};

/// LAPACK's routine of that name on one matrix of float64, by columns. The places are the matrix;
/// its pivots, reflectors or values; an int32 for the status; and for gesvd U and V^T.
struct Factorisation {
  enum class Step : std::uint8_t { potrf, getrf, geqrf, orgqr, gesvd, syevd };

  Step step;
  std::size_t rows;
  std::size_t columns;  ///< For gesvd, at most `rows`.
  std::size_t vectors;  ///< The columns of Q or U, or the eigenvectors; 0 for none.
};

using RoutineCall = std::variant<MatrixProduct, FourierTransform, LinearSolve, Factorisation>;

}  // namespace inspan
