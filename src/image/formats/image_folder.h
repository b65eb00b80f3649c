#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/job.h"

namespace inspan {

struct ImageFolder {
  /// Throws, without the folder's name, if it cannot be listed or holds no image.
  ImageFolder(const std::filesystem::path& folder, Job& job);

  std::vector<std::string> names;  ///< In order, with 2.png before 10.png. None is hidden.
  bool has_others = false;         ///< Images of formats that cannot be read, which have a warning.
  std::size_t passed_over = 0;     ///< Its other files and folders, but for hidden ones.
};

}  // namespace inspan
