#include <algorithm>
#include <cstring>

#include "array/cpu/epilogues.h"
#include "core/memory/buffer.h"

namespace inspan::lazy {
namespace {

/// Gives how many were kept. Blocks are padded, so whole words of the mask may be read.
template <class T>
std::size_t keep(const T* __restrict values, const std::uint8_t* __restrict mask, std::size_t count,
                 T* __restrict kept) {
  std::size_t found = 0;
  for (std::size_t first = 0; first < count; first += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, mask + first, sizeof word);
    if (word == 0) continue;
    for (std::size_t at = first; at < std::min(count, first + sizeof word); ++at) {
      kept[found] = values[at];
      found += mask[at] != 0 ? 1 : 0;
    }
  }
  return found;
}

template <class T>
void compact(const EpilogueWork& work) {
  const auto* ends = reinterpret_cast<const std::size_t*>(work.totals);
  auto* output = reinterpret_cast<T*>(work.output);
  Buffer<T> kept(work.runner.block());
  for (std::size_t item = work.items.begin; item < work.items.end; ++item) {
    const Tile tile(work.kernel.folding, item);
    std::size_t next = item > 0 ? ends[item - 1] : 0;
    for (std::size_t done = 0; done < tile.count && next < ends[item]; done += kept.size()) {
      const std::size_t count = std::min(kept.size(), tile.count - done);
      const T* values = work.runner.read<T>(tile.first + done, count, false);
      // Stays in bounds even if a borrowed mask is being changed.
      const std::size_t found =
          std::min(keep(values, work.runner.mask(), count, kept.data()), ends[item] - next);
      std::copy_n(kept.data(), found, output + next);
      next += found;
    }
    std::fill_n(output + next, ends[item] - next, T{});
  }
}

}  // namespace

void compact_values(const EpilogueWork& work) {
  visit_width(size_of(work.kernel.result_type()), [&]<class T>(T) { compact<T>(work); });
}

}  // namespace inspan::lazy
