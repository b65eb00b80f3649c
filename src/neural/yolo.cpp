// A user's own detector, in the layouts that docs/models.md lists.

#include <fmt/ranges.h>

#include <algorithm>

#include "core/boxes.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/text.h"
#include "neural/detector.h"
#include "neural/tensor.h"

namespace inspan {
namespace {

constexpr std::int64_t kUsualSide = 640;
constexpr std::int64_t kLongestSide = 8192;
constexpr std::size_t kMostCandidates = 30'000;
constexpr std::size_t kSides = 4;

/// The quoted values of a Python or JSON dictionary or list, which is how exporters store the
/// names.
std::vector<std::string> names_in(std::string_view text) {
  std::vector<std::string> names;
  for (std::size_t at = text.find_first_of("'\""); at < text.size();
       at = text.find_first_of("'\"", at + 1)) {
    std::string name;
    for (const char mark = text[at++]; at < text.size() && text[at] != mark; ++at) {
      if (text[at] == '\\' && at + 1 < text.size()) ++at;
      name += text[at];
    }
    const bool is_key = at < text.size() && trim(text.substr(at + 1)).starts_with(':');
    if (!is_key) names.push_back(std::move(name));
  }
  return names;
}

/// An output as rows of numbers, one row for each box, whichever way it lies.
struct BoxTable {
  [[nodiscard]] float at(std::size_t row, std::size_t column) const {
    return numbers[is_by_column ? column * rows + row : row * columns + column];
  }

  std::span<const float> numbers;
  std::size_t rows;
  std::size_t columns;
  bool is_by_column;
};

class YoloDetector final : public NetworkDetector {
 public:
  YoloDetector(std::shared_ptr<Network> network, const DetectParameters& parameters)
      : NetworkDetector(parameters, names_in(network->session().metadata("names").value_or("")),
                        0.45),
        network_(std::move(network)),
        min_score_(static_cast<float>(parameters.min_score.value_or(0.25))),
        task_(network_->session().metadata("task").value_or("detect")),
        size_(input_size()) {
    if (task_ != "detect" && task_ != "segment" && task_ != "pose")
      fail(ErrorCode::bad_input, "{} is for the task {}, which gives no upright boxes",
           network_->name(), quote(task_));
  }

 private:
  [[nodiscard]] Size input_size() const {
    const std::vector<std::int64_t>& shape = network_->session().input_shape();
    if (shape.size() != 4 || shape[0] > 1 || (shape[1] != 3 && shape[1] >= 0) ||
        std::max(shape[2], shape[3]) > kLongestSide) {
      fail(ErrorCode::bad_input,
           "{} must take one image as (1, 3, height, width), of at most {} pixels a side, and "
           "takes ({})",
           network_->name(), kLongestSide, fmt::join(shape, ", "));
    }
    std::string stated = network_->session().metadata("imgsz").value_or("");
    std::erase_if(stated, [](char sign) { return sign == '[' || sign == ']'; });
    const std::vector<std::string_view> sides = split(stated, ',');
    const auto side = [](std::int64_t fixed, std::string_view usual) {
      const std::int64_t free = std::clamp<std::int64_t>(
          parse_number<std::int64_t>(usual).value_or(kUsualSide), 32, kLongestSide);
      return static_cast<std::int32_t>(fixed > 0 ? fixed : free);
    };
    return {side(shape[3], sides.back()), side(shape[2], sides.front())};
  }

  [[nodiscard]] bool passes(float score) const { return score > 0 && score >= min_score_; }

  [[noreturn]] void refuse(const Array& output) const {
    fail(ErrorCode::bad_input,
         "{} gives the shape {}, which is no layout of YOLO{}; docs/models.md lists those",
         network_->name(), to_text(output.shape()),
         names().empty() ? "" : fmt::format(" for {} classes", names().size()));
  }

  /// Whether each row has two corners from `first` on, and a class's number in the column `kind`.
  [[nodiscard]] bool lists_corners(const BoxTable& table, std::size_t first, std::size_t score,
                                   std::size_t kind) const {
    for (std::size_t row = 0; row < table.rows; ++row) {
      const float number = table.at(row, kind);
      if (!passes(table.at(row, score))) continue;
      if (number != std::floor(number) || number < 0 || number > 1e6 || table.at(row, score) > 1 ||
          (!names().empty() && number >= static_cast<float>(names().size())) ||
          table.at(row, first) > table.at(row, first + 2) ||
          table.at(row, first + 1) > table.at(row, first + 3))
        return false;
    }
    return true;
  }

  [[nodiscard]] std::vector<Candidate> from_corners(const BoxTable& table, std::size_t first,
                                                    std::size_t score, std::size_t kind) const {
    std::vector<Candidate> found;
    for (std::size_t row = 0; row < table.rows; ++row) {
      if (!passes(table.at(row, score))) continue;
      const Point from{table.at(row, first), table.at(row, first + 1)};
      const Point to{table.at(row, first + 2), table.at(row, first + 3)};
      found.push_back({0.5 * (from + to), to - from, table.at(row, score),
                       static_cast<std::size_t>(table.at(row, kind))});
    }
    return found;
  }

