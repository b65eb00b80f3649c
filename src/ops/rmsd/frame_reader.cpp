#include "ops/rmsd/frame_reader.h"

namespace inspan {

FrameReader::FrameReader(const Pairing& pairing, const std::vector<const Selection*>& selections,
                         Matching matching, Job& job) {
  for (const Selection* selection : selections) {
    std::vector<ChosenAtoms>& sides = choices_.emplace_back();
    for (const auto& [ensemble, frames] : pairing.sides)
      sides.emplace_back(*ensemble, *selection, frames);
    ChosenAtoms::pair_up(sides, matching, job);
  }
}

Comparison FrameReader::read(Range fixed, Range moving, Job& job) {
  const auto frames_of = [&](const std::vector<ChosenAtoms>& sides) {
    return Frames({{sides.front(), fixed}, {sides.back(), moving}}, job);
  };
  Comparison frames{frames_of(choices_[0]), {}};
  if (choices_.size() > 1) frames.measured = frames_of(choices_[1]);
  return frames;
}

Comparison FrameReader::read_all(Job& job) {
  const std::vector<ChosenAtoms>& sides = choices_[0];
  return read(sides.size() > 1 ? sides[0].frames() : Range(), sides.back().frames(), job);
}

Array rmsd_in_batches(FrameReader& reader, const Pairing& pairing, Job& job) {
  constexpr std::size_t kAtomsForThread = 100'000;
  const std::size_t atoms = stride_for(std::max(reader.fitted_atoms(), reader.measured_atoms()));
  const std::size_t at_once =
      std::max<std::size_t>(8, kAtomsForThread / atoms) * static_cast<std::size_t>(job.threads());
  const bool is_series = pairing.form == Pairing::Form::series;
  const std::size_t reference = pairing.own_number(pairing.pairs[0].fixed);
  Buffer<float> values(pairing.pairs.size());
  job.begin_stage("rmsd", values.size());
  Job batches(Job::PartOf{job, job.threads()});
  for (std::size_t first = 0; first < values.size(); first += at_once) {
    const Range moving{first, std::min(values.size(), first + at_once)};
    const Range fixed = is_series ? Range{reference, reference + 1} : moving;
    std::vector<FramePair> pairs(moving.size());
    for (std::uint32_t at = 0; at < pairs.size(); ++at) {
      pairs[at] = {is_series ? 0 : at, static_cast<std::uint32_t>(fixed.size()) + at};
    }
    const Buffer<float> batch = rmsd_of_pairs(reader.read(fixed, moving, batches), pairs, batches);
    std::ranges::copy(batch.span(), &values[first]);
    job.advance(moving.size());
  }
  return std::move(values).into_array({pairing.pairs.size()});
}

}  // namespace inspan
