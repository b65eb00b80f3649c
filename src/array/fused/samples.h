#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "array/graph/op.h"
#include "array/graph/scalar.h"
#include "core/memory/buffer_pool.h"
#include "schedule/tasks/task.h"

// Synthetic inputs for checks of known answers.

namespace inspan::lazy {

/// `element(index)` gives a number for each.
template <class Element>
StoragePtr sample_storage(DType dtype, std::size_t count, const Element& element) {
  auto storage = std::make_shared<Storage>(count * size_of(dtype));
  visit_type(dtype, [&]<class T>(T) {
    auto* values = reinterpret_cast<T*>(storage->write());
    for (std::size_t at = 0; at < count; ++at) {
      if constexpr (ComplexNumber<T>) {
        using Part = typename T::value_type;
        values[at] = {static_cast<Part>(element(at)), static_cast<Part>(element(at + count))};
      } else {
        values[at] = convert<T>(element(at));
      }
    }
  });
  return storage;
}

/// From 0 to `limit` - 1, in no order.
inline std::size_t scrambled(std::size_t index, std::size_t limit) {
  const std::uint64_t mixed = (index + 1) * 0x9E3779B97F4A7C15;
  return ((mixed ^ mixed >> 31) * 0xBF58476D1CE4E5B9 >> 33) % limit;
}

/// Small whole numbers, whose sums and products no rounding touches.
inline StoragePtr sample_digits(DType dtype, std::size_t count, std::size_t seed = 0) {
  return sample_storage(dtype, count, [&](std::size_t at) {
    return scrambled(at + (seed << 32), dtype == DType::boolean ? 2 : 7);
  });
}

/// Whether the task's floats on the device are within `error` of the CPU's.
template <class T>
bool is_near_cpu(Task& task, T error, DeviceSlot& slot, const Program& program, Job& trial) {
  const std::vector<T> expected = as_vector<T>(task.answer_on_cpu(trial));
  return std::ranges::equal(expected, as_vector<T>(task.answer_on(slot, program, trial)),
                            [&](T one, T other) { return std::abs(one - other) <= error; });
}

/// Whether the task that `make` gives has the same output on the device as on the CPU.
template <class Make>
bool agrees_with_cpu(const Make& make, DeviceSlot& slot, const Program& program, Job& trial) {
  return make().answer_on_cpu(trial) == make().answer_on(slot, program, trial);
}

}  // namespace inspan::lazy
