#include "video/formats/ffmpeg/colours.h"

#include <cstring>

#include "core/fail.h"
#include "core/memory/buffer.h"
#include "image/pixels.h"

namespace inspan::ffmpeg {

RgbConverter::Scaler RgbConverter::borrow(const AVFrame& frame, int width, AVPixelFormat target) {
  const std::array<int, 6> wanted = {width,        frame.width,      frame.height,
                                     frame.format, frame.colorspace, frame.color_range};
  Scaler scaler;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    scaler = std::move(idle_.back());
    idle_.pop_back();
  }
  if (scaler.made_for == wanted) return scaler;
  const auto format = static_cast<AVPixelFormat>(frame.format);
  scaler = {wanted, Owned<SwsContext>(av().sws_getContext(frame.width, frame.height, format, width,
                                                          frame.height, target, SWS_BICUBIC,
                                                          nullptr, nullptr, nullptr))};
  const AVPixFmtDescriptor& described = *av().av_pix_fmt_desc_get(format);
  if (scaler.context == nullptr) {
    fail(ErrorCode::unsupported_format, "the video's pixels are {}, which cannot be made RGB",
         described.name);
  }
  if (described.nb_components >= 3 && (described.flags & AV_PIX_FMT_FLAG_RGB) == 0) {
    const int* matrix = av().sws_getCoefficients(frame.colorspace);
    const bool is_full = frame.color_range == AVCOL_RANGE_JPEG ||
                         std::string_view(described.name).starts_with("yuvj");
    av().sws_setColorspaceDetails(scaler.context.get(), matrix, is_full ? 1 : 0, matrix, 1, 0,
                                  1 << 16, 1 << 16);
  }
  return scaler;
}

Array RgbConverter::convert(const AVFrame& frame, int width) {
  const ErrorCapture quiet;
  const auto flags = av().av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format))->flags;
  const bool has_alpha = (flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
  const ImageSize size{static_cast<std::size_t>(width), static_cast<std::size_t>(frame.height),
                       has_alpha ? 4U : 3U};
  check_image_size(size.width, size.height);
  Scaler scaler = borrow(frame, width, has_alpha ? AV_PIX_FMT_RGBA : AV_PIX_FMT_RGB24);

  // Its SIMD code writes whole groups of pixels, and leaves out a last one that has no room.
  const std::size_t row = size.width * size.channels;
  const std::size_t stride = round_up(size.width, 16) * size.channels;
  Buffer<std::uint8_t> pixels(stride * (size.height + 1) + 64);
  const std::array<std::uint8_t*, 4> planes = {pixels.data()};
  const std::array<int, 4> strides = {static_cast<int>(stride)};
  const int status = av().sws_scale(scaler.context.get(), frame.data, frame.linesize, 0,
                                    frame.height, planes.data(), strides.data());
  if (status < 0) fail(ErrorCode::bad_input, "a frame cannot be made RGB: {}", cause_of(status));
  for (std::size_t y = 1; stride != row && y < size.height; ++y) {
    std::memmove(&pixels[y * row], &pixels[y * stride], row);
  }
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(scaler));
  return std::move(pixels).into_array(size.shape());
}

}  // namespace inspan::ffmpeg
