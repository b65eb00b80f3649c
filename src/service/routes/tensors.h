#pragma once

#include <map>
#include <optional>
#include <string>

#include "remote/answer.h"
#include "service/http.h"

// The Open Inference Protocol's JSON, with Triton's binary tensors.

namespace inspan {

/// As a tree, JSON takes up to eight times its size.
constexpr std::size_t kLargestJson = 64 * kMebibyte;

struct InferenceRequest {
  /// `json_bytes` is how much of the body is JSON. Throws.
  InferenceRequest(const Operation& operation, const Bytes& body, std::size_t json_bytes);

  Form form;
  std::optional<std::string> id;
  /// With whether each is to be binary. Empty: all.
  std::vector<std::pair<std::string, bool>> outputs;
  bool is_binary = false;
};

HttpResponse inference_response(const Operation& operation, const InferenceRequest& request,
                                const Answer& answer);

std::string model_json(const Operation& operation, const std::vector<std::string>& versions);

}  // namespace inspan
