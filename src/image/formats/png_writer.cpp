// libdeflate is several times as fast as the zlib that libpng would use.

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <new>

#include "core/memory/buffer.h"
#include "core/text.h"
#include "image/formats/codecs.h"
#include "image/pixels.h"

namespace inspan {
namespace {

void append_number(std::string& file, std::size_t number) {
  for (const unsigned shift : {24U, 16U, 8U, 0U}) file += static_cast<char>(number >> shift);
}

void append_chunk(std::string& file, std::string_view type, std::string_view data) {
  append_number(file, data.size());
  const std::size_t start = file.size();
  file.append(type).append(data);
  append_number(file, libdeflate_crc32(0, &file[start], file.size() - start));
}

/// Each row is the number of the filter Up, then its differences from the row above.
Buffer<std::uint8_t> filtered(const std::uint8_t* row, std::size_t length, std::size_t height) {
  Buffer<std::uint8_t> rows(height * (1 + length));
  std::uint8_t* to = rows.data();
  for (std::size_t y = 0; y < height; ++y, row += length) {
    *to++ = 2;
    to = y == 0 ? std::copy_n(row, length, to)
                : std::transform(row, row + length, row - length, to, std::minus<std::uint8_t>());
  }
  return rows;
}

std::string packed(std::span<const std::byte> bytes) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> packer(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!packer) throw std::bad_alloc();
  Buffer<char> room(libdeflate_zlib_compress_bound(packer.get(), bytes.size()));
  return {room.data(), libdeflate_zlib_compress(packer.get(), bytes.data(), bytes.size(),
                                                room.data(), room.size())};
}

}  // namespace

std::string encode_png(const Array& image, std::string_view profile) {
  constexpr std::array<char, 4> kColourTypes = {0, 4, 2, 6};  // By the number of channels.
  constexpr std::size_t kLargestChunk = std::size_t{1} << 30U;
  const ImageSize size = image_size(image.shape());
  const std::string wide = is_deep(image) ? as_16bit(image, true) : "";
  const std::string_view samples = wide.empty() ? as_text(image.bytes()) : wide;
  const std::string pixels =
      packed(std::as_bytes(filtered(reinterpret_cast<const std::uint8_t*>(samples.begin()),
                                    samples.size() / size.height, size.height)
                               .span()));

  std::string header;
  append_number(header, size.width);
  append_number(header, size.height);
  header += {wide.empty() ? '\x08' : '\x10', kColourTypes.at(size.channels - 1), 0, 0, 0};
  std::string file = "\x89PNG\r\n\x1A\n";
  file.reserve(pixels.size() + 64);
  append_chunk(file, "IHDR", header);
  if (!profile.empty())
    append_chunk(file, "iCCP",
                 std::string("ICC\0\0", 5) + packed(std::as_bytes(std::span(profile))));
  for (std::size_t at = 0; at < pixels.size(); at += kLargestChunk)
    append_chunk(file, "IDAT", std::string_view(pixels).substr(at, kLargestChunk));
  append_chunk(file, "IEND", "");
  return file;
}

}  // namespace inspan
