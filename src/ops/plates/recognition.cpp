#include "ops/plates/recognition.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/memory/buffer.h"
#include "ops/plates/tesseract.h"

namespace inspan {
namespace {

using Glyphs = std::vector<Characters::Glyph>;

constexpr float kUnreadChance = 0.03F;  // Of a sign that Tesseract did not name.
constexpr float kWeightOfShape = 45;    // In the exponent, for a likeness from 0 to 1.
constexpr std::size_t kDigits = 10;

Array typeset(const Glyphs& glyphs) {
  constexpr std::size_t kEnds = 14;
  const std::size_t rows = glyphs[0].pixels.shape()[0];
  std::size_t width = 2 * kEnds;
  for (const auto& glyph : glyphs) width += glyph.pixels.shape()[1];
  Buffer<std::uint8_t> line(width * rows, 255);
  std::size_t left = kEnds;
  for (const auto& glyph : glyphs) {
    const std::size_t own = glyph.pixels.shape()[1];
    for (std::size_t y = 0; y < rows; ++y)
      std::copy_n(&glyph.pixels.values<std::uint8_t>()[y * own], own, &line[y * width + left]);
    left += own;
  }
  return std::move(line).into_array({rows, width});
}

std::size_t likeliest(const Probabilities& probabilities) {
  return static_cast<std::size_t>(std::ranges::max_element(probabilities) - probabilities.begin());
}

/// O and I look like 0 and 1, and many countries do not issue them. So they are taken for digits,
/// unless their width or their neighbours speak against it.
void settle_confusables(const Glyphs& glyphs, PlateReading& reading) {
  const auto sign_at = [&](std::size_t at) { return kPlateSigns[likeliest(reading[at])]; };
  const auto width_at = [&](std::size_t at) {
    return static_cast<double>(glyphs[at].pixels.shape()[1]);
  };
  double digit_width = 0;
  for (std::size_t at = 0; at < reading.size(); ++at) {
    if (sign_at(at) >= '2' && sign_at(at) <= '9') digit_width = std::max(digit_width, width_at(at));
  }
  const auto is_letter = [&](std::size_t at) {
    return likeliest(reading[at]) >= kDigits && sign_at(at) != 'O' && sign_at(at) != 'I';
  };
  for (std::size_t at = 0; at < reading.size(); ++at) {
    const bool has_left = at > 0 && !glyphs[at].begins_group;
    const bool has_right = at + 1 < reading.size() && !glyphs[at + 1].begins_group;
    const bool is_among_letters = (has_left || has_right) && (!has_left || is_letter(at - 1)) &&
                                  (!has_right || is_letter(at + 1));
    const bool is_wide =
        digit_width > 0 && width_at(at) > (is_among_letters ? 1.06 : 1.14) * digit_width;
    const Similarity& similarity = glyphs[at].similarity;
    const bool has_flag = similarity[1] > similarity[kPlateSigns.find('I')];
    for (const auto& [digit, letter, holds] :
         {std::tuple{'0', 'O', is_wide || (is_among_letters && has_left && has_right)},
          {'1', 'I', is_among_letters && !has_flag}}) {
      float& chosen = reading[at].at(kPlateSigns.find(holds ? letter : digit));
      chosen += std::exchange(reading[at].at(kPlateSigns.find(holds ? digit : letter)), 0);
    }
  }
}

}  // namespace

Votes recognised(const Characters& characters) {
  const Glyphs& glyphs = characters.glyphs;
  // Tesseract expects words, and bends a character towards those before it. So it reads both ways.
  const PlateReading forwards = read_line(typeset(glyphs));
  PlateReading backwards = read_line(typeset({glyphs.rbegin(), glyphs.rend()}));
  std::ranges::reverse(backwards);

  PlateReading reading(glyphs.size());
  for (std::size_t at = 0; at < glyphs.size(); ++at) {
    const auto named = [&](const PlateReading& by, std::size_t sign) {
      return by.size() == glyphs.size() ? by[at].at(sign) / 2 : 0;
    };
    Probabilities& probabilities = reading[at];
    for (std::size_t sign = 0; sign < probabilities.size(); ++sign) {
      probabilities.at(sign) = (kUnreadChance + named(forwards, sign) + named(backwards, sign)) *
                               std::exp(kWeightOfShape * (glyphs[at].similarity.at(sign) - 1));
    }
    // What is left over is the chance that it is no character at all.
    const float total =
        std::accumulate(probabilities.begin(), probabilities.end(),
                        std::exp(kWeightOfShape * (Characters::kMinSimilarity - 1)));
    for (float& chance : probabilities) chance /= total;
  }
  settle_confusables(glyphs, reading);

  Votes votes;
  // Tesseract can part characters that have run together.
  const bool has_clump = std::ranges::any_of(glyphs, &Characters::Glyph::is_clump);
  const bool finds_more = has_clump && forwards.size() > glyphs.size();
  votes.add(reading, finds_more ? 0.1F : 1);
  if (finds_more) votes.add(forwards, 1);
  return votes;
}

}  // namespace inspan
