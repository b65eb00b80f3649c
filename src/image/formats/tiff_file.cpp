#include "image/formats/tiff_file.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "core/numbers.h"
#include "core/text.h"
#include "io/byte_reader.h"

namespace inspan {
namespace {

constexpr tmsize_t kLargestAllocation = 2048 * kMebibyte;

std::string formatted(const char* format, va_list arguments) {
  std::array<char, 300> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  return text.data();
}

}  // namespace

TiffFile::TiffFile(std::string_view contents) : source_(contents) {
  open("rm");
}

TiffFile::TiffFile(std::string* target) : target_(target) {
  open(target->empty() ? "w" : "r+m");
}

void TiffFile::require(bool succeeded) const {
  if (succeeded && !lost_pixels_) return;
  if (ran_out_) fail_truncated("TIFF");
  fail_damaged("TIFF", complaint_.empty() ? "its pixels cannot be read" : complaint_);
}

void TiffFile::open(const char* mode) {
  static constexpr auto self = [](void* handle) -> TiffFile& {
    return *static_cast<TiffFile*>(handle);
  };
  const auto on_error = [](TIFF*, void* handle, const char*, const char* format,
                           va_list arguments) {
    self(handle).complaint_ = formatted(format, arguments);
    return 1;
  };
  // The JPEG and fax decoders make up what they cannot read, and only warn.
  const auto on_warning = [](TIFF*, void* handle, const char*, const char* format,
                             va_list arguments) {
    const std::string warning = formatted(format, arguments);
    if (lower_case(warning).find("premature e") != std::string::npos) {
      self(handle).complaint_ = warning;
      self(handle).lost_pixels_ = true;
    }
    return 1;
  };
  const auto read = [](thandle_t handle, void* to, tmsize_t size) {
    TiffFile& file = self(handle);
    const std::string_view rest =
        file.contents().substr(std::min(file.position_, file.contents().size()));
    const std::size_t count = rest.copy(static_cast<char*>(to), static_cast<std::size_t>(size));
    file.ran_out_ |= count < static_cast<std::size_t>(size);
    file.position_ += count;
    return static_cast<tmsize_t>(count);
  };
  const auto write = [](thandle_t handle, void* from, tmsize_t size) -> tmsize_t {
    TiffFile& file = self(handle);
    const auto count = static_cast<std::size_t>(size);
    if (file.target_ == nullptr) return -1;
    file.target_->resize(std::max(file.target_->size(), file.position_ + count));
    std::copy_n(static_cast<const char*>(from), count, file.target_->data() + file.position_);
    file.position_ += count;
    return size;
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    TiffFile& file = self(handle);
    if (whence == SEEK_CUR) offset += file.position_;
    if (whence == SEEK_END) offset += file.contents().size();
    return file.position_ = offset;
  };
  const auto size = [](thandle_t handle) -> toff_t { return self(handle).contents().size(); };

  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (options == nullptr) throw std::bad_alloc();
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kLargestAllocation);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  handle_ = TIFFClientOpenExt(
      "image", mode, this, read, write, seek, [](thandle_t) { return 0; }, size, nullptr, nullptr,
      options.get());
  if (handle_ == nullptr) require(false);
}

}  // namespace inspan
