#include "report/simulation_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"

namespace inspan {
namespace {

using Row = SimulationReport::Row;

bool is_adaptive(const Row& row) {
  return row.policy.kind == Policy::Kind::adaptive;
}

/// A frame's mean time, by Little's law.
double latency_of(const Row& row, const Scenario& scenario) {
  return static_cast<double>(row.workers * scenario.nodes) / row.result.throughput;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string title_of(const Scenario& scenario) {
  return fmt::format("Simulated frames a second: {}, {} on each", counted(scenario.nodes, "node"),
                     counted(scenario.gpus, "GPU"));
}

std::string members_of(const Row& row, const Scenario& scenario) {
  const Simulated& result = row.result;
  return fmt::format(
      R"("policy":"{}","workers":{},"throughput":{},"latency":{},"gpu_share":{},"holders":{},)"
      R"("seconds":{}{})",
      row.policy.name(), row.workers, result.throughput, latency_of(row, scenario),
      result.gpu_share, result.holders, result.seconds,
      is_adaptive(row) ? fmt::format(R"(,"tokens":{})", result.final_count) : "");
}

}  // namespace

std::string SimulationReport::json() const {
  std::vector<std::string> objects(rows.size());
  std::ranges::transform(rows, objects.begin(),
                         [&](const Row& row) { return "{" + members_of(row, scenario) + "}"; });
  return fmt::format(R"({{"simulated":true,"nodes":{},"gpus":{},{},"rows":[{}]}})"
                     "\n",
                     scenario.nodes, scenario.gpus, members_of(rows.back(), scenario),
                     join(objects, ","));
}

std::string SimulationReport::delimited(char separator) const {
  std::string text = "workers,policy,simulated_throughput,simulated_latency,gpu_share,holders\n";
  for (const Row& row : rows) {
    text +=
        fmt::format("{},{},{},{},{},{}\n", row.workers, row.policy.name(), row.result.throughput,
                    latency_of(row, scenario), row.result.gpu_share, row.result.holders);
  }
  return replace_all(text, ',', separator);
}

std::string SimulationReport::for_people() const {
  constexpr double kLongestBar = 24;
  double most = 0;
  for (const Row& row : rows) most = std::max(most, row.result.throughput);
  std::string text = fmt::format("{}\n{:>7}  {:<12}{:>10}{:>10}{:>8}{:>9}\n", title_of(scenario),
                                 "workers", "policy", "frames/s", "s/frame", "on GPU", "holders");
  for (const Row& row : rows) {
    const Simulated& result = row.result;
    const auto length =
        static_cast<std::size_t>(std::lround(kLongestBar * result.throughput / most));
    text += fmt::format("{:>7}  {:<12}{:>10.4g}{:>10.4g}{:>7.0f}%{:>9.2f}  {}{}\n", row.workers,
                        row.policy.name(), result.throughput, latency_of(row, scenario),
                        100 * result.gpu_share, result.holders, std::string(length, '#'),
                        is_adaptive(row) ? " chose " + counted(result.final_count, "token") : "");
  }
  return text;
}

BarChart SimulationReport::chart() const {
  BarChart chart{title_of(scenario), {}};
  for (const Row& row : rows) {
    const std::string heading = counted(row.workers, "worker") + " on each node";
    if (chart.groups.empty() || chart.groups.back().heading != heading) {
      chart.groups.push_back({heading, {}});
    }
    chart.groups.back().bars.push_back(
        {row.policy.name(), row.result.throughput, is_adaptive(row)});
  }
  return chart;
}

}  // namespace inspan
