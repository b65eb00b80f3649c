#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/job.h"
#include "inspan/search.h"
#include "structure/geometry.h"
#include "structure/periodic_box.h"

namespace inspan {

constexpr double kLargestCoordinate = 1e9;  // Angstroms.
constexpr std::size_t kMaxAtoms = 50'000'000;

/// In the files that inspan writes of such frames.
constexpr std::string_view kSuperposedTitle = "Superposed by inspan";

struct Atom {
  enum class Kind : std::uint8_t { other, protein, nucleic, water };

  std::string name;
  std::string residue_name;
  std::string chain;
  std::string segment{};
  std::string element;  ///< In capitals.
  std::int32_t residue_number = 0;
  std::uint32_t residue = 0;  ///< Counts the frame's residues from 0.
  char insertion = ' ';
  char letter = 'X';  ///< Of an amino acid.
  Kind kind = Kind::other;
  bool is_hetero = false;
  float occupancy = 1;
  float b_factor = 0;

  [[nodiscard]] bool is_polymer() const { return kind == Kind::protein || kind == Kind::nucleic; }
  [[nodiscard]] bool is_alpha_carbon() const { return kind == Kind::protein && name == "CA"; }
};

using Topology = std::vector<Atom>;
using AtomIndices = std::vector<std::uint32_t>;
/// x, y and z of each atom in turn.
using Positions = std::variant<std::span<const float>, std::span<const double>>;

/// An opened structure. Any thread may read it.
class Ensemble {
 public:
  Ensemble() = default;
  Ensemble(const Ensemble&) = delete;
  Ensemble& operator=(const Ensemble&) = delete;
  virtual ~Ensemble() = default;

  [[nodiscard]] virtual std::size_t atoms(std::size_t frame) const = 0;
  /// Of all atoms, but only the `wanted` ones need be right, unless that is null. They may lie in
  /// `scratch`.
  [[nodiscard]] virtual Positions positions(std::size_t frame, const AtomIndices* wanted,
                                            std::vector<float>& scratch) const = 0;
  /// Null if the atoms have no names. Frames with the same atoms give the same pointer.
  [[nodiscard]] virtual const Topology* topology(std::size_t /*frame*/) const { return nullptr; }
  /// A simulation's; never a crystal's cell.
  [[nodiscard]] virtual std::optional<PeriodicBox> box(std::size_t /*frame*/) const {
    return std::nullopt;
  }

  /// In picoseconds.
  [[nodiscard]] virtual std::optional<double> time(std::size_t /*frame*/) const {
    return std::nullopt;
  }
  /// What the user calls a frame: its place before any were left out.
  [[nodiscard]] virtual std::size_t number(std::size_t frame) const { return frame; }

  /// All the atoms if `chosen` is null. Throws unless they are numbers within the limit.
  [[nodiscard]] std::vector<Vector3> points(std::size_t frame,
                                            const AtomIndices* chosen = nullptr) const;

  std::string name;            ///< For messages.
  std::size_t frames = 0;      ///< 0 for a file of names alone, whose frame 0 has no positions.
  bool is_trajectory = false;  ///< So atoms without names cannot be taken for C-alphas.
  bool is_superposed =
      false;  ///< So its molecules are whole, and its boxes no longer lie as its atoms do.
  bool is_complete = true;       ///< False if the file is cut short.
  bool is_experimental = false;  ///< By the file's own word, so its B-factors are no pLDDT.
};

using EnsemblePtr = std::shared_ptr<const Ensemble>;

/// Another ensemble's frames. What derives from it changes some part of them.
class EnsembleView : public Ensemble {
 public:
  explicit EnsembleView(EnsemblePtr base);

  [[nodiscard]] std::size_t atoms(std::size_t frame) const override {
    return base_->atoms(in_base(frame));
  }
  [[nodiscard]] Positions positions(std::size_t frame, const AtomIndices* wanted,
                                    std::vector<float>& scratch) const override {
    return base_->positions(in_base(frame), wanted, scratch);
  }
  [[nodiscard]] const Topology* topology(std::size_t frame) const override {
    return base_->topology(in_base(frame));
  }
  [[nodiscard]] std::optional<PeriodicBox> box(std::size_t frame) const override {
    return base_->box(in_base(frame));
  }
  [[nodiscard]] std::optional<double> time(std::size_t frame) const override {
    return base_->time(in_base(frame));
  }
  [[nodiscard]] std::size_t number(std::size_t frame) const override {
    return base_->number(in_base(frame));
  }

 protected:
  [[nodiscard]] virtual std::size_t in_base(std::size_t frame) const { return frame; }

  EnsemblePtr base_;
};

class StructureSource {
 public:
  explicit StructureSource(std::string file) : file_name(std::move(file)) {}
  StructureSource(const StructureSource&) = delete;
  StructureSource& operator=(const StructureSource&) = delete;
  virtual ~StructureSource() = default;

  /// Frames after the first `max_frames` may be left out. With 0, a file of names alone will do.
  /// Errors begin with the name.
  [[nodiscard]] virtual EnsemblePtr open(Job& job, std::size_t max_frames = SIZE_MAX) const = 0;
  /// If it is a folder: the files in it and below it, in the order of their paths.
  [[nodiscard]] virtual std::optional<std::vector<Structure>> members(Job& /*job*/) const {
    return std::nullopt;
  }
  /// If it is an index of chains, or a folder of an index's shards.
  [[nodiscard]] virtual std::optional<StructureIndex> index() const { return std::nullopt; }

  std::string file_name;  ///< As it was given; empty for an array.
  bool is_file = false;   ///< On this machine.
};

std::shared_ptr<Ensemble> ensemble_of_array(const Array& positions, std::string name);
Structure structure_of(EnsemblePtr ensemble);
/// For an input that may be an index.
Structure structure_of(StructureIndex index);

/// Those frames, in that order.
EnsemblePtr with_frames(const EnsemblePtr& ensemble, std::vector<std::size_t> chosen);
/// A frame for each motion, from the first on.
EnsemblePtr moved(const EnsemblePtr& ensemble, std::vector<RigidTransform> motions);

/// To so many significant decimal digits.
double rounded(double number, int digits);
/// A frame's time as a table has it: 0.3, where the file has the nearest float32.
std::optional<double> decimal_time(const Ensemble& ensemble, std::size_t frame);

/// As Structure::to_array gives it.
Array array_of(const Ensemble& ensemble, std::string_view selection, Job& job);

}  // namespace inspan
