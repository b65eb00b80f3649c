#pragma once

namespace cuda_double {

/// What a running thread knows of itself.
struct ThreadPlace {
  struct Index {
    unsigned x = 0;
  };

  Index thread;
  Index group;
  Index group_size;
  void (*barrier)() = nullptr;
  double* steps = nullptr;  ///< Of each thread, if they are counted.
};

}  // namespace cuda_double
