#include "io/array_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "array/text/words.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

template <class T>
std::string text_of(T value, std::optional<int> decimals) {
  if constexpr (ComplexNumber<T>) {  // As Python reads it.
    const std::string imaginary = text_of(value.imag(), decimals);
    return fmt::format("{}{}{}j", text_of(value.real(), decimals), imaginary[0] == '-' ? "" : "+",
                       imaginary);
  } else if constexpr (std::is_same_v<T, Float16>) {
    return text_of<float>(value, decimals);
  } else {
    const auto real = static_cast<double>(value);
    if (std::isnan(real)) return "nan";  // Its sign means nothing.
    return decimals ? fmt::format("{:.{}f}", real, *decimals) : fmt::format("{}", value);
  }
}

void append_element(std::string& text, const Array& array, std::size_t at,
                    std::optional<int> decimals = {}) {
  if (array.dtype() == DType::boolean) {
    text += array.bytes()[at] != std::byte{0} ? "True" : "False";
  } else {
    visit_any_elements(array, [&](auto values) { text += text_of(values[at], decimals); });
  }
}

void append_corners(std::string& text, const Array& array, std::size_t axis, std::size_t index,
                    std::optional<int> decimals) {
  if (axis == array.ndim()) return append_element(text, array, index, decimals);
  constexpr std::size_t kMaxLines = 40;
  const std::size_t extent = array.shape()[axis];
  const bool is_last = axis + 1 == array.ndim();
  const std::size_t each_end = is_last ? 4 : (axis + 2 == array.ndim() ? 3 : 1);
  text += '[';
  for (std::size_t at = 0; at < extent; ++at) {
    if (at > 0) text += is_last ? ", " : ",\n" + std::string(axis + 1, ' ');
    const bool is_full =
        !is_last && static_cast<std::size_t>(std::ranges::count(text, '\n')) > kMaxLines;
    if (is_full || (at == each_end && extent > 2 * each_end + 2)) {
      text += "...";
      at = is_full ? extent : extent - each_end - 1;
    } else {
      append_corners(text, array, axis + 1, index * extent + at, decimals);
    }
  }
  text += ']';
}

}  // namespace

std::optional<Expr> plain_number(std::string_view text) {
  return text.find('_') == std::string_view::npos ? lazy::number_from(text) : std::nullopt;
}

std::string delimited_array(const Array& array, char separator) {
  if (array.ndim() > 2) {
    fail(ErrorCode::invalid_argument, "a table cannot hold the shape {}; write a .npy file",
         to_text(array.shape()));
  }
  const std::size_t columns = array.ndim() == 2 ? array.shape()[1] : 1;
  std::string text;
  for (std::size_t at = 0; at < array.size(); ++at) {
    append_element(text, array, at);
    text += (at + 1) % columns == 0 ? '\n' : separator;
  }
  return text;
}

std::string array_for_people(const Array& array, std::optional<int> decimals) {
  std::string text;
  append_corners(text, array, 0, 0, decimals);
  return text;
}

}  // namespace inspan
