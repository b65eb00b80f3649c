#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

// The models that have names, and where their files lie. Nothing here opens the network.

namespace inspan {

struct ModelFile {
  std::string_view name;  ///< As it is published.
  std::string_view hub;
  std::string_view folder;  ///< On the hub.
  std::size_t bytes;
  std::string_view sha256;
};

struct NamedModel {
  std::string_view name;
  std::string_view summary;
  std::string_view licence;
  std::vector<ModelFile> files;
};

constexpr std::string_view kFaceModel = "face";
constexpr std::string_view kPlatesModel = "plates";
constexpr std::string_view kHuggingFace = "https://huggingface.co";

const std::vector<NamedModel>& named_models();
/// Throws if there is none.
const NamedModel& named_model(std::string_view name);

/// Where downloads go, and the first place that is searched. Throws if the user has no home.
std::filesystem::path model_folder();
std::optional<std::filesystem::path> find_model_file(const ModelFile& file);
/// Throws, with the command that installs them, unless all are there.
std::vector<std::filesystem::path> files_of(const NamedModel& model);

}  // namespace inspan
