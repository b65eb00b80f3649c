#include "cli/batch_files.h"

#include <algorithm>
#include <set>

#include "core/fail.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/formats/image_folder.h"
#include "image/kinds.h"
#include "report/record_writer.h"
#include "video/formats/video_codecs.h"
#include "video/kind.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

bool is_folder(const std::string& typed) {
  std::error_code ignored;
  return fs::is_directory(typed, ignored);
}

bool names_folder(const Typed& typed) {
  return typed && (typed->ends_with('/') || is_folder(*typed));
}

/// Empty if the file's own can be written.
std::string_view new_extension_for(const fs::path& file) {
  constexpr std::array<std::string_view, 5> kPhotographs = {".heic", ".heif", ".hif", ".avif",
                                                            ".jfif"};
  constexpr std::array<std::string_view, 13> kFilms = {".m4v",  ".ts",   ".mts",  ".m2ts", ".mpg",
                                                       ".mpeg", ".3gp",  ".flv",  ".wmv",  ".ogv",
                                                       ".gif",  ".mjpg", ".mjpeg"};
  const std::string own = extension_of(file);
  if (is_image_extension(own) || is_video_extension(own) || own == ".npy") return "";
  if (std::ranges::count(kPhotographs, own) > 0) return ".jpg";
  return std::ranges::count(kFilms, own) > 0 ? ".mp4" : ".png";
}

/// The folder that holds them all.
fs::path common_folder(const std::vector<fs::path>& files) {
  fs::path common = files[0].parent_path();
  for (const fs::path& file : files) {
    while (std::ranges::mismatch(common, file).in1 != common.end()) common = common.parent_path();
  }
  return common;
}

}  // namespace

bool takes_one_image(const Operation& operation) {
  return operation.inputs.size() == 1 &&
         (operation.inputs[0].kind == &kImage || operation.inputs[0].kind == &kImageOrVideo);
}

bool is_batch(const Operation& operation, const OperationArguments& arguments) {
  if (arguments.images.size() != 1) return !arguments.images.empty();
  const auto gets_a_file_for_each = [&](const auto& output) {
    return !operation.output(output.first).is_list() && names_folder(output.second);
  };
  return names_folder(arguments.out) ||
         std::ranges::any_of(arguments.output_files, gets_a_file_for_each) ||
         (!operation.takes_stream() && is_folder(arguments.images[0]));
}

BatchFiles::BatchFiles(const Operation& operation, const OperationArguments& arguments, Job& job) {
  for (const std::string& typed : arguments.images) {
    if (typed == "-" || is_url(typed))
      fail(ErrorCode::invalid_argument,
           "{} has no file's name, and needs a run of its own with files for its outputs",
           quote(typed));
    if (!is_folder(typed)) {
      items_.push_back({typed});
      continue;
    }
    try {
      const ImageFolder listed(typed, job);
      if (listed.passed_over > 0)
        job.warn(fmt::format("{} files or folders in {} are no images, and are left out",
                             listed.passed_over, quote(typed)));
      for (const std::string& name : listed.names) items_.push_back({fs::path(typed) / name});
    } catch (const Error& error) {
      fail(error.code(), "{}: {}", quote(typed), error.what());
    }
  }
  name_items();

  for (const auto& [output, typed] : arguments.output_files) {
    if (!typed) continue;
    if (!operation.output(output).is_list() && !names_folder(typed))
      fail(ErrorCode::invalid_argument,
           "each input gets its own {0}, so --{0} must name a folder, as out/, not {1}", output,
           quote(*typed));
    folders_[output] = *typed;
  }
  if (names_folder(arguments.out)) {
    if (!folders_.try_emplace("picture", arguments.out.value_or("")).second)
      fail(ErrorCode::invalid_argument,
           "--out would be the pictures, which --picture names already");
  } else if (arguments.out) {
    if (!RecordWriter::knows(extension_of(*arguments.out))) {
      fail(ErrorCode::invalid_argument,
           "cannot write {}: for several inputs, --out is one table (.csv, .tsv, .json or .jsonl) "
           "or a folder, as out/",
           quote(*arguments.out));
    }
    require_writable(*arguments.out);
    table_ = arguments.out;
  }
  if (arguments.tracks)
    fail(ErrorCode::invalid_argument,
         "--tracks is for one video; the table of several has their tracks");
  require_separate_files(operation, arguments);
}

/// Files of one name keep the folders that tell them apart, and a.heic beside a.jpg gives
/// a.heic.jpg.
void BatchFiles::name_items() {
  std::set<fs::path> whole_names;
  std::vector<fs::path> files;
  std::erase_if(items_, [&](const Item& item) {
    const fs::path file = fs::absolute(item.input).lexically_normal();
    const bool is_new = whole_names.insert(file).second;
    if (is_new) files.push_back(file);
    return !is_new;
  });
  std::set<fs::path> taken;
  for (const fs::path& file : files) taken.insert(file.filename());
  const bool needs_folders = taken.size() < files.size();
  const fs::path common = common_folder(files);
  taken.clear();
  for (std::size_t at = 0; at < files.size(); ++at)
    taken.insert(items_[at].name =
                     needs_folders ? files[at].lexically_relative(common) : files[at].filename());
  for (Item& item : items_) {
    const std::string_view extension = new_extension_for(item.name);
    if (extension.empty()) continue;
    fs::path name = fs::path(item.name).replace_extension(extension);
    while (!taken.insert(name).second) name = item.name += extension;
    item.name = name;
  }
  std::multiset<fs::path> stems;
  for (Item& item : items_) stems.insert(item.stem = fs::path(item.name).replace_extension());
  for (Item& item : items_) {
    if (stems.count(item.stem) > 1 || taken.contains(item.stem)) item.stem = item.name;
  }
}

void BatchFiles::require_separate_files(const Operation& operation,
                                        const OperationArguments& arguments) const {
  const auto real = [](const fs::path& path) {
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(path), ignored);
  };
  std::set<fs::path> read;
  for (const Item& item : items_) read.insert(real(item.input));
  for (const auto& [name, typed] : arguments.parameters) {
    if (typed && operation.parameter(name).kind.data != nullptr) read.insert(real(*typed));
  }
  std::set<fs::path> written;
  const auto claim = [&](const fs::path& file) {
    if (read.contains(real(file)))
      fail(ErrorCode::invalid_argument,
           "{} is an input, and would be replaced; name another folder", quote(file.native()));
    if (!written.insert(real(file)).second)
      fail(ErrorCode::invalid_argument, "two outputs would be {}; give each a folder of its own",
           quote(file.native()));
  };
  for (const Typed& file : {table_, arguments.trace}) {
    if (file) claim(*file);
  }
  for (const auto& [output, folder] : folders_) {
    if (operation.output(output).is_list()) {
      require_new_folder(folder);
      continue;
    }
    for (const Item& item : items_) claim(folder / item.name);
  }
}

}  // namespace inspan
