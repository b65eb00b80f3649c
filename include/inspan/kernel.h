#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "inspan/api.h"
#include "inspan/array.h"
#include "inspan/eval.h"
#include "inspan/run.h"

namespace inspan {

/// docs/your-kernels.md describes each member.
struct KernelDefinition {
  /// Such as "x: float32[n], a: float32 = 2 -> y: float32[n]".
  std::string signature;
  std::string source;
  /// "portable", "opencl", "cuda" or "expression". Empty: as the source shows.
  std::string language{};
  /// Empty: the entry point's.
  std::string name{};
  std::int64_t version = 1;
  /// How many threads run, such as "rows * columns". Empty: the first output's elements.
  std::string threads{};

  bool operator==(const KernelDefinition&) const = default;
};

struct KernelResult : Result {
  std::map<std::string, Array, std::less<>> outputs;
};

class UserKernel;

/// A kernel or array expression of your own. Copies share it; any thread may call it.
class INSPAN_API Kernel {
 public:
  /// Throws if the signature is wrong or does not fit the source. The first call compiles it.
  explicit Kernel(KernelDefinition definition);

  /// With the language and name filled in.
  [[nodiscard]] const KernelDefinition& definition() const;

  /// Takes arrays and numbers under the signature's names.
  KernelResult operator()(const NamedArrays& arguments, const RunOptions& options = {}) const;

 private:
  std::shared_ptr<const UserKernel> kernel_;
};

}  // namespace inspan
