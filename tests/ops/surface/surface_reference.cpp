#include <nlohmann/json.hpp>

#include <array>
#include <cmath>
#include <numbers>

#include "inspan/terrain.h"
#include "ops/conformance.h"

namespace inspan {

namespace {

/// T_k(u) and its derivative, by their recurrences.
std::array<double, 2> chebyshev_at(std::size_t k, double u) {
  if (k < 2) return {k == 0 ? 1 : u, k == 0 ? 0.0 : 1.0};
  const auto [last, last_slope] = chebyshev_at(k - 1, u);
  const auto [before, before_slope] = chebyshev_at(k - 2, u);
  return {2 * u * last - before, 2 * last + 2 * u * last_slope - before_slope};
}

/// Height, slope and aspect, from the model's format in docs/trend.md. y grows to the north.
std::array<double, 3> surface_at(const nlohmann::json& model, double x, double y) {
  const auto half = [&](const char* axis) {
    return (model[axis][1].get<double>() - model[axis][0].get<double>()) / 2;
  };
  const double u = (x - model["x"][0].get<double>()) / half("x") - 1;
  const double v = (y - model["y"][0].get<double>()) / half("y") - 1;
  double height = model["base"];
  double east = 0;
  double north = 0;
  const std::vector<std::vector<double>> coefficients = model["coefficients"][0];
  for (std::size_t l = 0; l < coefficients.size(); ++l) {
    for (std::size_t k = 0; k < coefficients[l].size(); ++k) {
      const auto [across, across_slope] = chebyshev_at(k, u);
      const auto [up, up_slope] = chebyshev_at(l, v);
      height += coefficients[l][k] * across * up;
      east += coefficients[l][k] * across_slope * up / half("x");
      north += coefficients[l][k] * across * up_slope / half("y");
    }
  }
  constexpr double kDegrees = 180 / std::numbers::pi;
  return {height, kDegrees * std::atan(std::hypot(east, north)),
          std::fmod(kDegrees * std::atan2(-east, -north) + 360, 360)};
}

}  // namespace

Values surface_reference(const Values& arguments) {
  const auto model = nlohmann::json::parse(std::get<std::string>(arguments.at("model")));
  if (const auto* given = object_if<Terrain>(arguments.at("points"))) {
    const Array points = given->to_array();
    std::vector<double> rows;
    for (std::size_t at = 0; at < points.size(); at += points.shape()[1]) {
      const double x = points.values<double>()[at];
      const double y = points.values<double>()[at + 1];
      const auto [height, slope, aspect] = surface_at(model, x, y);
      rows.insert(rows.end(), {x, y, height, slope, aspect});
    }
    return {{"values", Array::copy(rows, {points.shape()[0], 5})}};
  }
  const Shape shape = object_in<Terrain>(arguments.at("like")).to_array().shape();
  std::array<std::vector<double>, 3> grids;
  for (std::size_t row = 0; row < shape[0]; ++row) {
    for (std::size_t column = 0; column < shape[1]; ++column) {
      const auto values = surface_at(model, static_cast<double>(column), static_cast<double>(row));
      for (std::size_t which = 0; which < 3; ++which) grids[which].push_back(values[which]);
    }
  }
  return {{"height", Array::copy(grids[0], shape)},
          {"slope", Array::copy(grids[1], shape)},
          {"aspect", Array::copy(grids[2], shape)}};
}

}  // namespace inspan
