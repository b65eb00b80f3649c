// ReduceSettings has the order of the folds. Only sums and products of floats depend on it.

#include <algorithm>
#include <array>

#include "array/cpu/epilogues.h"
#include "array/cpu/fold_rule.h"
#include "core/memory/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/cpu/scan.cpp"
#include "array/cpu/two_targets.h"
// The targets must be chosen first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

template <Fold kFold, class T>
class Scanner {
  using Rule = FoldRule<kFold, T>;
  using Total = typename Rule::Total;
  using Output = std::conditional_t<std::is_same_v<T, float>, float, Total>;
  static constexpr bool kRounds = Rule::kAccumulates && std::is_floating_point_v<T>;
  static constexpr std::size_t kRun = ReduceSettings::kScanRun;
  static constexpr std::size_t kSegment = kRun * ReduceSettings::kLanes;
  /// Rows this short are not worth a vector. The least block holds a run of them.
  static constexpr std::size_t kFewColumns = 6;

 public:
  explicit Scanner(const EpilogueWork& work)
      : work_(work),
        folding_(work.kernel.folding),
        inner_(folding_.around.inner),
        is_nested_(kRounds && folding_.lanes > 1),
        output_(folding_.gives_totals != 0 ? nullptr : reinterpret_cast<Output*>(work.output)),
        width_(std::min(inner_, work.runner.block())),
        totals_(4 * width_) {}

  void run() {
    if (inner_ == 1 && !is_nested_ && folding_.tiles() == 1 &&
        folding_.around.length <= work_.runner.block() / 4)
      return scan_short_rows();
    const std::size_t each = work_.kernel.splits_into_tiles() ? 1 : folding_.tiles();
    for (std::size_t column = 0; column < inner_; column += width_) {
      scan_columns({work_.items.begin * each, work_.items.end * each}, column,
                   std::min(width_, inner_ - column));
    }
  }

 private:
  static HWY_INLINE Total fold(Total x, Total y) { return Rule::fold(x, y); }

  /// Folds `from` into `to`, and starts `from` afresh.
  static HWY_INLINE void pass_on(Total* HWY_RESTRICT from, Total* HWY_RESTRICT to,
                                 std::size_t count) {
    for (std::size_t at = 0; at < count; ++at)
      to[at] = fold(to[at], std::exchange(from[at], Rule::identity()));
  }

  void scan_columns(Range units, std::size_t column, std::size_t count) {
    Tile tile(folding_, units.begin);
    std::ranges::fill(totals_.span(), Rule::identity());
    const auto* earlier = reinterpret_cast<const Total*>(work_.totals);
    const auto join_tile = [&](const Total* total) HWY_ATTR {
      for (std::size_t at = 0; at < count; ++at) before_[at] = fold(before_[at], total[at]);
    };
    for (std::size_t unit = units.begin - tile.start / folding_.tile;
         earlier != nullptr && unit < units.begin; ++unit)
      join_tile(earlier + unit * inner_ + column);
    for (std::size_t unit = units.begin; unit < units.end; ++unit, tile.advance(folding_)) {
      if (tile.start == 0) std::fill_n(before_, count, Rule::identity());
      inner_ <= kFewColumns ? scan_each_column(tile) : scan_rows(tile, column, count);
      if (is_nested_) {
        pass_on(in_run_, runs_, count);
        pass_on(runs_, segments_, count);
      }
      Total* own = is_nested_ ? segments_ : in_run_;
      if (output_ == nullptr)
        std::copy_n(own, count, reinterpret_cast<Total*>(work_.output) + unit * inner_ + column);
      join_tile(earlier != nullptr ? earlier + unit * inner_ + column : own);
      std::fill_n(own, count, Rule::identity());
    }
  }

  void scan_short_rows() {
    const std::size_t length = folding_.around.length;
    const std::size_t end = work_.items.end * length;
    const std::size_t step = work_.runner.block() / length * length;
    for (std::size_t first = work_.items.begin * length; first < end; first += step) {
      const std::size_t count = std::min(step, end - first);
      const T* HWY_RESTRICT values = work_.runner.read<T>(first, count);
      Output* HWY_RESTRICT output = output_ + first;
      for (std::size_t row = 0; row < count; row += length) {
        Total total = Rule::identity();
        for (std::size_t at = row; at < row + length; ++at)
          output[at] = static_cast<Output>(total = fold(total, values[at]));
      }
    }
  }

  /// Some rows of one column, `done` rows into its tile.
  struct Stretch {
    const T* HWY_RESTRICT values;
    Output* HWY_RESTRICT output;
    std::size_t column;
    std::size_t done;
    std::size_t count;
  };

  HWY_INLINE void scan_each_column(const Tile& tile) {
    const std::size_t step = work_.runner.block() / inner_ / kRun * kRun;
    for (std::size_t done = 0; done < tile.count; done += step) {
      const std::size_t count = std::min(step, tile.count - done);
      const std::size_t first = (tile.first + done) * inner_;
      const T* values = work_.runner.read<T>(first, count * inner_);
      for (std::size_t column = 0; column < inner_; ++column) {
        const Stretch stretch{values + column,
                              output_ != nullptr ? output_ + first + column : nullptr, column, done,
                              count};
        const auto scan = [&](auto stride) HWY_ATTR {
          output_ != nullptr ? scan_stretch<true>(stretch, stride)
                             : scan_stretch<false>(stretch, stride);
        };
        inner_ == 1 ? scan(std::integral_constant<std::size_t, 1>()) : scan(inner_);
      }
    }
  }

