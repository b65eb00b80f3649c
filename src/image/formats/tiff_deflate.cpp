#include "image/formats/tiff_deflate.h"

#include <libdeflate.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include "core/memory/buffer.h"
#include "io/byte_reader.h"

namespace inspan {
namespace {

constexpr std::uint32_t kMostPaddingRows = 1024;  // Some writers fill up the last strip.

/// Leaves out those that are absent or cut, which libtiff reports.
std::vector<std::string_view> stored_blocks(const TiffFile& file) {
  TIFF* tiff = file.handle();
  const std::string_view contents = file.contents();
  const std::uint32_t count =
      TIFFIsTiled(tiff) != 0 ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
  std::vector<std::string_view> blocks;
  for (std::uint32_t at = 0; at < count; ++at) {
    const std::size_t offset = TIFFGetStrileOffset(tiff, at);
    const std::size_t size = TIFFGetStrileByteCount(tiff, at);
    if (size > 0 && offset <= contents.size() && size <= contents.size() - offset)
      blocks.push_back(contents.substr(offset, size));
  }
  return blocks;
}

/// Of all blocks together. Throws if one is damaged, or longer than `room`.
std::size_t inflated_size(const std::vector<std::string_view>& blocks, std::size_t room, Job& job) {
  std::atomic<std::size_t> total = 0;
  std::atomic<bool> is_whole = true;  // To throw in there would fail the job, not only this file.
  job.parallel_for(blocks.size(), ceil_div(kMebibyte, room), [&](Range range) {
    const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> unpacker(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (unpacker == nullptr) throw std::bad_alloc();
    Buffer<std::uint8_t> inflated(room);
    for (std::size_t at = range.begin; at < range.end && is_whole; ++at) {
      std::size_t size = 0;
      if (libdeflate_zlib_decompress(unpacker.get(), blocks[at].begin(), blocks[at].size(),
                                     inflated.data(), room, &size) != LIBDEFLATE_SUCCESS)
        is_whole = false;
      total += size;
    }
  });
  if (!is_whole) fail_damaged("TIFF", "its compressed pixels fail their check");
  return total;
}

}  // namespace

void check_deflated_blocks(const TiffFile& file, Job& job) {
  const auto compression = file.tag<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_DEFLATE) return;
  TIFF* tiff = file.handle();
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const auto height = file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  const auto rows =
      std::min(file.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), height + kMostPaddingRows);
  const std::size_t room = is_tiled ? TIFFTileSize64(tiff) : TIFFVStripSize64(tiff, rows);
  file.require(room > 0 && room <= kLargestTiffBlock);

  if (file.tag<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB) {
    const std::size_t inflated = inflated_size(stored_blocks(file), room, job);
    const bool has_planes = file.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const std::size_t planes = has_planes ? file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) : 1;
    if (is_tiled || inflated <= planes * TIFFVStripSize64(tiff, height)) return;
  }
  // With libdeflate, libtiff leaves the end of a padded strip unwritten. zlib is slower, but right.
  TIFFSetField(tiff, TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
}

}  // namespace inspan