  /// Each row has a centre and a size, perhaps the chance that it is an object, and each class's.
  [[nodiscard]] std::vector<Candidate> from_centres(const BoxTable& table, bool has_objectness,
                                                    std::size_t classes) const {
    const std::size_t first = kSides + (has_objectness ? 1 : 0);
    std::vector<Candidate> found;
    for (std::size_t row = 0; row < table.rows; ++row) {
      const float objectness = has_objectness ? table.at(row, kSides) : 1;
      if (objectness < min_score_) continue;
      std::size_t best = first;
      for (std::size_t column = first + 1; column < first + classes; ++column)
        best = table.at(row, column) > table.at(row, best) ? column : best;
      const float score = objectness * table.at(row, best);
      if (score > 1.001F)
        fail(ErrorCode::bad_input, "{} gives the score {}; those of YOLO lie from 0 to 1",
             network_->name(), score);
      if (passes(score))
        found.push_back({{table.at(row, 0), table.at(row, 1)},
                         {table.at(row, 2), table.at(row, 3)},
                         score,
                         best - first});
    }
    return found;
  }

  [[nodiscard]] std::vector<Candidate> decoded(const Array& output) const {
    const Shape& shape = output.shape();
    if (shape.size() != 2 && (shape.size() != 3 || shape[0] != 1)) refuse(output);
    const BoxTable by_row{output.values<float>(), shape[shape.size() - 2], shape.back(), false};
    const BoxTable by_column{by_row.numbers, by_row.columns, by_row.rows, true};
    if (shape.size() == 2 && by_row.columns == 7 && lists_corners(by_row, 1, 6, 5))
      return from_corners(by_row, 1, 6, 5);
    // Masks and key points follow the classes.
    const bool has_more = task_ != "detect";
    const bool may_list =
        by_row.columns == 6 || (has_more && by_row.columns > 6 && by_row.columns < by_row.rows);
    const std::size_t classes = names().size();
    const bool is_named_by_column = classes > 0 && by_column.columns == kSides + classes;
    if (may_list && !is_named_by_column && lists_corners(by_row, 0, 4, 5))
      return from_corners(by_row, 0, 4, 5);

    if (shape.size() == 2) refuse(output);
    const BoxTable& likelier = by_row.columns < by_row.rows ? by_row : by_column;
    if (classes == 0) {
      const std::size_t first = kSides + (likelier.is_by_column ? 0 : 1);
      if (likelier.columns <= first || has_more) refuse(output);
      return from_centres(likelier, !likelier.is_by_column, likelier.columns - first);
    }
    for (const BoxTable& table : {likelier, by_column, by_row}) {
      if (table.columns == kSides + classes || (has_more && table.columns > kSides + classes))
        return from_centres(table, false, classes);
      if (table.columns == kSides + 1 + classes) return from_centres(table, true, classes);
    }
    refuse(output);
  }

  std::vector<Candidate> candidates(const Array& image8, Job& job,
                                    std::optional<std::size_t> /*turn*/) override {
    constexpr float kPadding = 114;  // The grey that they are trained with.
    const Box bounds = bounds_of(image8);
    const double step = std::max(static_cast<double>(bounds.width) / size_.width,
                                 static_cast<double>(bounds.height) / size_.height);
    const auto start = [&](int own, int whole) {
      return -step * std::floor((whole - own / step) / 2 + 0.01);
    };
    const ImageView view{{start(bounds.width, size_.width), start(bounds.height, size_.height)},
                         {step, 0},
                         {0, step},
                         size_};
    const Array input = tensor_of(image8, view, {.scale = 1.0F / 255, .fill = kPadding});
    std::vector<Candidate> found = decoded(network_->run(
        input, std::span(network_->session().output_names()).first(1), job, job.threads())[0]);
    std::ranges::stable_sort(found, std::greater(), &Candidate::score);
    found.resize(std::min(found.size(), kMostCandidates));
    const bool is_in_shares = std::ranges::all_of(found, [](const Candidate& one) {
      return std::max({one.centre.x, one.centre.y, one.size.x, one.size.y}) <= 1.5;
    });
    const Point unit =
        is_in_shares ? Point{static_cast<double>(size_.width), static_cast<double>(size_.height)}
                     : Point{1, 1};
    for (Candidate& one : found) {
      one.centre = view.in_image({one.centre.x * unit.x, one.centre.y * unit.y});
      one.size = step * Point{one.size.x * unit.x, one.size.y * unit.y};
    }
    return found;
  }

  std::shared_ptr<Network> network_;
  float min_score_;
  std::string task_;
  Size size_;
};

}  // namespace

std::unique_ptr<Detector> yolo_detector(std::shared_ptr<Network> network,
                                        const DetectParameters& parameters) {
  return std::make_unique<YoloDetector>(std::move(network), parameters);
}

}  // namespace inspan
