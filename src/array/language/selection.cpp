// Filtering by a mask, gathering and scattering.

#include <algorithm>
#include <array>

#include "array/language/build.h"
#include "array/language/indices.h"
#include "array/primitives/primitives.h"

namespace inspan {

using namespace lazy;

namespace {

constexpr std::size_t kCompactTile = 8192;  // The most that compact.cl takes.
constexpr std::size_t kMostAddedInOrder = 65536;
constexpr std::size_t kShortestCopiedRow = 16;  // Bytes.

/// The values where the mask is true. Both have the same size.
Expr compact(const Expr& mask, const Expr& values) {
  if (mask.size() == 0) return zeros({0}, values.dtype());
  // Counting and keeping may fall to different devices, which must see the same mask.
  if (mask.node()->is_inexact) compute_now({mask});
  const ReduceSettings folding{.around = {1, mask.size(), 1},
                               .tile = kCompactTile,
                               .lanes = ReduceSettings::kLanes,
                               .runs = 4};
  const Expr counts = tile_totals(mask, folding);
  const Expr ends = cumsum(counts);
  const auto count = static_cast<std::size_t>(ends.eval().values<std::int64_t>().back());
  const Expr kept = build(Op::compact, values.dtype(), {count},
                          {mask.node(), values.node(), ends.node()}, to_settings(folding));
  compute_now({kept});  // While borrowed arrays still give the mask that was counted.
  return kept;
}

/// Many floats into few places, which one sum for each would leave to as few threads.
Expr add_in_runs(const Expr& a, const Expr& indices, const Expr& values) {
  const std::size_t rows = a.shape()[0];
  const std::size_t width = a.size() / rows;
  const ScatterRuns runs{a.dtype(), rows, indices.size(), width, std::max(2048 / width, 8 * rows)};
  const Expr sums = apply_primitive(runs, {indices.node(), values.node()},
                                    {{a.dtype(), {ceil_div(runs.count, runs.run), a.size()}}})[0];
  const Expr total = reshaped(sum(sums, 0), a.shape());
  return where(total == 0, a, a + total);  // Keeps the sign of a zero that gets nothing.
}

Expr scatter_in_basic_type(const Expr& a, const Expr& indices, const Expr& rows, Combine how) {
  const DType dtype = a.dtype();
  const auto through = [&](const auto& change) {
    return scatter_rows(change(a), indices, change(rows), how);
  };
  if (is_complex(dtype)) {
    if (how != Combine::set && how != Combine::add)
      refuse_type("complex numbers are scattered only by set and add");
    return make_complex(through(real), through(imag));
  }
  if (how == Combine::min || how == Combine::max) return from_ordered(through(as_ordered), dtype);
  return through([&](const Expr& each) { return each.astype(basic_type(dtype)); }).astype(dtype);
}

/// The index in `a` of each of its elements that is first along the axis.
Expr line_starts(const Expr& a, std::size_t axis) {
  return part_of(iota(a.shape()), axis, {0, 1});
}

}  // namespace

Expr lazy::checked_indices(const Expr& indices, const Shape& shape, std::size_t axis) {
  if (indices.size() == 0) return indices.astype(DType::int64);
  if (!is_integer(indices.dtype()))
    fail(Misuse::Of::index, "indices must be integers, not {}", name_of(indices.dtype()));
  const auto extent = static_cast<std::int64_t>(shape[axis]);
  const auto [lowest, highest] = extremes_of<std::int64_t>(
      indices.dtype() == DType::uint64 ? minimum(indices, INT64_MAX) : indices);
  if (lowest < -extent || highest >= extent) {
    refuse_index(lowest < -extent ? lowest : highest, shape, axis);
  }
  const Expr wide = indices.astype(DType::int64);
  return lowest < 0 ? where(wide < 0, wide + extent, wide) : wide;
}

void lazy::refuse_index(std::int64_t index, const Shape& shape, std::size_t axis) {
  fail(Misuse::Of::index, "the index {} is out of range for axis {} of the shape {}", index, axis,
       to_text(shape));
}

Expr lazy::take_unchecked(const Expr& a, const Expr& indices, std::size_t axis) {
  const auto at = a.shape().begin() + static_cast<std::ptrdiff_t>(axis);
  Shape spread = indices.shape();
  spread.resize(indices.ndim() + a.ndim() - axis - 1, 1);
  Shape starts(a.shape().begin(), at);
  starts.resize(axis + indices.ndim(), 1);
  starts.insert(starts.end(), at + 1, a.shape().end());
  if (a.size() == 0) return zeros(broadcast_shape(starts, spread), a.dtype());
  if (a.ndim() == 1) return gather(a, indices);
  // The CPU copies a row sooner than it works out each element's index.
  const std::size_t row_bytes = around(a.shape(), axis, axis + 1).inner * size_of(a.dtype());
  if (row_bytes >= kShortestCopiedRow && indices.size() > 1 && is_for_host(a) &&
      is_for_host(indices)) {
    return apply_primitive(TakeRows{a.shape()[axis], row_bytes}, {a.node(), indices.node()},
                           {{a.dtype(), broadcast_shape(starts, spread)}})[0];
  }
  return gather(a, reshaped(line_starts(a, axis), starts) +
                       reshaped(indices, spread) * strides_of(a.shape())[axis]);
}

Expr take(const Expr& a, const Expr& indices, Axis axis) {
  const Expr source = axis ? a : ravel(a);
  const std::size_t along = axis_in(source.shape(), axis.value_or(0));
  return take_unchecked(source, checked_indices(indices, source.shape(), along), along);
}

Expr take_along_axis(const Expr& a, const Expr& indices, std::int64_t axis) {
  const std::size_t along = axis_in(a.shape(), axis);
  if (indices.ndim() != a.ndim()) {
    refuse("indices of shape {} do not suit an array of shape {}", to_text(indices.shape()),
           to_text(a.shape()));
  }
  const Expr offsets = checked_indices(indices, a.shape(), along) * strides_of(a.shape())[along];
  return gather(a, line_starts(a, along) + offsets);
}

Expr compress(const Expr& mask, const Expr& a, Axis axis) {
  if (!axis && (mask.shape() == a.shape() || mask.shape() == Shape{a.size()})) {
    return compact(mask.astype(DType::boolean), reshaped(a, mask.shape()));
  }
  if (!axis || mask.shape() != Shape{a.shape()[axis_in(a.shape(), *axis)]}) {
    refuse("a mask of shape {} does not suit an array of shape {}", to_text(mask.shape()),
           to_text(a.shape()));
  }
  return take_unchecked(a, flatnonzero(mask), axis_in(a.shape(), *axis));
}

Expr flatnonzero(const Expr& a) {
  return compress(a, iota(a.shape()));
}

std::vector<Expr> nonzero(const Expr& a) {
  if (a.ndim() == 0) refuse("nonzero needs an array with at least one axis");
  const Expr flat = flatnonzero(a);
  if (a.ndim() == 1) return {flat};
  std::vector<Expr> coordinates;
  coordinates.reserve(a.ndim());
  const std::vector<std::int64_t> strides = strides_of(a.shape());
  for (std::size_t axis = 0; axis < a.ndim(); ++axis) {
    coordinates.push_back(fmod(floor_divide(flat, strides[axis]), a.shape()[axis]));
  }
  return coordinates;
}

Expr lazy::scatter_rows(const Expr& a, const Expr& indices, const Expr& values, Combine how) {
  Shape shape = indices.shape();
  shape.insert(shape.end(), a.shape().begin() + 1, a.shape().end());
  const Expr rows = full(shape, values, a.dtype());
  if (rows.size() == 0 || a.size() == 0) return a;
  if (!is_basic(a.dtype())) return scatter_in_basic_type(a, indices, rows, how);
  if (how == Combine::add && is_float(a.dtype()) && rows.size() > kMostAddedInOrder &&
      a.size() * size_of(a.dtype()) <= ScatterRuns::kMostBytes)
    return add_in_runs(a, indices, rows);
  constexpr std::array kFolds = {Fold::last, Fold::sum, Fold::prod, Fold::min, Fold::max};
  const bool is_or = a.dtype() == DType::boolean && how == Combine::add;
  const Scatter settings{a.dtype(), is_or ? Fold::max : kFolds.at(static_cast<std::size_t>(how)),
                         a.shape()[0], indices.size(), a.size() / a.shape()[0]};
  return apply_primitive(settings, {a.node(), indices.node(), rows.node()},
                         {{a.dtype(), a.shape()}})[0];
}

Expr scatter(const Expr& a, const Expr& indices, const Expr& values, Combine how) {
  const bool loses_fractions = has_fractions(values.dtype()) && !has_fractions(a.dtype());
  if ((how != Combine::set && loses_fractions) ||
      (is_complex(values.dtype()) && !is_complex(a.dtype()))) {
    refuse_type("values of {} cannot be combined into an array of {}", name_of(values.dtype()),
                name_of(a.dtype()));
  }
  return scatter_rows(a, checked_indices(indices, a.shape(), axis_in(a.shape(), 0)), values, how);
}

}  // namespace inspan
