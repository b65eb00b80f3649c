#include "video/formats/ffmpeg/demuxer.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <thread>

#include "core/fail.h"
#include "core/hash.h"
#include "core/text.h"

namespace inspan::ffmpeg {
namespace {

constexpr int kBufferBytes = 1 << 16;
constexpr int kMaxErrorsInARow = 100;
constexpr double kLongestSilenceSeconds = 15;
/// Times real time. Above 1, to make up for the waits for segments.
constexpr double kPlaylistSpeed = 1.25;
constexpr double kLongestPauseSeconds = 0.25;
constexpr const char* kNetworkProtocols =
    "http,https,httpproxy,tls,tcp,udp,rtp,srtp,rtmp,rtmps,srt,crypto";
constexpr std::string_view kAnyAuthority = "none";

/// The default is to verify from FFmpeg 9 on, and not before.
void add_trust(AVDictionary** options, const std::string& ca_file) {
  av().av_dict_set(options, "tls_verify", ca_file == kAnyAuthority ? "0" : "1", 0);
  if (!ca_file.empty() && ca_file != kAnyAuthority)
    av().av_dict_set(options, "ca_file", ca_file.c_str(), 0);
}

/// Throws where FFmpeg would connect without checking the certificate, or whose it is.
void require_whole_check(std::string_view url) {
  if (LIBAVFORMAT_VERSION_MAJOR >= 62) return;
  const std::string_view options = av().avformat_configuration();
  const std::string scheme = lower_case(url.substr(0, url.find("://")));
  const bool skips_name =
      options.find("--enable-openssl") != std::string_view::npos &&
      (scheme.ends_with("https") || scheme.ends_with("rtmps") || scheme.ends_with("tls"));
  if (scheme != "rtsps" && !skips_name) return;
  fail(ErrorCode::invalid_argument,
       "before version 8, FFmpeg cannot check {}; to connect without that, set ca_file "
       "(--ca-file) to none",
       skips_name ? "whose a certificate is when it is built with OpenSSL, as this one is"
                  : "the certificate of an RTSP camera");
}

/// Whether another try may work.
bool is_passing(int status) {
  constexpr std::array kErrors = {AVERROR_EXIT,           AVERROR_HTTP_SERVER_ERROR,
                                  AVERROR_HTTP_OTHER_4XX, AVERROR(ECONNREFUSED),
                                  AVERROR(ECONNRESET),    AVERROR(ETIMEDOUT),
                                  AVERROR(EHOSTUNREACH),  AVERROR(ENETUNREACH),
                                  AVERROR(EIO),           AVERROR_EOF};
  return std::ranges::count(kErrors, status) > 0;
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

Demuxer::Demuxer(std::unique_ptr<ByteSource> bytes, std::string url, VideoOpening opening,
                 Hooks hooks)
    : bytes_(std::move(bytes)),
      url_(std::move(url)),
      opening_(std::move(opening)),
      hooks_(std::move(hooks)) {
  begin();
}

void Demuxer::begin() {
  ErrorCapture log;
  transcript_.listen(log, nullptr);
  open();
  // Only a finished playlist states a duration. Later, FFmpeg may guess one from a bit rate.
  is_live_playlist_ = is("hls") && format_->duration <= 0;
  if (opening_.may_be_live && is_endless_stream() &&
      (is("mpjpeg") || is("mjpeg") || is("jpeg_pipe")))
    stamp_on_arrival();
  const int status = av().avformat_find_stream_info(format_.get(), nullptr);
  rethrow();
  choose_stream();
  if (status < 0) fail(ErrorCode::bad_input, "the video is damaged: {}", cause_of(status));
}

/// A camera's JPEGs carry no times, and come at whatever rate it manages.
void Demuxer::stamp_on_arrival() {
  av().av_opt_set_int(format_.get(), "use_wallclock_as_timestamps", 1, 0);
  format_->fps_probe_size = 0;  // Or the first result would wait for dozens of frames.
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    stream->time_base = {1, 1000};
    stream->r_frame_rate = stream->avg_frame_rate = av().av_d2q(opening_.frame_rate, 60000);
  }
}

int Demuxer::open_connection(AVFormatContext* format, AVIOContext** input, const char* url,
                             int flags, AVDictionary** options) {
  Demuxer& demuxer = *static_cast<Demuxer*>(format->opaque);
  try {
    if (demuxer.opening_.ca_file != kAnyAuthority) require_whole_check(url);
  } catch (...) {
    demuxer.failure_ = std::current_exception();
    return AVERROR_EXIT;
  }
  Options own;
  if (options == nullptr) options = own.address();
  add_trust(options, demuxer.opening_.ca_file);
  return demuxer.usual_opener_(format, input, url, flags, options);
}

/// FFmpeg does not pass the wish on to a playlist's segments.
void Demuxer::trust_only_known_hosts(AVFormatContext& context, Options& options) {
  if (opening_.ca_file != kAnyAuthority) {
    if (std::error_code ignored;
        !opening_.ca_file.empty() && !std::filesystem::exists(opening_.ca_file, ignored))
      fail(ErrorCode::not_found, "there is no ca_file {}", quote(opening_.ca_file));
    require_whole_check(url_);
  }
  add_trust(options.address(), opening_.ca_file);
  context.opaque = this;
  usual_opener_ = std::exchange(context.io_open, open_connection);
}

bool Demuxer::is(std::string_view name) const {
  return split(format_->iformat->name, ',')[0] == name;
}

void Demuxer::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

/// With no file name, so that only the contents tell the format.
InputFormat* Demuxer::probe() {
  auto* buffer = static_cast<std::uint8_t*>(allocated(av().av_malloc(kBufferBytes)));
  input_.reset(av().avio_alloc_context(buffer, kBufferBytes, 0, this, read_bytes, nullptr,
                                       bytes_->size() ? seek_bytes : nullptr));
  if (input_ == nullptr) av().av_free(buffer);
  InputFormat* kind = nullptr;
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

void Demuxer::open() {
  InputFormat* kind = bytes_ != nullptr ? probe() : nullptr;
  Options options;
  options.set("protocol_whitelist", bytes_ != nullptr ? "none" : kNetworkProtocols);
  options.set("framerate",
              fmt::format("{}", opening_.frame_rate));  // For formats that have no times.
  // By default the first result would wait for five seconds of a stream.
  if (bytes_ == nullptr || !bytes_->size()) options.set("analyzeduration", "1000000");
  if (url_.starts_with("rtsp")) options.set("rtsp_flags", "prefer_tcp");
  format_.reset(allocated(av().avformat_alloc_context()));
  if (bytes_ == nullptr) trust_only_known_hosts(*format_, options);
  AVFormatContext* context = format_.release();
  context->pb = input_.get();
  context->interrupt_callback = {should_give_up, this};
  const int status = av().avformat_open_input(&context, url_.c_str(), kind, options.address());
  format_.reset(context);
  rethrow();
  if (status >= 0) return;
  if (url_.starts_with("file:"))
    fail(ErrorCode::invalid_argument, "give a file's path, not its URL");
  if (transcript_.has_refused_certificate) {
    fail(ErrorCode::bad_input,
         "its certificate is not from a trusted authority, or is for another name; give the "
         "authority's as ca_file (--ca-file)");
  }
  if (kind == nullptr) {
    fail(status == AVERROR_HTTP_NOT_FOUND
             ? ErrorCode::not_found
             : (is_passing(status) ? ErrorCode::io_failure : ErrorCode::bad_input),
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
    transcript_.listen(log, format_.get());
    const int status = av().av_read_frame(format_.get(), packet_.get());
    rethrow();
    if (has_given_up_) return nullptr;
    check_transcript();
    if (status < 0 && should_give_up(this) != 0) break;
    if (bytes_ == nullptr && status < 0 && status != AVERROR(EAGAIN) &&
        status != AVERROR_INVALIDDATA) {
      check_end_of_stream(status);
      return nullptr;
    }
    // The reader of multipart JPEG has no other word for its closing boundary.
    if (status == AVERROR_EOF || (status < 0 && is("mpjpeg") && format_->pb->eof_reached != 0 &&
                                  end_of_packets_ + 128 > format_->pb->pos)) {
      if (is_cut_short()) hooks_.on_damage("it is cut short");
      return nullptr;
    }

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
    if ((packet_->flags & AV_PKT_FLAG_CORRUPT) != 0 || is_unfinished_jpeg())
      hooks_.on_damage("it is cut short");
    if (packet_->size <= 0) continue;
    if (sound_ != nullptr) sound_->add(*packet_, *format_->streams[packet_->stream_index]);
    if (packet_->stream_index != stream_->index) continue;
    if (!first_checksum_)
      first_checksum_ = checksum_of(
          {reinterpret_cast<const char*>(packet_->data), static_cast<std::size_t>(packet_->size)});
    latest_seconds_ =
        std::max(latest_seconds_, static_cast<double>(packet_->pts) * av_q2d(stream_->time_base));
    if (is_playlist()) check_for_gap();
    if (is_live_playlist_) pace();
    return packet_.get();
  }
  rethrow();
  if (!has_given_up_)
    note_loss(fmt::format("no frame came for {} seconds", kLongestSilenceSeconds));
  return nullptr;
}

bool Demuxer::can_jump() const {
  return bytes_ != nullptr && bytes_->size() && (is(kMp4) || is(kMatroska));
}

void Demuxer::rewind() {
  stream_ = nullptr;
  format_.reset();
  if (sound_ != nullptr) sound_->forget_waiting();
  bytes_->seek(0);
  end_of_packets_ = 0;
  begin();
}

void Demuxer::reconnect() {
  stream_ = nullptr;
  format_.reset();
  transcript_ = {};
  loss_.reset();
  first_checksum_.reset();
  end_of_packets_ = 0;
  next_start_seconds_ = HUGE_VAL;
  last_packet_seconds_ = steady_seconds();
  begin();
}

void Demuxer::seek(std::int64_t timestamp) {
  if (sound_ != nullptr) sound_->forget_waiting();
  // The caller sees where it has landed.
  av().av_seek_frame(format_.get(), stream_->index, timestamp, AVSEEK_FLAG_BACKWARD);
  rethrow();
}

}  // namespace inspan::ffmpeg
