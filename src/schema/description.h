#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "schema/operation.h"

namespace inspan {

/// How a member of a public struct becomes a Value, and back.
template <class Member>
struct AsValue {
  static constexpr bool kIsObject = !std::is_constructible_v<Value, Member>;

  static Value get(const Member& member) {
    if constexpr (kIsObject) {
      return Object(member);
    } else {
      return member;
    }
  }
  static Member from(const Value& value) {
    if constexpr (kIsObject) {
      return object_in<Member>(value);
    } else {
      return std::get<Member>(value);
    }
  }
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
    return std::visit(
        []<class Either>(const Either& either) { return AsValue<Either>::get(either); }, held);
  }
  static std::variant<One, Other> from(const Value& value) {
    if (const auto* one = std::get_if<One>(&value)) return *one;
    return AsValue<Other>::from(value);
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

/// The part of a Description that does not depend on its structs, and so is compiled once.
class DescriptionBase {
 public:
  DescriptionBase(const DescriptionBase&) = delete;
  DescriptionBase& operator=(const DescriptionBase&) = delete;

  [[nodiscard]] const Operation& operation() const { return operation_; }

 protected:
  /// A member of the parameters or the outputs, which the pointers are to.
  struct Field {
    std::function<Value(const void*)> get;
    std::function<void(void*, const Value&)> set;
  };

  DescriptionBase(const char* name, const char* summary,
                  std::function<Values(const Values&, Job&)> body);
  ~DescriptionBase();

  void input(const char* name, const DataKind& kind, const char* help);
  void optional_input(const char* name, const DataKind& kind, const char* help);
  /// For outputs that are arrays of the same type and axes, whatever the arguments.
  void layout(std::initializer_list<const char*> outputs, DType dtype, std::size_t axes);
  void limits(std::initializer_list<const char*> sentences);
  void example(std::initializer_list<std::pair<const char*, const char*>> fields);
  void kernel(KernelSource source);
  void samples(std::vector<Sample> (*make)());

  /// Gives the new parameter, for the caller to fill in.
  Parameter& add_parameter(const char* name, KindOf<Parameter::Kind> kind, const char* help,
                           const Field& field, const void* defaults);
  /// Likewise. `is_absent` may be empty.
  Output& add_output(const Output& described, const Field& field,
                     const std::function<bool(const void*)>& is_absent = {});

  [[nodiscard]] std::vector<Value> inputs_in(const Values& arguments) const;
  [[nodiscard]] Values run_on(const std::vector<Value>& inputs, Values arguments, Job& job) const;
  [[nodiscard]] Values checked(Values parameters) const;
  [[nodiscard]] Values read_parameters(const void* from) const;
  [[nodiscard]] Values read_outputs(const void* from) const;
  /// Members whose value is monostate stay as they are.
  void write_parameters(const Values& values, void* to) const;
  void write_outputs(const Values& values, void* to) const;

 private:
  Operation operation_;
  std::vector<Field> parameters_;
  std::vector<Field> outputs_;
};

/// Describes an operation by the members of its public C++ structs, which give each parameter its
/// type and default. From that it makes both the Operation and the typed C++ call.
template <class Parameters, class Outputs>
class Description : public DescriptionBase {
 public:
  using Body = Outputs (*)(const std::vector<Value>& inputs, const Parameters&, Job&);

  Description(const char* name, const char* summary, Body body)
      : DescriptionBase(name, summary, [this, body](const Values& arguments, Job& job) {
          Parameters parameters{};
          write_parameters(arguments, &parameters);
          const Outputs outputs = body(inputs_in(arguments), parameters, job);
          return read_outputs(&outputs);
        }) {}

  Outputs call(const std::vector<Value>& inputs, const Parameters& parameters,
               const RunOptions& options) const {
    const auto run = [&](Values arguments, Job& job) {
      return run_on(inputs, std::move(arguments), job);
    };
    return call_with(run, parameters, options);
  }

  /// For a caller that runs the stages itself. Checks them, and fills in the defaults.
  Parameters parameters_in(const Values& given) const {
    Parameters parameters{};
    write_parameters(checked(given), &parameters);
    return parameters;
  }

 protected:
  ~Description() = default;

  /// `run` adds the inputs to the parameters, and gives the outputs.
  template <class Run>
  Outputs call_with(const Run& run, const Parameters& parameters, const RunOptions& options) const {
    Job job(options);
    Outputs outputs{};
    write_outputs(run(read_parameters(&parameters), job), &outputs);
    static_cast<Result&>(outputs) = job.result();
    return outputs;
  }

  template <class Member>
  Parameter& setting(const char* name, Member Parameters::* member, KindOf<Parameter::Kind> kind,
                     const char* help) {
    return add_parameter(name, kind, help, field(member), &defaults_);
  }

  template <class Flag>
  Parameter& flag(const char* name, Flag Parameters::* member, const char* help) {
    return setting(name, member, Parameter::Kind::flag, help);
  }

  /// Integer or real, as the member is.
  template <class Number>
  void number(const char* name, Number Parameters::* member, double min, double max,
              const char* help) {
    constexpr bool kIsReal =
        std::is_same_v<Number, double> || std::is_same_v<Number, std::optional<double>>;
    bound(setting(name, member, kIsReal ? Parameter::Kind::real : Parameter::Kind::integer, help),
          min, max);
  }

  void numbers(const char* name, std::vector<std::int64_t> Parameters::* member, double min,
               double max, const char* help) {
    bound(setting(name, member, Parameter::Kind::integers, help), min, max);
  }

  void flag_or_number(const char* name, std::variant<bool, std::int64_t> Parameters::* member,
                      double max, const char* help) {
    bound(flag(name, member, help), 0, max).takes_number = true;
  }

  void choice(const char* name, std::string Parameters::* member, std::vector<std::string> choices,
              const char* help) {
    setting(name, member, Parameter::Kind::choice, help).choices = std::move(choices);
  }

  template <class Member>
  void output(Member Outputs::* member, const Output& described) {
    add_output(described, field(member));
  }

  template <class Member>
  void optional_output(Member Outputs::* member, const Output& described) {
    add_output(described, field(member)).may_be_absent = true;
  }

  /// One that is only made when its flag is set.
  template <class Member>
  void output_on_request(bool Parameters::* asked, Member Outputs::* member,
                         const Output& described) {
    flag(described.name.c_str(), asked, described.help.c_str()).asks_for_output = true;
    std::function<bool(const void*)> is_absent;
    if constexpr (std::is_same_v<Member, Array>) {
      is_absent = [member](const void* from) {
        return (static_cast<const Outputs*>(from)->*member).shape() == Array().shape();
      };
    }
    Output& added = add_output(described, field(member), is_absent);
    added.on_request = added.may_be_absent = true;
  }

  /// An array that is absent when another output is present.
  template <class Other>
  void output_unless(std::optional<Other> Outputs::* other, Array Outputs::* member,
                     const Output& described) {
    const auto is_absent = [other](const void* from) {
      return (static_cast<const Outputs*>(from)->*other).has_value();
    };
    add_output(described, field(member), is_absent).may_be_absent = true;
  }

 private:
  template <class Struct, class Member>
  static Field field(Member Struct::* member) {
    return {[member](const void* from) {
              return AsValue<Member>::get(static_cast<const Struct*>(from)->*member);
            },
            [member](void* to, const Value& value) {
              static_cast<Struct*>(to)->*member = AsValue<Member>::from(value);
            }};
  }

  static Parameter& bound(Parameter& parameter, double min, double max) {
    parameter.min = min;
    parameter.max = max;
    return parameter;
  }

  Parameters defaults_{};
};

/// The one instance of an operation's description.
template <class Described>
const Described& described() {
  static const Described one;
  return one;
}

}  // namespace inspan
