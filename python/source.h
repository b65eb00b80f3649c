#pragma once

#include "conversions.h"
#include "core/fail.h"
#include "io/arrays.h"
#include "io/data.h"
#include "io/images.h"
#include "io/structure/files.h"
#include "io/terrain/files.h"
#include "io/video/sources.h"

namespace inspan {

/// An input as _call.py hands it over: an array, or (is_path, bytes), where None for is_path
/// means a handle on a server.
struct Source {
  explicit Source(nb::handle object) {
    if (nb::isinstance<nb::tuple>(object)) {
      is_handle = object[0].is_none();
      is_path = !is_handle && nb::cast<bool>(object[0]);
      kept = object[1];
      bytes = view_of(kept);
    } else {
      array = nb::cast<NumpyInput>(object, false);
    }
  }

  /// Needs no GIL.
  [[nodiscard]] Array load(std::string_view name, Job& job) const {
    if (array.is_valid()) return borrow(array);
    return is_path ? load_image_file(bytes, job) : load_image(bytes, name, job);
  }

  /// A file that need not be an image.
  [[nodiscard]] Array load_any(std::string_view name, Job& job) const {
    if (array.is_valid()) return borrow(array);
    return is_path ? load_array_file(bytes, job) : load_array(bytes, name, job);
  }

  [[nodiscard]] ImageOrVideo open(const Operation& operation, const Values& arguments,
                                  Job& job) const {
    if (array.is_valid()) return open_array(borrow(array), operation, arguments);
    if (is_path) return open_source(std::string(bytes), operation, arguments, job);
    return open_contents(bytes, operation.inputs[0].name, operation, arguments, job);
  }

  [[nodiscard]] Terrain terrain(const std::string& name) const {
    if (array.is_valid()) return Terrain::grid(borrow(array));
    return is_path ? Terrain::file(bytes) : terrain_of_bytes(bytes, name);
  }

  [[nodiscard]] Structure structure() const {
    if (array.is_valid()) return Structure::coordinates(borrow(array));
    return is_path ? Structure::file(bytes) : structure_of_bytes(bytes, "");
  }

  [[nodiscard]] StructureIndex index() const {
    if (array.is_valid()) fail(ErrorCode::invalid_argument, "index must be a path or bytes");
    return is_path ? StructureIndex::open(bytes) : StructureIndex::from_bytes(std::string(bytes));
  }

  [[nodiscard]] Value data(const Parameter& parameter) const {
    if (array.is_valid()) return data_of_array(parameter, borrow(array));
    return is_path ? data_of_file(parameter, bytes) : data_of_bytes(parameter, bytes);
  }

  NumpyInput array;
  std::string_view bytes;
  nb::object kept;
  bool is_path = false;
  bool is_handle = false;
};

}  // namespace inspan
