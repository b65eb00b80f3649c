// GROMACS's compressed trajectories: XDR numbers, in nanometres.

#include <algorithm>
#include <bit>

#include "io/byte_reader.h"
#include "structure/formats/formats.h"

namespace inspan {
namespace {

__extension__ using MultiDouble = unsigned __int128;
using Triple = std::array<std::int64_t, 3>;

constexpr std::uint32_t kMagic = 1995;
constexpr std::uint32_t kMagicOfLargeFrames = 2023;  // Their byte count has 64 bits.
constexpr std::size_t kMaxPlainAtoms = 9;
constexpr std::size_t kHeaderBytes = 56;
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

class Bits {
 public:
  explicit Bits(std::string_view bytes) : bytes_(bytes) {}

  /// Up to 33, the highest first.
  std::uint64_t take(unsigned count) {
    for (; held_ < count; held_ += 8) {
      if (next_ == bytes_.size()) fail_damaged("XTC", "a frame's bits end too soon");
      word_ = word_ << 8U | static_cast<std::uint8_t>(bytes_[next_++]);
    }
    held_ -= count;
    return word_ >> held_ & ((std::uint64_t{1} << count) - 1);
  }

  /// Three numbers that are the digits of one, which comes with its lowest byte first.
  Triple take_digits(unsigned count, const Triple& ranges) {
    return count <= 32 ? digits<std::uint32_t>(count, ranges)
                       : (count <= 64 ? digits<std::uint64_t>(count, ranges)
                                      : digits<MultiDouble>(count, ranges));
  }

 private:
  template <class Number>
  Triple digits(unsigned count, const Triple& ranges) {
    Number number = 0;
    for (unsigned done = 0; done < count; done += 8)
      number |= static_cast<Number>(take(std::min(count - done, 8U))) << done;
    Triple triple{};
    for (const std::size_t axis : {2U, 1U}) {
      triple[axis] = static_cast<std::int64_t>(number % static_cast<Number>(ranges[axis]));
      number /= static_cast<Number>(ranges[axis]);
    }
    triple[0] = static_cast<std::uint32_t>(number);
    return triple;
  }

  std::string_view bytes_;
  std::size_t next_ = 0;
  std::uint64_t word_ = 0;
  unsigned held_ = 0;
};

/// The box of whole numbers that a frame's atoms lie in.
struct Lattice {
  explicit Lattice(const ByteReader& frame) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      corner[axis] = static_cast<std::int32_t>(frame.number(kHeaderBytes + 4 + 4 * axis, 4));
      ranges[axis] = static_cast<std::int32_t>(frame.number(kHeaderBytes + 16 + 4 * axis, 4)) -
                     corner[axis] + 1;
      if (ranges[axis] < 1) fail_damaged("XTC", "a frame's bounds are reversed");
    }
    if (std::ranges::max(ranges) > 0xFFFFFF) return;
    for (MultiDouble cells =
             static_cast<MultiDouble>(ranges[0] * ranges[1]) * static_cast<MultiDouble>(ranges[2]);
         cells > 0; cells >>= 1U)
      ++joint_bits;
  }

  Triple take_point(Bits& bits) const {
    Triple point = joint_bits > 0 ? bits.take_digits(joint_bits, ranges) : Triple();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto own_bits =
          static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(ranges[axis])));
      point[axis] +=
          corner[axis] +
          (joint_bits > 0 ? 0 : static_cast<std::int64_t>(bits.take(std::min(own_bits, 32U))));
    }
    return point;
  }

  Triple corner{};
  Triple ranges{};
  unsigned joint_bits = 0;  ///< 0 if each axis is stored alone.
};

/// Each atom is given whole, or as a short step from the one before.
void unpack(const ByteReader& frame, Bits bits, std::span<float> positions) {
  const Lattice lattice(frame);
  const double unit = 10 / static_cast<double>(frame.real(kHeaderBytes));
  if (std::isnan(unit) || unit <= 0 || unit > 1e20)
    fail_damaged("XTC", "a frame's precision is not positive");
  std::uint32_t step_bits = frame.number(kHeaderBytes + 28, 4);
  std::size_t done = 0;
  const auto give = [&](const Triple& point) {
    if (done == positions.size()) fail_damaged("XTC", "a frame has too many atoms");
    for (const std::int64_t number : point)
      positions[done++] = static_cast<float>(static_cast<double>(number) * unit);
  };
  for (std::uint64_t steps = 0; done < positions.size();) {
    const Triple whole = lattice.take_point(bits);
    std::uint32_t next_bits = step_bits;
    if (bits.take(1) != 0) {
      const std::uint64_t code = bits.take(5);
      steps = code / 3;
      next_bits += static_cast<std::uint32_t>(code % 3) - 1;
    }
    if (steps == 0) give(whole);
    Triple point = whole;
    for (std::uint64_t step = 0; step < steps; ++step) {
      if (step_bits - kMinStepBits >= kStepRanges.size())
        fail_damaged("XTC", "a step has no such size");
      const std::int64_t range = kStepRanges[step_bits - kMinStepBits];
      const Triple change = bits.take_digits(step_bits, {range, range, range});
      for (std::size_t axis = 0; axis < 3; ++axis) point[axis] += change[axis] - range / 2;
      give(point);
      if (step == 0) give(whole);  // The first two are stored swapped, which suits water.
    }
    step_bits = next_bits;
  }
}

