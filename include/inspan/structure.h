#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "inspan/api.h"
#include "inspan/array.h"

namespace inspan {

class StructureSource;

/// Atoms in one frame or many: a model, an ensemble or a trajectory. They are read when needed, so
/// the arrays and files that they come from must stay as they are. Copies share them.
class INSPAN_API Structure {
 public:
  /// Atoms x 3, or frames x atoms x 3, in angstroms.
  static Structure coordinates(const Array& positions);
  /// In a format of docs/structures.md; for `index` and `search` also a folder.
  static Structure file(const std::filesystem::path& path);

  /// float32, frames x atoms x 3. docs/structures.md describes selections.
  [[nodiscard]] Array to_array(std::string_view selection = "all") const;
  /// As .pdb, .cif, .xtc, .dcd or .npy; whole or not at all.
  void write(const std::filesystem::path& path) const;

  /// Internal.
  explicit Structure(std::shared_ptr<const StructureSource> source) : source_(std::move(source)) {}
  [[nodiscard]] const StructureSource& source() const { return *source_; }

 private:
  std::shared_ptr<const StructureSource> source_;
};

}  // namespace inspan
