#include "schedule/lineage.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "schedule/tasks/task.h"

namespace inspan {

struct Recipe {
  /// An output of another recipe, or else the host's memory.
  struct Source {
    std::shared_ptr<Recipe> recipe{};
    std::size_t output = 0;
    std::weak_ptr<const void> memory{};
    std::shared_ptr<const void> small_memory{};
    std::size_t bytes = 0;
  };

  Recipe() = default;
  Recipe(const Recipe&) = delete;
  Recipe& operator=(const Recipe&) = delete;

  /// Without recursion, as chains are thousands long.
  ~Recipe() {
    std::shared_ptr<Recipe> dying;
    const auto take_from = [&](Recipe& recipe) {
      for (Source& source : recipe.sources) {
        std::shared_ptr<Recipe> taken = std::move(source.recipe);
        if (taken.use_count() != 1) continue;
        taken->next_dying.swap(dying);
        dying.swap(taken);
      }
    };
    for (take_from(*this); dying != nullptr;) {
      const std::shared_ptr<Recipe> next = std::exchange(dying, std::move(dying->next_dying));
      take_from(*next);
    }
  }

  Remake remake;
  SmallVector<Source, 2> sources;
  SmallVector<std::size_t, 1> output_bytes;
  std::size_t depth = 1;
  std::shared_ptr<Recipe> next_dying;
};

namespace {

/// Then the result is downloaded, which bounds a chain's memory and the time to replay it.
constexpr std::size_t kLongestChain = 4096;
constexpr std::size_t kAlwaysKeptBytes = 256;
constexpr std::size_t kFreelyKeptBytes = 64 << 10;
constexpr std::size_t kLargestKeptPerOwnByte = 4;
constexpr std::size_t kMaxKeptBlocks = 32;
/// Beyond either bound on the sources that nothing else keeps, the result is downloaded too.
constexpr std::size_t kMaxOrphans = 16;
constexpr std::size_t kMaxOrphanedPerOwnByte = 16;

bool is_orphan(const HostBlock& block) {
  return block.owner.expired();
}

SmallVector<HostBlock, 2> affordable(std::span<const HostBlock> blocks, std::size_t own_bytes) {
  SmallVector<HostBlock, 2> kept;
  for (const HostBlock& block : blocks) {
    if (block.bytes > kFreelyKeptBytes + kLargestKeptPerOwnByte * own_bytes ||
        (kept.size() >= kMaxKeptBlocks && !is_orphan(block)) ||
        std::ranges::count(kept, block.memory, &HostBlock::memory) > 0)
      continue;
    kept.push_back(block);
  }
  return kept;
}

bool keeps_too_much(const Lineage& lineage, std::size_t own_bytes) {
  std::size_t orphans = 0;
  std::size_t bytes = 0;
  for (const HostBlock& block : lineage.kept) {
    orphans += is_orphan(block) ? 1U : 0U;
    bytes += is_orphan(block) ? block.bytes : 0;
  }
  return orphans >= kMaxOrphans ||
         bytes > kMaxOrphans * kFreelyKeptBytes + kMaxOrphanedPerOwnByte * own_bytes;
}

/// Each after its sources, with how many others read it.
std::vector<const Recipe*> in_order(const Recipe& last,
                                    std::unordered_map<const Recipe*, std::size_t>& readers) {
  std::vector<const Recipe*> order = {&last};
  for (std::size_t at = 0; at < order.size(); ++at) {
    for (const Recipe::Source& source : order[at]->sources) {
      if (source.recipe != nullptr && readers[source.recipe.get()]++ == 0)
        order.push_back(source.recipe.get());
    }
  }
  std::ranges::stable_sort(order, {}, &Recipe::depth);
  return order;
}

}  // namespace

void record_lineage(const Task& task, Loans& loans, Job& job) {
  if (std::ranges::all_of(task.outputs(), &Storage::is_on_host)) return;
  const auto recipe = std::make_shared<Recipe>();
  recipe->remake = task.remake();
  if (!recipe->remake) return;

  SmallVector<HostBlock, 8> blocks;
  for (const StoragePtr& input :
       std::span(task.inputs()).first(task.remakes_from_inputs() ? task.inputs().size() : 0)) {
    Recipe::Source& source = recipe->sources.emplace_back();
    source.bytes = input->bytes();
    if (const Lineage earlier = input->lineage(); earlier.recipe != nullptr) {
      source.recipe = earlier.recipe;
      source.output = earlier.output;
      recipe->depth = std::max(recipe->depth, earlier.recipe->depth + 1);
      blocks.insert(blocks.end(), earlier.kept.begin(), earlier.kept.end());
    } else if (!input->is_on_host()) {
      return;
    } else if (input->is_borrowed()) {
      source.memory =
          loans.emplace_back(std::make_shared<StoragePtr>(input), input->host_memory().get());
    } else {
      source.memory = input->host_memory();
      if (source.bytes > kAlwaysKeptBytes) {
        blocks.push_back({input->host_memory(), source.bytes, input});
      } else {
        source.small_memory = input->host_memory();
      }
    }
  }
  for (const StoragePtr& output : task.outputs()) recipe->output_bytes.push_back(output->bytes());
  bool starts_afresh = recipe->depth >= kLongestChain;
  for (std::size_t at = 0; at < task.outputs().size(); ++at) {
    Storage& output = *task.outputs()[at];
    Lineage lineage{recipe, at, affordable({blocks.data(), blocks.size()}, output.bytes())};
    starts_afresh = starts_afresh || keeps_too_much(lineage, output.bytes());
    output.set_lineage(std::move(lineage));
  }
  if (!starts_afresh) return;
  for (const StoragePtr& output : task.outputs()) output->read({0, output->bytes()}, job);
}

std::shared_ptr<const void> replay(const Lineage& lineage, Job& job) {
  if (lineage.recipe == nullptr) return nullptr;
  std::unordered_map<const Recipe*, std::size_t> readers;
  const std::vector<const Recipe*> order = in_order(*lineage.recipe, readers);
  std::vector<std::shared_ptr<const void>> sources;  // Held, so that none goes meanwhile.
  for (const Recipe* recipe : order) {
    for (const Recipe::Source& source : recipe->sources) {
      if (source.recipe == nullptr && sources.emplace_back(source.memory.lock()) == nullptr)
        return nullptr;
    }
  }

  const ProfileScope scope(job.profiler(), "redo");
  std::unordered_map<const Recipe*, OutputStorages> made;
  for (const Recipe* recipe : order) {
    std::vector<StoragePtr> inputs;
    for (const Recipe::Source& source : recipe->sources) {
      const Recipe* earlier = source.recipe.get();
      inputs.push_back(earlier != nullptr
                           ? made[earlier][source.output]
                           : std::make_shared<Storage>(source.memory.lock(), source.bytes));
      if (earlier != nullptr && --readers[earlier] == 0) made.erase(earlier);
    }
    OutputStorages& outputs = made[recipe];
    for (const std::size_t bytes : recipe->output_bytes)
      outputs.push_back(std::make_shared<Storage>(bytes));
    const std::unique_ptr<Task> task = recipe->remake(std::move(inputs), outputs, job);
    const TaskLayout layout = task->layout();
    job.parallel_for(layout.items, layout.grain,
                     [&](Range items) { task->run_on_cpu(items, job); });
    job.credit("cpu", layout.seconds());
  }
  return made[lineage.recipe.get()][lineage.output]->share(job);
}

}  // namespace inspan
