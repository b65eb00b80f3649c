#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/job.h"
#include "device/device.h"
#include "inspan/array.h"
#include "inspan/eval.h"

// An operation's description. The command, the route, the Python function and the reference page
// are all made from it. Names are snake_case; the command line spells them with hyphens.

namespace inspan {

/// monostate: not given, or not asked for.
using Value =
    std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, NamedArrays>;
using Values = std::map<std::string, Value, std::less<>>;

struct Input {
  /// An Array, a string, or NamedArrays, which may be none and come last.
  enum class Kind : std::uint8_t { image, text, named_arrays };
  std::string name;
  Kind kind = Kind::image;
  std::string help;
};

struct Parameter {
  enum class Kind : std::uint8_t { flag, integer, real, choice };
  std::string name;
  Kind kind = Kind::flag;
  std::string help;
  Value default_value{};  ///< monostate: the operation chooses.
  double min = 0;
  double max = 0;
  std::vector<std::string> choices{};
  /// A flag that asks for the output of the same name. On the command line it names a file.
  bool asks_for_output = false;

  /// "a whole number from 1 to 36000"
  [[nodiscard]] std::string expectation() const;
  /// The value in this parameter's own type; the default for monostate. Throws if out of range.
  [[nodiscard]] Value check(const Value& value) const;
  /// Reads what was typed on a command line or in a form.
  [[nodiscard]] Value parse(std::string_view text) const;
};

struct Output {
  /// A `value` is an Array that is shown as a number if it has no axes.
  enum class Kind : std::uint8_t { integer, text, table, array, image, value };
  std::string name;
  Kind kind = Kind::integer;
  std::string help;
  std::vector<std::string> columns{};  ///< Of a table. All of an operation's tables share rows.
  bool on_request = false;
  bool may_be_absent = false;
};

/// Made-up arguments for the self-test and the conformance tests.
struct Sample {
  std::string name;
  Values arguments;
  bool is_small = true;  ///< Small enough for a simulator.
};

struct Operation {
  std::string name;
  std::string summary;
  std::vector<Input> inputs;
  std::vector<Parameter> parameters;
  std::vector<Output> outputs;        ///< The first is the main result.
  std::vector<KernelSource> kernels;  ///< Those that are not generated.
  std::function<std::vector<Sample>()> samples;
  /// Takes every input and parameter, checked.
  std::function<Values(const Values&, Job&)> body;

  /// Throws if there is none. Takes hyphens for underscores.
  [[nodiscard]] const Parameter& parameter(std::string_view key) const;
  [[nodiscard]] const Input* find_input(std::string_view key) const;
  /// The input that takes arrays under names of the caller's choosing, or null.
  [[nodiscard]] const Input* named_arrays() const;
  /// Checks the arguments and the job's devices, fills in defaults, and runs.
  Values run(const Values& arguments, Job& job) const;
};

/// As a person would type it. Empty for monostate.
std::string to_text(const Value& value);

/// Whether both hold the same names with the same bits.
bool identical(const Values& left, const Values& right);

}  // namespace inspan
