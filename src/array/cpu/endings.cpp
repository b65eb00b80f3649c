#include "array/cpu/endings.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "core/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/cpu/endings.cpp"
#include "array/cpu/two_targets.h"
// The targets must be chosen first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

constexpr std::size_t kLanes = Folding::kLanes;
/// Totals that are carried at once. They stay in the second cache, and rows are long to read.
constexpr std::size_t kMostColumns = 4096;

template <Fold kFold, class T>
struct Rule {
  static constexpr bool kAdds = kFold == Fold::sum || kFold == Fold::prod;
  static constexpr bool kSeeksLow = kFold == Fold::min || kFold == Fold::argmin;
  static constexpr bool kFindsIndex = kFold == Fold::argmin || kFold == Fold::argmax;
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>;
  using Total = std::conditional_t<kAdds, Wide, T>;

  static constexpr Total identity() {
    using Limits = std::numeric_limits<Total>;
    if constexpr (kAdds) return kFold == Fold::sum ? 0 : 1;
    if constexpr (Limits::has_infinity) return kSeeksLow ? Limits::infinity() : -Limits::infinity();
    return kSeeksLow ? Limits::max() : Limits::lowest();
  }

  /// The first NaN beats everything.
  static HWY_INLINE bool beats(T value, T best) {
    return (kSeeksLow ? value < best : value > best) | (is_nan(value) & !is_nan(best));
  }

  static HWY_INLINE Total fold(Total total, Total value) {
    if constexpr (kAdds) {
      using Wrapping = std::conditional_t<std::is_integral_v<Total>, std::uint64_t, Total>;
      const auto x = static_cast<Wrapping>(total);
      const auto y = static_cast<Wrapping>(value);
      return static_cast<Total>(kFold == Fold::sum ? x + y : x * y);
    } else {
      return is_nan(total) | (kSeeksLow ? total < value : total > value) ? total : value;
    }
  }
};

/// Rows [first, first + count) of the (outer * length) rows, which are one tile.
struct Tile {
  std::size_t first;
  std::size_t count;
  std::size_t start;  // Along the length.

  Tile(const Folding& folding, std::size_t unit) {
    const std::size_t tiles = folding.tiles();
    start = unit % tiles * folding.tile;
    first = unit / tiles * folding.around.length + start;
    count = std::min(folding.tile, folding.around.length - start);
  }

  HWY_INLINE void advance(const Folding& folding) {
    first += count;
    start = start + count < folding.around.length ? start + count : 0;
    count = std::min(folding.tile, folding.around.length - start);
  }
};

template <Fold kFold, class T>
class Reducer {
  using R = Rule<kFold, T>;
  using Total = typename R::Total;

 public:
  explicit Reducer(const EndingWork& work)
      : work_(work),
        folding_(work.kernel.folding),
        runner_(work.runner),
        totals_(std::min(kMostColumns, work.items.size())),
        indices_(R::kFindsIndex ? totals_.size() : 0) {}

  void run() {
    const std::size_t inner = folding_.around.inner;
    Tile tile(folding_, work_.items.begin / inner);
    std::size_t column = work_.items.begin % inner;
    for (std::size_t item = work_.items.begin; item < work_.items.end;) {
      const std::size_t batch = std::min(totals_.size(), work_.items.end - item);
      if (inner == 1) {
        for (std::size_t at = 0; at < batch; ++at, tile.advance(folding_)) along_row(tile, at);
      }
      for (std::size_t at = 0; inner > 1 && at < batch;) {
        const std::size_t width = std::min(batch - at, inner - column);
        down_columns(tile, column, width, at);
        at += width;
        column = column + width < inner ? column + width : 0;
        if (column == 0) tile.advance(folding_);
      }
      finish(item, batch);
      item += batch;
    }
  }

