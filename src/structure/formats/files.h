#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/files/staging.h"
#include "structure/ensemble.h"

namespace inspan {

/// The contents of a file, which must outlive it and all that is made of it. `file_name` may be
/// empty.
Structure structure_of_bytes(std::string_view contents, std::string file_name);

/// Throws unless write_structure knows the extension.
void require_structure_extension(const std::filesystem::path& file);
/// In the format that `name` tells. It closes the file.
void write_structure(const Ensemble& ensemble, const std::filesystem::path& name, StagedFile& file,
                     Job& job);

}  // namespace inspan
