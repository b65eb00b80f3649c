// GROMACS's text format: for each frame a title, a count, the atoms in fixed columns and a box, in
// nanometres.

#include "core/fail.h"
#include "core/text.h"
#include "structure/formats/formats.h"
#include "structure/formats/simulated_sites.h"

namespace inspan {
namespace {

constexpr std::size_t kGroNameColumns = 20;

/// The columns of a coordinate, which the distance between the decimal points tells. 0 if the line
/// is no atom's.
std::size_t gro_field_width(std::string_view line) {
  const std::size_t first = line.find('.', kGroNameColumns);
  const std::size_t second = first == std::string_view::npos ? first : line.find('.', first + 1);
  const bool is_atom =
      second != std::string_view::npos && parse_number<std::int32_t>(line.substr(0, 5));
  return is_atom ? second - first : 0;
}

class GroReader {
 public:
  GroReader(std::string_view text, Job& job) : text_(text), job_(job) {}

  [[nodiscard]] bool has_more() const { return !trim(text_).empty(); }
  /// Whether the text ended within a frame.
  [[nodiscard]] bool is_cut_short() const { return text_.empty(); }

  void add_frame(Models& models) {
    const std::string_view title = next_line();
    const std::size_t count = parse_number<std::size_t>(next_line()).value_or(0);
    if (count == 0 || count > kMaxAtoms) reject(fmt::format("a count of 1 to {} atoms", kMaxAtoms));
    std::vector<Site> sites;
    sites.reserve(std::min(count, text_.size() / kGroNameColumns));
    for (std::size_t width = 0; sites.size() < count;) {
      next_line();
      if (sites.empty()) width = gro_field_width(line_);
      sites.push_back(site(width));
    }
    const std::optional<PeriodicBox> box = next_box();
    if (title.find(kSuperposedTitle) != std::string_view::npos) models.is_superposed = true;
    complete_sites(sites);
    models.add(std::move(sites), box, time_in_title(title));
  }

 private:
  [[noreturn]] void reject(std::string_view expected) const {
    fail(ErrorCode::bad_input, "line {} of the GRO file should be {}, not {}", number_, expected,
         quote(line_));
  }

  std::string_view next_line() {
    if (text_.empty()) fail(ErrorCode::bad_input, "the GRO file is cut short at line {}", number_);
    if (++number_ % 65536 == 0) job_.checkpoint();
    return line_ = take_line(text_);
  }

  [[nodiscard]] Site site(std::size_t width) const {
    constexpr std::string_view kAtom = "an atom in fixed columns";
    if (width == 0 || line_.size() < kGroNameColumns + 3 * width) reject(kAtom);
    const auto residue = parse_number<std::int32_t>(line_.substr(0, 5));
    if (!residue) reject(kAtom);
    Site site = simulated_site(trim(line_.substr(10, 5)), trim(line_.substr(5, 5)), *residue);
    const auto coordinate = [&](std::size_t axis) {
      const double number =
          kAngstromsInNanometre *
          parse_number<double>(line_.substr(kGroNameColumns + axis * width, width)).value_or(NAN);
      if (!(std::abs(number) <= kLargestCoordinate)) reject(kAtom);
      return number;
    };
    site.position = {coordinate(0), coordinate(1), coordinate(2)};
    return site;
  }

  /// The diagonal comes first, and then the rest row by row.
  std::optional<PeriodicBox> next_box() {
    constexpr std::size_t kColumns = 10;
    std::vector<std::string_view> words = blank_separated(next_line());
    if (words.size() != 3 && words.size() != 9) {  // Large numbers fill their columns.
      words.clear();
      for (std::size_t at = 0; at + kColumns <= line_.size(); at += kColumns)
        words.push_back(line_.substr(at, kColumns));
    }
    constexpr std::string_view kBox = "a box of 3 or 9 numbers, by the count of atoms";
    if (words.size() != 3 && words.size() != 9) reject(kBox);
    std::array<double, 9> v{};
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::optional<double> number = parse_number<double>(words[at]);
      if (!number) reject(kBox);
      v[at] = kAngstromsInNanometre * *number;
    }
    return PeriodicBox::of_vectors({{{v[0], v[3], v[4]}, {v[5], v[1], v[6]}, {v[7], v[8], v[2]}}});
  }

  std::string_view text_;
  std::string_view line_;
  std::size_t number_ = 0;
  Job& job_;
};

}  // namespace

bool is_gro(std::string_view text) {
  take_line(text);
  return parse_number<std::size_t>(take_line(text)) && gro_field_width(take_line(text)) > 0;
}

std::shared_ptr<Ensemble> read_gro(std::string_view text, std::size_t max_frames, Job& job) {
  const auto models = std::make_shared<Models>();
  GroReader reader(text, job);
  try {
    while (models->frames < max_frames && reader.has_more()) reader.add_frame(*models);
  } catch (const Error&) {
    job.checkpoint();
    if (models->frames == 0 || !reader.is_cut_short()) throw;
    models->is_complete = false;
  }
  return models;
}

}  // namespace inspan
