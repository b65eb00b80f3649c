#include <array>
#include <cstdio>
#include <cstdlib>

// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>

// It numbers the messages by the version that jpeglib.h declares.
#include <jerror.h>

#include "core/memory/buffer.h"
#include "image/formats/codecs.h"
#include "image/formats/long_jump.h"
#include "image/formats/orientation.h"
#include "image/pixels.h"
#include "io/byte_reader.h"

namespace inspan {
namespace {

constexpr int kMaxScans = 500;  // Encoders write about 10; each costs a pass over the image.

/// libjpeg fills what it cannot read with grey and only warns. Here those warnings are errors.
struct JpegErrors : jpeg_error_mgr {
  JpegErrors() : jpeg_error_mgr() {
    jpeg_std_error(this);
    error_exit = stop;
    emit_message = [](j_common_ptr codec, int level) {
      if (level >= 0) return;
      const int code = codec->err->msg_code;
      if (code == JWRN_JPEG_EOF) static_cast<JpegErrors*>(codec->err)->ran_out = true;
      if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC ||
          code == JWRN_BOGUS_PROGRESSION || code == JWRN_ARITH_BAD_CODE ||
          (code == JWRN_EXTRANEOUS_DATA && is_between_scans(codec))) {
        stop(codec);
      }
    };
  }

  /// Cameras pad their headers, their restarts and their end. Bytes that are left before another
  /// scan mean that the last one was misread.
  static bool is_between_scans(j_common_ptr codec) {
    constexpr int kHuffmanTable = 0xC4;
    constexpr int kStartOfScan = 0xDA;
    const int marker = codec->err->msg_parm.i[1];
    return reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number > 0 &&
           (marker == kHuffmanTable || marker == kStartOfScan);
  }

  static void stop(j_common_ptr codec) {
    auto* self = static_cast<JpegErrors*>(codec->err);
    self->format_message(codec, self->message.data());
    std::longjmp(self->on_failure, 1);
  }

