#include "schedule/tokens/sharing.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "core/system/per_process.h"
#include "core/text.h"
#include "device/device.h"
#include "schedule/tokens/file_ledger.h"

namespace inspan {
namespace {

/// Other users write what this is given.
std::string printable(std::span<const char> letters) {
  std::string text(letters.begin(), std::ranges::find(letters, '\0'));
  std::ranges::replace_if(text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text;
}

/// The 1 is the version of the file's layout. Programs that differ in it share no tokens.
std::string file_name_for(const DeviceInfo& device) {
  std::string card =
      card_of(device).empty() ? device.id + "-" + device.name.substr(0, 100) : card_of(device);
  std::ranges::replace_if(
      card, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  return "inspan-tokens-1-" + card;
}

}  // namespace

Sharing::Setup Sharing::Setup::of_machine() {
  const char* usual = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
  return {environment("INSPAN_TOKEN_DIR").value_or(usual), SharingConfig::of_machine};
}

const SharingConfig& Sharing::config() {
  if (has_config_) return config_;
  const std::scoped_lock lock(mutex_);
  if (!has_config_) config_ = setup_.read_config();
  has_config_ = true;
  return config_;
}

Gate& Sharing::gate_for(const DeviceInfo& device) {
  const std::filesystem::path file = setup_.folder / file_name_for(device);
  Gate::Setup setup{.memory_bytes = device.memory_bytes,
                    .meter = load_meter_for(device.pci_address)};
  if (!setup_.folder.empty()) setup.open_ledger = [file] { return open_file_ledger(file); };
  Gates& gates = setup_.folder.empty() ? own_gates_ : per_process<Gates>();
  const std::scoped_lock lock(gates.mutex);
  return gates.by_name.try_emplace(file, std::move(setup)).first->second;
}

void Sharing::describe(DeviceInfo& device) {
  const Policy policy = config().policy_for({}, device);
  const Gate::View view = gate_for(device).view();
  device.policy = policy.name();
  std::size_t tokens = policy.kind == Policy::Kind::cpu_only ? 0 : policy.tokens;
  if (policy.kind == Policy::Kind::adaptive) {
    tokens = std::min(tokens, view.adaptive_count.value_or(tokens));
  }
  if (tokens != Policy::kUnlimited) device.tokens = tokens;
  for (const Holder& holder : view.holders) {
    device.holders.push_back({holder.process, printable(holder.program), printable(holder.task),
                              std::max(steady_seconds() - holder.since, 0.0), holder.bytes,
                              holder.is_stopped});
  }
}

}  // namespace inspan
