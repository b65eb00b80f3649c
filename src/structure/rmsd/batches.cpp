#include "structure/rmsd/batches.h"

#include <algorithm>
#include <mutex>

#include "core/fail.h"
#include "core/system/cpu.h"
#include "schedule/executor.h"
#include "structure/rmsd/rmsd_tasks.h"

namespace inspan {
namespace {

constexpr std::size_t kTilesInStrip = 16384;  // 16 MiB of results.
constexpr std::size_t kMaxClosePairs = 100'000'000;
constexpr double kMaxError = 1e-3;

/// RMSDs, row by row, for up to 16 x 16 frames. Some are still -1.
struct Tile {
  Range rows;
  Range columns;
  float* values;

  [[nodiscard]] FramePair pair(std::size_t row, std::size_t column) const {
    return {static_cast<std::uint32_t>(rows.begin + row),
            static_cast<std::uint32_t>(columns.begin + column)};
  }
  /// On the diagonal, the columns before it.
  [[nodiscard]] std::size_t width(std::size_t row) const {
    return rows == columns ? row : columns.size();
  }
};

/// Redoes in float64 the values that are -1, and those that lie close to a cutoff.
void settle(const Comparison& frames, FramePair pair, float& value, double cutoff) {
  if (value >= 0 && std::abs(value - cutoff) > kMaxError) return;
  const double exact = frames.rmsd(pair);
  value = static_cast<float>(exact);
  if (cutoff < 0 || (exact <= cutoff) == (value <= cutoff)) return;
  value = std::nextafter(value, exact <= cutoff ? 0.0F : INFINITY);
}

/// `take` gets runs of tiles on any thread. Only a strip of the matrix is in memory at a time.
void for_each_tile(const Comparison& frames, Range rows, Range columns, Job& job,
                   const std::function<void(std::span<const Tile>)>& take) {
  const Tiling tiling(frames.fitted, rows, columns, job);
  const auto frames_of = [](Range all, std::size_t block) {
    const std::size_t first = all.begin + block * kBlockFrames;
    return Range{first, std::min(all.end, first + kBlockFrames)};
  };
  job.begin_stage("rmsd", tiling.tiles());
  Job strips(Job::PartOf{job, job.threads()});
  for (std::size_t first = 0; first < tiling.tiles(); first += kTilesInStrip) {
    const Range strip{first, std::min(tiling.tiles(), first + kTilesInStrip)};
    TileTask task(tiling, strip);
    if (frames.measured) {
      std::ranges::fill(task.results(), -1.0F);
    } else {
      execute(task, strips);
    }
    const ProfileScope scope(job.profiler(), "settle");
    float* values = task.results().data();
    job.parallel_for(
        strip.size(), std::clamp<std::size_t>(16384 / tiling.atoms, 1, 64), [&](Range run) {
          std::vector<Tile> tiles;
          for (std::size_t at = run.begin; at < run.end; ++at) {
            const auto [row, column] = tiling.row_and_column(first + at);
            tiles.push_back(
                {frames_of(rows, row), frames_of(columns, column), values + at * kTilePairs});
          }
          take(tiles);
          job.advance(run.size());
        });
  }
}

bool has_any_below(const Tile& tile, float bound) {
  int count = 0;
  for (std::size_t at = 0; at < kTilePairs; ++at) count += tile.values[at] < bound ? 1 : 0;
  return count > 0;
}

Buffer<float> settled_pairs(const Comparison& frames, std::span<const FramePair> pairs,
                            double cutoff, Job& job) {
  Buffer<float> values(pairs.size(), -1.0F);
  if (!frames.measured && !pairs.empty()) {
    PairTask task(frames.fitted, pairs);
    execute(task, job);
    std::ranges::copy(task.results(), values.data());
  }
  const ProfileScope scope(job.profiler(), "settle");
  job.parallel_for(pairs.size(), ceil_div(1U << 18U, frames.fitted.atoms()), [&](Range range) {
    for (std::size_t at = range.begin; at < range.end; ++at)
      settle(frames, pairs[at], values[at], cutoff);
  });
  return values;
}

}  // namespace

Buffer<float> rmsd_of_pairs(const Comparison& frames, std::span<const FramePair> pairs, Job& job) {
  return settled_pairs(frames, pairs, -1, job);
}

Array rmsd_matrix(const Comparison& frames, Range rows, Range columns, Job& job) {
  const std::size_t width = columns.size();
  if (rows.size() * width * sizeof(float) > physical_memory_bytes() / 2) {
    fail(ErrorCode::too_large,
         "a matrix of {} x {} needs more than half of the memory; a cutoff keeps only the close "
         "pairs",
         rows.size(), width);
  }
  Buffer<float> matrix(rows.size() * width);
  const auto place = [&](const Tile& tile) {
    for (std::size_t row = 0, redone = has_any_below(tile, 0) ? tile.rows.size() : 0; row < redone;
         ++row) {
      for (std::size_t column = 0; column < tile.width(row); ++column) {
        settle(frames, tile.pair(row, column), tile.values[row * kBlockFrames + column], -1);
      }
    }
    const std::size_t top = tile.rows.begin - rows.begin;
    const std::size_t left = tile.columns.begin - columns.begin;
    for (std::size_t row = 0; row < tile.rows.size(); ++row) {
      std::copy_n(tile.values + row * kBlockFrames, tile.width(row),
                  &matrix[(top + row) * width + left]);
    }
    for (std::size_t column = 0; rows == columns && column < tile.columns.size(); ++column) {
      float* mirrored = &matrix[(left + column) * width + top];
      if (top == left) mirrored[column] = 0;
      for (std::size_t row = top == left ? column + 1 : 0; row < tile.rows.size(); ++row) {
        mirrored[row] = tile.values[row * kBlockFrames + column];
      }
    }
  };
  for_each_tile(frames, rows, columns, job,
                [&](std::span<const Tile> tiles) { std::ranges::for_each(tiles, place); });
  return std::move(matrix).into_array({rows.size(), width});
}

void for_each_close_pair(const Comparison& frames, Range rows, Range columns, double cutoff,
                         Job& job, const std::function<void(std::span<const ClosePair>)>& take) {
  std::mutex mutex;
  for_each_tile(frames, rows, columns, job, [&](std::span<const Tile> tiles) {
    std::vector<ClosePair> own;
    for (const Tile& tile : tiles) {
      if (!has_any_below(tile, static_cast<float>(cutoff + 2 * kMaxError))) continue;
      for (std::size_t row = 0; row < tile.rows.size(); ++row) {
        for (std::size_t column = 0; column < tile.width(row); ++column) {
          float& value = tile.values[row * kBlockFrames + column];
          auto [first, second] = tile.pair(row, column);
          settle(frames, {first, second}, value, cutoff);
          if (value <= cutoff)
            own.push_back({std::min(first, second), std::max(first, second), value});
        }
      }
    }
    const std::scoped_lock lock(mutex);
    take(own);
  });
}

ClosePairs close_in_matrix(const Comparison& frames, Range rows, Range columns, double cutoff,
                           Job& job) {
  std::vector<ClosePair> all;
  for_each_close_pair(frames, rows, columns, cutoff, job, [&](std::span<const ClosePair> own) {
    if (all.size() + own.size() > kMaxClosePairs) {
      fail(ErrorCode::too_large, "more than {} pairs are within the cutoff; lower it",
           kMaxClosePairs);
    }
    all.insert(all.end(), own.begin(), own.end());
  });
  std::ranges::sort(all, {}, [](const ClosePair& one) { return std::pair(one.first, one.second); });
  ClosePairs close;
  for (const auto& [first, second, value] : all) {
    close.pairs.push_back({first, second});
    close.rmsd.push_back(value);
  }
  return close;
}

ClosePairs close_in_list(const Comparison& frames, std::span<const FramePair> pairs, double cutoff,
                         Job& job) {
  const Buffer<float> values = settled_pairs(frames, pairs, cutoff, job);
  ClosePairs close;
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    if (values[at] > cutoff) continue;
    close.pairs.push_back(pairs[at]);
    close.rmsd.push_back(values[at]);
  }
  return close;
}

}  // namespace inspan
