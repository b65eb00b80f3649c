#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/commands.h"

namespace inspan {

/// The inputs of a run on many files, and where the outputs of each go.
class BatchFiles {
 public:
  struct Item {
    std::string input;
    /// Of its outputs within their folders: its own, with an extension that can be written.
    std::filesystem::path name{};
    std::filesystem::path stem{};  ///< For the images of a list. No two items share it.
  };

  /// Throws if an output is no folder, or would replace an input or another output.
  BatchFiles(const Operation& operation, const OperationArguments& arguments, Job& job);

  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  /// By output. Each has a file for each input, or several if the output is a list.
  [[nodiscard]] const OutputPaths& folders() const { return folders_; }
  /// The one file for all results, if --out names one.
  [[nodiscard]] const Typed& table() const { return table_; }

 private:
  void name_items();
  void require_separate_files(const Operation& operation,
                              const OperationArguments& arguments) const;

  std::vector<Item> items_;
  OutputPaths folders_;
  Typed table_;
};

}  // namespace inspan
