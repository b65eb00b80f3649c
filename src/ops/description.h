#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ops/operation.h"

namespace inspan {

/// Describes an operation by the members of its public C++ structs, which give each parameter its
/// type and default. From that it makes both the Operation and the typed C++ call.
template <class Parameters, class Outputs>
class Description {
 public:
  using Body = Outputs (*)(const std::vector<Value>& inputs, const Parameters&, Job&);

  Description(std::string name, std::string summary, Body body) {
    operation_.name = std::move(name);
    operation_.summary = std::move(summary);
    operation_.body = [this, body](const Values& arguments, Job& job) {
      std::vector<Value> inputs;
      inputs.reserve(operation_.inputs.size());
      for (const Input& input : operation_.inputs) {
        inputs.push_back(arguments.at(input.name));
      }
      return read(outputs_, body(inputs, write(parameters_, arguments), job));
    };
  }
  Description(const Description&) = delete;
  Description& operator=(const Description&) = delete;

  [[nodiscard]] const Operation& operation() const { return operation_; }

  Outputs call(const std::vector<Value>& inputs, const Parameters& parameters,
               const RunOptions& options) const {
    Values arguments = read(parameters_, parameters);
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      arguments[operation_.inputs[at].name] = inputs[at];
    }
    Job job(options);
    Outputs outputs = write(outputs_, operation_.run(arguments, job));
    static_cast<Result&>(outputs) = job.result();
    return outputs;
  }

 protected:
  ~Description() = default;

  void input(std::string name, Input::Kind kind, std::string help) {
    operation_.inputs.push_back({std::move(name), kind, std::move(help)});
  }

  template <class Flag>
  void flag(const char* name, Flag Parameters::* member, const char* help) {
    parameter(member, {.name = name, .kind = Parameter::Kind::flag, .help = help});
  }

  /// Integer or real, as the member is.
  template <class Number>
  void number(const char* name, Number Parameters::* member, double min, double max,
              const char* help) {
    constexpr bool kIsReal =
        std::is_same_v<Number, double> || std::is_same_v<Number, std::optional<double>>;
    parameter(member, {.name = name,
                       .kind = kIsReal ? Parameter::Kind::real : Parameter::Kind::integer,
                       .help = help,
                       .min = min,
                       .max = max});
  }

  void choice(const char* name, std::string Parameters::* member,
              const std::vector<std::string>& choices, const char* help) {
    parameter(member,
              {.name = name, .kind = Parameter::Kind::choice, .help = help, .choices = choices});
  }

  template <class Member>
  void output(Member Outputs::* member, Output described) {
    outputs_.push_back(field(described.name, member));
    operation_.outputs.push_back(std::move(described));
  }

  /// An array that is only made when its flag is set.
  void output_on_request(bool Parameters::* asked, Array Outputs::* member, Output described) {
    parameter(asked, {.name = described.name, .help = described.help, .asks_for_output = true});
    described.on_request = described.may_be_absent = true;
    output(member, std::move(described));
    outputs_.back().get = [member](const Outputs& from) {
      return (from.*member).shape() == Array().shape() ? Value() : Value(from.*member);
    };
  }

  /// An array that is absent when another output is present.
  template <class Other>
  void output_unless(std::optional<Other> Outputs::* other, Array Outputs::* member,
                     Output described) {
    described.may_be_absent = true;
    output(member, std::move(described));
    outputs_.back().get = [=](const Outputs& from) {
      return from.*other ? Value() : Value(from.*member);
    };
  }

  void kernel(KernelSource source) { operation_.kernels.push_back(source); }
  void samples(std::vector<Sample> (*make)()) { operation_.samples = make; }

 private:
  template <class Struct>
  struct Field {
    std::string name;
    std::function<Value(const Struct&)> get;
    std::function<void(Struct&, const Value&)> set;
  };

  template <class Struct, class Member>
  static Field<Struct> field(const std::string& name, Member Struct::* member) {
    return {name, [member](const Struct& from) { return Value(from.*member); },
            [member](Struct& to, const Value& value) { to.*member = std::get<Member>(value); }};
  }

  template <class Struct, class Member>
  static Field<Struct> field(const std::string& name, std::optional<Member> Struct::* member) {
    return {name,
            [member](const Struct& from) {
              const std::optional<Member>& held = from.*member;
              return held ? Value(*held) : Value();
            },
            [member](Struct& to, const Value& value) { to.*member = std::get<Member>(value); }};
  }

  template <class Struct>
  static Values read(const std::vector<Field<Struct>>& fields, const Struct& from) {
    Values values;
    for (const Field<Struct>& one : fields) values[one.name] = one.get(from);
    return values;
  }

  template <class Struct>
  static Struct write(const std::vector<Field<Struct>>& fields, const Values& values) {
    Struct to{};
    for (const Field<Struct>& one : fields) {
      const Value& value = values.at(one.name);
      if (!std::holds_alternative<std::monostate>(value)) one.set(to, value);
    }
    return to;
  }

  template <class Member>
  void parameter(Member Parameters::* member, Parameter described) {
    parameters_.push_back(field(described.name, member));
    described.default_value = parameters_.back().get(Parameters{});
    operation_.parameters.push_back(std::move(described));
  }

  Operation operation_;
  std::vector<Field<Parameters>> parameters_;
  std::vector<Field<Outputs>> outputs_;
};

}  // namespace inspan
