#pragma once

#include "core/fail.h"
#include "video/frame_pool.h"

namespace inspan {

constexpr const char* kPicturesNeedNames =
    "for a video, picture, blurred and crops are only written to files, and need their names";

inline void warn_of(const FrameCounts& counts, Job& job) {
  if (counts.processed == 0) job.warn("no readable frame lies in the chosen range of time");
  if (counts.dropped > 0) {
    job.warn(fmt::format("{} frames of the live source were dropped to keep up", counts.dropped));
  }
}

/// Whether tracks are announced when they start.
template <class Parameters>
bool announces(const VideoInput& video, const Parameters& parameters) {
  return parameters.announce.value_or(video.source != nullptr &&
                                      parameters.live.value_or(video.source->is_live));
}

/// Works through the frames that VideoDescription's parameters choose. `finish` then gives the
/// result, which gets the counts.
template <class Parameters, class Finish>
auto search_video(const VideoInput& video, const Parameters& parameters, const FrameWork& work,
                  const Finish& finish, Job& job) {
  if (parameters.end && *parameters.end <= parameters.start) {
    fail(ErrorCode::invalid_argument, "end ({}) must be after start ({})", *parameters.end,
         parameters.start);
  }
  if ((parameters.picture && !video.on_picture) || (parameters.crops && !video.on_crops)) {
    fail(ErrorCode::invalid_argument, kPicturesNeedNames);
  }
  if (parameters.live) video.source->is_live = *parameters.live;
  const FrameChoice choice{static_cast<std::size_t>(parameters.workers.value_or(job.threads())),
                           parameters.stride, parameters.start, parameters.end,
                           video.on_blurred != nullptr};
  const FrameCounts counts = process_frames(*video.source, choice, work, job);

  auto result = finish();
  result.complete = !video.source->is_damaged;
  result.processed = counts.processed;
  result.dropped = counts.dropped;
  warn_of(counts, job);
  if (video.on_end) video.on_end();
  return result;
}

}  // namespace inspan
