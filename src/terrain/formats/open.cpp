// Tells what a terrain's file holds.

#include <fcntl.h>

#include <algorithm>

#include "core/elements.h"
#include "core/fail.h"
#include "core/files/files.h"
#include "core/files/mapped_file.h"
#include "core/system/cpu.h"
#include "core/system/packages.h"
#include "core/text.h"
#include "core/text_decoder.h"
#include "image/formats/codecs.h"
#include "image/formats/tiff_deflate.h"
#include "io/npy.h"
#include "terrain/formats/ascii_grid.h"
#include "terrain/formats/documents.h"
#include "terrain/formats/files.h"
#include "terrain/formats/gdal.h"
#include "terrain/formats/las/las_header.h"
#include "terrain/formats/las/point_cloud.h"
#include "terrain/formats/point_text.h"
#include "terrain/formats/sidecars.h"
#include "terrain/formats/vector/features.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kHeadBytes = 4096;
constexpr std::size_t kLargestPipe = 4096 * kMebibyte;

bool is_text(std::string_view head) {
  return head.find('\0') == std::string_view::npos;
}

std::string decoded(std::string_view bytes) {
  return std::string(TextDecoder().decode(bytes));
}

bool is_table_extension(std::string_view extension) {
  return extension == ".csv" || extension == ".tsv" || extension == ".xyz" || extension == ".txt";
}

/// Opens as `open` says, and names the file in errors.
class Unopened final : public TerrainSource {
 public:
  using Open = std::function<SourcePtr(const std::string& name, const ReadOptions&, Job&)>;

  Unopened(std::string name, Open open) : name_(std::move(name)), open_(std::move(open)) {}

  SourcePtr open(const ReadOptions& reading, Job& job) const override {
    const ProfileScope scope(job.profiler(), "open", "cpu", Activity::setup);
    try {
      SourcePtr source = open_(name_, reading, job);
      if (source->grid ? reading.as_points || reading.columns : reading.band.has_value()) {
        fail(ErrorCode::invalid_argument, "{}",
             source->grid ? (reading.as_boundary ? "it is a grid, not a polygon"
                                                 : "it is a grid, not a table of points")
                          : "it has no bands");
      }
      return source;
    } catch (const Error& error) {
      job.checkpoint();
      fail(error.code(), "{}: {}", name_, error.what());
    }
  }

 private:
  std::string name_;
  Open open_;
};

/// Few grids are three cells wide.
SourcePtr open_npy(const Array& array, const ReadOptions& reading, Job& job,
                   std::function<void()> after_reading = {}) {
  const bool is_points =
      array.ndim() == 2 && array.shape()[0] > 4 && array.shape()[1] == (reading.weighted ? 4 : 3);
  return source_of_array(array, {}, is_points, std::move(after_reading))->open(reading, job);
}

/// The pages that a pass has read are given up, so the file need not fit in memory.
SourcePtr open_mapped_npy(const MappedFilePtr& pages, const ReadOptions& reading, Job& job) {
  return open_npy(widened(decode_npy(pages->bytes(), pages)), reading, job, [pages] {
    if (pages->bytes().size() > 256 * kMebibyte) pages->release_pages();
  });
}

SourcePtr sums_source(std::string text) {
  auto source = std::make_shared<TerrainSource>();
  source->saved_sums = std::move(text);
  return source;
}

SourcePtr owning(const std::shared_ptr<const void>& owner, const SourcePtr& source) {
  return {std::make_shared<std::pair<std::shared_ptr<const void>, SourcePtr>>(owner, source),
          source.get()};
}

/// A copy that GDAL reads rightly, if it would not read the file so. Throws on damage that it
/// misses.
std::optional<std::string> mended_raster(std::string_view head, std::string_view contents, Job& job,
                                         const std::function<void()>& after_reading = {}) {
  if (is_tiff(head)) return mended_tiff(contents, job, after_reading);
  return is_ascii_grid(head) ? mended_ascii_grid(contents) : std::nullopt;
}

/// Throws if a parameter is only for other formats.
void refuse_foreign_options(std::string_view head, const ReadOptions& reading) {
  if (reading.layer && !vector_format_of(head))
    fail(ErrorCode::invalid_argument, "it has no layers");
  if (!reading.classes.empty() && !head.starts_with(kLasMagic))
    fail(ErrorCode::invalid_argument, "classes is for LAS and LAZ");
}

/// Of a file that GDAL need not know by its name.
SourcePtr open_vector_bytes(Bytes contents, const Sidecars& sidecars, VectorFormat format,
                            const std::string& name, const ReadOptions& reading, Job& job) {
  if (format == VectorFormat::geojson) {
    TextDecoder decoder;
    const std::string_view text = decoder.decode(contents.view);
    contents = decoder.is_utf16() ? Bytes(std::string(text)) : contents.slice(text);
    check_geojson(contents.view);
  }
  return open_features(layers_of_bytes(contents, sidecars, format), name, reading, job);
}

