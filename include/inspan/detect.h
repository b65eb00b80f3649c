#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "inspan/array.h"
#include "inspan/box.h"
#include "inspan/cascade.h"
#include "inspan/neural_model.h"
#include "inspan/run.h"
#include "inspan/tracks.h"

namespace inspan {

/// docs/reference.md gives each field's meaning and range.
struct DetectParameters {
  /// A name or file, as Cascade::load takes it, or a loaded one. With neither this nor `model`, it
  /// is the cascade "face"; or the model "face", if `blurred` is asked for.
  std::optional<std::variant<std::string, Cascade>> cascade{};
  double scale = 1.1;
  std::int64_t neighbors = 3;
  std::optional<Size> min_size{};
  std::optional<Size> max_size{};
  std::optional<Box> roi{};
  bool equalize = false;

  // For a video.
  std::optional<std::int64_t> workers{};
  std::int64_t stride = 1;
  double start = 0;
  std::optional<double> end{};
  std::optional<bool> live{};
  bool video = false;
  double frame_rate = 25;
  double max_gap = TrackRules().max_gap;
  std::int64_t min_length = TrackRules().min_length;
  double min_overlap = TrackRules().min_overlap;
  double cut_threshold = 0.35;

  // For an image, each of these asks for the output of the same name. A video has VideoOutputs.
  bool picture = false;
  bool blurred = false;
  bool crops = false;

  std::optional<std::string> ca_file{};
  double reconnect = 60;
  std::optional<bool> announce{};

  // For a network.
  /// A name or file, as NeuralModel::load takes it, or a loaded one.
  std::optional<std::variant<std::string, NeuralModel>> model{};
  std::optional<double> min_score{};
  std::string classes{};  ///< With commas between them, as is the next.
  std::string class_names{};
  std::optional<bool> turned{};

  // For `blurred`.
  std::string mask = "blur";
  std::optional<double> margin{};
  std::int64_t quality = 60;
  bool sound = true;
  std::optional<Size> picture_size{};
};

/// Where a video's results go while it runs. An empty path asks for nothing.
struct VideoOutputs {
  std::filesystem::path picture{};  ///< The video with its boxes drawn.
  std::filesystem::path blurred{};  ///< The video with what was found blurred.
  std::filesystem::path crops{};    ///< A new or empty folder, for an image of each box.
  /// Called on the calling thread, in order. What they throw ends the run. Given `on_frame`,
  /// the result has no `frames`, so that memory stays flat.
  std::function<void(const DetectedFrame&)> on_frame{};
  std::function<void(const Track&)> on_track{};
};

struct DetectResult : Result {
  // For an image.
  Array boxes;   ///< int32, a row of x, y, width, height for each object; the best first.
  Array scores;  ///< float64, one for each box.
  Array votes;   ///< int32, one for each box.
  Array picture;
  Array blurred;
  std::optional<std::vector<Array>> crops;

  // For a video.
  std::optional<std::vector<DetectedFrame>> frames;
  std::optional<std::vector<Track>> tracks;
  std::optional<bool> complete;  ///< False if it is damaged; a warning then says how.
  std::optional<std::int64_t> processed;
  std::optional<std::int64_t> dropped;

  /// For an image that a network has searched: each box's class.
  std::optional<std::vector<std::string>> labels;
};

/// Finds objects. A cascade's boxes are those of OpenCV 4's detectMultiScale, on every device and
/// split. An array of four axes is a video: frames, rows, columns, channels.
INSPAN_API DetectResult detect(const Array& image, const DetectParameters& parameters = {},
                               const RunOptions& options = {});

/// The same for a video: a file, a pipe, a folder of images or a stream's URL. A file that holds a
/// still image is read as that image.
INSPAN_API DetectResult detect(const std::string& source, const DetectParameters& parameters = {},
                               const RunOptions& options = {}, const VideoOutputs& outputs = {});

}  // namespace inspan
