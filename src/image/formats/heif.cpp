#include "image/formats/heif.h"

#include <algorithm>
#include <memory>

#include "core/memory/buffer.h"
#include "core/system/installation.h"
#include "core/system/packages.h"
#include "core/system/shared_library.h"
#include "core/text.h"
#include "image/formats/codecs.h"
#include "image/pixels.h"
#include "io/byte_reader.h"

namespace inspan {
namespace {

// From libheif's heif.h.
struct HeifError {
  int code;
  int subcode;
  const char* message;
};
constexpr int kHevc = 1;
constexpr int kAv1 = 4;
constexpr int kRgbColourspace = 1;
constexpr int kInterleavedRgb = 10;    // With alpha, it is the next.
constexpr int kInterleavedRgb16 = 14;  // Likewise; little-endian.
constexpr int kInterleavedChannel = 10;
constexpr int kUnsupportedFeature = 4;

using Part = void*;
using OwnedPart = std::unique_ptr<void, void (*)(Part)>;

// clang-format off
#define INSPAN_HEIF_FUNCTIONS(F) \
  F(heif_get_version, const char*()) \
  F(heif_have_decoder_for_format, int(int)) \
  F(heif_context_alloc, Part()) \
  F(heif_context_free, void(Part)) \
  F(heif_context_read_from_memory_without_copy, HeifError(Part, const void*, std::size_t, const void*)) \
  F(heif_context_get_primary_image_handle, HeifError(Part, Part*)) \
  F(heif_image_handle_release, void(Part)) \
  F(heif_image_handle_get_width, int(Part)) \
  F(heif_image_handle_get_height, int(Part)) \
  F(heif_image_handle_has_alpha_channel, int(Part)) \
  F(heif_image_handle_get_luma_bits_per_pixel, int(Part)) \
  F(heif_image_handle_get_raw_color_profile_size, std::size_t(Part)) \
  F(heif_image_handle_get_raw_color_profile, HeifError(Part, void*)) \
  F(heif_decode_image, HeifError(Part, Part*, int, int, const void*)) \
  F(heif_image_release, void(Part)) \
  F(heif_image_get_width, int(Part, int)) \
  F(heif_image_get_height, int(Part, int)) \
  F(heif_image_get_bits_per_pixel_range, int(Part, int)) \
  F(heif_image_get_plane_readonly, const std::uint8_t*(Part, int, int*))
// clang-format on

struct Heif {
  explicit Heif(const SharedLibrary& library) : folder(library.folder()) {
#define INSPAN_BIND(name, signature) library.bind(name, #name);
    INSPAN_HEIF_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
    // From 1.13 on, this loads the decoders that are plugins.
    if (void* initialise = library.find("heif_init"))
      reinterpret_cast<HeifError (*)(void*)>(initialise)(nullptr);
  }

#define INSPAN_DECLARE(name, signature) \
  std::add_pointer_t<signature> name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  INSPAN_HEIF_FUNCTIONS(INSPAN_DECLARE)
#undef INSPAN_DECLARE
  std::string folder;
};

/// The first that has the decoder, as a wheel's has only one.
Heif load_heif(int codec) {
  std::vector<std::string> names = library_names("heif", 1, 1, "pillow_heif");
  if (const auto chosen = environment("INSPAN_HEIF_LIBRARY")) names = {*chosen};
  std::string cause = "it is not installed";
  for (const std::string& name : names) {
    try {
      const std::optional<SharedLibrary> library = SharedLibrary::if_installed({name});
      if (!library) continue;
      Heif heif(*library);
      if (heif.heif_have_decoder_for_format(codec) != 0) return heif;
      cause = fmt::format("the one in {} lacks the plugin {}", heif.folder,
                          codec == kAv1 ? "dav1d" : "libde265");
    } catch (const Error& error) {
      cause = error.what();
    }
  }
  fail_for_lack(ErrorCode::unsupported_format,
                fmt::format("{} needs libheif, but {}", codec == kAv1 ? "AVIF" : "HEIC", cause),
                Package::heif);
}

template <int kCodec>
const Heif& heif_for() {
  static const Heif heif = load_heif(kCodec);
  return heif;
}

/// The major brand, a version, and the compatible brands, of four letters each.
std::string_view brands_of(std::string_view head) {
  if (head.size() < 16 || head.substr(4, 4) != "ftyp") return {};
  return head.substr(8, std::max(ByteReader{head, "HEIF", true}.number(0, 4), 8U) - 8);
}

bool has_brand(std::string_view head, std::string_view brand) {
  const std::string_view brands = brands_of(head);
  for (std::size_t at = 0; at < brands.size(); at += 4) {
    if (brands.substr(at, 4) == brand) return true;
  }
  return false;
}

/// A file's main image.
class HeifPicture {
 public:
  explicit HeifPicture(std::string_view file)
      : is_avif_(has_brand(file, "avif")), heif_(is_avif_ ? heif_for<kAv1>() : heif_for<kHevc>()) {
    require_whole(file);
    check(heif_.heif_context_read_from_memory_without_copy(context_.get(), file.begin(),
                                                           file.size(), nullptr));
    Part handle = nullptr;
    check(heif_.heif_context_get_primary_image_handle(context_.get(), &handle));
    handle_.reset(handle);
  }

