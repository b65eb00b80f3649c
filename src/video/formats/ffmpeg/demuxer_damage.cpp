// How the Demuxer tells that a part of its input is lost, which FFmpeg mostly passes over.

#include <algorithm>
#include <array>
#include <utility>

#include "core/text.h"
#include "io/byte_reader.h"
#include "video/formats/ffmpeg/demuxer.h"

namespace inspan::ffmpeg {

namespace {

/// Where an AVI file's chunks say that it ends. One written to a pipe does not know its size.
std::size_t end_of_riff(ByteSource& bytes) {
  std::string header(bytes.head());
  std::size_t end = 0;
  while (header.size() >= 8 && header.starts_with("RIFF")) {
    const std::size_t size = ByteReader{header, "AVI", false}.number(4, 4);
    if (size == 0 || size == UINT32_MAX) break;
    end = round_up(end, 2) + 8 + size;
    if (!bytes.size()) break;
    bytes.seek(round_up(end, 2));
    header = bytes.read_up_to(8, [] { return false; });
  }
  return end;
}

std::int64_t end_of_indexed_packets(AVStream& stream) {
  std::int64_t end = 0;
#if LIBAVFORMAT_VERSION_MAJOR < 59
  for (int at = stream.nb_index_entries; at-- > 0;) {
    const AVIndexEntry& entry = stream.index_entries[at];
#else
  for (int at = av().avformat_index_get_entries_count(&stream); at-- > 0;) {
    const AVIndexEntry& entry = *av().avformat_index_get_entry(&stream, at);
#endif
    end = std::max(end, entry.pos + entry.size);
  }
  return end;
}

}  // namespace

/// For a cut between two packets, where FFmpeg sees an ordinary end. Counts of frames and stated
/// durations are no evidence: intact files have wrong ones.
bool Demuxer::is_cut_short() const {
  if (bytes_ == nullptr) return false;
  const std::size_t size = bytes_->size().value_or(bytes_->position());
  if (is("avi")) return end_of_riff(*bytes_) > size;
  if (is(kMp4)) return end_of_indexed_packets(*stream_) > static_cast<std::int64_t>(size);
  if (is("mpegts")) return bytes_->head().starts_with('G') && size % 188 != 0 && size % 204 != 0;
  return is("yuv4mpegpipe") && end_of_packets_ < static_cast<std::int64_t>(size);
}

void Demuxer::check_transcript() {
  // Matroska's reader tells so of a cut, and of bytes that it passes over.
  if (const std::string complaint = std::exchange(transcript_.complaint, "");
      is(kMatroska) && !complaint.empty())
    hooks_.on_damage(lower_case(complaint));
  if (is_playlist() && (transcript_.has_lost_segment || transcript_.has_ended_early))
    hooks_.on_damage("a segment is missing or cut short");
}

/// A server may answer for a segment with nothing, or with a page. In MP4 each frame lasts until
/// the next, so a gap proves a loss; in MPEG-TS it may be a pause.
void Demuxer::check_for_gap() {
  constexpr int kTicksOfMpegTs = 90'000;
  constexpr double kLeastGapSeconds = 0.3;
  const bool is_mp4 = stream_->time_base.den != kTicksOfMpegTs || is("dash");
  const double tick = av_q2d(stream_->time_base);
  double length = static_cast<double>(packet_->duration) * tick;
  // FFmpeg 4 leaves out the durations of frames that are reordered.
  if (length <= 0 && stream_->r_frame_rate.num > 0) length = 1 / av_q2d(stream_->r_frame_rate);
  if (!is_mp4 || packet_->dts == AV_NOPTS_VALUE || length <= 0) return;
  const double start = static_cast<double>(packet_->dts) * tick;
  if (start - std::exchange(next_start_seconds_, start + length) > kLeastGapSeconds + length)
    hooks_.on_damage("a segment is missing or cut short");
}

/// Its decoder would fill in the rest without a word.
bool Demuxer::is_unfinished_jpeg() const {
  if (!is("mjpeg") && !is("jpeg_pipe")) return false;
  const std::string_view bytes(reinterpret_cast<const char*>(packet_->data),
                               static_cast<std::size_t>(packet_->size));
  const std::size_t end = bytes.rfind("\xFF\xD9");
  return end == std::string_view::npos ? bytes.starts_with("\xFF\xD8")
                                       : bytes.find("\xFF\xDA", end) != std::string_view::npos;
}

/// Only HTTP and a playlist can say that a stream is over; of others, the sender may have died.
void Demuxer::check_end_of_stream(int status) {
  AVIOContext* input = format_->pb;
  const bool is_http = url_.starts_with("http");
  if (is_playlist()) {
    // A segment that is no video may also end the reading. Sound may outlast the picture a little.
    const double slack = format_->nb_streams > 1 ? 3 : 0.5;
    const bool states_end =
        !is_live_playlist_ && format_->start_time != AV_NOPTS_VALUE && format_->duration > 0;
    if (states_end &&
        next_start_seconds_ + slack <
            static_cast<double>(format_->start_time + format_->duration) / AV_TIME_BASE)
      hooks_.on_damage("a segment is missing or cut short");
    if (status != AVERROR_EOF) note_loss(cause_of(status));
    return;
  }
  if (!is_endless_stream()) {
    const bool is_early =
        !is_http && latest_seconds_ + 2 < static_cast<double>(format_->duration) / AV_TIME_BASE;
    if (status != AVERROR_EOF || is_early || transcript_.has_ended_early)
      hooks_.on_damage("its sender stopped before the end");
    return;
  }
  // HTTP calls it an error when a body of no stated length ends.
  const int error = input != nullptr && input->error < 0 ? input->error : status;
  const bool is_closed = error == AVERROR_EOF || error == AVERROR(EIO);
  const bool is_within_packet = is("mpegts") && input != nullptr && input->pos % 188 != 0 &&
                                input->pos % 192 != 0 && input->pos % 204 != 0;
  if (!is_http || !is_closed || is_within_packet ||
      transcript_.is_chunked != transcript_.has_met_last_chunk)
    return note_loss("its sender has gone away");
  if (transcript_.is_chunked || input == nullptr) return;
  const std::string_view last(reinterpret_cast<const char*>(input->buffer),
                              static_cast<std::size_t>(input->buf_end - input->buffer));
  const bool has_last_boundary = is("mpjpeg") && trim(last).ends_with("--");
  if (!has_last_boundary) loss_ = {"its sender closed the connection", false, is("mpjpeg")};
}

void Demuxer::note_loss(const std::string& cause) {
  if (!is_endless_stream()) return hooks_.on_damage(cause);
  loss_ = {cause, true, true};
}

}  // namespace inspan::ffmpeg
