#include "io/picture_files.h"

#include <fmt/core.h>

#include <ranges>

#include "io/arrays.h"
#include "io/images.h"
#include "io/structure/files.h"
#include "io/terrain/files.h"
#include "io/video/video_codecs.h"
#include "ops/image/pixels.h"

namespace inspan {
namespace {

void add_images(StagedFolder& folder, std::string_view prefix, const std::vector<Array>& images) {
  for (std::size_t at = 0; at < images.size(); ++at) {
    folder.add(fmt::format("{}{:03}.png", prefix, at), encode_image(images[at], ".png"));
  }
}

bool is_table(const std::filesystem::path& path) {
  return extension_of(path) == ".csv" || extension_of(path) == ".tsv";
}

struct VideoFiles {
  std::vector<std::unique_ptr<VideoWriter>> videos;
  std::optional<StagedFolder> crops;

  void publish() {
    for (const auto& video : videos) video->close();
    if (crops) crops->publish();
    for (const auto& video : videos) video->publish();
  }
};

}  // namespace

std::string encode_array(const Array& array, const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (is_table(path)) {
    const bool is_deep = array.ndim() > 2 && !array.empty();
    return delimited_array(
        is_deep ? array.reshape({array.shape()[0], array.size() / array.shape()[0]}) : array,
        extension == ".csv" ? ',' : '\t');
  }
  const bool is_counts = array.dtype() != DType::uint8 && is_image_extension(extension);
  return encode_image(is_counts ? scaled_to_grey(array) : array, extension);
}

PictureFiles::PictureFiles(const Operation& operation, PicturePaths paths)
    : paths_(std::move(paths)) {
  for (const auto& [name, path] : paths_) {
    const Output::Kind kind = operation.output(name).kind;
    if (kind == Output::Kind::images) {
      folders_.try_emplace(name, path);
      continue;
    }
    if (kind == Output::Kind::terrain) require_terrain_extension(path);
    if (kind == Output::Kind::structure) require_structure_extension(path);
    if (kind == Output::Kind::image || (kind == Output::Kind::array && !is_table(path))) {
      require_image_extension(path);
    }
    require_writable(path);
  }
}

void PictureFiles::stage(Values& outputs, Job& job) {
  for (const auto& [name, path] : paths_) {
    const Value value = std::exchange(outputs.at(name), {});
    if (const auto* images = std::get_if<std::vector<Array>>(&value)) {
      add_images(folders_.at(name), "", *images);
      continue;
    }
    if (const auto* terrain = std::get_if<Terrain>(&value)) {
      write_terrain(*terrain->source(), path, files_.emplace_back(path), job);
      continue;
    }
    if (const auto* document = std::get_if<std::string>(&value)) {
      files_.emplace_back(path, *document);
      continue;
    }
    if (const auto* structure = std::get_if<Structure>(&value)) {
      write_structure(*structure->source().open(job), path, files_.emplace_back(path), job);
      continue;
    }
    files_.emplace_back(path, encode_array(std::get<Array>(value), path));
  }
  for (auto& [name, value] : outputs) {
    if (const auto* terrain = std::get_if<Terrain>(&value))
      value = array_of(*terrain->source(), job);
    if (const auto* structure = std::get_if<Structure>(&value))
      value = array_of(*structure->source().open(job), "all", job);
  }
}

void PictureFiles::publish() {
  for (auto& [name, folder] : folders_) folder.publish();
  for (StagedFile& file : files_) file.publish();
}

void write_pictures_of(Footage& footage, const PicturePaths& paths, std::int64_t stride,
                       const Job& job) {
  const double frame_rate = footage.source->frame_rate / static_cast<double>(stride);
  const auto files = std::make_shared<VideoFiles>();
  for (const auto& [name, path] : paths) {
    if (name == "crops") {
      StagedFolder* folder = &files->crops.emplace(path);
      footage.on_crops = [folder](const std::vector<Array>& crops, std::int64_t index) {
        add_images(*folder, fmt::format("{:07}-", index), crops);
      };
      continue;
    }
    require_writable(path);
    files->videos.push_back(create_video(path, frame_rate, job.threads()));
    (name == "blurred" ? footage.on_blurred : footage.on_picture) =
        [video = files->videos.back().get()](const Array& image, double time) {
          video->write(image, time);
        };
  }
  footage.on_end = [files] { files->publish(); };
}

void request_pictures(const PicturePaths& paths, Values& arguments) {
  for (const auto& [name, path] : paths) arguments[name] = true;
}

std::vector<std::filesystem::path> all_of(const PicturePaths& paths) {
  const auto values = std::views::values(paths);
  return {values.begin(), values.end()};
}

}  // namespace inspan
