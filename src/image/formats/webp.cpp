#include <webp/decode.h>
#include <webp/encode.h>

#include <memory>

#include "core/memory/buffer.h"
#include "image/formats/codecs.h"
#include "image/formats/containers.h"
#include "image/formats/orientation.h"
#include "image/pixels.h"
#include "io/byte_reader.h"

namespace inspan {
namespace {

void append_riff_chunk(std::string& file, std::string_view type, std::string_view data) {
  file += type;
  append_little_endian(file, data.size(), 4);
  file.append(data).append(data.size() % 2, '\0');
}

/// Only the extended format has room for a profile, and the encoder writes that only for alpha.
std::string with_profile(std::string_view file, const ImageSize& size, std::string_view profile) {
  constexpr std::size_t kProfileFlag = 0x20;
  const std::string_view extended = webp_chunk(file, "VP8X");
  std::string header;
  append_little_endian(
      header, kProfileFlag | (extended.empty() ? 0U : static_cast<std::uint8_t>(extended[0])), 4);
  append_little_endian(header, size.width - 1, 3);
  append_little_endian(header, size.height - 1, 3);
  std::string body = "WEBP";
  append_riff_chunk(body, "VP8X", header);
  append_riff_chunk(body, "ICCP", profile);
  body += file.substr(extended.empty() ? 12 : 30);
  std::string whole;
  append_riff_chunk(whole, "RIFF", body);
  return whole;
}

}  // namespace

Array decode_webp(std::string_view file, Job& /*job*/) {
  if (ByteReader{file, "WebP", false}.number(4, 4) > file.size() - 8) fail_truncated("WebP");
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(file.begin());
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(bytes, file.size(), &features) != VP8_STATUS_OK)
    fail_damaged("WebP", "its header is wrong");
  if (features.has_animation != 0)
    fail(ErrorCode::unsupported_format, "the file is an animated WebP, not a still image");
  const ImageSize size{static_cast<std::size_t>(features.width),
                       static_cast<std::size_t>(features.height),
                       features.has_alpha != 0 ? 4U : 3U};
  check_image_size(size.width, size.height);
  Buffer<std::uint8_t> pixels(size.pixels() * size.channels);
  const auto decode = size.has_alpha() ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  if (decode(bytes, file.size(), pixels.data(), pixels.size(),
             static_cast<int>(size.width * size.channels)) == nullptr)
    fail_damaged("WebP", "its pixels cannot be decoded");
  std::string_view exif = webp_chunk(file, "EXIF");
  if (exif.starts_with("Exif") && exif.size() > 6)
    exif.remove_prefix(6);  // Some writers keep JPEG's mark.
  return upright(std::move(pixels).into_array(size.shape()), exif_orientation(exif));
}

std::string encode_webp(const Array& image, std::string_view profile) {
  constexpr float kQuality = 92;
  const ImageSize size = image_size(image.shape());
  if (std::max(size.width, size.height) > WEBP_MAX_DIMENSION)
    fail(ErrorCode::too_large, "WebP holds at most {} pixels a side; write PNG or JPEG",
         WEBP_MAX_DIMENSION);
  const auto samples = image.values<std::uint8_t>();
  Buffer<std::uint8_t> rgba(4 * size.pixels());
  for (std::size_t at = 0; at < size.pixels(); ++at) {
    const std::span pixel = samples.subspan(at * size.channels, size.channels);
    for (std::size_t colour = 0; colour < 3; ++colour)
      rgba[4 * at + colour] = pixel[colour % size.colours()];
    rgba[4 * at + 3] = size.has_alpha() ? pixel.back() : 255;
  }
  std::uint8_t* made = nullptr;
  const auto width = static_cast<int>(size.width);
  const std::size_t count =
      WebPEncodeRGBA(rgba.data(), width, static_cast<int>(size.height), 4 * width, kQuality, &made);
  const std::unique_ptr<std::uint8_t, void (*)(void*)> held(made, WebPFree);
  if (count == 0) fail(ErrorCode::too_large, "the image is too large for WebP; write PNG or JPEG");
  const std::string_view file(reinterpret_cast<const char*>(made), count);
  return profile.empty() || size.colours() == 1 ? std::string(file)
                                                : with_profile(file, size, profile);
}

}  // namespace inspan
