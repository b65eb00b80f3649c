#pragma once

#include <cstddef>
#include <memory>

#include "inspan/array.h"

namespace inspan {

/// What an Array knows of elements that devices may hold. The scheduler's Storage is the one kind.
class ArrayStorage {
 public:
  ArrayStorage() = default;
  ArrayStorage(const ArrayStorage&) = delete;
  ArrayStorage& operator=(const ArrayStorage&) = delete;
  virtual ~ArrayStorage() = default;

  /// Brings all the bytes to the host, as part of the thread's job if it has one.
  virtual const std::shared_ptr<const void>& on_host() = 0;

  /// Null if the array has only ever been the host's.
  static const std::shared_ptr<ArrayStorage>& of(const Array& array) { return array.storage_; }
  /// Null if only its storage knows where the elements are.
  static const std::shared_ptr<const void>& data_of(const Array& array) { return array.data_; }
  static Array array_in(std::shared_ptr<ArrayStorage> storage, DType dtype, Shape shape,
                        std::shared_ptr<const void> data = nullptr);
};

/// The same elements in the host's memory, with no hold on a device.
Array host_array(const Array& array);

}  // namespace inspan
