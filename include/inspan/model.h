#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "inspan/api.h"

namespace inspan {

class Network;

/// A neural network in ONNX format. It never changes: copies share it, and any number of threads
/// may detect with it at once.
class INSPAN_API Model {
 public:
  /// A file, or "face", which `inspan models get face` installs. The name wins: write "./face" for
  /// the file.
  static Model load(const std::string& name_or_file);
  /// The contents of a file.
  static Model parse(std::string_view onnx);

  /// Internal.
  [[nodiscard]] const std::shared_ptr<Network>& network() const { return network_; }

 private:
  explicit Model(std::shared_ptr<Network> network) : network_(std::move(network)) {}

  std::shared_ptr<Network> network_;
};

}  // namespace inspan
