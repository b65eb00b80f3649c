#include "remote/call_form.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "core/fail.h"
#include "core/text.h"
#include "io/images.h"
#include "io/video/sources.h"
#include "ops/detect/cascade.h"
#include "ops/structure/ensemble.h"

namespace inspan {

namespace fs = std::filesystem;

Bytes contents_of(const fs::path& file) {
  constexpr std::size_t kLargestPipe = 4096 * kMebibyte;
  try {
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored) || fs::file_size(file, ignored) < kMebibyte) {
      return read_file(file, kLargestPipe);
    }
    const Descriptor opened(file, O_RDONLY);
    const MappedFile pages(opened, opened.readable_size().value_or(0));
    return {pages.bytes, pages.owner};
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", quote(file.native()), error.what());
  }
}

void CallForm::add_value(const std::string& name, const Value& value) {
  const Parameter& parameter = operation_.parameter(name);
  const std::string text = to_text(parameter.check(value));
  if (std::holds_alternative<std::monostate>(value) || text.empty()) return;
  if (parameter.kind == Parameter::Kind::cascade && is_cascade_file(text)) {
    return add({name, contents_of(text), text});
  }
  if (parameter.kind != Parameter::Kind::path) return add({name, text});
  require_writable(text);
  targets_[output_for_written_file(operation_)] = text;
  std::error_code ignored;
  add({name, fs::exists(text, ignored) ? contents_of(text) : Bytes(), text});
}

void CallForm::add_file(const std::string& name, const fs::path& file, Job& job) {
  const Input* input = operation_.find_input(name);
  std::error_code ignored;
  const bool is_folder = fs::is_directory(file, ignored);
  if (is_folder && input != nullptr && input->kind == Input::Kind::structures) {
    for (const Structure& member :
         Structure::file(file).source().members(job).value_or(std::vector<Structure>())) {
      const std::string& path = member.source().file_name;
      const auto is_it = [&](const auto& target) {
        return fs::equivalent(target.second, path, ignored);
      };
      if (std::ranges::any_of(targets_, is_it)) continue;
      // What cannot be read goes as an empty file, and is then listed as skipped.
      const bool is_readable =
          fs::is_regular_file(path, ignored) && Descriptor(path, O_RDONLY).is_open();
      add({name, is_readable ? contents_of(path) : Bytes(), path});
    }
    return;
  }
  if (is_folder || is_stream_url(file.native())) {
    fail(ErrorCode::invalid_argument, "{} must be a file: a server opens no folder or URL", name);
  }
  add({name, contents_of(file), file.native()});
}

void CallForm::add_options(const RunOptions& options) {
  if (options.devices != "auto") add({"devices", options.devices});
  if (!options.split.empty()) add({"split", fmt::format("{}", fmt::join(options.split, ","))});
  if (!options.policy.empty()) add({"policy", options.policy});
  if (options.priority != 0) add({"priority", std::to_string(options.priority)});
  if (options.threads != 0) add({"threads", std::to_string(options.threads)});
  if (options.profile) add({"profile", "true"});
}

void CallForm::ask_for(const PicturePaths& pictures) {
  for (const auto& [name, path] : pictures) {
    const bool is_folder = operation_.output(name).kind == Output::Kind::images;
    if (is_folder) {
      folders_.try_emplace(name, path);
    } else {
      require_writable(path);
    }
    const std::string extension = is_folder ? ".png" : extension_of(path);
    add({name, extension.empty() ? "." : extension});
    targets_[name] = path;
  }
}

void CallForm::stage(const Answer& answer) {
  for (const FormPart& file : answer.files) {
    const auto target = targets_.find(file.name);
    if (target == targets_.end()) continue;
    const auto folder = folders_.find(file.name);
    if (folder == folders_.end()) {
      files_.emplace_back(target->second, file.content.view);
    } else {
      folder->second.add(fs::path(file.file_name.value_or("")).filename(), file.content.view);
    }
  }
}

void CallForm::publish() {
  for (auto& [name, folder] : folders_) folder.publish();
  for (StagedFile& file : files_) file.publish();
  folders_.clear();
  files_.clear();
}

}  // namespace inspan