  [[nodiscard]] std::string colour_profile() const {
    std::string profile(heif_.heif_image_handle_get_raw_color_profile_size(handle_.get()), '\0');
    if (!profile.empty())
      check(heif_.heif_image_handle_get_raw_color_profile(handle_.get(), profile.data()));
    return profile;
  }

  /// libheif joins its tiles, crops it and turns it upright.
  [[nodiscard]] Array decode() const {
    check_image_size(static_cast<std::size_t>(heif_.heif_image_handle_get_width(handle_.get())),
                     static_cast<std::size_t>(heif_.heif_image_handle_get_height(handle_.get())));
    const bool has_alpha = heif_.heif_image_handle_has_alpha_channel(handle_.get()) != 0;
    const bool is_deep = heif_.heif_image_handle_get_luma_bits_per_pixel(handle_.get()) > 8;
    Part decoded = nullptr;
    check(heif_.heif_decode_image(
        handle_.get(), &decoded, kRgbColourspace,
        (is_deep ? kInterleavedRgb16 : kInterleavedRgb) + (has_alpha ? 1 : 0), nullptr));
    const OwnedPart image(decoded, heif_.heif_image_release);
    int stride = 0;
    const std::uint8_t* row =
        heif_.heif_image_get_plane_readonly(decoded, kInterleavedChannel, &stride);
    if (row == nullptr) fail_damaged(format(), "it has no pixels");
    const ImageSize size{
        static_cast<std::size_t>(heif_.heif_image_get_width(decoded, kInterleavedChannel)),
        static_cast<std::size_t>(heif_.heif_image_get_height(decoded, kInterleavedChannel)),
        has_alpha ? 4U : 3U};
    const std::size_t samples = size.width * size.channels;
    if (!is_deep) {
      Buffer<std::uint8_t> pixels(samples * size.height);
      for (std::size_t y = 0; y < size.height; ++y, row += stride)
        std::copy_n(row, samples, &pixels[y * samples]);
      return std::move(pixels).into_array(size.shape());
    }
    const int bits =
        std::clamp(heif_.heif_image_get_bits_per_pixel_range(decoded, kInterleavedChannel), 9, 16);
    Buffer<std::int32_t> pixels(samples * size.height);
    for (std::size_t y = 0; y < size.height; ++y, row += stride) {
      for (std::size_t at = 0; at < samples; ++at) {
        const int level = row[2 * at] + 256 * row[2 * at + 1];
        pixels[y * samples + at] =
            std::min((level << (16 - bits)) + (level >> (2 * bits - 16)), 65535);
      }
    }
    return std::move(pixels).into_array(size.shape());
  }

 private:
  [[nodiscard]] const char* format() const { return is_avif_ ? "AVIF" : "HEIC"; }

  /// A box's size of 0 means the rest of the file, and one of 1 that it has 64 bits.
  void require_whole(std::string_view file) const {
    const ByteReader reader{file, format(), true};
    for (std::size_t at = 0; at + 8 <= file.size();) {
      std::size_t size = reader.number(at, 4);
      const std::string_view type = file.substr(at + 4, 4);
      if (size == 1)
        size = std::size_t{reader.number(at + 8, 4)} << 32U | reader.number(at + 12, 4);
      if (size > file.size() - at && (type == "mdat" || type == "meta")) fail_truncated(format());
      if (size < 8 || size > file.size() - at) return;  // Phones append data of their own.
      at += size;
    }
  }

  void check(const HeifError& error) const {
    if (error.code == 0) return;
    const std::string cause = printable(lower_case(trim(error.message)));
    if (error.code == kUnsupportedFeature)
      fail(ErrorCode::unsupported_format, "libheif {} cannot read this {} file: {}",
           heif_.heif_get_version(), format(), cause);
    fail_damaged(format(), cause);
  }

  bool is_avif_;
  const Heif& heif_;
  OwnedPart context_{heif_.heif_context_alloc(), heif_.heif_context_free};
  OwnedPart handle_{nullptr, heif_.heif_image_handle_release};
};

}  // namespace

bool is_heif(std::string_view head) {
  const std::string_view major = brands_of(head).substr(0, 4);
  const bool is_sequence = major == "avis" || major == "msf1" || major == "hevc" || major == "hevx";
  return !is_sequence && (has_brand(head, "mif1") || has_brand(head, "heic") ||
                          has_brand(head, "heix") || has_brand(head, "avif"));
}

Array decode_heif(std::string_view file, Job& /*job*/) {
  return HeifPicture(file).decode();
}

std::string heif_colour_profile(std::string_view file) {
  try {
    return HeifPicture(file).colour_profile();
  } catch (const NotInstalled&) {
    return "";  // A server may have read the image.
  }
}

std::string describe_heif() {
  const Heif& heif = heif_for<kHevc>();
  return fmt::format("{} in {}{}", heif.heif_get_version(), heif.folder,
                     heif.heif_have_decoder_for_format(kAv1) != 0 ? "" : ", without AVIF");
}

}  // namespace inspan
