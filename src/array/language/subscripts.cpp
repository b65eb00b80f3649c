// NumPy's a[...]: first the slices, as one view; then the arrays, as one gather.

#include <algorithm>

#include "array/language/build.h"
#include "array/language/indices.h"

namespace inspan {

using namespace lazy;

namespace {

bool is_mask(const Expr& index) {
  return index.dtype() == DType::boolean;
}

bool is_number(const Expr& index) {
  return index.ndim() == 0 && index.node()->op == Op::constant && index.dtype() == DType::int64;
}

std::size_t axes_taken(const Index& index) {
  if (const auto* array = std::get_if<Expr>(&index)) return is_mask(*array) ? array->ndim() : 1;
  return std::holds_alternative<Slice>(index) ? 1 : 0;
}

class Subscript {
 public:
  Subscript(const Expr& a, const std::vector<Index>& indices) : a_(a), own_(strides_of(a.shape())) {
    std::size_t taken = 0;
    std::size_t ellipses = 0;
    for (const Index& index : indices) {
      taken += axes_taken(index);
      ellipses += std::holds_alternative<Ellipsis>(index) ? 1 : 0;
    }
    if (taken > a.ndim())
      refuse("{} indices are too many for the shape {}", taken, to_text(a.shape()));
    if (ellipses > 1) refuse("an index may have only one ...");

    for (const Index& index : indices) {
      if (const auto* array = std::get_if<Expr>(&index)) {
        pick(*array);
        continue;
      }
      has_gap_ = place_.has_value();
      if (const auto* slice = std::get_if<Slice>(&index)) {
        cut(*slice);
      } else if (std::holds_alternative<NewAxis>(index)) {
        shape_.push_back(1);
        strides_.push_back(0);
      } else {
        for (std::size_t left = a.ndim() - taken; left > 0; --left) cut({});
      }
    }
    while (axis_ < a.ndim()) cut({});
  }

  [[nodiscard]] Expr result() const {
    if (!offsets_) return view_of(a_, shape_, base_, strides_);
    // The arrays' axes go where the arrays stood if those were neighbours, and else first.
    const auto place = static_cast<std::ptrdiff_t>(are_apart_ ? 0 : place_.value_or(0));
    Shape shape = shape_;
    std::vector<std::int64_t> strides = strides_;
    shape.insert(shape.begin() + place, offsets_->ndim(), 1);
    strides.insert(strides.begin() + place, offsets_->ndim(), 0);
    Shape spread = offsets_->shape();
    spread.resize(shape.size() - static_cast<std::size_t>(place), 1);
    if (a_.size() == 0) return zeros(broadcast_shape(shape, spread), a_.dtype());
    if (shape_.empty() && base_ == 0) return gather(a_, *offsets_);
    return gather(a_,
                  view_of(iota(a_.shape()), shape, base_, strides) + reshaped(*offsets_, spread));
  }

 private:
  void cut(const Slice& slice) {
    if (slice.step == 0) refuse("the step of a slice must not be 0");
    const auto extent = static_cast<std::int64_t>(a_.shape()[axis_]);
    const std::int64_t step = std::clamp(slice.step, -extent - 1, extent + 1);
    const std::int64_t lowest = step > 0 ? 0 : -1;
    const std::int64_t highest = step > 0 ? extent : extent - 1;
    const auto bound = [&](std::optional<std::int64_t> given, std::int64_t fallback) {
      return given ? std::clamp(*given < 0 ? *given + extent : *given, lowest, highest) : fallback;
    };
    const std::int64_t start = bound(slice.start, step > 0 ? lowest : highest);
    const std::int64_t stop = bound(slice.stop, step > 0 ? highest : lowest);
    const std::int64_t count = (stop - start + step - (step > 0 ? 1 : -1)) / step;
    shape_.push_back(static_cast<std::size_t>(std::max<std::int64_t>(count, 0)));
    strides_.push_back(step * own_[axis_]);
    base_ += start * own_[axis_++];
  }

  void pick(const Expr& index) {
    are_apart_ = are_apart_ || has_gap_;
    if (!place_) place_ = shape_.size();
    if (is_number(index)) {
      const std::int64_t number = index.node()->settings[0];
      const auto extent = static_cast<std::int64_t>(a_.shape()[axis_]);
      if (number < -extent || number >= extent) refuse_index(number, a_.shape(), axis_);
      base_ += (number < 0 ? number + extent : number) * own_[axis_++];
      return;
    }
    const Expr places =
        is_mask(index) ? places_in(index) : checked_indices(index, a_.shape(), axis_);
    axis_ += axes_taken(index);
    const Expr offsets = axis_ == 0 || own_[axis_ - 1] == 1 ? places : places * own_[axis_ - 1];
    offsets_ = offsets_ ? *offsets_ + offsets : offsets;
  }

  [[nodiscard]] Expr places_in(const Expr& mask) const {
    if (!std::equal(mask.shape().begin(), mask.shape().end(),
                    a_.shape().begin() + static_cast<std::ptrdiff_t>(axis_))) {
      refuse("a mask of shape {} does not suit the shape {} at axis {}", to_text(mask.shape()),
             to_text(a_.shape()), axis_);
    }
    return flatnonzero(mask);
  }

  const Expr& a_;
  std::vector<std::int64_t> own_;
  std::size_t axis_ = 0;  // The next of a's.
  // The view.
  Shape shape_;
  std::vector<std::int64_t> strides_;
  std::int64_t base_ = 0;
  // The arrays.
  std::optional<Expr> offsets_;
  std::optional<std::size_t> place_;
  bool has_gap_ = false;
  bool are_apart_ = false;
};

}  // namespace

Expr Expr::at(const std::vector<Index>& indices) const {
  const Expr* only = indices.size() == 1 ? std::get_if<Expr>(indices.data()) : nullptr;
  if (only != nullptr && is_mask(*only) && only->shape() == shape()) return compress(*only, *this);
  return Subscript(*this, indices).result();
}

Expr Expr::operator[](const Index& index) const {
  return at({index});
}

}  // namespace inspan
