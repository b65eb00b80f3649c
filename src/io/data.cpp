#include "io/data.h"

#include "io/pair_table.h"
#include "io/structure/files.h"
#include "io/terrain/files.h"

namespace inspan {

Value data_of_file(const Parameter& parameter, const std::filesystem::path& file) {
  if (parameter.kind == Parameter::Kind::terrain) return Terrain::file(file);
  if (parameter.kind == Parameter::Kind::structure) return Structure::file(file);
  return load_pair_table_file(file);
}

Value data_of_bytes(const Parameter& parameter, std::string_view contents) {
  if (parameter.kind == Parameter::Kind::terrain) return terrain_of_bytes(contents, parameter.name);
  if (parameter.kind == Parameter::Kind::structure)
    return structure_of_bytes(contents, parameter.name);
  return load_pair_table(contents, parameter.name);
}

Value data_of_array(const Parameter& parameter, const Array& array) {
  if (parameter.kind == Parameter::Kind::terrain) return Terrain::grid(array);
  if (parameter.kind == Parameter::Kind::structure) return Structure::coordinates(array);
  return array;
}

}  // namespace inspan
