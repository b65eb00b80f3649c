#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/job.h"
#include "schema/source.h"
#include "schema/value.h"

namespace inspan {

class StagedOutputs;
struct Operation;

/// For outputs that are asked for as files: the file or folder, by the output's name.
using OutputPaths = std::map<std::string, std::filesystem::path, std::less<>>;

/// What takes an output's records as they are made, by the output's name.
using RecordHooks = std::map<std::string, std::function<void(const Records&)>, std::less<>>;

/// What a loader may look at.
struct LoadContext {
  const Operation& operation;
  const Values& arguments;  ///< The parameters that were given, unchecked.
  Job& job;                 ///< It outlives what is loaded.
};

/// Where an input that is a stream sends its results while the operation runs.
struct StreamOutputs {
  const RecordHooks& hooks;
  const OutputPaths& paths;
  StagedOutputs& staged;
};

/// How one kind of data is read and written. Each is a constant in that kind's own folder, and an
/// operation names it for an input, a parameter or an output. What a kind has no use for is null.
struct DataKind {
  enum class Arity : std::uint8_t {
    one,
    list,   ///< As an input, it comes last. As an output, it is written to a folder.
    named,  ///< Under names of the caller's choosing. It comes last.
  };

  std::string_view name;  ///< In the JSON that describes operations.
  Arity arity = Arity::one;

  /// Their bytes outlive the value. There is exactly one source for Arity::one.
  Value (*load)(std::span<const Source> sources, const LoadContext& context) = nullptr;
  /// The files that a folder stands for, for a server, which opens none.
  std::vector<std::filesystem::path> (*files_in)(const std::filesystem::path& folder,
                                                 Job& job) = nullptr;
  /// The endings of the sidecars that it takes, and those that lie beside a file.
  std::span<const std::string_view> sidecar_endings{};
  Sidecars (*sidecars_of)(const std::filesystem::path& file) = nullptr;
  /// Removes those that would describe what an output replaces.
  void (*drop_sidecars)(const std::filesystem::path& target, StagedOutputs& staged) = nullptr;
  /// Set if the value may be a stream. If it is one, this connects it and gives true.
  bool (*connect)(Value& input, const StreamOutputs& outputs, const LoadContext& context) = nullptr;

  /// For a parameter: whether the value is of this kind, and what a message says that it must be.
  bool (*holds)(const Value& value) = nullptr;
  std::string_view expectation = "a file or an array";
  /// Set if a parameter may be given as a name, which the operation looks up: whether it is a
  /// file's.
  bool (*names_file)(const std::string& text) = nullptr;

  /// Extensions with commas, the usual one first: those to offer for an output of this kind, and
  /// for the outputs of an operation whose input of this kind is a stream.
  std::string_view formats{};
  std::string_view stream_formats{};
  /// Throws unless `write` knows the extension.
  void (*require_extension)(const std::filesystem::path& file) = nullptr;
  void (*write)(const Value& value, const std::filesystem::path& target, StagedOutputs& staged,
                Job& job) = nullptr;
  /// For an output that is an Object, and goes to no file.
  Array (*to_array)(const Value& value, Job& job) = nullptr;
};

/// Either one of the schema's own kinds, or a kind of data. `Plain` has the enumerator `data`.
template <class Plain>
struct KindOf {
  constexpr KindOf(Plain own) : plain(own) {}
  constexpr KindOf(const DataKind& kind) : plain(Plain::data), data(&kind) {}
  bool operator==(const KindOf&) const = default;

  Plain plain;
  const DataKind* data = nullptr;
};

/// A string that is typed, not read from a file.
extern const DataKind kText;
/// A string that is a file's text. As an output it is a line of JSON.
extern const DataKind kDocument;
/// An Array of pairs of whole numbers.
extern const DataKind kPairTable;

}  // namespace inspan
