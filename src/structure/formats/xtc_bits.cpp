#include "structure/formats/xtc_bits.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "io/byte_reader.h"
#include "structure/formats/formats.h"

namespace inspan {
namespace {

__extension__ using Uint128 = unsigned __int128;
using Triple = std::array<std::int64_t, 3>;

constexpr std::uint32_t kMinStepBits = 9;
/// The range of a short step's coordinates, for 9 bits and up: about the cube root of 2^bits.
constexpr std::array<std::int64_t, 64> kStepRanges = {
    8,       10,       12,       16,      20,      25,      32,      40,      50,      64,
    80,      101,      128,      161,     203,     256,     322,     406,     512,     645,
    812,     1024,     1290,     1625,    2048,    2580,    3250,    4096,    5060,    6501,
    8192,    10321,    13003,    16384,   20642,   26007,   32768,   41285,   52015,   65536,
    82570,   104031,   131072,   165140,  208063,  262144,  330280,  416127,  524287,  660561,
    832255,  1048576,  1321122,  1664510, 2097152, 2642245, 3329021, 4194304, 5284491, 6658042,
    8388607, 10568983, 13316085, 16777216};

/// Reads at any bit, the highest of each byte first. Past the end there are zeros.
struct BitReader {
  static constexpr unsigned kMaxBits = 56;

  /// At the top of the word.
  [[nodiscard]] std::uint64_t word_at(std::size_t bit) const {
    std::uint64_t word = 0;
    if (bit / 8 + sizeof word <= bytes.size()) [[likely]] {
      std::memcpy(&word, &bytes[bit / 8], sizeof word);
    } else if (bit / 8 < bytes.size()) {
      std::memcpy(&word, &bytes[bit / 8], bytes.size() - bit / 8);
    }
    return __builtin_bswap64(word) << bit % 8;
  }

  /// A number of 1 to kMaxBits bits that comes with its lowest byte first.
  [[nodiscard]] std::uint64_t number_at(std::size_t bit, unsigned count) const {
    const std::uint64_t word = word_at(bit);
    const unsigned in_bytes = count & ~7U;
    const std::uint64_t rest = word >> (64 - count) & ((1U << count % 8) - 1);
    return (__builtin_bswap64(word) & ((std::uint64_t{1} << in_bytes) - 1)) | rest << in_bytes;
  }

  /// Three numbers that are the digits of one.
  [[nodiscard]] Triple digits_at(std::size_t bit, unsigned count, const Triple& ranges) const {
    const auto digits = [&]<class Number>(Number number) {
      const Number upper = number / static_cast<Number>(ranges[2]);
      const Number top = upper / static_cast<Number>(ranges[1]);
      return Triple{static_cast<std::uint32_t>(top),
                    static_cast<std::int64_t>(upper - top * static_cast<Number>(ranges[1])),
                    static_cast<std::int64_t>(number - upper * static_cast<Number>(ranges[2]))};
    };
    if (count <= 32) return digits(static_cast<std::uint32_t>(number_at(bit, count)));
    if (count <= kMaxBits) return digits(number_at(bit, count));
    return digits(Uint128{number_at(bit + kMaxBits, count - kMaxBits)} << kMaxBits |
                  number_at(bit, kMaxBits));
  }

  std::string_view bytes;
};

class BitWriter {
 public:
  /// Up to 32 bits.
  void put(std::uint64_t value, unsigned count) {
    word_ = word_ << count | value;
    for (held_ += count; held_ >= 8; held_ -= 8) bytes_ += static_cast<char>(word_ >> (held_ - 8));
  }

  void put_digits(const Triple& digits, unsigned count, const Triple& ranges) {
    Uint128 number = 0;
    for (std::size_t axis = 0; axis < 3; ++axis)
      number = number * static_cast<Uint128>(ranges[axis]) + static_cast<Uint128>(digits[axis]);
    for (unsigned done = 0; done < count; done += 8)
      put(static_cast<std::uint8_t>(number >> done), std::min(count - done, 8U));
  }

  std::string finish() && {
    put(0, 7);
    return std::move(bytes_);
  }

