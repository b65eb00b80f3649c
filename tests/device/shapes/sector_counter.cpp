// A plugin for Oclgrind. It puts together the accesses to global memory that 32 neighbouring
// threads make at one step, as a GPU does, and counts the sectors of 32 bytes that they touch.

#include "device/shapes/sector_counter.h"

#include <oclgrind/Context.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/WorkItem.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <deque>
#include <map>
#include <tuple>
#include <unordered_map>

namespace {

constexpr std::size_t kPacksInHand = 8;

std::vector<SectorCount> counts;

class SectorCounter final : public oclgrind::Plugin {
 public:
  using Plugin::Plugin;

  void kernelBegin(const oclgrind::KernelInvocation* /*invocation*/) override {
    counts.emplace_back();
  }
  void memoryLoad(const oclgrind::Memory* memory, const oclgrind::WorkItem* thread,
                  std::size_t address, std::size_t size) override {
    note(*memory, *thread, address, size, false);
  }
  void memoryStore(const oclgrind::Memory* memory, const oclgrind::WorkItem* thread,
                   std::size_t address, std::size_t size, const std::uint8_t* /*data*/) override {
    note(*memory, *thread, address, size, true);
  }
  using Plugin::memoryLoad;
  using Plugin::memoryStore;

  void workGroupComplete(const oclgrind::WorkGroup* /*group*/) override {
    SectorCount& count = counts.back();
    for (const auto& [step, sectors] : requests_) {
      std::size_t bytes = 0;
      for (const auto& [sector, used] : sectors)
        bytes += static_cast<std::size_t>(std::popcount(used));
      count.touched += sectors.size();
      count.needed += (bytes + 31) / 32;
    }
    requests_.clear();
    threads_.clear();
  }

  [[nodiscard]] bool isThreadSafe() const override { return false; }

 private:
  /// The subgroup, the instruction, whether it stores, and how often the thread has been there.
  using Step = std::tuple<std::size_t, const void*, bool, std::size_t>;

  struct Thread {
    std::map<std::pair<const void*, bool>, std::size_t> visits;
    std::deque<std::pair<std::size_t, Step>> recent_packs;
  };

  void note(const oclgrind::Memory& memory, const oclgrind::WorkItem& item, std::size_t address,
            std::size_t size, bool stores) {
    if (memory.getAddressSpace() != oclgrind::AddrSpaceGlobal) return;
    const std::size_t place = item.getLocalID().x;
    Thread& thread = threads_[place];
    const void* instruction = item.getCurrentInstruction();
    Step step{place / 32, instruction, stores, thread.visits[{instruction, stores}]++};
    // Oclgrind's compiler takes packs apart, which a GPU's moves whole.
    const auto begun = std::ranges::find_if(thread.recent_packs, [&](const auto& pack) {
      return pack.first == address / 16 && std::get<bool>(pack.second) == stores &&
             std::get<const void*>(pack.second) != instruction;
    });
    if (begun != thread.recent_packs.end()) {
      step = begun->second;
    } else {
      thread.recent_packs.emplace_front(address / 16, step);
      thread.recent_packs.resize(std::min(thread.recent_packs.size(), kPacksInHand));
    }
    auto& sectors = requests_[step];
    for (std::size_t byte = address; byte < address + size; ++byte)
      sectors[byte / 32] |= 1U << byte % 32;
  }

  std::unordered_map<std::size_t, Thread> threads_;
  std::map<Step, std::unordered_map<std::size_t, std::uint32_t>> requests_;
};

std::map<oclgrind::Context*, SectorCounter> plugins;

}  // namespace

std::vector<SectorCount>& sector_counts() {
  return counts;
}

// NOLINTBEGIN(readability-identifier-naming): Oclgrind's names.
extern "C" bool initializePlugins(oclgrind::Context* context) {
  context->registerPlugin(&plugins.try_emplace(context, context).first->second);
  return true;
}

extern "C" void releasePlugins(oclgrind::Context* context) {
  context->unregisterPlugin(&plugins.at(context));
  plugins.erase(context);
}
// NOLINTEND(readability-identifier-naming)
