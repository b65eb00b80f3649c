#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inspan/array.h"

// ONNX Runtime, which is opened when it is first needed. Any thread may call it.

namespace inspan {

/// Its version and folder. Throws, saying what to install, unless it loads.
std::string describe_onnx_runtime();
/// The files that it may be loaded from, the best first. They need not exist.
std::vector<std::string> onnx_runtime_files();
/// Whether it was built with the provider for CUDA.
bool onnx_runtime_has_cuda();

/// A network with one input, made ready for the CPU or one card.
class OnnxSession {
 public:
  struct Placement {
    int threads = 1;
    std::optional<int> cuda_device{};
  };

  /// Throws bad_input, with ONNX Runtime's own cause.
  OnnxSession(std::string_view onnx, Placement placement);

  /// An extent that is not fixed is -1.
  [[nodiscard]] const std::vector<std::int64_t>& input_shape() const { return input_shape_; }
  [[nodiscard]] const std::vector<std::string>& output_names() const { return output_names_; }
  [[nodiscard]] std::optional<std::string> metadata(const char* key) const;

  /// From float32 to float32, whichever kind of float the network has.
  [[nodiscard]] std::vector<Array> run(const Array& input,
                                       std::span<const std::string> outputs) const;

 private:
  void read_input();

  std::shared_ptr<void> session_;
  std::string input_name_;
  std::vector<std::int64_t> input_shape_;
  bool takes_halves_ = false;
  std::vector<std::string> output_names_;
};

}  // namespace inspan
