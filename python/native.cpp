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
#include "io/json.h"
#include "source.h"

namespace inspan {
namespace {

/// A call's arguments, taken from Python's objects so that they can be loaded without the GIL.
class Arguments {
 public:
  /// A parameter that is bytes is a path, such as that for the output that it asks for.
  Arguments(const Operation& operation, const nb::tuple& inputs, const nb::dict& parameters)
      : operation_(operation) {
    for (const auto [key, value] : parameters) {
      const Parameter& parameter = operation.parameter(nb::cast<std::string>(key));
      if (nb::isinstance<nb::bytes>(value) && parameter.asks_for_output) {
        pictures_[parameter.name] = view_of(value);
      } else if (parameter.kind == Parameter::Kind::image && !value.is_none()) {
        sources_.emplace_back(parameter.name, value);
      } else if (parameter.is_data() && !value.is_none()) {
        plain_[parameter.name] = lazy_sources_.emplace_back(value).data(parameter);
      } else {
        plain_[parameter.name] = to_value(value);
      }
    }
    for (std::size_t at = 0; at < inputs.size(); ++at) add(operation.inputs.at(at), inputs[at]);
  }

  Values run(const Footage& hooks, Job& job) {
    std::vector<std::filesystem::path> read;
    for (const auto& [input, source] : sources_) {
      if (source.is_path) read.emplace_back(source.bytes);
    }
    for (const Source& source : lazy_sources_) {
      if (source.is_path) read.emplace_back(source.bytes);
    }
    require_separate(all_of(pictures_), read);
    Values arguments = plain_;
    std::optional<PictureFiles> files;
    if (operation_.takes_video()) {
      const ImageOrVideo opened = sources_[0].second.open(operation_, arguments, job);
      files = hand_over(opened, hooks, pictures_, operation_, arguments, job);
    } else {
      files.emplace(operation_, pictures_);
      request_pictures(pictures_, arguments);
      load_arrays(arguments, job);
    }
    Values outputs = operation_.run(arguments, job);
    if (files) {
      files->stage(outputs, job);
      files->publish();
    }
    return outputs;
  }

 private:
  void add(const Input& input, nb::handle given) {
    if (input.kind == Input::Kind::text) {
      plain_[input.name] = std::string(view_of(given));
    } else if (input.kind == Input::Kind::terrain) {
      if (!given.is_none())
        plain_[input.name] = lazy_sources_.emplace_back(given).terrain(input.name);
    } else if (input.kind == Input::Kind::structure) {
      plain_[input.name] = lazy_sources_.emplace_back(given).structure();
    } else if (input.kind == Input::Kind::structures) {
      std::vector<Structure> listed;
      for (const nb::handle one : given)
        listed.push_back(lazy_sources_.emplace_back(one).structure());
      plain_[input.name] = std::move(listed);
    } else if (input.kind == Input::Kind::images) {
      plain_[input.name] = std::vector<Array>();
      for (const nb::handle one : given) sources_.emplace_back(input.name, one);
    } else if (input.kind == Input::Kind::index) {
      plain_[input.name] = lazy_sources_.emplace_back(given).index();
    } else if (input.kind == Input::Kind::document) {
      const Source source(given);
      if (source.array.is_valid())
        fail(ErrorCode::invalid_argument, "{} must be a text or a file", input.name);
      plain_[input.name] = source.is_path ? read_document(source.bytes) : std::string(source.bytes);
    } else if (input.kind != Input::Kind::named_arrays) {
      sources_.emplace_back(input.name, given);
    } else {
      for (const auto [key, value] : nb::cast<nb::dict>(given)) {
        if (nb::isinstance<nb::tuple>(value)) {
          named_sources_.emplace_back(std::string(view_of(key)), value);
        } else {
          named_.emplace(view_of(key), to_expr(value));
        }
      }
    }
  }

  void load_arrays(Values& arguments, Job& job) {
    for (const auto& [name, source] : sources_) {
      const Input* input = operation_.find_input(name);
      const bool is_image = input == nullptr || input->kind != Input::Kind::array;
      const Array array = is_image ? source.load(name, job) : source.load_any(name, job);
      if (auto* listed = std::get_if<std::vector<Array>>(&arguments[name])) {
        listed->push_back(array);
      } else {
        arguments[name] = array;
      }
    }
    for (const auto& [input, source] : named_sources_) {
      named_.emplace(input, source.load_any(input, job));
    }
    if (const Input* input = operation_.named_arrays()) arguments[input->name] = named_;
  }

  const Operation& operation_;
  Values plain_;
  PicturePaths pictures_;
  std::deque<std::pair<std::string, Source>> sources_;
  std::deque<std::pair<std::string, Source>> named_sources_;
  std::deque<Source> lazy_sources_;  // The operation reads them.
  NamedArrays named_;
};

nb::tuple call(nb::handle target, const nb::tuple& inputs, const nb::dict& parameters,
               RunOptions options, nb::handle on_progress, nb::handle on_frame,
               nb::handle on_track) {
  const Operation& operation = operation_of(target);
  Arguments arguments(operation, inputs, parameters);
  const Footage hooks = hooks_for(operation, on_frame, on_track);
  options.on_progress = progress_hook(on_progress);
  Job job(std::move(options));
  Values outputs;
  {
    const nb::gil_scoped_release released;
    outputs = arguments.run(hooks, job);
  }
  return nb::make_tuple(to_python(operation.outputs, outputs), to_python(job.result()));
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
  bind_detection(module);
  bind_kernels(module);
  bind_remote(module);
  module.def("version", version);
  module.def("call", call, "target"_a, "inputs"_a, "parameters"_a, "options"_a,
             "on_progress"_a.none(), "on_frame"_a.none(), "on_track"_a.none());
  module.def("read_image", inspan::read, "source"_a);
  module.def("write_image", inspan::write, "path"_a, "image"_a);
  module.def(
      "devices_json", [] { return devices_json(list_devices()); },
      nb::call_guard<nb::gil_scoped_release>());
  module.def("operations_json", [] { return operations_json(); });
  module.def("add_compiler_folder", add_compiler_folder, "folder"_a);
}
