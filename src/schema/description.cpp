#include "schema/description.h"

namespace inspan {

DescriptionBase::DescriptionBase(const char* name, const char* summary,
                                 std::function<Values(const Values&, Job&)> body) {
  operation_.name = name;
  operation_.summary = summary;
  operation_.body = std::move(body);
}

DescriptionBase::~DescriptionBase() = default;

void DescriptionBase::input(const char* name, const DataKind& kind, const char* help) {
  operation_.inputs.push_back({name, &kind, help});
}

void DescriptionBase::optional_input(const char* name, const DataKind& kind, const char* help) {
  operation_.inputs.push_back({.name = name, .kind = &kind, .help = help, .is_optional = true});
}

void DescriptionBase::layout(std::initializer_list<const char*> outputs, DType dtype,
                             std::size_t axes) {
  for (const char* name : outputs)
    std::ranges::find(operation_.outputs, name, &Output::name)->layout = {dtype, axes};
}

void DescriptionBase::limits(std::initializer_list<const char*> sentences) {
  operation_.limits.assign(sentences.begin(), sentences.end());
}

void DescriptionBase::example(std::initializer_list<std::pair<const char*, const char*>> fields) {
  operation_.example.assign(fields.begin(), fields.end());
}

void DescriptionBase::kernel(KernelSource source) {
  operation_.kernels.push_back(source);
}

void DescriptionBase::samples(std::vector<Sample> (*make)()) {
  operation_.samples = make;
}

Parameter& DescriptionBase::add_parameter(const char* name, KindOf<Parameter::Kind> kind,
                                          const char* help, const Field& field,
                                          const void* defaults) {
  parameters_.push_back(field);
  return operation_.parameters.emplace_back(Parameter{name, kind, help, field.get(defaults)});
}

Output& DescriptionBase::add_output(const Output& described, const Field& field,
                                    const std::function<bool(const void*)>& is_absent) {
  outputs_.push_back(field);
  if (is_absent) {
    outputs_.back().get = [get = field.get, is_absent](const void* from) {
      return is_absent(from) ? Value() : get(from);
    };
  }
  return operation_.outputs.emplace_back(described);
}

std::vector<Value> DescriptionBase::inputs_in(const Values& arguments) const {
  std::vector<Value> inputs;
  inputs.reserve(operation_.inputs.size());
  for (const Input& input : operation_.inputs) inputs.push_back(arguments.at(input.name));
  return inputs;
}

Values DescriptionBase::run_on(const std::vector<Value>& inputs, Values arguments, Job& job) const {
  for (std::size_t at = 0; at < inputs.size(); ++at)
    arguments[operation_.inputs[at].name] = inputs[at];
  return operation_.run(arguments, job);
}

Values DescriptionBase::checked(Values parameters) const {
  for (const Parameter& one : operation_.parameters)
    parameters[one.name] = one.check(parameters[one.name]);
  return parameters;
}

namespace {

template <class Described, class Fields>
Values read_fields(const Described& described, const Fields& fields, const void* from) {
  Values values;
  for (std::size_t at = 0; at < fields.size(); ++at)
    values[described[at].name] = fields[at].get(from);
  return values;
}

template <class Described, class Fields>
void write_fields(const Described& described, const Fields& fields, const Values& values,
                  void* to) {
  for (std::size_t at = 0; at < fields.size(); ++at) {
    const Value& value = values.at(described[at].name);
    if (!std::holds_alternative<std::monostate>(value)) fields[at].set(to, value);
  }
}

}  // namespace

Values DescriptionBase::read_parameters(const void* from) const {
  return read_fields(operation_.parameters, parameters_, from);
}

Values DescriptionBase::read_outputs(const void* from) const {
  return read_fields(operation_.outputs, outputs_, from);
}

void DescriptionBase::write_parameters(const Values& values, void* to) const {
  write_fields(operation_.parameters, parameters_, values, to);
}

void DescriptionBase::write_outputs(const Values& values, void* to) const {
  write_fields(operation_.outputs, outputs_, values, to);
}

}  // namespace inspan
