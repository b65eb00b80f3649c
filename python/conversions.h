#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <functional>
#include <optional>
#include <string_view>

#include "gil.h"
#include "inspan/array.h"
#include "inspan/error.h"
#include "inspan/expr.h"
#include "inspan/run.h"
#include "schema/operation.h"

// What the parts of the native module share.

namespace inspan {

namespace nb = nanobind;

using NumpyInput = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

/// The caller keeps the NumPy array alive.
Array borrow(const NumpyInput& array);
/// Of a parameter.
Value to_value(nb::handle object);
/// Of a built-in operation's name, or of a kernel.
const Operation& operation_of(nb::handle target);

nb::dlpack::dtype dlpack_type(DType dtype);
DType dtype_of(nb::dlpack::dtype theirs);
/// Of a bytes object, for as long as that lives.
std::string_view view_of(nb::handle bytes);

/// Shares the elements.
nb::object to_numpy(const Array& array, bool is_writable = true);
/// `kind` is a class of _errors.py.
void set_python_error(const Error& error, const char* kind = "Error");
nb::object to_python(std::string_view text);
/// The values in the order of their descriptions.
nb::list to_python(const std::vector<Output>& described, const Values& values);
/// Such a list for each.
nb::list to_python(const Output& described, const Records& records);
/// The warnings, the seconds, the devices' shares and the profile.
nb::tuple to_python(Result result);

/// Python only notes a signal; its handler runs when asked, here at progress reports.
std::function<void(const Progress&)> progress_hook(nb::handle callback);

/// Each callback may be None. The caller keeps them alive.
RecordHooks hooks_for(const Operation& operation, nb::handle on_frame, nb::handle on_track);

/// The elements of an inspan.Array, computed, and left where they lie. Nothing for another object.
std::optional<Array> elements_of(nb::handle object);
void bind_arrays(nb::module_& module);
void bind_cards(nb::module_& module);
void bind_detection(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_remote(nb::module_& module);

}  // namespace inspan
