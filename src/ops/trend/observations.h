#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "terrain/polynomial/model.h"
#include "terrain/polynomial/row_loops.h"

namespace inspan {

struct ColumnTable;

/// A part of the data: a strip of a grid that is not rotated, or else points.
struct Batch {
  /// For a strip.
  [[nodiscard]] Cells cells(std::size_t row, Range part) const;

  const Grid* grid = nullptr;  ///< Null for points.
  Range rows{};
  Range columns{};  ///< Those that hold any data.
  Array values{};   ///< Whole rows of heights, or points whose heights are all finite.
  Array weights{};  ///< Of a strip, in float64; empty if all are 1.
};

/// Changes the weights for one pass.
struct Reweighting {
  static constexpr std::uint64_t kFolds = 5;

  std::optional<std::uint64_t> fold{};
  bool keeps_only_fold = false;  ///< Otherwise it keeps the others.
  const Model* model = nullptr;  ///< If set, weights are multiplied by `factor` of its residual.
  std::function<double(double residual)> factor{};
};

/// The data of a fit, which may be read any number of times.
class Observations {
 public:
  /// Reads it once, to find where it lies. Throws if it has no valid height. `stated` are its
  /// units as the caller or the file gives them.
  Observations(SourcePtr heights, SourcePtr weights, const Units& stated, Job& job);

  void for_each(const Reweighting& reweighting, Job& job,
                const std::function<void(const Batch&)>& take) const;
  /// The weighted sum of the model's squared residuals.
  [[nodiscard]] double squared_misfit(const Model& model, const Reweighting& reweighting,
                                      Job& job) const;

  [[nodiscard]] const SourcePtr& source() const { return heights_; }

  /// The range of all points' heights. A grid is fitted nearly as fast as it is read, so of that it
  /// covers only some rows, and those that any model has fitted worst.
  [[nodiscard]] Interval heights_seen() const { return heights_seen_; }

  Interval x{HUGE_VAL, -HUGE_VAL};
  Interval y{HUGE_VAL, -HUGE_VAL};
  Units units;
  double base = 0;  ///< One of its heights.
  /// Bounds on the numbers of different x and y, which may stop counting beyond kMostDegree.
  std::size_t distinct_x = 0;
  std::size_t distinct_y = 0;
  /// The last that the sums used. The next pass then neither makes nor uploads it.
  mutable std::shared_ptr<const ColumnTable> column_table;

 private:
  void survey_grid(const Grid& grid, Job& job);
  void survey_points(Job& job);
  void join_across_seam(Job& job);
  void look_at_worst_row(const Batch& strip, std::span<const double> misfits, double& worst) const;
  [[nodiscard]] Array weights_of(Range rows, Job& job) const;
  void for_each_block(Job& job, const TerrainSource::TakePoints& take) const;

  SourcePtr heights_;
  SourcePtr weights_;
  std::optional<double> middle_;     // The longitude that others are turned towards.
  bool is_mostly_positive_ = false;  // Negative depths are heights.
  mutable Interval heights_seen_{HUGE_VAL, -HUGE_VAL};
  mutable std::map<std::size_t, Array> strips_on_devices_;  // By their first rows.
  mutable std::size_t bytes_kept_ = 0;
  Range rows_{SIZE_MAX, 0};
  Range columns_{SIZE_MAX, 0};
};

}  // namespace inspan
