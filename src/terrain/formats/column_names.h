#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace inspan {

/// The column that a header names as x, y, z or the weight: roles 0 to 3. Nothing if it names none,
/// or several alike.
std::optional<std::size_t> column_for(std::size_t role, std::span<const std::string_view> header);

/// What one name says of its column.
bool names_angle(std::string_view name);
bool names_depth(std::string_view name);
bool names_label(std::string_view name);  ///< Such as "id": its numbers are no measurement.
/// Metres in the unit of "Height (ft)" or "x_km"; else 0.
double unit_in_name(std::string_view name);

}  // namespace inspan
