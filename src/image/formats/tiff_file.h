#pragma once

#include <tiffio.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "core/numbers.h"

namespace inspan {

/// Of a strip or a tile, unpacked.
constexpr std::size_t kLargestTiffBlock = 2048 * kMebibyte;

/// libtiff's handle on a file in memory. It keeps libtiff's complaints instead of printing them.
class TiffFile {
 public:
  /// For reading; the contents must outlive it.
  explicit TiffFile(std::string_view contents);
  /// For writing into `target`, or changing the file in it. It is complete once this is destroyed.
  explicit TiffFile(std::string* target);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() { TIFFClose(handle_); }

  [[nodiscard]] TIFF* handle() const { return handle_; }
  [[nodiscard]] std::string_view contents() const {
    return target_ != nullptr ? *target_ : source_;
  }

  /// A tag of one value, or its default.
  template <class Value>
  [[nodiscard]] Value tag(ttag_t which, Value otherwise = {}) const {
    TIFFGetFieldDefaulted(handle_, which, &otherwise);
    return otherwise;
  }

  /// Throws, with libtiff's complaint, unless the last call succeeded and lost no pixels.
  void require(bool succeeded) const;

 private:
  void open(const char* mode);

  std::string_view source_;
  std::string* target_ = nullptr;
  std::size_t position_ = 0;
  bool ran_out_ = false;
  bool lost_pixels_ = false;
  std::string complaint_;
  TIFF* handle_ = nullptr;
};

}  // namespace inspan
