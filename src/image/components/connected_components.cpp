#include "image/components/connected_components.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/fail.h"
#include "image/filters/compare.h"
#include "image/synthetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/components/connected_components.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE std::uint64_t set_bits(const std::uint8_t* pixels) {
  const hn::CappedTag<std::uint8_t, 64> d;
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < 64; at += hn::Lanes(d)) {
    std::uint64_t part = 0;
    hn::StoreMaskBits(d, hn::LoadU(d, pixels + at) != hn::Zero(d),
                      reinterpret_cast<std::uint8_t*>(&part));
    bits |= part << at;
  }
  return bits;
}

void find_changes(const Array& mask, Range rows, std::uint64_t* changes) {
  const std::size_t width = mask.shape()[1];
  const std::size_t words = width / 64 + 1;
  for (std::size_t y = rows.begin; y < rows.end; ++y) {
    const std::uint8_t* row = &mask.values<std::uint8_t>()[y * width];
    std::array<std::uint8_t, 64> last{};
    std::copy_n(row + 64 * (words - 1), width % 64, last.begin());
    std::uint64_t before = 0;
    for (std::size_t at = 0; at < words; ++at) {
      const std::uint64_t bits = set_bits(at + 1 < words ? row + 64 * at : last.data());
      changes[y * words + at] = bits ^ (bits << 1U | before);
      before = bits >> 63U;
    }
  }
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

constexpr std::size_t kMaxBlobs = 10'000'000;
constexpr std::size_t kRowsPerPiece = 64;

RowTasks known_runs();

RowStage finding_runs(const Array& mask) {
  const std::size_t words = mask.shape()[1] / 64 + 1;
  return {
      .name = "runs",
      .kernel = runs_kernel(),
      .known_answers = known_runs,
      .dtype = DType::int64,
      .shape = {mask.shape()[0], words},
      .seconds_per_element = 3e-9,
      .sliced = {mask},
      .numbers = {word(mask.shape()[1]), word(words)},
      .on_cpu = [=](Range rows, std::uint8_t* result, SimdTarget simd) {
        INSPAN_SIMD_TABLE(find_changes)[simd](mask, rows, reinterpret_cast<std::uint64_t*>(result));
      }};
}

RowTasks known_runs() {
  Job on_cpu({.devices = "cpu"});
  const auto mask = [&](std::size_t width) {
    return above_level(noise_image({width, 4}, 1), 100, false, on_cpu);
  };
  return tasks_of({finding_runs(mask(128)), finding_runs(mask(150))});
}

}  // namespace

KernelSource runs_kernel() {
  return {
      "image/runs.cl",
#include "image/components/runs.cl.inc"
  };
}

ConnectedComponents::ConnectedComponents(const Array& mask, bool joins_diagonals, Job& job)
    : width_(mask.shape()[1]), starts_(mask.shape()[0] + 1) {
  const Array changes = run_stage(finding_runs(mask), job);
  const ProfileScope scope(job.profiler(), "join runs");
  list_runs(changes, job);
  join_runs(joins_diagonals ? 1 : 0, job);
}

void ConnectedComponents::list_runs(const Array& changes, Job& job) {
  const std::size_t words = changes.shape()[1];
  const auto row_of = [&](std::size_t y) {
    return changes.values<std::int64_t>().subspan(y * words, words);
  };
  for (std::size_t y = 0; y + 1 < starts_.size(); ++y) {
    int count = 0;
    for (const std::int64_t bits : row_of(y))
      count += bits == 0 ? 0 : std::popcount(static_cast<std::uint64_t>(bits));
    starts_[y + 1] = starts_[y] + static_cast<std::size_t>(count / 2);
  }
  runs_ = Buffer<PixelRun>(starts_.back());
  job.parallel_for(starts_.size() - 1, kRowsPerPiece, [&](Range rows) {
    std::size_t ends = 2 * starts_[rows.begin];
    for (std::size_t y = rows.begin; y < rows.end; ++y) {
      int left = 0;
      for (const std::int64_t some : row_of(y)) {
        for (auto bits = static_cast<std::uint64_t>(some); bits != 0; bits &= bits - 1, ++ends) {
          PixelRun& run = runs_[ends / 2];
          (ends % 2 == 0 ? run.begin : run.end) =
              static_cast<std::uint16_t>(left + std::countr_zero(bits));
        }
        left += 64;
      }
    }
  });
}

/// A run's `blob` is at first an earlier run of the same blob, or else its own number.
void ConnectedComponents::join_runs(int reach, Job& job) {
  PixelRun* runs = runs_.data();
  const auto root_of = [runs](std::size_t run) {
    while (runs[run].blob != run) run = runs[run].blob = runs[runs[run].blob].blob;
    return run;
  };
  for (std::size_t y = 0; y + 1 < starts_.size(); ++y) {
    if (y % kRowsPerPiece == 0) job.checkpoint();
    const std::size_t first = starts_[y];
    std::size_t above = y > 0 ? starts_[y - 1] : 0;
    for (std::size_t own = first; own < starts_[y + 1]; ++own) {
      std::size_t root = own;
      while (above < first && runs[above].end + reach <= runs[own].begin) ++above;
      for (std::size_t other = above; other < first && runs[other].begin < runs[own].end + reach;
           ++other) {
        const std::size_t theirs = root_of(other);
        runs[std::max(root, theirs)].blob = word(std::min(root, theirs));
        root = std::min(root, theirs);
      }
      runs[own].blob = word(root);
    }
  }
  std::size_t count = 0;
  for (std::size_t at = 0; at < runs_.size(); ++at) {
    runs[at].blob = runs[at].blob == at ? word(count++) : runs[runs[at].blob].blob;
  }
  measure(count, job);
}

void ConnectedComponents::measure(std::size_t count, Job& job) {
  if (count > kMaxBlobs) {
    fail(ErrorCode::too_large, "{} blobs are more than the limit of {}; blur the image first",
         count, kMaxBlobs);
  }
  // Until the end, a box holds its far sides, and a centre twice its sums.
  blobs_.reserve(count);
  for (std::int32_t y = 0; y + 1 < std::ssize(starts_); ++y) {
    for (const PixelRun& run : runs_in(static_cast<std::size_t>(y))) {
      if (run.blob == blobs_.size()) blobs_.push_back({{run.begin, y, 0, 0}, 0, {}});
      Blob& blob = blobs_[run.blob];
      const int length = run.end - run.begin;
      blob.box = {std::min<int>(blob.box.x, run.begin), blob.box.y,
                  std::max<int>(blob.box.width, run.end), y + 1};
      blob.area += length;
      blob.centre.x += static_cast<double>(length) * (run.begin + run.end - 1);
      blob.centre.y += 2.0 * length * y;
    }
  }
  job.checkpoint();
  for (Blob& blob : blobs_) {
    blob.box.width -= blob.box.x;
    blob.box.height -= blob.box.y;
    blob.centre = {blob.centre.x / 2 / blob.area, blob.centre.y / 2 / blob.area};
  }
}

}  // namespace inspan
#endif
