#include "cli/output_files.h"

#include <algorithm>
#include <list>

#include "cli/terminal.h"
#include "core/fail.h"
#include "core/files.h"
#include "core/text.h"
#include "io/images.h"
#include "io/json.h"
#include "io/npy.h"
#include "io/tables.h"
#include "ops/image/pixels.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  if (fs::is_other(one, ignored)) return false;  // /dev/null may take several.
  return fs::equivalent(one, other, ignored) ||
         fs::weakly_canonical(fs::absolute(one), ignored) ==
             fs::weakly_canonical(fs::absolute(other, ignored), ignored);
}

}  // namespace

OutputFiles::OutputFiles(const Operation& operation, const OperationArguments& arguments)
    : operation_(operation), main_(arguments.out), trace_(arguments.trace) {
  for (const auto& [output, file] : arguments.output_files) {
    if (!file) continue;
    require_image_extension(*file);
    arrays_.push_back({*file, output});
  }
  if (main_) {
    const std::string extension = extension_of(*main_);
    if (is_image_extension(extension) && arguments.output_files.contains("picture")) {
      arrays_.push_back({*main_, "picture"});
      main_.reset();
    } else if (extension != ".json" && extension != ".csv" && extension != ".tsv" &&
               extension != ".npy" && !(gives_value() && is_image_extension(extension))) {
      fail(ErrorCode::invalid_argument,
           "cannot write {}: the extension for --out must be .json, .csv, .tsv, .npy or an image's",
           quote(*main_));
    }
  }
  check_paths(arguments);
}

void OutputFiles::check_paths(const OperationArguments& arguments) const {
  std::vector<fs::path> paths(arrays_.size());
  std::ranges::transform(arrays_, paths.begin(), &File::path);
  for (const Typed& file : {main_, trace_}) {
    if (file) paths.emplace_back(*file);
  }
  std::vector<fs::path> inputs;
  for (const auto& [name, typed] : arguments.inputs) {
    if (operation_.find_input(name)->kind != Input::Kind::text) inputs.emplace_back(typed);
  }
  for (const std::string& typed : arguments.named_inputs)
    inputs.emplace_back(split_named_input(typed).second);
  for (auto path = paths.begin(); path != paths.end(); ++path) {
    require_writable(*path);
    const auto is_it = [&](const fs::path& other) { return is_same_file(*path, other); };
    if (std::any_of(paths.begin(), path, is_it)) {
      fail(ErrorCode::invalid_argument, "{} is named for two outputs", quote(path->native()));
    }
    if (std::ranges::any_of(inputs, is_it)) {
      fail(ErrorCode::invalid_argument, "writing {} would replace the input",
           quote(path->native()));
    }
  }
}

void OutputFiles::request(Values& arguments) const {
  for (const File& file : arrays_) arguments[file.output] = true;
}

std::string OutputFiles::main_result(const Values& outputs, const Result& result) const {
  const std::string extension = extension_of(main_.value_or(""));
  if (extension == ".json") return result_json(operation_, outputs, result) + "\n";
  const auto* array = std::get_if<Array>(&outputs.at(operation_.outputs[0].name));
  if (array == nullptr)
    fail(ErrorCode::invalid_argument, "nothing was computed for {}", quote(main_.value_or("")));
  if (extension == ".npy") return npy_header(*array);
  if (is_image_extension(extension)) {
    if (array->dtype() > DType::uint8) {
      fail(ErrorCode::invalid_argument,
           "an image takes uint8 or bool, not {}; try uint8(clip(rint(...), 0, 255))",
           name_of(array->dtype()));
    }
    return encode_image(*array, extension);
  }
  return delimited_table(operation_, outputs, extension == ".csv" ? ',' : '\t');
}

void OutputFiles::write(Values& outputs, const Result& result) const {
  std::vector<std::pair<fs::path, std::string>> contents;
  for (const File& file : arrays_) {
    const Array& array = std::get<Array>(outputs.at(file.output));
    const std::string extension = extension_of(file.path);
    const bool is_counts = array.dtype() != DType::uint8 && is_image_extension(extension);
    contents.emplace_back(file.path,
                          encode_image(is_counts ? scaled_to_grey(array) : array, extension));
  }
  for (const File& file : arrays_) outputs[file.output] = {};
  if (trace_ && result.run.profile) {
    contents.emplace_back(*trace_, result.run.profile->chrome_trace());
  }

  const std::string main = main_ ? main_result(outputs, result) : "";
  Value& main_output = outputs.at(operation_.outputs[0].name);

  const DeferredInterrupts deferred;
  std::list<StagedFile> staged;
  if (main_) {
    // A .npy file's elements go straight from the array, which may fill much of the memory.
    const bool is_npy = extension_of(*main_) == ".npy";
    staged.emplace_back(*main_, main, StagedFile::Sync::yes,
                        is_npy ? as_text(std::get<Array>(main_output).bytes()) : "");
    const auto* array = std::get_if<Array>(&main_output);
    if (gives_value() && array != nullptr && array->ndim() > 0) main_output = {};
  }
  for (const auto& [path, bytes] : contents) staged.emplace_back(path, bytes);
  DeferredInterrupts::check();
  for (StagedFile& file : staged) file.publish();
}

}  // namespace inspan
