#include "structure/formats/models.h"

#include <algorithm>
#include <gemmi/resinfo.hpp>
#include <map>
#include <set>

#include "core/fail.h"
#include "core/text.h"
#include "structure/residue_names.h"

namespace inspan {
namespace {

using Kind = Atom::Kind;

constexpr double kLongestPeptideStep = 4.3;  // Angstroms, from one C-alpha to the next.

auto place_of(const Atom& atom) {
  return std::tie(atom.residue_number, atom.insertion, atom.chain);
}

/// Alternates may be of different residue types, and need not lie together.
void drop_later_alternates(std::vector<Site>& sites) {
  std::map<std::tuple<std::int32_t, char, std::string>,
           std::pair<std::string, std::set<std::string>>>
      seen;
  std::vector<Site> kept;
  kept.reserve(sites.size());
  for (Site& site : sites) {
    if (site.alternate != 0) {
      auto& [type, names] = seen[place_of(site.atom)];
      if (names.empty()) type = site.atom.residue_name;
      if (type != site.atom.residue_name || !names.insert(site.atom.name).second) continue;
    }
    kept.push_back(std::move(site));
  }
  sites = std::move(kept);
}

struct Residue {
  std::span<Site> sites;
  const Site* alpha = nullptr;  ///< Its first atom that is named CA.
};

std::vector<Residue> residues_of(std::vector<Site>& sites) {
  std::vector<Residue> residues;
  for (Site& site : sites) {
    Residue* last = residues.empty() ? nullptr : &residues.back();
    if (last == nullptr || place_of(last->sites[0].atom) != place_of(site.atom) ||
        (last->sites.back().atom.residue_name != site.atom.residue_name && site.alternate == 0 &&
         last->sites.back().alternate == 0)) {
      last = &residues.emplace_back(Residue{{&site, 0}});
    }
    last->sites = {last->sites.data(), last->sites.size() + 1};
    if (last->alpha == nullptr && site.atom.name == "CA") last->alpha = &site;
    site.atom.residue = static_cast<std::uint32_t>(residues.size() - 1);
  }
  return residues;
}

bool is_linked(const Residue& one, const Residue& other) {
  return one.alpha != nullptr && other.alpha != nullptr &&
         one.alpha->atom.chain == other.alpha->atom.chain &&
         length(one.alpha->position - other.alpha->position) < kLongestPeptideStep;
}

/// An amino acid in HETATM records may be a part of the chain or a ligand, and CA may be calcium.
Kind kind_of(const Residue& residue, const gemmi::ResidueInfo& known, bool has_neighbour) {
  const Site& first = residue.sites[0];
  if (known.is_water()) return Kind::water;
  const auto has = [&](const char* name) {
    return std::ranges::any_of(residue.sites,
                               [&](const Site& site) { return site.atom.name == name; });
  };
  if (known.is_amino_acid())
    return first.is_polymer || has_neighbour || !known.is_standard() ? Kind::protein : Kind::other;
  if (residue.alpha != nullptr) {
    const bool is_calcium = residue.sites.size() == 1 && first.atom.residue_name.starts_with("CA");
    return !is_calcium && (first.is_polymer || has_neighbour) ? Kind::protein : Kind::other;
  }
  return known.is_nucleic_acid() || (first.is_polymer && has("C4'")) ? Kind::nucleic : Kind::other;
}

void classify(std::vector<Site>& sites) {
  const std::vector<Residue> residues = residues_of(sites);
  for (std::size_t at = 0; at < residues.size(); ++at) {
    const Residue& residue = residues[at];
    const gemmi::ResidueInfo known =
        gemmi::find_tabulated_residue(usual_residue_name(residue.sites[0].atom.residue_name));
    const Kind kind =
        kind_of(residue, known,
                (at > 0 && is_linked(residues[at - 1], residue)) ||
                    (at + 1 < residues.size() && is_linked(residue, residues[at + 1])));
    const bool has_letter = known.is_amino_acid() && known.one_letter_code != ' ';
    for (Site& site : residue.sites) {
      Atom& atom = site.atom;
      atom.kind = kind;
      if (has_letter) atom.letter = static_cast<char>(std::toupper(known.one_letter_code));
      // Where names begin in the wrong column, gemmi's guess takes CA for calcium and HG for
      // mercury.
      const std::size_t initial = atom.name.find_first_not_of("0123456789");
      if (!site.has_element && kind != Kind::other && initial != std::string::npos &&
          atom.name != "SE") {
        atom.element = atom.name.substr(initial, 1);
      }
    }
  }
}

bool is_same_atom(const Atom& one, const Site& other) {
  return place_of(one) == place_of(other.atom) && one.name == other.atom.name &&
         one.residue_name == other.atom.residue_name;
}

}  // namespace

std::optional<double> time_in_title(std::string_view title) {
  const std::size_t mark = title.rfind(" t=");
  if (mark == std::string_view::npos) return std::nullopt;
  const std::string_view rest = trim(title.substr(mark + 3));
  const std::optional<double> time = parse_number<double>(rest.substr(0, rest.find(' ')));
  return time && std::isfinite(*time) ? time : std::nullopt;
}

bool names_experiment(std::string_view method) {
  const std::string words = lower_case(method);
  return std::ranges::any_of(
      std::array{"diffraction", "nmr", "electron", "scattering"},
      [&](const char* word) { return words.find(word) != std::string::npos; });
}

void Models::add(std::vector<Site> sites, const std::optional<PeriodicBox>& box,
                 std::optional<double> time) {
  if (sites.size() > kMaxAtoms)
    fail(ErrorCode::too_large, "a model has more than {} atoms", kMaxAtoms);
  if (std::ranges::any_of(sites, &Site::alternate)) drop_later_alternates(sites);
  Model model{nullptr, {}, box, time};
  model.positions.reserve(3 * sites.size());
  for (const Site& site : sites) append_floats(model.positions, site.position);
  if (topologies_.empty() || !std::ranges::equal(topologies_.back(), sites, is_same_atom)) {
    classify(sites);
    Topology& atoms = topologies_.emplace_back();
    atoms.reserve(sites.size());
    for (Site& site : sites) atoms.push_back(std::move(site.atom));
  }
  model.atoms = &topologies_.back();
  models_.push_back(std::move(model));
  ++frames;
}

}  // namespace inspan
