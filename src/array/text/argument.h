#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "inspan/functions.h"

namespace inspan::lazy {

/// What text and Python can hand to a function, and get back. Numbers are plain Exprs.
struct Argument {
  using None = std::monostate;
  using Tuple = std::vector<Argument>;
  __extension__ using Whole = __int128;

  Argument() = default;
  Argument(Expr array) : held(std::move(array)) {}
  Argument(std::string text) : held(std::move(text)) {}
  Argument(Tuple items) : held(std::move(items)) {}
  Argument(const std::pair<Expr, Expr>& both) : held(Tuple{both.first, both.second}) {}
  Argument(Slice slice) : held(slice) {}
  Argument(Ellipsis ellipsis) : held(ellipsis) {}

  template <class T>
  [[nodiscard]] const T* get() const {
    return std::get_if<T>(&held);
  }

  std::variant<None, Expr, std::string, Tuple, Slice, Ellipsis> held;
  std::optional<Whole> exact;  ///< Of an integer that is held as a float64.
};

/// Reads one argument as the kind that its parameter takes. Errors name the parameter.
class ArgumentReader {
 public:
  ArgumentReader(const Argument& argument, std::string_view name)
      : argument_(argument), name_(name) {}

  [[nodiscard]] bool is_none() const { return argument_.get<Argument::None>() != nullptr; }
  /// A tuple of numbers or of arrays is stacked.
  operator Expr() const;
  [[nodiscard]] Expr array() const { return *this; }
  [[nodiscard]] std::optional<Expr> optional_array() const;
  [[nodiscard]] std::vector<Expr> arrays() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] double real() const;
  [[nodiscard]] bool flag() const;
  /// A tuple, or one alone.
  [[nodiscard]] std::vector<std::int64_t> integers() const;
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] Axes axes() const { return is_none() ? Axes() : Axes(integers()); }
  [[nodiscard]] Axis axis() const { return is_none() ? Axis() : Axis(integer()); }
  [[nodiscard]] std::optional<std::pair<double, double>> range() const;
  [[nodiscard]] DType dtype() const;
  [[nodiscard]] DType dtype_or(DType fallback) const { return is_none() ? fallback : dtype(); }
  [[nodiscard]] std::vector<Index> indices() const;

  /// The enumerator whose place the text has among `names`.
  template <class Enum>
  [[nodiscard]] Enum choice(std::initializer_list<std::string_view> names) const {
    return static_cast<Enum>(place_among(names));
  }

 private:
  [[noreturn]] void reject(std::string_view wanted) const;
  [[nodiscard]] std::size_t place_among(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] const Expr& scalar(std::string_view wanted) const;

  const Argument& argument_;
  std::string_view name_;
};

}  // namespace inspan::lazy
