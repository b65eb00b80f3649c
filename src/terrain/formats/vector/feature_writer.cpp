#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.h"
#include "terrain/formats/crs.h"
#include "terrain/formats/vector/features.h"

namespace inspan {
namespace {

using namespace gdal;

void require_written(bool is_done) {
  if (!is_done) fail(ErrorCode::io_failure, "{}", ErrorCapture::failure());
}

void add_field(Handle layer, const Attribute& attribute) {
  // In the order of Attribute::Type.
  constexpr std::array kTypes = {kInteger64Field, kRealField, kStringField,
                                 kIntegerField,   kDateField, kDateTimeField};
  const std::unique_ptr<void, void (*)(Handle)> field(
      api().OGR_Fld_Create(attribute.name.c_str(),
                           kTypes.at(static_cast<std::size_t>(attribute.type))),
      api().OGR_Fld_Destroy);
  if (attribute.type == Attribute::Type::flag)
    api().OGR_Fld_SetSubType(field.get(), kBooleanSubtype);
  require_written(api().OGR_L_CreateField(layer, field.get(), 0) == 0);
}

void set_field(Handle feature, int at, const AttributeValue& value) {
  const auto* real = std::get_if<double>(&value);
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    api().OGR_F_SetFieldInteger64(feature, at, *number);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    api().OGR_F_SetFieldString(feature, at, text->c_str());
  } else if (real != nullptr && std::isfinite(*real)) {
    api().OGR_F_SetFieldDouble(feature, at, *real);
  } else {
    api().OGR_F_SetFieldNull(feature, at);
  }
}

Handle create_layer(Handle dataset, const TerrainSource& source, VectorFormat format,
                    const std::string& name, bool has_z) {
  std::string crs = source.crs();
  if (crs.empty() && source.units.plane == Units::Plane::degrees && format == VectorFormat::geojson)
    crs = wkt_of("EPSG:4326");
  if (crs.empty() && format == VectorFormat::geojson) {
    fail(ErrorCode::invalid_argument,
         "GeoJSON holds longitudes and latitudes, and the points have no CRS; give crs, or write "
         ".gpkg or .csv");
  }
  // Without one, GDAL would put the points under the entry for unknown degrees.
  const std::shared_ptr<void> reference =
      format == VectorFormat::geojson
          ? reference_for_reprojecting(crs)
          : reference_of(crs.empty() ? R"(LOCAL_CS["Undefined Cartesian SRS"])" : crs);
  // Nine decimals of a degree are a tenth of a millimetre.
  constexpr std::array<const char*, 3> kAsRfc7946 = {"RFC7946=YES", "COORDINATE_PRECISION=9",
                                                     nullptr};
  Handle layer = api().GDALDatasetCreateLayer(
      dataset, name.c_str(), reference.get(), has_z ? kPointWithZ : kPoint,
      format == VectorFormat::geojson ? kAsRfc7946.data() : nullptr);
  require_written(layer != nullptr);
  return layer;
}

}  // namespace

std::string encode_features(const TerrainSource& source, VectorFormat format,
                            const std::string& layer_name, Job& job) {
  const bool is_geojson = format == VectorFormat::geojson;
  // A GeoPackage has two columns of its own.
  const std::vector<Attribute> attributes = with_distinct_names(
      source.attributes(job),
      is_geojson ? std::vector<std::string>() : std::vector<std::string>{"fid", "geom"});
  const bool has_z = std::ranges::none_of(attributes, &Attribute::is_result);
  const MemoryFiles files;
  const char* extension = is_geojson ? ".geojson" : ".gpkg";
  const ErrorCapture quiet;
  Dataset dataset(api().GDALCreate(api().GDALGetDriverByName(is_geojson ? "GeoJSON" : "GPKG"),
                                   files.path(extension).c_str(), 0, 0, 0, 0, nullptr),
                  close_quietly);
  require_written(dataset != nullptr);
  Handle layer = create_layer(dataset.get(), source, format, layer_name, has_z);
  for (const Attribute& attribute : attributes) add_field(layer, attribute);
  if (!is_geojson) require_written(api().GDALDatasetStartTransaction(dataset.get(), 0) == 0);
  source.read_features(
      [&](const Array& points, AttributeValues values) {
        job.checkpoint();
        for (auto row = points.values<double>(); !row.empty(); row = row.subspan(kPointWidth)) {
          const std::unique_ptr<void, void (*)(Handle)> feature(
              api().OGR_F_Create(api().OGR_L_GetLayerDefn(layer)), api().OGR_F_Destroy);
          for (std::size_t at = 0; at < attributes.size(); ++at)
            set_field(feature.get(), whole(at), values[at]);
          values = values.subspan(attributes.size());
          Handle point = api().OGR_G_CreateGeometry(kPoint);
          if (has_z && std::isfinite(row[2])) {
            api().OGR_G_SetPoint(point, 0, row[0], row[1], row[2]);
          } else {
            api().OGR_G_SetPoint_2D(point, 0, row[0], row[1]);
          }
          api().OGR_F_SetGeometryDirectly(feature.get(), point);
          require_written(api().OGR_L_CreateFeature(layer, feature.get()) == 0);
        }
      },
      job);
  if (!is_geojson) require_written(api().GDALDatasetCommitTransaction(dataset.get()) == 0);
  dataset.reset();
  require_written(ErrorCapture::failure().empty());
  return files.contents(extension);
}

}  // namespace inspan
