#include "ops/plates/shapes.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/boxes.h"
#include "core/text.h"
#include "image/geometry.h"

namespace inspan {
namespace {

/// For each sign its forms, parted by /, and their strokes, parted by commas. A point is two
/// digits, x and y from 0 to 8; one after ~ is the control point of a curve.
constexpr std::array<std::string_view, kPlateSigns.size()> kForms = {
    "40 ~80 83 85 ~88 48 ~08 05 03 ~00 40 / 40 ~80 83 85 ~88 48 ~08 05 03 ~00 40 , 44 45 / 40 ~80 "
    "82 86 ~88 48 ~08 06 02 ~00 40",
    "12 50 58 / 21 50 58 / 31 50 58 / 01 40 48 , 08 88 / 12 40 48 , 18 78 / 40 48",
    "02 ~00 40 ~80 82 ~83 64 08 88 / 01 ~10 40 ~80 82 ~83 55 ~07 08 88 / 02 ~00 40 ~80 82 ~84 45 "
    "~06 08 88 / 12 ~10 40 ~80 82 ~84 55 08 88",
    "01 ~10 40 ~80 82 ~84 34 ~84 86 ~88 48 ~18 07 / 00 80 33 ~83 86 ~88 48 ~18 07",
    "68 60 06 86 / 50 06 86 , 63 68",
    "80 10 04 ~13 43 ~83 85 86 ~88 48 ~18 07",
    "71 ~60 40 ~00 04 06 ~08 48 ~88 86 85 ~83 43 ~03 05 / 60 ~02 06 ~08 48 ~88 86 85 ~83 43 ~03 05",
    "00 80 81 28 / 01 00 80 38",
    "40 ~80 82 ~84 44 ~04 06 ~08 48 ~88 86 ~84 44 ~04 02 ~00 40",
    "17 ~28 48 ~88 84 82 ~80 40 ~00 02 03 ~05 45 ~85 83 / 28 ~86 82 ~80 40 ~00 02 03 ~05 45 ~85 83",
    "08 40 88 , 16 76",
    "00 08 48 ~88 86 ~84 44 04 , 44 ~84 82 ~80 40 00",
    "82 ~80 40 ~00 03 05 ~08 48 ~88 86 / 81 ~70 50 ~00 04 ~08 58 ~78 87",
    "00 08 38 ~88 85 83 ~80 30 00 / 00 08 48 ~88 86 82 ~80 40 00",
    "80 00 08 88 , 04 74",
    "80 00 08 , 04 74",
    "82 ~80 40 ~00 03 05 ~08 48 ~88 86 84 44 / 81 ~70 50 ~00 04 ~08 58 87 84 54",
    "00 08 , 80 88 , 04 84",
    "40 48 / 00 80 , 40 48 , 08 88",
    "80 86 ~88 48 ~08 06 / 20 80 86 ~88 48 ~18 07 / 50 56 ~58 28 / 50 57 48 38 / 30 70 76 ~78 48 "
    "~28 17 / 60 66 "
    "~68 18 / 80 86 ~88 38 07",
    "00 08 , 80 05 , 33 88 / 00 08 , 80 14 88",
    "00 08 88",
    "08 00 45 80 88 / 08 00 48 80 88",
    "08 00 88 80",
    "40 ~80 83 85 ~88 48 ~08 05 03 ~00 40 / 40 ~80 82 86 ~88 48 ~08 06 02 ~00 40",
    "08 00 40 ~80 82 ~85 45 05",
    "40 ~80 83 84 ~87 47 ~07 04 03 ~00 40 , 56 88 / 40 ~80 83 84 ~87 47 ~07 04 03 ~00 40 , 57 68 / "
    "40 ~80 83 85 ~88 48 ~08 05 03 ~00 40 , 45 88",
    "08 00 40 ~80 82 ~84 44 04 , 44 88",
    "81 ~70 40 ~00 02 ~03 44 ~85 86 ~88 48 ~18 07",
    "00 80 , 40 48",
    "00 06 ~08 48 ~88 86 80",
    "00 48 80",
    "00 28 40 68 80 / 00 28 43 68 80",
    "00 88 , 80 08",
    "00 44 80 , 44 48",
    "00 80 81 07 08 88",
};

constexpr int kGlyphWidth = 20;  // Of a glyph, once it is scaled.
constexpr int kGlyphHeight = 28;
constexpr int kBorder = 2;
constexpr int kCell = 4;
constexpr int kDirections = 8;

/// Ink from 0 to 1.
struct GlyphBitmap {
  GlyphBitmap(int columns, int rows)
      : width(columns), height(rows), ink(static_cast<std::size_t>(columns * rows)) {}
  float& at(int x, int y) { return ink.data()[y * width + x]; }
  [[nodiscard]] float at(int x, int y) const { return ink.data()[y * width + x]; }

