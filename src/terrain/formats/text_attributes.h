#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "terrain/attributes.h"
#include "terrain/formats/point_layout.h"

namespace inspan {

/// The columns of a text file that are neither x nor y. Their types follow from all their fields.
class TextAttributes {
 public:
  /// It has none unless the layout has_attributes, so that bare numbers in give numbers out.
  explicit TextAttributes(const PointLayout& layout);

  [[nodiscard]] const std::vector<Attribute>& list() const { return attributes_; }
  /// Widens the types to hold a line's fields.
  void survey(std::span<const std::string_view> fields);
  void add_values(std::span<const std::string_view> fields,
                  std::vector<AttributeValue>& values) const;

 private:
  [[nodiscard]] std::optional<double> number_in(std::string_view field) const;

  bool has_decimal_commas_;
  std::vector<std::size_t> columns_;
  std::vector<Attribute> attributes_;
};

}  // namespace inspan
