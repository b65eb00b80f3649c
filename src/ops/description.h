#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ops/operation.h"

namespace inspan {

/// How a member of a public struct becomes a Value, and back.
template <class Member>
struct AsValue {
  static Value get(const Member& member) { return member; }
  static Member from(const Value& value) { return std::get<Member>(value); }
};

template <class Member>
struct AsValue<std::optional<Member>> {
  static Value get(const std::optional<Member>& held) {
    return held ? AsValue<Member>::get(*held) : Value();
  }
  static Member from(const Value& value) { return AsValue<Member>::from(value); }
};

template <class One, class Other>
struct AsValue<std::variant<One, Other>> {
  static Value get(const std::variant<One, Other>& held) {
    return std::visit([](const auto& either) { return Value(either); }, held);
  }
  static std::variant<One, Other> from(const Value& value) {
    if (const auto* one = std::get_if<One>(&value)) return *one;
    return std::get<Other>(value);
  }
};

template <class Row>
  requires(!std::is_same_v<Row, Array> && !std::is_same_v<Row, std::string> && std::is_class_v<Row>)
struct AsValue<std::vector<Row>> {
  static Value get(const std::vector<Row>& rows) {
    return std::make_shared<const RecordsOf<Row>>(rows);
  }
  static std::vector<Row> from(const Value& value) {
    return RecordsOf<Row>::in(*std::get<std::shared_ptr<const Records>>(value));
  }
};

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
    return call_after(
        [&](Values& arguments, Job& /*job*/) {
          for (std::size_t at = 0; at < inputs.size(); ++at) {
            arguments[operation_.inputs[at].name] = inputs[at];
          }
        },
        parameters, options);
  }

  /// `load` adds the inputs to the parameters, as a part of the job.
  Outputs call_after(const std::function<void(Values&, Job&)>& load, const Parameters& parameters,
                     const RunOptions& options) const {
    Job job(options);
    Values arguments = read(parameters_, parameters);
    load(arguments, job);
    Outputs outputs = write(outputs_, operation_.run(arguments, job));
    static_cast<Result&>(outputs) = job.result();
    return outputs;
  }

  /// For a caller that runs the stages itself. Checks them, and fills in the defaults.
  Parameters parameters_in(Values given) const {
    for (const Parameter& one : operation_.parameters) given[one.name] = one.check(given[one.name]);
    return write(parameters_, given);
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

  void numbers(const char* name, std::vector<std::int64_t> Parameters::* member, double min,
               double max, const char* help) {
    parameter(
        member,
        {.name = name, .kind = Parameter::Kind::integers, .help = help, .min = min, .max = max});
  }

  void flag_or_number(const char* name, std::variant<bool, std::int64_t> Parameters::* member,
                      double max, const char* help) {
    parameter(member, {.name = name, .help = help, .min = 0, .max = max, .takes_number = true});
  }

  void choice(const char* name, std::string Parameters::* member,
              const std::vector<std::string>& choices, const char* help) {
    parameter(member,
              {.name = name, .kind = Parameter::Kind::choice, .help = help, .choices = choices});
  }

  template <class Member>
  void setting(const char* name, Member Parameters::* member, Parameter::Kind kind,
               const char* help) {
    parameter(member, {.name = name, .kind = kind, .help = help});
  }

  template <class Member>
  void output(Member Outputs::* member, Output described) {
    outputs_.push_back(field(described.name, member));
    operation_.outputs.push_back(std::move(described));
  }

  template <class Member>
  void optional_output(Member Outputs::* member, Output described) {
    described.may_be_absent = true;
    output(member, std::move(described));
  }

  /// One that is only made when its flag is set.
  template <class Member>
  void output_on_request(bool Parameters::* asked, Member Outputs::* member, Output described) {
    parameter(asked, {.name = described.name, .help = described.help, .asks_for_output = true});
    described.on_request = true;
    optional_output(member, std::move(described));
    if constexpr (std::is_same_v<Member, Array>) {
      outputs_.back().get = [member](const Outputs& from) {
        return (from.*member).shape() == Array().shape() ? Value() : Value(from.*member);
      };
    }
  }

  /// An array that is absent when another output is present.
  template <class Other>
  void output_unless(std::optional<Other> Outputs::* other, Array Outputs::* member,
                     Output described) {
    optional_output(member, std::move(described));
    outputs_.back().get = [=](const Outputs& from) {
      return from.*other ? Value() : Value(from.*member);
    };
  }

  void limits(std::vector<std::string> sentences) { operation_.limits = std::move(sentences); }
  void example(Example fields) { operation_.example = std::move(fields); }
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
    return {
        name, [member](const Struct& from) { return AsValue<Member>::get(from.*member); },
        [member](Struct& to, const Value& value) { to.*member = AsValue<Member>::from(value); }};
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

/// The one instance of an operation's description.
template <class Described>
const Described& described() {
  static const Described one;
  return one;
}

}  // namespace inspan
