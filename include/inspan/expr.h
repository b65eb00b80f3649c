#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "inspan/api.h"
#include "inspan/array.h"
#include "inspan/run.h"

// Lazy arrays with NumPy's rules. functions.h has what can be done with them.

namespace inspan {

namespace lazy {
struct Node;
}

/// Python's start:stop:step.
struct Slice {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};
/// Python's None and ... in an index.
struct NewAxis {};
struct Ellipsis {};

class Expr;
using Index = std::variant<Slice, NewAxis, Ellipsis, Expr>;

/// An array that is computed when its elements are first needed. Its type and shape are known at
/// once, so a mistake throws where it is written. It is a value: copies are cheap, and none sees
/// what is assigned to another. Any thread may read it.
class INSPAN_API Expr {
 public:
  /// Shares the array's elements.
  Expr(const Array& array);

  /// A number takes the type of the array that it meets, as Python's numbers do in NumPy.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Expr(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      node_ = of_truth(number);
    } else if constexpr (std::is_floating_point_v<Number>) {
      node_ = of_real(static_cast<double>(number));
    } else if constexpr (std::is_signed_v<Number>) {
      node_ = of_signed(number);
    } else {
      node_ = of_unsigned(number);
    }
  }

  Expr(std::complex<double> number);
  Expr(std::complex<float> number) : Expr(std::complex<double>(number)) {}

  Expr(const Expr&) = default;
  Expr(Expr&&) noexcept = default;
  ~Expr() = default;
  /// Not of a temporary: `a(i) = x` would leave `a` as it is. Use `assign`.
  Expr& operator=(const Expr&) & = default;
  Expr& operator=(Expr&&) & noexcept = default;

  [[nodiscard]] DType dtype() const noexcept;
  [[nodiscard]] const Shape& shape() const noexcept;
  [[nodiscard]] std::size_t ndim() const noexcept { return shape().size(); }
  [[nodiscard]] std::size_t size() const noexcept;

  /// The elements, in the host's memory.
  [[nodiscard]] Array eval() const;
  /// The same, but what `evaluate` has left on a device stays there, for an operation to take.
  operator Array() const;

  /// The only element, as a T.
  template <class T = double>
  [[nodiscard]] T item() const {
    T value{};
    read_item(dtype_of<T>(), &value);
    return value;
  }

  [[nodiscard]] Expr astype(DType dtype) const;
  /// One extent may be -1, which stands for what is left.
  [[nodiscard]] Expr reshape(const std::vector<std::int64_t>& shape) const;

  /// NumPy's a[i, j, ...]: each is a number, a Slice, NewAxis, Ellipsis, or an array of integers or
  /// of booleans.
  template <class... Indices>
  [[nodiscard]] Expr operator()(const Indices&... indices) const {
    return at({Index(indices)...});
  }
  [[nodiscard]] Expr at(const std::vector<Index>& indices) const;
  [[nodiscard]] Expr operator[](const Index& index) const;

  /// NumPy's a[i, j, ...] = value. It is done in place if nothing else holds the old elements.
  void assign(const std::vector<Index>& indices, const Expr& value) &;

  /// For inspan's own use.
  explicit Expr(std::shared_ptr<lazy::Node> node) : node_(std::move(node)) {}
  [[nodiscard]] const std::shared_ptr<lazy::Node>& node() const noexcept { return node_; }

 private:
  void read_item(DType dtype, void* value) const;
  static std::shared_ptr<lazy::Node> of_truth(bool value);
  static std::shared_ptr<lazy::Node> of_signed(std::int64_t value);
  static std::shared_ptr<lazy::Node> of_unsigned(std::uint64_t value);
  static std::shared_ptr<lazy::Node> of_real(double value);

  std::shared_ptr<lazy::Node> node_;
};

/// Copies the values.
INSPAN_API Expr array(const Array& values);
template <class Container>
Expr array(const Container& values, Shape shape) {
  return array(Array::borrow(values, std::move(shape)));
}
template <class Container>
Expr array(const Container& values) {
  return array(values, {std::size(values)});
}

/// The same. To spare the copy, pass Array::borrow(values, shape): its values are read when a
/// result is computed, and must last until then. A computed result has memory of its own.
INSPAN_API Expr asarray(const Array& values);
template <class Container>
Expr asarray(const Container& values, Shape shape) {
  return array(values, std::move(shape));
}
template <class Container>
Expr asarray(const Container& values) {
  return array(values);
}

/// While it lives, this thread computes arrays with these options.
class INSPAN_API Using {
 public:
  /// Throws if a named device is missing.
  explicit Using(RunOptions options);
  Using(const Using&) = delete;
  Using& operator=(const Using&) = delete;
  ~Using();

  /// Of everything computed so far, such as that a device failed.
  [[nodiscard]] const std::vector<std::string>& warnings() const noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Computes the arrays now, and leaves each on the devices that made it.
INSPAN_API Result evaluate(const std::vector<Expr>& arrays);

/// What computing the array would do: its kernels, where each would run and why, and their source
/// in the language "opencl" or "cuda". "none" leaves the source out.
INSPAN_API std::string explain(const Expr& array, std::string_view language = "opencl");

}  // namespace inspan
