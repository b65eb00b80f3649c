#include "ops/trend/fit.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/fail.h"
#include "ops/trend/solve.h"

namespace inspan {
namespace {

/// Of the squared residual: well within 1e-6 of the rms.
constexpr double kTolerance = 2e-7;
/// Of the heights' deviation: a smaller residual counts as none.
constexpr double kNegligible = 1e-10;
/// Up to this many points times terms, a second word costs nothing to speak of.
constexpr double kSmallProblem = 1e5;

constexpr int kHuberRounds = 4;
constexpr int kMaxRobustRounds = 100;
constexpr double kHuber = 1.345;  // In deviations. Each keeps 95% efficiency on normal errors.
constexpr double kBisquare = 4.685;
constexpr double kSettled = 1e-6;

std::string name_of(Degrees degrees) {
  return degrees.x == degrees.y ? fmt::format("degree {}", degrees.x)
                                : fmt::format("degree {} x {}", degrees.x, degrees.y);
}

void require_enough(const Sums& sums, Degrees degrees) {
  if (sums.count < degrees.terms()) {
    fail(ErrorCode::bad_input, "{} has {} terms, but there are only {} valid points{}",
         name_of(degrees), degrees.terms(), sums.count, sums.count > 0 ? "; lower the degree" : "");
  }
  if (degrees.x == 0 || degrees.y == 0) return;
  const auto mean = [&](std::size_t k, std::size_t l) {
    return sums.weights[l].at(k) / sums.weights[0].at(0);
  };
  const double xx = (1 + mean(2, 0)) / 2 - mean(1, 0) * mean(1, 0);
  const double yy = (1 + mean(0, 2)) / 2 - mean(0, 1) * mean(0, 1);
  const double xy = mean(1, 1) - mean(1, 0) * mean(0, 1);
  if (xx * yy - xy * xy > 1e-12 * xx * yy) return;
  fail(ErrorCode::bad_input,
       "the points are collinear, so they define no surface; for a profile, set degree_y to 0");
}

bool is_settled(double error, double squared_residual, const Sums& sums) {
  const double floor = kNegligible * kNegligible * sums.variance() + 1e-30 * sums.base * sums.base;
  return error <= kTolerance * squared_residual + floor || squared_residual <= floor;
}

/// The stored model has as few words as keep its rounding negligible.
Fit fit_of(const Sums& sums, const Solution& solution, Degrees degrees) {
  Fit fit{{},
          {sums.x, sums.y, sums.base, solution.coefficients, sums.crs, sums.units, sums.outline},
          {},
          sums.count,
          std::sqrt(sums.variance()),
          sums.total_weight().value()};
  const double bulk = fit.unrounded.bulk();
  const double room = kNegligible * fit.deviation;
  fit.model = fit.unrounded;
  fit.model.coefficients = solution.coefficients.resized(
      degrees.y + 1, degrees.x + 1, bulk * 1e-15 <= room ? 1 : (bulk * 1e-29 <= room ? 2 : 4));
  const std::string precision = sums.words == 1 ? "float64" : fmt::format("{} words", sums.words);
  fit.figures = {
      .degree_x = static_cast<std::int64_t>(degrees.x),
      .degree_y = static_cast<std::int64_t>(degrees.y),
      .terms = static_cast<std::int64_t>(degrees.terms()),
      .rank = static_cast<std::int64_t>(solution.rank),
      .method = (sums.is_separable ? "separable in " : "moments in ") + precision,
  };
  return fit;
}

void set_residual(Fit& fit, double squared_residual) {
  const double variance = fit.deviation * fit.deviation;
  fit.figures.rms = std::sqrt(squared_residual);
  fit.figures.r2 = variance > 0 ? 1 - squared_residual / variance : 1;
}

/// Fits under one weighing, and shares the sums between degrees.
class Fitter {
 public:
  Fitter(const Observations& data, Reweighting reweighting, Degrees most, bool wants_all_digits,
         Job& job)
      : data_(data),
        reweighting_(std::move(reweighting)),
        most_(most),
        wants_all_digits_(wants_all_digits),
        job_(job) {}

  const Sums& sums(int words) {
    if (!sums_.contains(words))
      sums_.emplace(words, add_up(data_, reweighting_, most_, words, job_));
    return sums_.at(words);
  }

