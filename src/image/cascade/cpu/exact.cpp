#include "image/cascade/cpu/exact.h"

#include <algorithm>
#include <cmath>

namespace inspan {
namespace {

std::uint32_t box_sum(const std::uint32_t* sums, const std::uint32_t* corners) {
  return sums[corners[0]] - sums[corners[1]] - sums[corners[2]] + sums[corners[3]];
}

bool haar_goes_left(const FlatNode& node, const std::uint32_t* sums, float inverse_contrast) {
  const auto term = [&](std::size_t box) {
    return node.weights[box] *
           static_cast<float>(static_cast<std::int32_t>(box_sum(sums, &node.words[4 * box])));
  };
  return (term(0) + term(1) + term(2)) * inverse_contrast < node.threshold;
}

bool lbp_goes_left(const FlatNode& node, const std::uint32_t* sums) {
  const auto cell = [&](std::size_t column, std::size_t row) {
    const std::uint32_t* top = sums + node.words[4 + row];
    const std::uint32_t* bottom = sums + node.words[5 + row];
    const std::uint32_t left = node.words[column];
    const std::uint32_t right = node.words[column + 1];
    return top[left] - top[right] - bottom[left] + bottom[right];
  };
  const std::uint32_t centre = cell(1, 1);
  unsigned code = 0;
  for (const std::uint32_t neighbour : {cell(0, 0), cell(1, 0), cell(2, 0), cell(2, 1), cell(2, 2),
                                        cell(1, 2), cell(0, 2), cell(0, 1)}) {
    code = 2 * code + (neighbour >= centre ? 1 : 0);
  }
  return (node.words[8 + code / 32] >> code % 32 & 1U) != 0;
}

}  // namespace

ExactProgram::ExactProgram(const CascadeModel& model)
    : stride(round_up(2 * kPatchWindows + static_cast<std::size_t>(model.window.width),
                      Resampler::kRowGrain)),
      plane(stride * static_cast<std::size_t>(model.window.height + 1)),
      nodes(flatten(model, static_cast<std::uint32_t>(stride), static_cast<std::uint32_t>(plane))) {
}

WindowClassifier::WindowClassifier(const CascadeModel& model, const ExactProgram& program,
                                   const Pyramid& pyramid, const PaddedGrey& image, Job& job)
    : model_(model),
      program_(program),
      pyramid_(pyramid),
      image_(image),
      job_(job),
      resampler_(job.simd()),
      pixels_(program.plane),
      sums_(3 * program.plane) {}

void WindowClassifier::load_patch(Place first) {
  job_.checkpoint();
  const Level& level = pyramid_.levels()[first.level];
  const Range across = covered_by(
      {first.column, std::min(first.column + ExactProgram::kPatchWindows, level.columns)},
      level.step, model_.window.width);
  const Range down = covered_by({first.row, first.row + 1U}, level.step, model_.window.height);
  const std::size_t stride = program_.stride;
  resampler_.resample(image_, std::span(level.across).subspan(across.begin, across.size()),
                      std::span(level.down).subspan(down.begin, down.size()), pixels_.data(),
                      stride);
  for (std::size_t y = 0; y < down.size(); ++y) {
    const std::uint8_t* pixels = &pixels_[y * stride];
    std::uint32_t* sums = &sums_[y * stride + 1];
    std::uint32_t* squares = sums + 2 * program_.plane;
    std::uint32_t sum = 0;
    std::uint32_t square = 0;
    for (std::size_t x = 0; x < across.size(); ++x) {
      const std::uint32_t pixel = pixels[x];
      sums[x + stride] = sums[x] + (sum += pixel);
      squares[x + stride] = squares[x] + (square += pixel * pixel);
    }
  }
  if (model_.has_tilted) sum_tilted(across.size());
  patch_ = first;
}

/// The sum over the triangle above a point is that of the rows' running sums along its right edge,
/// less that along its left. What a diagonal gathers outside the patch cancels in every box.
void WindowClassifier::sum_tilted(std::size_t width) {
  const auto height = static_cast<std::size_t>(model_.window.height);
  const std::size_t count = width + height + 1;
  diagonals_.assign(2 * count, 0);
  for (std::size_t y = 1; y <= height; ++y) {
    std::uint32_t* right_edges = &diagonals_[y];
    std::uint32_t* left_edges = &diagonals_[count + height - y];
    const std::uint32_t* below = &sums_[y * program_.stride];
    const std::uint32_t* above = below - program_.stride;
    std::uint32_t* tilted = &sums_[program_.plane + y * program_.stride];
    std::uint32_t before = 0;
    for (std::size_t x = 0; x <= width; ++x) {
      const std::uint32_t running = below[x] - above[x];
      tilted[x] = (right_edges[x] += running) - (left_edges[x] += before);
      before = running;
    }
  }
}

std::optional<WindowClassifier::Window> WindowClassifier::window_at(Place place) {
  const auto inside = static_cast<std::uint16_t>(place.column % ExactProgram::kPatchWindows);
  const Place first{place.level, place.row, static_cast<std::uint16_t>(place.column - inside)};
  if (patch_ != first) load_patch(first);
  const std::uint32_t* sums = &sums_[inside * pyramid_.levels()[place.level].step];
  if (model_.is_lbp) return Window{sums};

  const Box inset = model_.inset();
  std::array<std::uint32_t, 4> corners{};
  std::ranges::transform(corners_of(inset, false), corners.begin(), [&](Corner corner) {
    return static_cast<std::uint32_t>(corner.y * static_cast<int>(program_.stride) + corner.x);
  });
  const double area = inset.width * inset.height;
  const double sum = box_sum(sums, corners.data());
  const double spread = area * box_sum(sums + 2 * program_.plane, corners.data()) - sum * sum;
  if (spread <= 0) return std::nullopt;
  const auto inverse = static_cast<float>(1 / std::sqrt(spread));
  if (area * inverse >= 0.1) return std::nullopt;  // A standard deviation of 10 levels or less.
  return Window{sums, inverse};
}

double WindowClassifier::stage_sum(const Window& window, const Stage& stage) const {
  const auto add_up = [&](const auto& goes_left) {
    double sum = 0;
    for (std::size_t tree = stage.trees.begin; tree < stage.trees.end; ++tree) {
      auto next = static_cast<std::int32_t>(model_.trees[tree].root);
      do {
        const FlatNode& node = program_.nodes[static_cast<std::size_t>(next)];
        next = node.children[static_cast<std::size_t>(!goes_left(node))];
      } while (next >= 0);
      sum += model_.leaves[~static_cast<std::size_t>(next)];
    }
    return sum;
  };
  if (model_.is_lbp) {
    return add_up([&](const FlatNode& node) { return lbp_goes_left(node, window.sums); });
  }
  return add_up([&](const FlatNode& node) {
    return haar_goes_left(node, window.sums, window.inverse_contrast);
  });
}

std::optional<double> WindowClassifier::score(Place place) {
  const std::optional<Window> window = window_at(place);
  if (!window) return std::nullopt;
  double sum = 0;
  for (const Stage& stage : model_.stages) {
    sum = stage_sum(*window, stage);
    if (sum < stage.threshold) return std::nullopt;
  }
  return sum;
}

bool WindowClassifier::fails_first_stage(Place place) {
  const std::optional<Window> window = window_at(place);
  return window && stage_sum(*window, model_.stages[0]) < model_.stages[0].threshold;
}

/// OpenCV jumps over the window after one that fails the first stage. So it reaches a window if an
/// even number of such failures come right before it.
bool WindowClassifier::is_visited(Place place) {
  const bool is_same_row = visited_.level == place.level && visited_.row == place.row;
  const std::uint16_t known = is_same_row && visited_.column <= place.column ? visited_.column : 0;
  Place start = place;
  while (
      start.column > known &&
      fails_first_stage({place.level, place.row, static_cast<std::uint16_t>(start.column - 1)})) {
    --start.column;
  }
  const bool is_reached = (place.column - start.column) % 2 == 0;
  visited_ = is_reached ? place : start;
  return is_reached;
}

void WindowClassifier::confirm(std::span<Place> candidates, std::vector<Hit>& hits) {
  std::ranges::sort(candidates);
  for (const Place place : candidates) {
    if (!is_visited(place)) continue;
    if (const std::optional<double> sum = score(place)) hits.push_back({place, *sum});
  }
}

}  // namespace inspan
