#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cuda_double {

struct ParameterSlot {
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct Cubin {
  int architecture = 0;
  std::map<std::string, std::vector<ParameterSlot>> kernels;
  std::map<std::string, std::size_t> instructions;  ///< Of each.
};

std::optional<Cubin> read_cubin(const void* image);

}  // namespace cuda_double
