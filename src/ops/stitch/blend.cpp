#include "ops/stitch/blend.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "image/pixels.h"

namespace inspan {
namespace {

/// Samples of 16 bits are int32.
template <class Sample>
constexpr int kWhite = sizeof(Sample) == 1 ? 255 : 65535;

template <class Sample>
struct Tile {
  Array image;
  Box box;
  std::size_t channels = 1;
  std::array<float, 3> gains = {1, 1, 1};

  [[nodiscard]] const Sample* at(std::int32_t x, std::int32_t y) const {
    return &image.template values<
        Sample>()[static_cast<std::size_t>((y - box.y) * box.width + x - box.x) * channels];
  }
};

template <class Sample>
Array with_colour(const Array& image) {
  if (image.ndim() == 3) return image;
  Buffer<Sample> rgb(3 * image.size());
  Sample* to = rgb.data();
  for (const Sample level : image.values<Sample>()) to = std::fill_n(to, 3, level);
  return std::move(rgb).into_array({image.shape()[0], image.shape()[1], 3});
}

/// By the sums over the overlap, without samples that may have been clipped. If those hold most of
/// the light, as white paper does, the rest is only ink and its edges, and all count.
template <class Sample>
void match_exposure(const Tile<Sample>& before, Tile<Sample>& tile) {
  constexpr std::int32_t kRowsRead = 64;
  constexpr int kClipped = kWhite<Sample> / 255 * 250;
  const Box shared = intersection(before.box, tile.box);
  for (std::size_t channel = 0; channel < tile.channels; ++channel) {
    std::int64_t theirs = 1;
    std::int64_t own = 1;
    std::int64_t theirs_clipped = 0;
    std::int64_t own_clipped = 0;
    for (std::int32_t y = shared.y; y < shared.y + shared.height;
         y += shared.height / kRowsRead + 1) {
      const Sample* one = before.at(shared.x, y);
      const Sample* other = tile.at(shared.x, y);
      for (std::size_t at = channel; at < static_cast<std::size_t>(shared.width) * tile.channels;
           at += tile.channels) {
        const bool is_clipped = std::max(one[at], other[at]) >= kClipped;
        (is_clipped ? theirs_clipped : theirs) += one[at];
        (is_clipped ? own_clipped : own) += other[at];
      }
    }
    if (own_clipped > 2 * own) {
      theirs += theirs_clipped;
      own += own_clipped;
    }
    tile.gains.at(channel) =
        before.gains.at(channel) *
        static_cast<float>(static_cast<double>(theirs) / static_cast<double>(own));
  }
}

/// Makes the result a row at a time. For one thread.
template <class Sample>
class RowBlender {
  using Tile = inspan::Tile<Sample>;

 public:
  RowBlender(const std::vector<Tile>& tiles, const Box& whole)
      : tiles_(tiles),
        whole_(whole),
        channels_(tiles[0].channels),
        sums_(channels_ * static_cast<std::size_t>(whole.width)),
        weights_(sums_.size()) {}

  void make_row(std::int32_t y, Sample* row) {
    std::vector<const Tile*> in_row;
    std::vector<std::int32_t> cuts = {whole_.x, whole_.x + whole_.width};
    for (const Tile& tile : tiles_) {
      if (y < tile.box.y || y >= tile.box.y + tile.box.height) continue;
      in_row.push_back(&tile);
      cuts.insert(cuts.end(), {tile.box.x, tile.box.x + tile.box.width});
    }
    std::ranges::sort(cuts);
    for (std::size_t at = 0; at + 1 < cuts.size(); ++at) {
      const Box part{cuts[at], y, cuts[at + 1] - cuts[at], 1};
      std::vector<const Tile*> covering = in_row;
      std::erase_if(covering,
                    [&](const Tile* tile) { return is_empty(intersection(tile->box, part)); });
      make_part(part, covering, row + static_cast<std::size_t>(part.x - whole_.x) * channels_);
    }
  }

