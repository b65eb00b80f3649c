#pragma once

#include <optional>
#include <string>
#include <vector>

#include "terrain/source.h"

namespace inspan {

/// What points brought with them, for a result that goes to no file.
struct AttributeColumns {
  /// Reads them.
  AttributeColumns(const TerrainSource& points, Job& job);

  /// An object of JSON with a list for each attribute; nothing if there are none.
  std::optional<std::string> json;
  /// The values of the attribute that is most like a name, if any is.
  std::optional<std::vector<std::string>> names;
};

}  // namespace inspan
