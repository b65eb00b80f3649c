#include "structure/topologies.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/fail.h"
#include "core/text.h"
#include "structure/selection.h"

namespace inspan {
namespace {

class Renamed final : public EnsembleView {
 public:
  Renamed(EnsemblePtr base, std::shared_ptr<const Topology> atoms)
      : EnsembleView(std::move(base)), atoms_(std::move(atoms)) {}

  [[nodiscard]] const Topology* topology(std::size_t /*frame*/) const override {
    return atoms_.get();
  }

 private:
  std::shared_ptr<const Topology> atoms_;
};

EnsemblePtr renamed_by_part(const EnsemblePtr& ensemble, const Topology& all,
                            const AtomIndices& part) {
  Topology atoms;
  atoms.reserve(part.size());
  for (const std::uint32_t atom : part) atoms.push_back(all[atom]);
  return std::make_shared<Renamed>(ensemble, std::make_shared<Topology>(std::move(atoms)));
}

/// What people keep of a trajectory, as GROMACS's groups and cpptraj's strip give it.
std::set<AtomIndices> usual_parts(const Topology& atoms, std::size_t count) {
  using AtomTest = std::function<bool(const Atom&)>;
  std::vector<std::size_t> sizes(atoms.back().residue + std::size_t{1});
  for (const Atom& atom : atoms) ++sizes[atom.residue];
  const AtomTest uncapped = [](const Atom& atom) { return atom.kind == Atom::Kind::protein; };
  const AtomTest protein = [](const Atom& atom) {
    static const std::set<std::string> caps = {"ACE", "NME", "NMA", "NAC", "NH2", "NHE"};
    return atom.kind == Atom::Kind::protein || caps.contains(atom.residue_name);
  };
  const AtomTest nucleic = [](const Atom& atom) { return atom.kind == Atom::Kind::nucleic; };
  const AtomTest polymer = [&](const Atom& atom) { return protein(atom) || nucleic(atom); };
  const AtomTest not_water = [](const Atom& atom) { return atom.kind != Atom::Kind::water; };
  const AtomTest solute = [&](const Atom& atom) {
    return polymer(atom) || (not_water(atom) && sizes[atom.residue] > 1);
  };
  const auto named = [&](std::set<std::string> names) -> AtomTest {
    return [&, names = std::move(names)](const Atom& atom) {
      return protein(atom) && names.contains(atom.name);
    };
  };
  std::set<AtomIndices> parts;
  for (const AtomTest& test :
       {protein, uncapped, nucleic, polymer, solute, not_water, named({"CA"}),
        named({"N", "CA", "C"}), named({"N", "CA", "C", "O"})}) {
    for (const bool keeps_hydrogens : {true, false}) {
      AtomIndices part;
      for (std::uint32_t at = 0; at < atoms.size() && part.size() <= count; ++at) {
        if ((keeps_hydrogens || atoms[at].element != "H") && test(atoms[at])) part.push_back(at);
      }
      if (part.size() == count) parts.insert(std::move(part));
    }
  }
  return parts;
}

/// Across the box, where that is shorter.
double length_in(const std::optional<PeriodicBox>& box, const Vector3& step) {
  return box ? std::min(length(step), box->shortest(step)) : length(step);
}

/// Whether the C-alphas or sugars of the first frame lie as they do in chains, which tells a part
/// that fits from one that only has the right count.
bool forms_chains(const Ensemble& ensemble) {
  const Topology& atoms = *ensemble.topology(0);
  const std::vector<Vector3> points = ensemble.points(0);
  const std::optional<PeriodicBox> box = ensemble.box(0);
  std::size_t steps = 0;
  std::size_t right = 0;
  for (std::size_t at = 0, before = SIZE_MAX; at < atoms.size(); ++at) {
    const bool is_sugar = atoms[at].kind == Atom::Kind::nucleic && atoms[at].name == "C4'";
    if (!atoms[at].is_alpha_carbon() && !is_sugar) continue;
    if (before != SIZE_MAX && atoms[before].chain == atoms[at].chain) {
      const double distance = length_in(box, points[at] - points[before]);
      ++steps;
      right += (is_sugar ? distance > 4.5 && distance < 7.5 : distance > 2.7 && distance < 4.3)
                   ? 1U
                   : 0U;
    }
    before = at;
  }
  return 10 * right >= 9 * steps;
}

/// In the first frame, for each residue that has both: the lengths of N-CA and CA-C, in order.
std::vector<std::pair<double, double>> backbone_bonds(const Ensemble& ensemble) {
  const Topology& atoms = *ensemble.topology(0);
  AtomIndices backbone;
  for (std::uint32_t at = 0; at < atoms.size(); ++at) {
    const std::string& name = atoms[at].name;
    if (atoms[at].kind == Atom::Kind::protein && (name == "N" || name == "CA" || name == "C"))
      backbone.push_back(at);
  }
  std::vector<float> scratch;
  const Positions positions = ensemble.positions(0, &backbone, scratch);
  const std::optional<PeriodicBox> box = ensemble.box(0);
  const auto bond = [&](std::size_t one, std::size_t other) {
    const Vector3 step = std::visit(
        [&](auto xyz) { return point_at(xyz.data(), one) - point_at(xyz.data(), other); },
        positions);
    return length_in(box, step);
  };
  std::vector<std::pair<double, double>> bonds;
  for (std::span rest(backbone); rest.size() >= 3; rest = rest.subspan(1)) {
    if (atoms[rest[0]].residue != atoms[rest[2]].residue) continue;
    std::array own = {rest[0], rest[1], rest[2]};
    std::ranges::sort(own, {}, [&](std::uint32_t at) { return atoms[at].name; });  // C, CA, N.
    bonds.emplace_back(std::minmax({bond(own[0], own[1]), bond(own[1], own[2])}));
  }
  return bonds;
}

void require_equal_frames(const Ensemble& ensemble) {
  for (std::size_t frame = 1; frame < ensemble.frames; ++frame) {
    if (ensemble.atoms(frame) == ensemble.atoms(0)) continue;
    fail(ErrorCode::bad_input, "one topology cannot name the models of {}, of {} and {} atoms",
         ensemble.name, ensemble.atoms(0), ensemble.atoms(frame));
  }
}

}  // namespace

EnsemblePtr with_topology_if_it_fits(const EnsemblePtr& ensemble, const EnsemblePtr& named) {
  require_equal_frames(*ensemble);
  const Topology& all = *named->topology(0);
  if (all.size() == ensemble->atoms(0))
    return std::make_shared<Renamed>(ensemble, std::shared_ptr<const Topology>(named, &all));
  std::vector<EnsemblePtr> fitting;
  for (const AtomIndices& part : usual_parts(all, ensemble->atoms(0))) {
    EnsemblePtr renamed = renamed_by_part(ensemble, all, part);
    if (forms_chains(*renamed)) fitting.push_back(std::move(renamed));
  }
  return fitting.size() == 1 ? fitting[0] : nullptr;
}

void check_order_of_atoms(const Ensemble& ensemble, const Ensemble& named, Job& job) {
  std::size_t usual = 0;
  std::size_t torn = 0;  // Short bonds prove nothing: an average structure has them.
  const std::vector<std::pair<double, double>> bonds = backbone_bonds(ensemble);
  for (const auto& [shorter, longer] : bonds) {
    usual += shorter > 1.35 && longer < 1.65 ? 1U : 0U;
    torn += longer > 2.1 ? 1U : 0U;
  }
  if (torn < 2 || 200 * torn < bonds.size()) return;
  const std::string finding = fmt::format(
      "with the names of {}, {} of the {} residues of {} have their N, CA and C too far apart",
      named.name, torn, bonds.size(), ensemble.name);
  if (2 * usual > bonds.size()) {
    fail(ErrorCode::bad_input,
         "{}; give the topology that the run was made with, or set subset to insist on this one",
         finding);
  }
  if (2 * torn > bonds.size()) job.warn(finding + "; its atoms may be in another order");
}

EnsemblePtr with_topology(const EnsemblePtr& ensemble, const EnsemblePtr& named,
                          const std::optional<std::string>& subset) {
  if (named->topology(0) == nullptr) {
    fail(ErrorCode::invalid_argument,
         "the topology {} names no atoms; give a PDB, mmCIF, GRO, PSF or prmtop file", named->name);
  }
  if (subset) {
    require_equal_frames(*ensemble);
    const AtomIndices part = Selection(*subset).in(*named, 0);
    if (part.size() == ensemble->atoms(0))
      return renamed_by_part(ensemble, *named->topology(0), part);
    fail(ErrorCode::bad_input, "the subset {} is {} atoms of the topology {}, and {} has {}",
         quote(*subset), part.size(), named->name, ensemble->name, ensemble->atoms(0));
  }
  if (EnsemblePtr renamed = with_topology_if_it_fits(ensemble, named)) return renamed;
  fail(ErrorCode::bad_input, "the topology {} has {} atoms, and {} has {}{}", named->name,
       named->atoms(0), ensemble->name, ensemble->atoms(0),
       named->atoms(0) < ensemble->atoms(0)
           ? ""
           : ", which are not its protein, its solute or the like; subset selects them");
}

}  // namespace inspan
