#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/fail.h"

namespace inspan {

[[noreturn]] inline void fail_truncated(std::string_view format) {
  fail(ErrorCode::bad_input, "the {} file is truncated", format);
}

[[noreturn]] inline void fail_damaged(std::string_view format, std::string_view cause) {
  fail(ErrorCode::bad_input, "the {} file is damaged: {}", format, cause);
}

/// Reads a binary format at any offset. Reading past the end throws.
struct ByteReader {
  std::string_view bytes;
  std::string_view format;  ///< For messages.
  bool is_big_endian = false;

  [[nodiscard]] std::string_view slice(std::size_t offset, std::size_t size) const {
    if (offset > bytes.size() || size > bytes.size() - offset) fail_truncated(format);
    return bytes.substr(offset, size);
  }

  /// An unsigned number of one to four bytes.
  [[nodiscard]] std::uint32_t number(std::size_t offset, std::size_t size) const {
    const std::string_view digits = slice(offset, size);
    std::uint32_t value = 0;
    for (std::size_t at = 0; at < size; ++at) {
      value = value << 8U | static_cast<std::uint8_t>(digits[is_big_endian ? at : size - 1 - at]);
    }
    return value;
  }

  /// One of eight bytes.
  [[nodiscard]] std::uint64_t wide_number(std::size_t offset) const {
    const std::uint64_t first = number(offset, 4);
    const std::uint64_t second = number(offset + 4, 4);
    return is_big_endian ? first << 32U | second : second << 32U | first;
  }

  [[nodiscard]] float real(std::size_t offset) const {
    return std::bit_cast<float>(number(offset, 4));
  }
};

inline void append_little_endian(std::string& bytes, std::size_t value, std::size_t size) {
  for (std::size_t at = 0; at < size; ++at) bytes += static_cast<char>(value >> (8 * at));
}

inline void append_big_endian(std::string& bytes, std::size_t value, std::size_t size) {
  for (std::size_t at = size; at-- > 0;) bytes += static_cast<char>(value >> (8 * at));
}

}  // namespace inspan
