#pragma once

#include "core/job.h"
#include "image/formats/tiff_file.h"

namespace inspan {

/// Call it before reading a directory's pixels. libtiff stops inflating when a strip or tile is
/// full, and so misses the checksum that would show damage.
void check_deflated_blocks(const TiffFile& file, Job& job);

}  // namespace inspan
