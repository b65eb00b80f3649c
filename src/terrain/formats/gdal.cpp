#include "terrain/formats/gdal.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "core/fail.h"
#include "core/memory/buffer.h"
#include "core/text.h"
#include "terrain/formats/column_names.h"
#include "terrain/formats/gdal_files.h"

namespace inspan {
namespace {

using namespace gdal;

constexpr std::size_t kMaxColumns = std::size_t{1} << 24;

// An ASCII grid's digits would be cut to float32. The @ lets other drivers ignore the option.
constexpr std::array<const char*, 2> kOpenOptions = {"@DATATYPE=Float64", nullptr};
constexpr std::array<const char*, 10> kSelfContained = {
    "GTiff", "AAIGrid", "GRASSASCIIGrid", "GSAG", "GSBG",
    "GS7BG", "DTED",    "USGSDEM",        "PNG",  nullptr};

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
    units = units_of(shape);
    const std::size_t bytes = shape.rows * shape.columns * (is_single_ ? 4 : 8);
    if (bytes <= kMaxTerrainBytesKept) kept_.resize(ceil_div(shape.rows, shape.strip_rows()));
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
    band_ = api().GDALGetRasterBand(dataset_.get(), static_cast<int>(wanted.value_or(1)));
    // GDAL's own mask heeds an alpha band only if that is of 8 or 16 bits.
    Handle last = api().GDALGetRasterBand(dataset_.get(), bands);
    const bool has_alpha =
        last != band_ && api().GDALGetRasterColorInterpretation(last) == kAlphaBand;
    if (has_alpha) masks_.push_back(last);
    if (const int flags = api().GDALGetMaskFlags(band_);
        flags != kMaskAllValid && flags != kMaskNoData)
      masks_.push_back(api().GDALGetMaskBand(band_));
    if (bands > (has_alpha ? 2 : 1) && !wanted)
      job.warn(fmt::format("{} has {} bands; the first is used", name_, bands));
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
    if (has_no_data != 0) marks_.push_back(no_data);
    if (reading.no_data) marks_.push_back(*reading.no_data);

    const int type = api().GDALGetRasterDataType(band_);
    if (api().GDALDataTypeIsComplex(type) != 0)
      fail(ErrorCode::unsupported_format, "its values are complex");
    // Before 3.7, GDAL gives signed bytes as unsigned ones.
    const char* pixel_type = api().GDALGetMetadataItem(band_, "PIXELTYPE", "IMAGE_STRUCTURE");
    is_signed_byte_ =
        type == kByte && pixel_type != nullptr && lower_case(pixel_type) == "signedbyte";
    for (double& mark : marks_) {
      if (type == kFloat32) mark = nearest_float(mark);
      if (is_signed_byte_ && mark > 127) mark -= 256;
    }
    if (!marks_.empty()) place.no_data = marks_[0];
    const char* unit = api().GDALGetRasterUnitType(band_);
    shape.height_unit = unit_in_name(unit != nullptr ? unit : "");
    scale_ = api().GDALGetRasterScale(band_, nullptr);
    offset_ = api().GDALGetRasterOffset(band_, nullptr);
    is_single_ =
        api().GDALDataTypeIsConversionLossy(type, kFloat32) == 0 && scale_ == 1 && offset_ == 0;
    shape.fits_float32 = is_single_;
    int block_columns = 0;
    int block_rows = 0;
    api().GDALGetBlockSize(band_, &block_columns, &block_rows);
    shape.block_rows = static_cast<std::size_t>(std::max(block_rows, 1));
    return shape;
  }

  static Units units_of(const Grid& shape) {
    Units stated = Units::of_crs(shape.place.crs);
    stated.up = shape.height_unit;
    if (shape.place.crs.empty() && shape.place.transform == GridPlace().transform)
      stated.plane = Units::Plane::lengths;
    return stated;
  }

