#pragma once

#include <cstddef>
#include <string>

#include "array/primitives/primitives.h"

namespace inspan::lazy {

/// How a device makes a product: with its maker's library, or else in tiles that suit the shape.
class DeviceProduct {
 public:
  explicit DeviceProduct(const Matmul& product);

  /// The same kernel for a small product of the same kind, whose depth it cuts in two.
  [[nodiscard]] DeviceProduct for_trial(const Matmul& small) const;

  [[nodiscard]] std::string source() const;
  [[nodiscard]] std::size_t scratch_bytes(Range rows) const;
  /// The piece's items are rows of the output, counted through the batch.
  void launch(DevicePiece& piece) const;

 private:
  /// As matmul.cl has them.
  struct Tiling {
    std::size_t down = 16;
    std::size_t blocks = 1;
    std::size_t run = 4;
    std::size_t step = 16;

    [[nodiscard]] std::size_t rows() const { return down * blocks * run; }
    [[nodiscard]] std::size_t columns() const { return kGroupThreads / down * blocks * run; }
  };

  static Tiling tiling_for(const Matmul& product);
  [[nodiscard]] std::size_t band_of(std::size_t row) const;
  /// For each part of the depth.
  [[nodiscard]] std::size_t threads_for(Range rows) const;
  [[nodiscard]] std::size_t parts() const { return ceil_div(product_.depth, part_); }
  bool call_library(DevicePiece& piece) const;

  Matmul product_;
  Tiling tiling_;
  std::size_t part_;  // Of the depth.
};

}  // namespace inspan::lazy
