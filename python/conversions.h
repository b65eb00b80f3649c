#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <functional>
#include <string_view>

#include "inspan/array.h"
#include "inspan/error.h"
#include "inspan/expr.h"
#include "inspan/run.h"

// What both halves of the native module use.

namespace inspan {

namespace nb = nanobind;

DType dtype_of(nb::dlpack::dtype theirs);

/// Shares the elements.
nb::object to_numpy(const Array& array, bool is_writable = true);
void set_python_error(const Error& error);
nb::object to_python(std::string_view text);
/// The warnings, the seconds, the devices' shares and the profile.
nb::tuple to_python(Result result);

/// Python only notes a signal; its handler runs when asked, here at progress reports.
std::function<void(const Progress&)> progress_hook(nb::handle callback);

/// Of an inspan.Array, a number, or whatever inspan.array takes.
Expr to_expr(nb::handle object);
void bind_arrays(nb::module_& module);

}  // namespace inspan
