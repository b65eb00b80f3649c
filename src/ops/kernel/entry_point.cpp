#include "ops/kernel/entry_point.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <span>

namespace inspan {
namespace {

using Words = std::vector<std::string_view>;

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// The end of what is passed over at `at`, or `at` itself.
std::size_t end_of_aside(std::string_view source, std::size_t at) {
  const auto after = [&](std::string_view closing, std::size_t from) {
    const std::size_t found = source.find(closing, from);
    return found == std::string_view::npos ? source.size() : found + closing.size();
  };
  const std::string_view rest = source.substr(at);
  if (rest.starts_with("/*")) return after("*/", at + 2);
  if (rest.starts_with("//") || rest.starts_with('#')) {
    do {
      at = after("\n", at);
    } while (at < source.size() && source.substr(0, at).ends_with("\\\n"));
    return at;
  }
  if (rest[0] == '"' || rest[0] == '\'') {
    for (++at; at < source.size() && source[at] != rest[0] && source[at] != '\n'; ++at) {
      at += source[at] == '\\' ? 1U : 0U;
    }
    return at + 1;
  }
  return at + (std::isspace(static_cast<unsigned char>(rest[0])) != 0 ? 1 : 0);
}

Words words_of(std::string_view source) {
  Words words;
  for (std::size_t at = 0; at < source.size();) {
    std::size_t end = end_of_aside(source, at);
    if (end == at) {
      ++end;
      while (end < source.size() && is_word_letter(source[at]) && is_word_letter(source[end]))
        ++end;
      words.push_back(source.substr(at, end - at));
    }
    at = end;
  }
  return words;
}

/// The place of the bracket that closes the one at `open`.
std::size_t closing(const Words& words, std::size_t open) {
  int depth = 0;
  for (; open < words.size(); ++open) {
    depth += words[open] == "(" ? 1 : (words[open] == ")" ? -1 : 0);
    if (depth == 0) break;
  }
  return open;
}

EntryPoint::Parameter parameter_of(std::span<const std::string_view> words) {
  // clang-format off
  static const std::map<std::string_view, DType> kTypes = {
      {"bool", DType::uint8}, {"char", DType::uint8}, {"uchar", DType::uint8}, {"u8", DType::uint8},
      {"uint8_t", DType::uint8}, {"int", DType::int32}, {"uint", DType::int32}, {"i32", DType::int32},
      {"u32", DType::int32}, {"int32_t", DType::int32}, {"uint32_t", DType::int32},
      {"long", DType::int64}, {"ulong", DType::int64}, {"i64", DType::int64}, {"u64", DType::int64},
      {"int64_t", DType::int64}, {"uint64_t", DType::int64}, {"size_t", DType::int64},
      {"float", DType::float32}, {"double", DType::float64}};
  // clang-format on
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  EntryPoint::Parameter parameter{.name = {}, .is_pointer = has("*") || has("[")};
  for (const std::string_view word : words) {
    if (word == "[") break;
    parameter.name = word;
    const auto type = kTypes.find(word);
    if (type != kTypes.end() && !parameter.dtype) parameter.dtype = type->second;
  }
  if (has("short")) {
    parameter.dtype.reset();
  } else if (!parameter.dtype && has("unsigned")) {
    parameter.dtype = DType::int32;
  }
  return parameter;
}

std::string language_of(std::string_view keyword) {
  if (keyword == "__kernel" || keyword == "kernel") return "opencl";
  return keyword == "KERNEL" ? "portable" : (keyword == "__global__" ? "cuda" : "");
}

}  // namespace

std::vector<EntryPoint> entry_points_in(std::string_view source) {
  constexpr std::size_t kMaxEntries = 1000;
  const Words words = words_of(source);
  std::vector<EntryPoint> entries;
  for (std::size_t at = 0; at < words.size() && entries.size() < kMaxEntries; ++at) {
    EntryPoint entry{.name = {}, .language = language_of(words[at])};
    if (entry.language.empty()) continue;
    entry.keyword = static_cast<std::size_t>(words[at].data() - source.data());
    const bool may_be_a_name = words[at] == "kernel";  // As in an expression, or in CUDA C.
    if (may_be_a_name &&
        (at + 1 == words.size() || (words[at + 1] != "void" && words[at + 1] != "__attribute__")))
      continue;
    while (++at < words.size() && words[at] != "(") {
      if (words[at] == "__attribute__" || words[at] == "__launch_bounds__")
        at = closing(words, at + 1);
    }
    const std::size_t end = closing(words, at);
    if (end + 1 >= words.size()) break;
    entry.name = words[at - 1];
    for (std::size_t first = ++at; at <= end; ++at) {
      if (at < end && words[at] != ",") continue;
      if (at > first)
        entry.parameters.push_back(parameter_of(std::span(words).subspan(first, at - first)));
      first = at + 1;
    }
    if (words[at] == ";") continue;  // Only declared.
    entry.line +=
        static_cast<std::size_t>(std::ranges::count(source.substr(0, entry.keyword), '\n'));
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace inspan
