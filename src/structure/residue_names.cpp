#include "structure/residue_names.h"

#include <gemmi/resinfo.hpp>

#include <map>

#include "core/text.h"

namespace inspan {

namespace {

std::string usual_short_name(const std::string& name) {
  static const std::map<std::string, std::string> usual = {
      {"HID", "HIS"}, {"HIE", "HIS"}, {"HIP", "HIS"}, {"HSD", "HIS"}, {"HSE", "HIS"},
      {"HSP", "HIS"}, {"CYX", "CYS"}, {"CYM", "CYS"}, {"ASH", "ASP"}, {"GLH", "GLU"},
      {"LYN", "LYS"}, {"SOL", "HOH"}, {"TIP", "HOH"}, {"SPC", "HOH"}, {"T3P", "HOH"},
      {"T4P", "HOH"}, {"ADE", "A"},   {"CYT", "C"},   {"GUA", "G"},   {"THY", "DT"},
      {"URA", "U"},   {"WAT", "HOH"}};
  if (const auto found = usual.find(name); found != usual.end()) return found->second;
  // AMBER marks the ends of a strand, as in DA5 or RU3, and once began RNA's names with R.
  std::string_view base = name;
  if (base.size() > 1 && (base.ends_with('5') || base.ends_with('3'))) base.remove_suffix(1);
  const std::string_view sugar = base.size() == 2 ? base.substr(0, 1) : "";
  const bool is_nucleotide = !base.empty() && base.size() <= 2 &&
                             std::string_view("ACGTU").find(base.back()) != std::string::npos &&
                             (sugar.empty() || sugar == "D" || sugar == "R");
  return is_nucleotide ? std::string(base.substr(sugar == "R" ? 1 : 0)) : name;
}

bool is_standard_amino_acid(const std::string& name) {
  const gemmi::ResidueInfo known = gemmi::find_tabulated_residue(name);
  return known.is_amino_acid() && known.is_standard();
}

}  // namespace

std::string usual_residue_name(const std::string& name) {
  if (name.size() != 4) return usual_short_name(name);
  // A last letter tells the protons or a model of water, and a first one an end of the chain.
  std::string start = usual_short_name(name.substr(0, 3));
  if (is_standard_amino_acid(start) || start == "HOH") return start;
  std::string rest = usual_short_name(name.substr(1));
  return (name[0] == 'N' || name[0] == 'C') && is_standard_amino_acid(rest) ? rest : name;
}

std::string usual_atom_name(const std::string& usual_residue, const std::string& name) {
  static const std::map<std::string, std::string> usual = {
      {"HN", "H"},    {"OT1", "O"},   {"OC1", "O"}, {"OT2", "OXT"}, {"OC2", "OXT"},
      {"O1P", "OP1"}, {"O2P", "OP2"}, {"OW", "O"},  {"OH2", "O"}};
  if (usual_residue == "ILE" && name == "CD") return "CD1";
  const auto found = usual.find(name);
  return found != usual.end() ? found->second : replace_all(name, '*', '\'');
}

}  // namespace inspan
