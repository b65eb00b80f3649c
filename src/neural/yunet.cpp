// Faces, by YuNet: in tiles, at each size and perhaps at each angle.

#include <algorithm>
#include <deque>
#include <numbers>

#include "core/boxes.h"
#include "core/fail.h"
#include "image/transforms/shrink.h"
#include "neural/detector.h"
#include "neural/tensor.h"

namespace inspan {
namespace {

constexpr std::array kStrides = {8, 16, 32};
constexpr int kGrain = 32;  // Of the network's input.
/// It finds faces of 10 to 300 pixels, so each size of the image is a quarter of the last.
constexpr int kLargestFace = 300;
constexpr std::size_t kShrinking = 4;
/// A tile's working memory then stays near the cache. A face that is too large for the overlap is
/// whole at the next size.
constexpr int kLongestTile = 800;
constexpr int kTileOverlap = 64;

/// It finds faces that lean by 30 degrees.
constexpr std::array kOtherAngles = {90, -50, 135, -90, 180, 50, -135};
constexpr double kMostTurnedPixels = 1e6;
/// The further searches would multiply the false faces.
constexpr float kLeastTurnedScore = 0.75F;

struct Tile {
  const Array* image;
  double scale;  ///< From its pixels to those of the whole image.
  ImageView view;
  Box inner;  ///< Of the view. A face that reaches beyond it is cut by a neighbouring tile.
  bool is_turned;
};

struct TileSpan {
  int first;
  int length;
  int inner_first;
  int inner_end;
};

std::vector<TileSpan> spans_of(int length) {
  constexpr int kFar = 1 << 20;
  const int count = std::max(1, (length - kTileOverlap - 1) / (kLongestTile - kTileOverlap) + 1);
  const int own = ((length + (count - 1) * kTileOverlap - 1) / count / kGrain + 1) * kGrain;
  std::vector<TileSpan> spans;
  spans.reserve(static_cast<std::size_t>(count));
  for (int at = 0; at < count; ++at)
    spans.push_back({count > 1 ? (length - own) * at / (count - 1) : 0, own, at > 0 ? 2 : -kFar,
                     at + 1 < count ? own - 2 : kFar});
  return spans;
}

/// Of the image turned by the angle, with `step` of its pixels to one.
void add_tiles(const Array& image, double scale, int degrees, double step,
               std::vector<Tile>& tiles) {
  const Box bounds = bounds_of(image);
  const double angle = degrees * std::numbers::pi / 180;
  const Point across = step * Point{std::cos(angle), std::sin(angle)};
  const Point down{-across.y, across.x};
  const auto extent = [&](Point along) {
    return std::ceil((std::abs(along.x) * bounds.width + std::abs(along.y) * bounds.height) /
                     (step * step));
  };
  const Point origin =
      0.5 * (Point{static_cast<double>(bounds.width), static_cast<double>(bounds.height)} -
             extent(across) * across - extent(down) * down);
  for (const TileSpan& rows : spans_of(static_cast<int>(extent(down)))) {
    for (const TileSpan& columns : spans_of(static_cast<int>(extent(across)))) {
      tiles.push_back({&image,
                       scale,
                       {origin + columns.first * across + rows.first * down,
                        across,
                        down,
                        {columns.length, rows.length}},
                       {columns.inner_first, rows.inner_first,
                        columns.inner_end - columns.inner_first, rows.inner_end - rows.inner_first},
                       degrees != 0});
    }
  }
}

/// A film's frames take turns at the other angles, at a small size. What is found is hidden in the
/// frames between too.
void add_glance(const Array& image, std::size_t turn, std::vector<Tile>& tiles) {
  const double area = area_of(bounds_of(image));
  const double pixels = std::max(160'000.0, area / 6);
  add_tiles(image, 1, kOtherAngles.at(turn % kOtherAngles.size()),
            std::max(1.0, std::sqrt(area / pixels)), tiles);
}

class YunetDetector final : public NetworkDetector {
 public:
  YunetDetector(std::shared_ptr<Network> network, const DetectParameters& parameters)
      : NetworkDetector(parameters, {"face"}, 0.3),
        network_(std::move(network)),
        // A face that is missed costs more than a patch that is blurred in vain.
        min_score_(
            static_cast<float>(parameters.min_score.value_or(parameters.blurred ? 0.4 : 0.6))) {
    for (const int stride : kStrides) {
      for (const char* part : {"cls", "obj", "bbox"})
        outputs_.push_back(fmt::format("{}_{}", part, stride));
    }
  }

 private:
  std::vector<Candidate> candidates(const Array& image8, Job& job,
                                    std::optional<std::size_t> turn) override {
    std::deque<Array> sizes = {image8};
    std::vector<Tile> tiles = tiles_of(sizes, job);
    if (turn && parameters().blurred && !parameters().turned) add_glance(image8, *turn, tiles);
    std::vector<std::vector<Candidate>> found(tiles.size());
    job.parallel_for(tiles.size(), 1,
                     [&](Range one) { found[one.begin] = search(tiles[one.begin], job); });
    std::vector<Candidate> all;
    for (const std::vector<Candidate>& own : found) all.insert(all.end(), own.begin(), own.end());
    return all;
  }

  /// Adds the smaller sizes of the image, which the tiles refer to.
  std::vector<Tile> tiles_of(std::deque<Array>& sizes, Job& job) const {
    constexpr int kEasyFace = 24;  // Pixels.
    const Size least = parameters().min_size.value_or(Size());
    std::vector<Tile> tiles;
    for (double scale = 1;; scale *= kShrinking) {
      const Box bounds = bounds_of(sizes.back());
      const int shorter = std::min(bounds.width, bounds.height);
      const bool is_last =
          shorter < static_cast<int>(kShrinking) ||
          (shorter <= kLargestFace && std::max(bounds.width, bounds.height) <= kLongestTile);
      if (is_last || std::min(least.width, least.height) < kEasyFace * scale * kShrinking) {
        add_tiles(sizes.back(), scale, 0, 1, tiles);
        const double step = std::max(1.0, std::sqrt(area_of(bounds) / kMostTurnedPixels));
        for (const int degrees : kOtherAngles) {
          if (parameters().turned.value_or(false) && step < kShrinking - 1)
            add_tiles(sizes.back(), scale, degrees, step, tiles);
        }
      }
      if (is_last) return tiles;
      sizes.push_back(downscaled(sizes.back(), kShrinking, job));
    }
  }

  /// Whether it is still a face when it is seen alone, and small. `centre` and `side` are in the
  /// tile.
  bool is_confirmed(const Tile& tile, Point centre, double side, Job& job) const {
    constexpr int kLook = 96;
    const ImageView& view = tile.view;
    const double width = 2.5 * side;
    const Tile look{tile.image,
                    1,
                    ImageView::around(view.in_image(centre), width * view.across, width * view.down,
                                      {kLook, kLook}),
                    {0, 0, kLook, kLook},
                    false};
    return std::ranges::any_of(search(look, job), [&](const Candidate& one) {
      return one.score >= kLeastTurnedScore &&
             length_of(one.centre - view.in_image(centre)) < side * length_of(view.across) / 4;
    });
  }

  std::vector<Candidate> search(const Tile& tile, Job& job) const {
    const ImageView& view = tile.view;
    const std::vector<Array> outputs =
        network_->run(tensor_of(*tile.image, view, {.is_bgr = true, .fill = 0}), outputs_, job);
    const float least = tile.is_turned ? std::max(min_score_, kLeastTurnedScore) : min_score_;
    std::vector<Candidate> found;
    for (std::size_t level = 0; level < kStrides.size(); ++level) {
      const int stride = kStrides.at(level);
      const auto columns = static_cast<std::size_t>(view.size.width / stride);
      const std::size_t cells = columns * static_cast<std::size_t>(view.size.height / stride);
      const auto classes = outputs[3 * level].values<float>();
      const auto objects = outputs[3 * level + 1].values<float>();
      const auto boxes = outputs[3 * level + 2].values<float>();
      if (classes.size() != cells || objects.size() != cells || boxes.size() != 4 * cells)
        fail(ErrorCode::bad_input, "{} has the names of YuNet's outputs, but not their shapes",
             network_->name());
      for (std::size_t cell = 0; cell < cells; ++cell) {
        if (classes[cell] * objects[cell] < least * least) continue;
        const std::span box = boxes.subspan(4 * cell, 4);
        const std::size_t row = cell / columns;
        const Point centre = stride * Point{static_cast<double>(cell % columns) + box[0],
                                            static_cast<double>(row) + box[1]};
        const Point size = stride * Point{std::exp(box[2]), std::exp(box[3])};
        const Point first = centre - 0.5 * size;
        if (first.x < tile.inner.x || first.y < tile.inner.y ||
            first.x + size.x > tile.inner.x + tile.inner.width ||
            first.y + size.y > tile.inner.y + tile.inner.height)
          continue;
        if (tile.is_turned && !is_confirmed(tile, centre, std::max(size.x, size.y), job)) continue;
        // The bounds of the oval that it is.
        const Point upright{std::hypot(size.x * view.across.x, size.y * view.down.x),
                            std::hypot(size.x * view.across.y, size.y * view.down.y)};
        found.push_back({tile.scale * view.in_image(centre), tile.scale * upright,
                         std::sqrt(classes[cell] * objects[cell])});
      }
    }
    return found;
  }

  std::shared_ptr<Network> network_;
  float min_score_;
  std::vector<std::string> outputs_;
};

}  // namespace

std::unique_ptr<Detector> yunet_detector(std::shared_ptr<Network> network,
                                         const DetectParameters& parameters) {
  return std::make_unique<YunetDetector>(std::move(network), parameters);
}

}  // namespace inspan
