#include <algorithm>

#include "array/cpu/epilogues.h"
#include "core/memory/buffer.h"

namespace inspan::lazy {

void count_values(const EpilogueWork& work) {
  const ReduceSettings& folding = work.kernel.folding;
  // Four sets of few counters, so that runs of one value do not wait on each other's stores.
  const std::size_t bins = folding.bins;
  const std::size_t sets = bins <= 2048 ? 4 : 1;
  const std::size_t pitch = bins + 1;  // The last takes what is out of range.
  Buffer<std::int32_t> counts(sets * pitch);
  for (std::size_t item = work.items.begin; item < work.items.end; ++item) {
    const Tile tile(folding, item);
    std::ranges::fill(counts.span(), 0);
    for (std::size_t done = 0; done < tile.count; done += work.runner.block()) {
      const std::size_t count = std::min(work.runner.block(), tile.count - done);
      const auto* values = work.runner.read<std::uint32_t>(tile.first + done, count);
      std::int32_t* const first = counts.data();
      const std::size_t step = sets > 1 ? pitch : 0;
      const auto add = [&](std::size_t at, std::size_t set) {
        ++first[set * step + std::min<std::size_t>(values[at], bins)];
      };
      std::size_t at = 0;
      for (; at + 4 <= count; at += 4) {
        for (std::size_t set = 0; set < 4; ++set) add(at + set, set);
      }
      for (; at < count; ++at) add(at, 0);
    }
    auto* output = reinterpret_cast<std::int32_t*>(work.output) + item * bins;
    std::copy_n(counts.data(), bins, output);
    for (std::size_t set = 1; set < sets; ++set) {
      for (std::size_t bin = 0; bin < bins; ++bin) output[bin] += counts[set * pitch + bin];
    }
  }
}

}  // namespace inspan::lazy
