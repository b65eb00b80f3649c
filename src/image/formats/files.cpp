#include "image/formats/files.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/elements.h"
#include "core/fail.h"
#include "core/files/files.h"
#include "core/files/staging.h"
#include "core/text.h"
#include "core/text_decoder.h"
#include "image/formats/codecs.h"
#include "image/formats/containers.h"
#include "image/formats/heif.h"
#include "image/pixels.h"
#include "inspan/image.h"
#include "io/npy.h"

namespace inspan {
namespace {

using Decoder = Array (*)(std::string_view, Job&);

Array decode_npy_image(std::string_view file, Job& /*job*/) {
  const Array array = widened(decode_npy(file));
  return array.reshape(image_size(array.shape()).shape());
}

bool is_pnm(std::string_view head) {
  TextDecoder decoder;
  head = trim(decoder.decode(head.substr(0, 64)));
  return !decoder.is_utf16() && head.size() >= 2 && head[0] == 'P' && head[1] >= '1' &&
         head[1] <= '6';
}

const char* name_of_other_format(std::string_view head) {
  if (head.starts_with("GIF8")) return "a GIF image";
  if (head.starts_with("RIFF") || head.substr(0, 8).ends_with("ftyp"))
    return "a video or sound file";
  if (head.starts_with("%PDF")) return "a PDF document";
  if (head.starts_with("PK\x03\x04")) return "a ZIP or .npz archive";
  if (head.starts_with("\x1F\x8B")) return "compressed with gzip";
  TextDecoder decoder;
  decoder.decode(head.substr(0, 64));
  return decoder.is_utf16() ? "UTF-16 text" : "not an image of a known kind";
}

Decoder find_decoder(std::string_view head) {
  if (head.starts_with("\x89PNG")) return decode_png;
  if (head.starts_with("\xFF\xD8")) return decode_jpeg;
  if (is_tiff(head)) return decode_tiff;
  if (is_webp(head)) return decode_webp;
  if (is_heif(head)) return decode_heif;
  if (head.starts_with("BM")) return decode_bmp;
  if (head.starts_with(kNpyMagic)) return decode_npy_image;
  return is_pnm(head) ? decode_pnm : nullptr;
}

Decoder decoder_for(std::string_view head) {
  if (head.empty()) fail(ErrorCode::bad_input, "the file is empty");
  if (const Decoder decoder = find_decoder(head)) return decoder;
  fail(ErrorCode::unsupported_format,
       "the file is {}; PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM and .npy can be read",
       name_of_other_format(head));
}

Array decode_noting_profile(std::string_view file, Job& job) {
  Array image = decoder_for(file)(file, job);
  note_colour_profile(file, job);
  return image;
}

constexpr std::string_view kProfileNote = "colour profile";

struct ImageEncoder {
  std::string_view extension;
  std::string (*encode)(const Array&, std::string_view profile);
  bool keeps_alpha;
  int bits;
};

constexpr std::array kEncoders = {
    ImageEncoder{".png", encode_png, true, 16},   ImageEncoder{".jpg", encode_jpeg, false, 8},
    ImageEncoder{".jpeg", encode_jpeg, false, 8}, ImageEncoder{".tif", encode_tiff, true, 64},
    ImageEncoder{".tiff", encode_tiff, true, 64}, ImageEncoder{".bmp", encode_bmp, false, 8},
    ImageEncoder{".pnm", encode_pnm, false, 16},  ImageEncoder{".pgm", encode_pnm, false, 16},
    ImageEncoder{".ppm", encode_pnm, false, 16},  ImageEncoder{".webp", encode_webp, true, 8},
};

}  // namespace

Array read_named(std::string_view name, Job& job, const std::function<Array()>& read) {
  const ProfileScope scope(job.profiler(), "read");
  job.begin_stage("read", 0);
  try {
    return read();
  } catch (const Error& error) {
    job.checkpoint();
    fail(error.code(), "{}: {}", name, error.what());
  }
}

bool is_known_format(std::string_view head) {
  return find_decoder(head) != nullptr;
}

void require_known_format(std::string_view head) {
  decoder_for(head);
}

Array load_image(std::string_view contents, std::string_view name, Job& job) {
  return read_named(name, job, [&] { return decode_noting_profile(contents, job); });
}

Array load_image_file(const std::filesystem::path& file, Job& job) {
  return read_named(quote(file.native()), job, [&] {
    const std::string contents = read_file(file, kLargestImageFile, require_known_format);
    return decode_noting_profile(contents, job);
  });
}

bool is_image_extension(std::string_view extension) {
  return std::ranges::count(kEncoders, extension, &ImageEncoder::extension) > 0;
}

void require_image_extension(const std::filesystem::path& file) {
  if (is_image_extension(extension_of(file)) || extension_of(file) == ".npy") return;
  fail(ErrorCode::invalid_argument,
       "cannot write {}: its extension must be .png, .jpg, .webp, .tif, .bmp, .pnm or .npy",
       quote(file.native()));
}

void note_colour_profile(std::string_view file, Job& job) {
  job.leave_note(kProfileNote, colour_profile_of(file));
}

std::string noted_colour_profile(const Job& job) {
  return job.note(kProfileNote);
}

std::string as_16bit(const Array& image, bool is_swapped) {
  std::string bytes(2 * image.size(), '\0');
  visit_elements(image, [&](auto samples) {
    for (std::size_t at = 0; at < samples.size(); ++at) {
      const auto sample = static_cast<std::uint16_t>(samples[at]);
      const std::uint16_t stored = is_swapped ? __builtin_bswap16(sample) : sample;
      std::memcpy(&bytes[2 * at], &stored, 2);
    }
  });
  return bytes;
}

std::string encode_image(const Array& image, std::string_view extension, std::string_view profile) {
  constexpr std::size_t kColourSpaceAt = 16;  // In a profile's header.
  if (extension == ".npy") return encode_npy(image);
  const ImageEncoder& encoder = *std::ranges::find(kEncoders, extension, &ImageEncoder::extension);
  const ImageSize size = image_size(image.shape());
  if (profile.size() < kColourSpaceAt ||
      !profile.substr(kColourSpaceAt).starts_with(size.colours() == 1 ? "GRAY" : "RGB "))
    profile = {};
  const Levels levels({&image, 1});
  if (is_deep(image) && (encoder.bits > 16 || (encoder.bits == 16 && is_16bit(image))))
    return encoder.encode(encoder.keeps_alpha ? image : levels.without_alpha(image), profile);
  const Array bytes = levels.to_8bit(image);
  return encoder.encode(encoder.keeps_alpha ? bytes : flattened(bytes), profile);
}

Array read_image(const std::filesystem::path& file) {
  Job job;
  return load_image_file(file, job);
}

Array decode_image(std::span<const std::byte> contents) {
  Job job;
  return load_image(as_text(contents), "image", job);
}

void write_image(const std::filesystem::path& file, const Array& image) {
  require_image_extension(file);
  require_writable(file);
  // A list of small numbers has a wide type by chance.
  const bool is_npy = extension_of(file) == ".npy";
  const bool fits_8bit = !is_npy && is_16bit(image) && visit_elements(image, [](auto samples) {
    return std::ranges::all_of(samples,
                               [](auto sample) { return static_cast<double>(sample) < 256; });
  });
  StagedFile(file, encode_image(fits_8bit ? to_8bit(image) : image, extension_of(file))).publish();
}

}  // namespace inspan
