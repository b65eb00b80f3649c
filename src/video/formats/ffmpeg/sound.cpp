#include "video/formats/ffmpeg/sound.h"

#include <algorithm>
#include <span>

namespace inspan::ffmpeg {

SoundQueue::SoundQueue(const AVFormatContext& source) {
  for (const AVStream* stream : std::span(source.streams, source.nb_streams)) {
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO) continue;
    Owned<AVCodecParameters> parameters(allocated(av().avcodec_parameters_alloc()));
    if (av().avcodec_parameters_copy(parameters.get(), stream->codecpar) < 0)
      throw std::bad_alloc();
    const AVDictionaryEntry* language = av().av_dict_get(stream->metadata, "language", nullptr, 0);
    tracks_.push_back({stream->index, std::move(parameters), stream->time_base,
                       stream->disposition & AV_DISPOSITION_DEFAULT,
                       language != nullptr ? language->value : ""});
  }
}

void SoundQueue::add(const AVPacket& packet, const AVStream& stream) {
  const auto track = std::ranges::find(tracks_, packet.stream_index, &Track::stream);
  const std::int64_t stamp = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
  if (track == tracks_.end() || stamp == AV_NOPTS_VALUE ||
      stream.codecpar->codec_id != track->parameters->codec_id)
    return;
  // A file that was trimmed by an edit list still holds what came before, and that must not be
  // heard.
  const double early = (static_cast<double>(stream.start_time) - static_cast<double>(stamp)) *
                       av_q2d(stream.time_base);
  if ((packet.flags & AV_PKT_FLAG_DISCARD) != 0 && (early <= 0 || early > kPrimingSeconds)) return;
  waiting_.push_back({static_cast<std::size_t>(track - tracks_.begin()),
                      static_cast<double>(stamp) * av_q2d(stream.time_base),
                      Owned<AVPacket>(allocated(av().av_packet_clone(&packet)))});
}

void SoundQueue::note_frame(double time, double stamp) {
  constexpr double kLeadSeconds = 1;
  offset_ = time - stamp;
  pass_on(time + kLeadSeconds);
}

void SoundQueue::note_end() {
  while (!waiting_.empty()) pass_on(HUGE_VAL);
}

/// Where two recordings were joined, the sound of the second comes while frames of the first are
/// still in the decoder.
void SoundQueue::pass_on(double until) {
  constexpr int kMostFramesInDecoder = 32;
  constexpr double kLongestStepBackSeconds = 0.5;
  const std::scoped_lock lock(mutex_);
  for (; !waiting_.empty() && waiting_.front().time + offset_ < until; waiting_.pop_front()) {
    Packet& packet = waiting_.front();
    double& latest = tracks_[packet.track].latest;
    if (packet.time + offset_ < latest - kLongestStepBackSeconds) {
      if (++frames_held_up_ <= kMostFramesInDecoder) return;
      continue;
    }
    frames_held_up_ = 0;
    latest = packet.time += offset_;
    ready_.push_back(std::move(packet));
  }
}

std::vector<SoundQueue::Packet> SoundQueue::take_before(double time) {
  const std::scoped_lock lock(mutex_);
  const auto later = std::ranges::stable_partition(
      ready_, [&](const Packet& packet) { return packet.time < time; });
  std::vector<Packet> taken(std::make_move_iterator(ready_.begin()),
                            std::make_move_iterator(later.begin()));
  ready_.erase(ready_.begin(), later.begin());
  return taken;
}

}  // namespace inspan::ffmpeg
