#include "ops/image/canny.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "core/buffer.h"
#include "ops/image/gradients.h"

namespace inspan {
namespace {

/// About a step of four grey levels: below it lie sensor noise and compression ripples.
constexpr std::int64_t kLeastHighThreshold = 12;
/// Starting below the split keeps the outlines in a photograph's shaded parts.
constexpr double kShareOfSplit = 0.75;
constexpr std::size_t kRowsPerBand = 64;

/// Ridge strengths inside a frame of zeros. Pixels that join an edge are set to kOnEdge.
class RidgeMap {
 public:
  RidgeMap(const Array& grey, Job& job)
      : width_(grey.shape()[1]),
        height_(grey.shape()[0]),
        stride_(width_ + 2),
        cells_((height_ + 2) * stride_) {
    std::fill_n(cells_.data(), stride_, 0);
    std::fill_n(&cells_[start_of(height_) - 1], stride_, 0);
    for (std::size_t y = 0; y < height_; ++y) {
      cells_[start_of(y) - 1] = cells_[start_of(y) + width_] = 0;
    }
    find_ridges(grey, &cells_[start_of(0)], stride_, job);
  }

  /// Otsu's threshold on the ridges' strengths parts texture from outlines, at any exposure.
  [[nodiscard]] std::int64_t automatic_high() const {
    // Most cells are zero, and adding to one counter over and over is slow.
    std::vector<std::array<std::uint32_t, 4>> counts(kMaxGradient + 1);
    const std::size_t row_step = std::max<std::size_t>(1, width_ * height_ >> 18U) | 1U;
    for (std::size_t y = std::min(row_step, height_) / 2; y < height_; y += row_step) {
      for (std::size_t x = 0; x < width_; ++x) {
        ++counts[static_cast<std::size_t>(cells_[start_of(y) + x])][x % 4];
      }
    }
    const auto count_of = [&](std::size_t level) {
      return static_cast<double>(counts[level][0] + counts[level][1] + counts[level][2] +
                                 counts[level][3]);
    };
    double total = 0;
    double total_sum = 0;
    for (std::size_t level = 1; level < counts.size(); ++level) {
      total += count_of(level);
      total_sum += count_of(level) * static_cast<double>(level);
    }
    double weak = 0;
    double weak_sum = 0;
    double best_spread = 0;
    double best = 0;
    for (std::size_t level = 1; level < counts.size(); ++level) {
      weak += count_of(level);
      weak_sum += count_of(level) * static_cast<double>(level);
      if (weak == 0 || weak == total) continue;
      const double strong_mean = (total_sum - weak_sum) / (total - weak);
      const double gap = strong_mean - weak_sum / weak;
      const double spread = weak * (total - weak) * gap * gap;
      if (spread <= best_spread) continue;
      best_spread = spread;
      // In a clean drawing all ridges are strong, and the split would fall among them.
      best = std::min(kShareOfSplit * static_cast<double>(level), strong_mean / 2);
    }
    return std::max(kLeastHighThreshold, static_cast<std::int64_t>(best));
  }

  /// Marks the ridges above `high`, and those above `low` that touch a marked one.
  void trace(std::int16_t low, std::int16_t high, Job& job) {
    job.parallel_for(height_, kRowsPerBand, [&](Range rows) {
      const Range band{start_of(rows.begin), start_of(rows.end) - 1};
      std::vector<std::uint32_t> stack;
      for (std::size_t cell = next_seed(band.begin, band.end, high); cell < band.end;
           cell = next_seed(cell, band.end, high)) {
        spread(cell, band, low, stack);
      }
    });
    // Threads keep to their own bands, so edges that cross between bands are followed here.
    std::vector<std::uint32_t> stack;
    for (std::size_t y = kRowsPerBand; y < height_; y += kRowsPerBand) {
      job.checkpoint();
      for (std::size_t cell = start_of(y - 1); cell < start_of(y + 1); ++cell) {
        if (cells_[cell] == kOnEdge) spread(cell, {0, cells_.size()}, low, stack);
      }
    }
  }

  [[nodiscard]] Array edges(Job& job) const {
    Buffer<std::uint8_t> mask(width_ * height_);
    job.parallel_for(height_, kRowsPerBand, [&](Range rows) {
      for (std::size_t y = rows.begin; y < rows.end; ++y) {
        const std::int16_t* from = &cells_[start_of(y)];
        std::transform(from, from + width_, &mask[y * width_],
                       [](std::int16_t cell) { return cell == kOnEdge ? 255 : 0; });
      }
    });
    return std::move(mask).into_array({height_, width_});
  }

 private:
  static constexpr std::int16_t kOnEdge = -1;

  [[nodiscard]] std::size_t start_of(std::size_t y) const { return (y + 1) * stride_ + 1; }

  /// Which neighbours join is a coin toss to the processor, so this has no branch on it.
  void spread(std::size_t seed, Range within, std::int16_t low, std::vector<std::uint32_t>& stack) {
    std::int16_t* cells = cells_.data();
    const std::size_t stride = stride_;
    cells[seed] = kOnEdge;
    std::size_t waiting = 0;
    for (std::size_t cell = seed;; cell = stack[--waiting]) {
      if (stack.size() < waiting + 9) stack.resize(2 * waiting + 64);
      for (const std::size_t middle : {cell - stride, cell, cell + stride}) {
        if (middle < within.begin || middle >= within.end) continue;
        for (const std::size_t next : {middle - 1, middle, middle + 1}) {
          const int joins = static_cast<int>(cells[next] > low);
          cells[next] = static_cast<std::int16_t>(cells[next] | joins * kOnEdge);
          stack[waiting] = static_cast<std::uint32_t>(next);
          waiting += static_cast<std::size_t>(joins);
        }
      }
      if (waiting == 0) return;
    }
  }

  /// The first cell from `cell` on that is above `high`, or `end`. Tests four at a time.
  [[nodiscard]] std::size_t next_seed(std::size_t cell, std::size_t end, std::int16_t high) const {
    constexpr std::uint64_t kEach = 0x0001000100010001;
    const std::int16_t* cells = cells_.data();
    const std::uint64_t to_sign = kEach * static_cast<std::uint64_t>(0x7FFF - high);
    for (; cell + 4 <= end; cell += 4) {
      std::uint64_t four = 0;
      std::memcpy(&four, cells + cell, sizeof four);
      if ((((four & kEach * 0x7FFF) + to_sign) & ~four & kEach * 0x8000) != 0) break;
    }
    while (cell < end && cells[cell] <= high) ++cell;
    return cell;
  }

  std::size_t width_;
  std::size_t height_;
  std::size_t stride_;
  Buffer<std::int16_t> cells_;
};

}  // namespace

Array canny(const Array& grey, std::optional<std::int64_t> low, std::optional<std::int64_t> high,
            Job& job) {
  const Layer layer(job.profiler(), "canny");
  RidgeMap ridges = [&] {
    const Layer gradients(job.profiler(), "gradients");
    return RidgeMap(grey, job);
  }();
  const Layer hysteresis(job.profiler(), "hysteresis");
  if (!high) high = low ? 2 * *low : ridges.automatic_high();
  ridges.trace(static_cast<std::int16_t>(low.value_or(*high / 2)), static_cast<std::int16_t>(*high),
               job);
  return ridges.edges(job);
}

}  // namespace inspan
