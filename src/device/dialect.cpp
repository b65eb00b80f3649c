#include "device/dialect.h"

#include <fmt/format.h>

#include <bit>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr std::string_view kPrelude =
#include "device/prelude.cl.inc"
    ;
constexpr std::string_view kGroupWords =
#include "device/groups.cl.inc"
    ;

/// Each file is some common lines, then CUDA's branch and OpenCL's.
std::string branch_of(std::string_view file, bool is_cuda) {
  const std::size_t cuda = file.find("#ifdef __CUDACC__");
  const std::size_t opencl = file.find("#else", cuda);
  const std::size_t first = file.find('\n', is_cuda ? cuda : opencl);
  const std::size_t common = file.find("\n\n");  // After the heading.
  return fmt::format("{}\n{}", trim(file.substr(common, cuda - common)),
                     trim(file.substr(first, (is_cuda ? opencl : file.rfind("#endif")) - first)));
}

}  // namespace

std::optional<std::size_t> fixed_group_size(std::string_view text) {
  constexpr std::string_view kPragma = "#pragma inspan group_size";
  for (std::size_t at = text.find(kPragma); at != std::string_view::npos;
       at = text.find(kPragma, at + 1)) {
    const std::size_t line_start = text.rfind('\n', at) + 1;
    if (!trim(text.substr(line_start, at - line_start)).empty()) continue;
    const std::string_view rest = text.substr(at + kPragma.size());
    const std::string_view given = trim(rest.substr(0, rest.find_first_of("\n/")));
    const std::size_t size = parse_number<std::size_t>(given).value_or(0);
    if (std::has_single_bit(size) && size >= 32 && size <= 256) return size;
    fail(ErrorCode::invalid_argument, "a kernel's group_size must be 32, 64, 128 or 256, not {}",
         quote(given));
  }
  return std::nullopt;
}

std::string with_prelude(const KernelSource& source) {
  if (source.is_native) return std::string(source.text);
  const std::optional<std::size_t> size = fixed_group_size(source.text);
  return fmt::format("{}{}\n#line 1\n{}", kPrelude,
                     size ? fmt::format("#define GROUP_THREADS {}\n{}", *size, kGroupWords) : "",
                     source.text);
}

std::string prelude_for(std::string_view language, std::string_view text) {
  if (language != "cuda" && language != "opencl") {
    fail(ErrorCode::invalid_argument, "the language must be 'opencl' or 'cuda', not {}",
         quote(language));
  }
  std::string prelude(trim(branch_of(kPrelude, language == "cuda")));
  if (const std::optional<std::size_t> size = fixed_group_size(text)) {
    prelude += fmt::format("\n\n#define GROUP_THREADS {}\n{}", *size,
                           branch_of(kGroupWords, language == "cuda"));
  }
  return prelude;
}

}  // namespace inspan
