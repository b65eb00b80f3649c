#include <algorithm>
#include <array>

#include "array/cpu/epilogues.h"
#include "array/cpu/fold_rule.h"
#include "core/memory/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/cpu/reduce.cpp"
#include "array/cpu/without_sse4.h"
// The targets must be chosen first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kLanes = ReduceSettings::kLanes;
/// Totals that are carried at once. They stay in the first cache, and rows are still long to read.
constexpr std::size_t kMaxTotalsBytes = 16384;
/// How far ahead float32 is asked for. Its fold is too slow to keep memory busy; float64's is not.
constexpr std::size_t kFloatsAhead = 512;

/// The lanes of a tile of floats.
template <Fold kFold, class T>
class FloatLanes {
  using Rule = FoldRule<kFold, T>;
  using Total = typename Rule::Total;
  using Tag = hn::CappedTag<Total, kLanes>;
  static constexpr std::size_t kWidth = hn::MaxLanes(Tag());
  using Vectors = std::array<hn::Vec<Tag>, kLanes / kWidth>;

 public:
  HWY_INLINE FloatLanes() { vectors_.fill(hn::Set(Tag(), Rule::identity())); }

  /// Only the last values may be fewer than a multiple of kLanes.
  HWY_INLINE void take(const T* values, std::size_t count) {
    Vectors own = vectors_;
    std::size_t at = 0;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    // These processors' min and max are the fold, but that they let go of a NaN.
    if constexpr (!Rule::kAccumulates) {
      auto are_numbers = hn::Not(hn::IsNaN(own[0]));
      for (std::size_t next = 1; next < own.size(); ++next)
        are_numbers = hn::AndNot(hn::IsNaN(own[next]), are_numbers);
      for (; at + kLanes <= count; at += kLanes) {
#pragma GCC unroll 4
        for (std::size_t next = 0; next < own.size(); ++next) {
          const auto value = load(values + at + next * kWidth);
          own[next] = Rule::kSeeksLow ? hn::Min(own[next], value) : hn::Max(own[next], value);
          are_numbers = hn::And(are_numbers, hn::Eq(value, value));
        }
      }
      if (!hn::AllTrue(Tag(), are_numbers))
        own[0] = hn::Set(Tag(), std::numeric_limits<T>::quiet_NaN());
    }
#endif
    for (; at + kLanes <= count; at += kLanes) {
      if constexpr (sizeof(T) == 4) __builtin_prefetch(values + at + kFloatsAhead);
      take_lanes(own, values + at);
    }
    if (at < count) take_last_lanes(own, values + at, count - at);
    vectors_ = own;
  }

  [[nodiscard]] void* place() { return vectors_.data(); }

  [[nodiscard]] HWY_INLINE Total total() const {
    Vectors own = vectors_;
#pragma GCC unroll 4
    for (std::size_t half = own.size() / 2; half > 0; half /= 2) {
      for (std::size_t at = 0; at < half; ++at) own[at] = fold(own[at], own[at + half]);
    }
    return fold_halves(Tag(), own[0]);
  }

 private:
  template <class Vector>
  static HWY_INLINE Vector fold(Vector total, Vector value) {
    if constexpr (kFold == Fold::sum) return hn::Add(total, value);
    if constexpr (kFold == Fold::prod) return hn::Mul(total, value);
    const auto stays = Rule::kSeeksLow ? hn::Lt(total, value) : hn::Gt(total, value);
    return hn::IfThenElse(hn::Or(hn::IsNaN(total), stays), total, value);
  }

  static HWY_INLINE hn::Vec<Tag> load(const T* values) {
    const auto given = hn::LoadU(hn::Rebind<T, Tag>(), values);
    if constexpr (std::is_same_v<T, Total>) {
      return given;
    } else {
      return hn::PromoteTo(Tag(), given);
    }
  }

  static HWY_INLINE void take_lanes(Vectors& own, const T* values) {
#pragma GCC unroll 16
    for (std::size_t at = 0; at < own.size(); ++at)
      own[at] = fold(own[at], load(values + at * kWidth));
  }

