#include "conversions.h"

#include <nanobind/stl/string.h>

#include <array>

#include "core/element_types.h"
#include "core/fail.h"
#include "core/numbers.h"
#include "inspan/cascade.h"

namespace inspan {
namespace {

constexpr double kSecondsBetweenSignalChecks = 0.04;

nb::object output_value(const Output& described, const Value& value) {
  if (const auto* array = std::get_if<Array>(&value)) return to_numpy(*array);
  if (const auto* flag = std::get_if<bool>(&value)) return nb::bool_(*flag);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return nb::int_(*whole);
  if (const auto* real = std::get_if<double>(&value)) return nb::float_(*real);
  if (const auto* text = std::get_if<std::string>(&value)) {
    if (described.kind == Output::Kind::bytes) return nb::bytes(text->data(), text->size());
    return to_python(std::string_view(*text));
  }
  if (const auto* records = std::get_if<std::shared_ptr<const Records>>(&value)) {
    return to_python(described, **records);
  }
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) {
    nb::list list;
    for (const std::string& text : *texts) list.append(to_python(std::string_view(text)));
    return list;
  }
  if (const auto* images = std::get_if<std::vector<Array>>(&value)) {
    nb::list list;
    for (const Array& image : *images) list.append(to_numpy(image));
    return list;
  }
  return nb::none();
}

/// Hands each batch of records to the callback.
std::function<void(const Records&)> records_hook(const Output& described, nb::handle callback) {
  return [&described, callback](const Records& records) {
    const HeldGil held;
    for (const nb::handle fields : to_python(described, records))
      call_python(callback, nb::make_tuple(fields));
  };
}

}  // namespace

Array borrow(const NumpyInput& array) {
  return {dtype_of(array.dtype()), Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()),
          std::shared_ptr<const void>(std::shared_ptr<void>(), array.data())};
}

Value to_value(nb::handle object) {
  if (object.is_none()) return {};
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::str>(object)) return nb::cast<std::string>(object);
  if (nb::isinstance<nb::bytes>(object)) return std::string(view_of(object));
  if (nb::isinstance<Cascade>(object)) return Object(nb::cast<Cascade>(object));
  if (nb::isinstance<nb::int_>(object)) return nb::cast<std::int64_t>(object);
  return nb::cast<double>(object);
}

RecordHooks hooks_for(const Operation& operation, nb::handle on_frame, nb::handle on_track) {
  RecordHooks hooks;
  if (!operation.takes_stream()) return hooks;
  if (!on_frame.is_none()) hooks["frames"] = records_hook(operation.output("frames"), on_frame);
  if (!on_track.is_none()) hooks["tracks"] = records_hook(operation.output("tracks"), on_track);
  return hooks;
}

std::string_view view_of(nb::handle bytes) {
  const auto held = nb::borrow<nb::bytes>(bytes);
  return {held.c_str(), held.size()};
}

nb::dlpack::dtype dlpack_type(DType dtype) {
  using enum nb::dlpack::dtype_code;
  const nb::dlpack::dtype_code of_fractions = is_complex(dtype) ? Complex : Float;
  const nb::dlpack::dtype_code of_others =
      is_integer(dtype) ? (is_signed(dtype) ? Int : UInt) : Bool;
  return {static_cast<std::uint8_t>(has_fractions(dtype) ? of_fractions : of_others),
          static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

DType dtype_of(nb::dlpack::dtype theirs) {
  for (const ElementType& type : kElementTypes) {
    if (dlpack_type(type.dtype) == theirs) return type.dtype;
  }
  fail(ErrorCode::invalid_argument, "the array's element type is not supported");
}

nb::object to_numpy(const Array& array, bool is_writable) {
  auto* kept = new Array(array);
  const nb::capsule owner(kept, [](void* held) noexcept { delete static_cast<Array*>(held); });
  const auto as = [&]<class View>(const View&) -> nb::object {
    return View(const_cast<std::byte*>(kept->bytes().data()), kept->ndim(), kept->shape().data(),
                owner, nullptr, dlpack_type(kept->dtype()))
        .cast();
  };
  const nb::object shared =
      is_writable ? as(nb::ndarray<nb::numpy>()) : as(nb::ndarray<nb::numpy, nb::ro>());
  // nanobind says long long, which NumPy tells from its own int64.
  const bool is_long = is_integer(array.dtype()) && size_of(array.dtype()) == 8;
  return is_long ? shared.attr("view")(name_of(array.dtype())) : shared;
}

void set_python_error(const Error& error, const char* kind) {
  try {
    const nb::object type =
        nb::borrow<nb::dict>(PyImport_GetModuleDict())["inspan._errors"].attr(kind);
    const nb::tuple arguments = nb::make_tuple(to_python(error.what()), name_of(error.code()));
    PyErr_SetObject(type.ptr(), call_python(type, arguments).ptr());
  } catch (nb::python_error& failure) {
    failure.restore();  // Such as Ctrl-C, while the exception was being made.
  } catch (const nb::cast_error&) {
    PyErr_NoMemory();
  }
}

nb::object to_python(std::string_view text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::list to_python(const std::vector<Output>& described, const Values& values) {
  nb::list list;
  for (const Output& output : described) list.append(output_value(output, values.at(output.name)));
  return list;
}

nb::list to_python(const Output& described, const Records& records) {
  nb::list list;
  for (std::size_t at = 0; at < records.size(); ++at) {
    list.append(to_python(described.fields, records.at(at)));
  }
  return list;
}

nb::tuple to_python(Result result) {
  nb::list warnings;
  nb::list shares;
  for (const std::string& warning : result.warnings) warnings.append(to_python(warning));
  for (const DeviceShare& device : result.run.devices) {
    shares.append(nb::make_tuple(device.id, device.share));
  }
  const nb::object spans =
      result.run.profile ? nb::cast(std::move(*result.run.profile)) : nb::none();
  return nb::make_tuple(warnings, result.run.seconds, shares, spans);
}

std::function<void(const Progress&)> progress_hook(nb::handle callback) {
  return [callback, checked = steady_seconds()](const Progress& progress) mutable {
    // Spares short calls the GIL.
    if (callback.is_none() && steady_seconds() - checked < kSecondsBetweenSignalChecks) return;
    checked = steady_seconds();
    const HeldGil held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!callback.is_none())
      call_python(callback, nb::make_tuple(to_python(progress.stage), progress.fraction));
  };
}

}  // namespace inspan
