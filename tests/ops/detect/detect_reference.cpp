// Detection as docs/detect.md defines it, one window at a time, on OpenCV's resizing and integrals.

#include <algorithm>
#include <cmath>
#include <tuple>

#include "image/cascade/cascade.h"
#include "image/cascade/detector.h"
#include "ops/conformance.h"
#include "support/opencv_arrays.h"

namespace inspan {
namespace {

class PlainLevel {
 public:
  PlainLevel(const CascadeModel& model, const cv::Mat& pixels) : model_(model) {
    cv::integral(pixels, sums_, squares_, tilted_, CV_32S, CV_64F);
  }

  /// How many stages the window passes, or -1 if it has too little contrast; and its last sum.
  std::pair<int, double> classifier(cv::Point window) {
    at_ = window;
    if (!model_.is_lbp) {
      const Box inset = model_.inset();
      const double area = inset.width * inset.height;
      const double sum = upright(sums_, inset);
      const double spread = area * upright(squares_, inset) - sum * sum;
      if (spread <= 0) return {-1, 0};
      gain_ = static_cast<float>(1 / std::sqrt(spread));
      if (area * gain_ >= 0.1) return {-1, 0};
    }
    int passed = 0;
    double sum = 0;
    for (const Stage& stage : model_.stages) {
      sum = 0;
      for (std::size_t tree = stage.trees.begin; tree < stage.trees.end; ++tree) {
        sum += leaf_from(static_cast<std::int32_t>(model_.trees[tree].root));
      }
      if (sum < stage.threshold) break;
      ++passed;
    }
    return {passed, sum};
  }

 private:
  template <class T>
  [[nodiscard]] T upright(const cv::Mat_<T>& sums, const Box& box) const {
    const cv::Rect rect(at_.x + box.x, at_.y + box.y, box.width, box.height);
    return sums(rect.br()) - sums(rect.y, rect.br().x) - sums(rect.br().y, rect.x) +
           sums(rect.tl());
  }

  [[nodiscard]] int tilted(const Box& box) const {
    const auto [x, y, w, h] = box;
    const auto entry = [&](int across, int down) { return tilted_(at_.y + down, at_.x + across); };
    return entry(x, y) - entry(x - h, y + h) - entry(x + w, y + w) + entry(x + w - h, y + w + h);
  }

  [[nodiscard]] bool goes_left(const TreeNode& node) const {
    if (!model_.is_lbp) {
      float value = 0;
      for (const auto& [box, weight] : node.feature.boxes) {
        value +=
            weight * static_cast<float>(node.feature.is_tilted ? tilted(box) : upright(sums_, box));
      }
      return value * gain_ < node.threshold;
    }
    const Box first = node.feature.boxes[0].box;
    const auto cell = [&](int index) {
      return upright(sums_, {first.x + index % 3 * first.width, first.y + index / 3 * first.height,
                             first.width, first.height});
    };
    unsigned code = 0;
    for (const int index : {0, 1, 2, 5, 8, 7, 6, 3}) code = 2 * code + (cell(index) >= cell(4));
    return (node.codes[code / 32] >> code % 32 & 1U) != 0;
  }

  [[nodiscard]] float leaf_from(std::int32_t next) const {
    if (next < 0) return model_.leaves[~static_cast<std::size_t>(next)];
    const TreeNode& node = model_.nodes[static_cast<std::size_t>(next)];
    return leaf_from(node.children[goes_left(node) ? 0 : 1]);
  }

