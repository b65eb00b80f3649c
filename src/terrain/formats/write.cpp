#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/text.h"
#include "io/npy.h"
#include "io/text_cell.h"
#include "terrain/formats/files.h"
#include "terrain/formats/gdal.h"
#include "terrain/formats/sidecars.h"
#include "terrain/formats/vector/features.h"

namespace inspan {
namespace {

void write_npy(const TerrainSource& source, StagedFile& file, Job& job) {
  if (!source.grid) return file.append(encode_npy(array_of(source, job)));
  file.append(npy_header(DType::float64, {source.grid->rows, source.grid->columns}));
  for_each_strip(source, job, [&](Range /*rows*/, const Array& heights) {
    file.append(as_text(as_float64(heights).bytes()));
  });
}

/// A grid's cells without data are left out; a point without a height keeps its line. Where points
/// brought no attributes, their z is the only result. An .xyz file has no header and no attributes.
void write_table(const TerrainSource& source, char separator, StagedFile& file, Job& job) {
  std::vector<std::string> names = {"x", "y", "z"};
  std::vector<Attribute> attributes;
  if (separator != ' ') {
    if (!source.lists_z) names.pop_back();
    attributes = with_distinct_names(source.attributes(job), names);
    if (source.lists_z && std::ranges::all_of(attributes, &Attribute::is_result))
      attributes.clear();
  }
  const bool has_z = names.size() == 3;
  for (const Attribute& attribute : attributes) names.push_back(text_cell(attribute.name));
  if (separator != ' ') file.append(join(names, {&separator, 1}) + "\n");
  const auto write = [&](const Array& points, AttributeValues values = {}) {
    std::string text;
    for (auto row = points.values<double>(); !row.empty(); row = row.subspan(kPointWidth)) {
      if (source.grid && !std::isfinite(row[2])) continue;
      fmt::format_to(std::back_inserter(text), "{}{}{}", row[0], separator, row[1]);
      if (has_z) fmt::format_to(std::back_inserter(text), "{}{}", separator, row[2]);
      for (const AttributeValue& value : values.first(attributes.size())) {
        const auto* words = std::get_if<std::string>(&value);
        text.append(1, separator).append(words != nullptr ? text_cell(*words) : text_of(value));
      }
      values = values.subspan(attributes.size());
      text += '\n';
    }
    file.append(text);
  };
  if (!attributes.empty()) return source.read_features(write, job);
  if (!source.grid) return source.read_points(write, job);
  const Grid& grid = *source.grid;
  for_each_strip(source, job, [&](Range rows, const Array& heights) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      write(centres_of(grid, {rows.begin + row, rows.begin + row + 1},
                       rows_of(heights, {row, row + 1})));
    }
  });
}

/// After the file, as far as a GeoPackage lets a table be named so.
std::string layer_name_for(const std::filesystem::path& file) {
  const std::string stem = as_utf8(file.stem().native());
  const bool is_plain = std::isalnum(static_cast<unsigned char>(stem[0])) != 0 &&
                        !lower_case(stem).starts_with("gpkg") &&
                        !lower_case(stem).starts_with("sqlite_");
  return is_plain ? stem : "points";
}

/// Gives what belongs in an .aux.xml file beside it. Its errors leave out the name.
std::string write_through_gdal(const TerrainSource& source, const std::filesystem::path& name,
                               StagedFile& file, Job& job) {
  const std::string extension = extension_of(name);
  if (extension.starts_with(".tif")) {
    const SourcePtr gridded = source.grid ? nullptr : source.as_grid(job);
    if (!source.grid && gridded == nullptr)
      fail(ErrorCode::invalid_argument,
           "points are no grid; use .gpkg, .geojson, .csv, .xyz or .npy");
    return write_geotiff(gridded != nullptr ? *gridded : source, file.path(), job);
  }
  if (source.grid)
    fail(ErrorCode::invalid_argument, "a grid is no points; use .tif, .csv, .xyz or .npy");
  file.append(encode_features(
      source, extension == ".gpkg" ? VectorFormat::geopackage : VectorFormat::geojson,
      layer_name_for(name), job));
  return "";
}

}  // namespace

void require_terrain_extension(const std::filesystem::path& file) {
  for (const std::string_view known :
       {".tif", ".tiff", ".npy", ".csv", ".tsv", ".xyz", ".gpkg", ".geojson"}) {
    if (extension_of(file) == known) return;
  }
  fail(ErrorCode::invalid_argument,
       "cannot write {}: its extension must be .tif, .npy, .csv, .tsv or .xyz, or for points .gpkg "
       "or .geojson",
       quote(file.native()));
}

void write_terrain(const TerrainSource& source, const std::filesystem::path& name,
                   StagedOutputs& staged, Job& job) {
  const std::string extension = extension_of(name);
  StagedFile& file = staged.add_file(name);
  drop_terrain_sidecars(name, staged);
  std::string auxiliary;
  if (extension == ".npy") {
    write_npy(source, file, job);
  } else if (extension == ".csv" || extension == ".tsv" || extension == ".xyz") {
    write_table(source, extension == ".csv" ? ',' : (extension == ".tsv" ? '\t' : ' '), file, job);
  } else {
    try {
      auxiliary = write_through_gdal(source, name, file, job);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::io_failure && error.code() != ErrorCode::invalid_argument)
        throw;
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
