#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "core/memory/buffer.h"
#include "image/formats/codecs.h"
#include "image/pixels.h"
#include "io/byte_reader.h"

namespace inspan {
namespace {

constexpr std::size_t kFileHeaderBytes = 14;
constexpr std::size_t kCoreHeaderBytes = 12;
constexpr std::size_t kInfoHeaderBytes = 40;
constexpr unsigned kPlain = 0;
constexpr unsigned kRuns8 = 1;
constexpr unsigned kRuns4 = 2;
constexpr unsigned kMasks = 3;
constexpr unsigned kMasksWithAlpha = 6;

std::size_t padded_row_bytes(std::size_t width, std::size_t bits) {
  return round_up(width * bits, 32) / 8;
}

class BmpReader {
 public:
  explicit BmpReader(std::string_view file)
      : file_{file, "BMP"},
        pixels_at_(file_.number(10, 4)),
        header_bytes_(file_.number(kFileHeaderBytes, 4)) {
    const bool is_core = header_bytes_ == kCoreHeaderBytes;
    if (!is_core && (header_bytes_ < kInfoHeaderBytes || header_bytes_ > 124)) {
      fail(ErrorCode::unsupported_format, "a BMP header of {} bytes is unknown", header_bytes_);
    }
    const std::int64_t height =
        static_cast<std::int32_t>(is_core ? file_.number(20, 2) : file_.number(22, 4));
    is_top_down_ = height < 0;
    size_ = {file_.number(18, is_core ? 2 : 4), static_cast<std::size_t>(std::abs(height))};
    check_image_size(size_.width, size_.height);
    bits_ = file_.number(is_core ? 24 : 28, 2);
    coding_ = is_core ? kPlain : file_.number(30, 4);
  }

  Array read(Job& job) {
    const bool has_masks = coding_ == kMasks || coding_ == kMasksWithAlpha;
    if ((coding_ == kRuns8 && bits_ == 8) || (coding_ == kRuns4 && bits_ == 4)) {
      return coloured(run_indices());
    }
    if (coding_ == kPlain && bits_ <= 8 && std::has_single_bit(bits_)) {
      return coloured(plain_indices());
    }
    if ((coding_ == kPlain || has_masks) && (bits_ == 16 || bits_ == 24 || bits_ == 32)) {
      return direct(has_masks, job);
    }
    fail(ErrorCode::unsupported_format, "a BMP of {} bits with compression {} cannot be read",
         bits_, coding_);
  }

 private:
  [[nodiscard]] std::size_t image_row(std::size_t stored) const {
    return is_top_down_ ? stored : size_.height - 1 - stored;
  }

  /// Checks that all rows are there. The last may lack its padding.
  [[nodiscard]] ByteReader rows() const {
    const std::size_t bytes = padded_row_bytes(size_.width, bits_) * (size_.height - 1) +
                              ceil_div(size_.width * bits_, 8);
    return {file_.slice(pixels_at_, bytes), file_.format};
  }

  [[nodiscard]] std::uint8_t index_in(std::uint32_t byte, std::size_t position) const {
    return static_cast<std::uint8_t>(byte >> (8 - bits_ - position * bits_ % 8) &
                                     ((1U << bits_) - 1));
  }

  [[nodiscard]] Buffer<std::uint8_t> plain_indices() const {
    const ByteReader stored = rows();
    Buffer<std::uint8_t> indices(size_.pixels());
    for (std::size_t y = 0; y < size_.height; ++y) {
      const std::size_t start = y * padded_row_bytes(size_.width, bits_);
      for (std::size_t x = 0; x < size_.width; ++x) {
        indices[image_row(y) * size_.width + x] =
            index_in(stored.number(start + x * bits_ / 8, 1), x);
      }
    }
    return indices;
  }

  [[nodiscard]] Buffer<std::uint8_t> run_indices() const {
    Buffer<std::uint8_t> indices(size_.pixels(), 0);
    std::size_t x = 0;
    std::size_t y = 0;
    const auto put = [&](std::uint32_t byte, std::size_t position) {
      if (x < size_.width) indices[image_row(y) * size_.width + x] = index_in(byte, position);
      ++x;
    };
    for (std::size_t at = pixels_at_; y < size_.height;) {
      const std::size_t count = file_.number(at, 1);
      const std::uint32_t code = file_.number(at + 1, 1);
      at += 2;
      if (count > 0) {
        for (std::size_t position = 0; position < count; ++position) put(code, position);
      } else if (code == 0) {  // End of row.
        x = 0;
        ++y;
      } else if (code == 1) {  // End of image.
        break;
      } else if (code == 2) {  // Skip.
        x += file_.number(at, 1);
        y += file_.number(at + 1, 1);
        at += 2;
      } else {  // This many literal pixels.
        for (std::size_t position = 0; position < code; ++position) {
          put(file_.number(at + position * bits_ / 8, 1), position);
        }
        at += round_up(code * bits_, 16) / 8;
      }
    }
    return indices;
  }

