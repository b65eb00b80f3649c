#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "inspan/api.h"

namespace inspan {

class Network;

/// A neural network in ONNX format. It never changes: copies share it, and any number of threads
/// may detect with it at once.
class INSPAN_API NeuralModel {
 public:
  /// A file, or "face", which `inspan models get face` installs. The name wins: write "./face" for
  /// the file.
  static NeuralModel load(const std::string& name_or_file);
  /// The contents of a file.
  static NeuralModel parse(std::string_view onnx);

  /// Internal.
  [[nodiscard]] const std::shared_ptr<Network>& network() const { return network_; }

 private:
  explicit NeuralModel(std::shared_ptr<Network> network) : network_(std::move(network)) {}

  std::shared_ptr<Network> network_;
};

}  // namespace inspan
