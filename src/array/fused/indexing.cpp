#include "array/fused/indexing.h"

#include <fmt/format.h>

#include <algorithm>

namespace inspan::lazy {

std::string Indexing::word(std::size_t index) {
  const auto [known, is_new] = numbers_.try_emplace(index, words_.size());
  if (is_new) words_.push_back(index);
  return fmt::format("t{}", known->second);
}

std::string Indexing::quotient(std::string_view dividend, std::size_t divisor) {
  if (!form_.is_short) return fmt::format("({} / (Position){})", dividend, word(divisor));
  const std::string factor = word(divisor + 1);
  return fmt::format("(u32)((u64){} * (u32){} >> (u32){})", dividend, factor, word(divisor + 2));
}

std::string Indexing::coordinates() {
  const auto needs_them = [](const LoadForm& load) {
    return std::ranges::any_of(load.steps, [&](const StepForm& step) {
      return load.follows_space ? step.edge != StepForm::Edge::none
                                : step.stride != StepForm::Stride::none;
    });
  };
  if (std::ranges::none_of(form_.loads, needs_them)) return {};
  std::string lines;
  std::string rest = "at";
  for (std::size_t axis = form_.loads[0].steps.size(); axis-- > 1;) {
    lines += fmt::format("  const Position rest{} = {};\n", axis,
                         quotient(rest, TableLayout::extent(axis)));
    lines += fmt::format("  const Offset i{0} = (Offset)({1} - rest{0} * (Position){2});\n", axis,
                         rest, word(TableLayout::extent(axis)));
    rest = fmt::format("rest{}", axis);
  }
  return lines + fmt::format("  const Offset i0 = (Offset){};\n", rest);
}

std::string Indexing::move_of(std::size_t load, std::size_t axis, const std::string& coordinate) {
  const StepForm& step = form_.loads[load].steps[axis];
  const bool wraps = step.edge == StepForm::Edge::wraps;
  if (step.nudge == 0) {
    const std::string shift = offset(table_.step(load, axis, TableLayout::kShift));
    const std::string extent = offset(table_.step(load, axis, TableLayout::kExtent));
    return wraps ? fmt::format("({0} + {1} < {2} ? {1} : {1} - {2})", coordinate, shift, extent)
                 : fmt::format("GREATER(LESSER({1}, {2} - 1 - {0}), -{0})", coordinate, shift,
                               extent);
  }
  const std::string extent = offset(TableLayout::extent(axis));
  const int by = std::abs(step.nudge);
  if (step.nudge < 0) {
    return wraps ? fmt::format("({0} >= {1} ? -{1} : {2} - {1})", coordinate, by, extent)
                 : fmt::format("-LESSER({}, {})", coordinate, by);
  }
  return wraps ? fmt::format("({0} + {1} < {2} ? {1} : {1} - {2})", coordinate, by, extent)
               : fmt::format("LESSER({} - 1 - {}, {})", extent, coordinate, by);
}

std::string Indexing::index(std::size_t load, std::string_view along, bool has_last_edge) {
  const LoadForm& form = form_.loads[load];
  // Unsigned, so that the order of the terms cannot overflow.
  std::string index = fmt::format("(Position){}", word(table_.base(load)));
  if (form.follows_space) index += along.empty() ? " + at" : fmt::format(" + at + {}", along);
  for (std::size_t axis = 0; axis < form.steps.size(); ++axis) {
    const StepForm& step = form.steps[axis];
    const bool is_last = axis + 1 == form.steps.size();
    const bool has_edge = step.edge != StepForm::Edge::none && (has_last_edge || !is_last);
    if (step.stride == StepForm::Stride::none || (form.follows_space && !has_edge)) continue;

    const std::string coordinate = is_last && !along.empty()
                                       ? fmt::format("(i{} + (Offset){})", axis, along)
                                       : fmt::format("i{}", axis);
    std::string place = has_edge ? move_of(load, axis, coordinate) : coordinate;
    if (has_edge && !form.follows_space) place = fmt::format("({} + {})", coordinate, place);
    index += fmt::format(" + (Position){}", place);
    if (step.stride == StepForm::Stride::unit) continue;
    index +=
        " * (Position)" + word(form.follows_space ? TableLayout::own_stride(axis)
                                                  : table_.step(load, axis, TableLayout::kStride));
  }
  return index;
}

std::string Indexing::index_of(std::size_t load, std::string_view along) {
  return index(load, along, true);
}

std::string Indexing::pack_index_of(std::size_t load) {
  return fmt::format("(Position)({})", index(load, "", false));
}

std::string Indexing::position_macro() {
  if (form_.band_axis == KernelForm::kNoBand) return "#define POSITION_OF(slot) (slot)\n";
  const std::string band = quotient("slot", TableLayout::band_size());
  const std::string size = word(TableLayout::band_size());
  const std::string row = word(TableLayout::band_row());
  return fmt::format(
      "FUNCTION Position position_of(Position slot, INPUTS()) {{\n"
      "  const Position top = {0} * (Position){1};\n"
      "  const Position pack = (slot - top) / PACK;\n"
      "  return top + (pack & ((1u << (u32){3}) - 1)) * (Position){2} + (pack >> (u32){3}) * "
      "PACK;\n"
      "}}\n#define POSITION_OF(slot) position_of(slot, PASSED)\n",
      band, size, row, word(TableLayout::band_row_bits()));
}

}  // namespace inspan::lazy
