#include "image/cascade/cpu/prefilter_program.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "image/cascade/stage_bound.h"

namespace inspan {
namespace {

constexpr std::int32_t kMaxGain = 32766;
constexpr std::int32_t kMaxPixels = 65535 / 255;  // In a box whose sum fits 16 bits.
constexpr std::size_t kMaxTerms = 16;             // A node of more is not worth its time.
constexpr double kLargestValue = 32600;           // Leaves room for the doubt.

Doubled doubled(double value) {
  return 0x10001U * static_cast<std::uint16_t>(std::lrint(value));
}

std::int32_t pixels_in(const Box& box, bool is_tilted) {
  return box.width * box.height * (is_tilted ? 2 : 1);
}

/// The greater of the sums of a feature's positive and negative weights over its pixels. Boxes
/// overlap, and their weights cancel there. Tilted ones are upright in the axes x + y and y - x.
double weight_of_one_sign(const Feature& feature) {
  std::array<std::array<std::int32_t, 6>, 2> edges{};
  for (std::size_t at = 0; at < feature.boxes.size(); ++at) {
    const auto [x, y, w, h] = feature.boxes[at].box;
    const Box box = feature.is_tilted ? Box{x + y, y - x, 2 * w, 2 * h} : Box{x, y, w, h};
    edges[0][2 * at] = box.x;
    edges[0][2 * at + 1] = box.x + box.width;
    edges[1][2 * at] = box.y;
    edges[1][2 * at + 1] = box.y + box.height;
  }
  auto cuts = edges;
  for (auto& axis : cuts) std::ranges::sort(axis);
  std::array<double, 2> totals{};
  for (std::size_t i = 0; i + 1 < cuts[0].size(); ++i) {
    for (std::size_t j = 0; j + 1 < cuts[1].size(); ++j) {
      const std::int32_t cell = (cuts[0][i + 1] - cuts[0][i]) * (cuts[1][j + 1] - cuts[1][j]);
      double weight = 0;
      for (std::size_t at = 0; cell > 0 && at < feature.boxes.size(); ++at) {
        const bool covers = edges[0][2 * at] <= cuts[0][i] && cuts[0][i] < edges[0][2 * at + 1] &&
                            edges[1][2 * at] <= cuts[1][j] && cuts[1][j] < edges[1][2 * at + 1];
        if (covers) weight += feature.boxes[at].weight;
      }
      totals[weight > 0 ? 1 : 0] += std::abs(weight) * (feature.is_tilted ? (cell + 1) / 2 : cell);
    }
  }
  return std::ranges::max(totals);
}

/// Halves the box until the sum of each piece fits 16 bits.
void cut_up(const WeightedBox& whole, bool is_tilted, std::vector<WeightedBox>& pieces) {
  if (pieces.size() > kMaxTerms) return;
  if (pixels_in(whole.box, is_tilted) <= kMaxPixels) return pieces.push_back(whole);
  Box first = whole.box;
  Box second = whole.box;
  if (first.width >= first.height) {
    second.width -= first.width /= 2;
    second.x += first.width;
    second.y += is_tilted ? first.width : 0;
  } else {
    second.height -= first.height /= 2;
    second.x -= is_tilted ? first.height : 0;
    second.y += first.height;
  }
  for (const Box& half : {first, second}) cut_up({half, whole.weight}, is_tilted, pieces);
}

/// A Haar feature times `scale`, in 16 bits.
struct ScaledFeature {
  std::vector<WeightedBox> terms;
  double scale = 0;
  bool is_scaled_down = false;
  double error = 0;  ///< The most by which the value and the limit may be off together.
};

/// Nothing for a node that the prefilter cannot bound well.
std::optional<ScaledFeature> scale_feature(const CascadeModel& model, const TreeNode& node) {
  const Feature& feature = node.feature;
  ScaledFeature scaled;
  double heaviest = 0;
  double mass = 0;
  for (const WeightedBox& part : feature.boxes) {
    const double weight = std::abs(part.weight);
    if (weight == 0 || pixels_in(part.box, feature.is_tilted) == 0) continue;
    if (weight < 1e-6 || weight > 1e6) return std::nullopt;  // Floats might leave their range.
    scaled.terms.push_back(part);
    scaled.is_scaled_down |= weight != std::floor(weight);
    heaviest = std::max(heaviest, weight);
    mass += 255 * weight * pixels_in(part.box, feature.is_tilted);
  }
  if (scaled.terms.empty()) return std::nullopt;

  const double area = model.inset().width * model.inset().height;
  const double limit = std::abs(node.threshold) * area / PrefilterProgram::kContrastUnit;
  scaled.scale = std::min(kLargestValue / (255 * std::max(weight_of_one_sign(feature), 1.0)),
                          0.499 / std::max(limit, 1e-9));
  scaled.is_scaled_down |= scaled.scale < 1;
  if (scaled.is_scaled_down) {
    scaled.scale = std::min(scaled.scale, 0.9999 / heaviest);
    std::vector<WeightedBox> pieces;
    for (const WeightedBox& part : scaled.terms) cut_up(part, feature.is_tilted, pieces);
    if (pieces.size() > kMaxTerms) return std::nullopt;
    scaled.terms = std::move(pieces);
    scaled.error = 1.5 * static_cast<double>(scaled.terms.size());  // Each is rounded down.
  } else {
    scaled.scale = std::floor(scaled.scale);
  }
  // The contrast is within 0.75 and the threshold within 0.5; OpenCV's floats have 24 bits.
  scaled.error += 0.75 * limit * scaled.scale + 0.25 + 0x1p-21 * (scaled.scale * mass + 16384);
  return scaled.error < 40 ? std::optional(std::move(scaled)) : std::nullopt;
}

class Compiler {
 public:
  Compiler(const CascadeModel& model, PrefilterProgram& program)
      : model_(model), program_(program), bounds_(model, kMaxGain) {}

