#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace inspan {

/// Turns a file's bytes into text, a part at a time. A byte order mark is dropped, and what it
/// marks as UTF-16 becomes UTF-8, with U+FFFD for half a surrogate pair. All else passes as it is.
class TextDecoder {
 public:
  /// The first part must hold three bytes, unless it is the only one. The text lasts until the
  /// next call, and no longer than the bytes.
  std::string_view decode(std::string_view bytes);

  /// Of what has been decoded.
  [[nodiscard]] bool is_utf16() const { return converter_ != nullptr; }

 private:
  bool has_begun_ = false;
  std::shared_ptr<void> converter_;  // iconv's; null unless it is UTF-16.
  std::string unfinished_;           // The bytes of a character that the last part cut.
  std::string text_;
};

}  // namespace inspan
