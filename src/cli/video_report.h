#pragma once

#include <optional>

#include "cli/commands.h"
#include "cli/output_files.h"
#include "cli/terminal.h"
#include "core/files/staging.h"
#include "report/record_writer.h"
#include "report/table.h"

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

  /// What was found in each of a folder's images, and then the tracks.
  [[nodiscard]] std::string for_people(Values outputs) const;

  /// Publishes all that is staged.
  void finish(const Values& outputs, const Result& result);

 private:
  static constexpr std::size_t kMostRowsOfFolder = 10'000;

  void show(const std::string& text);
  void note_images(const Records& frames);

  const Operation& operation_;
  const OutputFiles& files_;
  StagedOutputs& staged_;
  ProgressBar& bar_;
  std::optional<RecordWriter> printed_frames_;
  std::optional<RecordWriter> printed_tracks_;
  std::optional<RecordWriter> written_frames_;
  Table found_{kMostRowsOfFolder};
  std::size_t images_ = 0;
  std::size_t empty_images_ = 0;
  StagedFile* main_ = nullptr;
};

}  // namespace inspan
