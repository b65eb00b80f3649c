#include "image/formats/containers.h"

#include <libdeflate.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "core/memory/buffer.h"
#include "core/text.h"
#include "image/formats/heif.h"
#include "image/formats/tiff_file.h"
#include "io/byte_reader.h"

namespace inspan {

namespace {

using namespace std::string_view_literals;
using TakeSegment = std::function<void(std::string_view type, std::string_view data)>;

constexpr std::size_t kUnended = std::string_view::npos;
constexpr std::size_t kLargestProfile = 8 * kMebibyte;

/// Each of these gives where the first image ends.
std::size_t walk_jpeg(std::string_view file, const TakeSegment& take,
                      bool stops_at_pixels = false) {
  for (std::size_t at = file.find('\xFF', 2); at < file.size() - 1; at = file.find('\xFF', at)) {
    const auto marker = static_cast<std::uint8_t>(file[++at]);
    if (marker == 0xD9) return at + 1;
    if (marker == 0xDA && stops_at_pixels) break;
    // Stuffing, padding and restarts have no length.
    if (marker < 0xC0 || marker == 0xFF || (marker >= 0xD0 && marker <= 0xD8)) continue;
    if (at + 3 > file.size()) break;
    const std::size_t length = std::max(ByteReader{file, "JPEG", true}.number(at + 1, 2), 2U);
    take(file.substr(at, 1), file.substr(at + 3, length - 2));
    at += 1 + length;
  }
  return kUnended;
}

std::size_t walk_png(std::string_view file, const TakeSegment& take) {
  constexpr std::size_t kFrameBytes = 12;
  for (std::size_t at = 8; at + kFrameBytes <= file.size();) {
    const std::size_t length = ByteReader{file, "PNG", true}.number(at, 4);
    const std::string_view type = file.substr(at + 4, 4);
    take(type, file.substr(at + 8, length));
    at += kFrameBytes + length;
    if (type == "IEND") return at;
  }
  return kUnended;
}

std::size_t end_of_binary_pnm(std::string_view file) {
  std::array<std::size_t, 3> numbers{};
  std::size_t at = 2;
  for (std::size_t& number : numbers) {
    const std::size_t first = std::min(file.find_first_not_of(" \t\r\n", at), file.size());
    at = std::min(file.find_first_of(" \t\r\n", first), file.size());
    number = parse_number<std::uint16_t>(file.substr(first, at - first)).value_or(0);
  }
  return at + 1 + numbers[0] * numbers[1] * (file[1] == '6' ? 3 : 1) * (numbers[2] > 255 ? 2 : 1);
}

/// Sees a JPEG's segments.
struct JpegFacts {
  void operator()(std::string_view marker, std::string_view data) {
    if (marker >= "\xC0" && marker <= "\xC2" && data.size() >= 5) size = data.substr(1, 4);
    has_attachments =
        has_attachments || data.starts_with("MPF\0"sv) ||
        (marker == "\xE1" && data.find("Container:Directory") != std::string_view::npos);
  }

  std::string_view size;
  bool has_attachments = false;
};

ImageCount count_jpegs(std::string_view head) {
  JpegFacts first;
  const std::size_t end = walk_jpeg(head, std::ref(first));
  if (first.has_attachments) return ImageCount::one;
  const std::string_view rest =
      head.substr(std::min(head.find_first_not_of("\0\r\n"sv, end), head.size()));
  if (rest.size() < 2) return ImageCount::undecided;
  if (!rest.starts_with("\xFF\xD8")) return ImageCount::one;
  JpegFacts second;
  walk_jpeg(rest, std::ref(second), true);
  if (second.size.empty()) return ImageCount::undecided;
  return second.size == first.size ? ImageCount::several : ImageCount::one;
}

std::string unpacked_profile(std::string_view chunk) {
  const std::string_view packed = chunk.substr(std::min(chunk.find('\0') + 2, chunk.size()));
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> unpacker(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  Buffer<char> room(kLargestProfile);
  std::size_t size = 0;
  const bool is_whole =
      unpacker != nullptr &&
      libdeflate_zlib_decompress(unpacker.get(), packed.begin(), packed.size(), room.data(),
                                 room.size(), &size) == LIBDEFLATE_SUCCESS;
  return {room.data(), is_whole ? size : 0};
}

}  // namespace

bool is_webp(std::string_view head) {
  return head.starts_with("RIFF") && head.size() >= 12 && head.substr(8, 4) == "WEBP";
}

std::string_view webp_chunk(std::string_view file, std::string_view type) {
  for (std::size_t at = 12; at + 8 <= file.size();) {
    const std::size_t size = ByteReader{file, "WebP", false}.number(at + 4, 4);
    if (file.substr(at, 4) == type) return file.substr(at + 8, size);
    at += 8 + size + size % 2;
  }
  return {};
}

ImageCount count_images(std::string_view head) {
  if (head.starts_with("\xFF\xD8")) return count_jpegs(head);
  std::size_t end = 0;
  if (head.starts_with("\x89PNG")) {
    bool is_animated = false;
    end = walk_png(head, [&](std::string_view type, std::string_view data) {
      is_animated = is_animated || (type == "acTL" && data.size() >= 4 &&
                                    ByteReader{data, "PNG", true}.number(0, 4) > 1);
    });
    if (is_animated) return ImageCount::several;
  }
  if (head.starts_with("P5") || head.starts_with("P6")) end = end_of_binary_pnm(head);
  if (head.starts_with("BM") && head.size() >= 6) end = ByteReader{head, "BMP", false}.number(2, 4);
  if (end == 0) return ImageCount::one;
  if (end > head.size() - 2) return ImageCount::undecided;
  return head.substr(end, 2) == head.substr(0, 2) ? ImageCount::several : ImageCount::one;
}

std::string colour_profile_of(std::string_view file) {
  std::string profile;
  if (file.starts_with("\xFF\xD8")) {
    constexpr std::string_view kName =
        "ICC_PROFILE\0"sv;  // Then the part's number, and their count.
    walk_jpeg(
        file,
        [&](std::string_view marker, std::string_view data) {
          if (marker == "\xE2" && data.starts_with(kName) && data.size() > kName.size() + 2)
            profile += data.substr(kName.size() + 2);
        },
        true);
  } else if (file.starts_with("\x89PNG")) {
    walk_png(file, [&](std::string_view type, std::string_view data) {
      if (type == "iCCP") profile = unpacked_profile(data);
    });
  } else if (is_webp(file)) {
    profile = webp_chunk(file, "ICCP");
  } else if (is_heif(file)) {
    profile = heif_colour_profile(file);
  } else if (file.starts_with("II") || file.starts_with("MM")) {
    const TiffFile tiff(file);
    std::uint32_t size = 0;
    const char* first = nullptr;
    if (TIFFGetField(tiff.handle(), TIFFTAG_ICCPROFILE, &size, &first) != 0)
      profile.assign(first, size);
  }
  return profile.size() <= kLargestProfile ? profile : "";
}

}  // namespace inspan
