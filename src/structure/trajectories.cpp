#include "structure/trajectories.h"

#include <algorithm>

#include "core/fail.h"
#include "structure/topologies.h"

namespace inspan {
namespace {

bool is_nameless(const EnsemblePtr& ensemble) {
  return ensemble->topology(0) == nullptr;
}

class Joined final : public Ensemble {
 public:
  Joined(const std::vector<EnsemblePtr>& parts, Job& job) {
    name = fmt::format("the run from {} to {}", parts.front()->name, parts.back()->name);
    is_superposed = true;
    for (std::size_t at = 0; at < parts.size(); ++at) {
      const Ensemble& part = *parts[at];
      if (part.atoms(0) != parts[0]->atoms(0) &&
          (is_nameless(parts[at]) || is_nameless(parts[0]))) {
        fail(ErrorCode::bad_input,
             "{} has {} atoms and {} has {}, so they are not parts of one run", parts[0]->name,
             parts[0]->atoms(0), part.name, part.atoms(0));
      }
      parts_.push_back({parts[at], frames});
      frames += at + 1 < parts.size() ? frames_before(part, *parts[at + 1], job) : part.frames;
      is_trajectory = is_trajectory || part.is_trajectory;
      is_superposed = is_superposed && part.is_superposed;
      is_complete = is_complete && part.is_complete;
    }
  }

  [[nodiscard]] std::size_t atoms(std::size_t frame) const override {
    return ask(&Ensemble::atoms, frame);
  }
  [[nodiscard]] Positions positions(std::size_t frame, const AtomIndices* wanted,
                                    std::vector<float>& scratch) const override {
    return ask(&Ensemble::positions, frame, wanted, scratch);
  }
  [[nodiscard]] const Topology* topology(std::size_t frame) const override {
    return ask(&Ensemble::topology, frame);
  }
  [[nodiscard]] std::optional<PeriodicBox> box(std::size_t frame) const override {
    return ask(&Ensemble::box, frame);
  }
  [[nodiscard]] std::optional<double> time(std::size_t frame) const override {
    return ask(&Ensemble::time, frame);
  }

 private:
  struct Part {
    EnsemblePtr ensemble;
    std::size_t first = 0;
  };

  template <class Answer, class... Taken, class... Given>
  Answer ask(Answer (Ensemble::*question)(std::size_t, Taken...) const, std::size_t frame,
             Given&... rest) const {
    const Part& part = std::ranges::upper_bound(parts_, frame, {}, &Part::first)[-1];
    return (*part.ensemble.*question)(frame - part.first, rest...);
  }

  /// Between its last two frames; NaN if it has no such times.
  static double interval_of(const Ensemble& part) {
    if (part.frames < 2) return NAN;
    return part.time(part.frames - 1).value_or(NAN) - part.time(part.frames - 2).value_or(NAN);
  }

  /// A run that is continued from a checkpoint writes the frames from there on again. One that has
  /// another interval, or goes back over half of the way, is rather a new run with its own clock.
  static std::size_t frames_before(const Ensemble& part, const Ensemble& next, Job& job) {
    const double resumed = next.time(0).value_or(NAN);
    const double ended = part.time(part.frames - 1).value_or(NAN);
    if (resumed - ended > 1.5 * std::fmax(interval_of(part), interval_of(next))) {
      job.warn(fmt::format("{} ends at {:g} ps and {} begins at {:g}; a part may be missing",
                           part.name, ended, next.name, resumed));
    }
    if (!(resumed <= ended)) return part.frames;
    const bool is_paced_otherwise = std::abs(interval_of(next) / interval_of(part) - 1) > 0.1;
    const std::size_t earliest = is_paced_otherwise ? part.frames - 1 : ceil_div(part.frames, 2);
    for (std::size_t frame = part.frames - 1; frame >= std::max<std::size_t>(earliest, 1);
         --frame) {
      if (part.time(frame) != resumed) continue;
      if (frame + 1 < part.frames) {
        job.warn(fmt::format("{} begins at {:g} ps, and so replaces the last {} frames of {}",
                             next.name, resumed, part.frames - frame, part.name));
      }
      return frame;
    }
    job.warn(
        fmt::format("{} begins at {:g} ps, before the end of {}; all frames are kept, in the "
                    "order given",
                    next.name, resumed, part.name));
    return part.frames;
  }

  std::vector<Part> parts_;
};

}  // namespace

std::vector<EnsemblePtr> TrajectoryChoice::open(const std::vector<Structure>& structures,
                                                Job& job) const {
  if (structures.empty()) fail(ErrorCode::invalid_argument, "no structure is given");
  std::vector<EnsemblePtr> opened;
  opened.reserve(structures.size());
  for (const Structure& structure : structures) {
    const Ensemble& one = *opened.emplace_back(structure.source().open(job));
    if (!one.is_complete)
      job.warn(fmt::format("{} is cut short or damaged after {} frames", one.name, one.frames));
  }
  if (join && opened.size() > 1) {
    const bool has_reference = !is_nameless(opened[0]) && is_nameless(opened[1]);
    const std::vector parts(opened.begin() + (has_reference ? 1 : 0), opened.end());
    if (!std::ranges::all_of(parts, is_nameless) && std::ranges::any_of(parts, is_nameless)) {
      fail(ErrorCode::invalid_argument,
           "only some of the parts name their atoms; a reference must come first");
    }
    opened.resize(has_reference ? 1 : 0);
    opened.push_back(parts.size() == 1 ? parts[0] : std::make_shared<Joined>(parts, job));
  }

  const auto other = std::ranges::find_if_not(opened, is_nameless);
  const EnsemblePtr named =
      topology ? topology->source().open(job, 0) : (other != opened.end() ? *other : nullptr);
  if (named == nullptr && subset) fail(ErrorCode::invalid_argument, "subset needs a topology");
  // A PDB file's own names stand, unless the topology could be meant for nothing else.
  const bool renames = topology && std::ranges::none_of(opened, is_nameless);
  for (EnsemblePtr& ensemble : opened) {
    if (named == nullptr || !(renames || is_nameless(ensemble))) continue;
    const EnsemblePtr renamed = topology || subset ? with_topology(ensemble, named, subset)
                                                   : with_topology_if_it_fits(ensemble, named);
    if (renamed == nullptr) continue;
    if (!subset) check_order_of_atoms(*renamed, *named, job);
    ensemble = renamed;
  }
  return opened;
}

EnsemblePtr TrajectoryChoice::sliced(const EnsemblePtr& ensemble) const {
  if (!leaves_frames_out()) return ensemble;
  const auto count = static_cast<std::int64_t>(ensemble->frames);
  const auto place = [&](std::int64_t given) {
    return static_cast<std::size_t>(
        std::clamp<std::int64_t>(given < 0 ? count + given : given, 0, count));
  };
  const Range kept{place(start), place(stop.value_or(count))};
  if (kept.begin >= kept.end) {
    fail(ErrorCode::invalid_argument, "start and stop leave none of the frames 0 to {} of {}",
         ensemble->frames - 1, ensemble->name);
  }
  std::vector<std::size_t> chosen;
  for (std::size_t frame = kept.begin; frame < kept.end; frame += static_cast<std::size_t>(stride))
    chosen.push_back(frame);
  return with_frames(ensemble, std::move(chosen));
}

}  // namespace inspan