 private:
  static HWY_INLINE void fold_into(std::array<Total, kLanes>& lanes, const T* HWY_RESTRICT values,
                                   std::size_t count) {
    std::size_t at = 0;
    for (; at + kLanes <= count; at += kLanes) {
#pragma omp simd
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        lanes[lane] = R::fold(lanes[lane], values[at + lane]);
      }
    }
    for (std::size_t lane = 0; lane < count - at; ++lane) {
      lanes[lane] = R::fold(lanes[lane], values[at + lane]);
    }
  }

  static HWY_INLINE Total fold_lanes(std::array<Total, kLanes>& lanes) {
#pragma GCC unroll 4
    for (std::size_t half = kLanes / 2; half > 0; half /= 2) {
      for (std::size_t lane = 0; lane < half; ++lane) {
        lanes[lane] = R::fold(lanes[lane], lanes[lane + half]);
      }
    }
    return lanes[0];
  }

  HWY_INLINE void along_row(const Tile& tile, std::size_t at) {
    Total total = R::identity();
    std::size_t index = 0;
    std::array<Total, kLanes> lanes;
    if (folding_.lanes > 1) lanes.fill(R::identity());
    for (std::size_t done = 0; done < tile.count; done += runner_.block()) {
      const std::size_t count = std::min(runner_.block(), tile.count - done);
      const T* values = runner_.read<T>(tile.first + done, count);
      if (folding_.lanes > 1) fold_into(lanes, values, count);
      if constexpr (R::kFindsIndex) {
        // Most blocks of a long row hold nothing better, and need no second look.
        if (folding_.lanes > 1 && !R::beats(fold_lanes(lanes), total)) continue;
        for (std::size_t next = 0; next < count; ++next) {
          const bool is_better = R::beats(values[next], total);
          total = is_better ? values[next] : total;
          index = is_better ? done + next : index;
        }
      } else if (folding_.lanes == 1) {
        for (std::size_t next = 0; next < count; ++next) total = R::fold(total, values[next]);
      }
    }
    if constexpr (R::kFindsIndex) {
      indices_[at] = static_cast<std::int64_t>(tile.start + index);
    } else if (folding_.lanes > 1) {
      total = fold_lanes(lanes);
    }
    totals_[at] = total;
  }

  void down_columns(const Tile& tile, std::size_t column, std::size_t width, std::size_t at) {
    const std::size_t inner = folding_.around.inner;
    std::fill_n(&totals_[at], width, R::identity());
    if constexpr (R::kFindsIndex) std::fill_n(&indices_[at], width, tile.start);
    for (std::size_t row = 0; row < tile.count; ++row) {
      for (std::size_t done = 0; done < width; done += runner_.block()) {
        const std::size_t count = std::min(runner_.block(), width - done);
        const T* HWY_RESTRICT values =
            runner_.read<T>((tile.first + row) * inner + column + done, count, 2 * width > inner);
        Total* HWY_RESTRICT totals = &totals_[at + done];
        if constexpr (R::kFindsIndex) {
          std::int64_t* HWY_RESTRICT indices = &indices_[at + done];
          const auto index = static_cast<std::int64_t>(tile.start + row);
#pragma omp simd
          for (std::size_t next = 0; next < count; ++next) {
            const bool is_better = R::beats(values[next], totals[next]);
            totals[next] = is_better ? values[next] : totals[next];
            indices[next] = is_better ? index : indices[next];
          }
        } else {
#pragma omp simd
          for (std::size_t next = 0; next < count; ++next) {
            totals[next] = R::fold(totals[next], values[next]);
          }
        }
      }
    }
  }

  template <class Output>
  void write(std::size_t item, std::size_t count) {
    if constexpr (std::is_same_v<Total, double>) {
      const auto divisor = static_cast<double>(folding_.divisor);
      for (std::size_t at = 0; divisor != 0 && at < count; ++at) totals_[at] /= divisor;
    }
    auto* output = reinterpret_cast<Output*>(work_.output) + item;
    for (std::size_t at = 0; at < count; ++at) output[at] = static_cast<Output>(totals_[at]);
  }

  void finish(std::size_t item, std::size_t count) {
    if constexpr (!R::kFindsIndex) {
      const bool is_narrowed = size_of(work_.kernel.output_type) != sizeof(Total);
      is_narrowed ? write<float>(item, count) : write<Total>(item, count);
    } else if (folding_.tiles() == 1) {
      std::copy_n(indices_.data(), count, reinterpret_cast<std::int64_t*>(work_.output) + item);
    } else {
      auto* pairs = reinterpret_cast<typename R::Wide*>(work_.output) + 2 * item;
      for (std::size_t at = 0; at < count; ++at) {
        pairs[2 * at] = totals_[at];
        pairs[2 * at + 1] = static_cast<typename R::Wide>(indices_[at]);
      }
    }
  }

  const EndingWork& work_;
  const Folding folding_;
  BlockRunner& runner_;
  Buffer<Total> totals_;
  Buffer<std::int64_t> indices_;
};