  const CascadeModel& model_;
  cv::Mat1i sums_;
  cv::Mat1d squares_;
  cv::Mat1i tilted_;
  cv::Point at_;
  float gain_ = 1;
};

std::vector<Detection> plain_windows(const CascadeModel& model, const cv::Mat& grey,
                                     double factor) {
  const auto [width, height] = model.window;
  std::vector<Detection> found;
  const int stripes = (grey.cols - width + 32) / 32;
  for (double power = 1;
       cvRound(width * power) <= grey.cols && cvRound(height * power) <= grey.rows;
       power *= factor) {
    const auto scale = static_cast<float>(power);
    const auto grown = [&](int value) { return cvRound(static_cast<float>(value) * scale); };
    const auto downscaled = [&](int value) { return cvRound(static_cast<float>(value) / scale); };
    cv::Mat pixels;
    cv::resize(grey, pixels, {downscaled(grey.cols), downscaled(grey.rows)}, 0, 0,
               cv::INTER_LINEAR_EXACT);
    PlainLevel level(model, pixels);
    const int step = scale < 2 ? 2 : 1;
    const int rows = pixels.rows - height + 1;
    const int dealt = stripes * step * std::max(1, (rows / step + stripes - 1) / stripes);
    for (int y = 0; y < std::min(rows, dealt); y += step) {
      for (int x = 0; x + width <= pixels.cols; x += step) {
        const auto [passed, sum] = level.classifier({x, y});
        if (std::cmp_equal(passed, model.stages.size())) {
          found.push_back({{grown(x), grown(y), grown(width), grown(height)}, sum});
        }
        if (passed == 0) x += step;
      }
    }
  }
  return found;
}

cv::Rect rect_of(const Detection& found) {
  return {found.box.x, found.box.y, found.box.width, found.box.height};
}

std::vector<Detection> plain_groups(const std::vector<Detection>& windows, std::int64_t neighbors) {
  if (windows.empty()) return {};  // cv::partition indexes the first.
  std::vector<int> labels;
  const int count =
      cv::partition(windows, labels, [](const Detection& one, const Detection& other) {
        const cv::Rect a = rect_of(one);
        const cv::Rect b = rect_of(other);
        const int furthest =
            std::max({std::abs(a.x - b.x), std::abs(a.y - b.y), std::abs(a.br().x - b.br().x),
                      std::abs(a.br().y - b.br().y)});
        return furthest <= 0.2 * (std::min(a.width, b.width) + std::min(a.height, b.height)) * 0.5;
      });
  std::vector<Detection> groups;
  for (int label = 0; label < count; ++label) {
    cv::Vec4i total;
    Detection group{.box = {}, .score = -HUGE_VAL, .votes = 0};
    for (std::size_t at = 0; at < windows.size(); ++at) {
      if (labels[at] != label) continue;
      const Box& box = windows[at].box;
      total += cv::Vec4i(box.x, box.y, box.width, box.height);
      group.score = std::max(group.score, windows[at].score);
      ++group.votes;
    }
    const auto mean = [&](int field) {
      return cvRound(static_cast<float>(total[field]) * (1 / static_cast<float>(group.votes)));
    };
    group.box = {mean(0), mean(1), mean(2), mean(3)};
    if (group.votes > neighbors) groups.push_back(group);
  }
  std::vector<Detection> kept;
  std::ranges::copy_if(groups, std::back_inserter(kept), [&](const Detection& inner) {
    return std::ranges::none_of(groups, [&](const Detection& outer) {
      const cv::Point margin(cvRound(0.2 * outer.box.width), cvRound(0.2 * outer.box.height));
      const cv::Rect grown(rect_of(outer).tl() - margin, rect_of(outer).br() + margin);
      return &outer != &inner && (grown & rect_of(inner)) == rect_of(inner) &&
             (outer.votes > std::max(3, inner.votes) || inner.votes < 3);
    });
  });
  return kept;
}

}  // namespace

Values detect_reference(const Values& arguments) {
  const cv::Mat grey = to_mat(std::get<Array>(arguments.at("image")));
  std::vector<Detection> found =
      plain_windows(object_in<Cascade>(arguments.at("cascade")).loaded().model, grey,
                    std::get<double>(arguments.at("scale")));
  const auto neighbors = std::get<std::int64_t>(arguments.at("neighbors"));
  if (neighbors > 0) found = plain_groups(found, neighbors);
  for (Detection& one : found) {
    const cv::Rect inside = rect_of(one) & cv::Rect({}, grey.size());
    one.box = {inside.x, inside.y, inside.width, inside.height};
  }
  std::ranges::sort(found, {}, [](const Detection& one) {
    return std::tuple(-one.votes, -one.score, one.box.y, one.box.x, one.box.width, one.box.height);
  });
  const DetectionArrays arrays(found);
  return {{"boxes", arrays.boxes}, {"scores", arrays.scores}, {"votes", arrays.votes}};
}

}  // namespace inspan
