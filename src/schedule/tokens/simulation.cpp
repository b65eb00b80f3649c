#include "schedule/tokens/simulation.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>
#include <numeric>
#include <queue>
#include <random>

#include "core/fail.h"
#include "schedule/placement/cost_history.h"
#include "schedule/tokens/gate.h"

namespace inspan {
namespace {

constexpr double kUsualCpuFrames = 1000;
constexpr double kMinCpuFrames = 50;
constexpr double kUsualFramesInAll = 3e7;  // The default length is cut to keep to this.
constexpr double kMaxFramesInAll = 2e9;
/// As under "auto", the CPU's time is measured first, and again now and then.
constexpr double kCpuFramesBetweenMeasures = 200;

/// A frame that ends when a clock reaches `at`.
struct Completion {
  double at = 0;
  std::size_t worker = 0;

  auto operator<=>(const Completion&) const = default;
};
using Agenda = std::priority_queue<Completion, std::vector<Completion>, std::greater<>>;

/// Its users share it evenly. Its clock counts the frames that each has been served.
struct Card {
  explicit Card(const double& now) : gate({.memory_bytes = 1, .clock = [&now] { return now; }}) {}

  [[nodiscard]] double frames_a_second_for_each(const Workload& workload) const {
    const std::vector<double>& curve = workload.gpu_seconds;
    return 1 /
           (curve[std::min(users.size(), curve.size()) - 1] * static_cast<double>(users.size()));
  }

  Gate gate;
  Agenda users;
  double served = 0;
};

struct Worker {
  Token token;
  double began = 0;
  double size = 1;  ///< Of its frame, relative to the usual.
  bool was_refused = false;
};

class Node {
 public:
  Node(const Scenario& scenario, const Policy& policy, std::size_t index)
      : scenario_(scenario),
        policy_(policy),
        workload_(&scenario.workload),
        random_(scenario.seed * 1'000'003 + index),
        sigma_(std::sqrt(std::log1p(scenario.noise * scenario.noise))),
        workers_(scenario.workers) {
    for (std::size_t card = 0; card < scenario.gpus; ++card) cards_.emplace_back(now_);
  }

  Simulated run(double seconds, Job& job) {
    for (std::size_t worker = 0; worker < workers_.size(); ++worker) start_frame(worker);
    run_until(seconds / 2, job);
    if (scenario_.second_half) workload_ = &*scenario_.second_half;
    run_until(seconds * 3 / 4, job);
    is_late_ = true;
    run_until(seconds, job);
    credit_unfinished_frames();
    const double frames = cpu_frames_ + gpu_frames_;
    return {
        seconds,
        frames / seconds,
        frames > 0 ? gpu_frames_ / frames : 0,
        holder_seconds_ / seconds / static_cast<double>(std::max<std::size_t>(cards_.size(), 1)),
        best_count(),
        late_moves_};
  }

 private:
  /// Log-normal with a mean of 1. The standard's distributions differ between libraries.
  double frame_size() {
    if (sigma_ == 0) return 1;
    const auto uniform = [&] { return static_cast<double>((random_() >> 11U) + 1) * 0x1p-53; };
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return std::exp(sigma_ * (radius * std::cos(2 * std::numbers::pi * uniform()) - sigma_ / 2));
  }

  std::size_t best_count() {
    return cards_.empty() ? 0 : cards_[0].gate.view().adaptive_count.value_or(0);
  }

  void start_frame(std::size_t index) {
    Worker& worker = workers_[index];
    worker.began = now_;
    worker.size = frame_size();
    const bool measures_cpu = policy_.kind == Policy::Kind::adaptive && now_ >= cpu_measure_due_;
    worker.was_refused = !measures_cpu;
    const auto fewest =
        std::ranges::min_element(cards_, {}, [](const Card& card) { return card.users.size(); });
    for (std::size_t turn = 0; turn < cards_.size() && !measures_cpu; ++turn) {
      Card& card =
          cards_[(static_cast<std::size_t>(fewest - cards_.begin()) + turn) % cards_.size()];
      worker.token = card.gate.take(policy_, {.rank = index < scenario_.top_workers ? 1 : 2});
      if (worker.token) return card.users.push({card.served + worker.size, index});
    }
    cpu_measure_due_ = HUGE_VAL;
    on_cpu_.push({now_ + worker.size * workload_->cpu_seconds, index});
  }

