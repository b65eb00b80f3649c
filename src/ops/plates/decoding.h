#pragma once

#include <array>
#include <bitset>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// From what a plate's characters may be to its text.

namespace inspan {

constexpr std::string_view kPlateSigns = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::size_t kMinSigns = 4;
constexpr std::size_t kMaxSigns = 12;

/// How likely a character is to be each sign.
using Probabilities = std::array<float, kPlateSigns.size()>;
using PlateReading = std::vector<Probabilities>;

/// The sum of several readings of one plate.
class Votes {
 public:
  void add(const PlateReading& reading, float weight);
  void add(const Votes& other);

  struct Tally {
    PlateReading sums;
    float weight = 0;
  };
  std::map<std::size_t, Tally> by_length;
};

struct DecodedText {
  std::string text;
  double confidence = 0;
};

class PlateFormats {
 public:
  /// Throws if one is malformed. With none, any text of a plate's length fits.
  explicit PlateFormats(std::string_view list);

  /// The likeliest text that fits, if any does.
  [[nodiscard]] std::optional<DecodedText> decode(const Votes& votes) const;
  [[nodiscard]] std::size_t min_signs() const;

  using Format = std::vector<std::bitset<kPlateSigns.size()>>;

 private:
  std::vector<Format> formats_;
};

}  // namespace inspan
