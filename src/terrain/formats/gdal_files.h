#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/numbers.h"
#include "terrain/formats/gdal_api.h"

namespace inspan::gdal {

using Dataset = std::unique_ptr<void, std::function<void(Handle)>>;
void close_quietly(Handle dataset);

/// A name in GDAL's file system in memory, for a file and its sidecars. All go with it.
class MemoryFiles {
 public:
  MemoryFiles();
  MemoryFiles(const MemoryFiles&) = delete;
  MemoryFiles& operator=(const MemoryFiles&) = delete;
  ~MemoryFiles();

  [[nodiscard]] std::string path(std::string_view ending = "") const {
    return stem_ + std::string(ending);
  }
  /// The bytes must outlive this.
  void put(std::string_view ending, std::string_view bytes) const;
  /// Empty if there is no such file.
  [[nodiscard]] std::string contents(std::string_view ending) const;

 private:
  std::string stem_;
};

inline int whole(std::size_t value) {
  return static_cast<int>(value);
}

/// The tag of a float32 band often has too few digits, or a few too many for float32.
float nearest_float(double value);

template <class T>
bool transfer(Handle band, int direction, Range rows, std::size_t columns, T* cells) {
  const int type = sizeof(T) == 4 ? kFloat32 : kFloat64;
  return api().GDALRasterIO(band, direction, 0, whole(rows.begin), whole(columns),
                            whole(rows.size()), cells, whole(columns), whole(rows.size()), type, 0,
                            0) == 0 &&
         api().GDALFlushRasterCache(band) == 0 && ErrorCapture::failure().empty();
}

}  // namespace inspan::gdal
