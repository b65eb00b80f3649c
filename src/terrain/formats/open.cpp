// Tells what a terrain's file holds.

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/system/cpu.h"
#include "core/text.h"
#include "core/text_decoder.h"
#include "io/npy.h"
#include "terrain/formats/documents.h"
#include "terrain/formats/files.h"
#include "terrain/formats/gdal.h"
#include "terrain/formats/point_text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kHeadBytes = 4096;
constexpr std::size_t kLargestPipe = 4096 * kMebibyte;

bool is_text(std::string_view head) {
  return TextDecoder().decode(head).find('\0') == std::string_view::npos;
}

bool is_ascii_grid(std::string_view head) {
  const std::string start = lower_case(trim(head).substr(0, 16));
  return std::ranges::any_of(std::array{"ncols", "nrows", "dsaa", "north:"},
                             [&](const char* word) { return start.starts_with(word); });
}

bool is_table_extension(std::string_view extension) {
  return extension == ".csv" || extension == ".tsv" || extension == ".xyz" || extension == ".txt";
}

/// Opens as `open` says, and names the file in errors.
class Unopened final : public TerrainSource {
 public:
  using Open = std::function<SourcePtr(const std::string& name, const ReadOptions&, Job&)>;

  Unopened(std::string name, Open open) : name_(std::move(name)), open_(std::move(open)) {}

  SourcePtr open(const ReadOptions& reading, Job& job) const override {
    const ProfileScope scope(job.profiler(), "open", "cpu", Activity::setup);
    try {
      SourcePtr source = open_(name_, reading, job);
      if (source->grid ? reading.as_points || reading.columns : reading.band.has_value()) {
        fail(ErrorCode::invalid_argument, "{}",
             source->grid ? "it is a grid, not a table of points" : "it has no bands");
      }
      return source;
    } catch (const Error& error) {
      job.checkpoint();
      fail(error.code(), "{}: {}", name_, error.what());
    }
  }

 private:
  std::string name_;
  Open open_;
};

/// Few grids are three cells wide.
SourcePtr open_npy(const Array& array, const ReadOptions& reading, Job& job,
                   std::function<void()> after_reading = {}) {
  const bool is_points =
      array.ndim() == 2 && array.shape()[0] > 4 && array.shape()[1] == (reading.weighted ? 4 : 3);
  return source_of_array(array, {}, is_points, std::move(after_reading))->open(reading, job);
}

/// The pages that a pass has read are given up, so the file need not fit in memory.
SourcePtr open_mapped_npy(const FileDescriptor& file, std::size_t size, const ReadOptions& reading,
                          Job& job) {
  const MappedFile pages(file, size);
  return open_npy(decode_npy(pages.bytes, pages.owner), reading, job, [pages, size] {
    if (size > 256 * kMebibyte) madvise(pages.owner.get(), size, MADV_DONTNEED);
  });
}

SourcePtr sums_source(std::string text) {
  auto source = std::make_shared<TerrainSource>();
  source->saved_sums = std::move(text);
  return source;
}

SourcePtr owning(const std::shared_ptr<const void>& owner, const SourcePtr& source) {
  return {std::make_shared<std::pair<std::shared_ptr<const void>, SourcePtr>>(owner, source),
          source.get()};
}

/// GDAL 3.6 takes an ASCII grid's first row for a part of the header if that begins with a letter.
std::optional<std::size_t> leading_nan_in(std::string_view head) {
  if (!is_ascii_grid(head)) return std::nullopt;
  const std::string text = lower_case(head);
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at - 1] != '\n' && text[at - 1] != '\r') continue;
    if (text.compare(at, 3, "nan") == 0 || text.compare(at, 3, "inf") == 0) return at;
    if (text[at] != '\n' && text[at] != '\r' && (text[at] < 'a' || text[at] > 'z')) break;
  }
  return std::nullopt;
}

SourcePtr open_mended(std::string contents, std::size_t first_row, std::string_view projection,
                      const std::string& name, const ReadOptions& reading, Job& job) {
  contents.insert(first_row, " ");
  const auto mended = std::make_shared<const std::string>(std::move(contents));
  return owning(mended, open_raster_bytes(*mended, projection, name, reading, job));
}

/// `owner` keeps the contents, if they are not the caller's.
SourcePtr open_bytes(std::string_view contents, const std::shared_ptr<const void>& owner,
                     const std::string& name, const ReadOptions& reading, Job& job) {
  if (contents.empty()) fail(ErrorCode::bad_input, "the file is empty");
  if (contents.starts_with(kNpyMagic)) return open_npy(decode_npy(contents), reading, job);
  if (contents.starts_with(kSumsOpening)) return sums_source(std::string(contents));
  const std::string_view head = contents.substr(0, kHeadBytes);
  if (is_text(head) && !is_ascii_grid(head)) {
    return open_point_text([contents, owner] { return std::make_unique<ByteSource>(contents); },
                           name, reading);
  }
  if (const auto at = leading_nan_in(head))
    return open_mended(std::string(contents), *at, "", name, reading, job);
  return owning(owner, open_raster_bytes(contents, "", name, reading, job));
}

SourcePtr open_file(const fs::path& file, const std::string& name, const ReadOptions& reading,
                    Job& job) {
  std::error_code ignored;
  const bool is_gdals_name =
      !fs::exists(file, ignored) &&
      (file.native().starts_with("/vsi") || file.native().find(':') != std::string::npos);
  if (is_gdals_name || fs::is_directory(file, ignored))
    return open_raster(file, name, reading, job);
  if (fs::is_other(file, ignored)) {
    const auto contents = std::make_shared<const std::string>(read_file(file, kLargestPipe));
    return open_bytes(*contents, contents, name, reading, job);
  }
  const auto open = [file] { return std::make_unique<ByteSource>(file, [] { return false; }); };
  const std::string head = open()->read_up_to(kHeadBytes, [] { return false; });
  if (head.empty()) fail(ErrorCode::bad_input, "the file is empty");
  if (head.starts_with(kSumsOpening))
    return sums_source(read_file(file, physical_memory_bytes() / 4));
  if (head.starts_with(kNpyMagic)) {
    const FileDescriptor opened(file, O_RDONLY);
    return open_mapped_npy(opened, opened.readable_size().value_or(0), reading, job);
  }
  if (const auto at = leading_nan_in(head)) {
    const std::string projection =
        try_read_file(fs::path(file).replace_extension(".prj")).value_or("");
    return open_mended(read_file(file, kLargestPipe), *at, projection, name, reading, job);
  }
  if (!is_text(head) || is_ascii_grid(head) ||
      (!is_table_extension(extension_of(file)) && is_raster(file))) {
    return open_raster(file, name, reading, job);
  }
  return open_point_text(open, name, reading);
}

}  // namespace

Terrain Terrain::file(const fs::path& path) {
  return Terrain(std::make_shared<Unopened>(
      quote(path.native()), [path](const std::string& name, const ReadOptions& reading, Job& job) {
        return open_file(path, name, reading, job);
      }));
}

Terrain terrain_of_bytes(std::string_view contents, std::string name) {
  return Terrain(std::make_shared<Unopened>(
      std::move(name),
      [contents](const std::string& own_name, const ReadOptions& reading, Job& job) {
        return open_bytes(contents, nullptr, own_name, reading, job);
      }));
}

}  // namespace inspan
