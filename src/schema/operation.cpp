#include "schema/operation.h"

#include <algorithm>

#include "core/elements.h"
#include "core/fail.h"
#include "core/text.h"
#include "schedule/placement/device_choice.h"
#include "schedule/storage.h"

namespace inspan {
namespace {

/// That is an Expr's own memory, and Python lets its caller write into a result.
bool is_part_of_lying_input(const Array& result, const Values& arguments) {
  const auto holds_it = [&](const Array& input) {
    if (ArrayStorage::of(input) == nullptr || !storage_of(input)->is_on_host()) return false;
    const std::span bytes = input.bytes();
    return !std::less()(result.bytes().data(), bytes.data()) &&
           std::less()(result.bytes().data(), bytes.data() + bytes.size());
  };
  return std::ranges::any_of(arguments, [&](const auto& argument) {
    const auto* one = std::get_if<Array>(&argument.second);
    const auto* many = std::get_if<std::vector<Array>>(&argument.second);
    return (one != nullptr && holds_it(*one)) ||
           (many != nullptr && std::ranges::any_of(*many, holds_it));
  });
}

template <class Change>
void for_each_array(Value& value, const Change& change) {
  if (auto* array = std::get_if<Array>(&value)) change(*array);
  if (auto* arrays = std::get_if<std::vector<Array>>(&value))
    std::ranges::for_each(*arrays, change);
}

}  // namespace

Output whole_table(std::string name, std::string help, std::vector<std::string> columns) {
  return {.name = std::move(name),
          .kind = Output::Kind::table,
          .help = std::move(help),
          .columns = std::move(columns),
          .dtype = DType::int32};
}

Output boxes_output(std::string name, std::string help) {
  return whole_table(std::move(name), std::move(help), {"x", "y", "width", "height"});
}

const Parameter& Operation::parameter(std::string_view key) const {
  const auto found = std::ranges::find(parameters, replace_all(key, '-', '_'), &Parameter::name);
  if (found != parameters.end()) return *found;
  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Parameter::name);
  fail(ErrorCode::invalid_argument, "{} has no parameter {}; it has {}", name, quote(key),
       join(names, ", "));
}

const Input* Operation::find_input(std::string_view key) const {
  const auto found = std::ranges::find(inputs, key, &Input::name);
  return found == inputs.end() ? nullptr : &*found;
}

const DataKind* Operation::kind_of(std::string_view key) const {
  if (const Input* input = find_input(key)) return input->kind;
  const auto found = std::ranges::find(parameters, key, &Parameter::name);
  return found != parameters.end() ? found->kind.data : nullptr;
}

const Output& Operation::output(std::string_view key) const {
  return *std::ranges::find(outputs, key, &Output::name);
}

const Input* Operation::named_arrays() const {
  const bool has_them = !inputs.empty() && inputs.back().is_named();
  return has_them ? &inputs.back() : nullptr;
}

Values Operation::run(const Values& arguments, Job& job) const {
  Values checked;
  for (const auto& [key, value] : arguments) {
    if (find_input(key) != nullptr) {
      for_each_array(checked[key] = value, [](Array& array) { array = stored(widened(array)); });
    } else {
      const Parameter& described = parameter(key);
      checked[described.name] = described.check(value);
    }
  }
  for (const Parameter& described : parameters) {
    checked.try_emplace(described.name, described.default_value);
  }
  for (const Input& input : inputs) {
    if (std::holds_alternative<std::monostate>(checked[input.name]) && !input.is_optional) {
      fail(ErrorCode::invalid_argument, "{} needs its input {}", name, quote(input.name));
    }
  }

  const Job::Current current(job);
  job.set_operation(name);
  const ProfileScope scope(job.profiler(), name, "");
  {
    const ProfileScope opening(job.profiler(), "find devices", "cpu", Activity::setup);
    for (const DeviceSlot* slot : choose_devices(job).named) job.credit(id_of(slot), 0);
  }
  job.checkpoint();
  Values results = body(checked, job);
  job.require_whole_files();
  for (auto& [key, value] : results) {
    for_each_array(value, [&](Array& array) {
      array = host_array(array);
      if (array.is_borrowed() || is_part_of_lying_input(array, arguments)) array = array.clone();
    });
  }
  return results;
}

}  // namespace inspan
