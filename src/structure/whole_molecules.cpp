#include "structure/whole_molecules.h"

#include <algorithm>
#include <map>

namespace inspan {

namespace {

// Angstroms.
constexpr double kLongestLink = 9;  // From an atom to its residue's anchor, or to the next anchor.
constexpr double kLongestChainStep = 4.5;  // Between C-alphas.
constexpr double kContact = 8;             // Between anchors.
/// Of the box's width. A molecule whose centre is so near to the largest one's is surely in place.
constexpr double kSurelyNearest = 0.3;
constexpr std::size_t kSamples = 24;  // Of a body's anchors, to find its nearest image.
constexpr std::size_t kEarlierAtomsTried = 256;

struct Link {
  std::uint32_t atom = 0;
  std::uint32_t parent = 0;  // It comes earlier, or is the atom itself.
};

struct Molecule {
  std::vector<Link> links{};
  AtomIndices anchors{};  // One for each residue of a polymer; else every atom.
  Atom::Kind kind = Atom::Kind::other;

  [[nodiscard]] bool is_polymer() const {
    return kind == Atom::Kind::protein || kind == Atom::Kind::nucleic;
  }
};

/// Tells molecules and bonds from the distances in one frame. The largest polymer comes first.
class MoleculeFinder {
 public:
  MoleculeFinder(std::span<const float> xyz, const PeriodicBox& box, std::vector<bool> is_needed)
      : xyz_(xyz), box_(box), is_needed_(std::move(is_needed)) {}

  std::vector<Molecule> in(const Topology* atoms) && {
    const auto count = static_cast<std::uint32_t>(is_needed_.size());
    for (std::uint32_t first = 0, end = 1; first < count; first = end++) {
      // Without names, a molecule is a run of atoms that lie near each other.
      while (end < count && (atoms != nullptr ? (*atoms)[end].residue == (*atoms)[first].residue
                                              : apart(end - 1, end) < kLongestLink))
        ++end;
      if (atoms == nullptr) {
        add_run(first, end);
      } else if ((*atoms)[first].is_polymer()) {
        add_to_chain(*atoms, first, end);
      } else if (std::find(is_needed_.begin() + first, is_needed_.begin() + end, true) !=
                 is_needed_.begin() + end) {
        add_residue((*atoms)[first].kind, first, end);
      }
    }
    std::ranges::stable_sort(molecules_, std::greater(), [](const Molecule& one) {
      return one.is_polymer() ? one.anchors.size() : 0;
    });
    return std::move(molecules_);
  }

 private:
  [[nodiscard]] double apart(std::size_t one, std::size_t other) const {
    return box_.shortest(point_at(xyz_.data(), one) - point_at(xyz_.data(), other));
  }

  void add_run(std::uint32_t first, std::uint32_t end) {
    constexpr std::uint32_t kAtomsInResidue = 8;
    constexpr std::uint32_t kLargestSolvent = 64;
    Molecule& molecule = molecules_.emplace_back(
        Molecule{.kind = end - first > kLargestSolvent ? Atom::Kind::protein : Atom::Kind::water});
    for (std::uint32_t at = first; at < end; ++at) {
      molecule.links.push_back({at, at == first ? at : at - 1});
      if ((at - first) % kAtomsInResidue == 0) molecule.anchors.push_back(at);
    }
  }

  void add_to_chain(const Topology& atoms, std::uint32_t first, std::uint32_t end) {
    const Atom::Kind kind = atoms[first].kind;
    std::uint32_t anchor = first;
    for (std::uint32_t at = first; at < end; ++at) {
      if (atoms[at].name == "CA" || atoms[at].name == "C4'") anchor = at;
    }
    const bool has_usual_anchor = atoms[anchor].name == "CA";
    std::uint32_t parent = anchor;
    if (!molecules_.empty() && molecules_.back().kind == kind) {
      const std::uint32_t before = molecules_.back().anchors.back();
      const bool is_peptide = has_usual_anchor && atoms[before].name == "CA";
      if (atoms[before].chain == atoms[anchor].chain &&
          apart(before, anchor) < (is_peptide ? kLongestChainStep : kLongestLink))
        parent = before;
    }
    Molecule& chain =
        parent == anchor ? molecules_.emplace_back(Molecule{.kind = kind}) : molecules_.back();
    chain.anchors.push_back(anchor);
    chain.links.push_back({anchor, parent});
    for (std::uint32_t at = first; at < end; ++at) {
      if (at != anchor && is_needed_[at]) chain.links.push_back({at, anchor});
    }
  }

