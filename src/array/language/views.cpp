#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "array/language/build.h"
#include "array/primitives/primitives.h"

namespace inspan {

using namespace lazy;

Expr Expr::reshape(const std::vector<std::int64_t>& shape) const {
  const auto wrong = [&] {
    refuse("an array of shape {} cannot take the shape ({})", to_text(node_->shape),
           fmt::join(shape, ", "));
  };
  Shape extents;
  for (const std::int64_t extent : shape) {
    if (extent < -1) wrong();
    extents.push_back(extent < 0 ? 1 : static_cast<std::size_t>(extent));
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    if (std::ranges::count(shape, -1) > 1 || element_count(extents) == 0) wrong();
    extents[static_cast<std::size_t>(open - shape.begin())] = size() / element_count(extents);
  }
  if (element_count(extents) != size()) wrong();
  return reshaped(*this, std::move(extents));
}

Expr transpose(const Expr& a, const std::vector<std::int64_t>& axes) {
  if (!axes.empty() && axes.size() != a.ndim()) {
    refuse("an array of shape {} needs {} axes to be transposed, not {}", to_text(a.shape()),
           a.ndim(), axes.size());
  }
  chosen_axes(a.shape(), Axes(axes));
  std::vector<std::int64_t> own = strides_of(a.shape());
  // That of a view is a view of the same array, so that transposing twice copies nothing.
  Expr source = a;
  std::int64_t base = 0;
  if (const Node& node = *a.node(); node.op == Op::view) {
    const std::scoped_lock lock(graph_mutex());
    if (!node.operands.empty() && node.operands[0]->home == node.home) {
      source = Expr(node.operands[0]);
      base = node.settings[0];
      own.assign(node.settings.begin() + 1, node.settings.end());
    }
  }
  Shape shape;
  std::vector<std::int64_t> strides;
  for (std::size_t at = 0; at < a.ndim(); ++at) {
    const std::size_t axis = axes.empty() ? a.ndim() - 1 - at : axis_in(a.shape(), axes[at]);
    shape.push_back(a.shape()[axis]);
    strides.push_back(own[axis]);
  }
  return view_of(source, std::move(shape), base, strides);
}

Expr swapaxes(const Expr& a, std::int64_t axis, std::int64_t other) {
  std::vector<std::int64_t> axes(a.ndim());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[axis_in(a.shape(), axis)], axes[axis_in(a.shape(), other)]);
  return transpose(a, axes);
}

Expr moveaxis(const Expr& a, std::int64_t from, std::int64_t to) {
  std::vector<std::int64_t> axes(a.ndim());
  std::iota(axes.begin(), axes.end(), 0);
  const auto moved = static_cast<std::int64_t>(axis_in(a.shape(), from));
  std::erase(axes, moved);
  axes.insert(axes.begin() + static_cast<std::ptrdiff_t>(axis_in(a.shape(), to)), moved);
  return transpose(a, axes);
}

