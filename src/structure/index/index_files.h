#pragma once

#include <filesystem>

namespace inspan {

/// Whether it is a regular file that begins as an index does, or a folder with a list of shards.
bool holds_index(const std::filesystem::path& path);

}  // namespace inspan
