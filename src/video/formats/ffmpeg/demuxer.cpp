#include "video/formats/ffmpeg/demuxer.h"

#include <algorithm>
#include <chrono>
#include <span>
#include <thread>

#include "core/fail.h"
#include "core/text.h"
#include "io/byte_reader.h"

namespace inspan::ffmpeg {
namespace {

constexpr int kBufferBytes = 1 << 16;
constexpr int kMaxErrorsInARow = 100;
constexpr double kLongestSilenceSeconds = 15;
/// Times real time. Above 1, to make up for the waits for segments.
constexpr double kPlaylistSpeed = 1.25;
constexpr double kLongestPauseSeconds = 0.25;
/// No codec shows a frame more than 16 places from where it stores it.
constexpr std::size_t kReordering = 32;
constexpr const char* kNetworkProtocols =
    "http,https,httpproxy,tls,tcp,udp,rtp,srtp,rtmp,rtmps,srt,crypto";
constexpr std::string_view kMp4 = "mov";
constexpr std::string_view kMatroska = "matroska";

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
  for (int at = av().avformat_index_get_entries_count(&stream); at-- > 0;) {
    const AVIndexEntry& entry = *av().avformat_index_get_entry(&stream, at);
    end = std::max(end, entry.pos + entry.size);
  }
  return end;
}

}  // namespace

void Demuxer::Close::operator()(AVIOContext* input) const {
  av().av_free(input->buffer);
  av().avio_context_free(&input);
}

int Demuxer::should_give_up(void* self) {
  Demuxer& demuxer = *static_cast<Demuxer*>(self);
  try {
    demuxer.has_given_up_ = demuxer.has_given_up_ || demuxer.hooks_.give_up();
  } catch (...) {
    demuxer.failure_ = std::current_exception();
    demuxer.has_given_up_ = true;
  }
  const bool is_silent = demuxer.bytes_ == nullptr &&
                         steady_seconds() - demuxer.last_packet_seconds_ > kLongestSilenceSeconds;
  return demuxer.has_given_up_ || is_silent ? 1 : 0;
}

int Demuxer::read_bytes(void* self, std::uint8_t* to, int count) {
  Demuxer& demuxer = *static_cast<Demuxer*>(self);
  try {
    const std::size_t got =
        demuxer.bytes_->read({reinterpret_cast<char*>(to), static_cast<std::size_t>(count)},
                             [&] { return should_give_up(self) != 0; });
    return got > 0 ? static_cast<int>(got) : AVERROR_EOF;
  } catch (...) {
    demuxer.failure_ = std::current_exception();
    return AVERROR(EIO);
  }
}

