#include "terrain/formats/gdal.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>
#include <mutex>

#include "core/fail.h"
#include "core/memory/buffer.h"
#include "core/text.h"
#include "terrain/formats/gdal_api.h"

namespace inspan {
namespace {

using gdal::api;
using gdal::ErrorCapture;
using gdal::Handle;

/// A raster up to this size is read only once, however many passes a fit makes.
constexpr std::size_t kMaxRasterBytesKept = 256 * kMebibyte;
constexpr std::size_t kMaxColumns = std::size_t{1} << 24;

// An ASCII grid's digits would be cut to float32. The @ lets other drivers ignore the option.
constexpr std::array<const char*, 2> kOpenOptions = {"@DATATYPE=Float64", nullptr};
constexpr std::array<const char*, 10> kSelfContained = {
    "GTiff", "AAIGrid", "GRASSASCIIGrid", "GSAG", "GSBG",
    "GS7BG", "DTED",    "USGSDEM",        "PNG",  nullptr};

using Dataset = std::unique_ptr<void, std::function<void(Handle)>>;

void close_quietly(Handle dataset) {
  const ErrorCapture quiet;
  api().GDALClose(dataset);
}

int whole(std::size_t value) {
  return static_cast<int>(value);
}

template <class T>
bool transfer(Handle band, int direction, Range rows, std::size_t columns, T* cells) {
  const int type = sizeof(T) == 4 ? gdal::kFloat32 : gdal::kFloat64;
  return api().GDALRasterIO(band, direction, 0, whole(rows.begin), whole(columns),
                            whole(rows.size()), cells, whole(columns), whole(rows.size()), type, 0,
                            0) == 0 &&
         api().GDALFlushRasterCache(band) == 0 && ErrorCapture::failure().empty();
}

/// The tag of a float32 band often has too few digits, or a few too many for float32.
float nearest_float(double value) {
  constexpr double kMost = std::numeric_limits<float>::max();
  return static_cast<float>(std::isinf(value) ? value : std::clamp(value, -kMost, kMost));
}

class Raster final : public TerrainSource {
 public:
  Raster(Dataset dataset, std::string name, const ReadOptions& reading, Job& job)
      : dataset_(std::move(dataset)), name_(std::move(name)) {
    if (dataset_ == nullptr) {
      fail(ErrorCode::bad_input, "it is no table of points, and GDAL cannot open it: {}",
           ErrorCapture::failure());
    }
    choose_band(reading.band, job);
    const Grid& shape = grid.emplace(describe(reading));
    const std::size_t bytes = shape.rows * shape.columns * (is_single_ ? 4 : 8);
    if (bytes <= kMaxRasterBytesKept) kept_.resize(ceil_div(shape.rows, shape.strip_rows()));
  }

  Array read_rows(Range rows, Job& job) const override {
    const ProfileScope scope(job.profiler(), "read");
    const Grid shape = grid.value_or(Grid());
    const std::size_t strip = rows.begin / shape.strip_rows();
    const Range whole_strip{strip * shape.strip_rows(),
                            std::min((strip + 1) * shape.strip_rows(), shape.rows)};
    const std::scoped_lock lock(mutex_);
    const auto load = [&](Range part) {
      return is_single_ ? read<float>(part, shape) : read<double>(part, shape);
    };
    if (kept_.empty() || rows.end > whole_strip.end) return load(rows);
    if (kept_[strip].empty()) kept_[strip] = load(whole_strip);
    return rows_of(kept_[strip], {rows.begin - whole_strip.begin, rows.end - whole_strip.begin});
  }

 private:
  void choose_band(std::optional<std::int64_t> wanted, Job& job) {
    const int bands = api().GDALGetRasterCount(dataset_.get());
    if (bands == 0)
      fail(ErrorCode::bad_input,
           "it has no band of its own; name one of its subdatasets as gdalinfo does");
    if (wanted > bands)
      fail(ErrorCode::invalid_argument, "it has {} bands, and no band {}", bands,
           wanted.value_or(0));
    if (bands > 1 && !wanted)
      job.warn(fmt::format("{} has {} bands; the first is used", name_, bands));
    band_ = api().GDALGetRasterBand(dataset_.get(), static_cast<int>(wanted.value_or(1)));
  }

  Grid describe(const ReadOptions& reading) {
    Grid shape{static_cast<std::size_t>(api().GDALGetRasterYSize(dataset_.get())),
               static_cast<std::size_t>(api().GDALGetRasterXSize(dataset_.get()))};
    if (shape.columns > kMaxColumns) {
      fail(ErrorCode::too_large, "it has {} columns; the limit is {}", shape.columns, kMaxColumns);
    }
    GridPlace& place = shape.place;
    if (api().GDALGetGeoTransform(dataset_.get(), place.transform.data()) != 0) place = {};
    const auto& to = place.transform;
    if (!std::isnormal(to[1] * to[5] - to[2] * to[4]) || !std::isfinite(to[0] + to[3])) {
      fail(ErrorCode::bad_input, "its cells have no size or no place");
    }
    const char* crs = api().GDALGetProjectionRef(dataset_.get());
    place.crs = crs != nullptr ? crs : "";
    const char* registration = api().GDALGetMetadataItem(dataset_.get(), "AREA_OR_POINT", nullptr);
    place.is_point_registered = registration != nullptr && lower_case(registration) == "point";
    int has_no_data = 0;
    const double no_data = api().GDALGetRasterNoDataValue(band_, &has_no_data);
    place.no_data = reading.no_data || has_no_data == 0 ? reading.no_data : no_data;

    const int type = api().GDALGetRasterDataType(band_);
    if (api().GDALDataTypeIsComplex(type) != 0)
      fail(ErrorCode::unsupported_format, "its values are complex");
    if (place.no_data && type == gdal::kFloat32) place.no_data = nearest_float(*place.no_data);
    scale_ = api().GDALGetRasterScale(band_, nullptr);
    offset_ = api().GDALGetRasterOffset(band_, nullptr);
    is_single_ = api().GDALDataTypeIsConversionLossy(type, gdal::kFloat32) == 0 && scale_ == 1 &&
                 offset_ == 0;
    shape.fits_float32 = is_single_;
    int block_columns = 0;
    int block_rows = 0;
    api().GDALGetBlockSize(band_, &block_columns, &block_rows);
    shape.block_rows = static_cast<std::size_t>(std::max(block_rows, 1));
    if ((api().GDALGetMaskFlags(band_) & gdal::kMaskPerDataset) != 0)
      mask_ = api().GDALGetMaskBand(band_);
    return shape;
  }

