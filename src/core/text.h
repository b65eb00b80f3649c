#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inspan {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, char from, char to);
/// The trimmed parts between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// Takes the first line off the text. It may end in LF, CR LF or CR.
std::string_view take_line(std::string_view& text);

/// With escapes for whatever could steer a terminal or reorder a line: control characters, marks of
/// direction, and bytes that are not UTF-8. Those in `kept` stay.
std::string printable(std::string_view text, std::string_view kept = {});
/// The same within JSON, whose strings then mean what they did.
std::string printable_json(std::string json);
/// Whether it begins with a scheme and ://.
bool is_url(std::string_view text);
/// A URL in the text loses its user and password, and its query, which may hold a key.
std::string without_secrets(std::string_view text);
/// A user's text for a message: printable, without secrets, cut to a line and in quotes.
std::string quote(std::string_view text);

/// The number that the whole text spells, in any locale.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const char* first = text.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
  const auto [end, error] = std::from_chars(first, first + text.size(), value);
  if (error != std::errc() || end != first + text.size()) return std::nullopt;
  return value;
}

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The value of an environment variable, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

}  // namespace inspan
