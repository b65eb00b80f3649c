#include "ops/plates/decoding.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

using Format = PlateFormats::Format;
using Signs = Format::value_type;

constexpr std::size_t kMaxFormats = 1000;
constexpr double kChanceOfStray = 0.15;  // That a bolt or a frame was read as a character.

struct Confusables {
  char one;
  char other;
  float share;  ///< Of the chance of one, that the other has at least.
};

constexpr std::array<Confusables, 11> kConfusables = {{{'0', 'O', 0.9F},
                                                       {'1', 'I', 0.7F},
                                                       {'0', 'D', 0.3F},
                                                       {'O', 'D', 0.3F},
                                                       {'0', 'Q', 0.2F},
                                                       {'5', 'S', 0.5F},
                                                       {'8', 'B', 0.4F},
                                                       {'2', 'Z', 0.4F},
                                                       {'6', 'G', 0.3F},
                                                       {'4', 'A', 0.2F},
                                                       {'7', 'Z', 0.2F}}};

[[noreturn]] void reject(std::string_view format, std::string_view cause) {
  fail(ErrorCode::invalid_argument,
       "the format {} {}; write @ for a letter, # for a digit, ? for either, and [ABC] or [A-H] "
       "for one of those",
       quote(format), cause);
}

std::size_t number_of(char sign, std::string_view format) {
  const std::size_t number =
      kPlateSigns.find(static_cast<char>(std::toupper(static_cast<unsigned char>(sign))));
  if (number == std::string_view::npos) reject(format, "has a sign that no plate is read with");
  return number;
}

Signs set_of(std::string_view listed, std::string_view format) {
  Signs signs;
  while (!listed.empty()) {
    const bool is_range = listed.size() >= 3 && listed[1] == '-';
    const std::size_t first = number_of(listed[0], format);
    const std::size_t last = number_of(listed[is_range ? 2 : 0], format);
    if (last < first) reject(format, "has a range that runs backwards");
    for (std::size_t sign = first; sign <= last; ++sign) signs.set(sign);
    listed.remove_prefix(is_range ? 3 : 1);
  }
  if (signs.none()) reject(format, "has empty brackets");
  return signs;
}

Format parse_format(std::string_view text) {
  Format format;
  for (std::size_t at = 0; at < text.size() && format.size() <= kMaxSigns; ++at) {
    std::string_view listed = text.substr(at, 1);
    if (listed == " " || listed == "-") continue;
    if (listed == "[") {
      const std::size_t end = text.find(']', at);
      if (end == std::string_view::npos) reject(text, "lacks a ]");
      listed = text.substr(at + 1, end - at - 1);
      at = end;
    }
    format.push_back(set_of(listed == "@"   ? "A-Z"
                            : listed == "#" ? "0-9"
                            : listed == "?" ? "0-Z"
                                            : listed,
                            text));
  }
  if (format.size() < 3 || format.size() > kMaxSigns)
    reject(text, fmt::format("must have 3 to {} characters", kMaxSigns));
  return format;
}

/// The likeliest of the allowed signs, and its chance.
std::pair<char, double> best_of(const Probabilities& sums, float weight, const Signs& allowed) {
  Probabilities probabilities = sums;
  for (const auto [one, other, share] : kConfusables) {
    const std::size_t first = kPlateSigns.find(one);
    const std::size_t second = kPlateSigns.find(other);
    // What the format rules out goes to the sign that looks like it.
    if (!allowed[second]) probabilities.at(first) += share * sums.at(second);
    if (!allowed[first]) probabilities.at(second) += share * sums.at(first);
  }
  std::pair<char, double> best{'?', -1};
  for (std::size_t sign = 0; sign < probabilities.size(); ++sign) {
    if (allowed[sign] && probabilities.at(sign) / weight > best.second)
      best = {kPlateSigns[sign], std::min(probabilities.at(sign) / weight, 1.0F)};
  }
  return best;
}

/// The reading has as many characters as the format, or one more, at `stray`.
DecodedText spelt(const Votes::Tally& tally, const Format& format, std::size_t stray) {
  DecodedText decoded{"", stray < tally.sums.size() ? kChanceOfStray : 1};
  for (std::size_t at = 0; at < format.size(); ++at) {
    const auto [sign, chance] =
        best_of(tally.sums[at < stray ? at : at + 1], tally.weight, format[at]);
    decoded.text += sign;
    decoded.confidence *= chance;
  }
  return decoded;
}

void add_to(Votes::Tally& tally, const PlateReading& reading, float factor, float weight) {
  tally.sums.resize(reading.size());
  tally.weight += weight;
  for (std::size_t at = 0; at < reading.size(); ++at) {
    for (std::size_t sign = 0; sign < kPlateSigns.size(); ++sign)
      tally.sums[at].at(sign) += factor * reading[at].at(sign);
  }
}

}  // namespace

void Votes::add(const PlateReading& reading, float weight) {
  add_to(by_length[reading.size()], reading, weight, weight);
}

void Votes::add(const Votes& other) {
  for (const auto& [length, tally] : other.by_length)
    add_to(by_length[length], tally.sums, 1, tally.weight);
}

PlateFormats::PlateFormats(std::string_view list) {
  for (const std::string_view text : split(list, ',')) {
    if (formats_.size() == kMaxFormats)
      fail(ErrorCode::too_large, "there are more than {} formats", kMaxFormats);
    if (!text.empty()) formats_.push_back(parse_format(text));
  }
  if (!formats_.empty()) return;
  for (std::size_t length = kMinSigns; length <= kMaxSigns; ++length)
    formats_.emplace_back(length, Signs().set());
}

std::size_t PlateFormats::min_signs() const {
  return std::ranges::min(formats_, {}, &Format::size).size();
}

std::optional<DecodedText> PlateFormats::decode(const Votes& votes) const {
  float total = 0;
  for (const auto& [length, tally] : votes.by_length) total += tally.weight;
  DecodedText best;
  double best_rank = 0;
  for (const auto& [length, tally] : votes.by_length) {
    for (const Format& format : formats_) {
      if (format.size() != length && format.size() + 1 != length) continue;
      const bool is_whole = format.size() == length;
      // A stray character is only looked for where the format gives a reason to.
      if (!is_whole && std::ranges::count(formats_, length, &Format::size) > 0 && format[0].all())
        continue;
      for (const std::size_t stray :
           is_whole ? std::vector{length} : std::vector<std::size_t>{0, length - 1}) {
        DecodedText decoded = spelt(tally, format, stray);
        decoded.confidence *= tally.weight / total;
        // A length's share counts twice, or a lone reading would win for having none to differ
        // from.
        const double rank = decoded.confidence * tally.weight;
        if (rank <= best_rank) continue;
        best = decoded;
        best_rank = rank;
      }
    }
  }
  if (best.text.empty()) return std::nullopt;
  // The product of so many chances would be low for a plate that is nearly sure.
  best.confidence = std::sqrt(best.confidence);
  return best;
}

}  // namespace inspan
