#include "ops/kernel/signature.h"

#include <algorithm>
#include <array>
#include <set>

#include "array/text/tokens.h"
#include "core/element_types.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr std::size_t kLargestExtent = std::size_t{1} << 40U;
constexpr std::size_t kMaxDeclarations = 32;
constexpr std::size_t kMaxAxes = 8;
constexpr std::size_t kLongestSignature = 4096;

/// The options of a call and the members of its result.
constexpr std::array<std::string_view, 12> kReserved = {
    "devices",  "split", "policy", "priority",    "threads",  "profile",
    "deadline", "keep",  "format", "on_progress", "warnings", "run"};

[[noreturn]] void reject(const std::string& cause) {
  fail(ErrorCode::invalid_argument, "signature: {}", cause);
}

std::size_t times(std::size_t product, std::size_t factor) {
  if (factor != 0 && product > kLargestExtent / factor) {
    fail(ErrorCode::too_large, "an extent would be more than 2^40");
  }
  return product * factor;
}

/// The parts between commas that are outside brackets.
std::vector<std::string_view> declarations_in(std::string_view list) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  bool is_inside = false;
  for (std::size_t at = 0; at <= list.size() && !trim(list).empty(); ++at) {
    if (at < list.size() && (list[at] == '[' || list[at] == ']')) is_inside = list[at] == '[';
    if (at < list.size() && (list[at] != ',' || is_inside)) continue;
    parts.push_back(trim(list.substr(start, at - start)));
    start = at + 1;
  }
  return parts;
}

DType declared_type(std::string_view name) {
  if (const auto dtype = dtype_named(name); dtype && is_basic(*dtype)) return *dtype;
  reject(fmt::format("the type {} is not {}", quote(name), dtype_names(" or ", true)));
}

Declaration parse_declaration(std::string_view text) {
  const std::size_t colon = text.find(':');
  Declaration declared{.name = std::string(trim(text.substr(0, colon)))};
  if (colon == std::string_view::npos || !is_identifier(declared.name)) {
    reject(fmt::format("{} is not of the form 'x: float32[n]' or 'a: float32'", quote(text)));
  }
  if (std::ranges::count(kReserved, declared.name) > 0) {
    reject(fmt::format("every call has the name {} already", quote(declared.name)));
  }
  const std::size_t equals = text.find('=', colon);
  if (equals != std::string_view::npos) declared.default_text = trim(text.substr(equals + 1));
  const std::string_view type = trim(text.substr(0, equals).substr(colon + 1));
  const std::size_t bracket = type.find('[');
  declared.type_text = type;
  declared.dtype = declared_type(trim(type.substr(0, bracket)));
  if (bracket == std::string_view::npos) return declared;
  if (!type.ends_with(']')) reject(fmt::format("{} lacks its ]", quote(type)));
  if (declared.default_text)
    reject(fmt::format("the array {} cannot have a default", declared.name));
  std::vector<Extent>& extents = declared.extents.emplace();
  for (const std::string_view extent :
       split(type.substr(bracket + 1, type.size() - bracket - 2), ',')) {
    extents.emplace_back(extent);
  }
  if (extents.size() > kMaxAxes) reject(fmt::format("an array has at most {} axes", kMaxAxes));
  return declared;
}

bool is_whole_number(const Declaration& declared) {
  return !declared.extents && is_integer(declared.dtype);
}

const std::vector<Extent>& extents_of(const Declaration& declared) {
  static const std::vector<Extent> none;
  return declared.extents ? *declared.extents : none;
}

}  // namespace

bool is_identifier(std::string_view text) {
  return !text.empty() && text.size() <= 64 && lazy::is_name(text);
}

Extent::Extent(std::string_view text) {
  for (const std::string_view factor : split(text, '*')) {
    if (const auto number = parse_number<std::size_t>(factor)) {
      factor_ = times(factor_, *number);
    } else if (is_identifier(factor)) {
      names_.emplace_back(factor);
    } else {
      fail(ErrorCode::invalid_argument, "the extent {} is not a product of names and whole numbers",
           quote(text));
    }
  }
}

