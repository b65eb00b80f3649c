#pragma once

#include <optional>
#include <string>

#include "cli/batch_files.h"
#include "report/table.h"

namespace inspan {

/// What became of one of many files.
struct FileOutcome {
  Values outputs{};
  Result result{};
  double began = 0;  ///< Seconds into the whole run.
  std::optional<Error> error{};
};

/// Takes the files' outcomes in order, and prints and writes them as one result.
class BatchReport {
 public:
  BatchReport(const Operation& operation, const OperationArguments& arguments,
              const BatchFiles& files, Job& whole)
      : operation_(operation), arguments_(arguments), files_(files), whole_(whole) {}

  void add(const std::string& file, const FileOutcome& outcome);
  /// Gives the exit status.
  int finish();

 private:
  void add_rows(const std::string& file, const Values& outputs);
  [[nodiscard]] std::string whole_json(const Result& result) const;

  const Operation& operation_;
  const OperationArguments& arguments_;
  const BatchFiles& files_;
  Job& whole_;
  Table table_;
  std::vector<std::string> objects_;  // Of JSON.
  Profile profile_;
  std::size_t failed_ = 0;
  std::size_t without_rows_ = 0;
  bool is_partial_ = false;
  bool are_faults_the_callers_ = true;
};

}  // namespace inspan
