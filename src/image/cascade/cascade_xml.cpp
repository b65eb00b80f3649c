#include <algorithm>
#include <cmath>
#include <limits>
#include <pugixml.hpp>

#include "core/fail.h"
#include "core/text.h"
#include "image/cascade/model.h"

namespace inspan {
namespace {

using Xml = pugi::xml_node;

constexpr std::size_t kMaxNodes = 200'000;
constexpr std::size_t kMaxNodesInTree = 255;
constexpr std::size_t kMaxStages = 1000;
constexpr float kStageAllowance = 1e-5F;  // OpenCV lowers each stage's threshold by this.

template <class... Args>
[[noreturn]] void malformed(fmt::format_string<Args...> message, Args&&... args) {
  fail(ErrorCode::bad_input, message, std::forward<Args>(args)...);
}

/// Puts a place, such as "stage 3", before any error of `read`.
template <class Read>
void within(const char* place, std::size_t index, const Read& read) {
  try {
    read();
  } catch (const Error& error) {
    fail(error.code(), "{} {}: {}", place, index, error.what());
  }
}

Xml child(Xml parent, const char* name) {
  const Xml found = parent.child(name);
  if (!found) malformed("<{}> is missing", name);
  return found;
}

/// The items of a list, of which there must be one at least.
std::vector<Xml> items(Xml list) {
  const auto children = list.children("_");
  if (children.begin() == children.end()) malformed("<{}> is empty", list.name());
  return {children.begin(), children.end()};
}

/// A comment may cut the text into several parts.
std::vector<double> numbers(Xml element) {
  constexpr std::string_view kSpaces = " \t\r\n";
  std::vector<double> values;
  for (const Xml part : element.children()) {
    std::string_view rest = part.value();
    while (!(rest = rest.substr(std::min(rest.find_first_not_of(kSpaces), rest.size()))).empty()) {
      const std::string_view word = rest.substr(0, rest.find_first_of(kSpaces));
      const std::optional<double> value = parse_number<double>(word);
      if (!value || !(std::abs(*value) <= std::numeric_limits<float>::max())) {
        malformed("<{}> holds {}, which is not a finite number", element.name(), quote(word));
      }
      values.push_back(*value);
      rest.remove_prefix(word.size());
    }
  }
  return values;
}

std::vector<double> numbers(Xml element, std::size_t count, const char* what) {
  std::vector<double> values = numbers(element);
  if (values.size() != count) malformed("{} has {} numbers, not {}", what, values.size(), count);
  return values;
}

double number(Xml parent, const char* name) {
  return numbers(child(parent, name), 1, name)[0];
}

std::int32_t whole(double value, double least, double most, const char* what) {
  if (value != std::floor(value) || value < least || value > most) {
    malformed("{} is {}, but must be a whole number from {} to {}", what, value, least, most);
  }
  return static_cast<std::int32_t>(value);
}

/// A tree as the newer format numbers it: a child above 0 is a node, any other minus a leaf.
struct FileTree {
  std::vector<TreeNode> nodes;
  std::vector<double> leaves;
};

class Reader {
 public:
  CascadeModel read(Xml root) && {
    if (root.child("size") && !root.child("featureType")) {
      read_old_format(root);
    } else {
      read_new_format(root);
    }
    if (model_.nodes.size() == model_.trees.size()) order_stumps();
    return std::move(model_);
  }

 private:
  void set_window(double width, double height) {
    if (std::max(width, height) > kLargestWindowSide) {
      fail(ErrorCode::too_large, "the window is {} x {}; the limit is {} pixels a side", width,
           height, kLargestWindowSide);
    }
    model_.window = {whole(width, 3, kLargestWindowSide, "the window's width"),
                     whole(height, 3, kLargestWindowSide, "the window's height")};
  }

  [[nodiscard]] Box read_box(const std::vector<double>& values, bool is_tilted) const {
    const auto side = [&](std::size_t at) {
      return whole(values[at], -1e6, 1e6, "a rectangle's place or size");
    };
    const Box box{side(0), side(1), side(2), side(3)};
    const std::int32_t cells = model_.is_lbp ? 3 : 1;
    const auto is_outside = [&](Corner corner) {
      return corner.x < 0 || corner.y < 0 || corner.x > model_.window.width ||
             corner.y > model_.window.height;
    };
    if (box.width < 0 || box.height < 0 ||
        std::ranges::any_of(
            corners_of({box.x, box.y, cells * box.width, cells * box.height}, is_tilted),
            is_outside)) {
      malformed("the {}rectangle {} {} {} {} lies outside the {} x {} window",
                is_tilted ? "tilted " : "", box.x, box.y, box.width, box.height,
                model_.window.width, model_.window.height);
    }
    return box;
  }

