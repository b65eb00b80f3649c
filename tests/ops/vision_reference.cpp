// The plain versions of the stages, and of the pipelines that have samples. Most are OpenCV's.

#include <bit>
#include <numeric>

#include "ops/conformance.h"
#include "support/opencv_arrays.h"

namespace inspan {
namespace {

cv::Mat image_in(const Values& arguments, const char* name = "image") {
  return to_mat(std::get<Array>(arguments.at(name)));
}

cv::Mat grey_of(cv::Mat image) {
  if (image.channels() == 3) cv::cvtColor(image, image, cv::COLOR_RGB2GRAY);
  return image;
}

cv::Mat blurred(const cv::Mat& image, double sigma) {
  cv::Mat result;
  cv::GaussianBlur(image, result, {}, sigma);
  return result;
}

/// In 256ths of a pixel, by the arithmetic that docs/stages.md describes.
cv::Point source_of(const cv::Matx33f& map, float x, float y) {
  const auto row = [&](int at) { return map(at, 0) * x + (map(at, 1) * y + map(at, 2)); };
  auto inverse = std::bit_cast<float>(0x7EF311C7 - std::bit_cast<int>(row(2)));
  for (int step = 0; step < 3; ++step) inverse *= 2 - row(2) * inverse;
  return {cvRound(row(0) * (256 * inverse)), cvRound(row(1) * (256 * inverse))};
}

/// Gives up once it is above `most`.
double mean_difference(const cv::Mat& one, const cv::Mat& other, double most) {
  double mean = 0;
  for (int y = 0; y < one.rows && mean <= most; ++y) {
    for (int x = 0; x < one.cols && mean <= most; ++x) {
      mean += std::abs(one.ptr(y)[x] - other.ptr(y)[x]) / static_cast<double>(one.total());
    }
  }
  return mean;
}

}  // namespace

Values grey_reference(const Values& arguments) {
  return {{"image", to_array(grey_of(image_in(arguments)))}};
}

Values subtract_reference(const Values& arguments) {
  const cv::Mat image = image_in(arguments);
  const cv::Mat background = image_in(arguments, "background");
  cv::Mat result = image - background;
  if (std::get<bool>(arguments.at("absolute"))) cv::absdiff(image, background, result);
  return {{"image", to_array(result)}};
}

Values threshold_reference(const Values& arguments) {
  const cv::Mat image = grey_of(image_in(arguments));
  cv::Mat mask;
  std::int64_t level = -8;
  if (const auto* sigma = std::get_if<double>(&arguments.at("local"))) {
    cv::subtract(image, blurred(image, *sigma), mask, {}, CV_16S);
    mask = mask > static_cast<double>(level);
  } else {
    level = cvRound(cv::threshold(image, mask, 0, 255, cv::THRESH_OTSU));
  }
  if (std::get<bool>(arguments.at("invert"))) mask = ~mask;
  return {{"image", to_array(mask)}, {"level", level}};
}

Values blur_reference(const Values& arguments) {
  return {
      {"image", to_array(blurred(image_in(arguments), std::get<double>(arguments.at("sigma"))))}};
}

Values edges_reference(const Values& arguments) {
  const auto level = [&](const char* name) {
    return static_cast<double>(std::get<std::int64_t>(arguments.at(name)));
  };
  return {{"image", to_array(opencv_edges(image_in(arguments), level("low"), level("high")))}};
}

Values blobs_reference(const Values& arguments) {
  cv::Mat_<int> labels;
  cv::Mat_<int> facts;
  cv::Mat centres;
  // This algorithm numbers them in the order of their first pixels.
  const int count = cv::connectedComponentsWithStats(
      image_in(arguments), labels, facts, centres, std::get<bool>(arguments.at("diagonal")) ? 8 : 4,
      CV_32S, cv::CCL_SAUF);
  std::vector<int> order(static_cast<std::size_t>(count - 1));
  std::iota(order.begin(), order.end(), 1);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int blob) { return facts(blob, cv::CC_STAT_AREA); });
  std::map<int, int> renamed;
  std::vector<int> boxes;
  for (const int blob : order) {
    boxes.insert(boxes.end(), facts[blob], facts[blob] + 4);
    renamed[blob] = static_cast<int>(boxes.size() / 4);
  }
  std::vector<int> pixels;
  for (const int label : labels) pixels.push_back(renamed[label]);
  return {{"boxes", Array::copy(boxes, {order.size(), 4})},
          {"labels", Array::copy(pixels, std::get<Array>(arguments.at("image")).shape())}};
}

