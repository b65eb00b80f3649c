#include "cli/video_report.h"

#include "core/fail.h"
#include "core/text.h"
#include "report/json.h"
#include "report/summary.h"

namespace inspan {

VideoReport::VideoReport(const Operation& operation, const OperationArguments& arguments,
                         const OutputFiles& files, StagedOutputs& staged, ProgressBar& bar)
    : operation_(operation), files_(files), staged_(staged), bar_(bar) {
  const Output& frames = operation.output("frames");
  if (arguments.json || arguments.json_lines) {
    printed_frames_.emplace(frames, arguments.json ? ".json" : ".jsonl");
  }
  if (arguments.tracks == "-") printed_tracks_.emplace(operation.output("tracks"), ".jsonl");
  const Typed& main = files.main();
  if (!main) return;
  if (!RecordWriter::knows(extension_of(*main))) {
    fail(ErrorCode::invalid_argument,
         "cannot write {}: for a video, the extension for --out must be .json, .jsonl, .csv, .tsv "
         "or a video's",
         quote(*main));
  }
  written_frames_.emplace(frames, extension_of(*main));
  main_ = &staged.add_file(*main);
}

void VideoReport::show(const std::string& text) {
  bar_.give_way();
  print(text);
}

void VideoReport::note_images(const Records& frames) {
  for (std::size_t at = 0; at < frames.size(); ++at) {
    const Values frame = frames.at(at);
    const auto* file = std::get_if<std::string>(&frame.at("file"));
    if (file == nullptr) return;
    std::vector<Column> columns = columns_of(operation_.output("frames").fields, frame);
    std::erase_if(columns, [](const Column& column) { return column.table_width == 0; });
    found_.add(columns, rows_of(columns), *file);
    ++images_;
    if (rows_of(columns) == 0) ++empty_images_;
  }
}

std::string VideoReport::for_people(Values outputs) const {
  if (images_ == 0) return table_for_people(operation_, outputs);
  for (auto& [name, value] : outputs) {
    const auto* records = std::get_if<std::shared_ptr<const Records>>(&value);
    if (records != nullptr && (*records)->size() == 0) value = {};
  }
  std::vector<std::string> lines = found_.lines_for_people();
  lines.push_back(fmt::format("found: {}, in {} of {} images", found_.rows(),
                              images_ - empty_images_, images_));
  return join(lines, "\n") + "\n" + table_for_people(operation_, outputs);
}

RecordHooks VideoReport::hooks() {
  RecordHooks hooks;
  hooks["frames"] = [this](const Records& frames) {
    if (printed_frames_) show(printed_frames_->add(frames));
    if (written_frames_) main_->append(written_frames_->add(frames));
    if (!is_printed()) note_images(frames);
  };
  hooks["tracks"] = [this](const Records& tracks) {
    if (printed_tracks_) show(printed_tracks_->add(tracks));
  };
  return hooks;
}

void VideoReport::finish(const Values& outputs, const Result& result) {
  const std::string rest = result_json(operation_, outputs, result);
  if (written_frames_) {
    main_->append(written_frames_->finish(rest));
  }
  files_.stage_extras(outputs, result, staged_);
  staged_.publish();
  if (printed_frames_) print(printed_frames_->finish(rest));
}

}  // namespace inspan