 private:
  std::string bytes_;
  std::uint64_t word_ = 0;
  unsigned held_ = 0;
};

/// The box of whole numbers that a frame's atoms lie in.
struct Lattice {
  explicit Lattice(const XtcPacking& packing) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      corner[axis] = packing.lowest[axis];
      ranges[axis] = packing.highest[axis] - corner[axis] + 1;
      if (ranges[axis] < 1) fail_damaged("XTC", "a frame's bounds are reversed");
    }
    is_joint = std::ranges::max(ranges) <= 0xFFFFFF;
    if (!is_joint) {
      bits = bits_of(0) + bits_of(1) + bits_of(2);
      return;
    }
    for (Uint128 cells =
             static_cast<Uint128>(ranges[0] * ranges[1]) * static_cast<Uint128>(ranges[2]);
         cells > 0; cells >>= 1U)
      ++bits;
  }

  [[nodiscard]] unsigned bits_of(std::size_t axis) const {
    return std::min(static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(ranges[axis]))),
                    32U);
  }

  [[nodiscard]] Triple point_at(const BitReader& reader, std::size_t bit) const {
    Triple point = is_joint ? reader.digits_at(bit, bits, ranges) : Triple();
    for (std::size_t axis = 0; !is_joint && axis < 3; bit += bits_of(axis++))
      point[axis] = static_cast<std::int64_t>(reader.word_at(bit) >> (64 - bits_of(axis)));
    return {point[0] + corner[0], point[1] + corner[1], point[2] + corner[2]};
  }

  void put(BitWriter& writer, Triple point) const {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      point[axis] -= corner[axis];
      if (!is_joint) writer.put(static_cast<std::uint64_t>(point[axis]), bits_of(axis));
    }
    if (is_joint) writer.put_digits(point, bits, ranges);
  }

  Triple corner{};
  Triple ranges{};
  bool is_joint = false;  ///< Else each axis is stored alone.
  unsigned bits = 0;      ///< Of a whole atom.
};

/// The longest of the step's coordinates.
std::int64_t reach_between(const Triple& from, const Triple& to) {
  return std::max(
      {std::abs(to[0] - from[0]), std::abs(to[1] - from[1]), std::abs(to[2] - from[2])});
}

/// The size that saves the most bits on the steps from each atom to the next.
std::uint32_t best_step_bits(std::span<const Triple> points, unsigned whole_bits) {
  constexpr std::size_t kSamples = 512;
  std::array<std::int64_t, kStepRanges.size() + 1> counts{};
  // An odd stride that 3 and 5 do not divide meets every atom of a water.
  for (std::size_t at = 1; at < points.size(); at += points.size() / kSamples / 30 * 30 + 7) {
    const std::int64_t range = 2 * reach_between(points[at - 1], points[at]) + 1;
    ++counts[static_cast<std::size_t>(std::ranges::upper_bound(kStepRanges, range) -
                                      kStepRanges.begin())];
  }
  std::uint32_t best = kMinStepBits;
  for (std::int64_t bits = kMinStepBits, fitting = 0, most = 0;
       bits < std::min<std::int64_t>(whole_bits, 64); ++bits) {
    fitting += counts[static_cast<std::size_t>(bits - kMinStepBits)];
    if (fitting * (whole_bits - bits) <= most) continue;
    most = fitting * (whole_bits - bits);
    best = static_cast<std::uint32_t>(bits);
  }
  return best;
}

}  // namespace