  [[nodiscard]] Feature read_feature(Xml element) const {
    Feature feature;
    if (model_.is_lbp) {
      feature.boxes[0].box = read_box(numbers(child(element, "rect"), 4, "a rectangle"), false);
      return feature;
    }
    feature.is_tilted = element.child("tilted") && number(element, "tilted") != 0;
    const std::vector<Xml> boxes = items(child(element, "rects"));
    if (boxes.size() > feature.boxes.size()) {
      malformed("a feature has {} rectangles; the most is 3", boxes.size());
    }
    for (std::size_t at = 0; at < boxes.size(); ++at) {
      const std::vector<double> values = numbers(boxes[at], 5, "a rectangle");
      feature.boxes[at] = {read_box(values, feature.is_tilted), static_cast<float>(values[4])};
    }
    return feature;
  }

  template <class ReadTree>
  void read_stages(Xml root, const char* trees, const char* threshold, const ReadTree& read_tree) {
    const std::vector<Xml> stages = items(child(root, "stages"));
    if (stages.size() > kMaxStages) {
      fail(ErrorCode::too_large, "there are {} stages; the limit is {}", stages.size(), kMaxStages);
    }
    for (const Xml stage : stages) {
      within("stage", model_.stages.size(), [&] {
        const std::size_t first = model_.trees.size();
        for (const Xml tree : items(child(stage, trees))) {
          within("tree", model_.trees.size() - first, [&] { add(read_tree(tree)); });
        }
        model_.stages.push_back({{first, model_.trees.size()},
                                 static_cast<float>(number(stage, threshold)) - kStageAllowance});
      });
    }
  }

  static void require_few_nodes(std::size_t count) {
    if (count <= kMaxNodesInTree) return;
    fail(ErrorCode::too_large, "it has {} nodes; the limit is {}", count, kMaxNodesInTree);
  }

  void read_new_format(Xml root) {
    if (!root.child("featureType")) malformed("the XML holds no cascade");
    const std::string_view kind = trim(root.child_value("featureType"));
    if (kind != "HAAR" && kind != "LBP") {
      fail(ErrorCode::unsupported_format, "its features are {}; HAAR and LBP can be used",
           quote(kind));
    }
    if (const auto stages = trim(child(root, "stageType").child_value()); stages != "BOOST") {
      fail(ErrorCode::unsupported_format, "its stages are {}, not BOOST", quote(stages));
    }
    model_.is_lbp = kind == "LBP";
    const double categories = model_.is_lbp ? 256 : 0;
    if (number(child(root, "featureParams"), "maxCatCount") != categories) {
      malformed("<maxCatCount> must be {} for {}", categories, kind);
    }
    set_window(number(root, "width"), number(root, "height"));
    std::vector<Feature> features;
    for (const Xml feature : items(child(root, "features"))) {
      within("feature", features.size(), [&] { features.push_back(read_feature(feature)); });
    }
    read_stages(root, "weakClassifiers", "stageThreshold",
                [&](Xml tree) { return read_new_tree(tree, features); });
  }

  [[nodiscard]] FileTree read_new_tree(Xml element, const std::vector<Feature>& features) const {
    const std::size_t width = model_.is_lbp ? 11 : 4;
    const std::vector<double> values = numbers(child(element, "internalNodes"));
    if (values.empty() || values.size() % width != 0) {
      malformed("<internalNodes> has {} numbers, not {} for each node", values.size(), width);
    }
    const std::size_t count = values.size() / width;
    require_few_nodes(count);
    FileTree tree{std::vector<TreeNode>(count),
                  numbers(child(element, "leafValues"), count + 1, "<leafValues>")};
    const auto nodes = static_cast<double>(count);
    for (std::size_t at = 0; at < count; ++at) {
      const double* fields = &values[at * width];
      TreeNode& node = tree.nodes[at];
      for (const std::size_t side : {0U, 1U}) {
        node.children[side] = whole(fields[side], -nodes, nodes - 1, "a child's index");
      }
      node.feature = features[static_cast<std::size_t>(
          whole(fields[2], 0, static_cast<double>(features.size() - 1), "a feature's index"))];
      if (!model_.is_lbp) node.threshold = static_cast<float>(fields[3]);
      for (std::size_t word = 0; model_.is_lbp && word < node.codes.size(); ++word) {
        node.codes[word] = static_cast<std::uint32_t>(
            whole(fields[3 + word], -0x1p31, 0x1p31 - 1, "a word of a node's codes"));
      }
    }
    return tree;
  }