  bool ran_out = false;
  std::array<char, JMSG_LENGTH_MAX> message{};
  std::jmp_buf on_failure{};
};

class JpegReader {
 public:
  JpegReader() { codec_.err = &errors_; }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&codec_); }

  Array read(std::string_view file, Job& job) {
    bool shows_missing_data = false;
    call([&] {
      jpeg_create_decompress(&codec_);
      codec_.progress = &scan_limit_;
      jpeg_mem_src(&codec_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
      jpeg_save_markers(&codec_, JPEG_APP0 + 1, 0xFFFF);
      jpeg_read_header(&codec_, TRUE);
      shows_missing_data = jpeg_has_multiple_scans(&codec_) == FALSE && codec_.arith_code == FALSE;
    });
    check_image_size(codec_.image_width, codec_.image_height);
    // libjpeg-turbo 3 gives lossless samples of fewer bits unscaled.
    if (codec_.data_precision != 8) {
      fail(ErrorCode::unsupported_format, "this kind of JPEG cannot be read: it has {} bits",
           codec_.data_precision);
    }
    call([&] { jpeg_start_decompress(&codec_); });
    // A file of one Huffman scan that lacks only its end marker is whole.
    if (errors_.ran_out && !shows_missing_data) fail_truncated("JPEG");
    if (codec_.out_color_space == JCS_UNKNOWN) {
      fail(ErrorCode::unsupported_format, "the JPEG file's colour space is unknown");
    }

    const ImageSize size{codec_.output_width, codec_.output_height,
                         static_cast<std::size_t>(codec_.output_components)};
    Buffer<std::uint8_t> samples(size.pixels() * size.channels);
    while (codec_.output_scanline < codec_.output_height) {
      job.checkpoint();
      JSAMPROW row = &samples[codec_.output_scanline * size.width * size.channels];
      call([&] { jpeg_read_scanlines(&codec_, &row, 1); });
    }
    if (errors_.ran_out && !shows_missing_data) fail_truncated("JPEG");
    const bool is_ink = codec_.out_color_space == JCS_CMYK;
    const Array image =
        is_ink ? ink_to_rgb(samples.span(), size) : std::move(samples).into_array(size.shape());
    return upright(image, orientation());
  }

 private:
  [[nodiscard]] Array ink_to_rgb(std::span<const std::uint8_t> inks, const ImageSize& size) const {
    const unsigned flip =
        codec_.saw_Adobe_marker != FALSE ? 0 : 255;  // Adobe stores no ink as 255.
    Buffer<std::uint8_t> rgb(3 * size.pixels());
    for (std::size_t pixel = 0; pixel < size.pixels(); ++pixel) {
      const unsigned paper = inks[4 * pixel + 3] ^ flip;
      for (std::size_t at = 0; at < 3; ++at) {
        rgb[3 * pixel + at] =
            static_cast<std::uint8_t>(((inks[4 * pixel + at] ^ flip) * paper + 127) / 255);
      }
    }
    return std::move(rgb).into_array({size.height, size.width, 3});
  }

  [[nodiscard]] unsigned orientation() const {
    constexpr std::string_view kExif("Exif\0\0", 6);
    for (jpeg_saved_marker_ptr marker = codec_.marker_list; marker != nullptr;
         marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (data.starts_with(kExif)) return exif_orientation(data.substr(kExif.size()));
    }
    return 1;
  }

  template <class Calls>
  void call(const Calls& calls) {
    if (completes(errors_.on_failure, calls)) return;
    if (errors_.ran_out) fail_truncated("JPEG");
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (errors_.msg_code == JERR_IMAGE_TOO_BIG) {
      check_image_size(codec_.image_width, codec_.image_height);
    }
    if (codec_.input_scan_number > kMaxScans) {
      fail(ErrorCode::too_large, "the JPEG file has more than {} scans", kMaxScans);
    }
    if (errors_.msg_code == JERR_BAD_PRECISION || errors_.msg_code == JERR_SOF_UNSUPPORTED) {
      fail(ErrorCode::unsupported_format, "this kind of JPEG cannot be read: {}",
           errors_.message.data());
    }
    fail_damaged("JPEG", errors_.message.data());
  }

  static void limit_scans(j_common_ptr codec) {
    if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number > kMaxScans) {
      JpegErrors::stop(codec);
    }
  }

  JpegErrors errors_;
  jpeg_progress_mgr scan_limit_{limit_scans, 0, 0, 0, 0};
  jpeg_decompress_struct codec_{};
};

}  // namespace

Array decode_jpeg(std::string_view file, Job& job) {
  return JpegReader().read(file, job);
}

std::string encode_jpeg(const Array& image, std::string_view profile) {
  constexpr int kQuality = 92;
  const ImageSize size = image_size(image.shape());
  auto* samples = const_cast<std::uint8_t*>(image.values<std::uint8_t>().data());  // Only read.
  JpegErrors errors;
  jpeg_compress_struct codec{};
  codec.err = &errors;
  unsigned char* bytes = nullptr;
  unsigned long length = 0;
  const bool done = completes(errors.on_failure, [&] {
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &bytes, &length);
    codec.image_width = static_cast<JDIMENSION>(size.width);
    codec.image_height = static_cast<JDIMENSION>(size.height);
    codec.input_components = static_cast<int>(size.channels);
    codec.in_color_space = size.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, kQuality, TRUE);
    jpeg_start_compress(&codec, TRUE);
    if (!profile.empty())
      jpeg_write_icc_profile(&codec, reinterpret_cast<const JOCTET*>(profile.begin()),
                             static_cast<unsigned>(profile.size()));
    while (codec.next_scanline < codec.image_height) {
      JSAMPROW row = samples + codec.next_scanline * size.width * size.channels;
      jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
  });
  // Only this brings `bytes` up to date once the buffer has grown.
  if (!done && codec.dest != nullptr) codec.dest->term_destination(&codec);
  jpeg_destroy_compress(&codec);
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(bytes, std::free);
  if (!done) fail(ErrorCode::invalid_argument, "cannot encode a JPEG: {}", errors.message.data());
  return {reinterpret_cast<const char*>(bytes), length};
}

}  // namespace inspan
