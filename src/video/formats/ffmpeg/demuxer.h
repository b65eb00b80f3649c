#pragma once

#include <cmath>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "video/formats/ffmpeg/sound.h"
#include "video/formats/ffmpeg/transcript.h"
#include "video/formats/video_codecs.h"

namespace inspan::ffmpeg {

/// Takes the packets of a container's video stream, and notices where the container is damaged.
/// Call it under a ErrorCapture.
class Demuxer {
 public:
  struct Hooks {
    ByteSource::GiveUp give_up;  ///< May throw, which then comes out of the call that asked.
    std::function<void(const std::string& how)> on_damage;
  };
  /// How an endless stream has stopped without saying that it is over.
  struct Loss {
    std::string cause;
    bool is_certain;     ///< Otherwise its connection was only closed, as at an end.
    bool is_unfinished;  ///< Its format has an end, which did not come.
  };

  /// Reads the bytes if there are any, and else the URL.
  Demuxer(std::unique_ptr<ByteSource> bytes, std::string url, VideoOpening opening, Hooks hooks);

  [[nodiscard]] AVFormatContext& format() const { return *format_; }
  [[nodiscard]] AVStream& stream() const { return *stream_; }
  [[nodiscard]] bool is_endless_stream() const;
  /// Whether it is an MP4 or QuickTime file in a pipe.
  [[nodiscard]] bool may_need_to_seek() const;
  /// How much of a file has been read, 0 to 1.
  [[nodiscard]] double extent() const;

  /// Null at the end. It lasts until the next call.
  const AVPacket* next();
  /// It gets the packets of sound from now on.
  void send_sound_to(std::shared_ptr<SoundQueue> sound) { sound_ = std::move(sound); }

  /// After the end. It is not reported as damage.
  [[nodiscard]] const std::optional<Loss>& loss() const { return loss_; }
  /// Opens the URL anew, with new streams. If that throws, only this may be called again.
  void reconnect();
  /// Of the first packet since it was opened.
  [[nodiscard]] std::optional<std::uint32_t> first_checksum() const { return first_checksum_; }

  /// Whether it can go back, and each packet carries the time at which it is shown.
  [[nodiscard]] bool can_jump() const;
  /// To the first packet. The streams are new afterwards.
  void rewind();
  /// To a keyframe's timestamp.
  void seek(std::int64_t timestamp);

 private:
  static constexpr std::string_view kMp4 = "mov";
  static constexpr std::string_view kMatroska = "matroska";

  struct Close {
    void operator()(AVIOContext* input) const;
    void operator()(AVFormatContext* format) const { av().avformat_close_input(&format); }
  };

  static int read_bytes(void* self, std::uint8_t* to, int count);
  static std::int64_t seek_bytes(void* self, std::int64_t offset, int from);
  static int should_give_up(void* self);
  static int open_connection(AVFormatContext* format, AVIOContext** input, const char* url,
                             int flags, AVDictionary** options);

  [[nodiscard]] bool is(std::string_view name) const;
  void rethrow() const;
  InputFormat* probe();
  void begin();
  void open();
  void trust_only_known_hosts(AVFormatContext& context, Options& options);
  void stamp_on_arrival();
  [[nodiscard]] bool is_playlist() const { return is("hls") || is("dash"); }
  void check_transcript();
  void check_for_gap();
  [[nodiscard]] bool is_unfinished_jpeg() const;
  void check_end_of_stream(int status);
  void note_loss(const std::string& cause);
  void choose_stream();
  [[nodiscard]] bool is_cut_short() const;
  void pace();

  std::unique_ptr<ByteSource> bytes_;
  std::string url_;
  VideoOpening opening_;
  Hooks hooks_;
  Transcript transcript_;
  decltype(AVFormatContext::io_open) usual_opener_ = nullptr;
  double latest_seconds_ = 0;  // Of the packets.
  double next_start_seconds_ = HUGE_VAL;
  std::exception_ptr failure_;  // It cannot be thrown through FFmpeg.
  bool has_given_up_ = false;
  double last_packet_seconds_ = steady_seconds();
  std::unique_ptr<AVIOContext, Close> input_;
  std::unique_ptr<AVFormatContext, Close> format_;
  AVStream* stream_ = nullptr;
  Owned<AVPacket> packet_{allocated(av().av_packet_alloc())};
  std::int64_t end_of_packets_ = 0;  // In bytes.
  std::shared_ptr<SoundQueue> sound_;
  std::optional<Loss> loss_;
  std::optional<std::uint32_t> first_checksum_;
  bool is_live_playlist_ = false;
  double paced_timestamp_ = 0;  // The last packet's, in seconds.
  double paced_seconds_ = 0;    // When it was let through.
};

}  // namespace inspan::ffmpeg
