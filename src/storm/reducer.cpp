// The bolt that puts each video's frames in order, and writes them and their tracks.

#include <map>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/text.h"
#include "io/json.h"
#include "report/json.h"
#include "report/record_writer.h"
#include "storm/bolt.h"
#include "storm/pipeline.h"
#include "storm/recording.h"
#include "video/video_input.h"

namespace inspan::storm {
namespace {

/// Beyond any spout's `pending`.
constexpr std::size_t kMaxEarlyFrames = 100'000;

/// One video. All that it knows follows from its journal, so it can be dropped and made again.
class Recording {
 public:
  Recording(const Setup& setup, RecordingFiles files)
      : operation_(setup.operation),
        files_(std::move(files)),
        journal_(files_.journal),
        frames_(files_.frames),
        tracks_(files_.tracks),
        hooks_{nullptr, writer_to(frames_, "frames"), writer_to(tracks_, "tracks")},
        reduction_(reduction_of(setup, hooks_, job_)) {
    journal_.add(std::string(kJournalHeading) + "\n");
    files_.replay(
        [&](const std::string& line) { reduce(parse_json(line, quote(files_.journal.native()))); });
  }

  /// A frame that comes early waits without its ack, so that it is replayed if this process dies.
  /// Gives the tuples that are now on the disk.
  std::vector<Json> take(const Tuple& tuple) {
    const std::int64_t turn =
        tuple.frame.value("end", "") == "now" ? next_ : tuple.frame.at("turn").get<std::int64_t>();
    if (turn < next_) return {tuple.id};
    if (tuple.frame.value<std::int64_t>("done", 0) > next_) {
      fail(ErrorCode::io_failure, "{} has lost frames; every node must see the same folder",
           quote(files_.journal.native()));
    }
    if (early_.size() == kMaxEarlyFrames) {
      fail(ErrorCode::too_large, "{} frames are waiting for that of turn {}", early_.size(), next_);
    }
    Early& waiting = early_[turn];
    waiting.frame = tuple.frame;
    waiting.ids.push_back(tuple.id);

    std::vector<Json> done;
    while (!early_.empty() && (is_finished || early_.begin()->first == next_)) {
      const Early first = std::move(early_.extract(early_.begin()).mapped());
      done.insert(done.end(), first.ids.begin(), first.ids.end());
      if (!is_finished) first.frame.contains("end") ? finish(first.frame) : reduce(first.frame);
    }
    if (!done.empty()) journal_.sync();
    return done;
  }

  bool is_finished = false;

 private:
  struct Early {
    Json frame = Json::object();
    std::vector<Json> ids{};
  };

  std::function<void(const Records&)> writer_to(GrowingFile& file, const char* output) const {
    return [&file, &described = operation_.output(output)](const Records& records) {
      file.add(RecordWriter(described, ".jsonl").add(records));
    };
  }

  void note_faults(const Json& frame) {
    for (const Json& warning : frame.value("warnings", Json::array())) job_.warn(warning);
    if (frame.contains("error")) job_.warn(frame["error"]);
    is_complete_ = is_complete_ && !frame.contains("error") && !frame.value("damaged", false);
  }

  void reduce(const Json& frame) {
    note_faults(frame);
    if (!frame.contains("error")) {
      reduction_.add(frame);
      ++processed_;
    }
    journal_.add(dump(frame) + "\n");
    ++next_;
  }

  void finish(const Json& end) {
    note_faults(end);
    Values outputs = reduction_.finish();
    outputs.insert({{"complete", is_complete_},
                    {"processed", processed_},
                    {"dropped", end.value<std::int64_t>("dropped", 0)}});
    for (const Output& output : operation_.outputs) outputs.try_emplace(output.name);
    frames_.sync();
    tracks_.sync();
    const std::string rest = result_json(operation_, outputs, job_.result()).substr(1);
    StagedFile(files_.result,
               fmt::format("{{\"source\":{},{}\n", json_string(end.value("source", "")), rest))
        .publish();
    std::error_code ignored;
    std::filesystem::remove(files_.journal, ignored);
    is_finished = true;
  }

  const Operation& operation_;
  RecordingFiles files_;
  GrowingFile journal_;
  GrowingFile frames_;
  GrowingFile tracks_;
  VideoInput hooks_;
  Job job_;
  Reduction reduction_;
  std::int64_t next_ = 0;
  std::int64_t processed_ = 0;
  bool is_complete_ = true;
  std::map<std::int64_t, Early> early_;
};

}  // namespace

void run_reducer(const Setup& setup) {
  require_folder(setup.out, "--out");
  Job trial;
  reduction_of(setup, {}, trial);  // So that a wrong parameter stops it here.
  Multilang storm;
  std::map<std::string, Recording> open;
  serve_tuples(storm, 1, [&](Tuple& tuple) {
    const RecordingFiles files(setup.out, tuple.video);
    if (!open.contains(tuple.video) && files.is_finished()) return storm.command("ack", tuple.id);
    Recording& recording = open.try_emplace(tuple.video, setup, files).first->second;
    try {
      for (const Json& id : recording.take(tuple)) storm.command("ack", id);
    } catch (...) {
      open.erase(tuple.video);  // The tuples that it held time out, and come again.
      throw;
    }
    if (recording.is_finished) open.erase(tuple.video);
  });
}

}  // namespace inspan::storm