  /// Its atoms may be listed in any order, so each hangs on the nearest earlier one.
  void add_residue(Atom::Kind kind, std::uint32_t first, std::uint32_t end) {
    Molecule& molecule = molecules_.emplace_back(Molecule{.kind = kind});
    for (std::uint32_t at = first; at < end; ++at) {
      const std::span<const std::uint32_t> earlier =
          std::span(molecule.anchors).last(std::min(molecule.anchors.size(), kEarlierAtomsTried));
      molecule.links.push_back(
          {at, earlier.empty() ? at : std::ranges::min(earlier, {}, [&](std::uint32_t one) {
             return apart(one, at);
           })});
      molecule.anchors.push_back(at);
    }
  }

  std::span<const float> xyz_;
  PeriodicBox box_;
  std::vector<bool> is_needed_;
  std::vector<Molecule> molecules_;
};

/// Molecules that move together, by their anchors.
struct Body {
  std::vector<const Molecule*> molecules{};
  std::vector<Vector3> points{};
  Vector3 centre{};
  double radius = 0;

  void measure() {
    centre = centre_of(points);
    radius = length(std::ranges::max(
                        points, {}, [&](const Vector3& point) { return squared(point - centre); }) -
                    centre);
  }

  void absorb(const Body& other) {
    molecules.insert(molecules.end(), other.molecules.begin(), other.molecules.end());
    points.insert(points.end(), other.points.begin(), other.points.end());
    measure();
  }

  [[nodiscard]] bool touches(const Body& other) const {
    return std::ranges::any_of(other.points, [&](const Vector3& theirs) {
      return length(theirs - centre) < radius + kContact &&
             std::ranges::any_of(
                 points,
                 [&](const Vector3& own) { return squared(own - theirs) < kContact * kContact; });
    });
  }
};

/// Pairs of anchors that hold all polymers together, or nothing if they do not all touch. While
/// those stay in contact, a frame needs no search for what touches what.
std::optional<std::vector<Link>> contacts_between(std::span<const Molecule> polymers,
                                                  std::span<const float> xyz) {
  constexpr std::size_t kMaxPolymers = 256;
  if (polymers.size() > kMaxPolymers) return std::nullopt;
  const auto gap = [&](Link link) {
    return squared(point_at(xyz.data(), link.atom) - point_at(xyz.data(), link.parent));
  };
  const auto nearest = [&](const Molecule& among, std::uint32_t to) {
    return std::ranges::min(among.anchors, {}, [&](std::uint32_t own) { return gap({own, to}); });
  };
  // Prim's tree. A pair is found by going back and forth, from either end of a chain and its
  // middle.
  std::vector<Link> contacts;
  std::map<const Molecule*, std::optional<Link>> outside;
  for (const Molecule& polymer : polymers.subspan(1)) outside[&polymer];
  for (const Molecule* last = polymers.data(); !outside.empty();) {
    for (auto& [polymer, best] : outside) {
      const AtomIndices& own = polymer->anchors;
      for (Link link : {Link{own.front()}, Link{own[own.size() / 2]}, Link{own.back()}}) {
        for (int round = 0; round < 3; ++round) {
          link.parent = nearest(*last, link.atom);
          link.atom = nearest(*polymer, link.parent);
        }
        if (!best || gap(link) < gap(*best)) best = link;
      }
    }
    const auto next = std::ranges::min_element(
        outside, {}, [&](const auto& one) { return gap(one.second.value_or(Link())); });
    contacts.push_back(next->second.value_or(Link()));
    if (!(gap(contacts.back()) < kContact * kContact)) return std::nullopt;
    last = next->first;
    outside.erase(next);
  }
  return contacts;
}

/// What the first frame tells of a topology.
struct Parts {
  std::vector<Molecule> molecules;
  AtomIndices atoms;  ///< That they link.
  std::optional<std::vector<Link>> contacts;

