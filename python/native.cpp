// inspan._native: the few calls that the Python package is built on.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>

#include "conversions.h"
#include "core/fail.h"
#include "core/text.h"
#include "device/drivers.h"
#include "inspan/image.h"
#include "io/arrays.h"
#include "io/images.h"
#include "io/json.h"
#include "ops/catalog.h"

namespace inspan {
namespace {

using NumpyInput = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

/// The caller keeps the NumPy array alive.
Array borrow(const NumpyInput& array) {
  return {dtype_of(array.dtype()), Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()),
          std::shared_ptr<const void>(std::shared_ptr<void>(), array.data())};
}

nb::object output_value(const Value& value) {
  if (const auto* array = std::get_if<Array>(&value)) return to_numpy(*array);
  if (const auto* flag = std::get_if<bool>(&value)) return nb::bool_(*flag);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return nb::int_(*whole);
  if (const auto* real = std::get_if<double>(&value)) return nb::float_(*real);
  if (const auto* text = std::get_if<std::string>(&value)) {
    return to_python(std::string_view(*text));
  }
  return nb::none();
}

Value to_value(nb::handle object) {
  if (object.is_none()) return {};
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::str>(object)) return nb::cast<std::string>(object);
  return nb::cast<double>(object);
}

std::string_view view_of(nb::handle bytes) {
  const auto held = nb::borrow<nb::bytes>(bytes);
  return {held.c_str(), held.size()};
}

/// An input as _call.py hands it over: an array, or (is_path, bytes).
struct Source {
  explicit Source(nb::handle object) {
    if (nb::isinstance<nb::tuple>(object)) {
      is_path = nb::cast<bool>(object[0]);
      bytes = view_of(object[1]);
    } else {
      array = nb::cast<NumpyInput>(object, false);
    }
  }

  /// Needs no GIL.
  [[nodiscard]] Array load(std::string_view name, Job& job) const {
    if (array.is_valid()) return borrow(array);
    return is_path ? load_image_file(bytes, job) : load_image(bytes, name, job);
  }

  /// A file that need not be an image.
  [[nodiscard]] Array load_any(std::string_view name, Job& job) const {
    return is_path ? load_array_file(bytes, job) : load_array(bytes, name, job);
  }

  NumpyInput array;
  std::string_view bytes;
  bool is_path = false;
};

nb::tuple call(const std::string& name, const nb::tuple& inputs, const nb::dict& parameters,
               const std::string& devices, const std::vector<double>& split, int threads,
               bool profile, nb::handle on_progress) {
  const Operation& operation = find_operation(name);
  Values arguments;
  for (const auto [key, value] : parameters) {
    arguments[nb::cast<std::string>(key)] = to_value(value);
  }
  std::deque<std::pair<std::string, Source>> sources;
  std::deque<std::pair<std::string, Source>> named_sources;
  NamedArrays named;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const Input& input = operation.inputs.at(at);
    if (input.kind == Input::Kind::image) sources.emplace_back(input.name, inputs[at]);
    if (input.kind == Input::Kind::text) arguments[input.name] = std::string(view_of(inputs[at]));
    if (input.kind != Input::Kind::named_arrays) continue;
    for (const auto [key, value] : nb::cast<nb::dict>(inputs[at])) {
      if (nb::isinstance<nb::tuple>(value)) {
        named_sources.emplace_back(std::string(view_of(key)), value);
      } else {
        named.emplace(view_of(key), to_expr(value));
      }
    }
  }

  Job job({devices, split, threads, profile, {}, progress_hook(on_progress)});
  Values outputs;
  {
    const nb::gil_scoped_release released;
    for (const auto& [input, source] : sources) arguments[input] = source.load(input, job);
    for (const auto& [input, source] : named_sources)
      named.emplace(input, source.load_any(input, job));
    if (const Input* input = operation.named_arrays()) arguments[input->name] = std::move(named);
    outputs = operation.run(arguments, job);
  }
  nb::list values;
  for (const Output& output : operation.outputs)
    values.append(output_value(outputs.at(output.name)));
  return nb::make_tuple(values, to_python(job.result()));
}

nb::object read(nb::handle source) {
  const Source from(source);
  Job job({.on_progress = progress_hook(nb::none())});
  Array image;
  {
    const nb::gil_scoped_release released;
    image = from.load("image", job);
  }
  return to_numpy(image);
}

void write(const nb::bytes& path, const NumpyInput& image) {
  const std::string_view name = view_of(path);
  const nb::gil_scoped_release released;
  write_image(name, borrow(image));
}

void raise_in_python(const std::exception_ptr& exception, void* /*unused*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    set_python_error(error);
  }
}

void bind_profile(nb::module_& module) {
  nb::class_<ProfileRow>(module, "ProfileRow")
      .def_ro("name", &ProfileRow::name)
      .def_ro("device", &ProfileRow::device)
      .def_ro("calls", &ProfileRow::calls)
      .def_ro("seconds", &ProfileRow::seconds)
      .def_ro("share", &ProfileRow::share);
  nb::class_<DeviceTime>(module, "DeviceTime")
      .def_ro("device", &DeviceTime::device)
      .def_ro("compute_seconds", &DeviceTime::compute_seconds)
      .def_ro("transfer_seconds", &DeviceTime::transfer_seconds)
      .def_ro("setup_seconds", &DeviceTime::setup_seconds)
      .def_ro("transfer_bytes", &DeviceTime::transfer_bytes);
  nb::class_<Profile>(module, "Profile")
      .def("by_path", &Profile::by_path)
      .def("by_layer", &Profile::by_layer)
      .def("by_device", &Profile::by_device)
      .def("chrome_trace", &Profile::chrome_trace)
      .def("__str__", &Profile::text);
}

}  // namespace
}  // namespace inspan

NB_MODULE(_native, module) {
  using namespace inspan;
  using namespace nb::literals;
  nb::register_exception_translator(raise_in_python);
  bind_profile(module);
  bind_arrays(module);
  module.def("version", version);
  module.def("call", call, "name"_a, "inputs"_a, "parameters"_a, "devices"_a, "split"_a,
             "threads"_a, "profile"_a, "on_progress"_a.none());
  module.def("read_image", inspan::read, "source"_a);
  module.def("write_image", inspan::write, "path"_a, "image"_a);
  module.def(
      "devices_json", [] { return devices_json(list_devices()); },
      nb::call_guard<nb::gil_scoped_release>());
  module.def("add_compiler_folder", add_compiler_folder, "folder"_a);
}
