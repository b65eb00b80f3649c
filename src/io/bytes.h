#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace inspan {

/// Bytes that do not change, and what keeps them. Without an owner, the maker does.
struct Bytes {
  Bytes() = default;
  Bytes(std::string_view bytes, std::shared_ptr<const void> keeper)
      : view(bytes), owner(std::move(keeper)) {}
  Bytes(std::string text) {
    auto held = std::make_shared<const std::string>(std::move(text));
    view = *held;
    owner = std::move(held);
  }
  Bytes(const char* text) : Bytes(std::string(text)) {}

  /// `part` lies within these.
  [[nodiscard]] Bytes slice(std::string_view part) const { return {part, owner}; }
  [[nodiscard]] std::string text() const { return std::string(view); }

  std::string_view view;
  std::shared_ptr<const void> owner;
};

/// One run of bytes, whose parts need not be copied together.
using Pieces = std::vector<Bytes>;

inline std::size_t size_of(const Pieces& pieces) {
  std::size_t size = 0;
  for (const Bytes& piece : pieces) size += piece.view.size();
  return size;
}

inline Bytes joined(const Pieces& pieces) {
  if (pieces.size() == 1) return pieces[0];
  std::string all;
  all.reserve(size_of(pieces));
  for (const Bytes& piece : pieces) all += piece.view;
  return all;
}

/// The body of a request or a response.
struct Content {
  std::string type = "application/json";
  Pieces pieces{};
};

}  // namespace inspan
