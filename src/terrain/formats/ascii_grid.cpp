#include "terrain/formats/ascii_grid.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "core/text_decoder.h"
#include "terrain/formats/point_fields.h"

namespace inspan {

namespace {

bool is_header_line(std::string_view line) {
  constexpr std::array kStarts = {
      "ncols",  "nrows", "xll",        "yll",  "cellsize", "dx",   "dy",
      "nodata", "north", "south",      "east", "west",     "rows", "cols",
      "null:",  "type",  "multiplier", "dsaa", "byteorder"};
  const std::string start = lower_case(trim(line).substr(0, 16));
  return start.empty() ||
         std::ranges::any_of(kStarts, [&](const char* word) { return start.starts_with(word); });
}

bool is_plain(std::string_view text) {
  static constexpr auto kIsPlain = [] {
    std::array<bool, 256> table{};
    for (const char letter : std::string_view("0123456789.,eE+- \t\r\n\x1A"))
      table[static_cast<unsigned char>(letter)] = true;
    return table;
  }();
  return std::ranges::all_of(text, [](unsigned char letter) { return kIsPlain[letter]; });
}

}  // namespace

bool is_ascii_grid(std::string_view head) {
  const std::string start = lower_case(trim(head).substr(0, 16));
  return std::ranges::any_of(std::array{"ncols", "nrows", "dsaa", "north:"},
                             [&](const char* word) { return start.starts_with(word); });
}

bool is_usgs_dem(std::string_view head) {
  constexpr std::size_t kCodes =
      150;  // The pattern of heights, and then the system of coordinates.
  if (head.size() < 200) return false;
  const std::string_view pattern = head.substr(kCodes, 6);
  const std::string_view system = head.substr(kCodes + 6, 6);
  return (pattern == "     1" || pattern == "     4") &&
         (system == " -9999" ||
          (system.starts_with("     ") && system[5] >= '0' && system[5] <= '3')) &&
         head.substr(0, 200).find_first_of("\r\n") == std::string_view::npos;
}

std::optional<std::string> mended_ascii_grid(std::string_view bytes) {
  TextDecoder decoder;
  std::string_view rest = decoder.decode(bytes);
  const bool is_decoded = rest.begin() != bytes.begin();
  std::string mended;
  std::string own_mark;
  std::size_t number = 1;
  for (std::string_view after = rest; !rest.empty(); rest = after, ++number) {
    const std::string line = lower_case(trim(take_line(after)));
    if (!is_header_line(line)) break;
    const std::string value = line.substr(line.find_last_of(" \t:") + 1);
    if (line.starts_with("multiplier") && parse_number<double>(value) != 1)
      fail(ErrorCode::unsupported_format,
           "it has a multiplier, which GDAL would ignore; export it without");
    if ((line.starts_with("null") || line.starts_with("nodata")) &&
        !parse_number<double>(replace_all(value, ',', '.'))) {
      own_mark = value;
    } else {
      mended.append(rest.begin(), after.begin());
    }
  }
  if (!is_decoded && own_mark.empty() && is_plain(rest)) return std::nullopt;

  std::vector<std::string_view> words;
  for (; !rest.empty(); ++number) {
    split_fields(take_line(rest), ' ', words);
    for (const std::string_view word : words) {
      const bool is_missing =
          lower_case(word) == own_mark ||
          (!is_plain(word) && !std::isfinite(number_in_field(word).value_or(0)));
      if (!is_missing && !is_plain(word))
        fail(ErrorCode::bad_input, "line {}: {} is not a number", number, quote(word));
      // The space also keeps GDAL from taking a first nan for a part of the header.
      mended.append(" ").append(is_missing ? "nan" : word);
    }
    mended += '\n';
  }
  return mended;
}

}  // namespace inspan