  void add_stage(std::size_t index) {
    const Stage& stage = model_.stages[index];
    PrefilterStage added{.nodes = {program_.nodes.size(), 0}, .first_term = term_count()};
    std::int32_t need = bounds_.needs[index];
    for (std::size_t tree = stage.trees.begin; tree < stage.trees.end; ++tree) {
      const std::size_t nodes_before = program_.nodes.size();
      const std::size_t terms_before = term_count();
      if (add_node(model_.trees[tree].root)) {
        finish_tree(program_.nodes.size() - nodes_before);
        continue;
      }
      need -= bounds_.best[tree];  // The tree is left out, and granted its best.
      program_.nodes.resize(nodes_before);
      for (PrefilterProgram::Terms& terms : program_.terms) {
        terms.in_tile.resize(terms_before);
        terms.in_batch.resize(terms_before);
      }
    }
    added.nodes.end = program_.nodes.size();
    added.rejected = static_cast<std::int16_t>(std::max(need, 0) - 1);
    added.loads = 4 * (term_count() - added.first_term);
    program_.stages.push_back(added);
  }

 private:
  [[nodiscard]] std::size_t term_count() const { return program_.terms[0].in_tile.size(); }

  void finish_tree(std::size_t nodes) {
    PrefilterNode& root = program_.nodes.back();
    root.is_root = true;
    if (nodes == 1 && root.lesser_gain == 0) root.kind = PrefilterNode::Kind::stump;
  }

  bool add_node(std::size_t index) {
    const TreeNode& given = model_.nodes[index];
    const auto rank = [&](std::int32_t child) {
      return child >= 0 ? kMaxGain + 1 : bounds_.gains[~static_cast<std::size_t>(child)];
    };
    const bool left_is_greater = rank(given.children[0]) > rank(given.children[1]);
    const std::int32_t greater = given.children[left_is_greater ? 0 : 1];
    const std::int32_t lesser = given.children[left_is_greater ? 1 : 0];
    for (const std::int32_t child : {lesser, greater}) {
      if (child >= 0 && !add_node(static_cast<std::size_t>(child))) return false;
    }
    using Kind = PrefilterNode::Kind;
    PrefilterNode node{.kind = greater < 0  ? Kind::twig
                               : lesser < 0 ? Kind::branch
                                            : Kind::fork,
                       .greater_gain = doubled(rank(greater)),
                       .lesser_gain = doubled(rank(lesser))};
    const bool is_bounded = model_.is_lbp ? add_lbp_terms(given, left_is_greater, node)
                                          : add_haar_terms(given, left_is_greater, node);
    program_.nodes.push_back(node);
    return is_bounded;
  }

