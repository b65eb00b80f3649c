#include <cstring>

#include "array/language/build.h"
#include "array/plan/context.h"
#include "array/plan/evaluation.h"
#include "schedule/storage.h"

namespace inspan {

using namespace lazy;

namespace {

NodePtr plain_number(DType dtype, Bits bits) {
  NodePtr node = make_constant(dtype, bits);
  node->is_weak = true;
  return node;
}

}  // namespace

Expr lazy::sharing(const Array& array, bool is_borrowed) {
  StoragePtr storage = std::static_pointer_cast<Storage>(ArrayStorage::of(array));
  if (storage == nullptr || storage->is_borrowed() != is_borrowed) {
    const std::shared_ptr<const void> elements(std::make_shared<Array>(array),
                                               array.bytes().data());
    storage = std::make_shared<Storage>(elements, array.bytes().size(), is_borrowed);
  }
  NodePtr node = make_stored(array.dtype(), array.shape(), std::move(storage));
  node->is_borrowed = is_borrowed && !array.empty();
  return Expr(std::move(node));
}

Expr::Expr(const Array& array) : Expr(sharing(array, array.is_borrowed())) {}

NodePtr Expr::of_truth(bool value) {
  return plain_number(DType::boolean, to_bits(value));
}

NodePtr Expr::of_signed(std::int64_t value) {
  return plain_number(DType::int64, value);
}

NodePtr Expr::of_unsigned(std::uint64_t value) {
  if (!std::in_range<std::int64_t>(value)) refuse("{} is out of range for int64", value);
  return of_signed(static_cast<std::int64_t>(value));
}

NodePtr Expr::of_real(double value) {
  return plain_number(DType::float64, to_bits(value));
}

DType Expr::dtype() const noexcept {
  return node_->dtype;
}

const Shape& Expr::shape() const noexcept {
  return node_->shape;
}

std::size_t Expr::size() const noexcept {
  return node_->size;
}

Expr Expr::astype(DType dtype) const {
  if (dtype == node_->dtype && !node_->is_weak) return *this;
  if (node_->op != Op::constant) return build(Op::cast, dtype, shape(), {node_});
  return Expr(make_constant(dtype, cast_bits(node_->settings[0], node_->dtype, dtype), shape()));
}

void Expr::read_item(DType dtype, void* value) const {
  if (size() != 1) refuse("an array of shape {} is not one number", to_text(shape()));
  Bits bits = 0;
  if (node_->op == Op::constant) {
    bits = node_->settings[0];
  } else {
    const Array one = eval();
    std::memcpy(&bits, one.bytes().data(), one.bytes().size());
  }
  bits = cast_bits(bits, node_->dtype, dtype);
  std::memcpy(value, &bits, size_of(dtype));
}

Expr array(const Array& values) {
  constexpr std::size_t kLargestForOneThread = kMebibyte;
  if (values.bytes().size() <= kLargestForOneThread) return values.clone();
  Array copy;
  Context::run_here(
      [&](Job& job) { copy = {values.dtype(), values.shape(), copy_of(values.bytes(), job)}; });
  return copy;
}

Expr asarray(const Array& values) {
  return values;
}

}  // namespace inspan
