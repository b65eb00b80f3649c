#include "video/formats/folder.h"

#include <mutex>

#include "core/fail.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/formats/image_folder.h"
#include "image/pixels.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

class FolderFrames final : public FrameSource {
 public:
  FolderFrames(fs::path folder, double rate, Job& job) : folder_(std::move(folder)) {
    ImageFolder listed(folder_, job);
    names_ = std::move(listed.names);
    is_damaged = listed.has_others;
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
