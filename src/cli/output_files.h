#pragma once

#include <string>

#include "cli/commands.h"
#include "core/files/staging.h"
#include "image/kinds.h"
#include "schema/call.h"

namespace inspan {

/// The files that a command was asked to write.
class OutputFiles {
 public:
  /// Throws if one has an unknown extension or cannot be written.
  OutputFiles(const Operation& operation, const OperationArguments& arguments);

  /// Throws if one is a file that the call reads or writes.
  void require_separate_from(const CallArguments& call) const;

  [[nodiscard]] const OutputPaths& pictures() const { return pictures_; }
  /// What --out names, unless that is a picture.
  [[nodiscard]] const Typed& main() const { return main_; }
  /// The output that goes to standard output, in place of the summary.
  [[nodiscard]] const Typed& printed() const { return printed_; }
  [[nodiscard]] bool empty() const { return pictures_.empty() && !main_ && !trace_ && !tracks_; }

  /// Stages them all. An image or an expression's value that
  /// went to a file is taken out of `outputs`, and so is any other that is large.
  void write(Values& outputs, const Result& result, StagedOutputs& staged, const Job& job) const;
  /// The trace and the tracks.
  void stage_extras(const Values& outputs, const Result& result, StagedOutputs& staged) const;

 private:
  [[nodiscard]] bool gives_value() const {
    return operation_.outputs[0].kind == Output::Kind::value;
  }
  [[nodiscard]] bool gives_image() const { return operation_.outputs[0].kind == kImage; }
  void place_main(const std::string& file, bool gives_table);
  void place_beside(const std::string& output, const std::string& file);
  /// For .npy, only the header.
  [[nodiscard]] std::string main_result(const Values& outputs, const Result& result,
                                        const Job& job) const;

  const Operation& operation_;
  OutputPaths pictures_;
  Typed main_;
  Typed printed_;
  Typed trace_;
  Typed tracks_;
};

}  // namespace inspan
