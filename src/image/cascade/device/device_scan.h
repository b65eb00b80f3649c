#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "image/cascade/cascade.h"
#include "image/cascade/pyramid.h"
#include "schedule/tasks/task.h"

namespace inspan {

/// As scan.cl declares it.
struct DeviceBand {
  std::uint32_t first_row, first_line, first_window, first_entry;
  std::uint32_t width, height, across, down, step, columns;
};

/// Some bands, with their places in a device's buffers. It is the same for each frame of a video.
struct BandTables {
  BandTables(const CascadeModel& model, const Pyramid& pyramid, std::span<const Band> given);

  /// Those that the cascade has used lately are kept, and stay on the devices.
  static std::shared_ptr<const BandTables> of(const LoadedCascade& cascade, const Pyramid& pyramid,
                                              std::span<const Band> bands);

  [[nodiscard]] std::size_t sum_bytes() const {
    return sizeof(std::uint32_t) * (std::max(squares_at, tilted_at) + entries);
  }
  [[nodiscard]] std::size_t list_bytes() const { return sizeof(std::uint32_t) * (windows + 1); }

  std::vector<DeviceBand> bands;
  StoragePtr stored_bands;
  StoragePtr stored_taps;
  std::size_t rows = 0;
  std::size_t lines = 0;
  std::size_t windows = 0;
  std::size_t entries = 0;     ///< Of each integral.
  std::size_t squares_at = 0;  ///< 0 for none.
  std::size_t tilted_at = 0;
};

/// Drives scan.cl, and gives the windows that the cascade may accept. The piece's first input is
/// the image.
std::vector<Place> prefilter_on_device(const LoadedCascade& cascade, const BandTables& tables,
                                       std::span<const Band> bands, std::size_t image_width,
                                       DevicePiece& piece);

}  // namespace inspan
