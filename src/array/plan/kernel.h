#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "array/graph/node.h"
#include "array/plan/access.h"

namespace inspan::lazy {

/// An instruction's result, named by its place in the code.
using Value = std::int32_t;
constexpr Value kNoValue = -1;

/// Plain bytes, so that code can be the key of a cache.
struct Instruction {
  Op op = Op::constant;
  DType type = DType::boolean;
  DType operand_type = DType::boolean;  ///< The first operand's.
  std::uint8_t arity = 0;
  /// Which of the kernel's scalars (constant), loads (load, element, iota) or inputs (look-ups).
  std::uint32_t source = 0;
  std::array<Value, 3> operands = {kNoValue, kNoValue, kNoValue};

  [[nodiscard]] bool is_scalar() const { return op == Op::constant || op == Op::element; }
  [[nodiscard]] bool is_load() const { return op == Op::load || op == Op::iota; }
  [[nodiscard]] std::size_t operand(std::size_t which) const {
    return static_cast<std::size_t>(operands[which]);
  }
};

struct Load {
  static constexpr std::size_t kIndexItself = SIZE_MAX;

  std::size_t input = kIndexItself;
  Access access;
};

struct KernelInput {
  DType dtype = DType::boolean;
  bool is_read_whole = false;
  bool is_one_number = false;  ///< And a real one, which fits an argument.
};

/// Straight-line code that runs at each point of a space, and what becomes of its result.
/// The code holds no shape and no scalar, so a loop meets the same code again.
struct Kernel {
  Shape space;  ///< Has at least one axis.
  std::vector<Instruction> code;
  std::vector<Load> loads;
  std::vector<Bits> scalars;
  std::vector<KernelInput> inputs;
  Value result = kNoValue;
  Value mask = kNoValue;  ///< Of Op::compact.
  /// Of a kernel with no epilogue. Each goes to an output of its own, after the first.
  std::vector<Value> side_results;

  Op epilogue = Op::stored;
  ReduceSettings folding;
  DType output_type = DType::boolean;
  /// The input with what an earlier pass found in each tile.
  std::size_t totals = SIZE_MAX;

  /// Adds an instruction of another kernel, with its scalar or its load.
  Value append(Instruction instruction, const Kernel& from);

  [[nodiscard]] bool has_totals() const { return totals != SIZE_MAX; }
  /// Whether its work is shared out by tiles, and not only by whole lines.
  [[nodiscard]] bool splits_into_tiles() const {
    return epilogue != Op::scan || has_totals() || folding.gives_totals != 0;
  }
  [[nodiscard]] DType type_of(Value value) const {
    return code[static_cast<std::size_t>(value)].type;
  }
  [[nodiscard]] DType result_type() const { return type_of(result); }
};

/// A kernel's work is cut into items. One is this many elements of a plain kernel, so that no piece
/// cuts a pack, and an element of the output for reduce. For the other epilogues it is a tile, or
/// all of a line's.
constexpr std::size_t kMapItem = 16;
std::size_t item_count(const Kernel& kernel);
/// Positions of the space that cover those of the items.
Range positions_of(const Kernel& kernel, Range items);

/// The kernel with that result alone, and none of the code that it does not need.
Kernel kernel_for(const Kernel& kernel, Value result);

/// What a fold of this type is carried in. Sums and products are wide, which keeps them accurate.
constexpr DType total_type(Fold fold, DType dtype) {
  if (fold != Fold::sum && fold != Fold::prod) return dtype;
  return is_float(dtype) ? DType::float64 : DType::int64;
}

}  // namespace inspan::lazy
