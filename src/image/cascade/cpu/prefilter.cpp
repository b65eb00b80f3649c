// Stages run on blocks, which are vectors of neighbouring windows, until most of their lanes are
// dead. The survivors' integrals are then copied into batches, whose vectors are full again.

#include "image/cascade/cpu/prefilter.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/cascade/cpu/prefilter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR
void filter_tile(const PrefilterProgram& /*program*/, Tile& tile, PrefilterWork& work) {
  for (std::size_t window = 0; window < tile.rows * kTileColumns; ++window) {
    if (window % kTileColumns >= tile.columns) continue;
    work.windows.push_back(static_cast<std::uint16_t>(window));
  }
}
#else

namespace hn = hwy::HWY_NAMESPACE;

using D = hn::ScalableTag<std::int16_t>;
using V = hn::Vec<D>;
constexpr D d;
constexpr std::size_t kLanes = hn::MaxLanes(d);
constexpr std::size_t kBatchVectors = kBatchWindows / kLanes;
/// Blocks that share the reading of a node's numbers.
constexpr std::size_t kBlocksAtOnce = 4;

template <std::size_t kCount>
using Vectors = std::array<V, kCount>;
/// The first bytes of the vectors' integrals.
template <std::size_t kCount>
using Bases = std::array<const std::byte*, kCount>;

HWY_INLINE V spread(const Doubled& number) {
  return hn::BitCast(d, hn::Set(hn::ScalableTag<std::uint32_t>(), number));
}

HWY_INLINE V entry(const std::byte* base, std::size_t offset) {
  return hn::LoadU(d, reinterpret_cast<const std::int16_t*>(base + offset));
}

HWY_INLINE V box_sum(const std::byte* base, const PrefilterTerm& term) {
  return entry(base, term.offsets[0]) + entry(base, term.offsets[3]) -
         entry(base, term.offsets[1]) - entry(base, term.offsets[2]);
}

HWY_INLINE V scaled_down(V sum, V factor) {
  const hn::RebindToUnsigned<D> positive;
  return hn::BitCast(d, hn::MulHigh(hn::BitCast(positive, sum), hn::BitCast(positive, factor)));
}

struct Haar {
  template <std::size_t kCount>
  static HWY_INLINE Vectors<kCount> values(const PrefilterNode& node, const PrefilterTerm* terms,
                                           const Bases<kCount>& bases) {
    Vectors<kCount> sums;
    sums.fill(spread(node.start));
    const PrefilterTerm* term = terms;
    if (HWY_LIKELY(!node.is_scaled_down)) {
      do {
        const V factor = spread(term->factor);
        for (std::size_t at = 0; at < kCount; ++at) sums[at] += box_sum(bases[at], *term) * factor;
      } while (++term != terms + node.terms);
      return sums;
    }
    for (; term != terms + node.terms; ++term) {
      const bool is_taken = term < terms + node.terms_taken;
      for (std::size_t at = 0; at < kCount; ++at) {
        const V part = scaled_down(box_sum(bases[at], *term), spread(term->factor));
        sums[at] = is_taken ? sums[at] - part : sums[at] + part;
      }
    }
    return sums;
  }

  static HWY_INLINE V limit(const PrefilterNode& node, V contrast) {
    return hn::MulHigh(contrast, spread(node.threshold));
  }
};

struct Lbp {
  /// Three cells of a row, from the differences along its upper and lower lines.
  static HWY_INLINE Vectors<3> differences(const std::byte* line, const PrefilterTerm& columns) {
    Vectors<4> corners;
    for (std::size_t at = 0; at < 4; ++at) corners[at] = entry(line, columns.offsets[at]);
    return {corners[1] - corners[0], corners[2] - corners[1], corners[3] - corners[2]};
  }

  /// Appends a bit that is set where the cell is less.
  static HWY_INLINE V append(V code, V cell, V centre) {
    return code + code - hn::VecFromMask(d, cell < centre);
  }

  static HWY_INLINE V look_up(const void* table, V index) {
    const hn::ScalableTag<std::uint8_t> bytes;
    return hn::BitCast(
        d, hn::TableLookupBytesOr0(hn::LoadDup128(bytes, static_cast<const std::uint8_t*>(table)),
                                   hn::BitCast(bytes, index)));
  }