  [[nodiscard]] Array coloured(const Buffer<std::uint8_t>& indices) const {
    const std::size_t entry_bytes = header_bytes_ == kCoreHeaderBytes ? 3 : 4;
    const std::size_t first = kFileHeaderBytes + header_bytes_;
    if (pixels_at_ < first + entry_bytes) fail_damaged("BMP", "it has no palette");
    std::array<std::uint32_t, 256> palette{};
    ImageSize size = size_;
    for (std::size_t entry = 0;
         entry < std::min(std::size_t{1} << bits_, (pixels_at_ - first) / entry_bytes); ++entry) {
      palette[entry] = file_.number(first + entry * entry_bytes, 3);
      if (palette[entry] != (palette[entry] & 0xFFU) * 0x010101U) size.channels = 3;
    }
    Buffer<std::uint8_t> samples(size.pixels() * size.channels);
    for (std::size_t pixel = 0; pixel < size.pixels(); ++pixel) {
      std::uint32_t colour = palette[indices[pixel]];
      for (std::size_t at = size.channels; at-- > 0; colour >>= 8U) {
        samples[pixel * size.channels + at] = static_cast<std::uint8_t>(colour);
      }
    }
    return std::move(samples).into_array(size.shape());
  }

  [[nodiscard]] Array direct(bool has_masks, Job& job) const {
    std::array<std::uint32_t, 4> masks = {0xFF0000, 0xFF00, 0xFF, 0};
    if (bits_ == 16) masks = {0x7C00, 0x3E0, 0x1F, 0};
    const bool may_have_alpha =
        coding_ == kMasksWithAlpha || header_bytes_ >= kInfoHeaderBytes + 16;
    for (std::size_t at = 0; has_masks && at < (may_have_alpha ? 4U : 3U); ++at) {
      masks[at] = file_.number(kFileHeaderBytes + kInfoHeaderBytes + 4 * at, 4);
    }
    const ImageSize size{size_.width, size_.height, masks[3] != 0 ? 4U : 3U};
    const ByteReader stored = rows();
    Buffer<std::uint8_t> samples(size.pixels() * size.channels);
    std::uint32_t any_alpha = 0;
    for (std::size_t y = 0; y < size.height; ++y) {
      job.checkpoint();
      std::uint8_t* to = &samples[image_row(y) * size.width * size.channels];
      for (std::size_t x = 0; x < size.width; ++x) {
        const std::uint32_t pixel =
            stored.number(y * padded_row_bytes(size.width, bits_) + x * bits_ / 8, bits_ / 8);
        for (std::size_t at = 0; at < size.channels; ++at) *to++ = field(pixel, masks[at]);
        any_alpha |= pixel & masks[3];
      }
    }
    // Many writers declare an alpha mask and leave it zero; viewers show such files opaque.
    for (std::size_t pixel = 0; size.has_alpha() && any_alpha == 0 && pixel < size.pixels();
         ++pixel) {
      samples[4 * pixel + 3] = 255;
    }
    return std::move(samples).into_array(size.shape());
  }

  static std::uint8_t field(std::uint32_t pixel, std::uint32_t mask) {
    if (mask == 0) return 0;
    const int shift = std::countr_zero(mask);
    const std::uint64_t value = (pixel & mask) >> shift;
    const std::uint64_t most = mask >> shift;
    return static_cast<std::uint8_t>(most == 255 ? value : (value * 255 + most / 2) / most);
  }

  ByteReader file_;
  std::size_t pixels_at_;
  std::size_t header_bytes_;
  ImageSize size_;
  bool is_top_down_ = false;
  std::size_t bits_ = 0;
  unsigned coding_ = kPlain;
};

}  // namespace

Array decode_bmp(std::string_view file, Job& job) {
  return BmpReader(file).read(job);
}

std::string encode_bmp(const Array& image, std::string_view /*profile*/) {
  const ImageSize size = image_size(image.shape());
  const std::size_t greys = size.channels == 1 ? 256 : 0;
  const std::size_t pixels_at = kFileHeaderBytes + kInfoHeaderBytes + 4 * greys;
  const std::size_t row_bytes = padded_row_bytes(size.width, 8 * size.channels);
  std::string file = "BM";
  for (const std::size_t word : {pixels_at + row_bytes * size.height, 0UL, pixels_at,
                                 kInfoHeaderBytes, size.width, size.height}) {
    append_little_endian(file, word, 4);
  }
  append_little_endian(file, 1, 2);
  append_little_endian(file, 8 * size.channels, 2);
  file.resize(kFileHeaderBytes + kInfoHeaderBytes);
  for (std::size_t grey = 0; grey < greys; ++grey) append_little_endian(file, grey * 0x010101, 4);

  file.resize(pixels_at + row_bytes * size.height);
  const auto samples = image.values<std::uint8_t>();
  for (std::size_t pixel = 0; pixel < size.pixels(); ++pixel) {
    const std::size_t at =
        (size.height - 1 - pixel / size.width) * row_bytes + pixel % size.width * size.channels;
    std::ranges::reverse_copy(samples.subspan(pixel * size.channels, size.channels),
                              &file[pixels_at + at]);
  }
  return file;
}

}  // namespace inspan
