#include "neural/models.h"

#include <algorithm>

#include "core/fail.h"
#include "core/system/packages.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr std::string_view kModelScope = "https://www.modelscope.cn";

std::optional<std::filesystem::path> own_model_folder() {
  if (const auto chosen = environment("INSPAN_MODEL_DIR")) return *chosen;
  if (const auto data = environment("XDG_DATA_HOME")) return *data + "/inspan/models";
  if (const auto home = environment("HOME")) return *home + "/.local/share/inspan/models";
  return std::nullopt;
}

}  // namespace

const std::vector<NamedModel>& named_models() {
  static const std::vector<NamedModel> models = {
      {kFaceModel,
       "YuNet, which finds faces for detect",
       "MIT, by Shiqi Yu",
       {{"face_detection_yunet_2023mar.onnx", kHuggingFace,
         "opencv/face_detection_yunet/resolve/main", 232'589,
         "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"}}},
      {kPlatesModel,
       "PP-OCRv6 small, which reads for plates",
       "Apache-2.0, by the PaddlePaddle Authors",
       {{"PP-OCRv6_det_small.onnx", kModelScope,
         "models/RapidAI/RapidOCR/resolve/v3.10.0/onnx/PP-OCRv6/det", 9'929'594,
         "090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f"},
        {"PP-OCRv6_rec_small.onnx", kModelScope,
         "models/RapidAI/RapidOCR/resolve/v3.10.0/onnx/PP-OCRv6/rec", 21'234'383,
         "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884"}}},
  };
  return models;
}

const NamedModel& named_model(std::string_view name) {
  const auto found = std::ranges::find(named_models(), name, &NamedModel::name);
  if (found != named_models().end()) return *found;
  fail(ErrorCode::invalid_argument, "no model is named {}; there are {} and {}", quote(name),
       kFaceModel, kPlatesModel);
}

std::filesystem::path model_folder() {
  if (const auto folder = own_model_folder()) return *folder;
  fail(ErrorCode::invalid_argument,
       "HOME is not set; name a folder for models in INSPAN_MODEL_DIR");
}

std::optional<std::filesystem::path> find_model_file(const ModelFile& file) {
  std::vector<std::filesystem::path> folders;
  if (const auto own = own_model_folder()) folders.push_back(*own);
  if (!environment("INSPAN_MODEL_DIR")) folders.emplace_back("/usr/local/share/inspan/models");
  for (const std::filesystem::path& folder : folders) {
    if (std::error_code ignored; std::filesystem::exists(folder / file.name, ignored))
      return folder / file.name;
  }
  return std::nullopt;
}

std::vector<std::filesystem::path> files_of(const NamedModel& model) {
  std::vector<std::filesystem::path> paths;
  for (const ModelFile& file : model.files) {
    const std::optional<std::filesystem::path> path = find_model_file(file);
    if (!path) {
      fail_for_lack(ErrorCode::not_found,
                    fmt::format("the model {} is not installed{}", model.name,
                                environment("INSPAN_MODEL_DIR")
                                    ? fmt::format(": INSPAN_MODEL_DIR has no {}", file.name)
                                    : ""),
                    fmt::format("to download it: inspan models get {}", model.name));
    }
    paths.push_back(*path);
  }
  return paths;
}

}  // namespace inspan
