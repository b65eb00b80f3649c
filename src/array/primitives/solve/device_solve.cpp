#include "array/primitives/solve/device_solve.h"

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "array/primitives/launches.h"

namespace inspan::lazy {
namespace {

constexpr std::size_t kEntriesPerThread = 4;

void eliminate(const Solve& solve, bool is_large, const DeviceBuffer& work,
               const DeviceBuffer& singular, DevicePiece& piece) {
  const std::size_t systems = piece.items.size();
  const std::size_t size = solve.size;
  const std::size_t width = size + solve.columns;
  const std::size_t team =
      is_large ? kGroupThreads
               : std::min(std::bit_ceil(ceil_div(size * width, kEntriesPerThread)), kGroupThreads);
  const auto launch = [&](Range steps, std::size_t shares, bool finds_pivots, bool eliminates) {
    piece.launch(launch_of("solve_steps", systems * shares * team, work, singular, systems, size,
                           width, steps.begin, steps.end, std::countr_zero(team), shares,
                           finds_pivots, eliminates));
  };
  if (!is_large) return launch({0, 2 * size}, 1, true, true);
  for (std::size_t step = 0; step + 1 < 2 * size; ++step) {
    const bool is_forward = step < size;
    if (is_forward) launch({step, step + 1}, 1, true, false);
    const std::size_t entries =
        is_forward ? (size - step) * (width - step) : (2 * size - step) * solve.columns;
    launch({step, step + 1}, ceil_div(entries, kEntriesPerThread * team), false, true);
  }
}

}  // namespace

std::string_view solve_source() {
  static const std::string source = std::string(kKernelHeading) +
#include "array/primitives/solve/solve.cl.inc"
      ;
  return source;
}

std::size_t solve_scratch_bytes(const Solve& solve, std::size_t systems) {
  return systems * solve.size * (solve.size + solve.columns) * sizeof(double);
}

std::optional<std::size_t> solve_on_device(const Solve& solve, bool is_large, DevicePiece& piece) {
  const std::size_t systems = piece.items.size();
  const std::size_t width = solve.size + solve.columns;
  const std::size_t first_row = piece.items.begin * solve.size;
  std::vector<std::int32_t> verdicts(systems);
  const std::span verdict_bytes = std::as_writable_bytes(std::span(verdicts));
  const DeviceBuffer& work = piece.scratch(solve_scratch_bytes(solve, systems));
  DeviceBuffer& singular = piece.scratch(verdict_bytes.size());
  piece.zero(singular, verdict_bytes.size());

  const auto routine =
      is_large ? piece.routine(LinearSolve{systems, solve.size, solve.columns}) : nullptr;
  launch_slots(piece, "solve_join", systems * solve.size * width, *piece.inputs[0].buffer,
               piece.inputs[0].index_of(first_row * solve.size, sizeof(double)),
               *piece.inputs[1].buffer,
               piece.inputs[1].index_of(first_row * solve.columns, sizeof(double)), work, systems,
               solve.size, width, routine != nullptr);
  if (routine != nullptr) {
    piece.run(routine, {{&work}, {&singular}}, solve.size * width);
  } else {
    eliminate(solve, is_large, work, singular, piece);
  }
  launch_slots(piece, "solve_take", systems * solve.size * solve.columns, work,
               *piece.outputs[0].buffer,
               piece.outputs[0].index_of(first_row * solve.columns, sizeof(double)), systems,
               solve.size, width, routine != nullptr);

  piece.read(verdict_bytes, singular, 0);
  const auto found =
      std::ranges::find_if(verdicts, [](std::int32_t verdict) { return verdict != 0; });
  if (found == verdicts.end()) return std::nullopt;
  return piece.items.begin + static_cast<std::size_t>(found - verdicts.begin());
}

}  // namespace inspan::lazy
