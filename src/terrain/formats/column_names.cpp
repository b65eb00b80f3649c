#include "terrain/formats/column_names.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <vector>

#include "core/text.h"
#include "terrain/units.h"

namespace inspan {

namespace {

// For each role, the better names first.
constexpr std::array<std::string_view, 4> kNames = {
    "x easting eastings east rechtswert e lon long lng longitude xlon xlong longitud länge",
    "y northing northings north hochwert n lat latitude xlat ylat latitud breite",
    "z elevation elev height altitude alt höhe hoehe h depth tiefe level value",
    "w weight weights wt"};
constexpr std::string_view kAngles =
    "lon long lng longitude longitud länge lat latitude latitud breite xlon xlong xlat ylat deg "
    "degrees dd";
constexpr std::string_view kFillers =
    "grid point coord coords coordinate coor crd pos position utm decimal gps dd deg degrees wgs "
    "in";
constexpr std::string_view kLabels =
    "id fid objectid oid gid pid no nr num number index idx name station label code row unnamed";

bool is_among(std::string_view list, std::string_view word) {
  return std::ranges::count(split(list, ' '), word) > 0;
}

/// "decimalLatitude", "Y_UTM" and "ycoord" have two each.
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words(1);
  unsigned char before = 0;
  for (const unsigned char letter :
       std::span(reinterpret_cast<const unsigned char*>(name.begin()), name.size())) {
    const bool is_letter = std::isalpha(letter) != 0 || letter >= 0x80;
    if (!is_letter || (std::isupper(letter) != 0 && std::islower(before) != 0))
      words.emplace_back();
    if (is_letter) words.back() += static_cast<char>(std::tolower(letter));
    before = letter;
  }
  std::erase(words, "");
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string word = words[at];
    for (const std::string_view filler : split(kFillers, ' ')) {
      if (filler == "in" || word.size() <= filler.size() ||
          !(word.starts_with(filler) || word.ends_with(filler)))
        continue;
      const std::string rest =
          word.substr(word.starts_with(filler) ? filler.size() : 0, word.size() - filler.size());
      if (std::ranges::any_of(kNames, [&](std::string_view list) { return is_among(list, rest); }))
        words[at] = rest;
    }
  }
  return words;
}

/// 0 if the name means just that, 1 if it also says more, as "z_error" does; else 2.
int remoteness(std::string_view name, std::string_view wanted) {
  std::vector<std::string> words = words_of_name(name.substr(0, name.find_first_of("([")));
  std::erase_if(words, [&](const std::string& word) {
    return is_among(kFillers, word) || metres_in(word) > 0;
  });
  if (words.empty()) return 2;
  if (words[0] == wanted) return words.size() == 1 ? 0 : 1;
  const bool is_telling =
      wanted.size() > 2 || std::string_view("xyz").find(wanted) != std::string_view::npos;
  return is_telling && std::ranges::count(words, wanted) > 0 ? 1 : 2;
}

bool has_word_among(std::string_view list, std::string_view name) {
  return std::ranges::any_of(words_of_name(name),
                             [&](const std::string& word) { return is_among(list, word); });
}

}  // namespace

std::optional<std::size_t> column_for(std::size_t role, std::span<const std::string_view> header) {
  for (const int allowed : {0, 1}) {
    for (const std::string_view wanted : split(kNames.at(role), ' ')) {
      const auto fits = [&](std::string_view name) { return remoteness(name, wanted) == allowed; };
      const auto count = std::ranges::count_if(header, fits);
      if (count > 1) return std::nullopt;
      if (count == 1)
        return static_cast<std::size_t>(std::ranges::find_if(header, fits) - header.begin());
    }
  }
  return std::nullopt;
}

bool names_angle(std::string_view name) {
  return has_word_among(kAngles, name) || name.find("°") != std::string_view::npos;
}

bool names_depth(std::string_view name) {
  return has_word_among("depth depths tiefe profondeur profundidad", name);
}

bool names_label(std::string_view name) {
  // ArcGIS exports a raster's values as grid_code.
  return (has_word_among(kLabels, name) && lower_case(name) != "grid_code") || name == "#" ||
         lower_case(name) == "point";
}

double unit_in_name(std::string_view name) {
  if (lower_case(name).find("survey f") != std::string::npos) return metres_in("ftus");
  // A unit may be run into the name, as in ELEVFT.
  if (const std::string lower = lower_case(name);
      lower.ends_with("ft") &&
      column_for(2, std::array{std::string_view(lower).substr(0, lower.size() - 2)}) &&
      lower.find("us") == std::string::npos)
    return metres_in("ft");
  for (const std::string& word : words_of_name(name)) {
    if (metres_in(word) > 0) return metres_in(word);
  }
  return 0;
}

}  // namespace inspan
