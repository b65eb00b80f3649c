#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "array/text/argument.h"
#include "conversions.h"
#include "core/fail.h"
#include "python_context.h"

// What an inspan.Array is, and how Python's objects become arguments.

namespace inspan {

struct ArrayObject : Expr {
  /// Made when a view is first taken, and gone with the array.
  std::shared_ptr<char> identity{};
  /// Those of the arrays that this is a view of, directly or not.
  std::vector<std::weak_ptr<char>> viewed{};

  [[nodiscard]] bool views_a_living_array() const {
    return !std::ranges::all_of(viewed, &std::weak_ptr<char>::expired);
  }
};

/// What _array.py supplies when it is imported. Never freed.
struct PythonHalf {
  nb::handle array_type;  ///< Derives from Node.
  nb::handle widen;       ///< Copies anything as inspan.array does,
  nb::handle keep_type;   ///< and as inspan.numpy.array does.
  nb::handle dtypes;      ///< A tuple of NumPy's, in the order of DType.
};
extern PythonHalf python_half;

/// What becomes of NumPy's real types that are not basic.
enum class Intake : std::uint8_t { widen, keep_type };

/// Null for another object.
ArrayObject* as_array_object(nb::handle object);
/// As an inspan.Array.
nb::object to_array(Expr node);
/// The same for what a function gives.
nb::object to_result(const Expr& result);
void mark_as_view(nb::handle view, nb::handle of);

/// Of an inspan.Array, a number, or whatever inspan.array takes.
Expr to_expr(nb::handle object, Intake intake);
lazy::Argument to_argument(nb::handle object, Intake intake, std::size_t depth = 0);
std::vector<Index> to_indices(nb::handle key);

/// For the exception being handled. It is also of the class that NumPy would raise.
void set_array_error() noexcept;

/// Runs the body of a slot, which nanobind does not wrap.
template <class Value, class Body>
Value in_slot(Value failure, const Body& body) noexcept {
  try {
    const PythonContext context;
    return body();
  } catch (...) {
    set_array_error();
  }
  return failure;
}

template <class Body>
PyObject* in_slot(const Body& body) {
  return in_slot<PyObject*>(nullptr, [&] { return body().release().ptr(); });
}

/// The class Node.
void bind_node(nb::module_& module);
/// NumPy drops an error of the buffer protocol, and asks again by __array__. This throws it then.
void rethrow_dropped_error(nb::handle array);

}  // namespace inspan
