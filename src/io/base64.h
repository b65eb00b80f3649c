#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace inspan {

// RFC 4648's standard alphabet.

void append_base64(std::string& text, std::string_view bytes);

/// Nothing if it is not base64. The padding may be absent.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace inspan
