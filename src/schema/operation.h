#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job.h"
#include "device/device.h"
#include "schema/data_kind.h"
#include "schema/sample.h"
#include "schema/value.h"

// An operation's description. The command, the route, the Python function and the reference page
// are all made from it. Names are snake_case; the command line spells them with hyphens.

namespace inspan {

struct Input {
  std::string name;
  const DataKind* kind = nullptr;
  std::string help;
  bool is_optional = false;
  DType dtype = DType::float64;  ///< Of an array, as is the next.
  std::size_t axes = 0;

  [[nodiscard]] bool is_list() const { return kind->arity == DataKind::Arity::list; }
  [[nodiscard]] bool is_named() const { return kind->arity == DataKind::Arity::named; }
};

struct Parameter {
  /// A `text` is a list with commas, and `words` are any text. A `path` names a file that the
  /// operation writes.
  enum class Kind : std::uint8_t {
    flag,
    integer,
    real,
    choice,
    size,
    box,
    integers,
    reals,
    text,
    words,
    path,
    data
  };
  std::string name;
  KindOf<Kind> kind = Kind::flag;
  std::string help;
  Value default_value{};  ///< monostate: the operation chooses.
  double min = 0;
  double max = 0;
  std::vector<std::string> choices{};
  /// A flag that asks for the output of the same name. On the command line it names a file.
  bool asks_for_output = false;
  bool takes_number = false;  ///< A flag that may be given a whole number instead.
  bool is_required = false;

  /// Whether a word of text stands for it, which the operation looks up.
  [[nodiscard]] bool takes_name() const {
    return kind.data != nullptr && kind.data->names_file != nullptr;
  }
  /// Whether front ends take a file for it, and read that.
  [[nodiscard]] bool is_data() const { return kind.data != nullptr && !takes_name(); }
  /// "a whole number from 1 to 36000"
  [[nodiscard]] std::string expectation() const;
  /// The value in this parameter's own type; the default for monostate. Throws if out of range.
  [[nodiscard]] Value check(const Value& value) const;
  /// Reads what was typed on a command line or in a form.
  [[nodiscard]] Value parse(std::string_view text) const;
};

struct Output {
  /// A `value` is an Array that is shown as a number if it has no axes. A `sequence` is text that
  /// is too long for a table, and `bytes` are a file's. `texts` are a table's column of strings.
  enum class Kind : std::uint8_t {
    flag,
    integer,
    real,
    text,
    sequence,
    texts,
    bytes,
    table,
    value,
    records,
    data
  };
  std::string name;
  KindOf<Kind> kind = Kind::integer;
  std::string help;
  std::vector<std::string> columns{};  ///< Of a table. All of an operation's tables share rows.
  bool on_request = false;
  bool may_be_absent = false;
  DType dtype = DType::float64;      ///< Of a table.
  std::vector<Output> fields{};      ///< Of records.
  std::string record{};              ///< The name of their class.
  std::vector<std::string> shown{};  ///< The fields that a terminal shows, in order; else all.

  struct Layout {
    DType dtype;
    std::size_t axes;
  };
  std::optional<Layout> layout{};  ///< Of an array, unless it depends on the arguments.

  /// Whether it is written as a folder of files.
  [[nodiscard]] bool is_list() const {
    return kind.data != nullptr && kind.data->arity == DataKind::Arity::list;
  }
};

/// The fields of a form, in which a value that begins with @ stands for a file.
using Example = std::vector<std::pair<std::string, std::string>>;

struct Operation {
  std::string name;
  std::int64_t version = 1;
  std::string summary;
  std::vector<std::string> limits;  ///< Beyond the parameters' ranges.
  Example example;
  std::vector<Input> inputs;
  std::vector<Parameter> parameters;
  std::vector<Output> outputs;        ///< The first is the main result.
  std::vector<KernelSource> kernels;  ///< Those that are not generated.
  std::function<std::vector<Sample>()> samples;
  /// Takes every input and parameter, checked.
  std::function<Values(const Values&, Job&)> body;

  /// Throws if there is none. Takes hyphens for underscores.
  [[nodiscard]] const Parameter& parameter(std::string_view key) const;
  /// A parameter's checked value or default, for what must be known before the run.
  template <class Type>
  [[nodiscard]] std::optional<Type> setting(const Values& arguments, std::string_view key) const {
    const auto given = arguments.find(key);
    const Value value = parameter(key).check(given == arguments.end() ? Value() : given->second);
    const auto* held = std::get_if<Type>(&value);
    return held != nullptr ? std::optional(*held) : std::nullopt;
  }
  /// Of the input or parameter of that name; null if there is none, or it is no data.
  [[nodiscard]] const DataKind* kind_of(std::string_view key) const;
  [[nodiscard]] const Input* find_input(std::string_view key) const;
  [[nodiscard]] const Output& output(std::string_view key) const;
  /// Whether its first input may be a stream, such as a video, whose results come as it is read.
  [[nodiscard]] bool takes_stream() const {
    return !inputs.empty() && inputs[0].kind->connect != nullptr;
  }
  /// The input that takes arrays under names of the caller's choosing, or null.
  [[nodiscard]] const Input* named_arrays() const;
  /// Checks the arguments and the job's devices, fills in defaults, and runs.
  Values run(const Values& arguments, Job& job) const;
};

/// A table of int32.
Output whole_table(std::string name, std::string help, std::vector<std::string> columns);
/// One of x, y, width and height.
Output boxes_output(std::string name, std::string help);

}  // namespace inspan
