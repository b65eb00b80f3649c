#pragma once

#include <filesystem>
#include <memory>

#include "video/video_input.h"

namespace inspan {

/// A folder's images, in the order of their names, with numbers by value: 2.png before 10.png.
std::shared_ptr<FrameSource> open_folder(const std::filesystem::path& folder, double frame_rate,
                                         Job& job);

}  // namespace inspan