  /// Fewer than kLanes. Padding them in memory would stall the load that follows the stores.
  static HWY_INLINE void take_last_lanes(Vectors& own, const T* values, std::size_t count) {
#pragma GCC unroll 16
    for (std::size_t at = 0; at < own.size(); ++at) {
      const std::size_t first = at * kWidth;
      if (first + kWidth <= count) {
        own[at] = fold(own[at], load(values + first));
      } else if (first < count) {
#if HWY_TARGET == HWY_AVX3
        if constexpr (std::is_same_v<T, Total>) {
          const auto is_there = hn::FirstN(Tag(), count - first);
          own[at] = fold(own[at],
                         hn::IfThenElse(is_there, hn::MaskedLoad(is_there, Tag(), values + first),
                                        hn::Set(Tag(), Rule::identity())));
          continue;
        }
#endif
        auto last = hn::Set(Tag(), Rule::identity());
        for (std::size_t lane = count - first; lane-- > 0;) {
          last = hn::IfThenElse(hn::FirstN(Tag(), lane + 1), hn::Set(Tag(), values[first + lane]),
                                last);
        }
        own[at] = fold(own[at], last);
      }
    }
  }

  template <class D>
  static HWY_INLINE Total fold_halves(D /*d*/, hn::Vec<D> vector) {
    if constexpr (hn::MaxLanes(D()) == 1) {
      return hn::GetLane(vector);
    } else {
      const hn::Half<D> half;
      return fold_halves(half, fold(LowerHalf(half, vector), UpperHalf(half, vector)));
    }
  }

  Vectors vectors_;
};

/// For integers, whose order does not matter, and for tiles of one lane.
template <Fold kFold, class T>
class OneLane {
  using Rule = FoldRule<kFold, T>;

 public:
  HWY_INLINE void take(const T* values, std::size_t count) {
    auto own = total_;
    for (std::size_t at = 0; at < count; ++at) own = Rule::fold(own, values[at]);
    total_ = own;
  }

  [[nodiscard]] HWY_INLINE typename Rule::Total total() const { return total_; }

 private:
  typename Rule::Total total_ = Rule::identity();
};

/// The first place of `best`, which is among the values.
template <class T>
HWY_INLINE std::size_t place_of(T best, const T* values, std::size_t count) {
  const hn::ScalableTag<T> d;
  std::size_t at = 0;
  for (; !is_nan(best) && at + hn::Lanes(d) <= count; at += hn::Lanes(d)) {
    const auto place = hn::FindFirstTrue(d, hn::Eq(hn::LoadU(d, values + at), hn::Set(d, best)));
    if (place >= 0) return at + static_cast<std::size_t>(place);
  }
  while (at + 1 < count && values[at] != best && !is_nan(values[at])) ++at;
  return at;
}

template <Fold kFold, class T>
class Reducer {
  using Rule = FoldRule<kFold, T>;
  using Total = typename Rule::Total;
  using Lanes =
      std::conditional_t<std::is_floating_point_v<T>, FloatLanes<kFold, T>, OneLane<kFold, T>>;
  /// Other folds give the same in any order.
  static constexpr bool kFollowsRuns = std::is_floating_point_v<T> && !Rule::kFindsIndex;

 public:
  explicit Reducer(const EpilogueWork& work)
      : work_(work),
        folding_(work.kernel.folding),
        runner_(work.runner),
        totals_(own_totals_.data(), std::min(own_totals_.size(), work.items.size())),
        indices_(room_if<std::int64_t>(Rule::kFindsIndex)),
        run_(kFollowsRuns ? folding_.run() : folding_.tile),
        run_totals_(room_if<Total>(folding_.runs > 1 && folding_.around.inner > 1)) {}

  void run() {
    const std::size_t inner = folding_.around.inner;
    Tile tile(folding_, work_.items.begin / inner);
    std::size_t column = work_.items.begin % inner;
    for (std::size_t item = work_.items.begin; item < work_.items.end;) {
      const std::size_t batch = std::min(totals_.size(), work_.items.end - item);
      for (std::size_t at = 0; inner == 1 && at < batch; ++at, tile.advance(folding_)) {
        if constexpr (Rule::kFindsIndex) {
          search_row(tile, at);
        } else {
          totals_[at] =
              folding_.lanes > 1 ? fold_tile<Lanes>(tile) : fold_tile<OneLane<kFold, T>>(tile);
        }
      }
      for (std::size_t at = 0; inner > 1 && at < batch;) {
        const std::size_t width = std::min(batch - at, inner - column);
        fold_columns(tile, column, width, at);
        at += width;
        column = column + width < inner ? column + width : 0;
        if (column == 0) tile.advance(folding_);
      }
      finish(item, batch);
      item += batch;
    }
  }

