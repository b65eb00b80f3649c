#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/commands.h"

namespace inspan {

/// The files that a command was asked to write.
class OutputFiles {
 public:
  /// Throws if one has an unknown extension, cannot be written, or is an input or another output.
  OutputFiles(const Operation& operation, const OperationArguments& arguments);

  /// Sets the flags that ask for the outputs which the files need.
  void request(Values& arguments) const;

  /// Writes all or none. The outputs that went to files are taken out of `outputs`.
  void write(Values& outputs, const Result& result) const;

 private:
  struct File {
    std::filesystem::path path;
    std::string output;
  };

  [[nodiscard]] bool gives_value() const {
    return operation_.outputs[0].kind == Output::Kind::value;
  }
  /// For .npy, only the header.
  [[nodiscard]] std::string main_result(const Values& outputs, const Result& result) const;
  void check_paths(const OperationArguments& arguments) const;

  const Operation& operation_;
  std::vector<File> arrays_;
  Typed main_;
  Typed trace_;
};

}  // namespace inspan
