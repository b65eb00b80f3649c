#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/memory/buffer.h"
#include "inspan/array.h"
#include "schedule/tasks/task.h"

namespace inspan {

/// Where a stage may run.
enum class Where : std::uint8_t { cpu, any_device };

/// For a stage that gains on a device only if the one before it is all there.
Where unless_divided(const Job& job);
/// For a stage that is not worth a journey either way.
Where where_it_lies(const Array& image);

using RowTasks = std::vector<std::unique_ptr<Task>>;

/// A stage whose result is made a row at a time. Its kernel is called stage_NAME, and has a group
/// for each row. It takes the sliced inputs, the whole ones, the output, the first row's number as
/// a u32, and then `numbers`.
struct RowStage {
  const char* name = nullptr;
  KernelSource kernel;
  RowTasks (*known_answers)() = nullptr;

  DType dtype = DType::uint8;
  Shape shape;  ///< Of the result.
  double seconds_per_element = 0;
  std::size_t min_rows = 1;  ///< For the CPU at a time, if each piece has a cost of its own.

  std::vector<Array> sliced{};  ///< These have as many rows as the result.
  std::vector<Array> whole{};
  std::vector<KernelArgument> numbers{};
  /// Gets the whole result's first byte.
  std::function<void(Range rows, std::uint8_t* result, SimdTarget)> on_cpu{};
};

/// A device that makes the result keeps it, until the host reads it.
Array run_stage(RowStage stage, Job& job, Where where = Where::any_device);

/// For RowStage::known_answers.
RowTasks tasks_of(std::vector<RowStage> stages);

/// A size as kernels take it.
inline std::uint32_t word(std::size_t value) {
  return static_cast<std::uint32_t>(value);
}

}  // namespace inspan
