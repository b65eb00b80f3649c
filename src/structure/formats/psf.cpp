// The topologies of CHARMM, NAMD and X-PLOR. Their columns differ, so an atom is read as words.

#include "core/fail.h"
#include "core/text.h"
#include "structure/formats/formats.h"
#include "structure/formats/simulated_sites.h"

namespace inspan {
namespace {

/// Its number, segment, residue's number and name, own name, type, charge, mass, and a flag.
Site psf_site(std::string_view line, std::size_t number) {
  std::vector<std::string_view> words = blank_separated(line);
  const auto is_mass_at = [&](std::size_t at) {
    return at < words.size() && words[at].find('.') != std::string_view::npos &&
           words[at - 1].find('.') != std::string_view::npos;
  };
  if (!is_mass_at(7) && is_mass_at(6)) words.insert(words.begin() + 1, "");  // No segment.
  std::string_view place = words.size() > 7 ? words[2] : "";
  const bool has_insertion =
      !place.empty() && std::isalpha(static_cast<unsigned char>(place.back())) != 0;
  const char insertion = has_insertion ? place.back() : ' ';
  if (has_insertion) place.remove_suffix(1);
  const auto residue = parse_number<std::int32_t>(place);
  const auto mass = residue ? parse_number<double>(words[7]) : std::nullopt;
  if (!residue || !mass) {
    fail(ErrorCode::bad_input, "line {} of the PSF file should be an atom, not {}", number,
         quote(line));
  }
  Site site = simulated_site(words[4], words[3], *residue);
  site.atom.segment = words[1];
  site.atom.insertion = insertion;
  site.atom.element = element_by_mass(*mass);
  return site;
}

}  // namespace

bool is_psf(std::string_view text) {
  text = trim(text);
  const std::vector<std::string_view> words = blank_separated(take_line(text).substr(0, 80));
  return !words.empty() && words[0] == "PSF" &&
         text.substr(0, 4096).find("!NTITLE") != std::string_view::npos;
}

std::shared_ptr<Ensemble> read_psf(std::string_view text, Job& job) {
  std::size_t number = 0;
  std::optional<std::size_t> count;
  for (; !count && !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (const std::size_t mark = line.find("!NATOM"); mark != std::string_view::npos)
      count = parse_number<std::size_t>(line.substr(0, mark));
  }
  if (!count) fail(ErrorCode::bad_input, "the PSF file has no count of atoms, !NATOM");
  std::vector<Site> sites;
  while (sites.size() < *count) {
    if (text.empty()) {
      fail(ErrorCode::bad_input, "the PSF file is cut short after {} of {} atoms", sites.size(),
           *count);
    }
    if (++number % 65536 == 0) job.checkpoint();
    sites.push_back(psf_site(take_line(text), number));
  }
  return names_alone(std::move(sites));
}

}  // namespace inspan
