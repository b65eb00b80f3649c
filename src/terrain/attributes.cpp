#include "terrain/attributes.h"

#include <fmt/format.h>
#include <iconv.h>

#include <boost/locale/utf.hpp>
#include <set>

#include "core/text.h"

namespace inspan {

std::string text_of(const AttributeValue& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : "";
}

std::vector<Attribute> with_distinct_names(std::vector<Attribute> attributes,
                                           std::vector<std::string> reserved) {
  std::set<std::string> taken(reserved.begin(), reserved.end());
  for (const bool are_results : {true, false}) {
    for (Attribute& attribute : attributes) {
      if (attribute.is_result != are_results) continue;
      const std::string own = attribute.name;
      for (int count = 1; !taken.insert(lower_case(attribute.name)).second; ++count)
        attribute.name = fmt::format("{}_{}", own, count);
    }
  }
  return attributes;
}

std::string as_utf8(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  bool is_valid = true;
  for (const auto* next = bytes.begin(); is_valid && next != bytes.end();)
    is_valid = utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, bytes.end()));
  std::string given(bytes);
  if (is_valid) return given;
  std::string text(3 * given.size(), '\0');
  char* from = given.data();
  char* to = text.data();
  std::size_t left = given.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8//IGNORE", "CP1252");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return printable(bytes);
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return text;
}

}  // namespace inspan
