// Cascades, the tracker, and what it takes to cut a video into segments.

#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "conversions.h"
#include "image/cascade/cascade.h"
#include "ops/detect/detect.h"
#include "ops/detect/in_video.h"
#include "video/formats/open.h"

namespace inspan {
namespace {

using Seen = std::tuple<std::array<std::int32_t, 4>, double, std::int32_t, std::string>;

Cascade load_cascade(bool is_name, const nb::bytes& given) {
  const std::string_view bytes = view_of(given);
  const ReleasedGil released;
  return is_name ? Cascade::load(std::string(bytes)) : parse_cascade(bytes, "cascade");
}

void add_frame(Tracker& tracker, std::int64_t index, double time, const std::vector<Seen>& seen,
               bool cut) {
  DetectedFrame frame{.index = index, .time = time, .cut = cut};
  frame.found.reserve(seen.size());
  for (const auto& [sides, score, votes, label] : seen) {
    frame.found.push_back({{sides[0], sides[1], sides[2], sides[3]}, score, votes, label});
  }
  tracker.add(std::move(frame));
}

nb::list track_list(std::vector<Track> tracks) {
  return to_python(detect_operation().output("tracks"), RecordsOf<Track>(std::move(tracks)));
}

/// Its seconds, or 0 if they are not known or it is an image, and its frames a second.
std::pair<double, double> measure_video(const nb::bytes& source, double frame_rate) {
  const std::string name(view_of(source));
  const ReleasedGil released;
  Job job;
  const ImageOrVideo opened =
      open_source(name, detect_operation(), {{"frame_rate", frame_rate}}, job);
  const auto* video = std::get_if<std::shared_ptr<FrameSource>>(&opened);
  if (video == nullptr) return {0, frame_rate};
  return {(*video)->duration, (*video)->frame_rate};
}

}  // namespace

void bind_detection(nb::module_& module) {
  module.def("measure_video", measure_video, nb::arg("source"), nb::arg("frame_rate"));
  module.def("is_cascade_file",
             [](const nb::bytes& name) { return is_cascade_file(std::string(view_of(name))); });
  nb::class_<Cascade>(module, "Cascade")
      .def("__init__",
           [](Cascade* self, bool is_name, const nb::bytes& given) {
             new (self) Cascade(load_cascade(is_name, given));
           })
      .def_prop_ro("window", [](const Cascade& self) {
        return std::pair(self.window().width, self.window().height);
      });
  nb::class_<Tracker>(module, "Tracker")
      .def("__init__",
           [](Tracker* self, double max_gap, std::int64_t min_length, double min_overlap) {
             new (self) Tracker({max_gap, min_length, min_overlap});
           })
      .def("add", add_frame)
      .def("settle",
           [](Tracker& self, std::int64_t below) { return track_list(self.settle(below)); })
      .def("finish", [](Tracker& self) { return track_list(self.finish()); });
}

}  // namespace inspan