  /// Transposes it, and makes each new row a weighted sum of the old columns.
  template <class Weight>
  [[nodiscard]] GlyphBitmap mixed(int rows, const Weight& weight) const {
    GlyphBitmap result(height, rows);
    for (int row = 0; row < rows; ++row) {
      for (int x = 0; x < width; ++x) {
        const float share = weight(row, x);
        for (int y = 0; share > 1e-3F && y < height; ++y) result.at(y, row) += share * at(x, y);
      }
    }
    return result;
  }

  int width;
  int height;
  std::vector<float> ink;
};

/// Weights for GlyphBitmap::mixed: a bell around every `step`th column.
auto bell(float sigma, int step) {
  std::array<float, 8> heights{};
  for (std::size_t at = 0; at < heights.size(); ++at)
    heights.at(at) = std::exp(-static_cast<float>(at * at) / (2 * sigma * sigma));
  return [=](int row, int x) {
    const auto distance = static_cast<std::size_t>(std::abs(row * step + step / 2 - x));
    return distance < heights.size() ? heights[distance] : 0;
  };
}

/// The same to average the `from` columns after `first` into `to`, in the middle of `room`.
auto stretch(int first, int from, int to, int room) {
  return [=, step = static_cast<float>(from) / static_cast<float>(to)](int row, int x) {
    const int place = row - (room - to) / 2;
    const float begin = static_cast<float>(first - x) + static_cast<float>(place) * step;
    return place < 0 || place >= to ? 0
                                    : (std::min(begin + step, 1.0F) - std::max(begin, 0.0F)) / step;
  };
}

using Features = std::vector<float>;

/// How much outline runs each way in each part of the glyph, with a length of 1.
Features features_of(const GlyphBitmap& sheet) {
  Box inked;
  for (int at = 0; const float ink : sheet.ink) {
    const Box dot{at % sheet.width, at / sheet.width, 1, 1};
    if (ink > 0.5F) inked = is_empty(inked) ? dot : union_of(inked, dot);
    ++at;
  }
  if (inked.height == 0) return {};
  // All but narrow glyphs fill the width, so that condensed and wide faces look alike.
  const int width =
      std::clamp((4 * kGlyphWidth * inked.width / inked.height + 1) / 2, 2, kGlyphWidth);
  constexpr int kPaddedColumns = kGlyphWidth + 2 * kBorder;
  constexpr int kPaddedRows = kGlyphHeight + 2 * kBorder;
  const GlyphBitmap smooth =
      sheet.mixed(kPaddedColumns, stretch(inked.x, inked.width, width, kPaddedColumns))
          .mixed(kPaddedRows, stretch(inked.y, inked.height, kGlyphHeight, kPaddedRows))
          .mixed(kPaddedColumns, bell(0.8F, 1))
          .mixed(kPaddedRows, bell(0.8F, 1));
  const auto pool = bell(2.2F, kCell);
  Features features;
  for (int direction = 0; direction < kDirections; ++direction) {
    const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(direction) / kDirections;
    const float cosine = std::cos(angle);
    const float sine = std::sin(angle);
    GlyphBitmap outline(kPaddedColumns, kPaddedRows);
    for (int y = 1; y + 1 < kPaddedRows; ++y) {
      for (int x = 1; x + 1 < kPaddedColumns; ++x) {
        const float dx = smooth.at(x + 1, y) - smooth.at(x - 1, y);
        const float dy = smooth.at(x, y + 1) - smooth.at(x, y - 1);
        outline.at(x, y) =
            std::max(dx * cosine + dy * sine - std::sqrt((dx * dx + dy * dy) / 2), 0.0F);
      }
    }
    for (const float sum :
         outline.mixed(kPaddedColumns / kCell, pool).mixed(kPaddedRows / kCell, pool).ink)
      features.push_back(std::pow(sum, 0.6F));
  }
  const float length =
      std::sqrt(std::inner_product(features.begin(), features.end(), features.begin(), 1e-9F));
  for (float& one : features) one /= length;
  return features;
}

std::vector<Point> points_of(std::string_view stroke) {
  constexpr int kPieces = 6;
  std::vector<Point> points;
  std::optional<Point> control;
  for (const std::string_view word : split(stroke, ' ')) {
    const Point point{(word[word.size() - 2] - '0') / 8.0, (word.back() - '0') / 8.0};
    if (word[0] == '~') {
      control = point;
      continue;
    }
    const Point from = points.empty() ? point : points.back();
    for (int piece = 1; control && piece < kPieces; ++piece) {
      const double share = static_cast<double>(piece) / kPieces;
      points.push_back((1 - share) * (1 - share) * from + 2 * share * (1 - share) * *control +
                       share * share * point);
    }
    points.push_back(point);
    control.reset();
  }
  return points;
}

GlyphBitmap drawn(std::string_view form, double pen) {
  GlyphBitmap sheet(24, 36);
  const auto placed = [&](Point point) {
    return Point{point.x * (sheet.width - pen) + (pen - 1) / 2,
                 point.y * (sheet.height - pen) + (pen - 1) / 2};
  };
  for (const std::string_view stroke : split(form, ',')) {
    const std::vector<Point> points = points_of(stroke);
    for (std::size_t piece = 1; piece < points.size(); ++piece) {
      const Point from = placed(points[piece - 1]);
      const Point along = placed(points[piece]) - from;
      for (int y = 0; y < sheet.height; ++y) {
        for (int x = 0; x < sheet.width; ++x) {
          const Point offset = Point{static_cast<double>(x), static_cast<double>(y)} - from;
          const double distance = length_of(
              offset -
              std::clamp(inner(offset, along) / (inner(along, along) + 1e-9), 0.0, 1.0) * along);
          sheet.at(x, y) =
              std::max(sheet.at(x, y), static_cast<float>(std::min((pen + 1) / 2 - distance, 1.0)));
        }
      }
    }
  }
  return sheet;
}

std::vector<std::pair<std::size_t, Features>> all_forms() {
  std::vector<std::pair<std::size_t, Features>> forms;
  for (std::size_t sign = 0; sign < kForms.size(); ++sign) {
    for (const std::string_view form : split(kForms.at(sign), '/')) {
      for (const double pen : {4.0, 6.5}) forms.emplace_back(sign, features_of(drawn(form, pen)));
    }
  }
  return forms;
}

}  // namespace

Similarity similarity_of(const Array& glyph) {
  static const auto forms = all_forms();
  GlyphBitmap sheet(bounds_of(glyph).width, bounds_of(glyph).height);
  std::ranges::transform(glyph.values<std::uint8_t>(), sheet.ink.begin(),
                         [](std::uint8_t level) { return 1 - static_cast<float>(level) / 255; });
  const Features own = features_of(sheet);
  Similarity similarity{};
  for (const auto& [sign, form] : forms) {
    similarity.at(sign) = std::max(
        similarity.at(sign), std::transform_reduce(own.begin(), own.end(), form.begin(), 0.0F));
  }
  return similarity;
}

}  // namespace inspan