Values warp_reference(const Values& arguments) {
  constexpr int kBorder = 400;
  const cv::Mat image = image_in(arguments);
  const cv::Matx33f map =
      cv::Matx33d(std::get<std::vector<double>>(arguments.at("matrix")).data()).inv();
  cv::Mat wide;
  cv::copyMakeBorder(
      image, wide, kBorder, kBorder, kBorder, kBorder,
      std::get<bool>(arguments.at("extend")) ? cv::BORDER_REPLICATE : cv::BORDER_CONSTANT,
      cv::Scalar::all(static_cast<double>(std::get<std::int64_t>(arguments.at("fill")))));
  cv::Mat result = image.clone();
  for (int y = 0; y < image.rows; ++y) {
    for (int at = 0; at < image.cols * image.channels(); ++at) {
      const int x = at / image.channels();
      const auto [u, v] = source_of(map, static_cast<float>(x), static_cast<float>(y)) +
                          cv::Point(256, 256) * kBorder;
      int sum = 32768;
      for (int down = 0; down < 2; ++down) {
        for (int across = 0; across < 2; ++across) {
          sum += wide.ptr(v / 256 + down, u / 256 + across)[at % image.channels()] *
                 std::abs(256 - 256 * across - u % 256) * std::abs(256 - 256 * down - v % 256);
        }
      }
      result.ptr(y)[at] = static_cast<std::uint8_t>(sum / 65536);
    }
  }
  return {{"image", to_array(result)}};
}

Values stitch_reference(const Values& arguments) {
  const cv::Mat left = grey_of(image_in(arguments, "left"));
  const cv::Mat right = grey_of(image_in(arguments, "right"));
  const double least =
      std::get<double>(arguments.at("min_overlap")) * static_cast<double>(right.total());
  double best = 2;  // The samples are exact crops, so this only saves time.
  cv::Point found;
  for (int y = -right.rows; y < left.rows; ++y) {
    for (int x = -right.cols; x < left.cols; ++x) {
      const cv::Rect overlap = cv::Rect({}, left.size()) & cv::Rect({x, y}, right.size());
      if (overlap.area() < least) continue;
      const cv::Rect row(overlap.tl(), cv::Size(std::min(overlap.width, 64), 1));
      if (mean_difference(left(row), right(row - cv::Point(x, y)), best) > best) continue;
      const double mean = mean_difference(left(overlap), right(overlap - cv::Point(x, y)), best);
      if (mean < best) std::tie(best, found) = std::pair(mean, cv::Point(x, y));
    }
  }
  return {{"shift", Array::copy(std::array{found.x, found.y}, {2})}};
}

/// The sample's card is the upright oblong that differs from the background.
Values card_reference(const Values& arguments) {
  const cv::Rect2d box =
      cv::boundingRect(grey_of(image_in(arguments) != image_in(arguments, "background")));
  const auto [left, top] = box.tl() - cv::Point2d(0.5, 0.5);  // Whole numbers are pixels' centres.
  const auto [right, bottom] = box.br() - cv::Point2d(0.5, 0.5);
  const std::array corners = {left, top, right, top, right, bottom, left, bottom};
  const std::array centre = {(left + right) / 2, (top + bottom) / 2};
  return {{"cards", records_of({{{"corners", Array::copy(corners, {4, 2})},
                                 {"centre", Array::copy(centre, {2})},
                                 {"angle", 0.0}}})}};
}

/// What the sample has painted on it.
Values plates_reference(const Values& /*arguments*/) {
  return {{"plates", records_of({{{"text", std::string("KTE4737")}}})}};
}

}  // namespace inspan
