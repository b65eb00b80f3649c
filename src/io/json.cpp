#include "io/json.h"

#include <vector>

#include "core/fail.h"
#include "core/text.h"
#include "io/json_tree.h"

namespace inspan {
namespace {

void require_modest_tree(std::string_view text, std::string_view name, std::size_t max_members) {
  std::vector<std::size_t> members;  // At each level that is open.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1U : 0U;
    } else if (letter == '{' || letter == '[') {
      members.push_back(0);
    } else if ((letter == '}' || letter == ']') && !members.empty()) {
      members.pop_back();
    } else if (letter == ':' && !members.empty() && ++members.back() > max_members) {
      fail(ErrorCode::too_large, "{} has an object of more than {} members", name, max_members);
    }
    if (members.size() > kDeepestJson) {
      fail(ErrorCode::too_large, "{} is nested more than {} deep", name, kDeepestJson);
    }
  }
}

}  // namespace

std::string dump(const Json& json) {
  return printable_json(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string json_string(std::string_view text) {
  return dump(text);
}

Json parse_json(std::string_view text, std::string_view name, std::size_t max_members) {
  require_modest_tree(text, name, max_members);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    fail(ErrorCode::bad_input, "{} is not JSON: {}", name, json_error_cause(error));
  }
}

Json parse_json_object(std::string_view text, std::string_view name) {
  Json json = parse_json(text, name);
  if (!json.is_object()) fail(ErrorCode::bad_input, "{} must be a JSON object", name);
  return json;
}

std::string json_error_cause(const std::exception& error) {
  const std::string_view cause = error.what();
  return std::string(cause.substr(cause.find(']') + 2, 200));
}

}  // namespace inspan
