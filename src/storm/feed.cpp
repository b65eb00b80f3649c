#include "storm/feed.h"

#include <fmt/chrono.h>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/hash.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/grey.h"
#include "io/npy.h"
#include "report/json.h"
#include "storm/pipeline.h"
#include "storm/recording.h"
#include "video/formats/open.h"
#include "video/scene_cuts.h"
#include "video/search.h"

namespace inspan::storm {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kBeforeOpeningAgain(5);
constexpr std::size_t kLongestName = 80;

/// Its last part, and a digest of all that its results depend on, so that a journal is only ever
/// continued with the same frames and parameters.
std::string name_of(const std::string& source, const Setup& setup) {
  std::string facts = fmt::format("{}\n{}\n", setup.operation.name, source);
  std::error_code error;
  if (const auto changed = fs::last_write_time(source, error); !error) {
    facts += std::to_string(changed.time_since_epoch().count());
  }
  for (const auto& [key, value] : setup.parameters) {
    if (key != "workers") facts += fmt::format("\n{}={}", key, to_text(value));
  }
  std::string name = without_secrets(source);
  name.erase(name.find_last_not_of('/') + 1);
  name = name.substr(name.rfind('/') + 1, kLongestName);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  return name + "-" + sha256({facts}).substr(0, 12);
}

std::string time_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  return fmt::format("{:%Y%m%dT%H%M%S}-{:03}Z", fmt::gmtime(milliseconds / 1000),
                     milliseconds % 1000);
}

/// One pass through a source.
class Reading {
 public:
  Reading(const Feed& feed, const std::string& source, std::string name, Job& job)
      : feed_(feed), source_(source), name_(std::move(name)), job_(job) {}

  [[nodiscard]] fs::path spool() const {
    return feed_.settings.spool.empty() ? "" : feed_.settings.spool / name_;
  }

  void send_frames(FrameSource& frames) {
    FrameChoice choice{1, setting<std::int64_t>("stride").value_or(1),
                       setting<double>("start").value_or(0), setting<double>("end")};
    std::int64_t last_index = -1;
    std::string last;
    RecordingFiles(feed_.setup.out, name_).replay([&](const std::string& line) {
      last = line;
      ++turn_;
    });
    if (turn_ > 0) {  // The last frame is read again, to tell whether a cut follows it.
      const Json frame = parse_json(last, "the journal");
      last_index = frame.at("index");
      choice.start = frame.at("time");
    }
    if (!spool().empty()) require_folder(spool(), "--spool");

    const bool is_in_colour = needs_colour(feed_.setup);
    SceneCuts cuts(setting<double>("cut_threshold").value_or(1));
    const auto work = [&](const Frame& frame, const Array& image, std::size_t /*turn*/, Job& own) {
      Json facts = {{"index", frame.index}, {"time", frame.time}};
      if (!frame.file.empty()) facts["file"] = frame.file;
      const Array grey = visible_grey(image, own);
      return [&, facts, thumbnail = Thumbnail(grey),
              sent = is_in_colour ? visible(image) : grey]() mutable {
        facts["cut"] = cuts.begins_scene(thumbnail);
        if (frames.is_damaged) facts["damaged"] = true;
        if (facts["index"] > last_index) send(facts, &sent);
      };
    };
    const FrameCounts counts = process_frames(frames, choice, work, job_);
    warn_of(counts, job_);
    send_end({{"damaged", frames.is_damaged.load()}, {"dropped", counts.dropped}});
  }

  /// After the frames that were sent; if there are none, after whichever the reducer has.
  void send_end(Json facts) {
    facts["end"] = has_sent_ ? "in turn" : "now";
    facts["source"] = without_secrets(source_);
    send(facts, nullptr);
  }

 private:
  template <class Type>
  [[nodiscard]] std::optional<Type> setting(const char* key) const {
    return feed_.setup.operation.setting<Type>(feed_.setup.parameters, key);
  }