  void add_term(const std::array<Corner, 4>& corners, bool is_tilted, Doubled factor) {
    const auto term_in = [&](const auto& layout) {
      PrefilterTerm term{.factor = factor};
      std::ranges::transform(corners, term.offsets.begin(), [&](Corner corner) {
        return static_cast<std::uint32_t>(sizeof(std::uint16_t) * layout.offset(corner, is_tilted));
      });
      return term;
    };
    for (const std::size_t step : {1U, 2U}) {
      program_.terms[step - 1].in_tile.push_back(term_in(TileLayout(model_, step)));
      program_.terms[step - 1].in_batch.push_back(term_in(BatchLayout(model_, step)));
    }
  }

  bool add_haar_terms(const TreeNode& given, bool left_is_greater, PrefilterNode& node) {
    std::optional<ScaledFeature> feature = scale_feature(model_, given);
    if (!feature) return false;
    const double scale = left_is_greater ? -feature->scale : feature->scale;
    const double area = model_.inset().width * model_.inset().height;
    const double start = std::floor(feature->error) + 1;
    node.start = doubled(start);
    node.doubt = doubled(2 * start);
    node.threshold =
        doubled(65536 * scale * given.threshold * area / PrefilterProgram::kContrastUnit);
    node.is_scaled_down = feature->is_scaled_down;
    node.terms = static_cast<std::uint16_t>(feature->terms.size());
    const auto added = std::ranges::partition(
        feature->terms, [&](const WeightedBox& term) { return term.weight * scale < 0; });
    node.terms_taken = static_cast<std::uint16_t>(node.terms - added.size());
    for (const WeightedBox& term : feature->terms) {
      const double factor = term.weight * scale;
      add_term(corners_of(term.box, given.feature.is_tilted), given.feature.is_tilted,
               doubled(node.is_scaled_down ? 65536 * std::abs(factor) : factor));
    }
    return true;
  }

  /// The prefilter's code has a bit set where a cell is less than the centre: the complement of
  /// OpenCV's. Its top bit picks a table, the next four a byte, and the last three a bit.
  bool add_lbp_terms(const TreeNode& given, bool left_is_greater, PrefilterNode& node) {
    const auto [x, y, w, h] = given.feature.boxes[0].box;
    if (w * h > kMaxPixels) return false;
    add_term({{{x, 0}, {x + w, 0}, {x + 2 * w, 0}, {x + 3 * w, 0}}}, false, 0);
    add_term({{{0, y}, {0, y + h}, {0, y + 2 * h}, {0, y + 3 * h}}}, false, 0);
    std::array<std::uint8_t, 32> table{};
    for (unsigned code = 0; code < 256; ++code) {
      const unsigned theirs = 255 - code;
      const bool goes_left = (given.codes[theirs / 32] >> theirs % 32 & 1U) != 0;
      if (goes_left == left_is_greater)
        table[code / 8] |= static_cast<std::uint8_t>(1U << code % 8);
    }
    for (const std::size_t half : {0U, 16U}) {
      PrefilterTerm bytes;
      std::memcpy(bytes.offsets.data(), &table[half], sizeof bytes.offsets);
      for (PrefilterProgram::Terms& terms : program_.terms) {
        terms.in_tile.push_back(bytes);
        terms.in_batch.push_back(bytes);
      }
    }
    node.terms = 4;
    return true;
  }

  const CascadeModel& model_;
  PrefilterProgram& program_;
  StageBounds bounds_;
};

}  // namespace

PrefilterProgram::PrefilterProgram(const CascadeModel& model) {
  Compiler compiler(model, *this);
  for (std::size_t stage = 0; stage < model.stages.size(); ++stage) compiler.add_stage(stage);
}

}  // namespace inspan