  void finish_on_cpu(const Worker& worker) {
    ++cpu_frames_;
    const double seconds = now_ - worker.began;
    cpu_seconds_.add(seconds);
    cpu_measure_due_ = now_ + kCpuFramesBetweenMeasures * seconds;
    if (policy_.kind != Policy::Kind::adaptive || !worker.was_refused) return;
    for (Card& card : cards_) card.gate.note_refused_task(seconds);
  }

  void finish_on_card(Worker& worker) {
    ++gpu_frames_;
    const bool is_adaptive = policy_.kind == Policy::Kind::adaptive;
    const std::size_t before = is_adaptive && is_late_ ? best_count() : 0;
    worker.token.release(is_adaptive ? cpu_seconds_.typical().value_or(0) : 0, 1);
    if (is_adaptive && is_late_ && best_count() != before) ++late_moves_;
  }

  void run_until(double end, Job& job) {
    for (std::size_t events = 0; now_ < end; ++events) {
      if (events % 65536 == 0) job.checkpoint();
      double next = on_cpu_.empty() ? end : std::min(end, on_cpu_.top().at);
      Card* first = nullptr;
      for (Card& card : cards_) {
        if (card.users.empty()) continue;
        const double left = std::max(card.users.top().at - card.served, 0.0);
        if (const double at = now_ + left / card.frames_a_second_for_each(*workload_); at < next) {
          next = at;
          first = &card;
        }
      }
      for (Card& card : cards_) {
        if (card.users.empty()) continue;
        card.served += (next - now_) * card.frames_a_second_for_each(*workload_);
        holder_seconds_ += (next - now_) * static_cast<double>(card.users.size());
      }
      now_ = next;
      if (now_ >= end) return;
      Agenda& agenda = first != nullptr ? first->users : on_cpu_;
      const std::size_t worker = agenda.top().worker;
      agenda.pop();
      first != nullptr ? finish_on_card(workers_[worker]) : finish_on_cpu(workers_[worker]);
      start_frame(worker);
    }
  }

  void credit_unfinished_frames() {
    for (; !on_cpu_.empty(); on_cpu_.pop()) {
      const double began = workers_[on_cpu_.top().worker].began;
      cpu_frames_ += (now_ - began) / (on_cpu_.top().at - began);
    }
    for (Card& card : cards_) {
      for (; !card.users.empty(); card.users.pop()) {
        const Completion& due = card.users.top();
        gpu_frames_ += 1 - (due.at - card.served) / workers_[due.worker].size;
      }
    }
  }

  const Scenario& scenario_;
  const Policy& policy_;
  const Workload* workload_;
  std::mt19937_64 random_;
  double sigma_;
  double now_ = 0;
  std::deque<Card> cards_;
  std::vector<Worker> workers_;  // After the cards, whose tokens they hold.
  Agenda on_cpu_;
  RecentSamples cpu_seconds_;
  double cpu_measure_due_ = 0;
  double cpu_frames_ = 0;
  double gpu_frames_ = 0;
  double holder_seconds_ = 0;
  bool is_late_ = false;
  std::size_t late_moves_ = 0;
};

double length_of(const Scenario& scenario) {
  const Workload& workload = scenario.workload;
  const double max_frames_a_second =
      static_cast<double>(scenario.nodes) *
      (static_cast<double>(scenario.workers) / workload.cpu_seconds +
       static_cast<double>(scenario.gpus) / std::ranges::min(workload.gpu_seconds));
  const double seconds = scenario.seconds.value_or(
      std::clamp(kUsualFramesInAll / max_frames_a_second, kMinCpuFrames * workload.cpu_seconds,
                 kUsualCpuFrames * workload.cpu_seconds));
  if (seconds * max_frames_a_second <= kMaxFramesInAll) return seconds;
  fail(
      ErrorCode::too_large,
      "the simulation would have up to {:.2g} frames, and the limit is {:.0g}; give fewer nodes or "
      "seconds",
      seconds * max_frames_a_second, kMaxFramesInAll);
}

}  // namespace

Simulated simulate(const Scenario& scenario, const Policy& policy, Job& job) {
  const double seconds = length_of(scenario);
  std::vector<Simulated> nodes(scenario.nodes);
  job.parallel_for(nodes.size(), 1, [&](Range range) {
    nodes[range.begin] = Node(scenario, policy, range.begin).run(seconds, job);
    job.advance(1);
  });
  Simulated all = nodes[0];
  all.throughput = all.gpu_share = all.holders = 0;
  for (const Simulated& node : nodes) {
    all.throughput += node.throughput;
    all.gpu_share += node.gpu_share / static_cast<double>(nodes.size());
    all.holders += node.holders / static_cast<double>(nodes.size());
  }
  return all;
}

}  // namespace inspan
