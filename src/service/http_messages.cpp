// The parts of http.h that need no network.

#include <algorithm>
#include <charconv>

#include "core/text.h"
#include "report/json.h"
#include "service/http.h"

namespace inspan {
namespace {

unsigned status_for(ErrorCode code) {
  switch (code) {
    case ErrorCode::unauthorized:
      return 401;
    case ErrorCode::forbidden:
      return 403;
    case ErrorCode::not_found:
      return 404;
    case ErrorCode::deadline_exceeded:
      return 408;
    case ErrorCode::conflict:
      return 409;
    case ErrorCode::too_large:
      return 413;
    case ErrorCode::unsupported_format:
      return 415;
    case ErrorCode::busy:
      return 429;
    case ErrorCode::out_of_memory:
    case ErrorCode::cancelled:
      return 503;
    case ErrorCode::io_failure:
      return 507;
    default:
      return is_callers_fault(code) ? 400 : 500;
  }
}

}  // namespace

HttpResponse error_response(const Error& error, unsigned status) {
  HttpResponse response =
      json_response(error_json(error), status != 0 ? status : status_for(error.code()));
  if (error.code() == ErrorCode::busy) response.headers = {{"Retry-After", "1"}};
  if (error.code() == ErrorCode::unauthorized) response.headers = {{"WWW-Authenticate", "Bearer"}};
  return response;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 2);
    std::uint8_t code = 0;
    const bool is_escape =
        text[at] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), code, 16).ptr == digits.end();
    decoded += is_escape ? static_cast<char>(code) : text[at];
    at += is_escape ? 2 : 0;
  }
  return decoded;
}

std::string_view HttpRequest::header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &HttpHeaders::value_type::first);
  return found == headers.end() ? std::string_view() : found->second;
}

std::optional<std::string> HttpRequest::argument(std::string_view name) const {
  for (const std::string_view pair : split(query, '&')) {
    const std::size_t equals = pair.find('=');
    if (pair.substr(0, equals) == name)
      return equals == std::string_view::npos ? "" : percent_decoded(pair.substr(equals + 1));
  }
  return std::nullopt;
}

}  // namespace inspan
