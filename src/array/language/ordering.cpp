// Sorting, searching, and grouping by value.

#include <algorithm>
#include <cmath>
#include <limits>

#include "array/language/build.h"
#include "array/language/indices.h"
#include "array/primitives/primitives.h"

namespace inspan {

using namespace lazy;

namespace {

constexpr std::size_t kMaxBins = std::size_t{1} << 28;
constexpr std::size_t kCountTile = 65536;

Expr sort_along(const Expr& a, Axis axis, bool gives_indices, std::vector<std::size_t> ranks = {}) {
  const Expr rows = as_ordered(axis ? moveaxis(a, *axis, -1) : ravel(a));
  Expr sorted = apply_primitive(
      Sort{rows.dtype(), rows.shape().back(), gives_indices, std::move(ranks)}, {rows.node()},
      {{gives_indices ? DType::int64 : rows.dtype(), rows.shape()}})[0];
  if (!gives_indices) sorted = from_ordered(sorted, a.dtype());
  return axis ? moveaxis(sorted, -1, *axis) : sorted;
}

/// By the real parts and then the imaginary ones, with every number that has a NaN last.
Expr complex_order(const Expr& z, std::int64_t axis) {
  Expr order = argsort(imag(z), axis);
  for (const Expr& key : {real(z), isnan(real(z)) | isnan(imag(z))})
    order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis);
  return order;
}

void require_few_bins(double bins) {
  if (bins > kMaxBins) fail(ErrorCode::too_large, "{} bins are too many: the limit is 2^28", bins);
}

/// The count, or the sum of weights in float64, for each bin. Places out of range are left out.
Expr fill_bins(const Expr& places, std::size_t bins, const std::optional<Expr>& weights) {
  if (weights) {
    if (is_complex(weights->dtype())) refuse_type("weights must be real numbers");
    if (weights->shape() != places.shape()) {
      refuse("weights of shape {} do not suit values of shape {}", to_text(weights->shape()),
             to_text(places.shape()));
    }
    return scatter_rows(zeros({bins}), places.astype(DType::int64), *weights, Combine::add);
  }
  if (places.size() == 0) return zeros({bins}, DType::int64);
  // Tiles have counters of their own, which must be few beside their values and not overflow.
  const ReduceSettings folding{.around = {1, places.size(), 1},
                               .tile = std::clamp(32 * bins, kCountTile, std::size_t{1} << 30),
                               .bins = bins};
  return sum(build(Op::count, DType::int32, {folding.tiles(), bins},
                   {places.astype(DType::int32).node()}, to_settings(folding)),
             0);
}

/// As NumPy's: float32 data that sets its own range has its edges worked out in float32.
Expr even_edges(const Expr& values, std::size_t bins,
                std::optional<std::pair<double, double>> range) {
  const DType working = range ? DType::float64 : values.dtype();
  auto [low, high] = range.value_or(std::pair{0.0, 1.0});
  if (!range && values.size() > 0) std::tie(low, high) = extremes_of<double>(values);
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    refuse("a histogram needs a finite, rising range, not {} to {}", low, high);
  }
  const double margin = low == high ? 0.5 : 0;
  const Expr first = Expr(low - margin).astype(working);
  const Expr last = Expr(high + margin).astype(working);
  const Expr places = iota({bins + 1});
  const Expr edges =
      where(places == bins, last, places.astype(working) * ((last - first) / bins) + first)
          .astype(values.dtype());
  if (!all(diff(edges) > 0).item<bool>()) {
    refuse("the range {} to {} cannot be cut into {} bins of {}", low, high, bins,
           name_of(values.dtype()));
  }
  return edges;
}

/// Arithmetic finds the bin to within one, and the edges settle it.
Expr even_bin_of(const Expr& values, const Expr& edges) {
  const std::size_t last = edges.size() - 2;
  const double low = edges(0).item();
  const double high = edges(-1).item();
  const Expr scaled = (values.astype(DType::float64) - low) / (high - low) * (last + 1);
  const Expr guess = clip(scaled.astype(DType::int32), 0, last);
  const Expr at = guess.astype(DType::int64);
  const Expr bin =
      guess - (values < gather(edges, at)) + ((values >= gather(edges, at + 1)) & (guess < last));
  return where((values >= low) & (values <= high), bin, -1);
}

Expr start_of(Combine how, DType dtype) {
  if (how != Combine::min && how != Combine::max) return how == Combine::multiply;
  return visit_basic_type(dtype, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity)
      return Expr(how == Combine::min ? Limits::infinity() : -Limits::infinity());
    return Expr(how == Combine::min ? Limits::max() : Limits::lowest());
  });
}

}  // namespace

Expr sort(const Expr& a, Axis axis) {
  if (is_complex(a.dtype()))
    return take_along_axis(axis ? a : ravel(a), argsort(a, axis), axis.value_or(0));
  return sort_along(a, axis, false);
}

Expr argsort(const Expr& a, Axis axis) {
  if (is_complex(a.dtype())) return complex_order(axis ? a : ravel(a), axis.value_or(0));
  return sort_along(a, axis, true);
}

Expr order_statistics(const Expr& a, const std::vector<std::int64_t>& ranks, std::int64_t axis) {
  const std::size_t along = axis_in(a.shape(), axis);
  const auto length = static_cast<std::int64_t>(a.shape()[along]);
  std::vector<std::int64_t> places;
  for (const std::int64_t rank : ranks) {
    if (rank < -length || rank >= length) refuse_index(rank, a.shape(), along);
    places.push_back(rank < 0 ? rank + length : rank);
  }
  std::vector<std::size_t> rising(places.begin(), places.end());
  std::ranges::sort(rising);
  rising.erase(std::unique(rising.begin(), rising.end()), rising.end());
  const Expr sorted =
      is_complex(a.dtype()) ? sort(a, axis) : sort_along(a, axis, false, std::move(rising));
  return take_unchecked(sorted, array(places), along);
}

