#include "structure/formats/simulated_sites.h"

#include <gemmi/elem.hpp>
#include <gemmi/resinfo.hpp>

#include <algorithm>
#include <map>
#include <set>

#include "core/fail.h"
#include "structure/residue_names.h"

namespace inspan {
namespace {

struct SimulatedResidue {
  explicit SimulatedResidue(std::span<Site> own) : sites(own) {
    const gemmi::ResidueInfo known =
        gemmi::find_tabulated_residue(usual_residue_name(atom().residue_name));
    is_water = known.is_water();
    if (is_water) return;
    // ATP and NAD have a sugar too, but other names for their phosphorus.
    if (known.is_amino_acid() || (has({"N"}) && has({"CA"}) && has({"C"}))) {
      kind = Atom::Kind::protein;
    } else if (has({"C4'", "C4*"}) && (known.is_nucleic_acid() || has({"P", "H5T", "HO5'"}))) {
      kind = Atom::Kind::nucleic;
    }
  }

  [[nodiscard]] const Atom& atom() const { return sites[0].atom; }
  [[nodiscard]] bool has(std::initializer_list<std::string_view> names) const {
    return std::ranges::any_of(
        sites, [&](const Site& site) { return std::ranges::count(names, site.atom.name) > 0; });
  }
  /// By the atoms that the force fields put on a chain's last residue.
  [[nodiscard]] bool ends_chain() const {
    if (kind == Atom::Kind::nucleic) return has({"H3T", "HO3'"});
    return has({"OXT", "OT2", "OC2", "NT"}) || (has({"O1"}) && has({"O2"}) && !has({"O"}));
  }

  std::span<Site> sites;
  Atom::Kind kind = Atom::Kind::other;  ///< Or that of a polymer.
  bool is_water = false;
};

std::vector<SimulatedResidue> simulated_residues(std::vector<Site>& sites) {
  const auto key = [](const Atom& atom) {
    return std::tie(atom.residue_number, atom.insertion, atom.residue_name, atom.segment,
                    atom.chain);
  };
  std::vector<SimulatedResidue> residues;
  for (std::size_t first = 0, end = 1; first < sites.size(); first = end++) {
    while (end < sites.size() && key(sites[end].atom) == key(sites[first].atom)) ++end;
    residues.emplace_back(std::span(sites).subspan(first, end - first));
  }
  return residues;
}

std::string element_by_name(const std::string& name, bool is_ion) {
  static const std::map<std::string, std::string> charmm_ions = {
      {"SOD", "NA"}, {"POT", "K"}, {"CLA", "CL"}, {"CAL", "CA"}, {"CES", "CS"}, {"LIT", "LI"}};
  std::string letters;
  for (const char letter : name) {
    if (std::isalpha(static_cast<unsigned char>(letter)) != 0)
      letters += static_cast<char>(std::toupper(letter));
  }
  if (const auto ion = charmm_ions.find(letters); is_ion && ion != charmm_ions.end())
    return ion->second;
  if (letters.starts_with('D')) return "X";  // A dummy site or a Drude particle, not deuterium.
  const bool has_two = is_ion || letters == "CL" || letters == "BR";
  return gemmi::Element(letters.substr(0, has_two ? 2 : 1)).uname();
}

void name_simulated_chains(std::span<const SimulatedResidue> residues) {
  constexpr std::int32_t kLastNumber = 99999;  // After which they start again.
  std::set<std::string_view> segments;
  for (const SimulatedResidue& residue : residues) {
    if (!residue.atom().chain.empty()) return;
    if (residue.kind != Atom::Kind::other) segments.insert(residue.atom().segment);
  }
  std::map<std::string, std::size_t> counts;  // Of the chains in each segment.
  std::vector<std::size_t> numbers;
  const SimulatedResidue* last = nullptr;
  for (const SimulatedResidue& residue : residues) {
    const Atom& atom = residue.atom();
    if (residue.kind == Atom::Kind::other) {
      // AMBER's caps end a chain, as they begin one.
      if (atom.residue_name == "NME" || atom.residue_name == "NHE") last = nullptr;
      numbers.push_back(0);
      continue;
    }
    const bool goes_on = last != nullptr && !last->ends_chain() && last->kind == residue.kind &&
                         last->atom().segment == atom.segment &&
                         (last->atom().residue_number <= atom.residue_number ||
                          last->atom().residue_number == kLastNumber);
    numbers.push_back(counts[atom.segment] += goes_on ? 0 : 1);
    last = &residue;
  }
  for (std::size_t at = 0; at < residues.size(); ++at) {
    const std::string& segment = residues[at].atom().segment;
    std::string name;
    if (segments.size() > 1) {
      name = numbers[at] > 1 ? fmt::format("{}_{}", segment, numbers[at]) : segment;
    } else if (numbers[at] > 0 && counts[segment] > 1) {
      name = std::to_string(numbers[at]);
    }
    for (Site& site : residues[at].sites) site.atom.chain = name;
  }
}

}  // namespace

std::vector<std::string_view> blank_separated(std::string_view line) {
  std::vector<std::string_view> words;
  words.reserve(12);
  for (std::size_t at = 0, first = 0; at <= line.size(); ++at) {
    if (at < line.size() && line[at] != ' ' && line[at] != '\t') continue;
    if (at > first) words.push_back(line.substr(first, at - first));
    first = at + 1;
  }
  return words;
}

Site simulated_site(std::string_view name, std::string_view residue_name,
                    std::int32_t residue_number) {
  return {.atom = {.name = std::string(name),
                   .residue_name = std::string(residue_name),
                   .chain = {},
                   .element = {},
                   .residue_number = residue_number},
          .position = {}};
}

std::string element_by_mass(double mass) {
  constexpr double kHeavierThanAnyGroup = 19.5;  // Such as NH4 or H2O.
  if (!(mass > kHeavierThanAnyGroup)) return "";
  for (int number = 9; number <= 92; ++number) {
    const gemmi::Element element(number);
    if (std::abs(element.weight() - mass) < 0.02) return element.uname();
  }
  return "";
}

void complete_sites(std::vector<Site>& sites) {
  const std::vector<SimulatedResidue> residues = simulated_residues(sites);
  for (const SimulatedResidue& residue : residues) {
    const bool is_polymer = residue.kind != Atom::Kind::other;
    for (Site& site : residue.sites) {
      site.is_polymer = is_polymer;
      site.atom.is_hetero = !is_polymer;
      site.has_element = !site.atom.element.empty();
      // Models::add finds those of the others.
      if (!site.has_element && !is_polymer && !residue.is_water)
        site.atom.element = element_by_name(site.atom.name, residue.sites.size() == 1);
    }
  }
  name_simulated_chains(residues);
}

std::shared_ptr<Ensemble> names_alone(std::vector<Site> sites) {
  if (sites.empty()) fail(ErrorCode::bad_input, "it names no atoms");
  complete_sites(sites);
  const auto models = std::make_shared<Models>();
  models->add(std::move(sites), std::nullopt);
  models->frames = 0;
  return models;
}

}  // namespace inspan
