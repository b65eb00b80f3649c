#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "video/video_input.h"

// Opens an operation's input of the kind image_or_video. The contents tell which it is. The
// arguments are the operation's parameters; the job must outlive a video.

namespace inspan {

using ImageOrVideo = std::variant<Array, std::shared_ptr<FrameSource>>;

/// Such a file begins as an image does.
bool is_mjpeg_name(const std::string& file);
/// Whether open_contents would give an image.
bool is_still_image(std::string_view contents, const Operation& operation, const Values& arguments);

/// A file, a pipe, a folder or a URL.
ImageOrVideo open_source(const std::string& source, const Operation& operation,
                         const Values& arguments, Job& job);

/// The contents of a file, which must outlive a video.
ImageOrVideo open_contents(std::string_view contents, const std::string& name,
                           const Operation& operation, const Values& arguments, Job& job);

/// An array of four axes is a video.
ImageOrVideo open_array(const Array& array, const Operation& operation, const Values& arguments);

}  // namespace inspan
