#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "ops/operation.h"

// JSON as a tree. This header is slow to compile, so no other header includes it.

namespace inspan {

using Json = nlohmann::ordered_json;

constexpr std::size_t kDeepestJson = 64;

/// One line. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json);
/// For text from elsewhere. Errors begin with `name`.
Json parse_json_object(std::string_view text, std::string_view name);
/// Null for all but numbers, flags and text.
Json scalar_json(const Value& value);

template <class Items, class Describe>
Json list_of(const Items& items, const Describe& describe) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(describe(item));
  return list;
}

}  // namespace inspan
