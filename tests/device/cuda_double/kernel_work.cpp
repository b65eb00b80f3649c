// For bench/modelled.py. What a thread does in the kernels that loop is estimated from their text.

#include <algorithm>

#include "device/cuda_double/control.h"

namespace cuda_double {
namespace {

void describe_loops(const std::string& kernel, const std::vector<long long>& arguments,
                    ThreadWork& work) {
  const auto argument = [&](std::size_t at) { return static_cast<double>(arguments.at(at)); };
  if (kernel == "reduce") {
    const double steps = argument(8) / (argument(5) == 1 ? 16 : 1);
    work = {work.instructions + 8 * steps, work.bytes * steps / 2};
  } else if (kernel == "matmul") {
    const double depth = std::min(argument(10), argument(12));
    work = {80 * depth, depth / 4};
  } else if (kernel == "radix_count" || kernel == "radix_move") {
    const double keys = argument(kernel == "radix_count" ? 4 : 10) / 256;
    work = {(kernel == "radix_count" ? 15 : 100) * keys, (kernel == "radix_count" ? 4 : 8) * keys};
  } else if (kernel == "rmsd_tiles") {
    work = {work.instructions + 30 * argument(6), 4};
  } else if (kernel == "detect_rows" || kernel == "detect_columns") {
    work = {1000, 256};
  } else if (kernel == "detect_stages") {
    work = {argument(11) == 0 ? 5000.0 : 10000.0, 64};
  }
}

}  // namespace

/// From here on there is one card, which only takes the model's time, so many times stretched.
extern "C" void model_one_card(double slowdown) {
  control().architectures = {90};
  control().only_times = true;
  control().card.slowdown = slowdown;
  control().describe_work = describe_loops;
}

}  // namespace cuda_double
