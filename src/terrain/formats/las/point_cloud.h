#pragma once

#include <string>

#include "io/bytes.h"
#include "terrain/source.h"

namespace inspan {

/// The points of a LAS or LAZ file, which are read anew on each pass if they are too many to keep.
/// `path` is empty for bytes that are no file's. Warnings call it `name`.
SourcePtr open_point_cloud(Bytes file, std::string path, std::string name,
                           const ReadOptions& reading, Job& job,
                           std::function<void()> after_reading = {});

}  // namespace inspan
