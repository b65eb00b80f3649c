#pragma once

#include <cuda.h>

#include <cstddef>
#include <functional>
#include <vector>

namespace cuda_double {

struct Extent {
  const void* first;
  std::size_t bytes;
};

template <class T>
Extent elements_at(const T* first, long long count) {
  return {first, static_cast<std::size_t>(count) * sizeof(T)};
}

/// Queues a library's work, after checking the context, the stream and the memory that it uses.
/// False if the call has failed.
bool enqueue_library_call(const char* name, CUstream stream, const std::vector<Extent>& extents,
                          const std::function<void()>& work);

/// Counts a library's handle among the live objects. False unless a context is current.
bool count_handle(const char* name, int change);

}  // namespace cuda_double
