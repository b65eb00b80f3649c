// The trajectories of CHARMM, NAMD, OpenMM and others: Fortran records, in angstroms.

#include <algorithm>
#include <bit>
#include <numbers>

#include "io/byte_reader.h"
#include "structure/formats/formats.h"
#include "structure/formats/packed_numbers.h"

namespace inspan {
namespace {

constexpr std::size_t kCellBytes = 48;

class Dcd final : public Ensemble {
 public:
  Dcd(std::string_view bytes, std::shared_ptr<const void> owner)
      : owner_(std::move(owner)),
        file_{bytes, "DCD", bytes[0] == 0},
        marker_bytes_(bytes.find("CORD")) {
    const std::size_t controls = marker_bytes_ + 4;
    const auto control = [&](std::size_t at) { return file_.number(controls + 4 * at, 4); };
    const bool is_charmm = control(19) != 0;
    has_cell_ = is_charmm && control(10) != 0;
    axes_ = is_charmm && control(11) == 1 ? 4 : 3;
    const std::size_t fixed_atoms = control(8);
    const double step = is_charmm ? std::bit_cast<float>(control(9))
                                  : std::bit_cast<double>(file_.wide_number(controls + 36));
    // Programs that convert a trajectory write a step of 1 as a placeholder.
    if (step > 0 && step < 1e12 && step != 1 && control(2) > 0) {
      // The conversion to float32 has spoilt the later digits of a round number.
      const double round = rounded(step * kPicosecondsInAkma, 6);
      first_time_ = control(1) * round;
      interval_ = control(2) * round;
    }

    take_record(start_, 84);
    read_title();
    atoms_ = file_.number(take_record(start_, 4), 4);
    if (atoms_ <= fixed_atoms || atoms_ > kMaxAtoms)
      fail_damaged("DCD", fmt::format("it claims {} atoms", atoms_));
    if (fixed_atoms > 0) read_free_atoms(atoms_ - fixed_atoms);

    // The header's count of frames is often stale.
    first_bytes_ = frame_bytes(atoms_);
    later_bytes_ = frame_bytes(atoms_ - fixed_atoms);
    const std::size_t second = start_ + file_.slice(start_, first_bytes_).size();
    frames = 1 + (std::max(written_size(bytes), second) - second) / later_bytes_;
    is_complete = start_of(frames) == bytes.size();
    is_trajectory = true;
  }

  [[nodiscard]] std::size_t atoms(std::size_t /*frame*/) const override { return atoms_; }

  /// The record has a, gamma, b, beta, alpha and c. NAMD writes the angles as cosines and others in
  /// degrees, and CHARMM writes the lower half of a symmetric matrix of the vectors instead.
  [[nodiscard]] std::optional<PeriodicBox> box(std::size_t frame) const override {
    if (!has_cell_) return std::nullopt;
    const auto number = [&](std::size_t at) {
      return std::bit_cast<double>(file_.wide_number(start_of(frame) + marker_bytes_ + 8 * at));
    };
    std::array<double, 6> cell = {number(0), number(2), number(5), number(4), number(3), number(1)};
    const std::span angles = std::span(cell).last(3);
    if (std::ranges::all_of(angles, [](double angle) { return std::abs(angle) <= 1; })) {
      for (double& angle : angles) angle = 90 - std::asin(angle) * 180 / std::numbers::pi;
    }
    if (std::ranges::all_of(angles, [](double angle) { return angle >= 30 && angle <= 150; }))
      return PeriodicBox::of_cell(cell);
    return PeriodicBox::of_vectors({{{number(0), number(1), number(3)},
                                     {number(1), number(2), number(4)},
                                     {number(3), number(4), number(5)}}});
  }

  [[nodiscard]] std::optional<double> time(std::size_t frame) const override {
    if (interval_ == 0) return std::nullopt;
    return first_time_ + interval_ * static_cast<double>(frame);
  }

