#include "array_object.h"

#include <nanobind/stl/string.h>

#include "array/graph/node.h"

namespace inspan {

PythonHalf python_half;

namespace {

/// Python's own reading, which takes any integer type and holds what is too large in bounds.
Slice to_slice(nb::handle slice) {
  Py_ssize_t start = 0;
  Py_ssize_t stop = 0;
  Py_ssize_t step = 1;
  if (PySlice_Unpack(slice.ptr(), &start, &stop, &step) == 0) return {start, stop, step};
  if (PyErr_ExceptionMatches(PyExc_ValueError) != 0) {
    PyErr_Clear();
    return {.step = 0};
  }
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  fail(Misuse::Of::type, "a slice's start, stop and step must each be a whole number");
}

Expr whole_number(nb::handle object) {
  int overflow = 0;
  const std::int64_t whole = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (overflow == 0) return whole;
  if (std::uint64_t large = 0; nb::try_cast(object, large)) return large;
  if (double real = 0; nb::try_cast(object, real)) return real;
  fail(Misuse::Of::range, "an integer is too large even for float64");
}

Index to_index(nb::handle item) {
  if (item.is_none()) return NewAxis();
  if (item.is(Py_Ellipsis)) return Ellipsis();
  if (PySlice_Check(item.ptr())) return to_slice(item);
  if (nb::isinstance<nb::str>(item)) fail(Misuse::Of::index, "indices must be integers, not text");
  // Such as NumPy's integers. Arrays have a length.
  const bool is_number = as_array_object(item) == nullptr && !PyBool_Check(item.ptr()) &&
                         PyIndex_Check(item.ptr()) != 0 && PySequence_Check(item.ptr()) == 0;
  if (!is_number) return to_expr(item, Intake::keep_type);
  const Py_ssize_t number = PyNumber_AsSsize_t(item.ptr(), nullptr);
  if (PyErr_Occurred() == nullptr) return Expr(number);
  PyErr_Clear();
  return to_expr(item, Intake::keep_type);
}

const char* class_for(const Error& error) {
  constexpr std::array kClasses = {"TypeMisuse", "IndexMisuse", "AxisMisuse", "RangeMisuse",
                                   "LinAlgError"};
  if (const auto* misuse = dynamic_cast<const Misuse*>(&error))
    return kClasses.at(static_cast<std::size_t>(misuse->of));
  const bool is_of_value =
      error.code() == ErrorCode::invalid_argument || error.code() == ErrorCode::too_large;
  return is_of_value ? "ValueMisuse" : "Error";
}

}  // namespace

ArrayObject* as_array_object(nb::handle object) {
  const bool is_array =
      PyObject_TypeCheck(object.ptr(),
                         reinterpret_cast<PyTypeObject*>(python_half.array_type.ptr())) != 0 &&
      nb::inst_ready(object);
  return is_array ? nb::inst_ptr<ArrayObject>(object) : nullptr;
}

nb::object to_array(Expr node) {
  nb::object array = nb::inst_alloc(python_half.array_type);
  new (nb::inst_ptr<ArrayObject>(array)) ArrayObject{std::move(node)};
  nb::inst_mark_ready(array);
  return array;
}

nb::object to_result(const Expr& result) {
  return to_array(Expr(lazy::as_result(result.node())));
}

void mark_as_view(nb::handle view, nb::handle of) {
  ArrayObject* source = as_array_object(of);
  if (source == nullptr) return;
  if (source->identity == nullptr) source->identity = std::make_shared<char>();
  auto& viewed = as_array_object(view)->viewed = {source->identity};
  std::ranges::remove_copy_if(source->viewed, std::back_inserter(viewed),
                              &std::weak_ptr<char>::expired);
}

Expr to_expr(nb::handle object, Intake intake) {
  if (const Expr* array = as_array_object(object)) return *array;
  // NumPy's numbers derive from Python's, but keep their own types.
  PyObject* const given = object.ptr();
  if (PyFloat_CheckExact(given)) return PyFloat_AsDouble(given);
  if (PyLong_CheckExact(given)) return whole_number(object);
  if (PyBool_Check(given)) return object.is(Py_True);
  if (PyFloat_Check(given)) return Expr(PyFloat_AsDouble(given)).astype(DType::float64);
  if (PyComplex_CheckExact(given))
    return std::complex(PyComplex_RealAsDouble(given), PyComplex_ImagAsDouble(given));
  // Copied: its owner may change it before a lazy result reads it.
  const nb::handle take = intake == Intake::widen ? python_half.widen : python_half.keep_type;
  return nb::cast<const Expr&>(call_python(take, nb::make_tuple(object)));
}

lazy::Argument to_argument(nb::handle object, Intake intake, std::size_t depth) {
  if (const Expr* array = as_array_object(object)) return *array;
  if (object.is_none()) return {};
  if (nb::isinstance<nb::str>(object)) return nb::cast<std::string>(object);
  // A deeper tuple is an array's rows.
  if (!nb::isinstance<nb::tuple>(object) || depth > 0) return to_expr(object, intake);
  lazy::Argument::Tuple items;
  for (const nb::handle item : object) items.push_back(to_argument(item, intake, depth + 1));
  return items;
}

std::vector<Index> to_indices(nb::handle key) {
  if (!nb::isinstance<nb::tuple>(key)) return {to_index(key)};
  std::vector<Index> indices;
  indices.reserve(nb::len(key));
  for (const nb::handle item : nb::borrow<nb::tuple>(key)) indices.push_back(to_index(item));
  return indices;
}

void set_array_error() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    set_python_error(error, class_for(error));
  } catch (...) {
    set_python_error(current_error());
  }
}

}  // namespace inspan
