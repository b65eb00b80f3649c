// AMBER's topologies: sections that begin with %FLAG and a Fortran format, such as (20a4).

#include <gemmi/elem.hpp>

#include <map>

#include "core/fail.h"
#include "core/text.h"
#include "structure/formats/formats.h"
#include "structure/formats/simulated_sites.h"

namespace inspan {
namespace {

class PrmtopSections {
 public:
  explicit PrmtopSections(std::string_view text) {
    constexpr std::string_view kFlag = "%FLAG";
    for (std::size_t at = text.find(kFlag); at != std::string_view::npos;) {
      const std::size_t first = at + kFlag.size();
      at = text.find(kFlag, first);
      std::string_view section = text.substr(first, at - first);
      const std::string_view name = trim(take_line(section));
      sections_.try_emplace(name, section);
    }
  }

  [[nodiscard]] bool has(std::string_view name) const { return sections_.contains(name); }

  /// The first `count`, trimmed. A line may have lost the spaces at its end.
  [[nodiscard]] std::vector<std::string_view> words(std::string_view name,
                                                    std::size_t count) const {
    if (!has(name)) fail(ErrorCode::bad_input, "the prmtop file has no section {}", name);
    std::string_view text = sections_.at(name);
    std::vector<std::string_view> words;
    std::pair<std::size_t, std::size_t> layout;
    while (words.size() < count && !text.empty()) {
      const std::string_view line = take_line(text);
      if (line.starts_with("%FORMAT")) layout = layout_of(line);
      if (line.starts_with('%')) continue;
      const auto [fields, width] = layout;
      for (std::size_t at = 0; at < fields && words.size() < count; ++at)
        words.push_back(trim(line.substr(std::min(at * width, line.size()), width)));
    }
    if (words.size() == count) return words;
    fail(ErrorCode::bad_input, "the prmtop file's section {} is cut short, or has no format", name);
  }

  template <class Number>
  [[nodiscard]] std::vector<Number> numbers(std::string_view name, std::size_t count) const {
    std::vector<Number> numbers;
    for (const std::string_view word : words(name, count)) {
      const std::optional<Number> number = parse_number<Number>(word);
      if (!number) {
        fail(ErrorCode::bad_input, "value {} of the prmtop file's section {} is {}, not a number",
             numbers.size() + 1, name, quote(word));
      }
      numbers.push_back(*number);
    }
    return numbers;
  }

 private:
  /// The fields in a line, and the columns of each.
  static std::pair<std::size_t, std::size_t> layout_of(std::string_view line) {
    const std::string_view format = line.substr(line.find('(') + 1);
    const std::size_t type = format.find_first_of("aAiIeEfF");
    const std::string_view rest = format.substr(type + 1);
    const auto fields = parse_number<std::uint8_t>(format.substr(0, type));
    const auto width = parse_number<std::uint8_t>(rest.substr(0, rest.find_first_of(".)")));
    if (fields && width) return {*fields, *width};
    fail(ErrorCode::bad_input, "the prmtop file has the unknown format {}", quote(line));
  }

  std::map<std::string_view, std::string_view> sections_;
};

void add_prmtop_elements(const PrmtopSections& file, std::vector<Site>& sites) {
  if (file.has("ATOMIC_NUMBER")) {
    const std::vector<int> numbers = file.numbers<int>("ATOMIC_NUMBER", sites.size());
    for (std::size_t at = 0; at < sites.size(); ++at) {
      if (numbers[at] > 0) sites[at].atom.element = gemmi::Element(numbers[at]).uname();
    }
  } else if (file.has("MASS")) {
    const std::vector<double> masses = file.numbers<double>("MASS", sites.size());
    for (std::size_t at = 0; at < sites.size(); ++at)
      sites[at].atom.element = element_by_mass(masses[at]);
  }
}

}  // namespace

bool is_prmtop(std::string_view text) {
  return trim(text).starts_with("%VERSION") || trim(text).starts_with("%FLAG");
}

std::shared_ptr<Ensemble> read_prmtop(std::string_view text, Job& job) {
  const PrmtopSections file(text);
  const std::vector<std::size_t> counts = file.numbers<std::size_t>("POINTERS", 12);
  const std::size_t atoms = counts[0];
  const std::size_t residues = counts[11];
  if (std::max(atoms, residues) > std::min(kMaxAtoms, text.size()))
    fail(ErrorCode::bad_input, "the prmtop file claims {} atoms in {} residues", atoms, residues);
  const std::vector<std::string_view> names = file.words("ATOM_NAME", atoms);
  const std::vector<std::string_view> labels = file.words("RESIDUE_LABEL", residues);
  std::vector<std::size_t> firsts = file.numbers<std::size_t>("RESIDUE_POINTER", residues);
  firsts.push_back(atoms + 1);
  if (firsts[0] != 1 || !std::ranges::is_sorted(firsts))
    fail(ErrorCode::bad_input, "the prmtop file's residues do not cover its atoms in order");
  // ParmEd's addPDB leaves chains. Residues keep AMBER's numbers, which its own selections use.
  std::vector<std::string_view> chains(residues);
  if (file.has("RESIDUE_CHAINID")) chains = file.words("RESIDUE_CHAINID", residues);
  job.checkpoint();

  std::vector<Site> sites;
  sites.reserve(atoms);
  for (std::size_t residue = 0; residue < residues; ++residue) {
    for (std::size_t atom = firsts[residue]; atom < firsts[residue + 1]; ++atom) {
      sites.push_back(
          simulated_site(names[atom - 1], labels[residue], static_cast<std::int32_t>(residue + 1)));
      sites.back().atom.chain = chains[residue];
    }
  }
  add_prmtop_elements(file, sites);
  return names_alone(std::move(sites));
}

}  // namespace inspan