std::size_t Extent::value(const Sizes& sizes) const {
  std::size_t product = factor_;
  for (const std::string& name : names_) {
    const auto size = sizes.find(name);
    if (size == sizes.end())
      fail(ErrorCode::invalid_argument, "{} is a size, and cannot be negative", name);
    product = times(product, size->second);
  }
  return product;
}

Shape Declaration::shape(const Sizes& sizes) const {
  Shape shape;
  for (const Extent& extent : extents_of(*this)) shape.push_back(extent.value(sizes));
  return shape;
}

Signature::Signature(std::string_view text) {
  if (text.size() > kLongestSignature)
    reject(fmt::format("it has more than {} bytes", kLongestSignature));
  const std::size_t arrow = text.find("->");
  if (arrow == std::string_view::npos || trim(text.substr(arrow + 2)).empty()) {
    reject("it needs an output, as in 'x: float32[n] -> y: float32[n]'");
  }
  std::set<std::string> names;
  for (auto [list, half] :
       {std::pair(&inputs, text.substr(0, arrow)), std::pair(&outputs, text.substr(arrow + 2))}) {
    for (const std::string_view one : declarations_in(half)) {
      const Declaration& declared = list->emplace_back(parse_declaration(one));
      if (!names.insert(declared.name).second) reject(declared.name + " is declared twice");
      if (list == &outputs && declared.default_text) reject("an output cannot have a default");
    }
  }
  if (names.size() > kMaxDeclarations)
    reject(fmt::format("it has more than {} names", kMaxDeclarations));
  for (const auto* list : {&inputs, &outputs}) {
    for (const Declaration& declared : *list) {
      for (const Extent& extent : extents_of(declared)) require_known(extent);
    }
  }
}

const Declaration* Signature::find(std::string_view name) const {
  for (const auto* list : {&inputs, &outputs}) {
    const auto found = std::ranges::find(*list, name, &Declaration::name);
    if (found != list->end()) return &*found;
  }
  return nullptr;
}

bool Signature::has_size(std::string_view name) const {
  return std::ranges::any_of(inputs, [&](const Declaration& input) {
    if (input.name == name) return is_whole_number(input);
    return find(name) == nullptr &&
           std::ranges::any_of(extents_of(input), [&](const Extent& extent) {
             return extent.is_one_name() && extent.names()[0] == name;
           });
  });
}

void Signature::require_known(const Extent& extent) const {
  for (const std::string& name : extent.names()) {
    if (!has_size(name))
      reject(name + " is neither an input's extent nor a whole number among the inputs");
  }
}

Sizes Signature::sizes_of(const Values& arguments) const {
  Sizes sizes;
  for (const Declaration& input : inputs) {
    const auto* number = std::get_if<std::int64_t>(&arguments.at(input.name));
    if (number != nullptr && *number >= 0) sizes[input.name] = static_cast<std::size_t>(*number);
  }
  for (const Declaration& input : inputs) {
    if (!input.extents) continue;
    const auto& extents = *input.extents;
    const auto& array = std::get<Array>(arguments.at(input.name));
    if (array.dtype() != input.dtype || array.ndim() != extents.size()) {
      fail(ErrorCode::bad_input, "{} must be {}, and is {} of the shape {}", input.name,
           input.type_text, name_of(array.dtype()), to_text(array.shape()));
    }
    for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
      const Extent& extent = extents[axis];
      if (extent.is_one_name() && find(extent.names()[0]) == nullptr) {
        sizes.try_emplace(extent.names()[0], array.shape()[axis]);
      }
    }
  }
  for (const Declaration& input : inputs) {
    const auto* array = std::get_if<Array>(&arguments.at(input.name));
    if (array == nullptr || array->shape() == input.shape(sizes)) continue;
    fail(ErrorCode::bad_input, "{} is {}, so its shape must be {} here, not {}", input.name,
         input.type_text, to_text(input.shape(sizes)), to_text(array->shape()));
  }
  return sizes;
}

}  // namespace inspan
