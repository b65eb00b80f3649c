#include <png.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "core/memory/buffer.h"
#include "image/formats/codecs.h"
#include "image/formats/long_jump.h"
#include "image/formats/orientation.h"
#include "image/formats/plain_png.h"
#include "image/pixels.h"
#include "io/byte_reader.h"

namespace inspan {
namespace {

class PngReader {
 public:
  explicit PngReader(std::string_view file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error,
                                    [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) {
      png_destroy_read_struct(&png_, nullptr, nullptr);
      throw std::bad_alloc();
    }
    png_set_read_fn(png_, this, on_read);
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Array read(Job& job) {
    call([&] {
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Ours give a clearer message.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER,
                                  reinterpret_cast<png_const_bytep>("zTXt\0iTXt\0iCCP"), 3);
      png_read_info(png_, info_);
    });
    ImageSize size{png_get_image_width(png_, info_), png_get_image_height(png_, info_)};
    check_image_size(size.width, size.height);
    int passes = 0;
    call([&] {
      png_set_expand(png_);  // Palettes, depths below 8 and a transparent colour.
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    size.channels = png_get_channels(png_, info_);

    const std::size_t row_bytes = png_get_rowbytes(png_, info_);
    Buffer<std::uint8_t> bytes(row_bytes * size.height);
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t y = 0; y < size.height; ++y) {
        job.checkpoint();
        call([&] { png_read_row(png_, &bytes[y * row_bytes], nullptr); });
      }
    }
    call([&] { png_read_end(png_, info_); });
    const bool is_wide = png_get_bit_depth(png_, info_) == 16;
    const Array image =
        is_wide ? widened(bytes.span(), size) : std::move(bytes).into_array(size.shape());
    return upright(image, orientation());
  }

 private:
  static Array widened(std::span<const std::uint8_t> bytes, const ImageSize& size) {
    Buffer<std::int32_t> samples(bytes.size() / 2);
    for (std::size_t at = 0; at < samples.size(); ++at) {
      samples[at] = 256 * bytes[2 * at] + bytes[2 * at + 1];
    }
    return std::move(samples).into_array(size.shape());
  }

  [[nodiscard]] unsigned orientation() const {
    png_uint_32 size = 0;
    png_bytep exif = nullptr;
    if (png_get_eXIf_1(png_, info_, &size, &exif) == 0) return 1;
    return exif_orientation({reinterpret_cast<const char*>(exif), size});
  }

  template <class Calls>
  void call(const Calls& calls) {
    if (completes(on_failure_, calls)) return;
    if (ran_out_) fail_truncated("PNG");
    fail_damaged("PNG", message_.data());
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto* self = static_cast<PngReader*>(png_get_error_ptr(png));
    std::snprintf(self->message_.data(), self->message_.size(), "%s", message);
    std::longjmp(self->on_failure_, 1);
  }

  static void on_read(png_structp png, png_bytep to, std::size_t size) {
    auto* self = static_cast<PngReader*>(png_get_io_ptr(png));
    self->ran_out_ = size > self->rest_.size();
    if (self->ran_out_) png_error(png, "truncated");
    std::memcpy(to, self->rest_.data(), size);
    self->rest_.remove_prefix(size);
  }

  std::string_view rest_;
  bool ran_out_ = false;
  std::array<char, 200> message_{};
  std::jmp_buf on_failure_{};
  png_structp png_;
  png_infop info_;
};

}  // namespace

Array decode_png(std::string_view file, Job& job) {
  if (std::optional<Array> plain = decode_plain_png(file)) return std::move(*plain);
  return PngReader(file).read(job);
}

}  // namespace inspan
