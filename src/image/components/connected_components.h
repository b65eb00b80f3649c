#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "image/row_task.h"
#include "inspan/box.h"

namespace inspan {

KernelSource runs_kernel();

/// Set pixels side by side in one row.
struct PixelRun {
  std::uint16_t begin = 0;
  std::uint16_t end = 0;
  std::uint32_t blob = 0;
};

struct Blob {
  Box box;
  std::int32_t area = 0;
  Point centre;
};

/// The connected parts of a mask. Devices find the runs, and the CPU joins them.
class ConnectedComponents {
 public:
  /// Pixels of the uint8 mask that are not 0 are set. With `joins_diagonals`, corners connect too.
  ConnectedComponents(const Array& mask, bool joins_diagonals, Job& job);

  /// In the order of their first pixels.
  [[nodiscard]] const std::vector<Blob>& blobs() const { return blobs_; }
  [[nodiscard]] std::span<const PixelRun> runs_in(std::size_t row) const {
    return runs_.span().subspan(starts_[row], starts_[row + 1] - starts_[row]);
  }

  /// An image in which each blob has its value, and the rest is 0.
  template <class T>
  [[nodiscard]] Array painted(const std::vector<T>& values) const {
    const std::size_t height = starts_.size() - 1;
    Buffer<T> pixels(height * width_, 0);
    for (std::size_t y = 0; y < height; ++y) {
      for (const PixelRun& run : runs_in(y)) {
        std::fill_n(&pixels[y * width_ + run.begin], run.end - run.begin, values[run.blob]);
      }
    }
    return std::move(pixels).into_array({height, width_});
  }

 private:
  void list_runs(const Array& changes, Job& job);
  void join_runs(int reach, Job& job);
  void measure(std::size_t count, Job& job);

  std::size_t width_;
  std::vector<std::size_t> starts_;  // Of each row's runs, and their end.
  Buffer<PixelRun> runs_;
  std::vector<Blob> blobs_;
};

}  // namespace inspan
