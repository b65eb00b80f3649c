#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/job.h"
#include "device/device.h"
#include "inspan/array.h"
#include "inspan/box.h"
#include "inspan/cascade.h"
#include "inspan/eval.h"
#include "inspan/search.h"
#include "inspan/terrain.h"

// An operation's description. The command, the route, the Python function and the reference page
// are all made from it. Names are snake_case; the command line spells them with hyphens.

namespace inspan {

class Records;
struct Footage;

/// monostate: not given, or not asked for.
using Value =
    std::variant<std::monostate, bool, std::int64_t, double, std::string, Size, Box, Array,
                 std::vector<Array>, NamedArrays, Cascade, Terrain, std::vector<std::int64_t>,
                 std::vector<double>, std::vector<std::string>, Structure, std::vector<Structure>,
                 StructureIndex, std::shared_ptr<const Records>, std::shared_ptr<const Footage>>;
using Values = std::map<std::string, Value, std::less<>>;

/// A list of structs, each of which can be seen as named values.
class Records {
 public:
  Records() = default;
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  virtual ~Records() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  [[nodiscard]] virtual Values at(std::size_t index) const = 0;
};

/// For a struct that has a function `Values fields_of(const Row&)`.
template <class Row>
class RecordsOf final : public Records {
 public:
  explicit RecordsOf(std::vector<Row> given) : rows(std::move(given)) {}

  [[nodiscard]] std::size_t size() const override { return rows.size(); }
  [[nodiscard]] Values at(std::size_t index) const override { return fields_of(rows[index]); }

  static const std::vector<Row>& in(const Records& records) {
    return dynamic_cast<const RecordsOf&>(records).rows;
  }

  std::vector<Row> rows;
};

/// Records that came from another process, and so have no struct.
class PlainRecords final : public Records {
 public:
  [[nodiscard]] std::size_t size() const override { return rows.size(); }
  [[nodiscard]] Values at(std::size_t index) const override { return rows[index]; }

  std::vector<Values> rows;
};

struct Input {
  /// An Array; a string; NamedArrays, which may be none and come last; an Array or Footage;
  /// a Terrain, which may be absent; a file's text; a Structure; one or more of those, which come
  /// last; a StructureIndex; any Array; further images, which may be none and come last.
  enum class Kind : std::uint8_t {
    image,
    text,
    named_arrays,
    image_or_video,
    terrain,
    document,
    structure,
    structures,
    index,
    array,
    images
  };
  std::string name;
  Kind kind = Kind::image;
  std::string help;
  DType dtype = DType::float64;  ///< Of an array, as is the next.
  std::size_t axes = 0;

  [[nodiscard]] bool is_list() const { return kind == Kind::structures || kind == Kind::images; }
  [[nodiscard]] bool is_optional() const { return kind == Kind::terrain || kind == Kind::images; }
};

struct Parameter {
  /// A `cascade` is a Cascade, or a string for Cascade::load. A `text` is a list with commas, and
  /// `words` are any text. A `table` is an Array of pairs. A `path` names a file that the operation
  /// writes. An `image` is an Array.
  enum class Kind : std::uint8_t {
    flag,
    integer,
    real,
    choice,
    size,
    box,
    cascade,
    integers,
    text,
    terrain,
    words,
    structure,
    table,
    path,
    image,
    reals
  };
  std::string name;
  Kind kind = Kind::flag;
  std::string help;
  Value default_value{};  ///< monostate: the operation chooses.
  double min = 0;
  double max = 0;
  std::vector<std::string> choices{};
  /// A flag that asks for the output of the same name. On the command line it names a file.
  bool asks_for_output = false;
  bool takes_number = false;  ///< A flag that may be given a whole number instead.
  bool is_required = false;

  /// Whether front ends take a file for it, and read that.
  [[nodiscard]] bool is_data() const {
    return kind == Kind::terrain || kind == Kind::structure || kind == Kind::table ||
           kind == Kind::image;
  }
  /// "a whole number from 1 to 36000"
  [[nodiscard]] std::string expectation() const;
  /// The value in this parameter's own type; the default for monostate. Throws if out of range.
  [[nodiscard]] Value check(const Value& value) const;
  /// Reads what was typed on a command line or in a form.
  [[nodiscard]] Value parse(std::string_view text) const;
};

struct Output {
  /// A `value` is an Array that is shown as a number if it has no axes. A `terrain` is a Terrain
  /// and a `structure` a Structure, until a front end has made it an Array. A `document` is a line
  /// of JSON. A `sequence` is text that is too long for a table, and `bytes` are a file's.
  /// `texts` are a table's column of strings.
  enum class Kind : std::uint8_t {
    integer,
    text,
    table,
    array,
    image,
    value,
    flag,
    real,
    images,
    records,
    terrain,
    document,
    structure,
    sequence,
    bytes,
    texts
  };
  std::string name;
  Kind kind = Kind::integer;
  std::string help;
  std::vector<std::string> columns{};  ///< Of a table. All of an operation's tables share rows.
  bool on_request = false;
  bool may_be_absent = false;
  DType dtype = DType::float64;  ///< Of a table.
  std::vector<Output> fields{};  ///< Of records.
  std::string record{};          ///< The name of their class.
};

/// Made-up arguments for the self-test and the conformance tests.
struct Sample {
  std::string name;
  Values arguments;
  bool is_small = true;  ///< Small enough for a simulator.
  double tolerance = 0;  ///< Above 0: only single values are compared, real ones within this share.
  double array_tolerance = 0;  ///< Above 0: float32 arrays may differ by this much.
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
  [[nodiscard]] const Input* find_input(std::string_view key) const;
  [[nodiscard]] const Output& output(std::string_view key) const;
  [[nodiscard]] bool takes_video() const {
    return !inputs.empty() && inputs[0].kind == Input::Kind::image_or_video;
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

/// As a person would type it. Empty for monostate.
std::string to_text(const Value& value);

/// Whether both hold the same names with the same bits.
bool identical(const Values& left, const Values& right);
/// As the sample asks.
bool agree(const Sample& sample, const Values& left, const Values& right);

}  // namespace inspan
