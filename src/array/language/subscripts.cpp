#include "array/language/subscripts.h"

#include <algorithm>
#include <cstring>

#include "array/language/indices.h"
#include "schedule/storage.h"

namespace inspan {
namespace lazy {
namespace {

bool is_mask(const Expr& index) {
  return index.dtype() == DType::boolean;
}

bool is_number(const Expr& index) {
  return index.ndim() == 0 && index.node()->op == Op::constant && is_integer(index.dtype()) &&
         index.dtype() != DType::uint64;
}

std::size_t axes_taken(const Index& index) {
  if (const auto* array = std::get_if<Expr>(&index)) return is_mask(*array) ? array->ndim() : 1;
  return std::holds_alternative<Slice>(index) ? 1 : 0;
}

/// As a constant, which needs no kernel and does not keep its array from being changed in place.
Expr element_in(const Node& node, const Storage& storage, std::int64_t index) {
  const DType dtype = real_type(node.dtype);
  const auto part = [&](std::int64_t at) {
    Bits bits = 0;
    const auto* first = static_cast<const std::byte*>(storage.host_memory().get());
    std::memcpy(&bits, first + static_cast<std::size_t>(at) * size_of(dtype), size_of(dtype));
    return constant_like(node, dtype, bits, {});
  };
  return is_complex(node.dtype) ? make_complex(part(2 * index), part(2 * index + 1)) : part(index);
}

}  // namespace

Subscript::Subscript(const Shape& whole, const std::vector<Index>& indices)
    : whole_(whole), own_(strides_of(whole)) {
  std::size_t taken = 0;
  std::size_t ellipses = 0;
  for (const Index& index : indices) {
    taken += axes_taken(index);
    ellipses += std::holds_alternative<Ellipsis>(index) ? 1 : 0;
  }
  if (taken > whole.size())
    fail(Misuse::Of::index, "{} indices are too many for the shape {}", taken, to_text(whole));
  if (ellipses > 1) fail(Misuse::Of::index, "an index may have only one ...");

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
      for (std::size_t left = whole.size() - taken; left > 0; --left) cut({});
    }
  }
  while (axis_ < whole.size()) cut({});
}

Expr Subscript::places() const {
  Expr offsets = offsets_.value_or(0);
  // The arrays' axes go where the arrays stood if those were neighbours, and else first.
  const auto place = static_cast<std::ptrdiff_t>(are_apart_ ? 0 : place_.value_or(0));
  Shape shape = shape_;
  std::vector<std::int64_t> strides = strides_;
  shape.insert(shape.begin() + place, offsets.ndim(), 1);
  strides.insert(strides.begin() + place, offsets.ndim(), 0);
  Shape spread = offsets.shape();
  spread.resize(shape.size() - static_cast<std::size_t>(place), 1);
  if (element_count(whole_) == 0) return zeros(broadcast_shape(shape, spread), DType::int64);
  if (shape_.empty() && base_ == 0) return offsets;
  return view_of(iota(whole_), shape, base_, strides) + reshaped(offsets, spread);
}

void Subscript::cut(const Slice& slice) {
  if (slice.step == 0) refuse("the step of a slice must not be 0");
  const auto extent = static_cast<std::int64_t>(whole_[axis_]);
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
  cuts_.push_back({start, step, shape_.back()});
  base_ += start * own_[axis_++];
}

void Subscript::pick(const Expr& index) {
  are_apart_ = are_apart_ || has_gap_;
  if (!place_) place_ = shape_.size();
  if (is_number(index)) {
    const auto number = index.item<std::int64_t>();
    const auto extent = static_cast<std::int64_t>(whole_[axis_]);
    if (number < -extent || number >= extent) refuse_index(number, whole_, axis_);
    cuts_.push_back({number < 0 ? number + extent : number, 1, 1});
    base_ += cuts_.back().start * own_[axis_++];
    return;
  }
  const Expr places = is_mask(index) ? places_in(index) : checked_indices(index, whole_, axis_);
  axis_ += axes_taken(index);
  const Expr offsets = axis_ == 0 || own_[axis_ - 1] == 1 ? places : places * own_[axis_ - 1];
  try {
    offsets_ = offsets_ ? *offsets_ + offsets : offsets;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_argument) throw;
    fail(Misuse::Of::index, "of the indices, {}", error.what());
  }
}

Expr Subscript::places_in(const Expr& mask) const {
  // NumPy lets an empty axis of a mask stand for any.
  const auto suits = [](std::size_t given, std::size_t own) { return given == own || given == 0; };
  if (!std::equal(mask.shape().begin(), mask.shape().end(),
                  whole_.begin() + static_cast<std::ptrdiff_t>(axis_), suits)) {
    fail(Misuse::Of::index, "a mask of shape {} does not suit the shape {} at axis {}",
         to_text(mask.shape()), to_text(whole_), axis_);
  }
  return flatnonzero(mask);
}

}  // namespace lazy

using namespace lazy;

Expr Expr::at(const std::vector<Index>& indices) const {
  const Expr* only = indices.size() == 1 ? std::get_if<Expr>(indices.data()) : nullptr;
  if (only != nullptr && is_mask(*only) && only->shape() == shape()) return compress(*only, *this);
  if (only != nullptr && is_integer(only->dtype()) && only->ndim() > 0 && ndim() > 0)
    return take(*this, *only, 0);
  const Subscript chosen(shape(), indices);
  if (!chosen.is_view()) {
    const Expr places = chosen.places();
    return size() == 0 ? zeros(places.shape(), dtype()) : gather(*this, places);
  }
  if (const StoragePtr storage = chosen.shape().empty() ? settled_storage(*node_) : nullptr)
    return element_in(*node_, *storage, chosen.base());
  return view_of(*this, chosen.shape(), chosen.base(), chosen.strides());
}

Expr Expr::operator[](const Index& index) const {
  return at({index});
}

}  // namespace inspan
