#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "core/memory/buffer.h"
#include "terrain/formats/gdal.h"
#include "terrain/formats/gdal_files.h"
#include "terrain/formats/sidecars.h"

namespace inspan {

using namespace gdal;

namespace {

/// A height that happens to equal the mark of no data is moved by the least step.
template <class T>
void write_strip(Handle band, Range rows, const Array& heights, T no_data) {
  Buffer<T> cells(heights.size());
  std::ranges::transform(as_float64(heights).values<double>(), cells.data(), [&](double height) {
    if (!(std::abs(height) <= std::numeric_limits<T>::max())) return no_data;
    const auto cell = static_cast<T>(height);
    return cell != no_data ? cell : (cell == 0 ? T(1e-30) : cell * T(0.999999));
  });
  const ErrorCapture quiet;
  if (!transfer(band, gdal::kWrite, rows, heights.shape()[1], cells.data())) {
    fail(ErrorCode::io_failure, "{}", ErrorCapture::failure());
  }
}

/// GDAL would take any other text for the name of a file or a URL.
bool is_wkt(const std::string& crs) {
  return crs.ends_with(']');
}

/// What GDAL puts beside a GeoTIFF whose keys cannot state this CRS; else empty.
std::string sidecar_for(const std::string& crs) {
  if (!is_wkt(crs)) return "";
  const ErrorCapture quiet;
  const MemoryFiles trial;
  if (const Dataset dataset{api().GDALCreate(api().GDALGetDriverByName("GTiff"),
                                             trial.path().c_str(), 1, 1, 1, kByte, nullptr),
                            close_quietly})
    api().GDALSetProjection(dataset.get(), crs.c_str());
  return trial.contents(kAuxiliaryEnding);
}

}  // namespace

std::string write_geotiff(const TerrainSource& source, const std::filesystem::path& file,
                          Job& job) {
  Grid grid = source.grid.value_or(Grid());
  GridPlace& place = grid.place;
  const double no_data = place.no_data.value_or(NAN);
  const bool is_single =
      grid.fits_float32 && (std::isnan(no_data) || nearest_float(no_data) == no_data);
  std::string sidecar = sidecar_for(place.crs);
  // GDAL would name sidecars after the staged file.
  const ThreadOption only_one_file("GDAL_PAM_ENABLED", "NO");
  const ErrorCapture quiet;
  Dataset dataset(
      api().GDALCreate(api().GDALGetDriverByName("GTiff"), file.c_str(), whole(grid.columns),
                       whole(grid.rows), 1, is_single ? gdal::kFloat32 : gdal::kFloat64, nullptr),
      close_quietly);
  if (dataset == nullptr) fail(ErrorCode::io_failure, "{}", ErrorCapture::failure());
  if (place.is_point_registered)
    api().GDALSetMetadataItem(dataset.get(), "AREA_OR_POINT", "Point", nullptr);
  if (place.transform != GridPlace().transform)
    api().GDALSetGeoTransform(dataset.get(), place.transform.data());
  if (is_wkt(place.crs)) api().GDALSetProjection(dataset.get(), place.crs.c_str());
  Handle band = api().GDALGetRasterBand(dataset.get(), 1);
  api().GDALSetRasterNoDataValue(band, no_data);
  if (const std::string unit(name_of_unit(grid.height_unit)); !unit.empty())
    api().GDALSetRasterUnitType(band, unit.c_str());
  for_each_strip(source, job, [&](Range rows, const Array& heights) {
    const ProfileScope scope(job.profiler(), "write");
    is_single ? write_strip(band, rows, heights, nearest_float(no_data))
              : write_strip(band, rows, heights, no_data);
  });
  dataset.reset();
  if (!ErrorCapture::failure().empty()) fail(ErrorCode::io_failure, "{}", ErrorCapture::failure());
  return sidecar;
}

}  // namespace inspan
