#pragma once

#include "neural/network.h"
#include "ops/plates/decoding.h"
#include "ops/plates/text_finder.h"

namespace inspan {

/// What the recogniser saw at each step along a line. O counts as 0 and I as 1, as on a plate the
/// shapes seldom tell.
class Transcription {
 public:
  struct Step {
    Probabilities signs{};
    float blank = 0;      ///< No sign: a gap, a hyphen, an emblem.
    float small = 0;      ///< That it is a small letter.
    float is_letter = 0;  ///< That it is an O or an I, not a 0 or a 1.
  };

  explicit Transcription(std::vector<Step> steps);

  /// The likeliest sign at each step, without repeats and blanks.
  [[nodiscard]] const std::string& text() const { return text_; }
  /// The chances of each of its characters, with O and I apart again.
  [[nodiscard]] PlateReading reading() const;
  [[nodiscard]] std::size_t small_letters() const;
  /// That the line says this text: the sum over its alignments (CTC).
  [[nodiscard]] double chance_of(std::string_view text) const;

 private:
  std::vector<Step> steps_;
  std::string text_;
  std::vector<std::size_t> peaks_;  // Each character's surest step.
};

/// PP-OCR's recogniser, held to the signs of a plate. Any thread may call it.
class TextRecogniser {
 public:
  /// Throws unless the network lists its characters.
  explicit TextRecogniser(std::shared_ptr<Network> network);

  /// Of the parallelogram with these sides, which it sees `stretch` times as wide.
  [[nodiscard]] Transcription read(const Array& image8, Point centre, Point width, Point height,
                                   double stretch, Job& job) const;

 private:
  std::shared_ptr<Network> network_;
  /// For each sign, the network's class of it and of its small letter.
  std::array<std::array<std::size_t, 2>, kPlateSigns.size()> classes_{};
};

}  // namespace inspan
