// inspan._native: the few calls that the Python package is built on.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "arguments.h"
#include "conversions.h"
#include "core/fail.h"
#include "core/system/installation.h"
#include "core/text.h"
#include "device/drivers.h"
#include "image/kinds.h"
#include "inspan/image.h"
#include "report/json.h"

namespace inspan {
namespace {

nb::tuple call(nb::handle target, const nb::tuple& inputs, const nb::dict& parameters,
               RunOptions options, nb::handle on_progress, nb::handle on_frame,
               nb::handle on_track) {
  const Operation& operation = operation_of(target);
  SourceKeeper keeper;
  const CallArguments arguments = keeper.arguments(operation, inputs, parameters, false);
  const RecordHooks hooks = hooks_for(operation, on_frame, on_track);
  options.on_progress = progress_hook(on_progress);
  Job job(std::move(options));
  Values outputs;
  {
    const ReleasedGil released;
    StagedOutputs staged;
    Call call(operation, arguments, staged, job);
    outputs = call.run(hooks);
    call.stage(outputs);
    staged.publish();
  }
  return nb::make_tuple(to_python(operation.outputs, outputs), to_python(job.result()));
}

nb::object read(nb::handle source) {
  SourceKeeper keeper;
  const Source from = keeper.source("image", source);
  Job job({.on_progress = progress_hook(nb::none())});
  Array image;
  {
    const ReleasedGil released;
    image = load_image(from, job);
  }
  return to_numpy(image);
}

void write(const nb::bytes& path, const NumpyInput& image) {
  const std::string_view name = view_of(path);
  const ReleasedGil released;
  write_image(name, borrow(image));
}

void raise_in_python(const std::exception_ptr& exception, void* /*unused*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    set_python_error(error);
  }
}

/// For a struct, given all its members in order.
template <class Struct, class... Members>
nb::class_<Struct> picklable(nb::class_<Struct> bound, Members Struct::*... members) {
  bound.def("__getstate__", [=](const Struct& self) { return std::tuple(self.*members...); });
  bound.def("__setstate__", [](Struct* self, const std::tuple<Members...>& state) {
    std::apply([&](const Members&... values) { new (self) Struct{values...}; }, state);
  });
  return bound;
}

void bind_profile(nb::module_& module) {
  picklable(nb::class_<ProfileRow>(module, "ProfileRow"), &ProfileRow::name, &ProfileRow::device,
            &ProfileRow::calls, &ProfileRow::seconds, &ProfileRow::share)
      .def_ro("name", &ProfileRow::name)
      .def_ro("device", &ProfileRow::device)
      .def_ro("calls", &ProfileRow::calls)
      .def_ro("seconds", &ProfileRow::seconds)
      .def_ro("share", &ProfileRow::share);
  picklable(nb::class_<DeviceTime>(module, "DeviceTime"), &DeviceTime::device,
            &DeviceTime::compute_seconds, &DeviceTime::transfer_seconds, &DeviceTime::setup_seconds,
            &DeviceTime::transfer_bytes)
      .def_ro("device", &DeviceTime::device)
      .def_ro("compute_seconds", &DeviceTime::compute_seconds)
      .def_ro("transfer_seconds", &DeviceTime::transfer_seconds)
      .def_ro("setup_seconds", &DeviceTime::setup_seconds)
      .def_ro("transfer_bytes", &DeviceTime::transfer_bytes);
  nb::enum_<Activity>(module, "Activity")
      .value("COMPUTE", Activity::compute)
      .value("TRANSFER", Activity::transfer)
      .value("SETUP", Activity::setup);
  picklable(nb::class_<ProfileSpan>(module, "ProfileSpan"), &ProfileSpan::path,
            &ProfileSpan::device, &ProfileSpan::activity, &ProfileSpan::thread, &ProfileSpan::begin,
            &ProfileSpan::end, &ProfileSpan::bytes);
  picklable(nb::class_<Profile>(module, "Profile"), &Profile::seconds, &Profile::spans)
      .def("by_path", &Profile::by_path)
      .def("by_layer", &Profile::by_layer)
      .def("by_device", &Profile::by_device)
      .def("chrome_trace", &Profile::chrome_trace)
      .def("__str__", &Profile::text);
}

}  // namespace
}  // namespace inspan

NB_MODULE(_native, module) {
  nanobind::set_leak_warnings(false);  // A daemon thread holds its objects until the end.
  using namespace inspan;
  using namespace nb::literals;
  nb::register_exception_translator(raise_in_python);
  Py_AtExit(stop_opening_drivers);
  bind_profile(module);
  bind_arrays(module);
  bind_cards(module);
  bind_detection(module);
  bind_kernels(module);
  bind_remote(module);
  module.def("version", version);
  module.def("call", call, "target"_a, "inputs"_a, "parameters"_a, "options"_a,
             "on_progress"_a.none(), "on_frame"_a.none(), "on_track"_a.none());
  module.def("read_image", inspan::read, "source"_a);
  module.def("write_image", inspan::write, "path"_a, "image"_a);
  module.def(
      "devices_json", [] { return devices_json(list_devices()); }, nb::call_guard<ReleasedGil>());
  module.def("operations_json", [] { return operations_json(); });
  module.def("add_site_folder", add_site_folder, "folder"_a);
}
