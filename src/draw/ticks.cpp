#include "draw/ticks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace inspan {

double round_step(double least) {
  double step = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= step < least * (1 - 1e-9) ? factor : 1;
  return step;
}

std::vector<double> multiples_between(double step, double low, double high) {
  constexpr double kSlack = 1e-9;
  const double first = std::ceil(low / step - kSlack);
  const double count = std::floor(high / step + kSlack) - first + 1;
  std::vector<double> multiples(count > 0 ? static_cast<std::size_t>(count) : 0);
  for (std::size_t at = 0; at < multiples.size(); ++at)
    multiples[at] = (first + static_cast<double>(at)) * step;
  return multiples;
}

std::string tick_text(double value, double step) {
  const double size = std::abs(value);
  if (size < step / 1000) return "0";
  const auto place_of = [](double number) {
    return static_cast<int>(std::floor(std::log10(number) + 1e-9));
  };
  const int last_place = place_of(step);
  const std::string digits =
      size >= 1e9 || size < 1e-4
          ? fmt::format("{:.{}e}", size, std::clamp(place_of(size) - last_place, 0, 15))
          : fmt::format("{:.{}f}", size, std::clamp(-last_place, 0, 15));
  return (value < 0 ? "−" : "") + digits;
}

}  // namespace inspan