  template <class T>
  Array read(Range rows, const Grid& shape) const {
    const ErrorCapture quiet;
    Buffer<T> cells(rows.size() * shape.columns);
    Buffer<float> mask(mask_ != nullptr ? cells.size() : 0);
    if (!transfer(band_, gdal::kRead, rows, shape.columns, cells.data()) ||
        (mask_ != nullptr && !transfer(mask_, gdal::kRead, rows, shape.columns, mask.data()))) {
      fail(ErrorCode::bad_input, "{} is damaged or cut short: {}", name_, ErrorCapture::failure());
    }
    const double no_data = shape.place.no_data.value_or(NAN);
    if (!std::isnan(no_data))
      std::ranges::replace_if(cells.span(), [&](double cell) { return cell == no_data; }, NAN);
    for (std::size_t at = 0; at < mask.size(); ++at) cells[at] = mask[at] == 0 ? NAN : cells[at];
    if constexpr (sizeof(T) == 8) {
      for (T& cell : cells.span()) cell = cell * scale_ + offset_;
    }
    return std::move(cells).into_array({rows.size(), shape.columns});
  }

  Dataset dataset_;
  std::string name_;
  Handle band_ = nullptr;
  Handle mask_ = nullptr;
  double scale_ = 1;
  double offset_ = 0;
  bool is_single_ = false;
  mutable std::mutex mutex_;
  mutable std::vector<Array> kept_;
};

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

}  // namespace

bool is_raster(const std::filesystem::path& file) {
  try {
    const ErrorCapture quiet;
    Handle driver = api().GDALIdentifyDriverEx(file.c_str(), gdal::kOpenRaster, nullptr, nullptr);
    return driver != nullptr && std::string_view(api().GDALGetDriverShortName(driver)) != "XYZ";
  } catch (const Error&) {
    return false;
  }
}

SourcePtr open_raster(const std::filesystem::path& file, const std::string& name,
                      const ReadOptions& reading, Job& job) {
  const ErrorCapture quiet;
  Dataset dataset(api().GDALOpenEx(file.c_str(), gdal::kOpenRaster | gdal::kOpenVerbose, nullptr,
                                   kOpenOptions.data(), nullptr),
                  close_quietly);
  return std::make_shared<Raster>(std::move(dataset), name, reading, job);
}

SourcePtr open_raster_bytes(std::string_view contents, std::string_view projection,
                            const std::string& name, const ReadOptions& reading, Job& job) {
  static std::atomic<unsigned> opened{0};
  const ErrorCapture quiet;
  const auto put = [](const std::string& path, std::string_view bytes) {
    auto* first = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.begin()));
    api().VSIFCloseL(api().VSIFileFromMemBuffer(path.c_str(), first, bytes.size(), 0));
    return std::shared_ptr<void>(nullptr,
                                 [path](void* /*none*/) { api().VSIUnlink(path.c_str()); });
  };
  const std::string path = fmt::format("/vsimem/inspan-{}/upload", opened++);
  const std::shared_ptr<void> file = put(path, contents);
  const std::shared_ptr<void> beside =
      projection.empty() ? nullptr : put(path + ".prj", projection);
  const std::array<const char*, 2> siblings = {"upload", nullptr};
  Dataset dataset(api().GDALOpenEx(path.c_str(), gdal::kOpenRaster | gdal::kOpenVerbose,
                                   kSelfContained.data(), kOpenOptions.data(), siblings.data()),
                  [file](Handle open) { close_quietly(open); });
  return std::make_shared<Raster>(std::move(dataset), name, reading, job);
}

void write_geotiff(const TerrainSource& source, const std::filesystem::path& file, Job& job) {
  Grid grid = source.grid.value_or(Grid());
  GridPlace& place = grid.place;
  const double no_data = place.no_data.value_or(NAN);
  const bool is_single =
      grid.fits_float32 && (std::isnan(no_data) || nearest_float(no_data) == no_data);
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
  // GDAL would take any other text for the name of a file or a URL.
  if (place.crs.ends_with(']')) api().GDALSetProjection(dataset.get(), place.crs.c_str());
  Handle band = api().GDALGetRasterBand(dataset.get(), 1);
  api().GDALSetRasterNoDataValue(band, no_data);
  for_each_strip(source, job, [&](Range rows, const Array& heights) {
    const ProfileScope scope(job.profiler(), "write");
    is_single ? write_strip(band, rows, heights, nearest_float(no_data))
              : write_strip(band, rows, heights, no_data);
  });
  dataset.reset();
  if (!ErrorCapture::failure().empty()) fail(ErrorCode::io_failure, "{}", ErrorCapture::failure());
}

}  // namespace inspan
