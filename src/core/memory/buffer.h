#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "core/memory/buffer_pool.h"
#include "inspan/array.h"

namespace inspan {

/// Writable, pooled, uninitialised elements: what an Array is before it is finished.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t count) : memory_(acquire_memory(count * sizeof(T))), count_(count) {}
  Buffer(std::size_t count, T value) : Buffer(count) { std::fill_n(data(), count, value); }
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  [[nodiscard]] T* data() { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] std::span<T> span() { return {data(), count_}; }
  [[nodiscard]] std::span<const T> span() const { return {data(), count_}; }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }

  Array into_array(Shape shape) && { return {dtype_of<T>(), std::move(shape), std::move(memory_)}; }

 private:
  std::shared_ptr<void> memory_;
  std::size_t count_ = 0;
};

}  // namespace inspan