 private:
  void make_part(const Box& part, const std::vector<const Tile*>& covering, Sample* to) {
    const std::size_t samples = static_cast<std::size_t>(part.width) * channels_;
    if (covering.empty()) {
      std::fill_n(to, samples, 0);
    } else if (covering.size() == 1 && covering[0]->gains == Tile().gains) {
      std::memcpy(to, covering[0]->at(part.x, part.y), samples * sizeof(Sample));
    } else {
      float* sums = sums_.data();
      float* weights = weights_.data();
      std::fill_n(sums, samples, 0);
      std::fill_n(weights, samples, 0);
      for (const Tile* tile : covering) channels_ == 1 ? add<1>(*tile, part) : add<3>(*tile, part);
      for (std::size_t at = 0; at < samples; ++at) {
        const float raised = sums[at] / weights[at] + 0.5F;  // None is negative.
        to[at] = static_cast<Sample>(static_cast<std::int32_t>(raised));
      }
    }
  }

  template <int kChannels>
  void add(const Tile& tile, const Box part) {
    const Box box = tile.box;
    const std::array<float, 3> gains = tile.gains;
    const auto depth = [](std::int32_t place, std::int32_t extent) {
      return static_cast<float>(std::min(place + 1, extent - place));
    };
    const float down = depth(part.y - box.y, box.height);
    const Sample* __restrict from = tile.at(part.x, part.y);
    float* __restrict sums = sums_.data();
    float* __restrict weights = weights_.data();
    for (std::int32_t x = 0; x < part.width; ++x) {
      const float weight = down * depth(part.x - box.x + x, box.width);
      for (std::size_t channel = 0; channel < kChannels; ++channel) {
        const float level = gains[channel] * static_cast<float>(*from++);
        *sums++ += weight * (level < kWhite<Sample> ? level : kWhite<Sample>);
        *weights++ += weight;
      }
    }
  }

  const std::vector<Tile>& tiles_;
  Box whole_;
  std::size_t channels_;
  Buffer<float> sums_;
  Buffer<float> weights_;
};

template <class Sample>
Array blended_as(const std::vector<Array>& images, const std::vector<Shift>& places,
                 bool matches_exposure, Job& job) {
  const ProfileScope scope(job.profiler(), "blend");
  const bool has_colour = std::ranges::count(images, 3, &Array::ndim) > 0;
  std::vector<Tile<Sample>> tiles;
  for (std::size_t at = 0; at < images.size(); ++at) {
    tiles.push_back({has_colour ? with_colour<Sample>(images[at]) : images[at],
                     placed(images[at], places[at]), has_colour ? 3UL : 1UL});
    if (at > 0 && matches_exposure) match_exposure(tiles[at - 1], tiles[at]);
  }
  Box whole = tiles[0].box;
  for (const Tile<Sample>& tile : tiles) whole = union_of(whole, tile.box);
  const ImageSize size{static_cast<std::size_t>(whole.width),
                       static_cast<std::size_t>(whole.height), tiles[0].channels};
  check_image_size(size.width, size.height);
  Buffer<Sample> pixels(size.pixels() * size.channels);
  job.parallel_for(size.height, 32, [&](Range rows) {
    RowBlender<Sample> blender(tiles, whole);
    for (std::size_t y = rows.begin; y < rows.end; ++y) {
      blender.make_row(whole.y + static_cast<std::int32_t>(y),
                       &pixels[y * size.width * size.channels]);
    }
  });
  return std::move(pixels).into_array(size.shape());
}

}  // namespace

Array blended(const std::vector<Array>& images, const std::vector<Shift>& places,
              bool matches_exposure, Job& job) {
  return (is_deep(images[0]) ? blended_as<std::int32_t>
                             : blended_as<std::uint8_t>)(images, places, matches_exposure, job);
}

}  // namespace inspan
