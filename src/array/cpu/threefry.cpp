// Threefry 2x32 with 20 rounds (Salmon et al. 2011), of counters and keys whose high words are the
// first.

#include <array>
#include <cstdint>

#include "array/cpu/block.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/cpu/threefry.cpp"
#include "array/cpu/without_sse4.h"
// The targets must be chosen first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<std::uint32_t>;
using Words = hn::Vec<Tag>;

/// Each round waits for the one before, so several vectors take their rounds in turn.
constexpr std::size_t kChains = 4;
static_assert(kBlockPadding % (kChains * hn::MaxLanes(Tag())) == 0);

struct Chain {
  Words low;
  Words high;
  std::array<Words, 3> keys;
};

template <int kBits>
HWY_INLINE Words turned_left(Words words) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (kBits % 8 == 0) {  // One shuffle, for two shifts and an or.
    constexpr std::uint32_t kFirst = kBits == 16 ? 0x01000302 : 0x00030201;
    alignas(16) static constexpr std::array<std::uint32_t, 4> kBytes = {
        kFirst, kFirst + 0x04040404, kFirst + 0x08080808, kFirst + 0x0C0C0C0C};
    return hn::TableLookupBytes(words, hn::LoadDup128(Tag(), kBytes.data()));
  }
#endif
  return hn::RotateRight<32 - kBits>(words);
}

template <std::uint32_t kRound>
HWY_INLINE void take_round(std::array<Chain, kChains>& chains) {
  constexpr std::array kTurns = {13, 15, 26, 6, 17, 29, 16, 24};
#pragma GCC unroll 4
  for (auto& [low, high, keys] : chains) {
    high = hn::Add(high, low);
    low = hn::Xor(turned_left<kTurns[(kRound - 1) % 8]>(low), high);
    if constexpr (kRound % 4 == 0) {
      high = hn::Add(high, keys[kRound / 4 % 3]);
      low = hn::Add(low, hn::Add(keys[(kRound / 4 + 1) % 3], hn::Set(Tag(), kRound / 4)));
    }
  }
  if constexpr (kRound < 20) take_round<kRound + 1>(chains);
}

void threefry(const Block& block) {
  const Tag d;
  const auto* counters = static_cast<const std::uint32_t*>(block.operands[0]);
  const auto* key_pairs = static_cast<const std::uint32_t*>(block.operands[1]);
  auto* results = static_cast<std::uint32_t*>(block.result);
  const std::size_t step = 2 * hn::Lanes(d);
  for (std::size_t first = 0, end = 2 * block.count; first < end; first += kChains * step) {
    std::array<Chain, kChains> chains;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < kChains; ++at) {
      auto& [low, high, keys] = chains[at];
      hn::LoadInterleaved2(d, counters + first + at * step, low, high);
      hn::LoadInterleaved2(d, key_pairs + first + at * step, keys[1], keys[0]);
      keys[2] = hn::Xor(hn::Xor(keys[0], keys[1]), hn::Set(d, 0x1BD11BDAU));
      high = hn::Add(high, keys[0]);
      low = hn::Add(low, keys[1]);
    }
    take_round<1>(chains);
#pragma GCC unroll 4
    for (std::size_t at = 0; at < kChains; ++at)
      hn::StoreInterleaved2(chains[at].low, chains[at].high, d, results + first + at * step);
  }
}

}  // namespace
}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan::lazy {

BlockFunction* threefry_function(SimdTarget target) {
  return INSPAN_SIMD_TABLE(threefry)[target];
}

}  // namespace inspan::lazy
#endif
