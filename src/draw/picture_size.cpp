#include "draw/picture_size.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"

namespace inspan {
namespace {

constexpr std::int32_t kLeastSide = 200;
constexpr std::int32_t kLongestSide = 8192;

}  // namespace

void check_picture_size(std::optional<Size> wanted) {
  const Size size = wanted.value_or(Size());
  for (const std::int32_t side : {size.width, size.height}) {
    if (side == 0 || (side >= kLeastSide && side <= kLongestSide)) continue;
    fail(ErrorCode::invalid_argument,
         "a side of picture_size must be from {} to {} pixels, or 0 to follow from the other, not "
         "{}",
         kLeastSide, kLongestSide, side);
  }
}

Size picture_size_for(std::optional<Size> wanted, Size usual) {
  check_picture_size(wanted);
  const auto [width, height] = wanted.value_or(Size());
  if (width == 0 && height == 0) return usual;
  const auto following = [](double other, double own_usual, double other_usual) {
    return static_cast<std::int32_t>(
        std::clamp<long>(std::lround(other * own_usual / other_usual), 1, kLongestSide));
  };
  return {width > 0 ? width : following(height, usual.width, usual.height),
          height > 0 ? height : following(width, usual.height, usual.width)};
}

}  // namespace inspan