Expr searchsorted(const Expr& sorted, const Expr& values, Side side) {
  if (sorted.ndim() != 1)
    refuse("searchsorted needs one axis to search, not the shape {}", to_text(sorted.shape()));
  if (sorted.size() == 0) return zeros(values.shape(), DType::int64);
  const DType dtype = common_type(sorted, positive(values));
  return build(side == Side::left ? Op::search_left : Op::search_right, DType::int64,
               values.shape(),
               {as_ordered(values.astype(dtype)).node(), as_ordered(sorted.astype(dtype)).node()});
}

Expr unique(const Expr& a) {
  const Expr sorted = sort(a, {});
  const Expr before = shift(sorted, 1);
  return compress((iota(sorted.shape()) == 0) | ((sorted != before) & ~isnan(before)), sorted);
}

Expr bincount(const Expr& a, const std::optional<Expr>& weights, std::size_t minlength) {
  if (a.ndim() != 1)
    refuse("bincount needs one axis of integers, not the shape {}", to_text(a.shape()));
  if (has_fractions(a.dtype()) && a.size() > 0)
    refuse_type("bincount needs one axis of integers, not {}", name_of(a.dtype()));
  const auto [lowest, highest] = a.size() > 0 ? extremes_of<double>(a) : std::pair{0.0, -1.0};
  if (lowest < 0) refuse("bincount cannot count the negative number {}", lowest);
  const double bins = std::max(highest + 1, static_cast<double>(minlength));
  require_few_bins(bins);
  return fill_bins(a, static_cast<std::size_t>(bins), weights);
}

std::pair<Expr, Expr> histogram(const Expr& a, const Expr& bins,
                                std::optional<std::pair<double, double>> range,
                                const std::optional<Expr>& weights) {
  if (is_complex(a.dtype()))
    refuse_type("a histogram takes real numbers, not {}", name_of(a.dtype()));
  const auto counted = [&](const Expr& places, const Expr& edges) {
    const Expr counts = fill_bins(places, edges.size() - 1, weights);
    const bool is_single = weights && weights->dtype() == DType::float32;
    return std::pair{weights && !is_float(weights->dtype())
                         ? counts.astype(DType::int64)
                         : counts.astype(is_single ? DType::float32 : counts.dtype()),
                     edges};
  };
  if (bins.ndim() > 0) {
    require_few_bins(static_cast<double>(bins.size()));
    if (bins.ndim() > 1 || bins.size() < 2 ||
        !all(bins(Slice{1}) >= bins(Slice{{}, -1})).item<bool>()) {
      refuse("the edges of bins must be two or more rising numbers along one axis");
    }
    return counted(where(a == bins(-1), bins.size() - 2, searchsorted(bins, a, Side::right) - 1),
                   bins);
  }
  if (is_float(bins.dtype()) || bins.item() < 1)
    refuse("bins must be a positive whole number, or the edges");
  require_few_bins(bins.item());
  const Expr values = a.astype(is_float(a.dtype()) ? basic_type(a.dtype()) : DType::float64);
  const Expr edges = even_edges(values, static_cast<std::size_t>(bins.item()), range);
  compute_now({edges});
  return counted(even_bin_of(values, edges), edges);
}

std::pair<Expr, Expr> reduce_by_key(const Expr& keys, const Expr& values, Combine how) {
  if (keys.ndim() != 1 || values.ndim() == 0 || values.shape()[0] != keys.size()) {
    refuse("keys of shape {} do not suit values of shape {}", to_text(keys.shape()),
           to_text(values.shape()));
  }
  const bool accumulates = how == Combine::add || how == Combine::multiply;
  if (is_complex(values.dtype())) refuse_type("reduce_by_key takes real values");
  if (!is_basic(values.dtype())) {
    const auto [distinct, totals] = reduce_by_key(
        keys, accumulates ? values.astype(basic_type(values.dtype())) : as_ordered(values), how);
    return {distinct, accumulates ? totals.astype(sum(values).dtype())
                                  : from_ordered(totals, values.dtype())};
  }
  const DType working = accumulates ? wide_type(values.dtype()) : values.dtype();
  const auto totals_for = [&](const Expr& places, std::size_t count) {
    Shape shape = values.shape();
    shape[0] = count;
    return scatter_rows(full(shape, start_of(how, working), working), places, values, how)
        .astype(is_float(working) ? values.dtype() : working);
  };
  // Keys that lie close together are their own places, and need no sorting.
  if (!has_fractions(keys.dtype()) && keys.dtype() != DType::uint64 && keys.size() > 0) {
    const auto [lowest, highest] = extremes_of<std::int64_t>(keys);
    const std::size_t span = static_cast<std::size_t>(highest) - static_cast<std::size_t>(lowest);
    if (span < std::min(keys.size(), kMaxBins)) {
      const Expr places = keys.astype(DType::int64) - lowest;
      const Expr present = flatnonzero(fill_bins(places, span + 1, {}));
      return {(present + lowest).astype(keys.dtype()),
              take(totals_for(places, span + 1), present, 0)};
    }
  }
  const Expr distinct = unique(keys);
  return {distinct, totals_for(searchsorted(distinct, keys), distinct.size())};
}

}  // namespace inspan
