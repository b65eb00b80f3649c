// The bolt that searches frames.

#include <atomic>

#include "core/fail.h"
#include "io/images.h"
#include "io/json.h"
#include "ops/image/grey.h"
#include "schedule/device_choice.h"
#include "storm/bolt.h"
#include "storm/pipeline.h"

namespace inspan::storm {
namespace {

constexpr std::string_view kBase64Mark = ";base64,";

std::string from_base64(std::string_view text) {
  static constexpr auto kValues = [] {
    std::array<std::int8_t, 256> values{};
    values.fill(-1);
    for (std::int8_t value = 0; const char digit : kBase64Digits)
      values.at(static_cast<std::uint8_t>(digit)) = value++;
    return values;
  }();
  text = text.substr(0, text.find_last_not_of('=') + 1);
  std::string bytes;
  bytes.reserve(text.size() / 4 * 3 + 2);
  unsigned bits = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::int8_t value = kValues[static_cast<std::uint8_t>(text[at])];
    if (value < 0) fail(ErrorCode::bad_input, "the data URL is not base64");
    bits = bits << 6U | static_cast<unsigned>(value);
    if (at % 4 != 0) bytes += static_cast<char>(bits >> (6 - at % 4 * 2));
  }
  return bytes;
}

Array image_at(std::string_view place, Job& job) {
  const std::size_t mark =
      place.starts_with("data:") ? place.find(kBase64Mark) : std::string_view::npos;
  if (mark == std::string_view::npos) return load_image_file(place, job);
  return load_image(from_base64(place.substr(mark + kBase64Mark.size())), "the data URL", job);
}

void search_frame(const Search& search, Tuple& tuple, std::size_t turn, Job& job) {
  const Array grey = visible_grey(image_at(tuple.image, job), job);
  try {
    search(grey, tuple.frame, turn, job);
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
    storm.send(
        {{"command", "emit"},
         {"anchors", Tree::array({tuple.id})},
         {"need_task_ids", false},
         {"tuple", Tree::array({std::move(tuple.image), tuple.video, text_of(tuple.frame)})}});
    storm.command("ack", tuple.id);
  });
}

}  // namespace inspan::storm
