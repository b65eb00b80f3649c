#pragma once

#include <string>
#include <vector>

// Round numbers for axes, legends and contours.

namespace inspan {

/// The least of 1, 2 and 5 times a power of ten that is `least` or more. That must be positive.
double round_step(double least);
/// In rising order. They must be few.
std::vector<double> multiples_between(double step, double low, double high);
/// With the decimals that tell multiples of the step apart, and a true minus sign.
std::string tick_text(double value, double step);

}  // namespace inspan
