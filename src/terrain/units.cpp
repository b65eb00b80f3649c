#include "terrain/units.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.h"

namespace inspan {

namespace {

struct Unit {
  double metres;
  std::string_view names;  // GDAL's comes first.
};

constexpr std::array kUnits = {
    Unit{1, "metre,m,meter,metres,meters,masl"},
    Unit{0.3048, "foot,ft,feet,international foot"},
    Unit{1200.0 / 3937, "US survey foot,us-ft,ftus,usft,foot_us,us survey feet"},
    Unit{1000, "kilometre,km,kilometer,kilometres,kilometers"},
    Unit{0.1, "decimetre,dm,decimeter"},
    Unit{0.01, "centimetre,cm,centimeter,centimetres,centimeters"},
    Unit{0.001, "millimetre,mm,millimeter,millimetres,millimeters"},
    Unit{1609.344, "mile,mi,miles"},
    Unit{0.0254, "inch,inches"},
    Unit{1.8288, "fathom,fathoms"}};

}  // namespace

Units Units::of_crs(const std::string& wkt) {
  return {.plane =
              wkt.empty() ? Plane::unknown : (is_geographic(wkt) ? Plane::degrees : Plane::lengths),
          .is_depth = lower_case(wkt).find(",down") != std::string::npos};
}

double metres_in(std::string_view unit) {
  for (const auto& [metres, names] : kUnits) {
    if (std::ranges::count(split(names, ','), lower_case(trim(unit)), lower_case) > 0)
      return metres;
  }
  return 0;
}

std::string_view name_of_unit(double metres) {
  const auto* found = std::ranges::find_if(
      kUnits, [&](const Unit& unit) { return std::abs(unit.metres - metres) < 1e-9; });
  return found != kUnits.end() ? found->names.substr(0, found->names.find(',')) : "";
}

bool is_geographic(const std::string& crs) {
  const std::size_t geographic = crs.find("GEOG");
  return geographic != std::string::npos && geographic < crs.find("PROJ");
}

double longitude_near(double longitude, double middle) {
  return longitude - 360 * std::rint((longitude - middle) / 360);
}

}  // namespace inspan
