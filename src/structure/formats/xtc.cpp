// GROMACS's compressed trajectories: XDR numbers, in nanometres.

#include <algorithm>
#include <bit>

#include "io/byte_reader.h"
#include "structure/formats/formats.h"
#include "structure/formats/packed_numbers.h"
#include "structure/formats/xtc_bits.h"

namespace inspan {
namespace {

constexpr std::uint32_t kMagic = 1995;
constexpr std::uint32_t kMagicOfLargeFrames = 2023;  // Their byte count has 64 bits.
constexpr std::size_t kMaxPlainAtoms = 9;
constexpr std::size_t kHeaderBytes = 56;

class Xtc final : public Ensemble {
 public:
  Xtc(std::string_view bytes, std::shared_ptr<const void> owner, Job& job)
      : owner_(std::move(owner)), atoms_(reader(bytes).number(4, 4)) {
    if (atoms_ == 0 || atoms_ > kMaxAtoms)
      fail_damaged("XTC", fmt::format("it claims {} atoms", atoms_));
    // A few atoms are not packed, and may well be zeros.
    const std::size_t size = atoms_ > kMaxPlainAtoms ? written_size(bytes) : bytes.size();
    const bool is_all_written = size == bytes.size();
    bytes = bytes.substr(0, size);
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
    is_complete = is_complete && is_all_written;
    frames = frames_.size();
    is_trajectory = true;
    is_superposed = frames_[0].packed.ends_with(kSuperposedTitle);
  }

  [[nodiscard]] std::size_t atoms(std::size_t /*frame*/) const override { return atoms_; }

  [[nodiscard]] std::optional<PeriodicBox> box(std::size_t frame) const override {
    return gromacs_box(frames_[frame].all.substr(16), 4);
  }

  [[nodiscard]] std::optional<double> time(std::size_t frame) const override {
    return reader(frames_[frame].all).real(12);
  }

  [[nodiscard]] Positions positions(std::size_t frame, const AtomIndices* wanted,
                                    std::vector<float>& scratch) const override {
    const ByteReader own = reader(frames_[frame].all);
    if (atoms_ <= kMaxPlainAtoms) {
      return big_endian_positions(own.bytes.substr(kHeaderBytes), 4, kAngstromsInNanometre, wanted,
                                  scratch);
    }
    XtcPacking packing{.precision = own.real(kHeaderBytes),
                       .step_bits = own.number(kHeaderBytes + 28, 4)};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      packing.lowest[axis] = static_cast<std::int32_t>(own.number(kHeaderBytes + 4 + 4 * axis, 4));
      packing.highest[axis] =
          static_cast<std::int32_t>(own.number(kHeaderBytes + 16 + 4 * axis, 4));
    }
    scratch.resize(3 * atoms_);
    try {
      unpack_xtc(packing, frames_[frame].packed, wanted, scratch);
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

std::string encode_xtc_frame(const Ensemble& ensemble, std::size_t frame,
                             std::span<const Vector3> points) {
  std::string bytes;
  const auto put = [&](std::size_t number) { append_big_endian(bytes, number, 4); };
  const auto put_real = [&](double real) {
    put(std::bit_cast<std::uint32_t>(static_cast<float>(real)));
  };
  const auto put_points = [&](std::span<const Vector3> some) {
    for (const auto& [x, y, z] : some) {
      for (const double length : {x, y, z}) put_real(length / kAngstromsInNanometre);
    }
  };
  const std::optional<PeriodicBox> box = ensemble.box(frame);
  for (const std::size_t number : {std::size_t{kMagic}, points.size(), ensemble.number(frame)})
    put(number);
  put_real(ensemble.time(frame).value_or(static_cast<double>(ensemble.number(frame))));
  put_points(box ? box->vectors() : Matrix3());
  put(points.size());
  if (points.size() <= kMaxPlainAtoms) {
    put_points(points);
    return bytes;
  }
  auto [packing, bits] = pack_xtc(points);
  // XTC has no title, but readers stop at the last atom. Their buffers take 14.4 bytes an atom.
  if (frame == 0 && ensemble.is_superposed && box &&
      bits.size() + kSuperposedTitle.size() <= 13 * points.size())
    bits += kSuperposedTitle;
  put_real(packing.precision);
  for (const auto& corner : {packing.lowest, packing.highest}) {
    for (const std::int32_t number : corner) put(static_cast<std::uint32_t>(number));
  }
  put(packing.step_bits);
  put(bits.size());
  bits.resize(round_up(bits.size(), 4));
  return bytes + bits;
}

}  // namespace inspan