SourcePtr open_vector_file(const fs::path& file, VectorFormat format, const std::string& name,
                           const ReadOptions& reading, Job& job) {
  if (format == VectorFormat::geojson) {
    const MappedFilePtr pages = job.map(FileDescriptor(file, O_RDONLY), file);
    return open_vector_bytes({pages->bytes(), pages}, {}, format, name, reading, job);
  }
  // A GeoPackage may hold a raster, and so may an archive, as SRTM's do.
  const bool may_be_grid = !reading.as_points && !reading.layer && !reading.columns;
  if (may_be_grid && format != VectorFormat::shapefile && has_bands(file))
    return open_raster(file, name, reading, job);
  return open_features(layers_of_file(file, format), name, reading, job);
}

/// `owner` keeps the contents, if they are not the caller's.
SourcePtr open_bytes(std::string_view contents, const std::shared_ptr<const void>& owner,
                     const Sidecars& sidecars, const std::string& name, const ReadOptions& reading,
                     Job& job) {
  if (contents.empty()) fail(ErrorCode::bad_input, "the file is empty");
  if (contents.starts_with(kNpyMagic)) return open_npy(widened(decode_npy(contents)), reading, job);
  const std::string head = decoded(contents.substr(0, kHeadBytes));
  refuse_foreign_options(head, reading);
  if (head.starts_with(kSumsOpening)) return sums_source(decoded(contents));
  if (head.starts_with(kLasMagic))
    return open_point_cloud({contents, owner}, "", name, reading, job);
  if (const auto format = vector_format_of(head))
    return open_vector_bytes({contents, owner}, sidecars, *format, name, reading, job);
  if (is_text(head) && !is_ascii_grid(head) && !is_usgs_dem(head)) {
    return open_point_text([contents, owner] { return std::make_unique<ByteSource>(contents); },
                           name, reading);
  }
  std::optional<std::string> mended = mended_raster(head, contents, job);
  const Bytes grid = mended ? Bytes(std::move(*mended)) : Bytes(contents, owner);
  return owning(grid.owner, open_raster_bytes(grid.view, sidecars, name, reading, job));
}

SourcePtr open_file(const fs::path& file, const std::string& name, const ReadOptions& reading,
                    Job& job) {
  std::error_code ignored;
  const bool is_gdals_name =
      !fs::exists(file, ignored) &&
      (file.native().starts_with("/vsi") || file.native().find(':') != std::string::npos);
  if (is_gdals_name || fs::is_directory(file, ignored))
    return open_raster(file, name, reading, job);
  if (fs::is_other(file, ignored)) {
    const auto contents = std::make_shared<const std::string>(read_file(file, kLargestPipe));
    return open_bytes(*contents, contents, {}, name, reading, job);
  }
  const auto open = [file] { return std::make_unique<ByteSource>(file, [] { return false; }); };
  const std::string head = decoded(open()->read_up_to(kHeadBytes, [] { return false; }));
  if (head.empty()) fail(ErrorCode::bad_input, "the file is empty");
  refuse_foreign_options(head, reading);
  if (head.starts_with(kSumsOpening))
    return sums_source(decoded(read_file(file, physical_memory_bytes() / 4)));
  if (head.starts_with(kNpyMagic)) {
    const FileDescriptor opened(file, O_RDONLY);
    return open_mapped_npy(job.map(opened, file), reading, job);
  }
  if (head.starts_with(kLasMagic)) {
    const MappedFilePtr pages = job.map(FileDescriptor(file, O_RDONLY), file);
    return open_point_cloud({pages->bytes(), pages}, fs::absolute(file), name, reading, job,
                            [pages] { pages->release_pages(); });
  }
  if (const auto format = vector_format_of(head))
    return open_vector_file(file, *format, name, reading, job);
  if (is_ascii_grid(head) || is_tiff(head)) {
    const MappedFilePtr pages = job.map(FileDescriptor(file, O_RDONLY), file);
    std::optional<std::string> mended =
        mended_raster(head, pages->bytes(), job, [&] { pages->release_pages(); });
    pages->release_pages();
    if (mended) {
      const Bytes grid(std::move(*mended));
      return owning(grid.owner,
                    open_raster_bytes(grid.view, terrain_sidecars_of(file), name, reading, job));
    }
  }
  // A GXF grid of three columns would pass for a table.
  if (!is_text(head) || is_ascii_grid(head) || is_usgs_dem(head) || extension_of(file) == ".gxf")
    return open_raster(file, name, reading, job);
  if (is_table_extension(extension_of(file))) return open_point_text(open, name, reading);
  try {
    return is_raster(file) ? open_raster(file, name, reading, job)
                           : open_point_text(open, name, reading);
  } catch (const NotInstalled& lack) {
    // Only GDAL can tell a raster in text, such as a VRT, from a faulty table.
    try {
      return open_point_text(open, name, reading);
    } catch (const Error& error) {
      fail(error.code(), "{}; or if it is no table of points: {}", error.what(), lack.what());
    }
  }
}

}  // namespace

Terrain Terrain::file(const fs::path& path) {
  return Terrain(std::make_shared<Unopened>(
      quote(path.native()), [path](const std::string& name, const ReadOptions& reading, Job& job) {
        return open_file(path, name, reading, job);
      }));
}

Terrain terrain_of_bytes(std::string_view contents, std::string name, Sidecars sidecars) {
  return Terrain(std::make_shared<Unopened>(
      std::move(name), [contents, sidecars = std::move(sidecars)](
                           const std::string& own_name, const ReadOptions& reading, Job& job) {
        return open_bytes(contents, nullptr, sidecars, own_name, reading, job);
      }));
}

}  // namespace inspan
