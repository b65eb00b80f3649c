#include "terrain/kind.h"

#include "core/elements.h"
#include "terrain/formats/files.h"
#include "terrain/formats/sidecars.h"

namespace inspan {

namespace {

Value load_terrain(std::span<const Source> sources, const LoadContext& /*context*/) {
  const Source& source = sources[0];
  if (const Array* array = source.array()) return Object(Terrain::grid(widened(*array)));
  if (const auto* path = source.path()) return Object(Terrain::file(*path));
  return Object(terrain_of_bytes(source.bytes().view, source.label(), source.sidecars));
}

void stage_terrain(const Value& value, const std::filesystem::path& target, StagedOutputs& staged,
                   Job& job) {
  write_terrain(*object_in<Terrain>(value).source(), target, staged, job);
}

constexpr DataKind terrain_in(std::string_view formats) {
  return {
      .name = "terrain",
      .load = load_terrain,
      .sidecar_endings = kSidecarEndings,
      .sidecars_of = terrain_sidecars_of,
      .drop_sidecars = drop_terrain_sidecars,
      .holds = [](const Value& value) { return object_if<Terrain>(value) != nullptr; },
      .formats = formats,
      .require_extension = require_terrain_extension,
      .write = stage_terrain,
      .to_array = [](const Value& value,
                     Job& job) { return array_of(*object_in<Terrain>(value).source(), job); },
  };
}

}  // namespace

constexpr DataKind kTerrain = terrain_in(".tif,.npy,.csv,.tsv,.xyz");
constexpr DataKind kGridOrPoints = terrain_in(".tif,.npy,.csv,.tsv,.xyz,.gpkg,.geojson");
constexpr DataKind kPoints = terrain_in(".csv,.tsv,.gpkg,.geojson");

}  // namespace inspan