void unpack_xtc(const XtcPacking& packing, std::string_view bits, const AtomIndices* wanted,
                std::span<float> positions) {
  const Lattice lattice(packing);
  const BitReader reader{bits};
  const double unit = kAngstromsInNanometre / static_cast<double>(packing.precision);
  if (std::isnan(unit) || unit <= 0 || unit > 1e20)
    fail_damaged("XTC", "a frame's precision is not positive");
  const auto give = [&](std::size_t atom, const Triple& point) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      positions[3 * atom + axis] = static_cast<float>(static_cast<double>(point[axis]) * unit);
  };
  const bool skips = wanted != nullptr && !wanted->empty() && std::ranges::is_sorted(*wanted);
  const std::size_t atoms = positions.size() / 3;
  const std::size_t end = skips ? wanted->back() + std::size_t{1} : atoms;
  const std::uint32_t* next_wanted = skips ? wanted->data() : nullptr;
  std::uint32_t step_bits = packing.step_bits;
  std::size_t bit = 0;
  for (std::size_t atom = 0, steps = 0; atom < end;) {
    // A flag says whether five bits follow, with a new count of steps and their next change in
    // size.
    const auto head = static_cast<std::uint32_t>(reader.word_at(bit + lattice.bits) >> 58U);
    const std::uint32_t has_code = head >> 5U;
    const std::uint32_t coded_steps = (head & 31U) / 3;
    steps ^=
        (steps ^ coded_steps) & (0 - std::size_t{has_code});  // A branch would be mispredicted.
    const std::size_t first_step = bit + lattice.bits + 1 + 5 * std::size_t{has_code};
    const std::size_t last = atom + steps;
    if (last >= atoms) fail_damaged("XTC", "a frame has too many atoms");
    if (step_bits - kMinStepBits >= kStepRanges.size() && steps > 0)
      fail_damaged("XTC", "a step has no such size");
    if (!skips || *next_wanted <= last) {
      std::size_t needed = skips ? 0 : steps;
      for (; skips && next_wanted != &wanted->back() + 1 && *next_wanted <= last; ++next_wanted)
        needed = std::max<std::size_t>(*next_wanted - atom, std::min<std::size_t>(steps, 1));
      // The first two are stored swapped, which suits water.
      Triple point = lattice.point_at(reader, bit);
      give(atom + std::min<std::size_t>(steps, 1), point);
      for (std::size_t step = 0; step < needed; ++step) {
        const std::int64_t range = kStepRanges[step_bits - kMinStepBits];
        const Triple change =
            reader.digits_at(first_step + step * step_bits, step_bits, {range, range, range});
        for (std::size_t axis = 0; axis < 3; ++axis) point[axis] += change[axis] - range / 2;
        give(step == 0 ? atom : atom + step + 1, point);
      }
    }
    atom = last + 1;
    bit = first_step + steps * step_bits;
    step_bits += ((head & 31U) - 3 * coded_steps - 1) * has_code;
  }
  if (bit > 8 * bits.size()) fail_damaged("XTC", "a frame's bits end too soon");
}

std::pair<XtcPacking, std::string> pack_xtc(std::span<const Vector3> points) {
  constexpr std::size_t kMaxSteps = 8;  // As GROMACS writes them.
  constexpr double kLargest = 1e6;
  XtcPacking packing{.precision = 1000};
  packing.lowest.fill(INT32_MAX);
  packing.highest.fill(INT32_MIN);
  std::vector<Triple> whole(points.size());
  for (std::size_t at = 0; at < points.size(); ++at) {
    const std::array xyz = {points[at].x, points[at].y, points[at].z};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (std::abs(xyz[axis]) > kLargest)
        fail(ErrorCode::invalid_argument, "atom {} lies too far out for XTC; write .dcd", at);
      const auto number = static_cast<std::int32_t>(
          std::rint(xyz[axis] * packing.precision / kAngstromsInNanometre));
      whole[at][axis] = number;
      packing.lowest[axis] = std::min(packing.lowest[axis], number);
      packing.highest[axis] = std::max(packing.highest[axis], number);
    }
  }
  const Lattice lattice(packing);
  packing.step_bits = best_step_bits(whole, lattice.bits);
  const std::int64_t range = kStepRanges[packing.step_bits - kMinStepBits];
  const auto is_step = [&](std::size_t from, std::size_t to) {
    return to < whole.size() && reach_between(whole[from], whole[to]) < range / 2;
  };
  BitWriter writer;
  for (std::size_t atom = 0, steps_before = SIZE_MAX; atom < whole.size();) {
    std::size_t steps = 0;
    if (is_step(atom, atom + 1)) {
      std::swap(whole[atom], whole[atom + 1]);
      while (steps < kMaxSteps && is_step(atom + steps, atom + steps + 1)) ++steps;
    }
    lattice.put(writer, whole[atom]);
    const bool has_code = std::exchange(steps_before, steps) != steps;
    writer.put(has_code ? 32 + 3 * steps + 1 : 0, has_code ? 6 : 1);
    for (++atom; steps > 0; --steps, ++atom) {
      Triple change{};
      for (std::size_t axis = 0; axis < 3; ++axis)
        change[axis] = whole[atom][axis] - whole[atom - 1][axis] + range / 2;
      writer.put_digits(change, packing.step_bits, {range, range, range});
    }
  }
  return {packing, std::move(writer).finish()};
}

}  // namespace inspan
