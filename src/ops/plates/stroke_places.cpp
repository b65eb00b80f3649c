#include "ops/plates/stroke_places.h"

#include <algorithm>
#include <numbers>

#include "core/boxes.h"
#include "image/pixels.h"
#include "image/transforms/resample.h"
#include "image/transforms/shrink.h"

namespace inspan {
namespace {

// In the pixels of one size of the image. Each size is the last over the root of two.
constexpr int kCellWidth = 4;
constexpr int kCellHeight = 2;
constexpr Size kWindow{44, 12};

// Scores. Half of real plates have 10 or more, and nineteen in twenty 6.5.
constexpr float kLeastScore = 2.5;
constexpr float kLikelyScore = 6.5;
constexpr float kSureScore = 9;
constexpr std::size_t kUsualPlaces = 8;
constexpr std::size_t kMostPlaces = 40;

struct ScoredPlace {
  Box box;
  float score;
};

/// Sums over cells, of which any box takes four lookups. They wrap, which leaves a box's right.
class CellSums {
 public:
  CellSums(int columns, int rows)
      : columns_(columns), rows_(rows), sums_(index(columns, rows) + 1, 0) {}

  void set_row(int row, std::span<const std::uint32_t> cells) {
    std::uint32_t left = 0;
    for (int column = 0; const std::uint32_t cell : cells) {
      ++column;
      sums_[index(column, row + 1)] = sums_[index(column, row)] + (left += cell);
    }
  }

  /// For a pixel, in so many cells around one. The box is moved to where it fits.
  [[nodiscard]] float mean(int column, int row, int width, int height) const {
    width = std::min(width, columns_);
    height = std::min(height, rows_);
    const int left = std::clamp(column - width / 2, 0, columns_ - width);
    const int top = std::clamp(row - height / 2, 0, rows_ - height);
    const std::uint32_t sum = sums_[index(left + width, top + height)] -
                              sums_[index(left, top + height)] - sums_[index(left + width, top)] +
                              sums_[index(left, top)];
    return static_cast<float>(sum) / static_cast<float>(width * height * kCellWidth * kCellHeight);
  }

 private:
  [[nodiscard]] std::size_t index(int column, int row) const {
    return static_cast<std::size_t>(row) * static_cast<std::size_t>(columns_ + 1) +
           static_cast<std::size_t>(column);
  }

  int columns_;
  int rows_;
  Buffer<std::uint32_t> sums_;
};

class StrokeMap {
 public:
  explicit StrokeMap(const Array& grey)
      : columns(bounds_of(grey).width / kCellWidth), rows(bounds_of(grey).height / kCellHeight) {
    const std::size_t width = grey.shape()[1];
    const auto cells = static_cast<std::size_t>(columns);
    std::array<std::vector<std::uint32_t>, 3> sums;
    sums.fill(std::vector<std::uint32_t>(cells));
    for (int row = 0; row < rows; ++row) {
      const std::uint8_t* upper =
          &grey.values<std::uint8_t>()[static_cast<std::size_t>(row) * kCellHeight * width];
      const std::uint8_t* lower = upper + width;
      const std::uint8_t* before = row > 0 ? upper - width : upper;
      for (std::size_t cell = 0; cell < cells; ++cell) {
        std::array<int, 3> own{};
        for (std::size_t x = cell * kCellWidth; x < (cell + 1) * kCellWidth; ++x) {
          const std::size_t left = x > 0 ? x - 1 : 0;
          own[0] += std::abs(upper[x] - upper[left]) + std::abs(lower[x] - lower[left]);
          own[1] += std::abs(upper[x] - before[x]) + std::abs(lower[x] - upper[x]);
          own[2] += upper[x] + lower[x];
        }
        for (std::size_t kind = 0; kind < own.size(); ++kind)
          sums[kind][cell] = static_cast<std::uint32_t>(own[kind]);
      }
      upright_.set_row(row, sums[0]);
      level_.set_row(row, sums[1]);
      light_.set_row(row, sums[2]);
    }
  }

