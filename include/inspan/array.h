#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "inspan/api.h"

namespace inspan {

/// Operations on images and other data work in the first six, and widen the other real ones.
enum class DType : std::uint8_t {
  boolean,
  uint8,
  int32,
  int64,
  float32,
  float64,
  int8,
  int16,
  uint16,
  uint32,
  uint64,
  float16,
  complex64,
  complex128,
};

/// IEEE 754's binary16. It only stores a number: arithmetic is done in float32.
struct INSPAN_API Float16 {
  Float16() = default;
  /// To the nearest, and ties to even.
  explicit Float16(double value) noexcept;
  operator float() const noexcept;

  std::uint16_t bits;
};

/// NumPy's name for the type.
INSPAN_API const char* name_of(DType dtype) noexcept;
/// Bytes in one element.
INSPAN_API std::size_t size_of(DType dtype) noexcept;

template <class T>
consteval DType dtype_of() {
  using enum DType;
  if constexpr (std::is_same_v<T, bool>) {
    return boolean;
  } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
    return sizeof(T) == 1 ? int8 : (sizeof(T) == 2 ? int16 : (sizeof(T) == 4 ? int32 : int64));
  } else if constexpr (std::is_integral_v<T>) {
    return sizeof(T) == 1 ? uint8 : (sizeof(T) == 2 ? uint16 : (sizeof(T) == 4 ? uint32 : uint64));
  } else if constexpr (std::is_same_v<T, Float16>) {
    return float16;
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return sizeof(T) == 4 ? float32 : float64;
  } else {
    static_assert(std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>,
                  "arrays hold bool, integers, Float16, float, double or std::complex");
    return sizeof(T) == 8 ? complex64 : complex128;
  }
}

using Shape = std::vector<std::size_t>;

class ArrayStorage;

/// An immutable, row-major array. Copies share the elements; any thread may read them. One that
/// lies on a device is fetched when it is first read.
class INSPAN_API Array {
 public:
  /// An array of shape (0).
  Array() = default;

  /// Shares `data`, which must hold the shape's elements and not change while an Array has it.
  Array(DType dtype, Shape shape, std::shared_ptr<const void> data);

  /// Copies the values, whose number must fit the shape.
  template <class Container>
  static Array copy(const Container& values, Shape shape) {
    return borrow(values, std::move(shape)).clone();
  }

  /// Refers to the values without a copy. They must outlive the array and stay unchanged.
  template <class Container>
  static Array borrow(const Container& values, Shape shape) {
    using Element = std::remove_cvref_t<decltype(*std::data(values))>;
    return borrow(dtype_of<Element>(), std::data(values), std::size(values), std::move(shape));
  }

  [[nodiscard]] DType dtype() const noexcept { return dtype_; }
  [[nodiscard]] const Shape& shape() const noexcept { return shape_; }
  [[nodiscard]] std::size_t ndim() const noexcept { return shape_.size(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::span<const std::byte> bytes() const;

  /// The elements. Throws unless T is the array's type.
  template <class T>
  [[nodiscard]] std::span<const T> values() const {
    require_type(dtype_of<T>());
    return {static_cast<const T*>(data_ != nullptr ? data_.get() : fetch()), size_};
  }

  /// The same elements under another shape of equal size.
  [[nodiscard]] Array reshape(Shape shape) const;
  /// An equal array that owns its elements.
  [[nodiscard]] Array clone() const;

  /// Whether it refers to values that it does not keep alive.
  [[nodiscard]] bool is_borrowed() const noexcept {
    return !empty() && data_ != nullptr && data_.use_count() == 0;
  }
  /// Whether type, shape and every bit agree.
  [[nodiscard]] bool identical_to(const Array& other) const;

 private:
  friend ArrayStorage;

  [[nodiscard]] const void* fetch() const;
  static Array borrow(DType dtype, const void* data, std::size_t count, Shape shape);
  void require_type(DType wanted) const;

  DType dtype_ = DType::uint8;
  Shape shape_{0};
  std::size_t size_ = 0;
  std::shared_ptr<const void> data_;  // Null if only the storage knows.
  std::shared_ptr<ArrayStorage> storage_;
};

}  // namespace inspan