 private:
  template <class Element>
  [[nodiscard]] Buffer<Element> room_if(bool is_needed) const {
    return is_needed ? Buffer<Element>(totals_.size()) : Buffer<Element>();
  }

  /// Out of line, or the compiler would keep the totals in memory for the calls around the loop.
  template <class Taker>
  static HWY_NOINLINE void feed(Taker& taker, const T* values, std::size_t count) {
    taker.take(values, count);
  }

  template <class Taker>
  HWY_INLINE Total fold_tile(const Tile& tile) {
    return tile.count <= run_ ? fold_run<Taker>(tile.first, tile.count) : fold_runs<Taker>(tile);
  }

  template <class Taker>
  HWY_NOINLINE Total fold_runs(Tile tile) {
    Total total = fold_run<Taker>(tile.first, run_);
    for (std::size_t done = run_; done < tile.count; done += run_)
      total =
          Rule::fold(total, fold_run<Taker>(tile.first + done, std::min(run_, tile.count - done)));
    return total;
  }

  template <class Taker>
  HWY_INLINE Total fold_run(std::size_t first, std::size_t length) {
    if (length <= runner_.block() / 4) {
      const T* values = runner_.read<T>(first, length);
      Taker alone;
      alone.take(values, length);
      return alone.total();
    }
    Taker taker;
    for (std::size_t done = 0, count = 0; done < length; done += count) {
      if constexpr (std::is_same_v<Taker, FloatLanes<Fold::sum, T>>) {
        if (count = runner_.add_to(taker.place(), first + done, length - done); count > 0) continue;
      }
      count = std::min(runner_.block(), length - done);
      feed(taker, runner_.read<T>(first + done, count), count);
    }
    return taker.total();
  }

  HWY_INLINE void search_row(const Tile& tile, std::size_t at) {
    // Only the best stretch is searched. One that lies in memory can wait for that until the end.
    const std::size_t step = std::min<std::size_t>(runner_.block(), 1024);
    Range leading;
    const auto locate = [&]() HWY_ATTR {
      const T* values = runner_.read<T>(tile.first + leading.begin, leading.size());
      const std::size_t place = place_of(totals_[at], values, leading.size());
      totals_[at] = values[place];
      indices_[at] = static_cast<std::int64_t>(tile.start + leading.begin + place);
    };
    for (std::size_t done = 0; done < tile.count; done += step) {
      const std::size_t count = std::min(step, tile.count - done);
      Lanes lanes;
      lanes.take(runner_.read<T>(tile.first + done, count), count);
      const T best = lanes.total();
      if (done > 0 && !Rule::beats(best, totals_[at])) continue;
      totals_[at] = best;
      leading = {done, done + count};
      if (!runner_.is_lying()) locate();
    }
    if (runner_.is_lying()) locate();
  }

  void fold_columns(const Tile& tile, std::size_t column, std::size_t width, std::size_t at) {
    for (std::size_t row = 0; row < tile.count; row += run_) {
      Total* totals = &totals_[at];
      Total* own = row == 0 ? totals : run_totals_.data();
      fold_rows(tile, {row, std::min(row + run_, tile.count)}, column, {own, width}, at);
      if (row == 0) continue;
#pragma omp simd
      for (std::size_t next = 0; next < width; ++next)
        totals[next] = Rule::fold(totals[next], own[next]);
    }
  }

