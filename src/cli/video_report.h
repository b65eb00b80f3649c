#pragma once

#include <optional>

#include "cli/commands.h"
#include "cli/output_files.h"
#include "cli/terminal.h"
#include "core/files/staging.h"
#include "report/record_writer.h"

namespace inspan {

/// Prints and writes a video's frames as they come, so that none is kept.
class VideoReport {
 public:
  /// Throws if the main result's extension does not suit a video.
  VideoReport(const Operation& operation, const OperationArguments& arguments,
              const OutputFiles& files, StagedOutputs& staged, ProgressBar& bar);
  VideoReport(const VideoReport&) = delete;
  VideoReport& operator=(const VideoReport&) = delete;
  ~VideoReport() = default;

  /// They refer to this.
  RecordHooks hooks();
  /// Whether standard output is taken, and so gets no table.
  [[nodiscard]] bool is_printed() const { return printed_frames_ || printed_tracks_; }

  /// Publishes all that is staged.
  void finish(const Values& outputs, const Result& result);

 private:
  void show(const std::string& text);

  const Operation& operation_;
  const OutputFiles& files_;
  StagedOutputs& staged_;
  ProgressBar& bar_;
  std::optional<RecordWriter> printed_frames_;
  std::optional<RecordWriter> printed_tracks_;
  std::optional<RecordWriter> written_frames_;
  StagedFile* main_ = nullptr;
};

}  // namespace inspan
