#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "inspan/array.h"
#include "io/samples.h"

namespace inspan {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Reads versions 1 to 3, either byte order and either axis order.
/// With an `owner` that keeps the file alive, elements that need no change are not copied.
Array decode_npy(std::string_view file, const std::shared_ptr<const void>& owner = nullptr);
/// The same for a file whose header lies apart from its elements.
Array decode_npy(std::string_view header, std::string_view elements,
                 const std::shared_ptr<const void>& owner);

struct NpyHeader {
  SampleType type;
  Shape shape;
  bool is_column_major = false;
  std::size_t bytes = 0;  ///< Its own.

  /// Throws if the file does not begin with one.
  explicit NpyHeader(std::string_view file);
  /// Throws unless the elements are at least as many as it promises.
  void require_elements(std::string_view elements) const;
  /// As decode_npy does.
  [[nodiscard]] Array decode(std::string_view elements,
                             const std::shared_ptr<const void>& owner) const;
  /// Of the array that is read.
  [[nodiscard]] DType dtype() const { return type.dtype().value_or(DType::uint8); }
};

std::string encode_npy(const Array& array);
/// What comes before the array's own bytes in that file.
std::string npy_header(DType dtype, const Shape& shape);
std::string npy_header(SampleType type, const Shape& shape);

}  // namespace inspan
