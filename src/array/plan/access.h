#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "array/graph/node.h"
#include "core/numbers.h"

namespace inspan::lazy {

/// How one coordinate of a kernel's space moves through an array.
struct Step {
  std::int64_t stride = 0;
  /// If `extent` is not 0, the coordinate plus `shift` is first clamped or wrapped into
  /// [0, extent). Where it wraps, `shift` is within that too.
  std::int64_t extent = 0;
  std::int64_t shift = 0;
  bool wraps = false;

  [[nodiscard]] std::int64_t place(std::int64_t coordinate) const {
    if (extent == 0) return coordinate;
    const std::int64_t moved = coordinate + shift;
    if (wraps) return moved < extent ? moved : moved - extent;
    return moved < 0 ? 0 : (moved < extent ? moved : extent - 1);
  }
  bool operator==(const Step&) const = default;
};

/// Gives each point of a kernel's space the row-major index of an array's element. Views cost
/// nothing because they only change this.
struct Access {
  std::int64_t base = 0;
  SmallVector<Step, 2> steps;  ///< One for each axis of the space.

  static Access dense(const Shape& space);
  static Access uniform(const Shape& space) { return {0, SmallVector<Step, 2>(space.size())}; }

  [[nodiscard]] bool is_dense(const Shape& space) const;
  [[nodiscard]] bool is_uniform() const;
  /// Indices that cover those of these row-major positions in the space.
  [[nodiscard]] Range span(const Shape& space, Range positions) const;
  bool operator==(const Access&) const = default;
};

/// Whether each of the space's axes moves evenly along the axes of an array of this shape.
bool follows_axes(const Access& access, const Shape& space, const Shape& shape);

/// The access to the operand of a view or shift that gives this access to the node, if one does.
std::optional<Access> through(const Node& view, const Access& access, const Shape& space);

/// Joins neighbouring axes that every access takes as one.
void merge_axes(Shape& space, const std::vector<Access*>& accesses);

}  // namespace inspan::lazy
