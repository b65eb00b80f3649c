// The functions of lazy arrays that _array.py and inspan.numpy are built on.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "array/graph/home_device.h"
#include "array/language/build.h"
#include "array/plan/evaluation.h"
#include "array/text/function_registry.h"
#include "array_object.h"
#include "buffers.h"
#include "schedule/placement/device_choice.h"

namespace inspan {
namespace {

using lazy::Argument;

/// NumPy's elementwise functions give float16 and int8 for operands of 8 bits, where inspan's give
/// wider types. Except to divide, it finds a float for each small integer before it joins them.
Expr in_numpys_type(std::string_view name, const Expr& result, std::span<const Expr> operands) {
  if (name == "ldexp") operands = operands.first(1);
  const auto all_fit = [&](std::size_t bytes) {
    return std::ranges::all_of(operands, [&](const Expr& x) {
      return !has_fractions(x.dtype()) && size_of(x.dtype()) <= bytes;
    });
  };
  if (is_float(result.dtype()) && all_fit(2) && !name.ends_with("divide"))
    return result.astype(all_fit(1) ? DType::float16 : DType::float32);
  if (size_of(lazy::common_type(operands)) > 1) return result;
  if (result.dtype() == DType::float32) return result.astype(DType::float16);
  return result.dtype() == DType::int32 ? result.astype(DType::int8) : result;
}

/// apply(name, *arguments)
template <Intake kIntake>
PyObject* apply(PyObject* /*module*/, PyObject* const* given, Py_ssize_t count) {
  return in_slot([&]() -> nb::object {
    const auto name = nb::cast<std::string_view>(count > 0 ? given[0] : nb::handle(Py_None));
    const lazy::Function* function = lazy::find_function(name);
    if (function == nullptr) fail(ErrorCode::not_found, "there is no function {}", name);
    const std::span objects(given + 1, given + count);
    // As for an operator, an array of a type that is not basic lets the others keep theirs.
    const bool keeps_types =
        kIntake == Intake::keep_type || std::ranges::any_of(objects, [](PyObject* object) {
          const Expr* array = as_array_object(object);
          return array != nullptr && !is_basic(array->dtype());
        });
    std::vector<Argument> arguments;
    arguments.reserve(function->parameters.size());
    SmallVector<Expr, 2> operands;
    for (PyObject* object : objects) {
      const Argument& argument = arguments.emplace_back(
          to_argument(object, keeps_types ? Intake::keep_type : Intake::widen));
      if (kIntake == Intake::keep_type && function->help.empty() && argument.get<Expr>() != nullptr)
        operands.push_back(*argument.get<Expr>());
    }
    const Argument result = function->call(std::move(arguments));
    if (const auto* array = result.get<Expr>()) {
      nb::object made = to_result(
          operands.empty() ? *array
                           : in_numpys_type(name, *array, {operands.data(), operands.size()}));
      if (function->gives_view) mark_as_view(made, objects[0]);
      return made;
    }
    nb::list arrays;
    for (const Expr& array : lazy::ArgumentReader(result, name).arrays())
      arrays.append(to_result(array));
    return nb::tuple(arrays);
  });
}

/// The elements at `base` plus each coordinate times its stride, none of which is negative.
nb::object strided(nb::handle array, const Shape& shape, std::int64_t base,
                   const std::vector<std::int64_t>& strides) {
  const Expr a = nb::cast<const Expr&>(array);
  if (element_count(shape) == 0) return to_array(zeros(shape, a.dtype()));
  auto last = static_cast<double>(base);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    last += strides.at(axis) < 0
                ? HUGE_VAL
                : static_cast<double>(strides[axis]) * static_cast<double>(shape[axis] - 1);
  if (base < 0 || last >= static_cast<double>(a.size())) lazy::refuse("the view leaves its array");
  const PythonContext context;
  nb::object view = to_result(lazy::view_of(a, shape, base, strides));
  mark_as_view(view, array);
  return view;
}

nb::object fetch(nb::handle array, bool is_writable) {
  rethrow_dropped_error(array);
  const PythonContext context;
  const Expr own = nb::cast<const Expr&>(array);
  return to_numpy({own.dtype(), own.shape(), lazy::elements_on_host(own.node())}, is_writable);
}

RunOptions make_options(std::string devices, std::vector<double> split, std::string policy,
                        int priority, int threads, bool profile) {
  return {std::move(devices), std::move(split), std::move(policy), priority, threads, profile};
}

void bind_options(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<RunOptions>(module, "Options")
      .def_ro("devices", &RunOptions::devices)
      .def_ro("split", &RunOptions::split)
      .def_ro("policy", &RunOptions::policy)
      .def_ro("priority", &RunOptions::priority)
      .def_ro("threads", &RunOptions::threads)
      .def(
          "check", [](const RunOptions& options) { choose_devices(Job(options)); },
          nb::call_guard<ReleasedGil>());
  module.def("options", make_options, "devices"_a, "split"_a, "policy"_a, "priority"_a, "threads"_a,
             "profile"_a);
}

}  // namespace

std::optional<Array> elements_of(nb::handle object) {
  if (as_array_object(object) == nullptr) return std::nullopt;
  const Expr array = *as_array_object(object);
  const PythonContext context;
  Array elements;
  lazy::Context::run_here([&](Job& job) { elements = lazy::hand_over(array.node(), job); },
                          array.node()->home);
  return elements;
}

void bind_arrays(nb::module_& module) {
  using namespace nb::literals;
  bind_node(module);
  bind_options(module);
  const auto fast = [](const char* name, auto* function) {
    return PyMethodDef{name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)),
                       METH_FASTCALL, nullptr};
  };
  static std::array functions = {fast("apply", apply<Intake::widen>),
                                 fast("apply_as_numpy", apply<Intake::keep_type>), PyMethodDef{}};
  if (PyModule_AddFunctions(module.ptr(), functions.data()) != 0) throw nb::python_error();
  module.def(
      "connect",
      [](nb::object array_type, nb::object widen, nb::object keep_type, nb::handle variable) {
        const nb::object dtype = nb::module_::import_("numpy").attr("dtype");
        nb::list dtypes;
        for (const ElementType& type : kElementTypes) dtypes.append(dtype(type.name));
        python_half = {array_type.release(), widen.release(), keep_type.release(),
                       nb::tuple(dtypes).release()};
        PythonContext::connect(variable);
      },
      "array_type"_a, "widen"_a, "keep_type"_a, "options"_a);
  nb::enum_<Taking>(module, "Taking")
      .value("COPY", Taking::copy)
      .value("BORROW", Taking::borrow)
      .value("ADOPT", Taking::adopt);
  module.def(
      "from_buffer",
      [](nb::handle values, Taking taking, bool widens) -> nb::object {
        const PythonContext context;
        const std::optional<Expr> node = array_in_buffer(values, taking, widens);
        return node ? to_array(*node) : nb::none();
      },
      "values"_a, "taking"_a, "widens"_a = false);
  module.def("is_elementwise", [](std::string_view name) {
    const lazy::Function* function = lazy::find_function(name);
    return function != nullptr && (function->help.empty() || name == "matmul");
  });
  module.def("strided", strided, "node"_a, "shape"_a, "base"_a, "strides"_a);
  module.def("gather", [](const Expr& array, const Expr& places) {
    if (array.size() == 0 && places.size() > 0) lazy::refuse("an empty array has no elements");
    const PythonContext context;
    return to_result(lazy::gather(Expr(array), places.astype(DType::int64)));
  });
  module.def("on_device", [](const Expr& array, std::string_view device) {
    return to_result(lazy::on_device(array, lazy::home_numbered(device)));
  });
  module.def("fetch", fetch, "node"_a, "is_writable"_a);
  module.def(
      "evaluate",
      [](const std::vector<Expr>& nodes) {
        const PythonContext context;
        return to_python(evaluate(nodes));
      },
      "nodes"_a);
  module.def(
      "explain",
      [](const Expr& node, std::string_view language) {
        const PythonContext context;
        return explain(Expr(node), language);
      },
      "node"_a, "language"_a);
}

}  // namespace inspan
