#include "video/formats/ffmpeg/display.h"

#include <array>
#include <cmath>
#include <cstring>

#include "core/text.h"

namespace inspan::ffmpeg {

namespace {

std::span<const std::uint8_t> display_matrix_of(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_MAJOR < 61
  std::conditional_t<(LIBAVFORMAT_VERSION_MAJOR < 59), int, std::size_t> size = 0;
  const std::uint8_t* data =
      av().av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
  return {data, static_cast<std::size_t>(size)};
#else
  for (int at = 0; at < stream.codecpar->nb_coded_side_data; ++at) {
    const AVPacketSideData& side = stream.codecpar->coded_side_data[at];
    if (side.type == AV_PKT_DATA_DISPLAYMATRIX) return {side.data, side.size};
  }
  return {};
#endif
}

}  // namespace

/// The Exif orientation that is nearest the matrix, which shows (x, y) at (ax + cy, bx + dy).
std::optional<unsigned> orientation_in(std::span<const std::uint8_t> display_matrix) {
  std::array<std::int32_t, 9> matrix{};
  if (display_matrix.size() < sizeof matrix) return std::nullopt;
  std::memcpy(matrix.data(), display_matrix.data(), sizeof matrix);
  const auto [a, b, c, d] = std::array<std::int64_t, 4>{matrix[0], matrix[1], matrix[3], matrix[4]};
  if (std::abs(a) >= std::abs(b)) return a >= 0 ? (d >= 0 ? 1 : 4) : (d >= 0 ? 2 : 3);
  return b > 0 ? (c > 0 ? 5 : 6) : (c > 0 ? 8 : 7);
}

std::optional<unsigned> orientation_of(const AVStream& stream) {
  return orientation_in(display_matrix_of(stream));
}

std::optional<unsigned> orientation_of(const AVFrame& frame) {
  if (const AVFrameSideData* side =
          av().av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX))
    return orientation_in({side->data, static_cast<std::size_t>(side->size)});
  const AVDictionaryEntry* tag = av().av_dict_get(frame.metadata, "Orientation", nullptr, 0);
  return tag != nullptr ? parse_number<unsigned>(tag->value) : std::nullopt;
}

int displayed_width(AVFormatContext& format, AVStream& stream, AVFrame& frame) {
  constexpr double kUnnoticed = 0.01;  // Scaling to an even size leaves such ratios.
  constexpr double kWidest = 8;
  const double ratio = av_q2d(av().av_guess_sample_aspect_ratio(&format, &stream, &frame));
  const bool counts = std::abs(ratio - 1) > kUnnoticed && ratio >= 1 / kWidest && ratio <= kWidest;
  if (!counts) return frame.width;
  return std::max(1, static_cast<int>(std::lrint(frame.width * ratio)));
}

}  // namespace inspan::ffmpeg