  Fit fit(Degrees degrees) {
    require_enough(sums(1), degrees);
    const bool is_small = static_cast<double>(sums(1).count * degrees.terms()) <= kSmallProblem;
    for (int words = is_small || wants_all_digits_ ? 2 : 1;; words *= 2) {
      const std::optional<Solution> solution = solve(sums(words), degrees, words == 4, job_);
      if (!solution) continue;
      Fit fit = fit_of(sums(words), *solution, degrees);
      const double squared = data_.squared_misfit(fit.model, reweighting_, job_) / fit.total_weight;
      set_residual(fit, squared);
      fit.figures.converged = is_settled(solution->excess, squared, sums(words));
      if (fit.figures.converged || words == 4) return fit;
    }
  }

 private:
  const Observations& data_;
  Reweighting reweighting_;
  Degrees most_;
  bool wants_all_digits_;
  Job& job_;
  std::map<int, Sums> sums_;
};

/// The median size of the residuals, as a normal deviation. A histogram of their logarithms needs
/// no memory for the data.
double robust_deviation(const Observations& data, const Model& model, Reweighting reweighting,
                        Job& job) {
  constexpr double kBinsInOctave = 64;
  constexpr double kOctaves = 400;
  std::vector<double> bins(static_cast<std::size_t>(2 * kOctaves * kBinsInOctave) + 1);
  reweighting.model = &model;
  reweighting.factor = [&](double residual) {
    const double octave = std::clamp(std::log2(std::abs(residual)), -kOctaves, kOctaves);
    ++bins[static_cast<std::size_t>((octave + kOctaves) * kBinsInOctave)];
    return 1.0;
  };
  data.for_each(reweighting, job, [](const Batch& /*batch*/) {});
  double left = std::accumulate(bins.begin(), bins.end(), 0.0) / 2;
  std::size_t bin = 0;
  for (; left > bins[bin]; ++bin) left -= bins[bin];
  const double place = static_cast<double>(bin) + left / std::max(bins[bin], 1.0);
  return 1.4826 * std::exp2(place / kBinsInOctave - kOctaves);
}

/// Huber's weights first, as they cannot be trapped by a poor start; then Tukey's, which drop
/// outliers.
Fit refit_robustly(const Observations& data, const Fit& plain, Degrees degrees,
                   const Reweighting& given, Job& job) {
  Fit fit = plain;
  bool has_settled = false;
  for (int round = 0; round < kMaxRobustRounds && !has_settled; ++round) {
    const double deviation = std::max(robust_deviation(data, fit.model, given, job),
                                      kNegligible * plain.deviation + 1e-100);
    Reweighting reweighting = given;
    reweighting.model = &fit.model;
    reweighting.factor = [=](double residual) {
      const double size = std::abs(residual) / deviation;
      if (round < kHuberRounds) return std::min(1.0, kHuber / size);
      return size < kBisquare ? std::pow(1 - std::pow(size / kBisquare, 2), 2) : 0;
    };
    Fitter fitter(data, reweighting, degrees, false, job);
    if (fitter.sums(1).count < degrees.terms()) break;
    Fit next = fitter.fit(degrees);
    has_settled =
        round > kHuberRounds && std::abs(next.figures.rms - fit.figures.rms) <=
                                    kSettled * next.figures.rms + kNegligible * plain.deviation;
    fit = std::move(next);
  }
  if (!has_settled) job.warn(fmt::format("the robust fit of {} did not settle", name_of(degrees)));
  fit.figures.converged &= has_settled;
  fit.figures.method += ", robust";
  fit.count = plain.count;
  fit.deviation = plain.deviation;
  fit.total_weight = plain.total_weight;
  return fit;
}

std::vector<Fit> fit_under(const Observations& data, const FitChoice& choice,
                           const Reweighting& reweighting, Job& job) {
  Fitter fitter(data, reweighting, greatest_of(choice.degrees), choice.wants_all_digits, job);
  for (const Degrees degrees : choice.degrees) require_enough(fitter.sums(1), degrees);
  std::vector<Fit> fits;
  for (const Degrees degrees : choice.degrees) {
    Fit& fit = fits.emplace_back(fitter.fit(degrees));
    if (!choice.is_robust) continue;
    fit = refit_robustly(data, fit, degrees, reweighting, job);
    set_residual(fit, data.squared_misfit(fit.model, reweighting, job) / fit.total_weight);
  }
  return fits;
}

void cross_validate(const Observations& data, const FitChoice& choice, std::vector<Fit>& fits,
                    Job& job) {
  std::vector<double> squares(fits.size());
  for (std::uint64_t fold = 0; fold < Reweighting::kFolds; ++fold) {
    std::vector<Fit> trained;
    try {
      trained = fit_under(data, choice, {.fold = fold}, job);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_input) throw;
      fail(error.code(), "with a fifth held out for cross-validation, {}", error.what());
    }
    for (std::size_t at = 0; at < fits.size(); ++at) {
      squares[at] +=
          data.squared_misfit(trained[at].model, {.fold = fold, .keeps_only_fold = true}, job);
    }
  }
  for (std::size_t at = 0; at < fits.size(); ++at)
    fits[at].figures.cv_rms = std::sqrt(squares[at] / fits[at].total_weight);
}

/// Data on n lines of x can tell only n powers of x apart. The fit is the same without the rest.
FitChoice within(FitChoice choice, std::size_t distinct_x, std::size_t distinct_y) {
  for (Degrees& degrees : choice.degrees) {
    degrees.x = std::min(degrees.x, distinct_x - 1);
    degrees.y = std::min(degrees.y, distinct_y - 1);
  }
  return choice;
}

std::vector<Fit> with_warnings(std::vector<Fit> fits, const FitChoice& asked, const char* advice,
                               Job& job) {
  for (std::size_t at = 0; at < fits.size(); ++at) {
    TrendFit& figures = fits[at].figures;
    const Degrees degrees = asked.degrees[at];
    figures.degree_x = static_cast<std::int64_t>(degrees.x);
    figures.degree_y = static_cast<std::int64_t>(degrees.y);
    figures.terms = static_cast<std::int64_t>(degrees.terms());
    if (figures.rank < figures.terms) {
      job.warn(fmt::format("{} has reduced rank: the points tell only {} of its {} terms apart",
                           name_of(degrees), figures.rank, figures.terms));
    }
    if (!figures.converged) {
      job.warn(fmt::format("{} has not converged: the least residual may have been missed; {}",
                           name_of(degrees), advice));
    }
  }
  return fits;
}

}  // namespace

