#include "terrain/attribute_columns.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "io/json.h"
#include "terrain/formats/column_names.h"

namespace inspan {
namespace {

/// 0 if it is not like one at all.
int likeness_to_name(const Attribute& attribute) {
  const std::string name = lower_case(attribute.name);
  const bool is_text = attribute.type == Attribute::Type::text;
  if (name == "name") return 5;
  if (is_text && name.find("name") != std::string::npos) return 4;
  if (name == "id" || name == "station" || (is_text && names_label(name))) return is_text ? 3 : 1;
  return is_text ? 2 : 0;
}

std::string json_of(const AttributeValue& value, Attribute::Type type) {
  if (const auto* text = std::get_if<std::string>(&value)) return json_string(*text);
  const auto* real = std::get_if<double>(&value);
  if (std::holds_alternative<std::monostate>(value) || (real != nullptr && !std::isfinite(*real)))
    return "null";
  if (type == Attribute::Type::flag)
    return value == AttributeValue(std::int64_t{0}) ? "false" : "true";
  return text_of(value);
}

}  // namespace

AttributeColumns::AttributeColumns(const TerrainSource& points, Job& job) {
  const std::vector<Attribute> attributes = with_distinct_names(points.attributes(job));
  if (attributes.empty()) return;
  const auto best = std::ranges::max_element(attributes, {}, likeness_to_name);
  std::vector<std::string> texts;
  std::vector<std::string> lists(attributes.size());
  points.read_features(
      [&](const Array& /*points*/, AttributeValues values) {
        for (std::size_t at = 0; at < values.size(); ++at) {
          const Attribute& attribute = attributes[at % attributes.size()];
          std::string& list = lists[at % attributes.size()];
          list.append(list.empty() ? "" : ",").append(json_of(values[at], attribute.type));
          if (&attribute == &*best) texts.push_back(text_of(values[at]));
        }
      },
      job);
  for (std::size_t at = 0; at < lists.size(); ++at)
    lists[at] = json_string(attributes[at].name) + ":[" + lists[at] + "]";
  json = "{" + join(lists, ",") + "}\n";
  if (likeness_to_name(*best) > 0) names = std::move(texts);
}

}  // namespace inspan
