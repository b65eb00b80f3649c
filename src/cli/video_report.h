#pragma once

#include <optional>

#include "cli/commands.h"
#include "cli/output_files.h"
#include "cli/terminal.h"
#include "core/files.h"
#include "io/record_writer.h"
#include "ops/video/footage.h"

namespace inspan {

/// Prints and writes a video's frames as they come, so that none is kept.
class VideoReport {
 public:
  /// Throws if the main result's extension does not suit a video.
  VideoReport(const Operation& operation, const OperationArguments& arguments,
              const OutputFiles& files, ProgressBar& bar);
  VideoReport(const VideoReport&) = delete;
  VideoReport& operator=(const VideoReport&) = delete;
  ~VideoReport() = default;

  /// They refer to this.
  Footage hooks();
  /// Whether standard output is taken, and so gets no table.
  [[nodiscard]] bool is_printed() const { return printed_frames_ || printed_tracks_; }

  void finish(const Values& outputs, const Result& result);

 private:
  void show(const std::string& text);

  const Operation& operation_;
  const OutputFiles& files_;
  ProgressBar& bar_;
  std::optional<RecordWriter> printed_frames_;
  std::optional<RecordWriter> printed_tracks_;
  std::optional<RecordWriter> written_frames_;
  std::optional<StagedFile> main_;
};

}  // namespace inspan
