// inspan._native: the few calls that the Python package is built on.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>

#include "core/fail.h"
#include "core/text.h"
#include "device/drivers.h"
#include "inspan/image.h"
#include "io/images.h"
#include "io/json.h"
#include "ops/catalog.h"

namespace nb = nanobind;

namespace inspan {
namespace {

using NumpyInput = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

constexpr std::array<std::pair<DType, nb::dlpack::dtype>, 6> kTypes = {{
    {DType::boolean, nb::dtype<bool>()},
    {DType::uint8, nb::dtype<std::uint8_t>()},
    {DType::int32, nb::dtype<std::int32_t>()},
    {DType::int64, nb::dtype<std::int64_t>()},
    {DType::float32, nb::dtype<float>()},
    {DType::float64, nb::dtype<double>()},
}};

/// The caller keeps the NumPy array alive.
Array borrow(const NumpyInput& array) {
  for (const auto& [dtype, theirs] : kTypes) {
    if (theirs != array.dtype()) continue;
    return {dtype, Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()),
            std::shared_ptr<const void>(std::shared_ptr<void>(), array.data())};
  }
  fail(ErrorCode::invalid_argument, "the array's element type is not supported");
}

/// Nothing else refers to a result, so NumPy may write to it.
nb::object to_numpy(const Array& array) {
  auto* kept = new Array(array);
  const nb::capsule owner(kept, [](void* held) noexcept { delete static_cast<Array*>(held); });
  return nb::ndarray<nb::numpy>(const_cast<std::byte*>(kept->bytes().data()), kept->ndim(),
                                kept->shape().data(), owner, nullptr,
                                kTypes.at(static_cast<std::size_t>(kept->dtype())).second)
      .cast();
}

nb::object to_python(std::string_view text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::object to_python(const Value& value) {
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

  NumpyInput array;
  std::string_view bytes;
  bool is_path = false;
};

/// Python only notes a signal; its handler runs when asked, here at each progress report.
std::function<void(const Progress&)> progress_hook(nb::handle callback) {
  return [callback](const Progress& progress) {
    if (callback.is_none() && progress.fraction >= 1) return;  // Spares short calls the GIL.
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!callback.is_none()) callback(to_python(progress.stage), progress.fraction);
  };
}

nb::tuple call(const std::string& name, const nb::tuple& inputs, const nb::dict& parameters,
               const std::string& devices, const std::vector<double>& split, int threads,
               bool profile, nb::handle on_progress) {
  const Operation& operation = find_operation(name);
  Values arguments;
  for (const auto [key, value] : parameters) {
    arguments[nb::cast<std::string>(key)] = to_value(value);
  }
  std::deque<Source> sources;
  for (const nb::handle input : inputs) sources.emplace_back(input);

  Job job({devices, split, threads, profile, {}, progress_hook(on_progress)});
  Values outputs;
  {
    const nb::gil_scoped_release released;
    for (std::size_t at = 0; at < sources.size(); ++at) {
      const std::string& input = operation.inputs.at(at).name;
      arguments[input] = sources[at].load(input, job);
    }
    outputs = operation.run(arguments, job);
  }
  Result result = job.result();

  nb::list values;
  nb::list warnings;
  nb::list shares;
  for (const Output& output : operation.outputs) values.append(to_python(outputs.at(output.name)));
  for (const std::string& warning : result.warnings) {
    warnings.append(to_python(std::string_view(warning)));
  }
  for (const DeviceShare& device : result.run.devices) {
    shares.append(nb::make_tuple(device.id, device.share));
  }
  const nb::object spans =
      result.run.profile ? nb::cast(std::move(*result.run.profile)) : nb::none();
  return nb::make_tuple(values, warnings, result.run.seconds, shares, spans);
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
    const nb::object type = nb::module_::import_("inspan._errors").attr("Error");
    PyErr_SetObject(type.ptr(),
                    type(to_python(std::string_view(error.what())), name_of(error.code())).ptr());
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
