#include "io/base64.h"

#include <openssl/evp.h>

#include <algorithm>

namespace inspan {

namespace {

constexpr std::size_t kGroupsAtOnce = std::size_t{1} << 20;  // OpenSSL counts in an int.

const unsigned char* as_unsigned(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.begin());
}

}  // namespace

void append_base64(std::string& text, std::string_view bytes) {
  std::size_t end = text.size();
  text.resize(end + (bytes.size() + 2) / 3 * 4);  // OpenSSL's final NUL falls on the string's own.
  for (std::size_t at = 0; at < bytes.size(); at += 3 * kGroupsAtOnce) {
    const std::string_view part = bytes.substr(at, 3 * kGroupsAtOnce);
    end +=
        static_cast<std::size_t>(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(&text[end]),
                                                 as_unsigned(part), static_cast<int>(part.size())));
  }
}

std::optional<std::string> from_base64(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('=') + 1);
  // OpenSSL would read an inner = as zero bits, and pass over spaces at the ends of each part.
  if (text.size() % 4 == 1 || std::ranges::any_of(text, [](char letter) {
        return letter == '=' || letter <= ' ' || letter == '-';
      }))
    return std::nullopt;
  std::string bytes((text.size() + 3) / 4 * 3, '\0');
  for (std::size_t at = 0; at < text.size(); at += 4 * kGroupsAtOnce) {
    std::string part(text.substr(at, 4 * kGroupsAtOnce));
    part.resize((part.size() + 3) / 4 * 4, '=');
    if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(&bytes[at / 4 * 3]), as_unsigned(part),
                        static_cast<int>(part.size())) < 0)
      return std::nullopt;
  }
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

}  // namespace inspan