  static HWY_INLINE V value(const PrefilterTerm* terms, const std::byte* base) {
    std::array<Vectors<3>, 4> lines;
    for (std::size_t at = 0; at < 4; ++at) {
      lines[at] = differences(base + terms[1].offsets[at], terms[0]);
    }
    // Each cell then has its top bit flipped, and compares as if it had no sign.
    for (std::size_t at = 0; at < 3; ++at) {
      lines[1][at] ^= hn::SignBit(d);
      lines[3][at] ^= hn::SignBit(d);
    }
    const auto cell = [&](std::size_t x, std::size_t y)
                          HWY_ATTR { return lines[y + 1][x] - lines[y][x]; };
    const V centre = cell(1, 1);
    V byte = append(hn::Zero(d), cell(1, 0), centre);
    byte = append(append(append(byte, cell(2, 0), centre), cell(2, 1), centre), cell(2, 2), centre);
    // Three doublings make 0x1000 the 0x8000 that clears the upper byte.
    V bit = append(hn::Set(d, 0x1000), cell(1, 2), centre);
    bit = append(append(bit, cell(0, 2), centre), cell(0, 1), centre);
    alignas(16) static constexpr std::array<std::uint8_t, 16> kBits = {1, 2, 4, 8, 16, 32, 64, 128};
    return look_up(kBits.data(), bit) & hn::IfThenElse(cell(0, 0) < centre,
                                                       look_up(terms[3].offsets.data(), byte),
                                                       look_up(terms[2].offsets.data(), byte));
  }

  template <std::size_t kCount>
  static HWY_INLINE Vectors<kCount> values(const PrefilterNode& /*node*/,
                                           const PrefilterTerm* terms, const Bases<kCount>& bases) {
    Vectors<kCount> bits;
    for (std::size_t at = 0; at < kCount; ++at) bits[at] = value(terms, bases[at]);
    return bits;
  }

  static HWY_INLINE V limit(const PrefilterNode& /*node*/, V /*contrast*/) { return hn::Zero(d); }
};

/// Sets the contrast of each window that fails the stage to 0.
template <class Features, std::size_t kCount>
HWY_INLINE void run_stage(const PrefilterProgram& program, const PrefilterStage& stage,
                          const PrefilterTerm* terms, const Bases<kCount>& bases,
                          Vectors<kCount>& contrasts) {
  using Kind = PrefilterNode::Kind;
  std::array<Vectors<kCount>, PrefilterProgram::kStackDepth + 1> stack;
  Vectors<kCount>* top = stack.data();
  Vectors<kCount> totals;
  totals.fill(hn::Zero(d));
  terms += stage.first_term;
  for (const PrefilterNode& node :
       std::span(program.nodes).subspan(stage.nodes.begin, stage.nodes.size())) {
    const Vectors<kCount> values = Features::values(node, terms, bases);
    terms += node.terms;
    if (HWY_LIKELY(node.kind == Kind::stump)) {
      for (std::size_t at = 0; at < kCount; ++at) {
        totals[at] += hn::IfThenElseZero(values[at] > Features::limit(node, contrasts[at]),
                                         spread(node.greater_gain));
      }
      continue;
    }
    top += node.kind == Kind::twig ? 1 : node.kind == Kind::fork ? -1 : 0;
    for (std::size_t at = 0; at < kCount; ++at) {
      const V limit = Features::limit(node, contrasts[at]);
      V gain;
      if (node.kind == Kind::twig) {
        gain =
            hn::IfThenElse(values[at] > limit, spread(node.greater_gain), spread(node.lesser_gain));
      } else {
        const bool is_fork = node.kind == Kind::fork;
        gain = hn::Max(hn::IfThenElseZero(values[at] > limit, top[is_fork ? 1 : 0][at]),
                       hn::IfThenZeroElse(values[at] - spread(node.doubt) > limit,
                                          is_fork ? top[0][at] : spread(node.lesser_gain)));
      }
      if (node.is_root) {
        totals[at] += gain;
      } else {
        top[0][at] = gain;
      }
    }
    if (node.is_root) top = stack.data();
  }
  for (std::size_t at = 0; at < kCount; ++at) {
    contrasts[at] = hn::IfThenElseZero(totals[at] > hn::Set(d, stage.rejected), contrasts[at]);
  }
}

HWY_INLINE std::size_t count_alive(V contrasts) {
  return hn::CountTrue(d, contrasts > hn::Zero(d));
}

/// Eight entries of each of as many windows as there are blocks of 128 bits: every eighth.
template <class Part>
HWY_INLINE hn::Vec<Part> gather_blocks(Part part, const std::uint16_t* const* windows,
                                       std::size_t offset) {
  if constexpr (hn::MaxLanes(Part()) == 8) {
    return hn::LoadU(part, reinterpret_cast<const std::int16_t*>(*windows + offset));
  } else {
    const hn::Half<Part> half;
    return hn::Combine(part, gather_blocks(half, windows + hn::MaxLanes(half), offset),
                       gather_blocks(half, windows, offset));
  }
}