  void send(Json& facts, const Array* pixels) {
    facts["turn"] = turn_;
    facts["done"] =
        feed_.outbox.wait_for_room(name_, turn_, feed_.settings.pending, feed_.setup.options.stop);
    const std::vector<std::string> warnings = job_.result().warnings;
    for (; warned_ < warnings.size(); ++warned_) facts["warnings"].push_back(warnings[warned_]);
    Outbox::Letter letter{turn_, "", name_, dump(facts), spool()};
    if (pixels != nullptr && spool().empty()) {
      const std::string quoted = data_url_json("image/png", encode_image(*pixels, ".png"));
      letter.image = quoted.substr(1, quoted.size() - 2);
    } else if (pixels != nullptr) {
      letter.image = letter.spooled /= fmt::format("{}.npy", turn_);
      StagedFile(letter.spooled, npy_header(pixels->dtype(), pixels->shape()), StagedFile::Sync::no,
                 as_text(pixels->bytes()))
          .publish();
    }
    feed_.outbox.add(std::move(letter));
    ++turn_;
    has_sent_ = true;
  }

  const Feed& feed_;
  const std::string& source_;
  std::string name_;
  Job& job_;
  std::int64_t turn_ = 0;
  std::size_t warned_ = 0;
  bool has_sent_ = false;
};

/// The frames that a camera's last spout had on their way are gone with it.
void end_abandoned(const Feed& feed, const std::string& source, const std::string& name) {
  Job job(feed.setup.options);
  std::error_code error;
  for (fs::directory_iterator entry(feed.setup.out, error), end; entry != end;
       entry.increment(error)) {
    const std::string stem = entry->path().stem();
    if (entry->path().extension() != ".journal" || !stem.starts_with(name + "@")) continue;
    Reading(feed, source, stem, job)
        .send_end({{"error", "the spout was restarted, and its last frames are lost"}});
  }
}

/// Gives whether it is to be opened again. Opening it may show that it is a camera.
bool read_once(const Feed& feed, const std::string& source, const std::string& name,
               bool& is_camera) {
  bool has_opened = false;
  const Setup& setup = feed.setup;
  Job job(setup.options);
  std::optional<Reading> reading;
  if (!is_camera) reading.emplace(feed, source, name, job);
  if (reading && RecordingFiles(setup.out, name).is_finished()) {
    std::error_code ignored;
    if (!reading->spool().empty()) fs::remove_all(reading->spool(), ignored);
    return false;
  }
  try {
    Values arguments = setup.parameters;
    arguments["video"] = true;
    arguments["reconnect"] = 0.0;  // Each connection is a recording of its own.
    const ImageOrVideo opened = open_source(source, setup.operation, arguments, job);
    has_opened = true;
    if (std::holds_alternative<Array>(opened)) fail(ErrorCode::bad_input, "it is a still image");
    FrameSource& frames = *std::get<std::shared_ptr<FrameSource>>(opened);
    frames.is_live = setup.operation.setting<bool>(arguments, "live").value_or(frames.is_live);
    is_camera = is_camera || frames.is_live;
    if (is_camera) {
      reading.emplace(feed, source, name + "@" + time_now(), job);
    }
    reading->send_frames(frames);
  } catch (...) {
    const Error error = current_fault();
    if (!has_opened && is_url(source) && error.code() == ErrorCode::io_failure) {
      feed.storm.report(error.what());
      return true;  // It has not even said what it is.
    }
    // A full spool may recover; a damaged source does not.
    if (error.code() == ErrorCode::cancelled || (!is_camera && !is_callers_fault(error.code())))
      throw;
    feed.storm.report(error.what());
    if (reading) reading->send_end({{"error", error.what()}});
  }
  return is_camera;
}

}  // namespace

bool may_be_camera(const std::string& source, const Setup& setup) {
  return setup.operation.setting<bool>(setup.parameters, "live").value_or(is_url(source));
}

void Feed::read(const std::string& source) const {
  const std::string name = name_of(source, setup);
  if (may_be_camera(source, setup)) end_abandoned(*this, source, name);
  // Only opening it tells whether HTTP brings a file.
  bool is_camera = setup.operation.setting<bool>(setup.parameters, "live")
                       .value_or(is_url(source) && !source.starts_with("http"));
  while (read_once(*this, source, name, is_camera)) {
    std::mutex alone;
    std::unique_lock lock(alone);
    std::condition_variable_any().wait_for(lock, setup.options.stop, kBeforeOpeningAgain,
                                           [] { return false; });
    if (setup.options.stop.stop_requested()) return;
  }
}

}  // namespace inspan::storm