  [[nodiscard]] Positions positions(std::size_t frame, const AtomIndices* wanted,
                                    std::vector<float>& scratch) const override {
    scratch.resize(3 * atoms_);
    try {
      if (frame > 0 && !free_atoms_.empty()) read_frame(0, wanted, scratch);
      read_frame(frame, wanted, scratch);
    } catch (const Error& error) {
      fail(error.code(), "{}, frame {}: {}", name, frame, error.what());
    }
    return std::span<const float>(scratch);
  }

 private:
  [[nodiscard]] std::size_t marker_at(std::size_t offset) const {
    return marker_bytes_ == 4 ? file_.number(offset, 4) : file_.wide_number(offset);
  }

  /// Moves past a record of this size, and gives the offset of its contents.
  std::size_t take_record(std::size_t& offset, std::size_t size) const {
    const std::size_t contents = offset + marker_bytes_;
    if (marker_at(offset) != size ||
        marker_at(contents + file_.slice(contents, size).size()) != size) {
      fail_damaged("DCD", "a record has the wrong length");
    }
    offset = contents + size + marker_bytes_;
    return contents;
  }

  /// Some writers state a wrong length for it, and others a wrong count of its lines.
  void read_title() {
    const std::size_t first = start_ + marker_bytes_;
    const std::size_t stated = marker_at(start_);
    const std::size_t rest = file_.bytes.size() - first;
    const bool is_as_stated =
        stated < rest && stated + marker_bytes_ <= rest && marker_at(first + stated) == stated;
    const std::size_t size = is_as_stated ? stated : 4 + 80 * std::size_t{file_.number(first, 4)};
    is_superposed = file_.slice(first, size).find(kSuperposedTitle) != std::string_view::npos;
    start_ = first + size + marker_bytes_;
  }

  void read_free_atoms(std::size_t count) {
    const std::size_t list = take_record(start_, 4 * count);
    for (std::size_t at = 0; at < count; ++at) {
      free_atoms_.push_back(file_.number(list + 4 * at, 4) - 1);
      if (free_atoms_.back() >= atoms_) fail_damaged("DCD", "a free atom does not exist");
    }
  }

  [[nodiscard]] std::size_t frame_bytes(std::size_t atoms) const {
    return (has_cell_ ? kCellBytes + 2 * marker_bytes_ : 0) +
           axes_ * (4 * atoms + 2 * marker_bytes_);
  }

  [[nodiscard]] std::size_t start_of(std::size_t frame) const {
    return frame == 0 ? start_ : start_ + first_bytes_ + (frame - 1) * later_bytes_;
  }

  /// Later frames leave out the fixed atoms.
  void read_frame(std::size_t frame, const AtomIndices* wanted,
                  std::vector<float>& positions) const {
    const bool is_whole = frame == 0 || free_atoms_.empty();
    const std::size_t count = is_whole ? atoms_ : free_atoms_.size();
    std::size_t offset = start_of(frame);
    if (has_cell_) take_record(offset, kCellBytes);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const char* numbers = &file_.bytes[take_record(offset, 4 * count)];
      for_each_atom(is_whole ? wanted : nullptr, count, [&](std::size_t at) {
        positions[3 * (is_whole ? at : free_atoms_[at]) + axis] =
            real_at<float>(numbers + 4 * at, file_.is_big_endian);
      });
    }
  }

  std::shared_ptr<const void> owner_;
  ByteReader file_;
  std::size_t marker_bytes_;
  bool has_cell_ = false;
  std::size_t axes_ = 3;
  std::size_t atoms_ = 0;
  AtomIndices free_atoms_;  // Empty if none is fixed.
  std::size_t start_ = 0;
  std::size_t first_bytes_ = 0;
  std::size_t later_bytes_ = 0;
  double first_time_ = 0;
  double interval_ = 0;  // 0 if the file has no times.
};

}  // namespace

bool is_dcd(std::string_view bytes) {
  const std::size_t name = bytes.substr(0, 12).find("CORD");
  return (name == 4 || name == 8) && bytes[1] == 0;
}

std::shared_ptr<Ensemble> read_dcd(std::string_view bytes, std::shared_ptr<const void> owner) {
  return std::make_shared<Dcd>(bytes, std::move(owner));
}

}  // namespace inspan