  /// The links between its stages are ignored, as OpenCV 4 ignores them.
  void read_old_format(Xml root) {
    const std::vector<double> size = numbers(root.child("size"), 2, "<size>");
    set_window(size[0], size[1]);
    read_stages(root, "trees", "stage_threshold", [&](Xml tree) { return read_old_tree(tree); });
  }

  [[nodiscard]] FileTree read_old_tree(Xml element) const {
    constexpr std::array kSides = {std::pair{"left_val", "left_node"},
                                   std::pair{"right_val", "right_node"}};
    const std::vector<Xml> nodes = items(element);
    require_few_nodes(nodes.size());
    FileTree tree;
    for (const Xml given : nodes) {
      TreeNode& node = tree.nodes.emplace_back();
      node.feature = read_feature(child(given, "feature"));
      node.threshold = static_cast<float>(number(given, "threshold"));
      for (const std::size_t side : {0U, 1U}) {
        const auto [leaf, branch] = kSides[side];
        if (given.child(leaf) || !given.child(branch)) {
          node.children[side] = -static_cast<std::int32_t>(tree.leaves.size());
          tree.leaves.push_back(number(given, leaf));
        } else if (number(given, branch) == 0) {
          malformed("it has a cycle: node 0 is reached twice");
        } else {
          node.children[side] =
              whole(number(given, branch), 0, static_cast<double>(nodes.size() - 1), branch);
        }
      }
    }
    return tree;
  }

  static void require_a_tree(const std::vector<TreeNode>& nodes) {
    std::vector<std::int32_t> reached = {0};
    for (std::size_t at = 0; at < reached.size(); ++at) {
      for (const std::int32_t next : nodes[static_cast<std::size_t>(reached[at])].children) {
        if (next <= 0) continue;
        if (std::ranges::count(reached, next) > 0) {
          malformed("it has a cycle: node {} is reached twice", next);
        }
        reached.push_back(next);
      }
    }
    if (reached.size() < nodes.size()) malformed("some of its nodes cannot be reached");
  }

  void add(const FileTree& tree) {
    require_a_tree(tree.nodes);
    if (model_.nodes.size() + tree.nodes.size() > kMaxNodes) {
      fail(ErrorCode::too_large, "the cascade has more than {} nodes", kMaxNodes);
    }
    const std::size_t root = model_.nodes.size();
    const std::size_t first_leaf = model_.leaves.size();
    for (TreeNode node : tree.nodes) {
      for (std::int32_t& next : node.children) {
        next = next > 0 ? static_cast<std::int32_t>(root) + next
                        : ~(static_cast<std::int32_t>(first_leaf) - next);
      }
      model_.has_tilted |= node.feature.is_tilted;
      model_.nodes.push_back(node);
    }
    for (const double leaf : tree.leaves) model_.leaves.push_back(static_cast<float>(leaf));
    model_.trees.push_back({root, {first_leaf, model_.leaves.size()}});
  }

  /// When every tree has one node, OpenCV takes the first leaf for the left, whatever is written.
  void order_stumps() {
    for (const Tree& tree : model_.trees) {
      const auto first = static_cast<std::int32_t>(tree.leaves.begin);
      model_.nodes[tree.root].children = {~first, ~(first + 1)};
    }
  }

  CascadeModel model_;
};

}  // namespace

CascadeModel read_cascade_xml(std::string_view xml) {
  if (xml.empty()) malformed("the file is empty");
  if (xml.starts_with("%YAML") || xml.starts_with("\x1F\x8B")) {
    fail(ErrorCode::unsupported_format, "the file is {}; a cascade must be plain XML",
         xml[0] == '%' ? "YAML" : "compressed with gzip");
  }
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_buffer(xml.data(), xml.size()); !parsed) {
    const std::string_view before = xml.substr(0, static_cast<std::size_t>(parsed.offset));
    malformed("it is not whole XML: {} near line {}", lower_case(parsed.description()),
              1 + std::ranges::count(before, '\n'));
  }
  const Xml top = document.document_element();
  if (lower_case(top.name()) == "html") {
    malformed("it is a web page, not a cascade; download the raw file");
  }
  if (std::string_view(top.name()) != "opencv_storage") {
    malformed("the XML holds no cascade: it begins with {}, not 'opencv_storage'",
              quote(top.name()));
  }
  return Reader().read(top.find_child([](Xml node) { return node.type() == pugi::node_element; }));
}

}  // namespace inspan
