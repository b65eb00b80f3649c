#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <string>

#include "core/files.h"
#include "ops/video/footage.h"

namespace inspan {

/// For outputs that are made on request: the file, or for `images` the folder, by the output's
/// name.
using PicturePaths = std::map<std::string, std::filesystem::path>;

/// An image, a .npy file, or a table with a row for each index of the first axis.
std::string encode_array(const Array& array, const std::filesystem::path& path);

/// Outputs on their way to files, other than those of a video.
class PictureFiles {
 public:
  /// Throws if one has an unknown extension or cannot be written.
  PictureFiles(const Operation& operation, PicturePaths paths);

  /// Writes them beside their targets, and takes them out of `outputs`. Terrain and structures that
  /// are left become arrays.
  void stage(Values& outputs, Job& job);
  void publish();

 private:
  PicturePaths paths_;
  std::list<StagedFile> files_;
  std::map<std::string, StagedFolder> folders_;
};

/// Makes the footage write its pictures as it runs, and publish them at its end. Throws as above.
void write_pictures_of(Footage& footage, const PicturePaths& paths, std::int64_t stride,
                       const Job& job);

/// Sets the flags that ask for the pictures.
void request_pictures(const PicturePaths& paths, Values& arguments);

std::vector<std::filesystem::path> all_of(const PicturePaths& paths);

}  // namespace inspan