  [[nodiscard]] std::span<const Molecule> polymers() const {
    return {molecules.begin(), std::ranges::partition_point(molecules, &Molecule::is_polymer)};
  }
};

class FrameMender {
 public:
  FrameMender(std::span<const float> xyz, std::vector<float>& scratch, const PeriodicBox& box)
      : xyz_(xyz), scratch_(scratch), box_(box) {}

  std::span<const float> mend(const Parts& parts) && {
    for (const Molecule& molecule : parts.molecules) join(molecule);
    const std::span<const Molecule> polymers = parts.polymers();
    const std::span<const Molecule> others = std::span(parts.molecules).subspan(polymers.size());
    const bool do_touch = parts.contacts && std::ranges::all_of(*parts.contacts, [&](Link link) {
                            return squared(step_of(link)) < kContact * kContact;
                          });
    if (polymers.empty() || (do_touch && others.empty())) return xyz_;
    const Body solute = do_touch ? body_of(polymers) : gather(polymers);
    for (const Molecule& molecule : others) {
      Body body = body_of({&molecule, 1});
      if (is_near(body, solute)) continue;
      const Vector3 by_centres = box_.shift_for(body.centre - solute.centre);
      const bool is_water = molecule.kind == Atom::Kind::water;
      if ((is_water && squared(by_centres) == 0) || solute.touches(body)) continue;
      move(body, is_water ? by_centres : nearest_shift({&body.centre, 1}, solute));
    }
    return xyz_;
  }

 private:
  void move(std::uint32_t atom, const Vector3& shift) {
    if (xyz_.data() != scratch_.data()) {
      scratch_.assign(xyz_.begin(), xyz_.end());
      xyz_ = scratch_;
    }
    const Vector3 point = point_at(xyz_.data(), atom) + shift;
    std::ranges::transform(std::array{point.x, point.y, point.z}, &scratch_[3 * std::size_t{atom}],
                           [](double number) { return static_cast<float>(number); });
  }

  void move(Body& body, const Vector3& shift) {
    if (squared(shift) == 0) return;
    for (const Molecule* molecule : body.molecules) {
      for (const Link& link : molecule->links) move(link.atom, shift);
    }
    for (Vector3& point : body.points) point += shift;
  }

  [[nodiscard]] Vector3 step_of(Link link) const {
    return point_at(xyz_.data(), link.atom) - point_at(xyz_.data(), link.parent);
  }

  void join(const Molecule& molecule) {
    for (const Link link : molecule.links) {
      const Vector3 step = step_of(link);
      if (squared(step) > kLongestLink * kLongestLink) move(link.atom, box_.shift_for(step));
    }
  }

  [[nodiscard]] Body body_of(std::span<const Molecule> molecules) const {
    Body body;
    body.points.reserve(molecules[0].anchors.size());
    for (const Molecule& molecule : molecules) {
      body.molecules.push_back(&molecule);
      for (const std::uint32_t atom : molecule.anchors)
        body.points.push_back(point_at(xyz_.data(), atom));
    }
    body.measure();
    return body;
  }

  [[nodiscard]] bool is_near(const Body& one, const Body& other) const {
    return length(one.centre - other.centre) < kSurelyNearest * box_.width();
  }

  /// By the closest approach, as a long molecule's centre may be nearer to the wrong image.
  [[nodiscard]] Vector3 nearest_shift(std::span<const Vector3> points, const Body& placed) const {
    Vector3 best;
    double least = INFINITY;
    for (std::size_t own = 0; own < points.size(); own += ceil_div(points.size(), kSamples)) {
      for (std::size_t other = 0; other < placed.points.size();
           other += ceil_div(placed.points.size(), 4 * kSamples)) {
        const Vector3 offset = points[own] - placed.points[other];
        const Vector3 shift = box_.shift_for(offset);
        if (!(squared(offset + shift) < least)) continue;
        least = squared(offset + shift);
        best = shift;
      }
    }
    return best;
  }