Expr broadcast_to(const Expr& a, const Shape& shape) {
  if (broadcast_shape(a.shape(), shape) != shape) {
    refuse("the shape {} cannot be broadcast to {}", to_text(a.shape()), to_text(shape));
  }
  std::vector<std::int64_t> strides = strides_of(a.shape());
  for (std::size_t axis = 0; axis < a.ndim(); ++axis) {
    if (a.shape()[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), shape.size() - a.ndim(), 0);
  return view_of(a, shape, 0, strides);
}

Expr expand_dims(const Expr& a, std::int64_t axis) {
  Shape shape = a.shape();
  const auto count = static_cast<std::int64_t>(shape.size()) + 1;
  if (axis < -count || axis >= count)
    fail(Misuse::Of::axis, "the shape {} has no place for an axis {}", to_text(shape), axis);
  shape.insert(shape.begin() + (axis < 0 ? axis + count : axis), 1);
  return reshaped(a, std::move(shape));
}

Expr ravel(const Expr& a) {
  return reshaped(a, {a.size()});
}

Expr squeeze(const Expr& a, const Axes& axes) {
  const std::vector<bool> chosen = chosen_axes(a.shape(), axes);
  Shape shape;
  for (std::size_t axis = 0; axis < a.ndim(); ++axis) {
    if (chosen[axis] && a.shape()[axis] == 1) continue;
    if (chosen[axis] && axes.listed)
      refuse("axis {} of the shape {} cannot be squeezed", axis, to_text(a.shape()));
    shape.push_back(a.shape()[axis]);
  }
  return reshaped(a, std::move(shape));
}

Expr flip(const Expr& a, const Axes& axes) {
  std::vector<Index> slices;
  for (const bool is_chosen : chosen_axes(a.shape(), axes)) {
    slices.emplace_back(Slice{.step = is_chosen ? -1 : 1});
  }
  return a.at(slices);
}

Expr shift(const Expr& a, std::int64_t amount, std::int64_t axis, Edge edge, const Expr& fill) {
  const std::size_t along = axis_in(a.shape(), axis);
  const auto extent = static_cast<std::int64_t>(a.shape()[along]);
  if (extent == 0) return a;
  amount = edge == Edge::wrap ? amount % extent : std::clamp(amount, -extent, extent);
  Expr moved = extent == 1 || amount == 0
                   ? a
                   : build(Op::shift, a.dtype(), a.shape(), {a.node()},
                           to_settings(ShiftSettings{along, amount, edge == Edge::wrap ? 1 : 0}));
  if (edge != Edge::constant) return moved;
  Shape line(a.ndim() - along, 1);
  line[0] = a.shape()[along];
  const Expr inside = amount > 0 ? iota(line) >= amount : iota(line) < extent + amount;
  return where(inside, moved, full(a.shape(), fill, a.dtype()));
}

Expr roll(const Expr& a, std::int64_t amount, Axis axis) {
  return reshaped(shift(axis ? a : ravel(a), amount, axis.value_or(0), Edge::wrap), a.shape());
}

Expr diff(const Expr& a, std::int64_t axis) {
  const std::size_t along = axis_in(a.shape(), axis);
  const std::size_t extent = a.shape()[along];
  if (extent == 0) return a;
  const Expr later = part_of(a, along, {1, extent});
  const Expr earlier = part_of(a, along, {0, extent - 1});
  return a.dtype() == DType::boolean ? later != earlier : later - earlier;
}

Expr concatenate(const std::vector<Expr>& parts, std::int64_t axis) {
  if (parts.empty()) refuse("there is nothing to concatenate");
  const DType dtype = common_type(parts);
  Shape shape = parts[0].shape();
  const std::size_t along = axis_in(shape, axis);
  shape[along] = 0;
  Operands operands;
  Concatenate settings{dtype, {}};
  for (const Expr& part : parts) {
    Shape joined = part.shape();
    if (joined.size() == shape.size()) shape[along] = joined[along] += shape[along];
    if (joined != shape) {
      refuse("the shapes {} and {} cannot be concatenated along axis {}", to_text(parts[0].shape()),
             to_text(part.shape()), along);
    }
    if (part.size() == 0) continue;
    operands.push_back(part.astype(dtype).node());
    settings.widths.push_back(around(part.shape(), along, part.ndim()).length);
  }
  if (operands.size() == 1) return Expr(operands[0]);
  return apply_primitive(std::move(settings), std::move(operands), {{dtype, shape}})[0];
}

Expr stack(const std::vector<Expr>& parts, std::int64_t axis) {
  std::vector<Expr> layers;
  for (const Expr& part : parts) {
    if (part.shape() != parts[0].shape()) {
      refuse("the shapes {} and {} cannot be stacked", to_text(parts[0].shape()),
             to_text(part.shape()));
    }
    layers.push_back(expand_dims(part, axis));
  }
  return concatenate(layers, axis);
}

}  // namespace inspan
