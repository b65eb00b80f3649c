// gemmi parses the text. The atoms are read here, as its own reader needs columns that the files of
// many programs lack.

#include <algorithm>
#include <map>

#include "core/fail.h"
#include "core/text.h"
#include "structure/formats/cif_table.h"
#include "structure/formats/formats.h"
#include "structure/formats/models.h"

namespace inspan {
namespace {

enum Column : std::uint8_t {
  kX,
  kY,
  kZ,
  kGroup,
  kElement,
  kAlternate,
  kInsertion,
  kOccupancy,
  kBFactor,
  kModel,
  kLabelName,
  kName,
  kLabelResidue,
  kResidue,
  kLabelChain,
  kChain,
  kLabelNumber,
  kNumber
};

CifTable atoms_in(std::string_view text) {
  return CifTable(text, "_atom_site.",
                  {"Cartn_x", "Cartn_y", "Cartn_z", "?group_PDB", "?type_symbol", "?label_alt_id",
                   "?pdbx_PDB_ins_code", "?occupancy", "?B_iso_or_equiv", "?pdbx_PDB_model_num",
                   "?label_atom_id", "?auth_atom_id", "?label_comp_id", "?auth_comp_id",
                   "?label_asym_id", "?auth_asym_id", "?label_seq_id", "?auth_seq_id"});
}

/// A simulation's file, as OpenMM's, has a cell before its atoms, but no experiment.
std::optional<PeriodicBox> box_in(std::string_view text) {
  const std::string_view head = text.substr(0, text.rfind("loop_", text.find("_atom_site.")));
  const auto has = [&](std::string_view name) { return head.find(name) != std::string_view::npos; };
  if (has("_exptl.") || has("_symmetry.") || has("_atom_sites.") || !has("_cell.length_a") ||
      head.size() == text.size())
    return std::nullopt;
  const CifTable table(
      head, "_cell.",
      {"length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma"});
  if (table.rows() != 1) return std::nullopt;
  std::array<double, 6> cell{};
  std::ranges::transform(table.cells, cell.begin(), [](const std::string& word) {
    return parse_number<double>(word).value_or(0);
  });
  return PeriodicBox::of_cell(cell);
}

Site site_of(const CifTable& table, std::size_t row) {
  const auto text = [&](Column column) -> const std::string& {
    return table.cells[row * table.width + column];
  };
  const auto either = [&](Column wanted, Column other) {
    return text(text(wanted).empty() ? other : wanted);
  };
  const auto number = [&](Column column) {
    const std::string& own = text(column);
    const double value = parse_number<double>(own.substr(0, own.find('('))).value_or(NAN);
    return std::abs(value) <= kLargestCoordinate ? std::optional(value) : std::nullopt;
  };
  const auto coordinate = [&](Column column) {
    if (const std::optional<double> value = number(column)) return *value;
    fail(ErrorCode::bad_input, "row {} of _atom_site has the coordinate {}", row + 1,
         quote(text(column).empty() ? "?" : text(column)));
  };
  std::string element = text(kElement);
  for (char& letter : element)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const bool is_hetero = text(kGroup) == "HETATM";
  return {{.name = either(kName, kLabelName),
           .residue_name = either(kResidue, kLabelResidue),
           .chain = either(kChain, kLabelChain),
           .element = element,
           .residue_number = parse_number<std::int32_t>(either(kNumber, kLabelNumber)).value_or(0),
           .insertion = (text(kInsertion) + ' ')[0],
           .is_hetero = is_hetero,
           .occupancy = static_cast<float>(number(kOccupancy).value_or(1)),
           .b_factor = static_cast<float>(number(kBFactor).value_or(0))},
          {coordinate(kX), coordinate(kY), coordinate(kZ)},
          text(kAlternate)[0],
          !is_hetero || !text(kLabelNumber).empty(),
          !element.empty()};
}

std::shared_ptr<Ensemble> models_in(const CifTable& table, const std::optional<PeriodicBox>& box,
                                    std::size_t max_frames, Job& job) {
  // A model's rows need not lie together.
  std::map<std::string, std::size_t> places;
  std::vector<std::vector<std::size_t>> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto [place, is_new] =
        places.try_emplace(table.cells[row * table.width + kModel], rows.size());
    if (is_new) rows.emplace_back();
    rows[place->second].push_back(row);
  }
  const auto models = std::make_shared<Models>();
  for (const std::vector<std::size_t>& own :
       std::span(rows).first(std::min(rows.size(), max_frames))) {
    std::vector<Site> sites;
    sites.reserve(own.size());
    for (const std::size_t row : own) {
      if (sites.size() % 16384 == 0) job.checkpoint();
      sites.push_back(site_of(table, row));
    }
    models->add(std::move(sites), box);
  }
  return models;
}

}  // namespace

bool is_mmcif(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = trim(take_line(text));
    if (!line.empty() && line[0] != '#') return lower_case(line.substr(0, 5)) == "data_";
  }
  return false;
}

std::shared_ptr<Ensemble> read_mmcif(std::string_view text, std::size_t max_frames, Job& job) {
  std::string mended;  // gemmi needs lines that end in LF or CR LF.
  if (text.find('\n') == std::string_view::npos) text = mended = replace_all(text, '\r', '\n');
  try {
    const CifTable table = atoms_in(text);
    if (table.rows() > 0) {
      const std::shared_ptr<Ensemble> models = models_in(table, box_in(text), max_frames, job);
      models->is_superposed = text.substr(0, 100).find(kSuperposedTitle) != std::string_view::npos;
      if (const std::size_t method = text.find("_exptl.method"); method != std::string_view::npos)
        models->is_experimental = names_experiment(text.substr(method, 160));
      return models;
    }
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& error) {
    fail(ErrorCode::bad_input, "the mmCIF file is damaged or cut short: {}", quote(error.what()));
  }
  fail(ErrorCode::bad_input, "the CIF file has no _atom_site with Cartesian coordinates");
}

}  // namespace inspan
