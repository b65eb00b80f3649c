#pragma once

#include <string>
#include <string_view>

#include "schema/operation.h"

namespace inspan {

/// Turns one output's records into the text of a file, a few at a time.
class RecordWriter {
 public:
  /// .json, .jsonl, .csv or .tsv.
  static bool knows(std::string_view extension);

  RecordWriter(const Output& described, std::string_view extension);

  [[nodiscard]] std::string add(const Records& records);
  /// In JSON the records are an object's first member, and those of the object `rest` follow.
  [[nodiscard]] std::string finish(std::string_view rest = "{}") const;

 private:
  [[nodiscard]] std::string opening(const Values& first) const;
  [[nodiscard]] char separator() const { return extension_ == ".csv" ? ',' : '\t'; }

  const Output& described_;
  std::string extension_;
  bool has_begun_ = false;
};

}  // namespace inspan