/// Interleaves the vectors that lie `kApart` from each other, in units of T.
template <class T, std::size_t kApart>
HWY_INLINE Vectors<8> interleave(const Vectors<8>& from) {
  const hn::ScalableTag<T> units;
  Vectors<8> to;
  for (std::size_t pair = 0; pair < 4; ++pair) {
    const std::size_t first = pair / kApart * 2 * kApart + pair % kApart;
    const auto one = hn::BitCast(units, from[first]);
    const auto other = hn::BitCast(units, from[first + kApart]);
    to[2 * pair] = hn::BitCast(d, hn::InterleaveLower(units, one, other));
    to[2 * pair + 1] = hn::BitCast(d, hn::InterleaveUpper(units, one, other));
  }
  return to;
}

/// Transposes eight entries at a time. What runs over the end of a line is overwritten by the next.
void fill_batch(const TileLayout& tile, const BatchLayout& layout,
                const std::array<const std::uint16_t*, kBatchWindows>& windows, std::size_t count,
                std::uint16_t* batch) {
  const std::size_t lines = layout.rows * layout.planes * layout.step;
  const std::size_t run = tile.run;
  const std::array<std::size_t, 2> lengths = {layout.columns_of(0),
                                              layout.columns_of(layout.step - 1)};
  for (std::size_t line = 0; line < lines; ++line) {
    const std::size_t entries = lengths[line % 2];
    for (std::size_t lane = 0; lane < count; lane += kLanes) {
      for (std::size_t first = 0; first < entries; first += 8) {
        Vectors<8> block;
        for (std::size_t at = 0; at < 8; ++at) {
          block[at] = gather_blocks(d, &windows[lane + at], line * run + first);
        }
        block = interleave<std::int64_t, 4>(
            interleave<std::int32_t, 2>(interleave<std::int16_t, 1>(block)));
        for (std::size_t at = 0; at < 8; ++at) {
          hn::Store(block[at], d,
                    reinterpret_cast<std::int16_t*>(batch + (first + at) * kBatchWindows + lane));
        }
      }
    }
    batch += entries * kBatchWindows;
  }
}

template <class Features>
class Prefilter {
 public:
  Prefilter(const PrefilterProgram& program, Tile& tile, PrefilterWork& work)
      : program_(program),
        terms_(program.terms[tile.layout.step - 1]),
        tile_(tile),
        work_(work),
        batch_layout_(tile.model, tile.layout.step) {}

  void run() {
    std::size_t stage = 0;
    const std::size_t stages = program_.stages.size();
    std::size_t alive = list_blocks();
    while (stage < stages && alive > 0 && !batches_pay(stage, alive))
      alive = filter_blocks(stage++);
    list_windows();
    while (stage < stages && !work_.windows.empty()) {
      const std::size_t end = work_.windows.size() <= kBatchWindows ? stages : end_of_round(stage);
      filter_batches({stage, end});
      stage = end;
    }
  }

 private:
  /// Of filling a batch, in loads of a vector from a tile. Measured with AVX2.
  [[nodiscard]] std::size_t filling_cost() const {
    return 3 * batch_layout_.rows * batch_layout_.planes * round_up(batch_layout_.columns, 8);
  }

  [[nodiscard]] bool batches_pay(std::size_t stage, std::size_t alive) const {
    const std::size_t loads = program_.stages[stage].loads;
    return work_.blocks.size() * loads >
           ceil_div(alive, kBatchWindows) * (filling_cost() + kBatchVectors * loads);
  }

  /// Batches are filled anew once their stages have cost half as much again as that does.
  [[nodiscard]] std::size_t end_of_round(std::size_t stage) const {
    for (std::size_t loads = 0;
         stage < program_.stages.size() && 2 * kBatchVectors * loads < 3 * filling_cost();) {
      loads += program_.stages[stage++].loads;
    }
    return stage;
  }

  /// Down each column of blocks, so that one after another they read the same lines.
  std::size_t list_blocks() {
    work_.blocks.resize(kTileRows * kTileColumns / kLanes);
    std::size_t blocks = 0;
    std::size_t alive = 0;
    for (std::size_t column = 0; column < tile_.columns; column += kLanes) {
      for (std::size_t block = column; block < tile_.rows * kTileColumns; block += kTileColumns) {
        const std::size_t count = count_alive(hn::Load(d, &tile_.contrasts[block]));
        work_.blocks[blocks] = static_cast<std::uint16_t>(block);
        blocks += count > 0 ? 1 : 0;
        alive += count;
      }
    }
    work_.blocks.resize(blocks);
    return alive;
  }

