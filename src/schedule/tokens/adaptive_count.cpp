#include "schedule/tokens/adaptive_count.h"

#include <algorithm>
#include <cmath>

namespace inspan {
namespace {

constexpr double kRetestBudget = 0.01;
/// A retest pays at least this share of the work done meanwhile, so that equal counts rest too.
constexpr double kMinRetestPrice = 0.2;
constexpr double kMinTasksInRound = 4;
constexpr double kRoundsRemembered = 12;
constexpr double kMaxFreeRounds = 6;
constexpr double kFirstSpread = 0.06;
constexpr double kMinSpread = 0.005;
constexpr double kRoundsInSpread = 16;

// In standard errors.
constexpr double kWorthTrying = 1.5;
constexpr double kWorthSwitching = 0.75;
constexpr double kSurprising = 4;

constexpr double kMinSurprise = 0.1;  // Of the throughput.

}  // namespace

bool AdaptiveCount::is_sound(double now) const {
  const auto is_finite = [](const Measure& it) {
    return std::isfinite(it.weight + it.throughput + it.gain + it.holders);
  };
  // The clock starts anew with the machine; a second allows for another process's later reading.
  return has_begun_ == 1 && count_ <= kMost && best_ <= kMost && round_.began <= now + 1 &&
         variance_ > 0 && is_finite(round_.sums) && is_finite(counts_[best_]) &&
         std::isfinite(savings_ + variance_ + round_.tasks + round_.work + round_.longest_task);
}

void AdaptiveCount::begin(std::size_t estimate, double now) {
  if (is_sound(now)) return;
  *this = {};
  has_begun_ = 1;
  best_ = static_cast<std::uint32_t>(std::min(estimate, kMost));
  variance_ = kFirstSpread * kFirstSpread;
  start_round(best_, now);
}

void AdaptiveCount::start_round(std::size_t count, double now) {
  count_ = static_cast<std::uint32_t>(count);
  round_ = {};
  round_.began = now;
}

/// After a change the holders take a while to reach the count, and with few workers never do.
bool AdaptiveCount::belongs_to_round(const DeviceSample& sample) const {
  const double settling =
      2 * std::max(sample.work / std::max(sample.cores, 1.0), sample.ended - sample.began);
  return sample.began >= round_.began &&
         (std::abs(sample.holders - count_) < 0.3 || sample.began - round_.began > settling);
}

bool AdaptiveCount::is_dire(const Measure& measure) const {
  return measure.throughput < -measure.gain || 3 * measure.throughput < counts_[best_].throughput;
}

void AdaptiveCount::note_refused_task(double work, double now) {
  savings_ += kRetestBudget * work;
  round_.work += work;
  has_demand_ = 1;
  if (count_ == 0) start_round(next_count(), now);
}

void AdaptiveCount::note_device_task(const DeviceSample& sample) {
  const double seconds = sample.ended - sample.began;
  if (seconds <= 0) return;
  savings_ += kRetestBudget * sample.work;
  if (count_ == 0 && sample.began >= round_.began) start_round(1, sample.began);
  round_.work += sample.work;
  if (count_ == 0 || !belongs_to_round(sample)) return;

  Measure& sums = round_.sums;
  sums.weight += seconds;
  sums.throughput += sample.holders * sample.work;
  sums.gain += sample.holders * (sample.work - sample.cores * seconds);
  sums.holders += sample.holders * seconds;
  round_.longest_task = std::max(round_.longest_task, sample.work / std::max(sample.cores, 1.0));
  const Measure seen{1, sums.throughput / sums.weight, sums.gain / sums.weight,
                     sums.holders / sums.weight};
  if (++round_.tasks >= std::max<double>(kMinTasksInRound, count_) ||
      (count_ != best_ && is_dire(seen))) {
    end_round(seen, sample.ended);
  }
}

void AdaptiveCount::end_round(const Measure& seen, double now) {
  const bool was_trial = count_ != best_;
  if (is_retest_ != 0) {
    // A worker that was sent to the CPU stays there for a whole task.
    const double lasted = std::max(now - round_.began, count_ < best_ ? round_.longest_task : 0);
    savings_ -= std::max((counts_[best_].gain - seen.gain) * lasted, kMinRetestPrice * round_.work);
    is_retest_ = 0;
  }
  savings_ = std::min(savings_, round_.work);
  absorb(seen);
  const std::size_t before = best_;
  choose_best();
  if (was_trial && best_ == before) has_demand_ = 0;
  start_round(was_trial && best_ == before ? best_ : next_count(), now);
}

void AdaptiveCount::absorb(const Measure& seen) {
  Measure& known = counts_[count_];
  if (const bool is_known = known.weight > 0 && known.throughput > 0; !is_known) {
    known = seen;
    return;
  }
  const double change = std::abs(seen.gain - known.gain) / known.throughput;
  const double scatter = 1 + 1 / known.weight;
  const double surprise = std::max(kMinSurprise, kSurprising * std::sqrt(variance_ * scatter));
  variance_ += (std::pow(std::min(change, surprise), 2) / scatter - variance_) / kRoundsInSpread;
  variance_ = std::max(variance_, kMinSpread * kMinSpread);
  if (change > surprise) {  // The work has changed, so the rest is out of date too.
    const Measure best = counts_[best_];
    counts_ = {};
    counts_[best_] = best;
    known = seen;
    if (count_ == best_) savings_ = 0;
    return;
  }
  known.weight = std::min(known.weight + 1, kRoundsRemembered);
  known.throughput += (seen.throughput - known.throughput) / known.weight;
  known.gain += (seen.gain - known.gain) / known.weight;
  known.holders += (seen.holders - known.holders) / known.weight;
}

/// The standard error of the difference of their gains. That of the count 0 is known to be 0.
double AdaptiveCount::doubt_between(std::size_t one, std::size_t other) const {
  const auto squared = [&](const Measure& it) {
    return it.weight > 0 ? variance_ * it.throughput * it.throughput / it.weight : 0;
  };
  return std::sqrt(squared(counts_[one]) + squared(counts_[other]));
}

/// Whether it was measured with all its tokens taken.
bool AdaptiveCount::was_filled(std::size_t count) const {
  return counts_[count].holders > static_cast<double>(count) - 0.75;
}

void AdaptiveCount::choose_best() {
  std::size_t winner = best_;
  double lead = 0;
  for (std::size_t count = 0; count <= kMost; ++count) {
    if (!was_filled(count)) continue;
    const double margin =
        counts_[count].gain - counts_[best_].gain - kWorthSwitching * doubt_between(count, best_);
    if (!(margin > lead)) continue;
    lead = margin;
    winner = count;
  }
  best_ = static_cast<std::uint32_t>(winner);
}

/// More tokens are tried only if somebody wants them, and never beyond a count that was dire.
bool AdaptiveCount::may_try(std::size_t count) const {
  if (count == 0 || count == best_ || count > kMost) return false;
  if (count < best_) return true;
  return has_demand_ != 0 &&
         std::none_of(&counts_[best_] + 1, &counts_[count],
                      [&](const Measure& it) { return it.weight > 0 && is_dire(it); });
}

std::size_t AdaptiveCount::next_count() {
  const std::size_t best = best_;
  if (best > 0 && counts_[best].weight == 0) return best;
  const auto may_be_better = [&](std::size_t count) {
    return was_filled(count) &&
           counts_[count].gain + kWorthTrying * doubt_between(count, best) > counts_[best].gain;
  };
  const std::size_t stride = std::max<std::size_t>(2, best / 2);
  std::size_t chosen = best;
  double min_rounds = kMaxFreeRounds;
  for (const std::size_t count : {best + 1, best - 1, best + stride, best - (stride + 1) / 2}) {
    if (!may_try(count) || counts_[count].weight >= min_rounds) continue;
    if (counts_[count].weight > 0 && !may_be_better(count)) continue;
    chosen = count;
    min_rounds = counts_[count].weight;
  }
  if (chosen != best || savings_ < 0) return chosen;

  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::size_t count = next_retest();
    if (!may_try(count)) continue;
    is_retest_ = 1;
    return count;
  }
  return best;
}

/// By turns: further up, one more, one fewer, further down. The way up is taken in order, so that
/// a cliff is met at its edge.
std::size_t AdaptiveCount::next_retest() {
  const std::size_t best = best_;
  const std::size_t turn = retests_++;
  if (turn % 4 == 1) return best + 1;
  if (turn % 4 == 2) return best - 1;
  if (turn % 4 == 3) return best > 2 ? best - 2 - turn / 4 % (best - 2) : 0;
  const std::size_t last = highest_retest_;
  std::size_t next = last + 1 + last / 8;
  if (last <= best || !may_try(next) || !was_filled(last)) {
    next = best + 2;
  }
  highest_retest_ = static_cast<std::uint32_t>(next);
  return next;
}

}  // namespace inspan
