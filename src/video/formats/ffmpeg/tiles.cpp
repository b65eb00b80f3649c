#include "video/formats/ffmpeg/tiles.h"

#include <algorithm>
#include <span>

#include "core/fail.h"
#include "core/memory/buffer.h"
#include "image/formats/orientation.h"
#include "image/pixels.h"
#include "video/formats/ffmpeg/colours.h"
#include "video/formats/ffmpeg/decoder.h"
#include "video/formats/ffmpeg/display.h"

namespace inspan::ffmpeg {

#if LIBAVFORMAT_VERSION_MAJOR < 61

std::optional<Array> tiled_picture(Demuxer& /*demuxer*/) {
  return std::nullopt;
}

#else

namespace {

/// The default one, or else the largest: others are a gain map or a depth map.
const AVStreamGroup* main_grid_of(const AVFormatContext& format) {
  const AVStreamGroup* best = nullptr;
  const auto rank = [](const AVStreamGroup* group) {
    return std::pair(
        (group->disposition & AV_DISPOSITION_DEFAULT) != 0,
        std::int64_t{group->params.tile_grid->width} * group->params.tile_grid->height);
  };
  for (const AVStreamGroup* group : std::span(format.stream_groups, format.nb_stream_groups)) {
    if (group->type == AV_STREAM_GROUP_PARAMS_TILE_GRID &&
        (best == nullptr || rank(group) > rank(best)))
      best = group;
  }
  return best;
}

Array tile_in(const AVPacket& packet, const AVStream& stream, RgbConverter& converter) {
  const Owned<AVCodecContext> decoder = decoder_for(stream, 1);
  const Owned<AVFrame> frame(allocated(av().av_frame_alloc()));
  av().avcodec_send_packet(decoder.get(), &packet);
  av().avcodec_send_packet(decoder.get(), nullptr);
  if (av().avcodec_receive_frame(decoder.get(), frame.get()) < 0 || frame->decode_error_flags != 0)
    fail(ErrorCode::bad_input, "the image is damaged: a tile cannot be decoded");
  return flattened(converter.convert(*frame, frame->width));
}

/// As far as it lies within the picture.
void paste(const Array& tile, std::int64_t left, std::int64_t top, Buffer<std::uint8_t>& pixels,
           const AVStreamGroupTileGrid& grid) {
  const auto width = static_cast<std::int64_t>(tile.shape()[1]);
  const std::int64_t first = std::max<std::int64_t>(left, 0);
  const std::int64_t end = std::min<std::int64_t>(left + width, grid.width);
  for (std::int64_t y = std::max<std::int64_t>(top, 0);
       first < end &&
       y < std::min<std::int64_t>(top + static_cast<std::int64_t>(tile.shape()[0]), grid.height);
       ++y)
    std::copy_n(tile.values<std::uint8_t>().data() + 3 * ((y - top) * width + first - left),
                3 * (end - first), pixels.data() + 3 * (y * grid.width + first));
}

unsigned orientation_of_grid([[maybe_unused]] const AVStreamGroupTileGrid& grid) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(61, 8, 100)
  for (const AVPacketSideData& side :
       std::span(grid.coded_side_data, static_cast<std::size_t>(grid.nb_coded_side_data))) {
    if (side.type == AV_PKT_DATA_DISPLAYMATRIX)
      return orientation_in({side.data, side.size}).value_or(1);
  }
#endif
  return 1;
}

}  // namespace

std::optional<Array> tiled_picture(Demuxer& demuxer) {
  const AVStreamGroup* group = main_grid_of(demuxer.format());
  if (group == nullptr) return std::nullopt;
  const AVStreamGroupTileGrid& grid = *group->params.tile_grid;
  const ImageSize size{static_cast<std::size_t>(grid.width), static_cast<std::size_t>(grid.height),
                       3};
  check_image_size(size.width, size.height);
  Buffer<std::uint8_t> pixels(3 * size.pixels(), 0);
  RgbConverter converter;
  std::vector<bool> is_placed(grid.nb_tiles);
  while (const AVPacket* packet = demuxer.next(true)) {
    for (std::size_t tile = 0; tile < is_placed.size(); ++tile) {
      const auto& [member, left, top] = grid.offsets[tile];
      if (is_placed[tile] || member >= group->nb_streams ||
          group->streams[member]->index != packet->stream_index)
        continue;
      paste(tile_in(*packet, *group->streams[member], converter),
            std::int64_t{left} - grid.horizontal_offset, std::int64_t{top} - grid.vertical_offset,
            pixels, grid);
      is_placed[tile] = true;
    }
  }
  if (std::ranges::count(is_placed, false) > 0)
    fail(ErrorCode::bad_input, "the image is damaged or cut short: some of its tiles are missing");
  return upright(std::move(pixels).into_array(size.shape()), orientation_of_grid(grid));
}

#endif

}  // namespace inspan::ffmpeg
