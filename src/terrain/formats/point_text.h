#pragma once

#include <functional>
#include <memory>
#include <string>

#include "io/byte_source.h"
#include "terrain/source.h"

namespace inspan {

/// Points in CSV or XYZ, which are parsed anew on each pass if they are too many to keep.
/// Errors begin with `name`.
SourcePtr open_point_text(std::function<std::unique_ptr<ByteSource>()> open, std::string name,
                          const ReadOptions& reading);

}  // namespace inspan
