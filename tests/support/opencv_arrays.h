#pragma once

#include <cstdint>
#include <opencv2/imgproc.hpp>

#include "inspan/array.h"

namespace inspan {

/// A copy of an 8-bit image.
inline cv::Mat to_mat(const Array& image) {
  const Shape& shape = image.shape();
  const cv::Mat view(static_cast<int>(shape[0]), static_cast<int>(shape[1]),
                     CV_8UC(shape.size() == 3 ? static_cast<int>(shape[2]) : 1),
                     const_cast<std::byte*>(image.bytes().data()));
  return view.clone();
}

inline Array to_array(const cv::Mat& image) {
  Shape shape = {static_cast<std::size_t>(image.rows), static_cast<std::size_t>(image.cols)};
  if (image.channels() > 1) shape.push_back(static_cast<std::size_t>(image.channels()));
  return Array::copy(std::span(image.data, image.total() * image.elemSize()), shape);
}

/// What inspan's edge detector is documented to equal.
inline cv::Mat opencv_edges(const cv::Mat& image, double low, double high) {
  cv::Mat grey = image;
  if (image.channels() == 3) cv::cvtColor(image, grey, cv::COLOR_RGB2GRAY);
  cv::Mat blurred;
  cv::GaussianBlur(grey, blurred, {5, 5}, 0, 0, cv::BORDER_REPLICATE);
  cv::Mat edges;
  cv::Canny(blurred, edges, low, high);
  return edges;
}

}  // namespace inspan
