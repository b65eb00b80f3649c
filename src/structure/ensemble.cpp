#include "structure/ensemble.h"

#include "core/elements.h"
#include "core/fail.h"
#include "core/memory/buffer.h"
#include "core/text.h"
#include "structure/chosen_atoms.h"

namespace inspan {
namespace {

class ArrayEnsemble final : public Ensemble {
 public:
  ArrayEnsemble(Array array, std::string own_name) : array_(std::move(array)) {
    name = std::move(own_name);
    const Shape shape = array_.shape();
    if ((shape.size() != 2 && shape.size() != 3) || shape.back() != 3 || array_.empty()) {
      fail(ErrorCode::bad_input, "coordinates must be atoms x 3 or frames x atoms x 3, not {}",
           to_text(shape));
    }
    frames = shape.size() == 3 ? shape[0] : 1;
    atoms_ = shape[shape.size() - 2];
    if (atoms_ > kMaxAtoms) {
      fail(ErrorCode::too_large, "it has {} atoms; the limit is {}", atoms_, kMaxAtoms);
    }
    if (array_.dtype() == DType::float32 || array_.dtype() == DType::float64) return;
    Buffer<double> widened(array_.size());
    visit_elements(array_, [&](auto values) {
      std::ranges::transform(values, widened.data(), [](auto x) { return static_cast<double>(x); });
    });
    array_ = std::move(widened).into_array(shape);
  }

  [[nodiscard]] std::size_t atoms(std::size_t /*frame*/) const override { return atoms_; }
  [[nodiscard]] Positions positions(std::size_t frame, const AtomIndices* /*wanted*/,
                                    std::vector<float>& /*scratch*/) const override {
    if (array_.dtype() == DType::float32) {
      return array_.values<float>().subspan(3 * atoms_ * frame, 3 * atoms_);
    }
    return array_.values<double>().subspan(3 * atoms_ * frame, 3 * atoms_);
  }

 private:
  Array array_;
  std::size_t atoms_ = 0;
};

class ChosenFrames final : public EnsembleView {
 public:
  ChosenFrames(EnsemblePtr base, std::vector<std::size_t> chosen)
      : EnsembleView(std::move(base)), chosen_(std::move(chosen)) {
    frames = chosen_.size();
  }

 private:
  [[nodiscard]] std::size_t in_base(std::size_t frame) const override { return chosen_[frame]; }

  std::vector<std::size_t> chosen_;
};

class Moved final : public EnsembleView {
 public:
  Moved(EnsemblePtr base, std::vector<RigidTransform> motions)
      : EnsembleView(std::move(base)), motions_(std::move(motions)) {
    frames = motions_.size();
    is_superposed = true;
  }

  [[nodiscard]] Positions positions(std::size_t frame, const AtomIndices* /*wanted*/,
                                    std::vector<float>& scratch) const override {
    scratch.clear();
    for (const Vector3& point : base_->points(frame))
      append_floats(scratch, motions_[frame](point));
    return std::span<const float>(scratch);
  }

 private:
  std::vector<RigidTransform> motions_;
};

class Opened final : public StructureSource {
 public:
  explicit Opened(EnsemblePtr ensemble) : StructureSource(""), ensemble_(std::move(ensemble)) {}

  [[nodiscard]] EnsemblePtr open(Job& /*job*/, std::size_t /*most_frames*/) const override {
    return ensemble_;
  }

 private:
  EnsemblePtr ensemble_;
};

class OpenedIndex final : public StructureSource {
 public:
  explicit OpenedIndex(StructureIndex index) : StructureSource(""), index_(std::move(index)) {}

  [[nodiscard]] EnsemblePtr open(Job& /*job*/, std::size_t /*most_frames*/) const override {
    fail(ErrorCode::invalid_argument, "an index has no frames");
  }
  [[nodiscard]] std::optional<StructureIndex> index() const override { return index_; }

 private:
  StructureIndex index_;
};

}  // namespace

Structure structure_of(StructureIndex index) {
  return Structure(std::make_shared<OpenedIndex>(std::move(index)));
}

std::vector<Vector3> Ensemble::points(std::size_t frame, const AtomIndices* chosen) const {
  std::vector<float> scratch;
  std::vector<Vector3> points(chosen != nullptr ? chosen->size() : atoms(frame));
  std::visit(
      [&](auto xyz) {
        for (std::size_t at = 0; at < points.size(); ++at) {
          const std::size_t atom = chosen != nullptr ? (*chosen)[at] : at;
          const auto [x, y, z] = points[at] = point_at(xyz.data(), atom);
          for (const double coordinate : {x, y, z}) {
            if (std::abs(coordinate) <= kLargestCoordinate) continue;
            fail(ErrorCode::bad_input,
                 "{}: atom {} of frame {} has the coordinate {}; it must be a number within {:g}",
                 name, atom, number(frame), coordinate, kLargestCoordinate);
          }
        }
      },
      positions(frame, chosen, scratch));
  return points;
}

EnsembleView::EnsembleView(EnsemblePtr base) : base_(std::move(base)) {
  name = base_->name;
  frames = base_->frames;
  is_trajectory = base_->is_trajectory;
  is_superposed = base_->is_superposed;
  is_complete = base_->is_complete;
  is_experimental = base_->is_experimental;
}

std::shared_ptr<Ensemble> ensemble_of_array(const Array& positions, std::string name) {
  return std::make_shared<ArrayEnsemble>(positions, std::move(name));
}

Structure structure_of(EnsemblePtr ensemble) {
  return Structure(std::make_shared<Opened>(std::move(ensemble)));
}

EnsemblePtr with_frames(const EnsemblePtr& ensemble, std::vector<std::size_t> chosen) {
  return std::make_shared<ChosenFrames>(ensemble, std::move(chosen));
}

EnsemblePtr moved(const EnsemblePtr& ensemble, std::vector<RigidTransform> motions) {
  return std::make_shared<Moved>(ensemble, std::move(motions));
}

double rounded(double number, int digits) {
  return parse_number<double>(fmt::format("{:.{}g}", number, digits)).value_or(number);
}

std::optional<double> decimal_time(const Ensemble& ensemble, std::size_t frame) {
  const std::optional<double> time = ensemble.time(frame);
  if (!time || !(std::abs(*time) < 1e30)) return std::nullopt;
  if (*time == std::rint(*time)) return time;
  const auto single = static_cast<float>(*time);
  return single == *time ? parse_number<double>(fmt::format("{}", single)) : rounded(*time, 13);
}

Array array_of(const Ensemble& ensemble, std::string_view selection, Job& job) {
  ChosenAtoms chosen(ensemble, Selection(selection), {0, ensemble.frames});
  ChosenAtoms::pair_up({&chosen, 1}, Matching::identity, job);
  Buffer<float> numbers(ensemble.frames * chosen.count() * 3);
  job.parallel_for(ensemble.frames, 16, [&](Range frames) {
    for (std::size_t frame = frames.begin; frame < frames.end; ++frame) {
      std::ranges::copy(flattened(ensemble.points(frame, &chosen.in(frame))),
                        &numbers[frame * chosen.count() * 3]);
    }
  });
  job.require_whole_files();
  return std::move(numbers).into_array({ensemble.frames, chosen.count(), 3});
}

Structure Structure::coordinates(const Array& positions) {
  return structure_of(ensemble_of_array(positions, "the array"));
}

Array Structure::to_array(std::string_view selection) const {
  Job job;
  return array_of(*source_->open(job), selection, job);
}

}  // namespace inspan
