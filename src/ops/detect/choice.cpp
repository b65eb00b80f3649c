#include "ops/detect/choice.h"

#include "core/fail.h"
#include "image/cascade/detector.h"
#include "neural/detector.h"
#include "neural/models.h"

namespace inspan {

DetectParameters completed(DetectParameters parameters, bool is_video) {
  if (parameters.cascade && parameters.model)
    fail(ErrorCode::invalid_argument, "give a cascade or a model, not both");
  // A cascade leaves most turned, dim and small faces in plain view.
  if (parameters.blurred && !parameters.cascade && !parameters.model)
    parameters.model = std::string(kFaceModel);
  if (!parameters.model && (parameters.min_score || parameters.turned.value_or(false) ||
                            !parameters.classes.empty() || !parameters.class_names.empty())) {
    fail(ErrorCode::invalid_argument,
         "min_score, classes, class_names and turned are for a model, such as face; a cascade has "
         "neighbors");
  }
  if (!parameters.turned && parameters.blurred && !is_video) parameters.turned = true;
  return parameters;
}

std::unique_ptr<Detector> detector_for(const DetectParameters& parameters) {
  if (!parameters.model) return std::make_unique<CascadeDetector>(parameters);
  const auto* name = std::get_if<std::string>(&*parameters.model);
  return network_detector(
      (name != nullptr ? NeuralModel::load(*name) : std::get<NeuralModel>(*parameters.model))
          .network(),
      parameters);
}

}  // namespace inspan
