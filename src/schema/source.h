#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "inspan/array.h"
#include "io/bytes.h"

namespace inspan {

/// The files that belong to another, by their endings, such as ".prj".
using Sidecars = std::map<std::string, Bytes, std::less<>>;

/// An input as a front end was given it, before its kind of data has read it.
struct Source {
  std::string name;  ///< Of the input or parameter.
  std::variant<std::filesystem::path, Bytes, Array> contents;
  /// Of bytes that came as a file; it may be empty. Only ever a label, never a path. Nothing for
  /// bytes that were typed.
  std::optional<std::string> file_name{};
  /// Of one of the arrays that have names of the caller's choosing.
  std::optional<std::string> key{};
  Sidecars sidecars{};  ///< Of bytes.

  /// Each is null unless the contents are of that form.
  [[nodiscard]] const std::filesystem::path* path() const {
    return std::get_if<std::filesystem::path>(&contents);
  }
  [[nodiscard]] const Array* array() const { return std::get_if<Array>(&contents); }
  /// For a source that is no path. Throws if it is an array.
  [[nodiscard]] const Bytes& bytes() const;
  /// How a message names the bytes: "image 'photo.jpg'".
  [[nodiscard]] std::string label() const;
};

}  // namespace inspan
