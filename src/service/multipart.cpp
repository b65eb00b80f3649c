#include "service/multipart.h"

#include <cstring>
#include <optional>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr std::size_t kMostParts = 256;
constexpr std::size_t kMostHeaderBytes = 8192;
constexpr std::string_view kNewline = "\r\n";

[[noreturn]] void malformed(std::string_view cause) {
  fail(ErrorCode::invalid_argument, "the multipart form is malformed: {}", cause);
}

/// The value of `key` in a header such as: form-data; name="image"
std::optional<std::string> header_option(std::string_view header, std::string_view key) {
  for (std::size_t at = header.find(';'); at != std::string_view::npos; at = header.find(';', at)) {
    const std::size_t equals = header.find('=', at);
    if (equals == std::string_view::npos) break;
    const std::string name = lower_case(trim(header.substr(at + 1, equals - at - 1)));
    at = equals + 1;
    std::string value;
    if (header.substr(at).starts_with('"')) {
      for (++at; at < header.size() && header[at] != '"'; ++at) {
        if (header.substr(at).starts_with("\\\"")) ++at;
        value += header[at];
      }
    } else {
      value = trim(header.substr(at, header.find(';', at) - at));
    }
    if (name == key) return value;
  }
  return std::nullopt;
}

/// `text` runs from the end of a boundary to the start of the next.
FormPart parse_part(std::string_view text) {
  const std::size_t end = text.substr(0, kMostHeaderBytes).find("\r\n\r\n");
  if (end == std::string_view::npos) malformed("a part's headers do not end");
  for (const std::string_view header : split(text.substr(0, end), '\n')) {
    if (!lower_case(header).starts_with("content-disposition:")) continue;
    if (auto name = header_option(header, "name")) {
      return {std::move(*name), header_option(header, "filename").value_or(""),
              text.substr(end + 4)};
    }
  }
  malformed("a part has no name");
}

/// memmem takes linear time on any input.
std::size_t find(std::string_view text, const std::string& wanted) {
  const void* found = memmem(text.data(), text.size(), wanted.data(), wanted.size());
  if (found == nullptr) malformed("it is truncated, or its boundary is wrong");
  return static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

}  // namespace

std::vector<FormPart> parse_form(std::string_view content_type, std::string_view body) {
  const std::string boundary = header_option(content_type, "boundary").value_or("");
  if (boundary.empty()) malformed("its Content-Type names no boundary");
  const std::string first = "--" + boundary;
  const std::string delimiter = std::string(kNewline) + first;
  body.remove_prefix(body.starts_with(first) ? first.size()
                                             : find(body, delimiter) + delimiter.size());

  std::vector<FormPart> parts;
  while (!body.starts_with("--")) {
    if (parts.size() == kMostParts) {
      fail(ErrorCode::too_large, "the form has more than {} parts", kMostParts);
    }
    const std::size_t end = find(body, delimiter);
    parts.push_back(parse_part(body.substr(0, end)));
    body.remove_prefix(end + delimiter.size());
  }
  return parts;
}

}  // namespace inspan
