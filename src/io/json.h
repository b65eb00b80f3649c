#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>

namespace inspan {

/// Objects keep their order. To use a tree, include json_tree.h, which is slow to compile.
using Json = nlohmann::ordered_json;

constexpr std::size_t kDeepestJson = 64;
/// An object's members are found by a linear search.
constexpr std::size_t kMaxJsonMembers = 1000;

/// One line. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json);
/// The same for a string.
std::string json_string(std::string_view text);

/// For text from elsewhere. Errors begin with `name`.
Json parse_json(std::string_view text, std::string_view name,
                std::size_t max_members = kMaxJsonMembers);
Json parse_json_object(std::string_view text, std::string_view name);

/// What the library says of an error, without its number.
std::string json_error_cause(const std::exception& error);

}  // namespace inspan
