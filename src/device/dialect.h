#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace inspan {

/// A kernel's widest access. Every buffer begins on a multiple of it, and a kernel may take an
/// array's last elements as part of a whole pack.
constexpr std::size_t kPackBytes = 16;

/// Kernels in the dialect of prelude.cl.
struct KernelSource {
  std::string_view name;
  std::string_view text;
  bool is_native = false;  ///< In the driver's own language instead, so it gets no prelude.
};

/// What a line "#pragma inspan group_size N" gives, which brings the words of groups.cl. Throws
/// invalid_argument unless N is 32, 64, 128 or 256.
std::optional<std::size_t> fixed_group_size(std::string_view text);

/// The text that a compiler gets: the prelude, then the source with its own line numbers.
std::string with_prelude(const KernelSource& source);

/// The part of that prelude that the compiler of "opencl" or of "cuda" reads. Throws for others.
std::string prelude_for(std::string_view language, std::string_view text);

}  // namespace inspan
