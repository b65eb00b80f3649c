#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inspan/api.h"
#include "inspan/box.h"

namespace inspan {

struct Detection {
  Box box;
  /// A network's, from 0 to 1; or the best sum that one of a cascade's windows got in the last
  /// stage.
  double score = 0;
  std::int32_t votes = 1;  ///< How many of a cascade's windows were merged into it.
  std::string label{};     ///< A network's class. A track has only one.

  bool operator==(const Detection&) const = default;
};

/// What was found in one frame of a video.
struct DetectedFrame {
  std::int64_t index = 0;  ///< From 0, counting frames that were passed over too.
  double time = 0;         ///< Seconds from the video's start.
  std::vector<Detection> found{};
  bool cut = false;    ///< A new scene begins here.
  std::string file{};  ///< The image's name, if the video is a folder.
  /// Of a camera: the seconds for which it was lost, just before this frame.
  std::optional<double> gap{};
  bool has_labels = false;  ///< A network has searched it.
};

/// One object, from the first frame that showed it to the last.
struct Track {
  std::int64_t first_index = 0;
  std::int64_t last_index = 0;
  double first_time = 0;
  double last_time = 0;
  std::int64_t count = 0;  ///< Frames in which it was found.
  Detection best;          ///< With the most votes; among equals, the highest score.
  std::int64_t best_index = 0;
  double best_time = 0;
  /// From 0, in the order that they began, counting those too short to keep.
  std::int64_t number = 0;
  /// Set where tracks are announced: false when it starts, and true when it has ended.
  std::optional<bool> ended{};

  bool operator==(const Track&) const = default;
};

/// docs/video.md tells how these act.
struct TrackRules {
  double max_gap = 1;  ///< Seconds.
  std::int64_t min_length = 3;
  double min_overlap = 0.3;
};

/// Joins the boxes of frames into tracks. The tracks are the same in whatever order the frames are
/// added, and however often. For one thread at a time.
class INSPAN_API Tracker {
 public:
  explicit Tracker(TrackRules rules = {});

  /// A frame whose index was added or settled before is ignored.
  void add(DetectedFrame frame);
  /// Declares that no new frame will come below this index, which frees the frames that were kept.
  /// Returns the tracks that have ended.
  std::vector<Track> settle(std::int64_t below_index);
  /// Settles everything, and returns all the tracks that `settle` has not.
  std::vector<Track> finish();

  /// Internal. The latest box of each object that may yet be seen again, after the settled frames.
  [[nodiscard]] std::vector<Box> open_boxes() const;
  /// Internal. Their tracks so far, in the same order.
  [[nodiscard]] std::vector<Track> open_tracks() const;

  /// Internal. If it is set, only a box that it admits continues a track: the box's place in its
  /// frame.
  std::function<bool(const Track&, std::size_t box)> admits;

 private:
  struct Open {
    Track track;
    Box latest;
  };

  void advance(const DetectedFrame& frame, std::vector<Track>& ended);
  void close(std::size_t from, std::vector<Track>& ended);

  TrackRules rules_;
  std::map<std::int64_t, DetectedFrame> waiting_;
  std::int64_t settled_below_ = 0;
  std::int64_t previous_index_ = -1;
  std::int64_t begun_ = 0;
  std::vector<Open> open_;  // Oldest first.
};

/// By first frame, then by place: the order of DetectResult::tracks.
INSPAN_API void sort_tracks(std::vector<Track>& tracks);

}  // namespace inspan
