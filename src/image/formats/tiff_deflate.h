#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/job.h"

// libtiff stops inflating when a strip or tile is full. So it misses the checksum that would show
// damage, and with libdeflate it leaves the end of a padded strip unwritten.

namespace inspan {

class TiffFile;

/// Call it before reading a directory's pixels. Throws if they are damaged, and returns whether the
/// last strip may be padded. `after_reading` is called now and then, on any thread.
bool check_deflated_blocks(const TiffFile& file, Job& job,
                           const std::function<void()>& after_reading = {});

/// The same for a TIFF that another library will read, of its first image and its masks. Gives a
/// copy without the padding, if there is any.
std::optional<std::string> mended_tiff(std::string_view contents, Job& job,
                                       const std::function<void()>& after_reading = {});

}  // namespace inspan