  void fold_rows(const Tile& tile, Range rows, std::size_t column, std::span<Total> all_totals,
                 std::size_t at) {
    const std::size_t inner = folding_.around.inner;
    const std::size_t width = all_totals.size();
    std::ranges::fill(all_totals, Rule::identity());
    if constexpr (Rule::kFindsIndex) std::fill_n(&indices_[at], width, tile.start);
    // Four rows at a time spare the totals most of their loads and stores.
    for (; !Rule::kFindsIndex && runner_.is_lying() && rows.size() >= 4; rows.begin += 4) {
      const T* HWY_RESTRICT values = runner_.read<T>((tile.first + rows.begin) * inner + column, 0);
      Total* HWY_RESTRICT totals = all_totals.data();
#pragma omp simd
      for (std::size_t next = 0; next < width; ++next) {
        const Total two = Rule::fold(Rule::fold(totals[next], values[next]), values[inner + next]);
        totals[next] =
            Rule::fold(Rule::fold(two, values[2 * inner + next]), values[3 * inner + next]);
      }
    }
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (std::size_t done = 0; done < width; done += runner_.block()) {
        const std::size_t count = std::min(runner_.block(), width - done);
        const T* HWY_RESTRICT values =
            runner_.read<T>((tile.first + row) * inner + column + done, count, 2 * width > inner);
        Total* HWY_RESTRICT totals = &all_totals[done];
        if constexpr (Rule::kFindsIndex) {
          std::int64_t* HWY_RESTRICT indices = &indices_[at + done];
          const auto index = static_cast<std::int64_t>(tile.start + row);
#pragma omp simd
          for (std::size_t next = 0; next < count; ++next) {
            const bool is_better = Rule::beats(values[next], totals[next]);
            totals[next] = is_better ? values[next] : totals[next];
            indices[next] = is_better ? index : indices[next];
          }
        } else {
#pragma omp simd
          for (std::size_t next = 0; next < count; ++next)
            totals[next] = Rule::fold(totals[next], values[next]);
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
    if constexpr (!Rule::kFindsIndex) {
      const bool is_narrowed = size_of(work_.kernel.output_type) != sizeof(Total);
      is_narrowed ? write<float>(item, count) : write<Total>(item, count);
    } else if (folding_.tiles() == 1) {
      const auto [outer, length, inner] = folding_.around;
      const auto* pairs = reinterpret_cast<const typename Rule::MultiDouble*>(work_.totals);
      for (std::size_t at = 0; pairs != nullptr && at < count; ++at) {
        const std::size_t row =
            (item + at) / inner * length + static_cast<std::size_t>(indices_[at]);
        indices_[at] =
            static_cast<std::int64_t>(pairs[2 * (row * inner + (item + at) % inner) + 1]);
      }
      std::copy_n(indices_.data(), count, reinterpret_cast<std::int64_t*>(work_.output) + item);
    } else {
      auto* pairs = reinterpret_cast<typename Rule::MultiDouble*>(work_.output) + 2 * item;
      for (std::size_t at = 0; at < count; ++at) {
        pairs[2 * at] = totals_[at];
        pairs[2 * at + 1] = static_cast<typename Rule::MultiDouble>(indices_[at]);
      }
    }
  }

  const EpilogueWork& work_;
  const ReduceSettings folding_;
  BlockRunner& runner_;
  alignas(64) std::array<Total, kMaxTotalsBytes / sizeof(Total)> own_totals_;
  std::span<Total> totals_;
  Buffer<std::int64_t> indices_;
  std::size_t run_;
  Buffer<Total> run_totals_;
};

template <Fold kFold, class T>
void reduce_with(const EpilogueWork& work) {
  Reducer<kFold, T>(work).run();
}

void reduce_any(const EpilogueWork& work) {
  // Frames of 16 bits are common, and widening them would halve the speed.
  const DType dtype = work.kernel.result_type();
  const bool is_min = work.kernel.folding.fold == Fold::min;
  if (dtype == DType::int16)
    return (is_min ? reduce_with<Fold::min, std::int16_t>
                   : reduce_with<Fold::max, std::int16_t>)(work);
  if (dtype == DType::uint16)
    return (is_min ? reduce_with<Fold::min, std::uint16_t>
                   : reduce_with<Fold::max, std::uint16_t>)(work);
  visit_basic_type(dtype, [&]<class T>(T) {
    constexpr std::array kFolds = {reduce_with<Fold::sum, T>,    reduce_with<Fold::prod, T>,
                                   reduce_with<Fold::min, T>,    reduce_with<Fold::max, T>,
                                   reduce_with<Fold::argmin, T>, reduce_with<Fold::argmax, T>};
    kFolds.at(static_cast<std::size_t>(work.kernel.folding.fold))(work);
  });
}

}  // namespace
}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan::lazy {

void reduce_values(const EpilogueWork& work, SimdTarget target) {
  INSPAN_SIMD_TABLE(reduce_any)[target](work);
}

}  // namespace inspan::lazy
#endif
