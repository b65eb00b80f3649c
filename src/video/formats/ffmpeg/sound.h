#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "video/formats/ffmpeg/libraries.h"
#include "video/video_input.h"

namespace inspan::ffmpeg {

/// A codec's first packet only primes its decoder, and comes at most so long before the sound.
constexpr double kPrimingSeconds = 0.03;

/// A video's sound on its way from the reader's thread to the writer's, as it is stored.
class SoundQueue {
 public:
  struct Track {
    int stream;  ///< Its index in the source.
    Owned<AVCodecParameters> parameters;
    AVRational time_base;
    int disposition;
    std::string language;
    double latest = -HUGE_VAL;  ///< The time of its last packet. For the reader.
  };
  struct Packet {
    std::size_t track;
    double time;  ///< Seconds, as the frames have them.
    Owned<AVPacket> data;
  };

  explicit SoundQueue(const AVFormatContext& source);

  [[nodiscard]] const std::vector<Track>& tracks() const { return tracks_; }

  // For the reader. A packet waits for the frame that tells how its timestamp counts.
  void add(const AVPacket& packet, const AVStream& stream);
  /// `stamp` is the frame's own timestamp, in seconds.
  void note_frame(double time, double stamp);
  void note_end();
  /// After a jump or a new connection.
  void forget_waiting() { waiting_.clear(); }

  /// For the writer: those before this time.
  std::vector<Packet> take_before(double time);

 private:
  void pass_on(double until);

  std::vector<Track> tracks_;
  std::deque<Packet> waiting_;  // With their own timestamps, in seconds.
  double offset_ = 0;           // From those to the frames' times.
  int frames_held_up_ = 0;
  std::mutex mutex_;
  std::vector<Packet> ready_;
};

/// A source that may have sound.
class SoundSource : public FrameSource {
 public:
  /// Before the first frame. The sound is kept only once this has been called.
  virtual std::shared_ptr<SoundQueue> keep_sound() = 0;
};

}  // namespace inspan::ffmpeg
