#include <fmt/format.h>

#include <cmath>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/text.h"
#include "io/npy.h"
#include "terrain/formats/files.h"
#include "terrain/formats/gdal.h"
#include "terrain/formats/sidecars.h"

namespace inspan {
namespace {

void write_npy(const TerrainSource& source, StagedFile& file, Job& job) {
  if (!source.grid) return file.append(encode_npy(array_of(source, job)));
  file.append(npy_header(DType::float64, {source.grid->rows, source.grid->columns}));
  for_each_strip(source, job, [&](Range /*rows*/, const Array& heights) {
    file.append(as_text(as_float64(heights).bytes()));
  });
}

/// A grid's cells without data are left out; a point without a height keeps its line.
void write_table(const TerrainSource& source, char separator, StagedFile& file, Job& job) {
  if (separator != ' ') file.append(replace_all("x,y,z\n", ',', separator));
  const auto write = [&](const Array& points) {
    std::string text;
    for (auto row = points.values<double>(); !row.empty(); row = row.subspan(kPointWidth)) {
      if (source.grid && !std::isfinite(row[2])) continue;
      fmt::format_to(std::back_inserter(text), "{1}{0}{2}{0}{3}\n", separator, row[0], row[1],
                     row[2]);
    }
    file.append(text);
  };
  if (!source.grid) return source.read_points(write, job);
  const Grid& grid = *source.grid;
  for_each_strip(source, job, [&](Range rows, const Array& heights) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      write(centres_of(grid, {rows.begin + row, rows.begin + row + 1},
                       rows_of(heights, {row, row + 1})));
    }
  });
}

}  // namespace

void require_terrain_extension(const std::filesystem::path& file) {
  for (const std::string_view known : {".tif", ".tiff", ".npy", ".csv", ".tsv", ".xyz"}) {
    if (extension_of(file) == known) return;
  }
  fail(ErrorCode::invalid_argument,
       "cannot write {}: its extension must be .tif, .npy, .csv, .tsv or .xyz",
       quote(file.native()));
}

void write_terrain(const TerrainSource& source, const std::filesystem::path& name,
                   StagedOutputs& staged, Job& job) {
  const std::string extension = extension_of(name);
  StagedFile& file = staged.add_file(name);
  drop_raster_sidecars(name, staged);
  std::string auxiliary;
  if (extension == ".npy") {
    write_npy(source, file, job);
  } else if (!extension.starts_with(".tif")) {
    write_table(source, extension == ".csv" ? ',' : (extension == ".tsv" ? '\t' : ' '), file, job);
  } else if (!source.grid) {
    fail(ErrorCode::invalid_argument, "cannot write {}: points are no grid; use .csv, .xyz or .npy",
         quote(name.native()));
  } else {
    try {
      auxiliary = write_geotiff(source, file.path(), job);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::io_failure) throw;
      fail(error.code(), "cannot write {}: {}", quote(name.native()), error.what());
    }
  }
  if (!auxiliary.empty()) staged.add_file(name.native() + std::string(kAuxiliaryEnding), auxiliary);
  job.require_whole_files();
}

void Terrain::write(const std::filesystem::path& path) const {
  require_terrain_extension(path);
  require_writable(path);
  Job job;
  StagedOutputs staged;
  write_terrain(*source_->open({}, job), path, staged, job);
  staged.publish();
}

}  // namespace inspan
