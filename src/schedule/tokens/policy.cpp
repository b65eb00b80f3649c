#include "schedule/tokens/policy.h"

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr std::array<std::string_view, 6> kNames = {"cpu-only",    "gpu-always", "priority",
                                                    "utilization", "tokens",     "adaptive"};

/// An empty device takes any task, which then streams through it.
bool has_room(const Policy& policy, const TokenRequest& request, const Occupancy& device) {
  return device.used_bytes == 0 || static_cast<double>(device.used_bytes + request.bytes) <=
                                       policy.max_memory * static_cast<double>(device.memory_bytes);
}

}  // namespace

Policy Policy::parse(std::string_view text) {
  const std::string word = replace_all(lower_case(trim(text)), '_', '-');
  if (word == "single") return {.kind = Kind::tokens, .tokens = 1};
  const std::vector<std::string_view> parts = split(word, ':');
  const auto* known = std::ranges::find(kNames, parts[0]);
  const auto kind = static_cast<Kind>(known - kNames.begin());
  if (known != kNames.end() && parts.size() == 1 && kind != Kind::tokens) return {.kind = kind};

  const std::optional<std::size_t> count =
      parts.size() == 2 ? parse_number<std::size_t>(parts[1]) : std::nullopt;
  if (parts[0] == "tokens") {
    if (count && *count <= kMaxTokens) return {.kind = kind, .tokens = *count};
    fail(ErrorCode::invalid_argument, "policy tokens:N needs a whole N from 0 to {}, not {}",
         kMaxTokens, quote(text));
  }
  if (parts[0] == "priority" && count && *count >= 1 && *count <= kMaxTokens) {
    return {.kind = kind, .top_ranks = static_cast<int>(*count)};
  }
  fail(ErrorCode::invalid_argument,
       "policy must be adaptive, tokens:N, single, utilization, priority, priority:N, gpu-always "
       "or cpu-only, not {}",
       quote(text));
}

std::string Policy::name() const {
  const std::string_view word = kNames.at(static_cast<std::size_t>(kind));
  if (kind == Kind::tokens) return tokens == 1 ? "single" : fmt::format("{}:{}", word, tokens);
  return top_ranks == 1 ? std::string(word) : fmt::format("{}:{}", word, top_ranks);
}

bool admits(const Policy& policy, const TokenRequest& request, const Occupancy& device) {
  using Kind = Policy::Kind;
  if (policy.kind == Kind::cpu_only || device.holders >= policy.tokens) return false;
  if (policy.kind == Kind::gpu_always) return true;
  if (policy.kind == Kind::adaptive && request.is_demanded) return true;
  if (!has_room(policy, request, device)) return false;
  switch (policy.kind) {
    case Kind::priority:
      return request.rank <= policy.top_ranks;
    case Kind::utilization:
      return device.load < policy.max_load;
    case Kind::adaptive:
      // The count may have been brought to zero by quite another kind of work.
      return device.holders < device.adaptive_count ||
             (device.holders == 0 && request.is_promising);
    default:
      return true;
  }
}

}  // namespace inspan
