#include "remote/form.h"

#include <sys/random.h>

#include <algorithm>
#include <cstring>

#include "core/fail.h"
#include "core/numbers.h"
#include "core/text.h"
#include "io/npy.h"

namespace inspan {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr std::size_t kMaxHeaderBytes = 8192;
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

/// As browsers and curl write names.
constexpr std::pair<char, std::string_view> kEscapes[] = {
    {'"', "%22"}, {'\r', "%0D"}, {'\n', "%0A"}, {'\\', "%5C"}};

std::string escaped(std::string_view name) {
  std::string text;
  for (const char letter : name) {
    const auto* escape =
        std::ranges::find(kEscapes, letter, &std::pair<char, std::string_view>::first);
    escape == std::end(kEscapes) ? text += letter : text += escape->second;
  }
  return text;
}

std::string unescaped(std::string text) {
  for (const auto& [letter, code] : kEscapes) {
    for (std::size_t at = text.find(code); at != std::string::npos; at = text.find(code, at)) {
      text.replace(at, code.size(), 1, letter);
    }
  }
  return text;
}

/// memmem takes linear time on any input.
std::size_t find(std::string_view text, const std::string& wanted) {
  const void* found =
      text.empty() ? nullptr : memmem(text.data(), text.size(), wanted.data(), wanted.size());
  if (found == nullptr) malformed("it is truncated, or its boundary is wrong");
  return static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

/// Takes a part and its delimiter off `rest`, which begins at the end of a boundary.
FormPart take_part(std::string_view& rest, const std::string& delimiter, const Bytes& body) {
  const std::size_t end = rest.substr(0, kMaxHeaderBytes).find("\r\n\r\n");
  if (end == std::string_view::npos) malformed("a part's headers do not end");
  std::optional<std::string> name;
  std::optional<std::string> file_name;
  std::size_t length = SIZE_MAX;
  bool is_array = false;
  for (const std::string_view header : split(rest.substr(0, end), '\n')) {
    const std::string lower = lower_case(header);
    const std::string_view value = trim(std::string_view(lower).substr(lower.find(':') + 1));
    if (lower.starts_with("content-length:"))
      length = parse_number<std::size_t>(value).value_or(SIZE_MAX);
    if (lower.starts_with("content-type:")) is_array = value == kNpyType;
    if (!lower.starts_with("content-disposition:")) continue;
    name = header_option(header, "name");
    file_name = header_option(header, "filename");
  }
  if (!name) malformed("a part has no name");
  rest.remove_prefix(end + 4);
  if (length > rest.size() || !rest.substr(length).starts_with(delimiter))
    length = find(rest, delimiter);
  const Bytes content = body.slice(rest.substr(0, length));
  rest.remove_prefix(length + delimiter.size());
  FormPart part =
      is_array ? FormPart::of_npy(unescaped(*name), content) : FormPart{unescaped(*name), content};
  if (file_name) part.file_name = unescaped(*file_name);
  return part;
}

}  // namespace

FormPart FormPart::of_array(std::string name, const Array& array) {
  return {std::move(name),
          {as_text(array.bytes()), std::make_shared<const Array>(array)},
          "",
          inspan::npy_header(array.dtype(), array.shape())};
}

FormPart FormPart::of_npy(const std::string& name, const Bytes& file) {
  try {
    const NpyHeader header(file.view);
    header.require_elements(file.view.substr(header.bytes));
    return {name, file.slice(file.view.substr(header.bytes)), "",
            std::string(file.view.substr(0, header.bytes))};
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", quote(name), error.what());
  }
}

Array FormPart::array() const {
  return decode_npy(npy_header, content.view, content.owner);
}

Form parse_form(std::string_view content_type, const Bytes& body) {
  const std::string boundary = header_option(content_type, "boundary").value_or("");
  if (boundary.empty()) malformed("its Content-Type names no boundary");
  const std::string first = "--" + boundary;
  const std::string delimiter = std::string(kNewline) + first;
  std::string_view rest = body.view;
  rest.remove_prefix(rest.starts_with(first) ? first.size()
                                             : find(rest, delimiter) + delimiter.size());

  Form form;
  while (!rest.starts_with("--")) {
    if (form.size() == kMaxFormParts) {
      fail(ErrorCode::too_large, "the form has more than {} parts", kMaxFormParts);
    }
    form.push_back(take_part(rest, delimiter, body));
  }
  return form;
}

Content encode_form(const Form& form) {
  const std::string boundary = random_hex(32);
  Content content{fmt::format("{}; boundary={}", kFormType, boundary)};
  std::size_t written = 0;
  for (const FormPart& part : form) {
    std::string head = fmt::format("{}--{}\r\nContent-Disposition: form-data; name=\"{}\"",
                                   written == 0 ? "" : kNewline, boundary, escaped(part.name));
    if (part.file_name) head += fmt::format("; filename=\"{}\"", escaped(*part.file_name));
    if (part.is_array()) head += fmt::format("\r\nContent-Type: {}", kNpyType);
    head += "\r\nContent-Length: ";
    const std::string rest = fmt::format("{}\r\n\r\n{}", size_of(part.pieces()), part.npy_header);
    const std::size_t start = written + head.size() + rest.size();
    if (part.file_name) head.append(round_up(start, kAlignment) - start, ' ');
    head += rest;
    written += head.size() + part.content.view.size();
    content.pieces.insert(content.pieces.end(), {std::move(head), part.content});
  }
  content.pieces.emplace_back(fmt::format("{}--{}--\r\n", written == 0 ? "" : kNewline, boundary));
  return content;
}

const FormPart* find_part(const Form& form, std::string_view name) {
  const auto found = std::ranges::find(form, name, &FormPart::name);
  return found == form.end() ? nullptr : &*found;
}

std::string random_hex(std::size_t digits) {
  std::string text(digits, '\0');
  if (getrandom(text.data(), digits, 0) != std::ssize(text)) {
    fail(ErrorCode::io_failure, "the system gives no random numbers");
  }
  for (char& digit : text) digit = "0123456789abcdef"[static_cast<unsigned char>(digit) % 16];
  return text;
}

}  // namespace inspan
