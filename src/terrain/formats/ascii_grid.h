#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace inspan {

/// ESRI's, GRASS's or Surfer's. `head` is decoded text.
bool is_ascii_grid(std::string_view head);
/// The USGS's own format, which is text without lines.
bool is_usgs_dem(std::string_view head);

/// GDAL reads a word among the heights as 0, and knows no byte order mark. This gives the file with
/// nan for each word that means no data, or nothing if GDAL reads it rightly as it is. Throws at
/// any other word.
std::optional<std::string> mended_ascii_grid(std::string_view bytes);

}  // namespace inspan
