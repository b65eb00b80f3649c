// GROMACS's trajectories in full precision: XDR numbers, in nanometres and picoseconds.

#include "io/byte_reader.h"
#include "structure/formats/formats.h"
#include "structure/formats/packed_numbers.h"

namespace inspan {
namespace {

constexpr std::uint32_t kTrrMagic = 1993;

/// A frame may have any of a box, positions, velocities and forces.
struct TrrFrame {
  explicit TrrFrame(std::string_view rest) {
    const ByteReader file{rest, "TRR", true};
    if (!is_trr(file.slice(0, 12))) fail_damaged("TRR", "a frame's header is wrong");
    const std::size_t counts = 12 + round_up(file.number(8, 4), 4);  // After a version's text.
    const auto count = [&](std::size_t at) { return std::size_t{file.number(counts + 4 * at, 4)}; };
    const std::size_t box_bytes = count(2);
    const std::size_t tensor_bytes = count(3) + count(4);  // The virial and the pressure.
    const std::array vector_bytes = {count(7), count(8), count(9)};
    atoms = count(10);
    if (atoms == 0 || atoms > kMaxAtoms)
      fail_damaged("TRR", fmt::format("it claims {} atoms", atoms));
    width = box_bytes > 0 ? box_bytes / 9 : std::ranges::max(vector_bytes) / (3 * atoms);
    if ((width != 4 && width != 8) || box_bytes % (9 * width) != 0 ||
        (vector_bytes[0] != 0 && vector_bytes[0] != 3 * atoms * width)) {
      fail_damaged("TRR", "a frame's sizes contradict each other");
    }
    const std::size_t start = counts + 13 * std::size_t{4};
    time = big_endian_real(file.slice(start, width), width, 0);
    box = file.slice(start + 2 * width, box_bytes);
    const std::size_t vectors = start + 2 * width + box_bytes + tensor_bytes;
    positions = file.slice(vectors, vector_bytes[0]);
    bytes = file.slice(0, vectors + vector_bytes[0] + vector_bytes[1] + vector_bytes[2]).size();
  }

  std::size_t atoms = 0;
  std::size_t width = 0;  ///< The bytes of a real number.
  std::size_t bytes = 0;
  double time = 0;
  std::string_view box;
  std::string_view positions;
};

class Trr final : public Ensemble {
 public:
  Trr(std::string_view bytes, std::shared_ptr<const void> owner, Job& job)
      : owner_(std::move(owner)), atoms_(TrrFrame(bytes).atoms) {
    const std::size_t unwritten = bytes.size() - written_size(bytes);
    for (std::size_t read = 0; !bytes.empty() && is_complete; ++read) {
      if (read % 4096 == 0) job.checkpoint();
      try {
        const TrrFrame frame(bytes);
        if (frame.atoms != atoms_) fail_damaged("TRR", "its frames differ in their atoms");
        // Velocities and forces may well be zeros.
        if (!frames_.empty() &&
            frame.positions.end() > bytes.end() - std::min(unwritten, bytes.size()))
          fail_truncated("TRR");
        if (!frame.positions.empty()) frames_.push_back(frame);
        bytes.remove_prefix(frame.bytes);
      } catch (const Error&) {
        is_complete = false;
      }
    }
    if (frames_.empty())
      fail(ErrorCode::bad_input, "the TRR file has velocities or forces, but no coordinates");
    frames = frames_.size();
    is_trajectory = true;
  }

  [[nodiscard]] std::size_t atoms(std::size_t /*frame*/) const override { return atoms_; }

  [[nodiscard]] std::optional<PeriodicBox> box(std::size_t frame) const override {
    const TrrFrame& own = frames_[frame];
    if (own.box.empty()) return std::nullopt;
    return gromacs_box(own.box, own.width);
  }

  [[nodiscard]] std::optional<double> time(std::size_t frame) const override {
    return frames_[frame].time;
  }

  [[nodiscard]] Positions positions(std::size_t frame, const AtomIndices* wanted,
                                    std::vector<float>& scratch) const override {
    return big_endian_positions(frames_[frame].positions, frames_[frame].width,
                                kAngstromsInNanometre, wanted, scratch);
  }

 private:
  std::shared_ptr<const void> owner_;
  std::size_t atoms_;
  std::vector<TrrFrame> frames_;
};

}  // namespace

bool is_trr(std::string_view bytes) {
  return bytes.size() >= 4 && ByteReader{bytes, "TRR", true}.number(0, 4) == kTrrMagic;
}

std::shared_ptr<Ensemble> read_trr(std::string_view bytes, std::shared_ptr<const void> owner,
                                   Job& job) {
  return std::make_shared<Trr>(bytes, std::move(owner), job);
}

}  // namespace inspan