  template <class T>
  Array read(Range rows, const Grid& shape) const {
    const ErrorCapture quiet;
    Buffer<T> cells(rows.size() * shape.columns);
    const auto load = [&](Handle band, auto* to) {
      if (transfer(band, kRead, rows, shape.columns, to)) return;
      fail(ErrorCode::bad_input, "{} is damaged or cut short: {}", name_, ErrorCapture::failure());
    };
    load(band_, cells.data());
    if (is_signed_byte_) {
      for (T& cell : cells.span()) cell -= cell > 127 ? T{256} : 0;
    }
    for (const double mark : marks_)
      std::ranges::replace_if(cells.span(), [&](double cell) { return cell == mark; }, NAN);
    for (Handle band : masks_) {
      Buffer<float> mask(cells.size());
      load(band, mask.data());
      for (std::size_t at = 0; at < mask.size(); ++at) cells[at] = mask[at] > 0 ? cells[at] : NAN;
    }
    if constexpr (sizeof(T) == 8) {
      for (T& cell : cells.span()) cell = cell * scale_ + offset_;
    }
    return std::move(cells).into_array({rows.size(), shape.columns});
  }

  Dataset dataset_;
  std::string name_;
  Handle band_ = nullptr;
  std::vector<Handle> masks_;
  std::vector<double> marks_;  // Of no data.
  bool is_signed_byte_ = false;
  double scale_ = 1;
  double offset_ = 0;
  bool is_single_ = false;
  mutable std::mutex mutex_;
  mutable std::vector<Array> kept_;
};

}  // namespace

bool is_raster(const std::filesystem::path& file) {
  const ErrorCapture quiet;
  Handle driver = api().GDALIdentifyDriverEx(file.c_str(), kOpenRaster, nullptr, nullptr);
  return driver != nullptr && std::string_view(api().GDALGetDriverShortName(driver)) != "XYZ";
}

bool has_bands(const std::filesystem::path& file) {
  const ErrorCapture quiet;
  const ThreadOption plain_sqlite("SPATIALITE_LOAD", "NO");
  const Dataset dataset(api().GDALOpenEx(file.c_str(), kOpenRaster, nullptr, nullptr, nullptr),
                        close_quietly);
  return dataset != nullptr && api().GDALGetRasterCount(dataset.get()) > 0;
}

SourcePtr open_raster(const std::filesystem::path& file, const std::string& name,
                      const ReadOptions& reading, Job& job) {
  const ErrorCapture quiet;
  Dataset dataset(api().GDALOpenEx(file.c_str(), kOpenRaster | kOpenVerbose, nullptr,
                                   kOpenOptions.data(), nullptr),
                  close_quietly);
  return std::make_shared<Raster>(std::move(dataset), name, reading, job);
}

SourcePtr open_raster_bytes(std::string_view contents, const Sidecars& sidecars,
                            const std::string& name, const ReadOptions& reading, Job& job) {
  const ErrorCapture quiet;
  const auto files = std::make_shared<const MemoryFiles>();
  files->put("", contents);
  std::vector<std::string> names = {"upload"};
  for (const auto& [ending, bytes] : sidecars) {
    files->put(ending, bytes.view);
    names.push_back(names[0] + ending);
  }
  std::vector<const char*> siblings(names.size() + 1);
  std::ranges::transform(names, siblings.begin(), &std::string::c_str);
  const auto open = [&](std::string_view ending, List drivers) {
    Dataset dataset(api().GDALOpenEx(files->path(ending).c_str(), kOpenRaster | kOpenVerbose,
                                     drivers, kOpenOptions.data(), siblings.data()),
                    [files, sidecars](Handle opened) { close_quietly(opened); });
    if (dataset != nullptr &&
        api().GDALGetMetadataItem(dataset.get(), "OVERVIEW_FILE", "OVERVIEWS") != nullptr)
      fail(ErrorCode::bad_input, "it names another file for its overviews, which is not opened");
    return dataset;
  };
  // GDAL would open a mask of any format, also of one that names other files.
  if (sidecars.contains(".msk") &&
      open(".msk", std::array<const char*, 2>{"GTiff", nullptr}.data()) == nullptr)
    fail(ErrorCode::bad_input, "its .msk file is no TIFF");
  Dataset dataset = open("", kSelfContained.data());
  if (dataset == nullptr && ErrorCapture::failure().find("not recognized") != std::string::npos) {
    fail(ErrorCode::bad_input,
         "it is no table of points, nor a raster of a format that may come without its path; "
         "convert it to GeoTIFF");
  }
  return std::make_shared<Raster>(std::move(dataset), name, reading, job);
}

}  // namespace inspan