  /// Those that touch as they lie stay so: a file may state a box that its atoms were never in.
  Body gather(std::span<const Molecule> polymers) {
    std::vector<Body> bodies;
    for (const Molecule& polymer : polymers) bodies.push_back(body_of({&polymer, 1}));
    const bool are_in_place =
        std::ranges::all_of(bodies, [&](const Body& one) { return is_near(one, bodies[0]); });
    for (std::size_t at = 0; at < bodies.size(); ++at) {
      for (std::size_t other = at + 1; other < bodies.size(); ++other) {
        if (!are_in_place && !bodies[at].touches(bodies[other])) continue;
        bodies[at].absorb(bodies[other]);
        bodies.erase(bodies.begin() + static_cast<std::ptrdiff_t>(std::exchange(other, at)));
      }
    }
    std::ranges::stable_sort(bodies.begin() + 1, bodies.end(), {},
                             [centre = bodies[0].centre, this](const Body& one) {
                               const double distance = box_.shortest(one.centre - centre);
                               return std::isnan(distance) ? 0 : distance;
                             });
    for (Body& body : std::span(bodies).subspan(1)) {
      move(body, nearest_shift(body.points, bodies[0]));
      bodies[0].absorb(body);
    }
    return std::move(bodies[0]);
  }

  std::span<const float> xyz_;
  std::vector<float>& scratch_;
  const PeriodicBox& box_;
};

class WholeMolecules final : public EnsembleView {
 public:
  WholeMolecules(EnsemblePtr base, const std::vector<const Selection*>& needed)
      : EnsembleView(std::move(base)) {
    for (std::size_t frame = 0; frame < frames; ++frame) {
      if (parts_.contains(topology(frame))) continue;
      const std::optional<PeriodicBox> own = box(frame);
      if (!own) continue;
      std::vector<bool> is_needed(atoms(frame), needed.empty());
      for (const Selection* selection : needed) {
        for (const std::uint32_t atom : selection->in(*this, frame)) is_needed[atom] = true;
      }
      std::vector<float> scratch;
      Parts& parts = parts_[topology(frame)];
      parts.molecules = MoleculeFinder(read(frame, nullptr, scratch), *own, std::move(is_needed))
                            .in(topology(frame));
      for (const Molecule& molecule : parts.molecules) {
        for (const Link& link : molecule.links) parts.atoms.push_back(link.atom);
      }
      std::ranges::sort(parts.atoms);
      if (parts.polymers().empty()) continue;
      parts.contacts = contacts_between(
          parts.polymers(),
          FrameMender(read(frame, &parts.atoms, scratch), scratch, *own).mend(parts));
    }
  }

  /// The selections hold whatever is wanted.
  [[nodiscard]] Positions positions(std::size_t frame, const AtomIndices* wanted,
                                    std::vector<float>& scratch) const override {
    const std::optional<PeriodicBox> own = box(frame);
    if (!own) return base_->positions(frame, wanted, scratch);
    const Parts& parts = parts_.at(topology(frame));
    return FrameMender(read(frame, wanted != nullptr ? &parts.atoms : nullptr, scratch), scratch,
                       *own)
        .mend(parts);
  }

 private:
  /// Only arrays have float64, and they have no box.
  std::span<const float> read(std::size_t frame, const AtomIndices* wanted,
                              std::vector<float>& scratch) const {
    return std::get<std::span<const float>>(base_->positions(frame, wanted, scratch));
  }

  std::map<const Topology*, Parts> parts_;
};

}  // namespace

EnsemblePtr made_whole(const EnsemblePtr& ensemble, const std::vector<const Selection*>& needed) {
  if (ensemble->is_superposed || !ensemble->box(0)) return ensemble;
  return std::make_shared<WholeMolecules>(ensemble, needed);
}

}  // namespace inspan