  /// Out of line, or the compiler would keep the totals in memory for the calls around the loop.
  template <bool kWrites, class Stride>
  HWY_NOINLINE void scan_stretch(Stretch stretch, Stride stride) {
    if constexpr (kRounds) {
      if (is_nested_) return along_runs<kWrites>(stretch, stride);
    }
    const Total before = before_[stretch.column];
    Total total = in_run_[stretch.column];
    for (std::size_t at = 0; at < stretch.count; ++at) {
      total = fold(total, stretch.values[at * stride]);
      if constexpr (kWrites) stretch.output[at * stride] = static_cast<Output>(fold(before, total));
    }
    in_run_[stretch.column] = total;
  }

  /// Only a tile's last stretch may end within a run.
  template <bool kWrites, class Stride>
  HWY_INLINE void along_runs(const Stretch& stretch, Stride stride) {
    const Total before = before_[stretch.column];
    Total segments = segments_[stretch.column];
    Total runs = runs_[stretch.column];
    const auto take_run = [&](std::size_t first, auto length) HWY_ATTR {
      std::array<Total, kRun> running;
      Total total = Rule::identity();
      for (std::size_t at = 0; at < length; ++at)
        running[at] = total = fold(total, stretch.values[(first + at) * stride]);
      for (std::size_t at = 0; kWrites && at < length; ++at) {
        stretch.output[(first + at) * stride] =
            static_cast<Output>(fold(before, fold(segments, fold(runs, running[at]))));
      }
      runs = fold(runs, total);
    };
    std::size_t first = 0;
    for (; first + kRun <= stretch.count; first += kRun) {
      take_run(first, std::integral_constant<std::size_t, kRun>());
      if ((stretch.done + first + kRun) % kSegment == 0)
        segments = fold(segments, std::exchange(runs, Rule::identity()));
    }
    if (first < stretch.count) take_run(first, std::min(stretch.count - first, kRun));
    segments_[stretch.column] = segments;
    runs_[stretch.column] = runs;
  }

  void scan_rows(const Tile& tile, std::size_t column, std::size_t count) {
    const Total* HWY_RESTRICT before = before_;
    const Total* segments = segments_;
    const Total* runs = runs_;
    Total* totals = in_run_;
    for (std::size_t row = 0; row < tile.count; ++row) {
      const std::size_t first = (tile.first + row) * inner_ + column;
      const T* HWY_RESTRICT values = work_.runner.read<T>(first, count, count == inner_);
      const auto write =
          [&, output = output_ + (output_ != nullptr ? first : 0)](const auto& joined) HWY_ATTR {
#pragma omp simd
            for (std::size_t at = 0; at < count; ++at) {
              const Total total = totals[at] = fold(totals[at], values[at]);
              output[at] = static_cast<Output>(joined(total, at));
            }
          };
      if (output_ == nullptr) {
#pragma omp simd
        for (std::size_t at = 0; at < count; ++at) totals[at] = fold(totals[at], values[at]);
      } else if (kRounds && is_nested_) {
        write([=](Total total, std::size_t at)
                  HWY_ATTR { return fold(before[at], fold(segments[at], fold(runs[at], total))); });
      } else {
        write([=](Total total, std::size_t at) HWY_ATTR { return fold(before[at], total); });
      }
      if (!is_nested_ || (row + 1) % kRun != 0) continue;
      pass_on(in_run_, runs_, count);
      if ((row + 1) % kSegment == 0) pass_on(runs_, segments_, count);
    }
  }

  const EpilogueWork& work_;
  const ReduceSettings folding_;
  std::size_t inner_;
  bool is_nested_;
  Output* output_;  // Null if only totals are wanted.
  std::size_t width_;
  Buffer<Total> totals_;
  // For each column in hand: the folds of its earlier tiles, segments and runs, and of this run.
  Total* before_ = totals_.data();
  Total* segments_ = before_ + width_;
  Total* runs_ = segments_ + width_;
  Total* in_run_ = runs_ + width_;
};

template <Fold kFold, class T>
void scan_with(const EpilogueWork& work) {
  Scanner<kFold, T>(work).run();
}

void scan_any(const EpilogueWork& work) {
  visit_basic_type(work.kernel.result_type(), [&]<class T>(T) {
    constexpr std::array kFolds = {scan_with<Fold::sum, T>, scan_with<Fold::prod, T>,
                                   scan_with<Fold::min, T>, scan_with<Fold::max, T>};
    kFolds.at(static_cast<std::size_t>(work.kernel.folding.fold))(work);
  });
}

}  // namespace
}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan::lazy {

void scan_values(const EpilogueWork& work, SimdTarget target) {
  INSPAN_SIMD_TABLE(scan_any)[target](work);
}

}  // namespace inspan::lazy
#endif
