#pragma once

#include <deque>
#include <vector>

#include "structure/ensemble.h"

namespace inspan {

/// An atom as a file of text gives it.
struct Site {
  Atom atom;
  Vector3 position;
  char alternate = 0;
  bool is_polymer = false;  ///< By the file's own word.
  bool has_element = false;
  // Of PDB alone.
  char column_21 = ' ';  ///< The last letter of its residue's name, or the first of its chain's.
  bool follows_ter = false;
};

/// The time in a title that GROMACS wrote, such as "Protein t= 20.00000 step= 10000".
std::optional<double> time_in_title(std::string_view title);

/// Whether a file's stated method is one of measuring, not of predicting.
bool names_experiment(std::string_view method);

/// The models of such a file.
class Models final : public Ensemble {
 public:
  /// Keeps the first of alternate locations, and finds out what each residue is.
  void add(std::vector<Site> sites, const std::optional<PeriodicBox>& box,
           std::optional<double> time = {});

  [[nodiscard]] std::size_t atoms(std::size_t frame) const override {
    return models_[frame].atoms->size();
  }
  [[nodiscard]] Positions positions(std::size_t frame, const AtomIndices* /*wanted*/,
                                    std::vector<float>& /*scratch*/) const override {
    return std::span<const float>(models_[frame].positions);
  }
  [[nodiscard]] const Topology* topology(std::size_t frame) const override {
    return models_[frame].atoms;
  }
  [[nodiscard]] std::optional<PeriodicBox> box(std::size_t frame) const override {
    return models_[frame].box;
  }
  [[nodiscard]] std::optional<double> time(std::size_t frame) const override {
    return models_[frame].time;
  }

 private:
  struct Model {
    const Topology* atoms = nullptr;
    std::vector<float> positions;
    std::optional<PeriodicBox> box;
    std::optional<double> time;
  };

  std::deque<Topology> topologies_;
  std::vector<Model> models_;
};

}  // namespace inspan
