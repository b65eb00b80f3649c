#include "image/formats/tiff_deflate.h"

#include <libdeflate.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include "core/memory/buffer.h"
#include "image/formats/tiff_file.h"
#include "io/byte_reader.h"

namespace inspan {
namespace {

constexpr std::uint32_t kMostPaddingRows = 1024;  // Some writers fill up the last strip.
constexpr std::size_t kBytesBetweenCalls = 32 * kMebibyte;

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
std::size_t inflated_size(const std::vector<std::string_view>& blocks, std::size_t room, Job& job,
                          const std::function<void()>& after_reading) {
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
      const std::size_t before = total.fetch_add(size);
      if (after_reading && before / kBytesBetweenCalls != (before + size) / kBytesBetweenCalls)
        after_reading();
    }
  });
  if (!is_whole) fail_damaged("TIFF", "its compressed pixels fail their check");
  return total;
}

std::uint32_t planes_of(const TiffFile& file) {
  const bool has_planes = file.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  return has_planes ? file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) : 1;
}

void rewrite_last_strips(const TiffFile& file, std::string& copy) {
  TIFF* tiff = file.handle();
  const TiffFile mended(&copy);
  mended.require(TIFFSetDirectory(mended.handle(), TIFFCurrentDirectory(tiff)) != 0);
  Buffer<std::uint8_t> rows(TIFFStripSize64(tiff));
  const std::uint32_t strips = TIFFNumberOfStrips(tiff) / planes_of(file);
  for (std::uint32_t plane = 0; plane < planes_of(file); ++plane) {
    const std::uint32_t last = (plane + 1) * strips - 1;
    const tmsize_t size = TIFFReadEncodedStrip(tiff, last, rows.data(), -1);
    file.require(size > 0);
    mended.require(TIFFWriteEncodedStrip(mended.handle(), last, rows.data(), size) == size);
  }
  mended.require(TIFFFlush(mended.handle()) != 0);
}

}  // namespace

bool check_deflated_blocks(const TiffFile& file, Job& job,
                           const std::function<void()>& after_reading) {
  const auto compression = file.tag<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_DEFLATE) return false;
  TIFF* tiff = file.handle();
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const auto height = file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  const auto rows =
      std::min(file.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), height + kMostPaddingRows);
  const std::size_t room = is_tiled ? TIFFTileSize64(tiff) : TIFFVStripSize64(tiff, rows);
  if (room == 0 || room > kLargestTiffBlock) return false;  // Left to the reader's own limits.

  if (file.tag<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB &&
      inflated_size(stored_blocks(file), room, job, after_reading) <=
          planes_of(file) * TIFFVStripSize64(tiff, height))
    return false;
  if (is_tiled) return false;
  TIFFSetField(tiff, TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);  // Slower, but right.
  return true;
}

std::optional<std::string> mended_tiff(std::string_view contents, Job& job,
                                       const std::function<void()>& after_reading) {
  const TiffFile file(contents);
  std::optional<std::string> copy;
  const auto mend = [&] {
    if (!check_deflated_blocks(file, job, after_reading)) return;
    if (!copy) copy.emplace(contents);
    rewrite_last_strips(file, *copy);
  };
  mend();
  while (TIFFReadDirectory(file.handle()) != 0) {
    job.checkpoint();
    if (file.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) == FILETYPE_MASK) mend();
  }
  return copy;
}

}  // namespace inspan
