#pragma once

#include <optional>
#include <string>
#include <vector>

#include "structure/ensemble.h"

// The files of a call that takes many, and what its results call them.

namespace inspan {

struct NamedFile {
  Structure structure;
  std::string file;        ///< Its path, or an array's place among the inputs.
  bool was_named = false;  ///< By the caller, not found in a folder.

  /// Without the endings of structure files. Others stay, as they are a part of names like d1dy9.1.
  [[nodiscard]] std::string name() const;
};

/// Those that are given, and those in folders. Each file comes once, and `left_out` never.
std::vector<NamedFile> files_among(const std::vector<Structure>& given,
                                   const std::optional<std::string>& left_out, Job& job);

}  // namespace inspan
