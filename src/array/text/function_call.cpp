#include <algorithm>
#include <unordered_map>

#include "array/language/build.h"
#include "array/text/function_registry.h"
#include "core/text.h"

namespace inspan::lazy {
namespace {

Argument default_from(std::string_view text) {
  if (text == "None") return {};
  if (text == "True" || text == "False") return Expr(text == "True");
  if (const auto number = parse_number<std::int64_t>(text)) return Expr(*number);
  return std::string(text.substr(1, text.size() - 2));
}

std::string signature_of(const Function& function) {
  std::vector<std::string> parts;
  parts.reserve(function.parameters.size());
  for (const auto& [name, fallback] : function.parameters) {
    parts.push_back(fmt::format("{}{}{}", name, fallback.empty() ? "" : "=", fallback));
  }
  return fmt::format("{}({})", function.name, join(parts, ", "));
}

}  // namespace

Argument Function::call(std::vector<Argument> positional,
                        std::vector<std::pair<std::string_view, Argument>> named) const {
  if (positional.size() > parameters.size()) {
    refuse("{} cannot take {} arguments", signature_of(*this), positional.size());
  }
  for (std::size_t at = positional.size(); at < parameters.size(); ++at) {
    const auto given =
        std::ranges::find(named, parameters[at].name, [](const auto& one) { return one.first; });
    if (given != named.end()) {
      positional.push_back(std::move(given->second));
      named.erase(given);
    } else if (parameters[at].default_text.empty()) {
      refuse("{} needs {}", signature_of(*this), quote(parameters[at].name));
    } else {
      positional.push_back(default_from(parameters[at].default_text));
    }
  }
  if (!named.empty()) refuse("{} has no place for {}", signature_of(*this), quote(named[0].first));
  return body({*this, positional});
}

const Function* find_function(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Function*> all;
    for (const Function& function : function_registry()) all[function.name] = &function;
    return all;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace inspan::lazy
