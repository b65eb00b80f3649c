// The class Node. Its slots are what a small expression spends its time in, so they make the Python
// object themselves and leave only rare arguments to Python.

#include <algorithm>

#include "array/graph/home_device.h"
#include "array/language/build.h"
#include "array/plan/evaluation.h"
#include "array_object.h"

namespace inspan {
namespace {

using Binary = Expr (*)(const Expr&, const Expr&);

/// A copy, as another thread may assign to the array while this one has given up the GIL.
Expr expr_of(PyObject* self) {
  const Expr* array = as_array_object(self);
  if (array == nullptr) fail(Misuse::Of::type, "make an Array with inspan.array or inspan.asarray");
  return *array;
}

/// Beside an array of a basic type, a NumPy array's type is widened as inspan.asarray's is.
Expr operand_beside(PyObject* operand, PyObject* other) {
  if (const Expr* array = as_array_object(operand)) return *array;
  const Expr* beside = as_array_object(other);
  return to_expr(
      operand, beside == nullptr || is_basic(beside->dtype()) ? Intake::widen : Intake::keep_type);
}

/// Such as xarray's types, which put their labels on the result, and SciPy's sparse ones.
bool takes_over(PyObject* operand) {
  if (as_array_object(operand) != nullptr || PyFloat_Check(operand) || PyLong_Check(operand))
    return false;
  return operand == Py_None || nb::getattr(operand, "__array_ufunc__", nb::bool_(true)).is_none() ||
         nb::hasattr(operand, "dims") ||
         (nb::hasattr(operand, "__array_priority__") && !nb::hasattr(operand, "__array__"));
}

PyObject* operate(Binary function, PyObject* left, PyObject* right) {
  if (takes_over(left) || takes_over(right)) Py_RETURN_NOTIMPLEMENTED;
  return in_slot([&] {
    return to_result(function(operand_beside(left, right), operand_beside(right, left)));
  });
}

template <class Function>
PyType_Slot slot_of(int slot, Function* function) {
  return {slot, reinterpret_cast<void*>(function)};
}

template <Binary kFunction>
PyObject* binary_slot(PyObject* left, PyObject* right) {
  return operate(kFunction, left, right);
}

template <Expr (*kFunction)(const Expr&)>
PyObject* unary_slot(PyObject* self) {
  return in_slot([&] { return to_result(kFunction(expr_of(self))); });
}

PyObject* raise_to(PyObject* base, PyObject* exponent, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return operate(power, base, exponent);
}

template <bool kAnswer>
Expr for_each_element(const Expr& a, const Expr& /*same*/) {
  return full(a.shape(), kAnswer);
}

PyObject* compare(PyObject* left, PyObject* right, int which) {
  // In the order of Py_LT to Py_GE.
  constexpr std::array<Binary, 6> kTests = {less,      less_equal, equal,
                                            not_equal, greater,    greater_equal};
  if ((right == Py_None || PyUnicode_Check(right)) && (which == Py_EQ || which == Py_NE)) {
    // NumPy's answer, for each element.
    return operate(which == Py_EQ ? for_each_element<false> : for_each_element<true>, left, left);
  }
  return operate(kTests.at(static_cast<std::size_t>(which)), left, right);
}

PyObject* get_item(PyObject* self, PyObject* key) {
  return in_slot([&] {
    const std::vector<Index> indices = to_indices(key);
    const Expr part = expr_of(self).at(indices);
    nb::object result = to_result(part);
    const bool is_view = std::ranges::all_of(indices, [](const Index& index) {
      const auto* array = std::get_if<Expr>(&index);
      return array == nullptr || (array->ndim() == 0 && is_integer(array->dtype()));
    });
    if (is_view) mark_as_view(result, self);
    return result;
  });
}

/// With it, libraries know an array for a sequence.
PyObject* get_row(PyObject* self, Py_ssize_t place) {
  return get_item(self, nb::int_(place).ptr());
}

int set_item(PyObject* self, PyObject* key, PyObject* value) {
  return in_slot(-1, [&] {
    if (value == nullptr) lazy::refuse("elements cannot be deleted from an array");
    expr_of(self);
    ArrayObject& array = *as_array_object(self);
    if (array.views_a_living_array()) {
      lazy::refuse(
          "this is a slice or a view of another array, and assigning to it would not write through "
          "to that; assign to that array itself, as in a[i, j] = x, or to a copy()");
    }
    // Each of a list's numbers must fit, as one alone must.
    const bool is_list = PyList_Check(value) || PyTuple_Check(value);
    const nb::object given =
        is_list ? call_python(python_half.widen,
                              nb::make_tuple(nb::handle(value), name_of(array.dtype())))
                : nb::borrow(value);
    array.assign(to_indices(key), to_expr(given, Intake::keep_type));
    return 0;
  });
}

nb::object number_in(const Expr& array) {
  if (array.size() != 1)
    lazy::refuse("an array of shape {} is not one number; try any() or all()",
                 to_text(array.shape()));
  switch (kind_of(array.dtype())) {
    case NumberKind::boolean:
      return nb::bool_(array.item<bool>());
    case NumberKind::unsigned_integer:
      return nb::int_(array.item<std::uint64_t>());
    case NumberKind::signed_integer:
      return nb::int_(array.item<std::int64_t>());
    case NumberKind::floating:
      return nb::float_(array.item());
    case NumberKind::complex:
      break;
  }
  const auto number = array.item<std::complex<double>>();
  return nb::steal(PyComplex_FromDoubles(number.real(), number.imag()));
}

PyObject* item(PyObject* self, PyObject* /*unused*/) {
  return in_slot([&] { return number_in(expr_of(self)); });
}

template <PyObject* (*kConvert)(PyObject*)>
PyObject* as_real_number(PyObject* self) {
  return in_slot([&] {
    const Expr array = expr_of(self);
    if (array.size() != 1)
      lazy::refuse_type("an array of shape {} is not one number", to_text(array.shape()));
    if (is_complex(array.dtype()))
      lazy::refuse_type("a complex number is not a real one; take its real part");
    return nb::steal(kConvert(number_in(array).ptr()));
  });
}

int truth(PyObject* self) {
  return in_slot(-1, [&] { return PyObject_IsTrue(number_in(expr_of(self)).ptr()); });
}

/// What a reader of the buffer protocol holds.
struct SharedElements {
  std::shared_ptr<const void> memory;
  SmallVector<Py_ssize_t, 8> shape_and_strides;
};

struct DroppedError {
  PyObject* array = nullptr;  // Only to be compared.
  double when = 0;
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
} dropped;

void note_error_of(PyObject* array) {
  for (PyObject* earlier : {dropped.type, dropped.value, dropped.traceback}) Py_XDECREF(earlier);
  dropped = {array, steady_seconds()};
  PyErr_Fetch(&dropped.type, &dropped.value, &dropped.traceback);
  PyErr_Restore(Py_XNewRef(dropped.type), Py_XNewRef(dropped.value), Py_XNewRef(dropped.traceback));
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  // The codes of Python's struct module, in the order of DType.
  constexpr std::array kFormats = {"?", "B", "i", "l", "f", "d",  "b",
                                   "h", "H", "I", "L", "e", "Zf", "Zd"};
  static_assert(kFormats.size() == kElementTypes.size());
  view->obj = nullptr;
  const int status = in_slot(-1, [&] {
    const Expr array = expr_of(self);
    const bool wants_columns =
        (flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS && array.ndim() > 1;
    if ((flags & PyBUF_WRITABLE) != 0 || wants_columns) {
      PyErr_SetString(PyExc_BufferError, "an array's elements are read-only, and lie by rows");
      return 1;
    }
    auto shared = std::make_unique<SharedElements>(lazy::elements_on_host(array.node()));
    const std::size_t axes = array.ndim();
    auto& numbers = shared->shape_and_strides;
    numbers.assign(array.shape().begin(), array.shape().end());
    numbers.resize(2 * axes);
    auto bytes = static_cast<Py_ssize_t>(size_of(array.dtype()));
    view->itemsize = bytes;
    for (std::size_t axis = axes; axis-- > 0; bytes *= numbers[axis]) numbers[axes + axis] = bytes;
    view->buf = const_cast<void*>(bytes > 0 ? shared->memory.get() : shared.get());
    view->len = bytes;
    view->readonly = 1;
    view->ndim = (flags & PyBUF_ND) != 0 ? static_cast<int>(axes) : 1;
    view->format = (flags & PyBUF_FORMAT) != 0
                       ? const_cast<char*>(kFormats.at(static_cast<std::size_t>(array.dtype())))
                       : nullptr;
    view->shape = (flags & PyBUF_ND) != 0 && axes > 0 ? numbers.data() : nullptr;
    view->strides =
        (flags & PyBUF_STRIDES) == PyBUF_STRIDES && axes > 0 ? numbers.data() + axes : nullptr;
    view->suboffsets = nullptr;
    view->internal = shared.release();
    view->obj = Py_NewRef(self);
    return 0;
  });
  if (status < 0) note_error_of(self);
  return status == 0 ? 0 : -1;
}

void release_buffer(PyObject* /*self*/, Py_buffer* view) {
  delete static_cast<SharedElements*>(view->internal);
}

nb::tuple shape_of(const Expr& array) {
  auto extents = nb::steal<nb::tuple>(PyTuple_New(std::ssize(array.shape())));
  for (std::size_t axis = 0; axis < array.ndim(); ++axis)
    PyTuple_SetItem(extents.ptr(), static_cast<Py_ssize_t>(axis),
                    PyLong_FromSize_t(array.shape()[axis]));
  return extents;
}

}  // namespace

void rethrow_dropped_error(nb::handle array) {
  constexpr double kSameCallSeconds = 0.05;
  if (dropped.array != array.ptr() || steady_seconds() - dropped.when > kSameCallSeconds) return;
  const DroppedError error = std::exchange(dropped, {});
  PyErr_Restore(error.type, error.value, error.traceback);
  throw nb::python_error();
}

void bind_node(nb::module_& module) {
  static std::array<PyMethodDef, 2> methods = {
      PyMethodDef{"_item", item, METH_NOARGS, "The only element, as Python's number."}};
  const std::array slots = {
      slot_of(Py_nb_add, binary_slot<add>),
      slot_of(Py_nb_subtract, binary_slot<subtract>),
      slot_of(Py_nb_multiply, binary_slot<multiply>),
      slot_of(Py_nb_true_divide, binary_slot<divide>),
      slot_of(Py_nb_floor_divide, binary_slot<floor_divide>),
      slot_of(Py_nb_remainder, binary_slot<remainder>),
      slot_of(Py_nb_matrix_multiply, binary_slot<matmul>),
      slot_of(Py_nb_and, binary_slot<bitwise_and>),
      slot_of(Py_nb_or, binary_slot<bitwise_or>),
      slot_of(Py_nb_xor, binary_slot<bitwise_xor>),
      slot_of(Py_nb_lshift, binary_slot<left_shift>),
      slot_of(Py_nb_rshift, binary_slot<right_shift>),
      slot_of(Py_nb_power, raise_to),
      slot_of(Py_nb_negative, unary_slot<negative>),
      slot_of(Py_nb_positive, unary_slot<positive>),
      slot_of(Py_nb_absolute, unary_slot<abs>),
      slot_of(Py_nb_invert, unary_slot<invert>),
      slot_of(Py_nb_float, as_real_number<PyNumber_Float>),
      slot_of(Py_nb_int, as_real_number<PyNumber_Long>),
      slot_of(Py_nb_bool, truth),
      slot_of(Py_tp_richcompare, compare),
      slot_of(Py_mp_subscript, get_item),
      slot_of(Py_sq_item, get_row),
      slot_of(Py_mp_ass_subscript, set_item),
      slot_of(Py_bf_getbuffer, get_buffer),
      slot_of(Py_bf_releasebuffer, release_buffer),
      slot_of(Py_tp_methods, methods.data()),
      PyType_Slot{},
  };
  const nb::class_<Expr> base(module, "Expr");
  nb::class_<ArrayObject, Expr>(module, "Node", nb::type_slots(slots.data()))
      .def_prop_ro("shape", shape_of)
      .def_prop_ro("ndim", &Expr::ndim)
      .def_prop_ro("size", &Expr::size)
      .def_prop_ro("dtype",
                   [](const Expr& array) -> nb::object {
                     return python_half.dtypes[static_cast<std::size_t>(array.dtype())];
                   })
      .def_prop_ro("_home", [](const Expr& array) {
        return nb::str(lazy::home_named(array.node()->home).c_str());
      });
}

}  // namespace inspan
