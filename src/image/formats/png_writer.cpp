// libdeflate is several times as fast as the zlib that libpng would use.

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <new>

#include "core/memory/buffer.h"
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

}  // namespace

// The largest image has 2^30 bytes, so one chunk holds it.
std::string encode_png(const Array& image) {
  constexpr std::array<char, 4> kColourTypes = {0, 4, 2, 6};  // By the number of channels.
  const ImageSize size = image_size(image.shape());
  const Buffer<std::uint8_t> rows =
      filtered(image.values<std::uint8_t>().data(), size.width * size.channels, size.height);
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> packer(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!packer) throw std::bad_alloc();
  Buffer<char> packed(libdeflate_zlib_compress_bound(packer.get(), rows.size()));
  const std::size_t length = libdeflate_zlib_compress(packer.get(), rows.data(), rows.size(),
                                                      packed.data(), packed.size());

  std::string header;
  append_number(header, size.width);
  append_number(header, size.height);
  header += {8, kColourTypes.at(size.channels - 1), 0, 0, 0};
  std::string file = "\x89PNG\r\n\x1A\n";
  file.reserve(length + 64);
  append_chunk(file, "IHDR", header);
  append_chunk(file, "IDAT", {packed.data(), length});
  append_chunk(file, "IEND", "");
  return file;
}

}  // namespace inspan
