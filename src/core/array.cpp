#include "inspan/array.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "core/array_storage.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/memory/buffer_pool.h"

namespace inspan {

std::string to_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::size_t element_count(const Shape& shape) {
  constexpr std::size_t kMaxElements = std::size_t{1} << 60;
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  std::size_t count = 1;
  for (const std::size_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count) || count >= kMaxElements) {
      fail(ErrorCode::too_large, "the shape {} has too many elements", to_text(shape));
    }
  }
  return count;
}

Array widened(const Array& array) {
  if (is_basic(array.dtype())) return array;
  const DType basic = basic_type(array.dtype());
  std::shared_ptr<void> memory = acquire_memory(array.size() * size_of(basic));
  visit_any_elements(array, [&]<class T>(std::span<const T> values) {
    if constexpr (ComplexNumber<T>) {
      fail(ErrorCode::bad_input, "real numbers are needed here, not {}", name_of(array.dtype()));
    } else if constexpr (!is_basic(dtype_of<T>())) {
      if constexpr (std::is_same_v<T, std::uint64_t>) {
        const auto large = std::ranges::find_if(values, [](T value) { return value > INT64_MAX; });
        if (large != values.end())
          fail(ErrorCode::bad_input, "the value {} is too large for int64", *large);
      }
      using Whole = std::conditional_t<(sizeof(T) < 4), std::int32_t, std::int64_t>;
      using Basic = std::conditional_t<std::is_integral_v<T>, Whole, float>;
      std::ranges::transform(values, static_cast<Basic*>(memory.get()),
                             [](T value) { return static_cast<Basic>(value); });
    }
  });
  return {basic, array.shape(), std::move(memory)};
}

Array::Array(DType dtype, Shape shape, std::shared_ptr<const void> data)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      data_(std::move(data)) {
  if (size_ > 0 && data_ == nullptr) {
    fail(ErrorCode::invalid_argument, "an array of shape {} was given no data", to_text(shape_));
  }
}

Array Array::borrow(DType dtype, const void* data, std::size_t count, Shape shape) {
  const std::shared_ptr<const void> unowned(std::shared_ptr<void>(), data);
  return Array(dtype, {count}, unowned).reshape(std::move(shape));
}

Array ArrayStorage::array_in(std::shared_ptr<ArrayStorage> storage, DType dtype, Shape shape,
                             std::shared_ptr<const void> data) {
  Array array;
  array.dtype_ = dtype;
  array.size_ = element_count(shape);
  array.shape_ = std::move(shape);
  array.data_ = std::move(data);
  array.storage_ = std::move(storage);
  return array;
}

Array host_array(const Array& array) {
  const auto& storage = ArrayStorage::of(array);
  return storage == nullptr ? array : Array(array.dtype(), array.shape(), storage->on_host());
}

const void* Array::fetch() const {
  return storage_ != nullptr ? storage_->on_host().get() : nullptr;
}

std::span<const std::byte> Array::bytes() const {
  return {static_cast<const std::byte*>(data_ != nullptr ? data_.get() : fetch()),
          size_ * size_of(dtype_)};
}

Array Array::reshape(Shape shape) const {
  if (element_count(shape) != size_) {
    fail(ErrorCode::invalid_argument, "{} values do not fit the shape {}", size_, to_text(shape));
  }
  return ArrayStorage::array_in(storage_, dtype_, std::move(shape), data_);
}

Array Array::clone() const {
  std::shared_ptr<void> memory = acquire_memory(bytes().size());
  std::ranges::copy(bytes(), static_cast<std::byte*>(memory.get()));
  return {dtype_, shape_, std::move(memory)};
}

bool Array::identical_to(const Array& other) const {
  return dtype_ == other.dtype_ && shape_ == other.shape_ &&
         (empty() || std::memcmp(bytes().data(), other.bytes().data(), bytes().size()) == 0);
}

void Array::require_type(DType wanted) const {
  if (wanted != dtype_) {
    fail(ErrorCode::invalid_argument, "the array holds {}, not {}", name_of(dtype_),
         name_of(wanted));
  }
}

}  // namespace inspan
