#include "image/formats/plain_png.h"

#include <libdeflate.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "core/memory/buffer.h"
#include "image/pixels.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxBytes = 32 * kMebibyte;  // They are unpacked without a checkpoint.
constexpr std::size_t kSignatureBytes = 8;
constexpr std::size_t kHeaderBytes = 13;
constexpr std::size_t kChunkFrameBytes = 12;  // Its length, type and checksum.

std::uint32_t number_at(std::string_view bytes, std::size_t at) {
  std::uint32_t number = 0;
  for (const char byte : bytes.substr(at, 4))
    number = number << 8U | static_cast<std::uint8_t>(byte);
  return number;
}

struct Contents {
  std::string_view header;
  std::string packed;
};

std::optional<Contents> contents_of(std::string_view file) {
  if (file.size() > 2 * kMaxBytes) return std::nullopt;
  Contents contents;
  std::string_view last_type;
  for (file = file.substr(std::min(kSignatureBytes, file.size()));
       file.size() >= kChunkFrameBytes;) {
    const std::size_t length = number_at(file, 0);
    if (length > file.size() - kChunkFrameBytes) break;
    const std::string_view type = file.substr(4, 4);
    const std::string_view data = file.substr(8, length);
    if (libdeflate_crc32(0, type.begin(), 4 + length) != number_at(file, 8 + length)) break;
    if (last_type.empty() != (type == "IHDR")) break;
    if (type == "IEND") return contents;
    if (type == "IHDR") {
      contents.header = data;
    } else if (type == "IDAT" && (last_type == type || contents.packed.empty())) {
      contents.packed += data;
    } else if (type[0] < 'a' || type == "tRNS" ||
               type == "eXIf") {  // A capital: it must be understood.
      break;
    }
    last_type = type;
    file.remove_prefix(kChunkFrameBytes + length);
  }
  return std::nullopt;
}

/// Of the three, the nearest to left + above - corner.
int paeth(int left, int above, int corner) {
  const int to_left = std::abs(above - corner);
  const int to_above = std::abs(left - corner);
  const int to_corner = std::abs(left + above - 2 * corner);
  const int other = to_above <= to_corner ? above : corner;
  return to_left <= std::min(to_above, to_corner) ? left : other;
}

/// The pixel to the left stays in registers: through memory, each would wait for the last's store.
template <std::size_t kChannels, class Predict>
void undo(const std::uint8_t* from, const std::uint8_t* above, std::span<std::uint8_t> row,
          const Predict& predict) {
  std::array<std::uint8_t, kChannels> left{};
  std::array<std::uint8_t, kChannels> corner{};
  for (std::size_t at = 0; at < row.size(); at += kChannels) {
    for (std::size_t channel = 0; channel < kChannels; ++channel) {
      const std::uint8_t over = above[at + channel];
      left[channel] = static_cast<std::uint8_t>(from[at + channel] +
                                                predict(left[channel], over, corner[channel]));
      corner[channel] = over;
      row[at + channel] = left[channel];
    }
  }
}

/// `line` begins with its filter's number. False if there is no such filter.
template <std::size_t kChannels>
bool unfilter(const std::uint8_t* line, const std::uint8_t* above, std::span<std::uint8_t> row) {
  const std::uint8_t filter = *line++;
  if (filter == 0) std::memcpy(row.data(), line, row.size());
  if (filter == 1)
    undo<kChannels>(line, above, row, [](int left, int /*above*/, int /*corner*/) { return left; });
  if (filter == 2)
    undo<1>(line, above, row, [](int /*left*/, int over, int /*corner*/) { return over; });
  if (filter == 3)
    undo<kChannels>(line, above, row,
                    [](int left, int over, int /*corner*/) { return (left + over) / 2; });
  if (filter == 4)
    undo<kChannels>(line, above, row,
                    [](int left, int over, int corner) { return paeth(left, over, corner); });
  return filter <= 4;
}

}  // namespace

std::optional<Array> decode_plain_png(std::string_view file) {
  constexpr std::array<std::size_t, 7> kChannelsByColourType = {1, 0, 3, 0, 2, 0, 4};
  const std::optional<Contents> contents = contents_of(file);
  if (!contents || contents->header.size() != kHeaderBytes) return std::nullopt;
  const std::string_view header = contents->header;
  const auto colour_type = static_cast<std::uint8_t>(header[9]);
  // The last three bytes are the methods of compression, filtering and interlacing.
  if (header[8] != 8 || colour_type >= kChannelsByColourType.size() || number_at(header, 10) != 0)
    return std::nullopt;
  const ImageSize size{number_at(header, 0), number_at(header, 4),
                       kChannelsByColourType[colour_type]};
  const std::size_t row_bytes = size.width * size.channels;
  if (std::max(size.width, size.height) > kMaxImageSide || row_bytes * size.height == 0 ||
      row_bytes * size.height > kMaxBytes)
    return std::nullopt;

  Buffer<std::uint8_t> lines((row_bytes + 1) * size.height);
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> unpacker(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (unpacker == nullptr ||
      libdeflate_zlib_decompress(unpacker.get(), contents->packed.data(), contents->packed.size(),
                                 lines.data(), lines.size(), nullptr) != LIBDEFLATE_SUCCESS) {
    return std::nullopt;
  }
  Buffer<std::uint8_t> pixels(row_bytes * size.height);
  const std::vector<std::uint8_t> zeros(row_bytes);
  const auto undo_line =
      std::array{unfilter<1>, unfilter<2>, unfilter<3>, unfilter<4>}[size.channels - 1];
  for (std::size_t y = 0; y < size.height; ++y) {
    const std::uint8_t* above = y == 0 ? zeros.data() : &pixels[(y - 1) * row_bytes];
    if (!undo_line(&lines[y * (row_bytes + 1)], above,
                   pixels.span().subspan(y * row_bytes, row_bytes)))
      return std::nullopt;
  }
  return std::move(pixels).into_array(size.shape());
}

}  // namespace inspan
