#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "core/elements.h"
#include "core/memory/buffer.h"
#include "core/text.h"
#include "image/formats/codecs.h"
#include "image/formats/orientation.h"
#include "image/formats/tiff_deflate.h"
#include "image/formats/tiff_file.h"
#include "image/pixels.h"
#include "io/byte_reader.h"
#include "io/samples.h"

namespace inspan {
namespace {

struct Layout {
  explicit Layout(const TiffFile& file)
      : size{file.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
             file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH)},
        bits(file.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        samples(file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
        format(file.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT)),
        photometric(file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
    check_image_size(size.width, size.height);
    std::uint16_t extras = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(file.handle(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    alpha = extras > 0 ? kinds[0] : EXTRASAMPLE_UNSPECIFIED;
    const std::size_t colours = is_grey() ? 1 : 3;
    size.channels = colours + (alpha != EXTRASAMPLE_UNSPECIFIED && samples > colours ? 1 : 0);
  }

  [[nodiscard]] bool is_grey() const { return photometric <= PHOTOMETRIC_MINISBLACK; }
  /// Whether the stored numbers are the pixels, so that their precision can be kept.
  [[nodiscard]] bool is_plain() const {
    return bits >= 8 && (is_grey() || (photometric == PHOTOMETRIC_RGB && samples >= 3));
  }

  ImageSize size;
  std::size_t bits;
  std::size_t samples;
  unsigned format;
  unsigned photometric;
  unsigned alpha = EXTRASAMPLE_UNSPECIFIED;
};

/// Copies a row's sample. Sizes between whole bytes are packed with the highest bit first.
void copy_sample(const std::uint8_t* row, std::size_t index, std::size_t bits, std::uint8_t* to) {
  if (bits % 8 == 0) {
    std::memcpy(to, row + index * (bits / 8), bits / 8);
    return;
  }
  unsigned value = 0;
  for (std::size_t bit = index * bits; bit < (index + 1) * bits; ++bit) {
    value = 2 * value + (static_cast<unsigned>(row[bit / 8]) >> (7 - bit % 8) & 1U);
  }
  to[0] = static_cast<std::uint8_t>(value);
  to[1] = static_cast<std::uint8_t>(value >> 8U);
}

Array read_plain(const TiffFile& file, const Layout& layout, Job& job) {
  const bool is_unsigned = layout.format == SAMPLEFORMAT_UINT || layout.format == SAMPLEFORMAT_VOID;
  const char signed_kind = layout.format == SAMPLEFORMAT_INT ? 'i' : 'f';
  const SampleType type{is_unsigned ? 'u' : signed_kind, ceil_div(layout.bits, 8)};
  if (!type.dtype() || layout.format > SAMPLEFORMAT_VOID ||
      (layout.bits % 8 != 0 && (!is_unsigned || layout.bits > 16))) {
    fail(ErrorCode::unsupported_format, "TIFF samples of {} bits in format {} cannot be read",
         layout.bits, layout.format);
  }

  // A strip is handled as a tile of the image's width.
  TIFF* tiff = file.handle();
  const ImageSize& size = layout.size;
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const bool has_planes = file.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const std::size_t block_width =
      is_tiled ? file.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : size.width;
  const std::size_t block_height =
      file.tag<std::uint32_t>(is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
  const std::size_t block_bytes = is_tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
  const std::size_t interleaved = has_planes ? 1 : layout.samples;
  const std::size_t row_bytes = ceil_div(block_width * interleaved * layout.bits, 8);
  file.require(block_width > 0 && block_height > 0 && block_bytes > 0 &&
               block_bytes <= kLargestTiffBlock);

  Buffer<std::uint8_t> block(block_bytes);
  Buffer<std::uint8_t> stored(size.pixels() * size.channels * type.bytes);
  const auto read_block = [&](std::size_t left, std::size_t top, std::size_t plane) {
    const auto x = static_cast<std::uint32_t>(left);
    const auto y = static_cast<std::uint32_t>(top);
    const auto sample = static_cast<std::uint16_t>(plane);
    const tmsize_t count =
        is_tiled ? TIFFReadTile(tiff, block.data(), x, y, 0, sample)
                 : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, sample), block.data(), -1);
    const std::size_t rows = std::min(block_height, size.height - top);
    const std::size_t columns = std::min(block_width, size.width - left);
    file.require(count > 0 && static_cast<std::size_t>(count) >= rows * row_bytes);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::uint8_t* from = &block[row * row_bytes];
      std::uint8_t* to =
          &stored[(((top + row) * size.width + left) * size.channels + plane) * type.bytes];
      if (interleaved == size.channels && layout.bits % 8 == 0) {
        std::memcpy(to, from, columns * size.channels * type.bytes);
        continue;
      }
      for (std::size_t column = 0; column < columns; ++column) {
        for (std::size_t at = 0; at < std::min(interleaved, size.channels); ++at) {
          copy_sample(from, column * interleaved + at, layout.bits,
                      to + (column * size.channels + at) * type.bytes);
        }
      }
    }
  };
  for (std::size_t plane = 0; plane < (has_planes ? size.channels : 1); ++plane) {
    for (std::size_t top = 0; top < size.height; top += block_height) {
      job.checkpoint();
      for (std::size_t left = 0; left < size.width; left += block_width) {
        read_block(left, top, plane);
      }
    }
  }
  return widened(load_samples(as_text(std::as_bytes(stored.span())), type, size.shape()));
}

/// Palettes, inks, YCbCr and samples below 8 bits, through libtiff's own conversion.
Array read_converted(const TiffFile& file, const Layout& layout) {
  std::array<char, 1024> cause{};
  if (TIFFRGBAImageOK(file.handle(), cause.data()) == 0) {
    fail(ErrorCode::unsupported_format, "this kind of TIFF cannot be read: {}", cause.data());
  }
  const ImageSize size{layout.size.width, layout.size.height, layout.size.colours()};
  Buffer<std::uint32_t> packed(size.pixels());
  // Asking for the file's own orientation keeps libtiff from flipping; it cannot turn.
  file.require(TIFFReadRGBAImageOriented(file.handle(), static_cast<std::uint32_t>(size.width),
                                         static_cast<std::uint32_t>(size.height), packed.data(),
                                         file.tag<std::uint16_t>(TIFFTAG_ORIENTATION), 1) != 0);
  Buffer<std::uint8_t> samples(size.pixels() * size.channels);
  for (std::size_t pixel = 0; pixel < size.pixels(); ++pixel) {
    for (std::size_t at = 0; at < size.channels; ++at) {
      samples[pixel * size.channels + at] = static_cast<std::uint8_t>(packed[pixel] >> (8 * at));
    }
  }
  return std::move(samples).into_array(size.shape());
}

/// Passes over thumbnails and masks. In TIFF/EP and its kin the first directory is a thumbnail, and
/// the image lies beneath it. Gives the number of pages, counting up to two.
std::size_t go_to_first_page(const TiffFile& file, Job& job) {
  TIFF* tiff = file.handle();
  const auto is_page = [&] {
    return (file.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
            (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
  };
  const auto area = [&] {
    return std::uint64_t{file.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH)} *
           file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  };
  std::uint16_t count = 0;
  const toff_t* offsets = nullptr;
  TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &offsets);
  if (count == 0 && TIFFLastDirectory(tiff) != 0) return 1;
  const std::vector<toff_t> beneath(offsets, offsets + count);

  toff_t chosen = TIFFCurrentDirOffset(tiff);
  std::pair best(is_page(), area());
  std::size_t pages = best.first ? 1 : 0;
  while (pages < 2 && TIFFReadDirectory(tiff) != 0) {
    job.checkpoint();
    if (!is_page() || ++pages > 1) continue;
    chosen = TIFFCurrentDirOffset(tiff);
    best = {true, area()};
  }
  for (const toff_t offset : beneath) {
    if (TIFFSetSubDirectory(tiff, offset) == 0 || std::pair(is_page(), area()) <= best) continue;
    chosen = offset;
    best = {is_page(), area()};
  }
  file.require(TIFFSetSubDirectory(tiff, chosen) != 0);
  return pages;
}

/// A fax at normal resolution has pixels twice as high as wide.
bool has_half_the_rows(const TiffFile& file, const Layout& layout) {
  const float ratio = file.tag<float>(TIFFTAG_XRESOLUTION) / file.tag<float>(TIFFTAG_YRESOLUTION);
  return layout.bits == 1 && ratio > 1.9F && ratio < 2.2F;
}

Array with_rows_doubled(const Array& image8) {
  Shape shape = image8.shape();
  check_image_size(shape[1], 2 * shape[0]);
  const std::size_t row = image8.size() / shape[0];
  shape[0] *= 2;
  Buffer<std::uint8_t> doubled(2 * image8.size());
  for (std::size_t y = 0; y < shape[0]; ++y)
    std::copy_n(&image8.values<std::uint8_t>()[y / 2 * row], row, &doubled[y * row]);
  return std::move(doubled).into_array(shape);
}

/// Undoes "zero is white" and premultiplied alpha.
Array as_seen(const Array& image, const Layout& layout) {
  const bool is_inverted = layout.photometric == PHOTOMETRIC_MINISWHITE;
  const bool is_premultiplied = layout.size.has_alpha() && layout.alpha == EXTRASAMPLE_ASSOCALPHA;
  if (!is_inverted && !is_premultiplied) return image;
  return visit_elements(image, [&](auto stored) {
    using T = typename decltype(stored)::value_type;
    const bool is_real = std::is_floating_point_v<T>;
    const int value_bits =
        static_cast<int>(layout.bits) - (layout.format == SAMPLEFORMAT_INT ? 1 : 0);
    const double white = is_real ? 1 : std::ldexp(1.0, std::min(value_bits, 52)) - 1;
    const std::size_t channels = layout.size.channels;
    Buffer<T> seen(stored.size());
    for (std::size_t at = 0; at < stored.size(); ++at) {
      auto value = static_cast<double>(stored[at]);
      if (at % channels < layout.size.colours()) {
        const double alpha =
            is_premultiplied ? static_cast<double>(stored[at - at % channels + channels - 1]) : 0;
        if (alpha > 0) value = value * white / alpha;
        if (is_inverted) value = white - value;
      }
      seen[at] = static_cast<T>(is_real ? value : std::clamp(std::round(value), 0.0, white));
    }
    return std::move(seen).into_array(image.shape());
  });
}

}  // namespace

bool is_tiff(std::string_view head) {
  using namespace std::string_view_literals;
  return std::ranges::count(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                            head.substr(0, 4)) > 0;
}

Array decode_tiff(std::string_view file, Job& job) {
  const TiffFile tiff(file);
  const auto first_orientation = tiff.tag<std::uint16_t>(TIFFTAG_ORIENTATION);
  const std::size_t pages = go_to_first_page(tiff, job);
  const Layout layout(tiff);
  check_deflated_blocks(tiff, job);
  const Array image = layout.is_plain() ? as_seen(read_plain(tiff, layout, job), layout)
                                        : read_converted(tiff, layout);
  if (pages > 1) {
    job.warn("the TIFF file holds several images; the first was used");
  }
  if (layout.is_grey() && layout.samples > layout.size.channels) {
    job.warn(fmt::format("the TIFF image has {} bands; the first was used", layout.samples));
  }
  std::uint16_t orientation = first_orientation;
  TIFFGetField(tiff.handle(), TIFFTAG_ORIENTATION, &orientation);
  return upright(has_half_the_rows(tiff, layout) ? with_rows_doubled(image) : image, orientation);
}

std::string encode_tiff(const Array& image, std::string_view profile) {
  const std::string narrow = is_16bit(image) ? as_16bit(image, false) : "";
  const std::string_view samples = narrow.empty() ? as_text(image.bytes()) : narrow;
  const bool is_signed = is_deep(image) && narrow.empty();
  const ImageSize size = image_size(image.shape());
  std::string contents;
  {
    const TiffFile file(&contents);
    TIFF* tiff = file.handle();
    const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(size.width));
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(size.height));
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * samples.size() / image.size()));
    if (is_signed)
      TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                   is_float(image.dtype()) ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_INT);
    if (!profile.empty())
      TIFFSetField(tiff, TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(profile.size()),
                   profile.begin());
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(size.channels));
    if (size.has_alpha()) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 size.colours() == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
    std::vector<char> row(samples.size() / size.height);  // libtiff may change what it is given.
    for (std::uint32_t y = 0; y < size.height; ++y) {
      std::ranges::copy(samples.substr(y * row.size(), row.size()), row.begin());
      file.require(TIFFWriteScanline(tiff, row.data(), y, 0) == 1);
    }
  }
  return contents;
}

}  // namespace inspan
