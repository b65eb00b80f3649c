#pragma once

#include <optional>
#include <vector>

#include "array/language/build.h"

namespace inspan::lazy {

/// What NumPy's a[...] chooses: first the slices, as one view; then the arrays, as one gather.
class Subscript {
 public:
  /// Of one of the array's own axes: `count` places, `step` apart.
  struct Cut {
    std::int64_t start;
    std::int64_t step;
    std::size_t count;
  };

  /// Throws unless the indices suit the shape, which must outlive this. Computes arrays among them.
  Subscript(const Shape& whole, const std::vector<Index>& indices);

  [[nodiscard]] bool is_view() const { return !offsets_; }
  /// Of a view.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t base() const { return base_; }
  [[nodiscard]] const std::vector<std::int64_t>& strides() const { return strides_; }
  [[nodiscard]] std::span<const Cut> cuts() const { return {cuts_.data(), cuts_.size()}; }
  /// Unless it is a view: the row-major index of each element that is chosen.
  [[nodiscard]] Expr places() const;

 private:
  void cut(const Slice& slice);
  void pick(const Expr& index);
  [[nodiscard]] Expr places_in(const Expr& mask) const;

  const Shape& whole_;
  std::vector<std::int64_t> own_;
  std::size_t axis_ = 0;  // The next of the array's.
  // The view.
  Shape shape_;
  std::vector<std::int64_t> strides_;
  std::int64_t base_ = 0;
  SmallVector<Cut, 4> cuts_;
  // The arrays.
  std::optional<Expr> offsets_;
  std::optional<std::size_t> place_;
  bool has_gap_ = false;
  bool are_apart_ = false;
};

}  // namespace inspan::lazy
