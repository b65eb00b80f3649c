// Numbers that a command was given as text.

#include "cli/commands.h"

namespace inspan {

std::size_t whole_number(const char* name, std::string_view text, double min, double max) {
  const Parameter parameter{
      .name = name, .kind = Parameter::Kind::integer, .help = {}, .min = min, .max = max};
  return static_cast<std::size_t>(std::get<std::int64_t>(parameter.parse(text)));
}

double real_number(const char* name, std::string_view text, double min, double max) {
  const Parameter parameter{
      .name = name, .kind = Parameter::Kind::real, .help = {}, .min = min, .max = max};
  return std::get<double>(parameter.parse(text));
}

}  // namespace inspan
