#include "ops/rmsd/pairing.h"

#include <algorithm>

#include "core/elements.h"
#include "core/fail.h"
#include "structure/trajectories.h"

namespace inspan {
namespace {

std::uint32_t narrow(std::size_t frame) {
  return static_cast<std::uint32_t>(frame);
}

}  // namespace

Pairing::Pairing(const std::vector<Structure>& structures, const RmsdParameters& parameters,
                 Job& job) {
  const std::array ways = {parameters.all_pairs, parameters.paired, parameters.pairs.has_value(),
                           parameters.reference.has_value()};
  if (std::ranges::count(ways, true) > 1) {
    fail(ErrorCode::invalid_argument, "give only one of all_pairs, paired, pairs and reference");
  }
  const auto choice = TrajectoryChoice::in(parameters);
  if (parameters.pairs && choice.leaves_frames_out())
    fail(ErrorCode::invalid_argument,
         "pairs names its frames, so it takes no start, stop or stride");
  if (structures.size() > 2 && !choice.join) {
    fail(ErrorCode::invalid_argument,
         "rmsd takes one ensemble or two structures, not {}; set join for the parts of one run",
         structures.size());
  }
  std::vector<EnsemblePtr> opened = choice.open(structures, job);
  // The reference may be a frame that is left out.
  if (opened.size() == 1 && parameters.reference && choice.leaves_frames_out())
    opened.push_back(opened[0]);
  for (const EnsemblePtr& whole : opened) {
    const bool is_reference =
        opened.size() == 2 && (whole->frames == 1 || (sides.empty() && parameters.reference));
    const EnsemblePtr ensemble = is_reference ? whole : choice.sliced(whole);
    sides.push_back({ensemble, {0, ensemble->frames}});
  }
  if (parameters.pairs) {
    take_list(*parameters.pairs);
  } else if (parameters.paired) {
    pair_in_order();
  } else if (parameters.all_pairs || (parameters.cutoff && !parameters.reference)) {
    form = Form::matrix;
  } else {
    against_reference(parameters.reference, job);
  }
}

Range Pairing::columns() const {
  return sides.size() == 1 ? rows() : Range{rows().end, rows().end + sides[1].frames.size()};
}

std::size_t Pairing::own_number(std::size_t frame) const {
  return frame < rows().end ? sides[0].frames.begin + frame
                            : sides[1].frames.begin + frame - rows().end;
}

void Pairing::take_list(const Array& list) {
  if (!list.empty() && (list.ndim() != 2 || list.shape()[1] != 2)) {
    fail(ErrorCode::invalid_argument,
         "pairs must be rows of two frame numbers, not of the shape {}", to_text(list.shape()));
  }
  visit_elements(list, [&](auto numbers) {
    const auto frame = [&](std::size_t at, const Side& side) {
      const auto number = static_cast<double>(numbers[at]);
      if (number >= 0 && number < static_cast<double>(side.frames.end) &&
          number == std::floor(number)) {
        return static_cast<std::size_t>(number);
      }
      fail(ErrorCode::invalid_argument, "pair {} names the frame {}, and {} has the frames 0 to {}",
           at / 2, number, side.ensemble->name, side.frames.end - 1);
    };
    pairs.reserve(numbers.size() / 2);
    for (std::size_t at = 0; at < numbers.size(); at += 2) {
      pairs.push_back(
          {narrow(frame(at, sides[0])), narrow(columns().begin + frame(at + 1, sides.back()))});
    }
  });
}

void Pairing::pair_in_order() {
  if (sides.size() == 1) fail(ErrorCode::invalid_argument, "paired needs two structures");
  if (sides[0].frames != sides[1].frames) {
    fail(ErrorCode::bad_input, "paired needs equally many frames; {} has {} and {} has {}",
         sides[0].ensemble->name, rows().size(), sides[1].ensemble->name, columns().size());
  }
  pairs.resize(rows().size());
  for (std::size_t at = 0; at < pairs.size(); ++at)
    pairs[at] = {narrow(at), narrow(pairs.size() + at)};
}

void Pairing::against_reference(std::optional<std::int64_t> reference, Job& job) {
  const bool is_two = sides.size() == 2;
  if (is_two && !reference && rows().size() > 1) {
    if (columns().size() == 1) {
      std::swap(sides[0], sides[1]);
    } else {
      job.warn(fmt::format(
          "{} has {} frames and {} has {}; the first of each were compared. See paired, all_pairs, "
          "reference and join",
          sides[0].ensemble->name, rows().size(), sides[1].ensemble->name, columns().size()));
      sides[1].frames = {0, 1};
    }
  }
  const auto fixed = static_cast<std::size_t>(reference.value_or(0));
  if (fixed >= rows().size()) {
    fail(ErrorCode::invalid_argument, "reference is {}, and {} has the frames 0 to {}", fixed,
         sides[0].ensemble->name, rows().size() - 1);
  }
  if (is_two) sides[0].frames = {fixed, fixed + 1};
  form = is_two && columns().size() == 1 ? Form::single : Form::series;
  pairs.resize(columns().size());
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    pairs[at] = {narrow(is_two ? 0 : fixed), narrow(columns().begin + at)};
  }
}

}  // namespace inspan
