#pragma once

#include "video/formats/ffmpeg_version.h"

// This folder is compiled once for each major version of FFmpeg, with `ffmpeg` defined as a name of
// that version's own. FfmpegVersion describes the functions.

namespace inspan::ffmpeg {

FfmpegVersion version();

std::shared_ptr<FrameSource> open_reader(std::unique_ptr<ByteSource> bytes, const std::string& url,
                                         const VideoOpening& opening, Job& job);
std::unique_ptr<VideoWriter> open_writer(const std::filesystem::path& file, StagedOutputs& staged,
                                         FrameSource& source, const VideoWriting& writing,
                                         Job& job);

}  // namespace inspan::ffmpeg