  /// Of the window around a cell. The weights started as a logistic fit to photographs of cars.
  [[nodiscard]] float score(int x, int y) const {
    const float strokes = upright_.mean(x, y, 9, 5);
    if (strokes < 1) return 0;
    const float surroundings = upright_.mean(x, y, 31, 21);
    if (strokes < 1.2F * surroundings) return 0;
    const auto term = [](float weight, float mean) { return weight * std::log(mean + 1); };
    const auto of_both = [&](float of_less, float of_more, float one, float other) {
      return term(of_less, std::min(one, other)) + term(of_more, std::max(one, other));
    };
    const auto thirds = [&](const CellSums& sums) {
      return std::minmax(
          {sums.mean(x - 3, y, 3, 5), sums.mean(x, y, 3, 5), sums.mean(x + 3, y, 3, 5)});
    };
    const auto [darkest, lightest] = thirds(light_);
    return term(3.3F, strokes) + term(2.5F, thirds(upright_).first) - term(3.7F, surroundings) -
           term(1.8F, level_.mean(x, y, 9, 3)) +
           of_both(-0.7F, -1, upright_.mean(x, y - 5, 9, 3), upright_.mean(x, y + 5, 9, 3)) +
           of_both(0.65F, -0.85F, upright_.mean(x - 9, y, 3, 5), upright_.mean(x + 9, y, 3, 5)) +
           of_both(3, -0.7F, level_.mean(x, y - 4, 9, 3), level_.mean(x, y + 4, 9, 3)) -
           term(0.9F, lightest - darkest) + term(2.1F, light_.mean(x, y, 9, 5)) -
           term(2.1F, light_.mean(x, y, 31, 21));
  }

  int columns;
  int rows;

 private:
  CellSums upright_{columns, rows};  // Edges.
  CellSums level_{columns, rows};
  CellSums light_{columns, rows};
};

/// `scale` is from its pixels to those of the whole.
std::vector<ScoredPlace> places_in(const Array& grey, double scale) {
  const StrokeMap map(grey);
  std::vector<ScoredPlace> places;
  const auto whole = [&](int length) {
    return static_cast<std::int32_t>(std::lround(length * scale));
  };
  for (int y = 0; y < map.rows; ++y) {
    for (int x = 0; x < map.columns; ++x) {
      const float score = map.score(x, y);
      if (score < kLeastScore) continue;
      places.push_back({{whole(x * kCellWidth + (kCellWidth - kWindow.width) / 2),
                         whole(y * kCellHeight + (kCellHeight - kWindow.height) / 2),
                         whole(kWindow.width), whole(kWindow.height)},
                        score});
    }
  }
  return places;
}

Array by_root_of_two(const Array& grey, Job& job) {
  const PaddedGrey source(grey, bounds_of(grey));
  const auto shrunk = [](std::size_t length) {
    return static_cast<std::size_t>(std::lround(static_cast<double>(length) / std::numbers::sqrt2));
  };
  const std::size_t width = shrunk(source.width());
  const std::size_t height = shrunk(source.height());
  const std::size_t stride = round_up(width, Resampler::kRowGrain);
  Buffer<std::uint8_t> pixels(stride * height, 0);
  Resampler(job.simd())
      .resample(source, taps_for(source.width(), width), taps_for(source.height(), height),
                pixels.data(), stride);
  return cropped(std::move(pixels).into_array({height, stride}),
                 {0, 0, static_cast<std::int32_t>(width), static_cast<std::int32_t>(height)});
}

/// Drops those that overlap a better one of about their size.
std::vector<ScoredPlace> best_apart(std::vector<ScoredPlace> all) {
  std::ranges::stable_sort(all, std::greater(), &ScoredPlace::score);
  std::vector<ScoredPlace> kept;
  for (const ScoredPlace& one : all) {
    if (kept.size() >= (one.score >= kSureScore ? kMostPlaces : kUsualPlaces)) break;
    const auto covers = [&](const ScoredPlace& better) {
      const auto [small, large] = std::minmax({area_of(one.box), area_of(better.box)});
      return area_of(intersection(one.box, better.box)) >= 0.3 * small && large < 5 * small;
    };
    if (std::ranges::none_of(kept, covers)) kept.push_back(one);
  }
  return kept;
}

}  // namespace

PlatePlaces stroke_places(const Array& grey, const Box& region, Job& job) {
  const ProfileScope scope(job.profiler(), "strokes");
  const auto has_room = [](const Array& image) {
    return bounds_of(image).width >= kWindow.width && bounds_of(image).height >= kWindow.height;
  };
  std::vector<Array> sizes = {cropped(grey, region)};
  if (!has_room(sizes[0])) return {};
  sizes.push_back(by_root_of_two(sizes[0], job));
  while (has_room(sizes.back())) sizes.push_back(downscaled(sizes[sizes.size() - 2], 2, job));
  sizes.pop_back();

  std::vector<std::vector<ScoredPlace>> found(sizes.size());
  job.parallel_for(sizes.size(), 1, [&](Range one) {
    found[one.begin] = places_in(sizes[one.begin], std::exp2(static_cast<double>(one.begin) / 2));
  });
  std::vector<ScoredPlace> all;
  for (const std::vector<ScoredPlace>& own : found) all.insert(all.end(), own.begin(), own.end());
  PlatePlaces places;
  for (const auto& [box, score] : best_apart(std::move(all)))
    places.at(score >= kLikelyScore ? 0 : 1)
        .push_back({region.x + box.x, region.y + box.y, box.width, box.height});
  return places;
}

}  // namespace inspan
