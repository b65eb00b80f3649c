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
#include "inspan/run.h"

namespace inspan {

/// docs/reference.md gives each field's meaning and range.
struct PlatesParameters {
  std::string formats{};  ///< With commas between them, such as "@@##@@@,@###@@##".
  double min_confidence = 0.3;
  bool negative = false;
  std::optional<std::variant<std::string, Cascade>> cascade{};
  std::optional<Box> roi{};

  // For a video.
  std::optional<std::int64_t> workers{};
  std::int64_t stride = 1;
  double start = 0;
  std::optional<double> end{};
  std::optional<bool> live{};
  bool video = false;
  double frame_rate = 25;
  double max_gap = 1;
  std::int64_t min_length = 2;
  double cut_threshold = 0.35;

  // For an image, each of these asks for the output of the same name. A video has
  // PlateVideoOutputs.
  bool picture = false;
  bool crops = false;

  std::optional<std::string> ca_file{};
  double reconnect = 60;
  std::optional<bool> announce{};
  std::string reader = "auto";
  std::int64_t quality = 60;
  std::optional<Size> picture_size{};
};

struct Plate {
  Box box;
  std::string text;  ///< Capitals and digits.
  double confidence = 0;
};

/// What one frame of a video shows by itself.
struct PlateFrame {
  std::int64_t index = 0;
  double time = 0;
  std::vector<Plate> plates{};
  std::string file{};
  std::optional<double> gap{};  ///< As in DetectedFrame.
};

/// One plate, from the first frame that showed it to the last.
struct PlateTrack {
  Plate plate;  ///< The text that its frames vote for, and its box in the clearest of them.
  double first_time = 0;
  double last_time = 0;
  double best_time = 0;
  std::int64_t count = 0;
  std::int64_t number = 0;  ///< As in Track, as is the next.
  std::optional<bool> ended{};
};

/// As VideoOutputs is for detect.
struct PlateVideoOutputs {
  std::filesystem::path picture{};
  std::filesystem::path crops{};
  std::function<void(const PlateFrame&)> on_frame{};
  std::function<void(const PlateTrack&)> on_track{};
};

struct PlatesResult : Result {
  std::vector<Plate> plates;  ///< Of an image, the surest first. Of a video, one for each track.
  Array picture;
  std::optional<std::vector<Array>> crops;

  // For a video.
  std::optional<std::vector<PlateFrame>> frames;
  std::optional<std::vector<PlateTrack>> tracks;
  std::optional<bool> complete;
  std::optional<std::int64_t> processed;
  std::optional<std::int64_t> dropped;

  std::string reader;  ///< Which one read them: "network" or "tesseract".
};

/// Finds and reads licence plates, with the model "plates" or else with Tesseract. An array of four
/// axes is a video.
INSPAN_API PlatesResult plates(const Array& image, const PlatesParameters& parameters = {},
                               const RunOptions& options = {});

/// The same for a file, a pipe, a folder of images or a stream's URL.
INSPAN_API PlatesResult plates(const std::string& source, const PlatesParameters& parameters = {},
                               const RunOptions& options = {},
                               const PlateVideoOutputs& outputs = {});

}  // namespace inspan
