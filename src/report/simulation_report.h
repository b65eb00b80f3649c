#pragma once

#include <string>
#include <vector>

#include "draw/bar_chart.h"
#include "schedule/tokens/simulation.h"

namespace inspan {

/// What `inspan simulate` found. Every form of it says that it is simulated.
struct SimulationReport {
  struct Row {
    std::size_t workers = 0;  ///< On each node.
    Policy policy;
    Simulated result{};
  };

  /// Beside `rows`, it has the fields of the last one.
  [[nodiscard]] std::string json() const;
  [[nodiscard]] std::string delimited(char separator) const;
  [[nodiscard]] std::string for_people() const;
  [[nodiscard]] BarChart chart() const;

  Scenario scenario;
  std::vector<Row> rows;
};

}  // namespace inspan
