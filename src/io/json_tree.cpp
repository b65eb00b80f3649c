#include "io/json_tree.h"

#include <vector>

#include "core/fail.h"

namespace inspan {
namespace {

/// An object's members are found by a linear search.
constexpr std::size_t kMostMembers = 1000;

void require_modest_tree(std::string_view text, std::string_view name) {
  std::vector<std::size_t> members;  // At each level that is open.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1U : 0U;
    } else if (letter == '{' || letter == '[') {
      members.push_back(0);
    } else if ((letter == '}' || letter == ']') && !members.empty()) {
      members.pop_back();
    } else if (letter == ':' && !members.empty() && ++members.back() > kMostMembers) {
      fail(ErrorCode::too_large, "{} has an object of more than {} members", name, kMostMembers);
    }
    if (members.size() > kDeepestJson) {
      fail(ErrorCode::too_large, "{} is nested more than {} deep", name, kDeepestJson);
    }
  }
}

}  // namespace

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json parse_json_object(std::string_view text, std::string_view name) {
  require_modest_tree(text, name);
  Json json;
  try {
    json = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    fail(ErrorCode::bad_input, "{} is not JSON: {}", name, cause.substr(cause.find(']') + 2, 200));
  }
  if (!json.is_object()) fail(ErrorCode::bad_input, "{} must be a JSON object", name);
  return json;
}

Json scalar_json(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> Json {
        if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
          return held;
        } else {
          return nullptr;
        }
      },
      value);
}

}  // namespace inspan
