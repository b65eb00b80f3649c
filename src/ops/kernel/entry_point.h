#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspan/array.h"

namespace inspan {

/// A kernel's heading, as its source has it. Drivers check little of the arguments, and CUDA none.
struct EntryPoint {
  struct Parameter {
    std::string name;
    bool is_pointer = false;
    /// Signs are ignored. Nothing for a type that the source defines itself.
    std::optional<DType> dtype{};
  };

  std::string name;
  std::string language;     ///< "portable", "opencl" or "cuda", by its keyword.
  std::size_t keyword = 0;  ///< Where that begins.
  std::size_t line = 1;
  std::vector<Parameter> parameters{};
};

/// All that are written out, outside comments and preprocessor lines.
std::vector<EntryPoint> entry_points_in(std::string_view source);

}  // namespace inspan
