#include "arguments.h"

#include <nanobind/stl/string.h>

#include "array_object.h"
#include "inspan/eval.h"

namespace inspan {

Source SourceKeeper::source(std::string name, nb::handle object) {
  if (std::optional<Array> lying = elements_of(object)) return {std::move(name), std::move(*lying)};
  if (!nb::isinstance<nb::tuple>(object)) {
    return {std::move(name), borrow(arrays_.emplace_back(nb::cast<NumpyInput>(object, false)))};
  }
  const Bytes bytes(view_of(bytes_.emplace_back(object[1])), nullptr);
  if (object[0].is_none()) return {std::move(name), bytes};
  if (nb::cast<bool>(object[0])) return {std::move(name), std::filesystem::path(bytes.view)};
  return {std::move(name), bytes, ""};
}

CallArguments SourceKeeper::arguments(const Operation& operation, const nb::tuple& inputs,
                                      const nb::dict& parameters, bool is_for_server) {
  CallArguments call;
  const auto add = [&](std::string name, nb::handle object) {
    call.sources.push_back(source(std::move(name), object));
  };
  for (const auto [key, value] : parameters) {
    const Parameter& parameter = operation.parameter(nb::cast<std::string>(key));
    if (nb::isinstance<nb::bytes>(value) && parameter.asks_for_output) {
      call.paths[parameter.name] = view_of(value);
    } else if (!value.is_none() && (parameter.is_data() || nb::isinstance<nb::tuple>(value))) {
      add(parameter.name, value);
    } else {
      call.values[parameter.name] = to_value(value);
    }
  }
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const Input& input = operation.inputs.at(at);
    const nb::object given = inputs[at];
    if (given.is_none()) continue;
    if (input.kind == &kText) {
      call.sources.push_back({input.name, Bytes(std::string(view_of(given))), ""});
    } else if (input.is_list()) {
      for (const nb::handle one : given) add(input.name, one);
      if (nb::len(given) == 0 && !is_for_server) {  // An empty list is not a missing one.
        Job job;
        call.values[input.name] = input.kind->load({}, {operation, call.values, job});
      }
    } else if (input.is_named()) {
      NamedArrays lazy;
      for (const auto [key, value] : nb::cast<nb::dict>(given)) {
        if (is_for_server || nb::isinstance<nb::tuple>(value)) {
          add(input.name, value);
          call.sources.back().key = view_of(key);
        } else {
          lazy.emplace(view_of(key), to_expr(value, Intake::keep_type));
        }
      }
      if (!lazy.empty()) call.values[input.name] = Object(std::move(lazy));
    } else {
      add(input.name, given);
    }
  }
  return call;
}

}  // namespace inspan
