// Lists the named models, and downloads them. Nothing else in inspan does that.

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "core/fail.h"
#include "core/files/staging.h"
#include "core/hash.h"
#include "core/text.h"
#include "io/json_tree.h"
#include "neural/models.h"
#include "neural/onnx_runtime.h"
#include "remote/http_client.h"

namespace inspan {
namespace {

constexpr double kLongestStallSeconds = 60;

std::string size_in_words(const NamedModel& model) {
  std::size_t bytes = 0;
  for (const ModelFile& file : model.files) bytes += file.bytes;
  return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6);
}

bool is_installed(const NamedModel& model) {
  return std::ranges::all_of(
      model.files, [](const ModelFile& file) { return find_model_file(file).has_value(); });
}

std::string address_of(const ModelFile& file) {
  const auto under = [&](std::string folder) {
    folder.erase(folder.find_last_not_of('/') + 1);
    return folder + "/";
  };
  if (const auto hub = environment("INSPAN_MODEL_HUB")) return under(*hub).append(file.name);
  const auto mirror = file.hub == kHuggingFace ? environment("HF_ENDPOINT") : std::nullopt;
  return fmt::format("{}{}/{}", under(mirror.value_or(std::string(file.hub))), file.folder,
                     file.name);
}

std::string fetched(const ModelFile& file) {
  ProgressBar bar;
  std::string contents;
  const auto refuse = [&](const std::string& how) {
    fail(ErrorCode::io_failure, "what came for {} is not the published file: {}", file.name, how);
  };
  download(
      address_of(file),
      [&](std::string_view data) {
        if (contents.size() + data.size() > file.bytes) refuse("it is too long");
        contents += data;
      },
      [&](double silence) {
        if (silence > kLongestStallSeconds)
          fail(ErrorCode::io_failure, "the hub has stopped sending {}", file.name);
        bar.show(
            {"download", static_cast<double>(contents.size()) / static_cast<double>(file.bytes)});
      });
  if (const std::string digest = sha256({contents}); digest != file.sha256)
    refuse(fmt::format("its SHA-256 is {}, not {}", digest, file.sha256));
  return contents;
}

void get_model(const NamedModel& model) {
  print(fmt::format("{}: {}, {}\nlicence: {}\n", model.name, model.summary, size_in_words(model),
                    model.licence));
  const std::filesystem::path folder = model_folder();
  make_folder(folder);
  for (const ModelFile& file : model.files) {
    const std::filesystem::path target = folder / file.name;
    std::error_code ignored;
    const bool is_there = std::filesystem::file_size(target, ignored) == file.bytes &&
                          sha256({read_file(target, file.bytes)}) == file.sha256;
    if (!is_there) {
      require_writable(target);
      print(fmt::format("downloading {}\n", printable(without_secrets(address_of(file)))));
      try {
        StagedFile(target, fetched(file)).publish();
      } catch (const Error& failure) {
        fail(failure.code(), "{}; try again, or put {} into {} yourself", failure.what(), file.name,
             printable(folder.native()));
      }
    }
    print(fmt::format("{} {}\n", is_there ? "already there:" : "installed",
                      printable(target.native())));
  }
}

void list_models(bool json) {
  if (json) {
    const auto file_json = [](const ModelFile& file) -> Json {
      const auto path = find_model_file(file);
      return {{"name", file.name},
              {"bytes", file.bytes},
              {"sha256", file.sha256},
              {"url", without_secrets(address_of(file))},
              {"path", path ? Json(path->native()) : Json()}};
    };
    const auto model_json = [&](const NamedModel& model) -> Json {
      return {{"name", model.name},
              {"summary", model.summary},
              {"licence", model.licence},
              {"installed", is_installed(model)},
              {"files", list_of(model.files, file_json)}};
    };
    return print(printable_json(dump({{"folder", model_folder().native()},
                                      {"models", list_of(named_models(), model_json)}})) +
                 "\n");
  }
  for (const NamedModel& model : named_models()) {
    print(fmt::format("{:<7} {:<9} {:>7}  {}; {}\n", model.name,
                      is_installed(model) ? "installed" : "missing", size_in_words(model),
                      model.summary, model.licence));
    for (const ModelFile& file : model.files) print(fmt::format("{:27}{}\n", "", file.name));
  }
  print(fmt::format("inspan models get NAME downloads one into {}\n",
                    printable(model_folder().native())));
}

}  // namespace

int run_models(const ModelsArguments& arguments) {
  if (arguments.action != "get") return list_models(arguments.json), 0;
  if (arguments.names.empty())
    fail(ErrorCode::invalid_argument, "name the model to get: {} or {}", kFaceModel, kPlatesModel);
  std::ranges::for_each(arguments.names, named_model);
  for (const std::string& name : arguments.names) get_model(named_model(name));
  try {
    describe_onnx_runtime();
  } catch (const Error& lack) {
    print_warning(lack.what());
  }
  return 0;
}

}  // namespace inspan
