#pragma once

#include <memory>

#include "storm/commands.h"
#include "storm/multilang.h"
#include "video/video_input.h"

// The stages of detect and plates, with what passes between them as members of a frame's JSON.

namespace inspan::storm {

/// Any thread may call it.
using Search = std::function<void(const Array& image8, Json& frame, std::size_t turn, Job&)>;

/// Throws if the parameters do not fit, or the operation has no such stage.
Search search_of(const Setup& setup, Stage stage);
/// Whether a network may see the frames. Otherwise they travel in grey.
bool needs_colour(const Setup& setup);
/// Whether that stage must see the frame's pixels.
bool needs_image(Stage stage, const Json& frame);

/// Takes one video's frames in order. Its records go to the hooks, which must outlive it.
struct Reduction {
  std::function<void(const Json& frame)> add;
  /// The outputs that concern the whole video.
  std::function<Values()> finish;
};
Reduction reduction_of(const Setup& setup, const VideoInput& hooks, Job& job);

}  // namespace inspan::storm
