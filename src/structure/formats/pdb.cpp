// gemmi reads the atoms' records. It gets them checked and in batches, as it would take a
// coordinate that is no number for zero, stop at the first END, and join residues whose numbers
// have wrapped.

#include <fmt/format.h>

#include <gemmi/pdb.hpp>

#include "core/fail.h"
#include "core/text.h"
#include "structure/formats/formats.h"
#include "structure/formats/models.h"
#include "structure/formats/pdb_chains.h"

namespace inspan {
namespace {

constexpr std::size_t kBatchAtoms = 20000;

class PdbReader {
 public:
  explicit PdbReader(Job& job) : job_(job) {}

  void read(std::string_view line, std::size_t number) {
    const std::string_view record = trim(line.substr(0, 6));
    if (record == "HETATM" ||
        (line.starts_with("ATOM") && (record.size() == 4 || line[4] == ' ' ||
                                      std::isdigit(static_cast<unsigned char>(line[4])) != 0))) {
      add_atom(line, number);
    } else if (record == "MODEL" || record == "ENDMDL" || record == "END") {
      end_model();
    } else if (record == "TER") {
      has_met_ter_ = true;
    } else if (record == "CRYST1") {
      read_cell(line);
    } else if (record == "EXPDTA" || record == "SCALE1") {
      is_crystal_ = true;
      if (record == "EXPDTA") models->is_experimental = names_experiment(line.substr(6));
    } else if (record == "HEADER" && line.find("ASTRAL") != std::string_view::npos) {
      models->is_experimental = true;  // A domain that is cut from an entry of the PDB.
    } else if (record == "TITLE") {
      if (line.find(kSuperposedTitle) != std::string_view::npos) models->is_superposed = true;
      if (const std::optional<double> time = time_in_title(line)) next_time_ = time;
    } else if (line.find('\x1b') != std::string_view::npos) {
      fail(ErrorCode::bad_input, "line {} holds a terminal's colour codes: {}", number,
           quote(line));
    } else if (const std::string_view inner = trim(line);
               inner.size() >= 54 && (inner.starts_with("HETATM") ||
                                      (inner.starts_with("ATOM") &&
                                       std::isalpha(static_cast<unsigned char>(inner[4])) == 0))) {
      fail(ErrorCode::bad_input, "line {}: the record is not in PDB's fixed columns: {}", number,
           quote(line));
    }
  }

  void end_model() {
    flush();
    if (sites_.empty()) return;
    name_chains(sites_);
    models->add(std::exchange(sites_, {}), is_crystal_ ? std::nullopt : box_, time_);
  }

  std::shared_ptr<Models> models = std::make_shared<Models>();

 private:
  static constexpr std::size_t kLineBytes =
      79;  // Without the charge, which old files use otherwise.

  /// A simulation's box has no symmetry.
  void read_cell(std::string_view line) {
    const auto field = [&](std::size_t at, std::size_t size) {
      return trim(line.substr(std::min(at, line.size()), size));
    };
    const auto number = [&](std::size_t at, std::size_t size) {
      return parse_number<double>(field(at, size)).value_or(0);
    };
    const std::string_view group = field(55, 11);
    const bool has_symmetry = !group.empty() && group != "P 1" && group != "P1";
    if (has_symmetry) models->is_experimental = true;
    box_ = !has_symmetry ? PeriodicBox::of_cell({number(6, 9), number(15, 9), number(24, 9),
                                                 number(33, 7), number(40, 7), number(47, 7)})
                         : std::nullopt;
  }

  void add_atom(std::string_view line, std::size_t number) {
    if (line.size() < 54)
      fail(ErrorCode::bad_input, "line {} is cut short: {}", number, quote(line));
    for (const std::size_t column : {30U, 38U, 46U}) {
      const std::string_view field = line.substr(column, 8);
      if (std::abs(parse_number<double>(field).value_or(NAN)) <= kLargestCoordinate) continue;
      fail(ErrorCode::bad_input, "line {}: columns {} to {} should be a coordinate, not {}", number,
           column + 1, column + 8, quote(field));
    }
    if (sites_.empty() && batch_.empty()) time_ = std::exchange(next_time_, std::nullopt);
    const std::size_t start = batch_.size();
    batch_.append(line.substr(0, kLineBytes - 1)).resize(start + kLineBytes, ' ');
    char* own = &batch_[start];
    std::replace_if(
        own, own + kLineBytes, [](char letter) { return letter < ' ' || letter > '~'; }, ' ');
    fmt::format_to(own, "{:6}{:5}", line[0] == 'H' ? "HETATM" : "ATOM", start / kLineBytes);
    marks_.emplace_back(std::exchange(own[20], ' '), std::exchange(has_met_ter_, false));
    if (std::isdigit(own[76]) != 0 || std::isdigit(own[77]) != 0) own[76] = own[77] = ' ';
    batch_.back() = '\n';
    if (batch_.size() == kBatchAtoms * kLineBytes) flush();
  }

  void flush() {
    if (batch_.empty()) return;
    job_.checkpoint();
    const std::size_t first = sites_.size();
    sites_.resize(first + batch_.size() / kLineBytes);
    gemmi::Structure parsed = gemmi::read_pdb_string(batch_, "");
    for (const gemmi::Chain& chain : parsed.models.at(0).chains) {
      for (const gemmi::Residue& residue : chain.residues) {
        for (const gemmi::Atom& atom : residue.atoms) {
          const auto at = static_cast<std::size_t>(atom.serial);
          const std::string_view line =
              std::string_view(batch_).substr(at * kLineBytes, kLineBytes);
          sites_.at(first + at) = {
              {.name = atom.name,
               .residue_name = residue.name,
               .chain = chain.name,
               .segment = std::string(trim(line.substr(72, 4))),
               .element = atom.element.uname(),
               .residue_number = residue.seqid.num.has_value() ? *residue.seqid.num : 0,
               .insertion = residue.seqid.icode,
               .is_hetero = line[0] == 'H',
               .occupancy = line[57] == ' ' ? 1 : atom.occ,
               .b_factor = atom.b_iso},
              {atom.pos.x, atom.pos.y, atom.pos.z},
              atom.altloc,
              line[0] != 'H',
              line.substr(76, 2) != "  ",
              marks_[at].first,
              marks_[at].second};
        }
      }
    }
    batch_.clear();
    marks_.clear();
  }

  Job& job_;
  std::string batch_;
  std::vector<Site> sites_;
  std::vector<std::pair<char, bool>>
      marks_;  // For each line: its column 21, and whether TER came before.
  bool has_met_ter_ = false;
  std::optional<PeriodicBox> box_;
  bool is_crystal_ = false;
  std::optional<double> time_;
  std::optional<double> next_time_;
};

}  // namespace

std::shared_ptr<Ensemble> read_pdb(std::string_view text, std::size_t max_frames, Job& job) {
  PdbReader reader(job);
  try {
    for (std::size_t number = 1; !text.empty() && reader.models->frames < max_frames; ++number) {
      if (number % 65536 == 0) job.checkpoint();
      reader.read(take_line(text), number);
    }
    reader.end_model();
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& error) {
    fail(ErrorCode::bad_input, "the PDB file is damaged: {}", quote(error.what()));
  }
  if (reader.models->frames > 0) return reader.models;
  fail(ErrorCode::unsupported_format, "it has no ATOM records, and is none of {}",
       kStructureFormats);
}

}  // namespace inspan
