#pragma once

#include <filesystem>

// A file in the state folder that holds room on the disk, for what must work when that is full.

namespace inspan {

/// As far as there is room.
void fill_reserve(const std::filesystem::path& state);
/// Frees a part. False if nothing was left.
bool spend_reserve(const std::filesystem::path& state);

}  // namespace inspan
