// The bolt that searches frames.

#include <atomic>

#include "core/fail.h"
#include "image/formats/files.h"
#include "image/grey.h"
#include "io/base64.h"
#include "report/json.h"
#include "schedule/placement/device_choice.h"
#include "storm/bolt.h"
#include "storm/pipeline.h"

namespace inspan::storm {
namespace {

constexpr std::string_view kBase64Mark = ";base64,";

Array image_at(std::string_view place, Job& job) {
  const std::size_t mark =
      place.starts_with("data:") ? place.find(kBase64Mark) : std::string_view::npos;
  if (mark == std::string_view::npos) return load_image_file(place, job);
  const std::optional<std::string> bytes = from_base64(place.substr(mark + kBase64Mark.size()));
  if (!bytes) fail(ErrorCode::bad_input, "the data URL is not base64");
  return load_image(*bytes, "the data URL", job);
}

void search_frame(const Search& search, Tuple& tuple, std::size_t turn, Job& job) {
  const Array image8 = visible(image_at(tuple.image, job));
  try {
    search(image8, tuple.frame, turn, job);
  } catch (const Error& error) {
    // The spout would replay it for ever, to the same end.
    if (!is_callers_fault(error.code()) || !tuple.frame.contains("turn")) throw;
    tuple.frame["error"] = error.what();
  }
  for (const std::string& warning : job.result().warnings)
    tuple.frame["warnings"].push_back(warning);
}

}  // namespace

void run_searcher(const Setup& setup, Stage stage) {
  const Search search = search_of(setup, stage);
  Multilang storm;
  const Job whole(setup.options);
  choose_devices(whole);
  const std::int64_t workers =
      setup.operation.setting<std::int64_t>(setup.parameters, "workers").value_or(whole.threads());
  RunOptions one_frame = setup.options;
  one_frame.threads = 1;
  std::atomic<std::size_t> turns{0};

  serve_tuples(storm, static_cast<std::size_t>(workers), [&](Tuple& tuple) {
    if (needs_image(stage, tuple.frame)) {
      Job job(one_frame);
      job.set_operation(setup.operation.name);
      search_frame(search, tuple, turns++, job);
    }
    if (tuple.image.starts_with("data:") && !tuple.frame.contains("places")) tuple.image.clear();
    storm.send({{"command", "emit"},
                {"anchors", Json::array({tuple.id})},
                {"need_task_ids", false},
                {"tuple", Json::array({std::move(tuple.image), tuple.video, dump(tuple.frame)})}});
    storm.command("ack", tuple.id);
  });
}

}  // namespace inspan::storm
