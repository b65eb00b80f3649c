// Least squares in a basis that is made orthonormal on the points themselves.

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "inspan/terrain.h"
#include "ops/conformance.h"

namespace inspan {

Values trend_reference(const Values& arguments) {
  const Array data = object_in<Terrain>(arguments.at("data")).to_array();
  const std::span<const double> values = data.values<double>();
  const std::size_t width = data.shape()[1];
  std::vector<cv::Vec3d> points;
  for (std::size_t at = 0; at < values.size(); at += width == 3 ? 3 : 1) {
    const std::size_t row = at / width;
    const cv::Vec3d cell(static_cast<double>(at % width), static_cast<double>(row), values[at]);
    if (!std::isnan(values[at])) points.push_back(width == 3 ? cv::Vec3d(&values[at]) : cell);
  }
  cv::Mat1d table = cv::Mat(points).reshape(1);
  for (const int axis : {0, 1})
    cv::normalize(table.col(axis), table.col(axis), -1, 1, cv::NORM_MINMAX);

  const auto side =
      static_cast<int>(std::get<std::vector<std::int64_t>>(arguments.at("degree"))[0]) + 1;
  std::vector<cv::Mat1d> columns;
  cv::Mat1d rest = table.col(2).clone();
  for (int term = 0; term < side * side; ++term) {
    cv::Mat1d column(table.rows, 1, 1.0);
    for (int row = 0; row < table.rows; ++row) {
      for (const auto& [axis, power] : {std::pair(0, term % side), std::pair(1, term / side)}) {
        column(row) *= std::cos(power * std::acos(std::clamp(table(row, axis), -1.0, 1.0)));
      }
    }
    for (const cv::Mat1d& earlier : columns)
      cv::scaleAdd(earlier, -earlier.dot(column), column, column);
    cv::normalize(column, column);
    cv::scaleAdd(column, -column.dot(rest), rest, rest);
    columns.push_back(column);
  }
  return {{"rms", cv::norm(rest) / std::sqrt(table.rows)},
          {"count", std::int64_t{table.rows}},
          {"converged", true}};
}

}  // namespace inspan
