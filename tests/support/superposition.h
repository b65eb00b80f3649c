#pragma once

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>
#include <vector>

#include "inspan/search.h"

// Kabsch's method, by singular values in float64.

namespace inspan {

using Points = std::vector<cv::Vec3d>;

inline std::vector<Points> frames_of(const Structure& structure) {
  const Array positions = structure.to_array();
  const float* next = positions.values<float>().data();
  std::vector<Points> frames(positions.shape()[0]);
  for (Points& frame : frames) {
    for (; frame.size() < positions.shape()[1]; next += 3)
      frame.emplace_back(next[0], next[1], next[2]);
  }
  return frames;
}

/// Of each pair, after the motion that makes their weighted sum least.
inline std::vector<double> squared_distances(const Points& one, const Points& other,
                                             const std::vector<double>& weights) {
  const double total = cv::sum(weights)[0];
  cv::Vec3d centre;
  cv::Vec3d other_centre;
  for (std::size_t at = 0; at < one.size(); ++at) {
    centre += one[at] * (weights[at] / total);
    other_centre += other[at] * (weights[at] / total);
  }
  cv::Matx33d covariance;
  for (std::size_t at = 0; at < one.size(); ++at) {
    covariance += weights[at] * ((other[at] - other_centre) * (one[at] - centre).t());
  }
  cv::Matx31d values;
  cv::Matx33d u;
  cv::Matx33d vt;
  cv::SVD::compute(covariance, values, u, vt);
  const cv::Matx33d rotation = u * cv::Matx33d::diag({1, 1, cv::determinant(u * vt)}) * vt;
  std::vector<double> squares(one.size());
  for (std::size_t at = 0; at < one.size(); ++at) {
    const cv::Vec3d gap = rotation * (one[at] - centre) - (other[at] - other_centre);
    squares[at] = gap.dot(gap);
  }
  return squares;
}

inline double least_rmsd(const Points& one, const Points& other) {
  return std::sqrt(cv::mean(squared_distances(one, other, std::vector<double>(one.size(), 1)))[0]);
}

/// Zhang and Skolnick's score of the pairs, for a chain of `length` residues. Reweighting climbs to
/// the nearest maximum, which for close copies is the only one.
inline double tm_score(const Points& one, const Points& other, std::size_t length) {
  const auto residues = static_cast<double>(length);
  const double d0 = length > 21 ? 1.24 * std::cbrt(residues - 15) - 1.8 : 0.5;
  std::vector<double> weights(one.size(), 1);
  double sum = 0;
  for (int round = 0; round < 50; ++round) {
    const std::vector<double> squares = squared_distances(one, other, weights);
    sum = 0;
    for (std::size_t at = 0; at < squares.size(); ++at) {
      const double term = 1 / (1 + squares[at] / (d0 * d0));
      sum += term;
      weights[at] = term * term;
    }
  }
  return sum / residues;
}

}  // namespace inspan
