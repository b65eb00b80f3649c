#pragma once

#include <vector>

#include "core/files/staging.h"
#include "schema/operation.h"

namespace inspan {

/// A call as a front end gathers it. Call runs it here, and CallForm sends it to a server.
struct CallArguments {
  Values values{};  ///< What needs no reading.
  std::vector<Source> sources{};
  OutputPaths paths{};

  /// Throws if a file that the call writes, or one of `written`, is another or is read.
  void require_separate_files(const Operation& operation,
                              std::vector<std::filesystem::path> written = {}) const;
};

/// One run of an operation from sources to files. Every front end loads its inputs through this.
class Call {
 public:
  /// Loads the sources. Throws first if a file could not be written. The job and `staged` must
  /// outlive it.
  Call(const Operation& operation, CallArguments arguments, StagedOutputs& staged, Job& job);

  /// With the sources loaded.
  [[nodiscard]] const Values& arguments() const { return arguments_.values; }

  /// Asks for one more output as a file, whose format may depend on what was loaded.
  void add_path(const std::string& output, std::filesystem::path path);

  /// The hooks are called only if the input is a stream. It runs once.
  Values run(const RecordHooks& hooks = {});
  /// Stages the outputs that were asked for as files, and takes them out of `outputs`. Objects that
  /// are left become arrays.
  void stage(Values& outputs);

 private:
  void load(const std::string& name, const DataKind& kind, const std::vector<Source>& sources);
  void require_writable_paths() const;

  const Operation& operation_;
  CallArguments arguments_;
  StagedOutputs& staged_;
  Job& job_;
  bool is_streaming_ = false;
};

/// Throws unless the output's file, or its folder, could be written.
void require_writable(const Output& output, const std::filesystem::path& path);

/// Makes an Array of each output that is an Object.
void convert_to_arrays(const Operation& operation, Values& outputs, Job& job);

}  // namespace inspan
