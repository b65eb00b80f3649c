#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "array/language/build.h"
#include "array/plan/evaluation.h"
#include "array/plan/kernel.h"

namespace inspan {

using namespace lazy;

namespace {

// The least lengths of runs, each a thread's work for every lane. Rounding errors grow with a run's
// length over its lanes, and then start anew. Shorter runs would slow the CPU.
constexpr std::size_t kRowRun = 2048;
constexpr std::size_t kColumnRun = 128;
constexpr std::size_t kColumnTile = 512;
/// Beyond this, tiles grow instead: a vast broadcast's would take more memory than its inputs.
constexpr std::size_t kMaxTiles = std::size_t{1} << 19;
/// An axis this short, such as x, y and z, is written out, so that it fuses with what follows too.
constexpr std::size_t kLongestUnrolled = 4;
/// Columns fewer than this are reduced one by one, as rows.
constexpr std::size_t kFewColumns = 5;

struct Reduction {
  Fold fold;
  DType dtype;  ///< Of the result.
  std::size_t divisor = 0;
  bool is_extra_pass = false;
};

Expr unrolled(const Expr& a, AxisSplit parts, const Reduction& how) {
  // The view is told in a's own axes, so that it passes through any broadcast beneath.
  Shape shape;
  std::vector<std::int64_t> strides;
  const auto inner = static_cast<std::int64_t>(parts.inner);
  const std::vector<std::int64_t> own = strides_of(a.shape());
  for (std::size_t axis = 0; axis < a.ndim(); ++axis) {
    if (own[axis] >= inner && own[axis] < inner * static_cast<std::int64_t>(parts.length)) continue;
    shape.push_back(a.shape()[axis]);
    strides.push_back(own[axis]);
  }
  constexpr std::array kSteps = {add, multiply, minimum, maximum};
  const DType working = promote(a.dtype(), how.dtype);
  Expr total = view_of(a, shape, 0, strides).astype(working);
  for (std::int64_t at = 1; at < static_cast<std::int64_t>(parts.length); ++at) {
    total = kSteps.at(static_cast<std::size_t>(how.fold))(
        total, view_of(a, shape, at * inner, strides).astype(working));
  }
  return (how.divisor != 0 ? total / how.divisor : total).astype(how.dtype);
}

/// Enough tiles for a CPU's threads, and few enough for one group of a GPU to finish.
std::size_t row_tile(std::size_t size) {
  constexpr std::size_t kGroupTile = kRowRun * kGroupThreads / ReduceSettings::kLanes;
  if (size < 256 * kGroupTile) return std::max(std::bit_floor(size / 256), 4 * kRowRun);
  return round_up(std::max(std::min(size >> 12, kGroupTile << 5), size / kMaxTiles), kGroupTile);
}

/// The tree of a first pass, or of the second, which has one tile.
ReduceSettings reduction_tree(AxisSplit parts, Fold fold, bool is_second) {
  const std::size_t size = parts.outer * parts.length * parts.inner;
  const bool has_lanes = parts.inner == 1 && parts.length >= ReduceSettings::kLanes;
  ReduceSettings folding{
      .fold = fold,
      .around = parts,
      .tile = has_lanes ? row_tile(size) : round_up(ceil_div(size, kMaxTiles), kColumnTile),
      .lanes = has_lanes ? ReduceSettings::kLanes : 1};
  std::size_t run = has_lanes ? kRowRun : kColumnRun;
  std::size_t most_runs = has_lanes ? kGroupThreads / folding.lanes : kColumnTile / kColumnRun;
  if (is_second) {
    folding.tile = parts.length;
    run = has_lanes ? 4 * folding.lanes : 16;
    most_runs = kGroupThreads / folding.lanes;
  }
  folding.runs = std::clamp<std::size_t>(std::bit_floor(std::min(folding.tile, parts.length) / run),
                                         1, most_runs);
  return folding;
}

Expr fold_axes(const Expr& a, AxisSplit parts, const Reduction& how, Shape shape,
               bool is_second = false) {
  ReduceSettings folding = reduction_tree(parts, how.fold, is_second);
  folding.is_extra_pass = how.is_extra_pass ? 1 : 0;
  if (folding.finds_index() && parts.length == 1) return zeros(shape, DType::int64);
  if (!folding.finds_index() && parts.length <= kLongestUnrolled)
    return reshaped(unrolled(a, parts, how), std::move(shape));
  if (folding.tiles() == 1) {
    folding.divisor = how.divisor;
    return build(Op::reduce, how.dtype, std::move(shape), {a.node()}, to_settings(folding));
  }
  parts.length = folding.tiles();
  if (!folding.finds_index())
    return fold_axes(tile_totals(a, folding), parts, {how.fold, how.dtype, how.divisor},
                     std::move(shape), true);
  const Expr pairs =
      build(Op::reduce, wide_type(a.dtype()), {parts.outer, parts.length, parts.inner, 2},
            {a.node()}, to_settings(folding));
  return build(Op::reduce, how.dtype, std::move(shape), {pairs(Ellipsis(), 0).node(), pairs.node()},
               to_settings(reduction_tree(parts, how.fold, true)));
}

Expr reduce(Expr a, const Axes& axes, bool keepdims, Reduction how, bool is_mean = false) {
  if (!axes.listed && !keepdims &&
      a.size() >= ReduceSettings::kLanes) {  // The commonest, directly.
    how.divisor = is_mean ? a.size() : 0;
    return fold_axes(a, {1, a.size(), 1}, how, {});
  }
  const std::vector<bool> chosen = chosen_axes(a.shape(), axes);
  Shape shape;
  std::vector<std::int64_t> kept;
  std::vector<std::int64_t> folded;
  std::size_t length = 1;
  std::size_t first = a.ndim();  // Of the axes that are folded and longer than 1.
  std::size_t end = 0;
  for (std::size_t axis = 0; axis < a.ndim(); ++axis) {
    const std::size_t extent = a.shape()[axis];
    (chosen[axis] ? folded : kept).push_back(static_cast<std::int64_t>(axis));
    if (!chosen[axis] || keepdims) shape.push_back(chosen[axis] ? 1 : extent);
    if (!chosen[axis] || extent == 1) continue;
    length *= extent;
    first = std::min(first, axis);
    end = axis + 1;
  }
  if (length == 0) {
    if (is_mean) return full(shape, std::numeric_limits<double>::quiet_NaN(), how.dtype);
    if (how.fold <= Fold::prod) return full(shape, how.fold == Fold::prod, how.dtype);
    refuse("an empty axis has no {}; the shape is {}",
           kFoldNames.at(static_cast<std::size_t>(how.fold)), to_text(a.shape()));
  }
  if (a.size() == 0) return zeros(shape, how.dtype);

  AxisSplit parts = around(a.shape(), first, end);
  const bool is_unrolled = length <= kLongestUnrolled && how.fold < Fold::argmin;
  if (!is_unrolled && length < ReduceSettings::kLanes && parts.inner < kFewColumns &&
      a.size() > kColumnTile) {
    // Short rows are folded side by side, as columns.
    folded.insert(folded.end(), kept.begin(), kept.end());
    a = transpose(a, folded);
    parts = {1, length, a.size() / length};
  } else if (parts.length != length ||
             (parts.inner < kFewColumns && length >= 4 * ReduceSettings::kLanes)) {
    kept.insert(kept.end(), folded.begin(), folded.end());
    a = transpose(a, kept);
    parts = {a.size() / length, length, 1};
  }
  how.divisor = is_mean ? length : 0;
  return fold_axes(a, parts, how, std::move(shape));
}

/// NumPy's, but int64 for uint8.
DType sum_type(DType dtype) {
  if (has_fractions(dtype)) return dtype;
  return is_unsigned(dtype) && !is_basic(dtype) ? DType::uint64 : DType::int64;
}

/// Sums and products wrap round alike with either sign.
Expr in_basic_type(const Expr& a) {
  return a.astype(basic_type(a.dtype()));
}

Expr as_float(const Expr& a) {
  return a.astype(is_float(a.dtype()) ? basic_type(a.dtype()) : DType::float64);
}

DType mean_type(DType dtype) {
  return has_fractions(dtype) ? real_type(dtype) : DType::float64;
}

Expr accumulate(const Expr& a, const Axes& axes, bool keepdims, Fold fold) {
  const Expr values = in_basic_type(a);
  return reduce(values, axes, keepdims, {fold, sum_type(values.dtype())})
      .astype(sum_type(a.dtype()));
}

/// The imaginary parts of those that have the best real part. The others cannot win.
Expr tied_imaginary_parts(const Expr& z, const Axes& axes, bool is_min) {
  constexpr double kWorst = std::numeric_limits<double>::infinity();
  const Expr best = (is_min ? min : max)(real(z), axes, true);
  return where(isnan(real(z)), real(z),
               where((real(z) == best) | isnan(imag(z)), imag(z), is_min ? kWorst : -kWorst));
}

Expr extreme(const Expr& a, const Axes& axes, bool keepdims, Fold fold) {
  const DType dtype = a.dtype();
  if (is_complex(dtype)) {
    return make_complex(
        extreme(real(a), axes, keepdims, fold),
        extreme(tied_imaginary_parts(a, axes, fold == Fold::min), axes, keepdims, fold));
  }
  if (is_integer(dtype) && size_of(dtype) == 2) return reduce(a, axes, keepdims, {fold, dtype});
  const Expr values = as_ordered(a);
  return from_ordered(reduce(values, axes, keepdims, {fold, values.dtype()}), dtype);
}

Expr place_of_extreme(const Expr& a, const Axes& axes, bool keepdims, Fold fold) {
  return reduce(
      is_complex(a.dtype()) ? tied_imaginary_parts(a, axes, fold == Fold::argmin) : as_ordered(a),
      axes, keepdims, {fold, DType::int64});
}

/// No kernel multiplies complex totals, so halves are multiplied until one element is left.
Expr complex_product(Expr z, const Axes& axes, bool keepdims) {
  const Shape shape = sum(real(z), axes, keepdims).shape();
  if (z.size() == 0) return ones(shape, z.dtype());
  const std::vector<bool> chosen = chosen_axes(z.shape(), axes);
  for (std::size_t axis = 0; axis < chosen.size(); ++axis) {
    std::optional<Expr> odd;
    for (std::size_t left = z.shape()[axis]; chosen[axis] && left > 1; left /= 2) {
      const Expr last = part_of(z, axis, {left - 1, left});
      if (left % 2 == 1) odd = odd ? *odd * last : last;
      z = part_of(z, axis, {0, left / 2}) * part_of(z, axis, {left / 2, left / 2 * 2});
      materialize(z.node());
    }
    if (odd) z = z * *odd;
  }
  return reshaped(z, shape);
}

/// Hillis and Steele's scan, which doubles its reach at each step.
Expr complex_scan(Expr z, std::size_t axis, Fold fold) {
  constexpr std::array kSteps = {add, multiply, minimum, maximum};
  const std::size_t length = z.shape()[axis];
  for (std::size_t reach = 1; reach < length; reach *= 2) {
    const Expr joined = kSteps.at(static_cast<std::size_t>(fold))(
        part_of(z, axis, {0, length - reach}), part_of(z, axis, {reach, length}));
    z = concatenate({part_of(z, axis, {0, reach}), joined}, static_cast<std::int64_t>(axis));
  }
  return z;
}

Expr truth(const Expr& a, const Axes& axes, bool keepdims, Fold fold) {
  if (a.size() == 0) return full(sum(a, axes, keepdims).shape(), fold == Fold::min);
  return reduce(a.astype(DType::boolean), axes, keepdims, {fold, DType::boolean});
}

Axes axes_of(Axis axis) {
  return axis ? Axes(*axis) : Axes();
}

/// Gives a GPU's threads about 64 elements each. The earlier tiles of a line are folded in order,
/// so they must be few.
ReduceSettings scan_tree(AxisSplit parts, Fold fold, DType dtype) {
  constexpr std::size_t kThreadShare = 64;
  constexpr std::size_t kManyLines = std::size_t{1} << 18;
  const std::size_t lines = parts.outer * parts.inner;
  // The product of a part may overflow where no running product does.
  const std::size_t longest_in_order = fold == Fold::prod && is_float(dtype) ? 32768 : 256;
  ReduceSettings folding{.fold = fold, .around = parts, .tile = parts.length};
  if (parts.length <= longest_in_order || lines >= kManyLines) return folding;
  if (parts.inner >= 32 && lines >= 1024) {
    folding.tile = std::max(kThreadShare, ceil_div(parts.length, 256));
    return folding;
  }
  folding.lanes = ReduceSettings::kLanes;
  const std::size_t team = std::max(kGroupThreads / std::bit_ceil(parts.inner), folding.lanes);
  folding.tile = round_up(ceil_div(parts.length, 2048), kThreadShare * team);
  return folding;
}

Expr scan(const Expr& a, AxisSplit parts, Fold fold, DType dtype) {
  ReduceSettings folding = scan_tree(parts, fold, dtype);
  Operands operands = {a.node()};
  // For the CPU, sharing tiles out costs a second pass. That pays only if there are few lines.
  if (folding.tiles() > 1 && parts.outer < 64 && parts.inner < 256) {
    ReduceSettings totalling = folding;
    totalling.gives_totals = 1;
    operands.push_back(tile_totals(a, totalling).node());
  }
  return build(Op::scan, dtype, a.shape(), std::move(operands), to_settings(folding));
}

Expr scan(const Expr& a, Axis axis, Fold fold) {
  const std::size_t along = axis ? axis_in(a.shape(), *axis) : 0;
  if (is_complex(a.dtype())) {
    if (fold != Fold::sum) return complex_scan(axis ? a : ravel(a), along, fold);
    return by_parts(a, [&](const Expr& part) { return cumsum(part, axis); });
  }
  const bool accumulates = fold <= Fold::prod;
  const Expr values = accumulates ? in_basic_type(a) : as_ordered(a);
  const DType dtype = accumulates ? sum_type(values.dtype()) : values.dtype();
  const AxisSplit parts = around(a.shape(), along, axis ? along + 1 : a.ndim());
  Expr running = a.size() == 0 ? a.astype(dtype) : scan(values, parts, fold, dtype);
  running = accumulates ? running.astype(sum_type(a.dtype())) : from_ordered(running, a.dtype());
  return axis ? running : ravel(running);
}

}  // namespace

Expr lazy::tile_totals(const Expr& a, const ReduceSettings& folding) {
  return build(folding.gives_totals != 0 ? Op::scan : Op::reduce,
               total_type(folding.fold, a.dtype()),
               {folding.around.outer, folding.tiles(), folding.around.inner}, {a.node()},
               to_settings(folding));
}

Expr sum(const Expr& a, const Axes& axes, bool keepdims) {
  if (is_complex(a.dtype()))
    return by_parts(a, [&](const Expr& part) { return sum(part, axes, keepdims); });
  return accumulate(a, axes, keepdims, Fold::sum);
}

Expr prod(const Expr& a, const Axes& axes, bool keepdims) {
  return is_complex(a.dtype()) ? complex_product(a, axes, keepdims)
                               : accumulate(a, axes, keepdims, Fold::prod);
}

Expr min(const Expr& a, const Axes& axes, bool keepdims) {
  return extreme(a, axes, keepdims, Fold::min);
}

Expr max(const Expr& a, const Axes& axes, bool keepdims) {
  return extreme(a, axes, keepdims, Fold::max);
}

Expr argmin(const Expr& a, Axis axis, bool keepdims) {
  return place_of_extreme(a, axes_of(axis), keepdims, Fold::argmin);
}

Expr argmax(const Expr& a, Axis axis, bool keepdims) {
  return place_of_extreme(a, axes_of(axis), keepdims, Fold::argmax);
}

Expr any(const Expr& a, const Axes& axes, bool keepdims) {
  return truth(a, axes, keepdims, Fold::max);
}

Expr all(const Expr& a, const Axes& axes, bool keepdims) {
  return truth(a, axes, keepdims, Fold::min);
}

Expr count_nonzero(const Expr& a, const Axes& axes, bool keepdims) {
  return sum(a.astype(DType::boolean), axes, keepdims);
}

Expr mean(const Expr& a, const Axes& axes, bool keepdims) {
  if (is_complex(a.dtype()))
    return by_parts(a, [&](const Expr& part) { return mean(part, axes, keepdims); });
  const Expr values = as_float(a);
  return reduce(values, axes, keepdims, {Fold::sum, values.dtype()}, true)
      .astype(mean_type(a.dtype()));
}

Expr var(const Expr& a, const Axes& axes, bool keepdims, double ddof) {
  if (is_complex(a.dtype()))
    return var(real(a), axes, keepdims, ddof) + var(imag(a), axes, keepdims, ddof);
  const Expr values = as_float(a);
  const Expr centre = reduce(values, axes, true, {Fold::sum, values.dtype(), 0, true}, true);
  Expr spread = mean(square(values - centre), axes, keepdims);
  if (ddof != 0 && a.size() > 0) {
    const double count = static_cast<double>(a.size()) / static_cast<double>(spread.size());
    spread *= count / std::max(count - ddof, 0.0);
  }
  return spread.astype(mean_type(a.dtype()));
}

Expr stddev(const Expr& a, const Axes& axes, bool keepdims, double ddof) {
  return sqrt(var(a, axes, keepdims, ddof));
}

Expr cumsum(const Expr& a, Axis axis) {
  return scan(a, axis, Fold::sum);
}

Expr cumprod(const Expr& a, Axis axis) {
  return scan(a, axis, Fold::prod);
}

Expr cummin(const Expr& a, Axis axis) {
  return scan(a, axis, Fold::min);
}

Expr cummax(const Expr& a, Axis axis) {
  return scan(a, axis, Fold::max);
}

}  // namespace inspan
