#include <cstdint>
#include <opencv2/imgproc.hpp>
#include <vector>

#pragma GCC visibility push(default)
extern "C" {

const char* opencv_version() {
  return CV_VERSION;
}

/// Returns the number of lines.
std::size_t opencv_hough_lines(std::uint8_t* pixels, int width, int height, int angles,
                               int threshold, int threads) {
  if (cv::getNumThreads() != threads) cv::setNumThreads(threads);
  std::vector<cv::Vec3f> lines;
  cv::HoughLines(cv::Mat(height, width, CV_8U, pixels), lines, 1, CV_PI / angles, threshold);
  return lines.size();
}
}
#pragma GCC visibility pop