Degrees greatest_of(const std::vector<Degrees>& degrees) {
  return {std::ranges::max(degrees, {}, &Degrees::x).x,
          std::ranges::max(degrees, {}, &Degrees::y).y};
}

std::vector<Fit> fit_all(const Observations& data, const FitChoice& choice, Job& job) {
  const FitChoice possible = within(choice, data.distinct_x, data.distinct_y);
  std::vector<Fit> fits = fit_under(data, possible, {}, job);
  if (choice.cross_validates) cross_validate(data, possible, fits, job);
  return with_warnings(std::move(fits), choice, "a lower degree is safer", job);
}

std::vector<Fit> fit_all(const Sums& sums, const FitChoice& choice, Job& job) {
  const auto distinct = [](Interval axis) { return axis.high > axis.low ? SIZE_MAX : 1; };
  std::vector<Fit> fits;
  for (const Degrees degrees : within(choice, distinct(sums.x), distinct(sums.y)).degrees) {
    if (degrees.x > sums.degrees().x || degrees.y > sums.degrees().y) {
      fail(ErrorCode::invalid_argument, "the sums were saved for {}, which is too low for {}",
           name_of(sums.degrees()), name_of(degrees));
    }
    require_enough(sums, degrees);
    const Solution solution = solve(sums, degrees, true, job).value_or(Solution());
    Fit& fit = fits.emplace_back(fit_of(sums, solution, degrees));
    set_residual(fit, solution.squared_residual);
    fit.figures.converged = is_settled(solution.excess + solution.residual_error,
                                       solution.squared_residual + solution.residual_error, sums);
  }
  return with_warnings(std::move(fits), choice,
                       "its rms is only an estimate; save the sums with more sum_words", job);
}

}  // namespace inspan
