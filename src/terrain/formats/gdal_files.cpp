#include "terrain/formats/gdal_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "terrain/formats/sidecars.h"

namespace inspan::gdal {

void close_quietly(Handle dataset) {
  const ErrorCapture quiet;
  api().GDALClose(dataset);
}

MemoryFiles::MemoryFiles() {
  static std::atomic<unsigned> made{0};
  stem_ = fmt::format("/vsimem/inspan-{}/upload", made++);
}

MemoryFiles::~MemoryFiles() {
  api().VSIUnlink(stem_.c_str());
  for (const std::string_view ending : kSidecarEndings) api().VSIUnlink(path(ending).c_str());
  for (const char* ending : {".shp", ".zip", ".geojson", ".gpkg", ".gpkg-wal", ".gpkg-shm"})
    api().VSIUnlink(path(ending).c_str());
}

void MemoryFiles::put(std::string_view ending, std::string_view bytes) const {
  auto* first = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.begin()));
  api().VSIFCloseL(api().VSIFileFromMemBuffer(path(ending).c_str(), first, bytes.size(), 0));
}

std::string MemoryFiles::contents(std::string_view ending) const {
  std::uint64_t size = 0;
  const unsigned char* first = api().VSIGetMemFileBuffer(path(ending).c_str(), &size, 0);
  return first != nullptr ? std::string(reinterpret_cast<const char*>(first), size) : "";
}

float nearest_float(double value) {
  constexpr double kMost = std::numeric_limits<float>::max();
  return static_cast<float>(std::isinf(value) ? value : std::clamp(value, -kMost, kMost));
}

}  // namespace inspan::gdal