  /// Returns how many windows are left.
  HWY_NOINLINE std::size_t filter_blocks(std::size_t stage) {
    std::vector<std::uint16_t>& blocks = work_.blocks;
    std::size_t kept = 0;
    std::size_t alive = 0;
    for (std::size_t first = 0; first < blocks.size(); first += kBlocksAtOnce) {
      Bases<kBlocksAtOnce> bases;
      Vectors<kBlocksAtOnce> contrasts;
      for (std::size_t at = 0; at < kBlocksAtOnce; ++at) {
        const std::size_t block = blocks[std::min(first + at, blocks.size() - 1)];
        bases[at] = reinterpret_cast<const std::byte*>(tile_.sums_of(block));
        contrasts[at] = hn::Load(d, &tile_.contrasts[block]);
      }
      run_stage<Features>(program_, program_.stages[stage], terms_.in_tile.data(), bases,
                          contrasts);
      for (std::size_t at = 0; at < kBlocksAtOnce && first + at < blocks.size(); ++at) {
        const std::uint16_t block = blocks[first + at];
        hn::Store(contrasts[at], d, &tile_.contrasts[block]);
        const std::size_t count = count_alive(contrasts[at]);
        blocks[kept] = block;
        kept += count > 0 ? 1 : 0;
        alive += count;
      }
    }
    blocks.resize(kept);
    return alive;
  }

  /// Calls `visit` with each lane that is alive.
  template <class Visit>
  static HWY_INLINE void for_alive(V contrasts, const Visit& visit) {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(d, contrasts > hn::Zero(d), reinterpret_cast<std::uint8_t*>(&bits));
    for (; bits != 0; bits &= bits - 1) visit(hwy::Num0BitsBelowLS1Bit_Nonzero64(bits));
  }

  void list_windows() {
    for (const std::size_t block : work_.blocks) {
      for_alive(hn::Load(d, &tile_.contrasts[block]), [&](std::size_t lane) {
        work_.windows.push_back(static_cast<std::uint16_t>(block + lane));
      });
    }
  }

  HWY_NOINLINE void filter_batches(Range stages) {
    std::vector<std::uint16_t>& windows = work_.windows;
    if (work_.batch.size() == 0) {
      const std::size_t entries = batch_layout_.rows * batch_layout_.planes * batch_layout_.columns;
      work_.batch = Buffer<std::uint16_t>((entries + 8) * kBatchWindows);
    }
    std::size_t kept = 0;
    for (std::size_t first = 0; first < windows.size(); first += kBatchWindows) {
      const std::size_t count = std::min(kBatchWindows, windows.size() - first);
      std::array<const std::uint16_t*, kBatchWindows> sources;
      alignas(64) std::array<std::int16_t, kBatchWindows> gathered;
      for (std::size_t at = 0; at < kBatchWindows; ++at) {
        const std::size_t window = windows[first + std::min(at, count - 1)];
        sources[at] = tile_.sums_of(window);
        gathered[at] = at < count ? tile_.contrasts[window] : std::int16_t{0};
      }
      fill_batch(tile_.layout, batch_layout_, sources, count, work_.batch.data());
      Bases<kBatchVectors> bases;
      Vectors<kBatchVectors> contrasts;
      for (std::size_t at = 0; at < kBatchVectors; ++at) {
        std::uint16_t* lanes = &work_.batch[at * kLanes];
        bases[at] = reinterpret_cast<const std::byte*>(lanes);
        contrasts[at] = hn::Load(d, &gathered[at * kLanes]);
      }
      for (std::size_t stage = stages.begin; stage < stages.end; ++stage) {
        run_stage<Features>(program_, program_.stages[stage], terms_.in_batch.data(), bases,
                            contrasts);
        V any = contrasts[0];
        for (std::size_t at = 1; at < kBatchVectors; ++at) any |= contrasts[at];
        if (count_alive(any) == 0) break;
      }
      for (std::size_t at = 0; at < kBatchVectors; ++at) {
        for_alive(contrasts[at],
                  [&](std::size_t lane) { windows[kept++] = windows[first + at * kLanes + lane]; });
      }
    }
    windows.resize(kept);
  }

  const PrefilterProgram& program_;
  const PrefilterProgram::Terms& terms_;
  Tile& tile_;
  PrefilterWork& work_;
  BatchLayout batch_layout_;
};

void filter_tile(const PrefilterProgram& program, Tile& tile, PrefilterWork& work) {
  if (tile.model.is_lbp) return Prefilter<Lbp>(program, tile, work).run();
  Prefilter<Haar>(program, tile, work).run();
}
#endif

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {

void run_prefilter(const PrefilterProgram& program, Tile& tile, PrefilterWork& work) {
  work.windows.clear();
  INSPAN_SIMD_TABLE(filter_tile)[tile.simd](program, tile, work);
}

}  // namespace inspan
#endif
