#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspan/array.h"
#include "io/bytes.h"

// multipart/form-data (RFC 7578), in which calls travel and jobs are stored.

namespace inspan {

constexpr std::string_view kNpyType = "application/x-npy";
constexpr std::string_view kFormType = "multipart/form-data";
constexpr std::size_t kMaxFormParts = 100'000;
/// A field that is this and then an id stands for what the server keeps under that id.
constexpr std::string_view kHandlePrefix = "array:";

struct FormPart {
  std::string name;
  Bytes content{};
  /// Only ever a label, never a path. Nothing for a field.
  std::optional<std::string> file_name{};
  /// Of a part of the type kNpyType, whose content is then only the elements. Such a part is taken
  /// as an array in memory is, not as a file.
  std::string npy_header{};

  /// Shares the elements.
  static FormPart of_array(std::string name, const Array& array);
  /// Throws unless it is a whole .npy file.
  static FormPart of_npy(const std::string& name, const Bytes& file);

  [[nodiscard]] bool is_array() const { return !npy_header.empty(); }
  [[nodiscard]] Array array() const;
  /// As a file would hold it.
  [[nodiscard]] Pieces pieces() const { return {npy_header, content}; }
};

using Form = std::vector<FormPart>;

/// The parts share the body.
Form parse_form(std::string_view content_type, const Bytes& body);

/// Each part states its length, so that a reader need not search it; elements begin at a multiple
/// of 64 bytes, so that they need no copy.
Content encode_form(const Form& form);

/// Null if there is none.
const FormPart* find_part(const Form& form, std::string_view name);

/// From the system's secure generator.
std::string random_hex(std::size_t digits);

}  // namespace inspan