class Xtc final : public Ensemble {
 public:
  Xtc(std::string_view bytes, std::shared_ptr<const void> owner, Job& job)
      : owner_(std::move(owner)), atoms_(reader(bytes).number(4, 4)) {
    if (atoms_ == 0 || atoms_ > kMaxAtoms)
      fail_damaged("XTC", fmt::format("it claims {} atoms", atoms_));
    while (!bytes.empty() && is_complete) {
      if (frames_.size() % 4096 == 0) job.checkpoint();
      try {
        frames_.push_back(first_frame_of(reader(bytes)));
        bytes.remove_prefix(frames_.back().all.size());
      } catch (const Error&) {
        if (frames_.empty()) throw;
        is_complete = false;
      }
    }
    frames = frames_.size();
    is_trajectory = true;
  }

  [[nodiscard]] std::size_t atoms(std::size_t /*frame*/) const override { return atoms_; }

  [[nodiscard]] std::optional<PeriodicBox> box(std::size_t frame) const override {
    const ByteReader own = reader(frames_[frame].all);
    const auto vector = [&](std::size_t at) {
      return Vector3{own.real(at), own.real(at + 4), own.real(at + 8)} * 10;
    };
    return PeriodicBox::of_vectors({vector(16), vector(28), vector(40)});
  }

  [[nodiscard]] Positions positions(std::size_t frame, std::vector<float>& scratch) const override {
    const ByteReader own = reader(frames_[frame].all);
    scratch.resize(3 * atoms_);
    for (std::size_t at = 0; atoms_ <= kMaxPlainAtoms && at < scratch.size(); ++at) {
      scratch[at] = 10 * own.real(kHeaderBytes + 4 * at);
    }
    try {
      if (atoms_ > kMaxPlainAtoms) unpack(own, Bits(frames_[frame].packed), scratch);
    } catch (const Error& error) {
      fail(error.code(), "{}, frame {}: {}", name, frame, error.what());
    }
    return std::span<const float>(scratch);
  }

 private:
  struct Frame {
    std::string_view all;
    std::string_view packed;
  };

  static ByteReader reader(std::string_view bytes) { return {bytes, "XTC", true}; }

  [[nodiscard]] Frame first_frame_of(const ByteReader& rest) const {
    if (!is_xtc(rest.slice(0, kHeaderBytes)) || rest.number(4, 4) != atoms_)
      fail_damaged("XTC", "a frame's header is wrong");
    if (atoms_ <= kMaxPlainAtoms) return {rest.slice(0, kHeaderBytes + 12 * atoms_), {}};
    const bool is_large = rest.number(0, 4) == kMagicOfLargeFrames;
    const std::size_t start = kHeaderBytes + (is_large ? 40 : 36);
    const std::size_t high = is_large ? rest.number(start - 8, 4) : 0;
    const std::string_view packed = rest.slice(start, high << 32U | rest.number(start - 4, 4));
    if (packed.size() < atoms_ / 4) fail_damaged("XTC", "a frame is too short for its atoms");
    return {rest.slice(0, start + round_up(packed.size(), 4)), packed};
  }

  std::shared_ptr<const void> owner_;
  std::size_t atoms_;
  std::vector<Frame> frames_;
};

}  // namespace

bool is_xtc(std::string_view bytes) {
  if (bytes.size() < 4) return false;
  const std::uint32_t magic = ByteReader{bytes, "XTC", true}.number(0, 4);
  return magic == kMagic || magic == kMagicOfLargeFrames;
}

std::shared_ptr<Ensemble> read_xtc(std::string_view bytes, std::shared_ptr<const void> owner,
                                   Job& job) {
  return std::make_shared<Xtc>(bytes, std::move(owner), job);
}

}  // namespace inspan
