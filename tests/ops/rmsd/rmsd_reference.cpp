// Kabsch's method, by singular values in float64.

#include <opencv2/core.hpp>

#include "ops/conformance.h"

namespace inspan {
namespace {

std::vector<std::vector<cv::Vec3d>> centred_frames(const Structure& structure) {
  const Array positions = structure.to_array();
  const float* next = positions.values<float>().data();
  std::vector<std::vector<cv::Vec3d>> frames(positions.shape()[0]);
  for (std::vector<cv::Vec3d>& frame : frames) {
    cv::Vec3d sum;
    for (; frame.size() < positions.shape()[1]; next += 3)
      sum += frame.emplace_back(next[0], next[1], next[2]);
    for (cv::Vec3d& point : frame) point -= sum / static_cast<double>(frame.size());
  }
  return frames;
}

float kabsch(const std::vector<cv::Vec3d>& one, const std::vector<cv::Vec3d>& other) {
  cv::Matx33d covariance;
  double squares = 0;
  for (std::size_t at = 0; at < one.size(); ++at) {
    covariance += one[at] * other[at].t();
    squares += one[at].dot(one[at]) + other[at].dot(other[at]);
  }
  cv::Matx31d values;
  cv::SVD::compute(covariance, values);
  const double overlap =
      values(0) + values(1) + std::copysign(values(2), cv::determinant(covariance));
  return static_cast<float>(
      std::sqrt(std::max(0.0, squares - 2 * overlap) / static_cast<double>(one.size())));
}

}  // namespace

Values rmsd_reference(const Values& arguments) {
  const auto& structures = std::get<std::vector<Structure>>(arguments.at("structures"));
  auto rows = centred_frames(structures.front());
  const auto columns = centred_frames(structures.back());
  if (!std::get<bool>(arguments.at("all_pairs"))) rows.resize(1);
  std::vector<float> values;
  for (const auto& row : rows) {
    for (const auto& column : columns) values.push_back(kabsch(row, column));
  }
  return {{"rmsd", Array::copy(values, {values.size()})},
          {"atoms", std::int64_t{std::ssize(rows[0])}}};
}

}  // namespace inspan
