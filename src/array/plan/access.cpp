#include "array/plan/access.h"

#include <algorithm>
#include <array>

namespace inspan::lazy {
namespace {

using Coordinates = std::array<std::int64_t, kMaxAxes>;

std::int64_t to_signed(std::size_t value) {
  return static_cast<std::int64_t>(value);
}

Coordinates unravel(std::int64_t index, const Shape& shape) {
  Coordinates coordinates{};
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = index % to_signed(shape[axis]);
    index /= to_signed(shape[axis]);
  }
  return coordinates;
}

/// An access, told in an array's coordinates instead of its row-major index.
struct Path {
  Coordinates start;
  std::vector<Coordinates> moves;  // For each axis of the space.
};

/// Nothing if somewhere a coordinate would carry over into its neighbour.
std::optional<Path> path_of(const Access& access, const Shape& space, const Shape& shape) {
  Path path{unravel(access.base, shape), {}};
  Coordinates lowest = path.start;
  Coordinates highest = path.start;
  for (std::size_t at = 0; at < space.size(); ++at) {
    const Step& step = access.steps[at];
    const std::int64_t last = (step.extent != 0 ? step.extent : to_signed(space[at])) - 1;
    Coordinates& move = path.moves.emplace_back(unravel(access.base + step.stride, shape));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      move[axis] -= path.start[axis];
      std::int64_t& bound = (move[axis] < 0 ? lowest : highest)[axis];
      std::int64_t travelled = 0;
      if (__builtin_mul_overflow(move[axis], last, &travelled) ||
          __builtin_add_overflow(bound, travelled, &bound) || bound < 0 ||
          bound >= to_signed(shape[axis])) {
        return std::nullopt;
      }
    }
  }
  return path;
}

std::optional<Access> through_view(const Node& view, Access access, const Shape& space) {
  // Axes that the view takes as one may be crossed freely.
  Shape shape = view.shape;
  Access own{view.settings[0], {}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    own.steps.push_back({view.settings[axis + 1]});
  }
  merge_axes(shape, {&own});

  const std::optional<Path> path = path_of(access, space, shape);
  if (!path) return std::nullopt;
  const auto distance = [&](const Coordinates& coordinates) {
    std::int64_t total = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      total += coordinates[axis] * own.steps[axis].stride;
    }
    return total;
  };
  access.base = own.base + distance(path->start);
  for (std::size_t at = 0; at < space.size(); ++at) {
    access.steps[at].stride = distance(path->moves[at]);
    if (access.steps[at].stride == 0) access.steps[at] = {};
  }
  return access;
}

std::optional<Access> through_shift(const Node& node, Access access, const Shape& space) {
  const std::optional<Path> path = path_of(access, space, node.shape);
  if (!path) return std::nullopt;
  const auto shifting = node.settings_as<ShiftSettings>();
  const std::int64_t stride = Access::dense(node.shape).steps[shifting.axis].stride;
  const std::int64_t start = path->start[shifting.axis];
  Step edged{stride, to_signed(node.shape[shifting.axis]), start - shifting.amount,
             shifting.wraps != 0};
  if (edged.wraps) edged.shift = (edged.shift % edged.extent + edged.extent) % edged.extent;

  access.base -= start * stride;
  bool is_followed = false;
  for (std::size_t at = 0; at < space.size(); ++at) {
    if (path->moves[at][shifting.axis] == 0) continue;
    if (is_followed || access.steps[at] != Step{stride}) return std::nullopt;
    access.steps[at] = edged;
    is_followed = true;
  }
  if (!is_followed) access.base += edged.place(0) * stride;
  return access;
}

}  // namespace

Access Access::dense(const Shape& space) {
  Access access = uniform(space);
  std::size_t stride = 1;
  for (std::size_t axis = space.size(); axis-- > 0; stride *= space[axis]) {
    if (space[axis] > 1) access.steps[axis].stride = to_signed(stride);
  }
  return access;
}

bool Access::is_dense(const Shape& space) const {
  std::size_t stride = 1;
  for (std::size_t axis = space.size(); axis-- > 0; stride *= space[axis]) {
    if (space[axis] > 1 && steps[axis] != Step{to_signed(stride)}) return false;
  }
  return true;
}

bool Access::is_uniform() const {
  return std::ranges::all_of(steps, [](const Step& step) { return step.stride == 0; });
}

Range Access::span(const Shape& space, Range positions) const {
  if (is_dense(space)) {
    const auto first = static_cast<std::size_t>(base);
    return {first + positions.begin, first + positions.end};
  }
  const Coordinates first = unravel(to_signed(positions.begin), space);
  const Coordinates last = unravel(to_signed(positions.end - 1), space);
  std::int64_t lowest = base;
  std::int64_t highest = base;
  bool takes_all = false;  // Of an axis inside one that moves.
  for (std::size_t axis = 0; axis < space.size(); ++axis) {
    const Step& step = steps[axis];
    std::int64_t from = step.place(takes_all ? 0 : first[axis]);
    std::int64_t to = step.place(takes_all ? to_signed(space[axis]) - 1 : last[axis]);
    if (from > to) {  // It has wrapped.
      from = 0;
      to = step.extent - 1;
    }
    lowest += std::min(from * step.stride, to * step.stride);
    highest += std::max(from * step.stride, to * step.stride);
    takes_all = takes_all || first[axis] != last[axis];
  }
  return {static_cast<std::size_t>(lowest), static_cast<std::size_t>(highest + 1)};
}

bool follows_axes(const Access& access, const Shape& space, const Shape& shape) {
  return path_of(access, space, shape).has_value();
}

std::optional<Access> through(const Node& view, const Access& access, const Shape& space) {
  if (view.op == Op::reshape) return access;
  return (view.op == Op::view ? through_view : through_shift)(view, access, space);
}

void merge_axes(Shape& space, const std::vector<Access*>& accesses) {
  for (std::size_t inner = space.size(); inner-- > 1;) {
    const std::size_t outer = inner - 1;
    const bool is_even = std::ranges::all_of(accesses, [&](const Access* access) {
      const Step& step = access->steps[inner];
      return step.extent == 0 &&
             access->steps[outer] == Step{step.stride * to_signed(space[inner])};
    });
    if (!is_even && space[inner] > 1 && space[outer] > 1) continue;
    const std::size_t dropped = space[inner] == 1 ? inner : outer;
    for (Access* access : accesses) access->steps.erase(access->steps.begin() + to_signed(dropped));
    space[outer] *= space[inner];
    space.erase(space.begin() + to_signed(inner));
  }
}

}  // namespace inspan::lazy
