#include "schedule/tokens/config.h"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/numbers.h"
#include "core/system/cpu.h"
#include "core/text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> config_file() {
  if (const auto named = environment("INSPAN_CONFIG")) return *named;
  const auto base = environment("XDG_CONFIG_HOME");
  const fs::path own =
      base ? fs::path(*base) : fs::path(environment("HOME").value_or("/")) / ".config";
  for (const fs::path& folder : {own, fs::path("/etc")}) {
    fs::path file = folder / "inspan/config.toml";
    if (std::error_code ignored; fs::exists(file, ignored)) return file;
  }
  return std::nullopt;
}

template <class Read>
auto named(const std::string& name, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", name, error.what());
  }
}

}  // namespace

SharingConfig SharingConfig::of_machine() {
  SharingConfig config;
  if (const std::optional<fs::path> file = config_file()) {
    config = named("configuration " + quote(file->native()),
                   [&] { return parse(read_file(*file, 16 * kMebibyte), host_name()); });
  }
  if (const auto text = environment("INSPAN_POLICY")) {
    config.from_environment_ = named("INSPAN_POLICY", [&] { return Policy::parse(*text); });
  }
  return config;
}

std::optional<Policy> SharingConfig::chosen(const RunOptions& options) const {
  return options.policy.empty() ? from_environment_ : Policy::parse(options.policy);
}

Policy SharingConfig::policy_for(const RunOptions& options, const DeviceInfo& device) const {
  Policy policy;
  double max_load = policy.max_load;
  double max_memory = policy.max_memory;
  for (const Section& section : sections_) {
    if (!section.gpu.empty() && section.gpu != device.id && section.gpu != device.pci_address) {
      continue;
    }
    policy = section.policy.value_or(policy);
    max_load = section.max_load.value_or(max_load);
    max_memory = section.max_memory.value_or(max_memory);
  }
  policy = chosen(options).value_or(policy);
  policy.max_load = max_load;
  policy.max_memory = max_memory;
  return policy;
}

bool SharingConfig::is_everywhere(Policy::Kind kind, const RunOptions& options) const {
  if (const std::optional<Policy> policy = chosen(options)) return policy->kind == kind;
  bool is_all = kind == Policy().kind;
  for (const Section& section : sections_) {
    if (section.policy) is_all = section.policy->kind == kind && (is_all || section.gpu.empty());
  }
  return is_all;
}

int SharingConfig::rank_of(const RunOptions& options, std::string_view operation,
                           std::string_view task, int ranks_below) const {
  constexpr int kLast = std::numeric_limits<int>::max();
  if (options.priority > 0) return std::min(options.priority, kLast - ranks_below) + ranks_below;
  int rank = 1 + ranks_below;
  for (const Section& section : sections_) {
    if (!section.stages) continue;
    const auto listed = std::ranges::find_if(*section.stages, [&](std::string_view stage) {
      return stage == operation || stage == fmt::format("{}/{}", operation, task);
    });
    rank = listed == section.stages->end() ? kLast
                                           : static_cast<int>(listed - section.stages->begin()) +
                                                 1 + (*listed == operation ? ranks_below : 0);
  }
  return rank;
}

}  // namespace inspan