template <Fold kFold, class T, class Output>
void scan(const EndingWork& work) {
  using R = Rule<kFold, T>;
  using Total = typename R::Total;
  const Folding folding = work.kernel.folding;
  const std::size_t inner = folding.around.inner;
  const std::size_t block = work.runner.block();
  auto* output = reinterpret_cast<Output*>(work.output);
  Buffer<Total> running(std::min(inner, block));
  Tile tile(folding, work.items.begin);
  for (std::size_t unit = work.items.begin; unit < work.items.end; ++unit, tile.advance(folding)) {
    // A tile starts afresh and is then joined to those before it, just as their totals were made.
    // So running sums of numbers that are not negative never fall at a tile's border.
    const Total* before =
        tile.start > 0 ? reinterpret_cast<const Total*>(work.totals) + (unit - 1) * inner : nullptr;
    const auto joined = [&](Total total, std::size_t column) HWY_ATTR {
      return static_cast<Output>(before != nullptr ? R::fold(before[column], total) : total);
    };
    Total total = R::identity();
    for (std::size_t done = 0; inner == 1 && done < tile.count; done += block) {
      const std::size_t count = std::min(block, tile.count - done);
      const T* values = work.runner.read<T>(tile.first + done, count);
      for (std::size_t at = 0; at < count; ++at) {
        total = R::fold(total, values[at]);
        output[tile.first + done + at] = joined(total, 0);
      }
    }
    for (std::size_t column = 0; inner > 1 && column < inner; column += block) {
      const std::size_t count = std::min(block, inner - column);
      std::fill_n(running.data(), count, R::identity());
      for (std::size_t row = tile.first; row < tile.first + tile.count; ++row) {
        const T* values = work.runner.read<T>(row * inner + column, count, count == inner);
        for (std::size_t at = 0; at < count; ++at) {
          running[at] = R::fold(running[at], values[at]);
          output[row * inner + column + at] = joined(running[at], column + at);
        }
      }
    }
  }
}

void count_values(const EndingWork& work) {
  const Folding& folding = work.kernel.folding;
  // Four sets of few counters, so that runs of one value do not wait on each other's stores.
  const std::size_t bins = folding.bins;
  const std::size_t sets = bins <= 2048 ? 4 : 1;
  const std::size_t pitch = bins + 1;  // The last takes what is out of range.
  Buffer<std::int32_t> counts(sets * pitch);
  for (std::size_t item = work.items.begin; item < work.items.end; ++item) {
    const Tile tile(folding, item);
    std::ranges::fill(counts.span(), 0);
    for (std::size_t done = 0; done < tile.count; done += work.runner.block()) {
      const std::size_t count = std::min(work.runner.block(), tile.count - done);
      const auto* values = work.runner.read<std::uint32_t>(tile.first + done, count);
      for (std::size_t at = 0; at < count; ++at) {
        ++counts[(at & (sets - 1)) * pitch + std::min<std::size_t>(values[at], bins)];
      }
    }
    auto* output = reinterpret_cast<std::int32_t*>(work.output) + item * bins;
    std::copy_n(counts.data(), bins, output);
    for (std::size_t set = 1; set < sets; ++set) {
      for (std::size_t bin = 0; bin < bins; ++bin) output[bin] += counts[set * pitch + bin];
    }
  }
}

template <class T>
void compact(const EndingWork& work) {
  const auto* ends = reinterpret_cast<const std::size_t*>(work.totals);
  Buffer<T> kept(work.runner.block());
  for (std::size_t item = work.items.begin; item < work.items.end; ++item) {
    const Tile tile(work.kernel.folding, item);
    std::size_t next = item > 0 ? ends[item - 1] : 0;
    for (std::size_t done = 0; done < tile.count && next < ends[item]; done += kept.size()) {
      const std::size_t count = std::min(kept.size(), tile.count - done);
      const T* values = work.runner.read<T>(tile.first + done, count, false);
      const std::uint8_t* mask = work.runner.mask();
      T* to = kept.data();
      for (std::size_t at = 0; at < count; ++at) {
        *to = values[at];
        to += mask[at] != 0 ? 1 : 0;
      }
      // A borrowed mask may have changed since it was counted.
      const auto found = std::min(static_cast<std::size_t>(to - kept.data()), ends[item] - next);
      std::copy_n(kept.data(), found, reinterpret_cast<T*>(work.output) + next);
      next += found;
    }
    std::fill_n(reinterpret_cast<T*>(work.output) + next, ends[item] - next, T{});
  }
}

template <Fold kFold, class T>
void fold_with(const EndingWork& work) {
  using R = Rule<kFold, T>;
  if (work.kernel.ending == Op::reduce) {
    Reducer<kFold, T>(work).run();
  } else if constexpr (!R::kFindsIndex) {
    // Only float32 is narrowed again.
    scan<kFold, T, std::conditional_t<std::is_same_v<T, float>, float, typename R::Total>>(work);
  }
}

void end_kernel(const EndingWork& work) {
  if (work.kernel.ending == Op::count) return count_values(work);
  visit_type(work.kernel.result_type(), [&]<class T>(T) {
    if (work.kernel.ending == Op::compact) return compact<hwy::UnsignedFromSize<sizeof(T)>>(work);
    constexpr std::array kFolds = {fold_with<Fold::sum, T>,    fold_with<Fold::prod, T>,
                                   fold_with<Fold::min, T>,    fold_with<Fold::max, T>,
                                   fold_with<Fold::argmin, T>, fold_with<Fold::argmax, T>};
    kFolds.at(static_cast<std::size_t>(work.kernel.folding.fold))(work);
  });
}

}  // namespace
}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan::lazy {

void run_ending(const EndingWork& work, SimdTarget target) {
  INSPAN_SIMD_TABLE(end_kernel)[target](work);
}

}  // namespace inspan::lazy
#endif
