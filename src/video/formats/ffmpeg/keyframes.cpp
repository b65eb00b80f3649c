#include "video/formats/ffmpeg/keyframes.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace inspan::ffmpeg {

namespace {

/// No codec shows a frame more than 16 places from where it stores it.
constexpr std::size_t kReordering = 32;

}  // namespace

std::optional<Keyframe> keyframe_before(Demuxer& demuxer, std::int64_t first_shown,
                                        std::int64_t wanted) {
  const AVCodecID codec = demuxer.stream().codecpar->codec_id;
  // Its packets may hold two frames, or none.
  if (codec == AV_CODEC_ID_MPEG4) return std::nullopt;
  const double ticks_in_second = 1 / av_q2d(demuxer.stream().time_base);
  std::vector<std::int64_t> shown;
  std::optional<std::int64_t> key;
  for (std::size_t beyond = 0; beyond < kReordering;) {
    const AVPacket* packet = demuxer.next();
    if (packet == nullptr) break;
    const bool is_hidden = (packet->flags & AV_PKT_FLAG_DISCARD) != 0 ||
                           (codec == AV_CODEC_ID_VP8 && (packet->data[0] & 0x10U) == 0);
    if (is_hidden) continue;
    if (packet->pts == AV_NOPTS_VALUE) return std::nullopt;
    if ((packet->flags & AV_PKT_FLAG_KEY) != 0) {
      if (packet->pts <= key) return std::nullopt;  // Recordings that were joined.
      if (packet->pts <= wanted) key = packet->pts;
    }
    if (packet->pts >= first_shown) shown.push_back(packet->pts);
    beyond += packet->pts > wanted ? 1 : 0;
  }
  std::ranges::sort(shown);
  // Two that are shown at once are a hidden frame, or two fields.
  const auto coincide = [&](std::int64_t one, std::int64_t next) {
    return static_cast<double>(next) - static_cast<double>(one) <= ticks_in_second / 1000;
  };
  if (key <= first_shown || std::ranges::adjacent_find(shown, coincide) != shown.end())
    return std::nullopt;
  return Keyframe{key.value_or(0),
                  std::ranges::lower_bound(shown, key.value_or(0)) - shown.begin()};
}

}  // namespace inspan::ffmpeg
