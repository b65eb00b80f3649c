#include "neural/kind.h"

#include "core/fail.h"
#include "core/text.h"
#include "inspan/neural_model.h"
#include "neural/models.h"
#include "neural/network.h"

namespace inspan {
namespace {

Value load_model(std::span<const Source> sources, const LoadContext& /*context*/) {
  const Source& source = sources[0];
  if (const auto* path = source.path()) return Object(NeuralModel::load(*path));
  const std::string_view bytes = source.bytes().view;
  return Object(is_model_name(bytes) ? NeuralModel::load(std::string(kFaceModel))
                                     : NeuralModel::parse(bytes));
}

}  // namespace

bool is_model_name(std::string_view text) {
  return trim(text) == kFaceModel;
}

NeuralModel NeuralModel::load(const std::string& name_or_file) {
  if (is_model_name(name_or_file)) return NeuralModel(Network::load(named_model(kFaceModel))[0]);
  if (std::error_code ignored; !std::filesystem::exists(name_or_file, ignored)) {
    fail(ErrorCode::not_found, "model must be {} or an ONNX file, and there is no file {}",
         kFaceModel, quote(name_or_file));
  }
  return NeuralModel(Network::load(name_or_file));
}

NeuralModel NeuralModel::parse(std::string_view onnx) {
  return NeuralModel(Network::parse(onnx, "the model"));
}

constexpr DataKind kModel{
    .name = "model",
    .load = load_model,
    .holds = [](const Value& value) { return object_if<NeuralModel>(value) != nullptr; },
    .expectation = "face or an ONNX file",
    .names_file = [](const std::string& text) { return !is_model_name(text); },
};

}  // namespace inspan
