#include <algorithm>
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
    // Memory that is held directly can be written in place once this is its only holder.
    std::shared_ptr<const void> elements =
        storage == nullptr
            ? ArrayStorage::data_of(array)
            : std::shared_ptr<const void>(std::make_shared<Array>(array), array.bytes().data());
    storage = std::make_shared<Storage>(std::move(elements), array.bytes().size(), is_borrowed);
  }
  NodePtr node = make_stored(array.dtype(), array.shape(), std::move(storage));
  node->is_borrowed = is_borrowed && !array.empty();
  return Expr(std::move(node));
}

Expr::Expr(const Array& array) : Expr(sharing(array, array.is_borrowed())) {}

Expr::Expr(std::complex<double> number) : Expr(make_complex(number.real(), number.imag())) {
  node_->is_weak = true;
}

NodePtr Expr::of_truth(bool value) {
  return plain_number(DType::boolean, to_bits(value));
}

NodePtr Expr::of_signed(std::int64_t value) {
  return plain_number(DType::int64, value);
}

NodePtr Expr::of_unsigned(std::uint64_t value) {
  return plain_number(std::in_range<std::int64_t>(value) ? DType::int64 : DType::uint64,
                      to_bits(value));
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
  const DType own = node_->dtype;
  if (is_complex(own) && dtype == DType::boolean) return *this != 0;
  if (is_complex(own) && !is_complex(dtype)) return real(*this).astype(dtype);
  if (is_complex(dtype)) {
    const DType part = real_type(dtype);
    return make_complex(real(*this).astype(part),
                        (is_complex(own) ? imag(*this) : Expr(0)).astype(part));
  }
  if (node_->op == Op::constant)
    return constant_like(*node_, dtype, cast_bits(node_->settings[0], own, dtype), shape());
  if (is_direct_cast(own, dtype)) return build(Op::cast, dtype, shape(), {node_});
  const bool widens_first = !is_basic(own) && dtype != DType::float16;
  return astype(basic_type(widens_first ? own : dtype)).astype(dtype);
}

void Expr::read_item(DType dtype, void* value) const {
  if (size() != 1) refuse("an array of shape {} is not one number", to_text(shape()));
  if (is_complex(dtype) || is_complex(node_->dtype)) {
    std::ranges::copy(astype(dtype).eval().bytes(), static_cast<std::byte*>(value));
    return;
  }
  Bits bits = 0;
  if (node_->op == Op::constant) {
    bits = node_->settings[0];
  } else {
    std::memcpy(&bits, elements_on_host(as_result(node_)).get(), size_of(node_->dtype));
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