std::int64_t Demuxer::seek_bytes(void* self, std::int64_t offset, int from) {
  ByteSource& bytes = *static_cast<Demuxer*>(self)->bytes_;
  if ((from & AVSEEK_SIZE) != 0) return static_cast<std::int64_t>(bytes.size().value_or(0));
  if ((from & ~AVSEEK_FORCE) != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  bytes.seek(static_cast<std::size_t>(offset));
  return offset;
}

Demuxer::Demuxer(std::unique_ptr<ByteSource> bytes, const std::string& url, double frame_rate,
                 Hooks hooks)
    : bytes_(std::move(bytes)), hooks_(std::move(hooks)) {
  open(url, frame_rate);
  // Only a finished playlist states a duration. Later, FFmpeg may guess one from a bit rate.
  is_live_playlist_ = is("hls") && format_->duration <= 0;
  const int status = av().avformat_find_stream_info(format_.get(), nullptr);
  rethrow();
  choose_stream();
  if (status < 0) fail(ErrorCode::bad_input, "the video is damaged: {}", cause_of(status));
}

bool Demuxer::is(std::string_view name) const {
  return split(format_->iformat->name, ',')[0] == name;
}

void Demuxer::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

/// With no file name, so that only the contents tell the format.
const AVInputFormat* Demuxer::probe() {
  auto* buffer = static_cast<std::uint8_t*>(allocated(av().av_malloc(kBufferBytes)));
  input_.reset(av().avio_alloc_context(buffer, kBufferBytes, 0, this, read_bytes, nullptr,
                                       bytes_->size() ? seek_bytes : nullptr));
  if (input_ == nullptr) av().av_free(buffer);
  const AVInputFormat* kind = nullptr;
  const int score = av().av_probe_input_buffer2(allocated(input_.get()), &kind, "", nullptr, 0, 0);
  rethrow();
  if (score < 0) {
    fail(ErrorCode::unsupported_format, "the file is neither an image nor a video of a known kind");
  }
  for (const std::string_view list : {"concat", "hls", "dash", "sdp", "imf"}) {
    if (kind->name != list) continue;
    fail(ErrorCode::unsupported_format,
         "the file is a list of other files or streams, which are not opened; give one of those");
  }
  return kind;
}

void Demuxer::open(const std::string& url, double frame_rate) {
  const AVInputFormat* kind = bytes_ != nullptr ? probe() : nullptr;
  Options options;
  options.set("protocol_whitelist", bytes_ != nullptr ? "none" : kNetworkProtocols);
  options.set("framerate", fmt::format("{}", frame_rate));  // For formats that have no times.
  // By default the first result would wait for five seconds of a stream.
  if (bytes_ == nullptr || !bytes_->size()) options.set("analyzeduration", "1000000");
  if (url.starts_with("rtsp")) options.set("rtsp_flags", "prefer_tcp");
  AVFormatContext* context = allocated(av().avformat_alloc_context());
  context->pb = input_.get();
  context->interrupt_callback = {should_give_up, this};
  const int status = av().avformat_open_input(&context, url.c_str(), kind, options.address());
  format_.reset(context);
  rethrow();
  if (status >= 0) return;
  if (url.starts_with("file:"))
    fail(ErrorCode::invalid_argument, "give a file's path, not its URL");
  if (kind == nullptr) {
    fail(status == AVERROR_HTTP_NOT_FOUND ? ErrorCode::not_found : ErrorCode::bad_input,
         "the stream cannot be opened: {}",
         status == AVERROR_EXIT ? "it did not answer" : cause_of(status));
  }
  const bool is_mp4 = std::string_view(kind->name).starts_with(kMp4);
  fail(ErrorCode::bad_input, "the video is damaged or cut short: {}",
       is_mp4 ? "its index is missing or unreadable" : cause_of(status));
}

/// The default one, or else the largest. A cover picture is none.
void Demuxer::choose_stream() {
  const auto rank = [](const AVStream* stream) {
    return std::pair((stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                     std::int64_t{stream->codecpar->width} * stream->codecpar->height);
  };
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    const bool is_video = stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
                          (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
    if (is_video && (stream_ == nullptr || rank(stream) > rank(stream_))) stream_ = stream;
  }
  if (stream_ == nullptr) fail(ErrorCode::unsupported_format, "it holds no image or video");
}

bool Demuxer::is_endless_stream() const {
  const bool has_size = format_->pb != nullptr && av().avio_size(format_->pb) > 0;
  return is_live_playlist_ || (bytes_ == nullptr && !has_size && format_->duration <= 0);
}

bool Demuxer::may_need_to_seek() const {
  return bytes_ != nullptr && !bytes_->size() && is(kMp4);
}

double Demuxer::extent() const {
  const std::size_t size = bytes_ != nullptr ? bytes_->size().value_or(0) : 0;
  return size > 0 ? static_cast<double>(end_of_packets_) / static_cast<double>(size) : 0;
}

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

/// A playlist delivers seconds of video at once, and a live source drops what the workers cannot
/// take.
void Demuxer::pace() {
  if (packet_->dts == AV_NOPTS_VALUE) return;
  const double timestamp = static_cast<double>(packet_->dts) * av_q2d(stream_->time_base);
  const double pause =
      std::clamp((timestamp - paced_timestamp_) / kPlaylistSpeed, 0.0, kLongestPauseSeconds);
  std::this_thread::sleep_for(
      std::chrono::duration<double>(paced_seconds_ + pause - steady_seconds()));
  paced_timestamp_ = timestamp;
  paced_seconds_ = steady_seconds();
}

const AVPacket* Demuxer::next() {
  last_packet_seconds_ = steady_seconds();
  for (int errors = 0; errors < kMaxErrorsInARow && should_give_up(this) == 0;) {
    av().av_packet_unref(packet_.get());
    ErrorCapture log;
    log.speaker = format_.get();
    const int status = av().av_read_frame(format_.get(), packet_.get());
    rethrow();
    if (has_given_up_) return nullptr;
    // Matroska's reader tells of a cut, and of bytes that it passes over, only in its log.
    if (is(kMatroska) && !log.complaint.empty()) hooks_.on_damage(lower_case(log.complaint));
    if (status < 0 && should_give_up(this) != 0) break;
    if (status == AVERROR_EOF) {
      if (is_cut_short()) hooks_.on_damage("it is cut short");
      return nullptr;
    }
    // HTTP calls it an error when a body of no stated length ends.
    if (status == AVERROR(EIO) && is_endless_stream()) return nullptr;
    if (status == AVERROR(EAGAIN)) continue;
    if (status < 0) {
      hooks_.on_damage(cause_of(status));
      if (status != AVERROR_INVALIDDATA) return nullptr;
      ++errors;
      continue;
    }
    if (packet_->pos >= 0)
      end_of_packets_ = std::max(end_of_packets_, packet_->pos + packet_->size);
    // A transport stream marks every packet after a joint so; its decoder knows better.
    if (is("mpegts")) packet_->flags &= ~AV_PKT_FLAG_CORRUPT;
    if ((packet_->flags & AV_PKT_FLAG_CORRUPT) != 0) hooks_.on_damage("it is cut short");
    if (packet_->stream_index != stream_->index || packet_->size <= 0) continue;
    if (is_live_playlist_) pace();
    return packet_.get();
  }
  rethrow();
  if (!has_given_up_) {
    hooks_.on_damage(fmt::format("no frame came for {} seconds", kLongestSilenceSeconds));
  }
  return nullptr;
}

std::optional<Demuxer::Keyframe> Demuxer::skip_to(std::int64_t timestamp) {
  // In these a packet is one frame, and carries the time at which it is shown.
  if (bytes_ == nullptr || !bytes_->size() || !(is(kMp4) || is(kMatroska))) return std::nullopt;
  std::optional<Keyframe> last;
  std::int64_t frames = 0;
  for (std::size_t beyond = 0; beyond < kReordering;) {
    const AVPacket* packet = next();
    if (packet == nullptr) break;
    const bool is_shown = (packet->flags & AV_PKT_FLAG_DISCARD) == 0;
    if (is_shown && (packet->flags & AV_PKT_FLAG_KEY) != 0 && packet->pts <= timestamp) {
      last = {packet->pts, frames};
    } else if (is_shown && last && packet->pts < last->timestamp) {
      ++last->index;  // Stored after the keyframe, but shown before it.
    }
    frames += is_shown ? 1 : 0;
    beyond += packet->pts > timestamp ? 1 : 0;
  }
  if (frames == 0) return std::nullopt;
  const std::int64_t first = stream_->start_time == AV_NOPTS_VALUE ? 0 : stream_->start_time;
  const Keyframe found = last.value_or(Keyframe{first, 0});
  const int status =
      av().av_seek_frame(format_.get(), stream_->index, found.timestamp, AVSEEK_FLAG_BACKWARD);
  rethrow();
  if (status < 0) fail(ErrorCode::bad_input, "it cannot seek to the start: {}", cause_of(status));
  return found;
}

}  // namespace inspan::ffmpeg
