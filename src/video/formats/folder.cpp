#include "video/formats/folder.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <mutex>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/pixels.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

/// The name in lower case, with each number made 24 digits long.
std::string sort_key(const std::string& name) {
  constexpr std::size_t kDigits = 24;
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(kDigits - std::min(digits, kDigits), '0');
    key.append(name, at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return lower_case(key);
}

bool is_other_image(std::string_view extension) {
  constexpr std::array<std::string_view, 6> kOthers = {".webp", ".gif",  ".heic",
                                                       ".heif", ".avif", ".jxl"};
  return std::ranges::count(kOthers, extension) > 0;
}

class FolderFrames final : public FrameSource {
 public:
  FolderFrames(fs::path folder, double rate, Job& job) : folder_(std::move(folder)) {
    std::vector<std::pair<std::string, std::string>> sorted;
    std::size_t others = 0;
    std::error_code error;
    for (fs::directory_iterator entry(folder_, error), end; entry != end; entry.increment(error)) {
      job.checkpoint();
      const std::string name = entry->path().filename();
      const std::string extension = extension_of(name);
      if (std::error_code ignored; name.starts_with('.') || entry->is_directory(ignored)) continue;
      others += is_other_image(extension) ? 1U : 0U;
      if (is_image_extension(extension) || extension == ".npy" || extension == ".pbm") {
        sorted.emplace_back(sort_key(name), name);
      }
    }
    if (error) fail(ErrorCode::bad_input, "{}", lower_case(error.message()));
    if (sorted.empty()) {
      fail(ErrorCode::bad_input, "the folder holds no PNG, JPEG, TIFF, BMP, PNM or .npy image");
    }
    if (others > 0) {
      is_damaged = true;
      job.warn(fmt::format("{} images in {} are of formats that cannot be read, and are left out",
                           others, quote(folder_.native())));
    }
    std::ranges::sort(sorted);
    for (auto& [key, name] : sorted) names_.push_back(std::move(name));
    frame_rate = rate;
    duration = static_cast<double>(names_.size()) / rate;
  }

  std::optional<Frame> next() override {
    if (done_ == names_.size()) return std::nullopt;
    const std::size_t index = done_++;
    return Frame{.index = static_cast<std::int64_t>(index),
                 .time = static_cast<double>(index) / frame_rate,
                 .file = names_[index],
                 .load = [this, index](Job& job) { return load(folder_ / names_[index], job); }};
  }

 private:
  /// The frames share a scale, so a folder of more than 8 bits is read twice.
  const Levels& shared_levels(Job& job) {
    const std::scoped_lock lock(mutex_);
    if (levels_) return *levels_;
    Levels levels;
    for (const std::string& name : names_) {
      try {
        levels.include_frame(load_image_file(folder_ / name, job));
      } catch (const Error&) {
        job.checkpoint();  // The frame's own turn will tell of it.
      }
    }
    return levels_.emplace(levels);
  }

  std::optional<Array> load(const fs::path& file, Job& job) {
    try {
      const Array image = load_image_file(file, job);
      return read_named(quote(file.native()), job, [&] {
        const Levels own({&image, 1});  // Refuses what is not finite.
        return (is_deep(image) ? shared_levels(job) : own).to_8bit(image);
      });
    } catch (const Error& error) {
      job.checkpoint();
      if (!is_callers_fault(error.code())) throw;
      job.warn(fmt::format("{}; it is left out", error.what()));
      is_damaged = true;
      return std::nullopt;
    }
  }

  fs::path folder_;
  std::vector<std::string> names_;
  std::size_t done_ = 0;
  std::mutex mutex_;
  std::optional<Levels> levels_;
};

}  // namespace

std::shared_ptr<FrameSource> open_folder(const fs::path& folder, double frame_rate, Job& job) {
  return std::make_shared<FolderFrames>(folder, frame_rate, job);
}

}  // namespace inspan
