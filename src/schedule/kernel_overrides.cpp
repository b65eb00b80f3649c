#include "schedule/kernel_overrides.h"

#include <filesystem>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/numbers.h"
#include "core/text.h"
#include "core/text_decoder.h"

namespace inspan {

KernelOverrides::KernelOverrides() {
  constexpr std::size_t kLargestGroup = 1024;
  const auto folder = environment("INSPAN_KERNEL_DIR");
  if (!folder) return;
  std::error_code error;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(*folder, error)) {
    if (file.extension() != ".cl" && file.extension() != ".threads") continue;
    const std::string text(TextDecoder().decode(read_file(file, kMebibyte)));
    if (file.extension() == ".cl") {
      texts_[file.stem()] = text;
      continue;
    }
    const std::size_t size = parse_number<std::size_t>(trim(text)).value_or(0);
    if (size == 0 || size > kLargestGroup) {
      fail(ErrorCode::invalid_argument, "{} must hold a number from 1 to {}", quote(file.native()),
           kLargestGroup);
    }
    group_sizes_[file.stem()] = size;
  }
  if (error)
    fail(ErrorCode::invalid_argument, "INSPAN_KERNEL_DIR {}: {}", quote(*folder), error.message());
}

std::string KernelOverrides::text_of(const KernelSource& source) const {
  std::string text(source.text);
  for (const auto& [name, variant] : texts_) {
    const std::size_t entry = text.find(fmt::format("KERNEL {}(", name));
    if (entry == std::string::npos) continue;
    text.insert(text.find('(', entry), "_as_built");
    text += fmt::format("\n#line 1 \"{}.cl\"\n{}", name, variant);
  }
  return text;
}

std::string KernelOverrides::group_sizes() const {
  std::string text;
  for (const auto& [name, size] : group_sizes_)
    text += fmt::format("; {} in groups of {}", name, size);
  return text;
}

void KernelOverrides::resize(Launch& launch) const {
  if (const auto found = group_sizes_.find(launch.kernel); found != group_sizes_.end())
    launch.group_size = found->second;
}

}  // namespace inspan
