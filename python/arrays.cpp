// The native half of lazy arrays. Every function of the language goes through `apply`.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "array/language/build.h"
#include "array/plan/context.h"
#include "array/text/vocabulary.h"
#include "conversions.h"
#include "schedule/device_choice.h"
#include "schedule/storage.h"

namespace inspan {
namespace {

using lazy::Argument;
using Strided = nb::ndarray<nb::ro, nb::device::cpu>;

/// Gives up the GIL only if there is something to compute.
class PythonContext final : public lazy::Context {
 public:
  explicit PythonContext(const RunOptions& options) : options_(options) {}

 private:
  Result run(const std::function<void(Job&)>& work) override {
    RunOptions options = options_;
    options.on_progress = progress_hook(nb::none());
    Job job(std::move(options));
    {
      const nb::gil_scoped_release released;
      work(job);
    }
    Result result = job.result();
    for (const std::string& warning : result.warnings) {
      if (PyErr_WarnFormat(PyExc_RuntimeWarning, 2, "%s", warning.c_str()) != 0)
        throw nb::python_error();
    }
    return result;
  }

  const RunOptions& options_;
};

/// Python's own reading, which takes any integer type and holds what is too large in bounds.
std::optional<std::int64_t> slice_bound(nb::handle slice, const char* name) {
  const nb::object bound = slice.attr(name);
  if (bound.is_none()) return std::nullopt;
  if (PyIndex_Check(bound.ptr()) == 0) lazy::refuse("a slice's {} must be a whole number", name);
  const Py_ssize_t number = PyNumber_AsSsize_t(bound.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

Argument to_argument(nb::handle object) {
  if (nb::isinstance<Expr>(object)) return nb::cast<const Expr&>(object);
  if (nb::isinstance<nb::float_>(object)) return Expr(nb::cast<double>(object));
  if (nb::isinstance<nb::bool_>(object)) return Expr(object.is(Py_True));
  if (nb::isinstance<nb::int_>(object)) {
    std::int64_t whole = 0;
    double real = 0;
    if (nb::try_cast(object, whole)) return Expr(whole);
    if (nb::try_cast(object, real)) return Expr(real);
    lazy::refuse("an integer is too large even for float64");
  }
  if (object.is_none()) return {};
  if (object.is(Py_Ellipsis)) return Ellipsis();
  if (nb::isinstance<nb::str>(object)) return nb::cast<std::string>(object);
  if (nb::isinstance<nb::slice>(object)) {
    return Slice{slice_bound(object, "start"), slice_bound(object, "stop"),
                 slice_bound(object, "step").value_or(1)};
  }
  Argument::Tuple items;
  for (const nb::handle item : nb::cast<nb::tuple>(object)) items.push_back(to_argument(item));
  return items;
}

nb::object apply(const RunOptions& options, std::string_view name, const nb::args& given) {
  const PythonContext context(options);
  const lazy::Function* function = lazy::find_function(name);
  if (function == nullptr) lazy::refuse("there is no function {}", name);
  std::vector<Argument> arguments;
  arguments.reserve(function->parameters.size());
  for (const nb::handle object : given) arguments.push_back(to_argument(object));
  Argument result = function->call(std::move(arguments));
  if (auto* array = std::get_if<Expr>(&result.held)) return nb::cast(std::move(*array));
  return nb::cast(lazy::Given(result, name).arrays());
}

/// Takes the memory from the array's lowest element to its highest, and views that.
Expr borrow(const Strided& array) {
  const DType dtype = dtype_of(array.dtype());
  const Shape shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  if (array.size() == 0) return zeros(shape, dtype);
  const std::vector<std::int64_t> strides(array.stride_ptr(), array.stride_ptr() + array.ndim());
  std::int64_t before = 0;
  std::size_t span = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t reach = strides[axis] * static_cast<std::int64_t>(shape[axis] - 1);
    before += std::max<std::int64_t>(-reach, 0);
    span += static_cast<std::size_t>(std::abs(reach));
  }
  const std::shared_ptr<const void> lowest(std::make_shared<Strided>(array),
                                           static_cast<const std::byte*>(array.data()) -
                                               static_cast<std::size_t>(before) * size_of(dtype));
  const bool is_dense = strides == lazy::strides_of(shape);
  const Expr whole = asarray(Array(dtype, is_dense ? shape : Shape{span}, lowest));
  return lazy::view_of(whole, shape, before, strides);
}

Expr copy(const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& array) {
  const Array values(dtype_of(array.dtype()),
                     Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                     std::shared_ptr<const void>(std::shared_ptr<void>(), array.data()));
  return values.clone();
}

RunOptions checked_options(std::string devices, std::vector<double> split, int threads,
                           bool profile) {
  RunOptions options{std::move(devices), std::move(split), threads, profile};
  const nb::gil_scoped_release released;
  choose_devices(Job(options));
  return options;
}

}  // namespace

Expr to_expr(nb::handle object) {
  return lazy::Given(to_argument(object), "an input");
}

void bind_arrays(nb::module_& module) {
  using namespace nb::literals;
  const nb::class_<RunOptions> options(module, "Options");
  nb::class_<Expr>(module, "Node")
      .def_prop_ro("shape", &Expr::shape)
      .def_prop_ro("size", &Expr::size)
      .def_prop_ro("dtype", [](const Expr& node) { return name_of(node.dtype()); });
  module.def("options", checked_options, "devices"_a, "split"_a, "threads"_a, "profile"_a);
  module.def("default_options", [] { return RunOptions(); });
  module.def("borrow", borrow, "array"_a.noconvert());
  module.def("copy", copy, "array"_a.noconvert());
  module.def(
      "knows", [](std::string_view name) { return lazy::find_function(name) != nullptr; },
      "name"_a);
  module.def("apply", apply, "options"_a, "name"_a, "arguments"_a);
  module.def(
      "fetch",
      [](const RunOptions& settings, const Expr& node) {
        const PythonContext context(settings);
        return to_numpy(node.eval());
      },
      "options"_a, "node"_a);
  module.def(
      "evaluate",
      [](const RunOptions& settings, const std::vector<Expr>& nodes) {
        const PythonContext context(settings);
        return to_python(evaluate(nodes));
      },
      "options"_a, "nodes"_a);
  module.def(
      "explain",
      [](const RunOptions& settings, const Expr& node, std::string_view language) {
        const PythonContext context(settings);
        return explain(node, language);
      },
      "options"_a, "node"_a, "language"_a);
}

}  // namespace inspan
