// The transform as docs/hough.md defines it, one vote at a time.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/conformance.h"
#include "support/opencv_arrays.h"

namespace inspan {

Values hough_reference(const Values& arguments) {
  const auto whole = [&](const char* name) {
    return static_cast<int>(std::get<std::int64_t>(arguments.at(name)));
  };
  const auto real = [&](const char* name) { return std::get<double>(arguments.at(name)); };
  cv::Mat edges = to_mat(std::get<Array>(arguments.at("image")));
  if (edges.channels() == 3) {
    edges = opencv_edges(edges, whole("canny_high") / 2.0, whole("canny_high"));
  }

  const auto rho = static_cast<float>(real("rho"));
  const auto step = static_cast<float>(std::numbers::pi / whole("angles"));
  const auto first = static_cast<float>(real("min_angle") * std::numbers::pi / 180);
  const int angles = std::min(whole("angles"), 1 + cvFloor((real("max_angle") - real("min_angle")) *
                                                           whole("angles") / 180));
  const int bins = cvRound(static_cast<float>(2 * (edges.cols + edges.rows) + 1) / rho);
  const int middle = (bins - 1) / 2;
  std::vector<cv::Point> points;
  cv::findNonZero(edges, points);

  cv::Mat1i framed(angles + 2, bins + 2, 0);
  float theta = first;
  for (int angle = 1; angle <= angles; ++angle, theta += step) {
    const auto cosine = static_cast<float>(std::cos(double{theta}) * (1 / rho));
    const auto sine = static_cast<float>(std::sin(double{theta}) * (1 / rho));
    for (const cv::Point point : points) {
      ++framed[angle]
              [1 + middle +
               cvRound(static_cast<float>(point.x) * cosine + static_cast<float>(point.y) * sine)];
    }
  }

  const int threshold = whole("threshold");
  std::vector<cv::Vec3d> lines;
  for (int angle = 1; angle <= angles; ++angle) {
    for (int bin = 1; bin <= bins; ++bin) {
      const int votes = framed(angle, bin);
      if (votes > std::max({threshold, framed(angle, bin - 1), framed(angle - 1, bin)}) &&
          votes >= std::max(framed(angle, bin + 1), framed(angle + 1, bin))) {
        lines.emplace_back(static_cast<float>(bin - 1 - middle) * rho,
                           first + static_cast<float>(angle - 1) * step, votes);
      }
    }
  }
  std::ranges::stable_sort(lines, std::greater(), [](const cv::Vec3d& line) { return line[2]; });
  std::vector<double> table;
  for (const cv::Vec3d& line : lines) table.insert(table.end(), {line[0], line[1], line[2]});

  Values outputs = {{"lines", Array::copy(table, {lines.size(), 3})},
                    {"edge_pixels", static_cast<std::int64_t>(points.size())}};
  if (std::get<bool>(arguments.at("accumulator"))) {
    const cv::Mat1i votes = framed(cv::Rect(1, 1, bins, angles)).clone();
    outputs["accumulator"] =
        Array::copy(std::span(votes[0], votes.total()),
                    {static_cast<std::size_t>(angles), static_cast<std::size_t>(bins)});
  }
  return outputs;
}

}  // namespace inspan
