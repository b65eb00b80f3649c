#pragma once

#include <vector>

#include "inspan/trend.h"
#include "ops/trend/sums.h"

namespace inspan {

struct Fit {
  Model model;
  Model unrounded;  ///< In four words.
  TrendFit figures;
  std::size_t count = 0;
  double deviation = 0;  ///< Of the heights.
  double total_weight = 0;
};

struct FitChoice {
  std::vector<Degrees> degrees;
  bool is_robust = false;
  bool cross_validates = false;
  bool wants_all_digits = false;  ///< Of the coefficients, not only of the residual.
};

/// One for each of the degrees, each in as few words as are sure to reach the minimum.
std::vector<Fit> fit_all(const Observations& data, const FitChoice& choice, Job& job);
/// The same without the data.
std::vector<Fit> fit_all(const Sums& sums, const FitChoice& choice, Job& job);

Degrees greatest_of(const std::vector<Degrees>& degrees);

}  // namespace inspan
