#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/memory/buffer.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/pixels.h"
#include "video/formats/ffmpeg/sound_writer.h"
#include "video/formats/ffmpeg/version.h"

namespace inspan::ffmpeg {
namespace {

struct Container {
  std::string_view extension;
  const char* muxer;
  std::array<const char*, 2> encoders;  ///< The second serves where FFmpeg lacks the first.
  SoundCodecs sound;
};

// Those that players expect there.
constexpr std::array kSoundOfMp4 = {AV_CODEC_ID_AAC, AV_CODEC_ID_MP3, AV_CODEC_ID_AC3,
                                    AV_CODEC_ID_EAC3, AV_CODEC_ID_ALAC};
constexpr std::array kSoundOfMov = {AV_CODEC_ID_AAC,       AV_CODEC_ID_AC3,
                                    AV_CODEC_ID_ALAC,      AV_CODEC_ID_PCM_S16LE,
                                    AV_CODEC_ID_PCM_S16BE, AV_CODEC_ID_PCM_S24LE};
constexpr std::array kSoundOfMkv = {AV_CODEC_ID_AAC,  AV_CODEC_ID_MP3,       AV_CODEC_ID_MP2,
                                    AV_CODEC_ID_AC3,  AV_CODEC_ID_EAC3,      AV_CODEC_ID_DTS,
                                    AV_CODEC_ID_OPUS, AV_CODEC_ID_VORBIS,    AV_CODEC_ID_FLAC,
                                    AV_CODEC_ID_ALAC, AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S24LE};
constexpr std::array kSoundOfWebm = {AV_CODEC_ID_OPUS, AV_CODEC_ID_VORBIS};

constexpr std::array kContainers = {
    Container{".mp4", "mp4", {"libx264", "mpeg4"}, {kSoundOfMp4, {"aac", "aac"}}},
    Container{".mov", "mov", {"libx264", "mpeg4"}, {kSoundOfMov, {"aac", "aac"}}},
    Container{".mkv", "matroska", {"libx264", "mpeg4"}, {kSoundOfMkv, {"aac", "aac"}}},
    Container{".webm", "webm", {"libvpx", "libvpx-vp9"}, {kSoundOfWebm, {"libopus", "libvorbis"}}},
    Container{".avi", "avi", {"mpeg4", "mpeg4"}, {{}, {"pcm_s16le", "pcm_s16le"}}},
};

const Container& container_for(const std::filesystem::path& file) {
  const auto* found = std::ranges::find(kContainers, extension_of(file), &Container::extension);
  if (found != kContainers.end()) return *found;
  fail(ErrorCode::invalid_argument,
       "cannot write {}: the input is a video, so its extension must be .mp4, .mov, .mkv, .webm or "
       ".avi",
       quote(file.native()));
}

/// Colour is kept for pairs of pixels, so an odd side gets its last pixels twice.
Array with_even_sides(const Array& image) {
  const ImageSize size = image_size(image.shape());
  const ImageSize even{round_up(size.width, 2), round_up(size.height, 2), 3};
  if (even.pixels() == size.pixels()) return image;
  Buffer<std::uint8_t> pixels(3 * even.pixels());
  for (std::size_t y = 0; y < even.height; ++y) {
    const auto row = image.values<std::uint8_t>().subspan(
        3 * size.width * std::min(y, size.height - 1), 3 * size.width);
    std::ranges::copy(row, &pixels[3 * y * even.width]);
    std::ranges::copy(row.last(3), &pixels[3 * ((y + 1) * even.width - 1)]);
  }
  return std::move(pixels).into_array(even.shape());
}

class Writer final : public VideoWriter {
 public:
  Writer(const std::filesystem::path& file, StagedOutputs& staged, FrameSource& source,
         const VideoWriting& writing, Job& job)
      : name_(quote(file.native())),
        container_(container_for(file)),
        staged_(staged.add_file(file)),
        writing_(writing),
        job_(job),
        rate_(av().av_d2q(std::clamp(writing.frame_rate, 1e-3, 1e3), 60000)),
        colours_(source.colours),
        is_from_ffmpeg_(dynamic_cast<SoundSource*>(&source) != nullptr) {
    if (auto* own = dynamic_cast<SoundSource*>(&source); own != nullptr && writing.has_sound)
      sound_ = own->keep_sound();
    if (colours_.is_hdr() && container_.extension == ".avi")
      fail(ErrorCode::invalid_argument,
           "cannot write {}: AVI cannot say that a video is HDR; write .mp4 or .mkv", name_);
  }

  ~Writer() override {
    if (format_ == nullptr) return;
    const ErrorCapture quiet;
    encoder_.reset();
    sound_writers_.clear();
    av().avio_closep(&format_->pb);
    av().avformat_free_context(format_);
  }

  void write(const Array& image, double time) override {
    const ErrorCapture quiet;
    const Array even = with_even_sides(image);
    const ImageSize size = image_size(even.shape());
    const std::vector<SoundQueue::Packet> sound = sound_before(time);
    if (format_ == nullptr) begin(size, first_time(time, sound));
    write_sound(sound);
    const Owned<AVFrame> frame = to_yuv(even, size);
    last_tick_ = std::max<std::int64_t>(
        last_tick_ + 1, std::llround((time - first_time_) / av_q2d(encoder_->time_base)));
    frame->pts = last_tick_;
    encode(frame.get());
  }

  void close() override {
    if (format_ == nullptr) {
      fail(ErrorCode::invalid_argument, "cannot write {}: there is no frame for it", name_);
    }
    const ErrorCapture quiet;
    encode(nullptr);
    write_sound(sound_before(writing_.end.value_or(HUGE_VAL)));
    for (auto& [track, writer] : sound_writers_) check(writer.finish());
    check(av().av_write_trailer(format_));
    check(av().avio_closep(&format_->pb));
    staged_.finish();
  }

 private:
  void check(int status) const {
    if (status < 0) fail(ErrorCode::io_failure, "cannot write {}: {}", name_, cause_of(status));
  }

  [[nodiscard]] std::vector<SoundQueue::Packet> sound_before(double time) const {
    return sound_ != nullptr ? sound_->take_before(time) : std::vector<SoundQueue::Packet>();
  }

  /// A whole film's sound may begin before its picture.
  [[nodiscard]] double first_time(double of_frames,
                                  const std::vector<SoundQueue::Packet>& earlier) const {
    const bool is_earlier =
        writing_.start == 0 && !earlier.empty() && earlier[0].time < of_frames - kPrimingSeconds;
    return is_earlier ? earlier[0].time : of_frames;
  }

  void add_sound_tracks() {
    for (std::size_t track = 0; sound_ != nullptr && track < sound_->tracks().size(); ++track) {
      try {
        sound_writers_.try_emplace(track, sound_->tracks()[track], container_.sound, *format_);
      } catch (const Error& error) {
        job_.warn(
            fmt::format("{} lacks track {} of the sound: {}", name_, track + 1, error.what()));
      }
    }
  }

  void write_sound(const std::vector<SoundQueue::Packet>& packets) {
    for (const auto& [track, time, data] : packets) {
      const auto writer = sound_writers_.find(track);
      if (writer == sound_writers_.end() || time < first_time_ - kPrimingSeconds) continue;
      check(writer->second.write(*data, time - first_time_));
    }
  }

  void open_encoder(ImageSize size) {
    const AVCodec* codec = av().avcodec_find_encoder_by_name(container_.encoders[0]);
    if (codec == nullptr) codec = av().avcodec_find_encoder_by_name(container_.encoders[1]);
    if (codec == nullptr) check(AVERROR_ENCODER_NOT_FOUND);
    encoder_.reset(allocated(av().avcodec_alloc_context3(codec)));
    AVCodecContext& encoder = *encoder_;
    encoder.width = static_cast<int>(size.width);
    encoder.height = static_cast<int>(size.height);
    const bool is_h264 = codec->id == AV_CODEC_ID_H264;
    encoder.pix_fmt = is_h264 && colours_.is_hdr() ? AV_PIX_FMT_YUV420P10 : AV_PIX_FMT_YUV420P;
    encoder.color_primaries = static_cast<AVColorPrimaries>(colours_.primaries);
    encoder.color_trc = static_cast<AVColorTransferCharacteristic>(colours_.transfer);
    // Players take the older codecs to have SMPTE 170M's matrix, whatever is stated. Where none is,
    // they guess, and must guess alike for the new film.
    const bool keeps_matrix =
        is_h264 && (colours_.matrix == AVCOL_SPC_BT709 || colours_.matrix == AVCOL_SPC_BT2020_NCL ||
                    (colours_.matrix == AVCOL_SPC_UNSPECIFIED && is_from_ffmpeg_));
    encoder.colorspace =
        keeps_matrix ? static_cast<AVColorSpace>(colours_.matrix) : AVCOL_SPC_SMPTE170M;
    encoder.color_range = AVCOL_RANGE_MPEG;
    encoder.framerate = rate_;
    // AVI has a place for every tick; the others store each frame's own time.
    encoder.time_base = container_.extension == ".avi" ? av_inv_q(rate_) : AVRational{1, 60000};
    encoder.thread_count = writing_.threads;
    encoder.max_b_frames = 0;
    encoder.log_level_offset = kSilentCodec;
    if ((format_->oformat->flags & AVFMT_GLOBALHEADER) != 0) {
      encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    }
    // The quantiser's step doubles for each 12 of quality, and is 1 here at the default of 60.
    const double coarseness = std::exp2((60 - writing_.quality) / 12.0);
    Options options;  // Quick, close to the original, and with few frames held back.
    if (is_h264) {
      options.set("preset", "superfast");
      options.set("crf", fmt::format("{}", std::max(1.0, (100 - writing_.quality) / 2.0)));
    } else if (codec->id == AV_CODEC_ID_MPEG4) {
      encoder.flags |= AV_CODEC_FLAG_QSCALE;
      encoder.qmin = 1;
      encoder.global_quality =
          static_cast<int>(std::clamp(3 * coarseness, 1.0, 31.0) * FF_QP2LAMBDA);
    } else {
      encoder.bit_rate =
          std::llround(0.2 / coarseness * static_cast<double>(size.pixels()) * av_q2d(rate_));
      // Keeps thin boxes coloured, even above the bit rate.
      encoder.qmax = static_cast<int>(std::clamp(16 * coarseness, 4.0, 63.0));
      options.set("deadline", "realtime");
      // At a positive speed, VP8 reads the clock and draws worse on a busy machine.
      options.set("cpu-used", "-6");
      options.set("lag-in-frames", "0");
    }
    check(av().avcodec_open2(&encoder, codec, options.address()));
  }

  void begin(ImageSize size, double time) {
    first_time_ = time;
    check(av().avformat_alloc_output_context2(&format_, nullptr, container_.muxer, nullptr));
    open_encoder(size);
    AVStream& stream = *allocated(av().avformat_new_stream(format_, nullptr));
    check(av().avcodec_parameters_from_context(stream.codecpar, encoder_.get()));
    stream.time_base = encoder_->time_base;
    stream.avg_frame_rate = rate_;
    add_sound_tracks();
    check(
        av().avio_open(&format_->pb, ("file:" + staged_.path().native()).c_str(), AVIO_FLAG_WRITE));
    check(av().avformat_write_header(format_, nullptr));
  }

  Owned<AVFrame> to_yuv(const Array& image, ImageSize size) {
    const auto width = static_cast<int>(size.width);
    const auto height = static_cast<int>(size.height);
    if (scaled_shape_ != image.shape()) {
      scaler_.reset(allocated(av().sws_getContext(width, height, AV_PIX_FMT_RGB24, encoder_->width,
                                                  encoder_->height, encoder_->pix_fmt, SWS_BILINEAR,
                                                  nullptr, nullptr, nullptr)));
      const int* matrix = av().sws_getCoefficients(encoder_->colorspace);
      av().sws_setColorspaceDetails(scaler_.get(), matrix, 1, matrix, 0, 0, 1 << 16, 1 << 16);
      scaled_shape_ = image.shape();
    }
    Owned<AVFrame> frame(allocated(av().av_frame_alloc()));
    frame->width = encoder_->width;
    frame->height = encoder_->height;
    frame->format = encoder_->pix_fmt;
    frame->quality = encoder_->global_quality;
    check(av().av_frame_get_buffer(frame.get(), 0));
    // The scaler reads a little beyond the last pixel.
    padded_.resize(image.size() + AV_INPUT_BUFFER_PADDING_SIZE);
    std::ranges::copy(image.values<std::uint8_t>(), padded_.begin());
    const std::array<const std::uint8_t*, 4> planes = {padded_.data()};
    const std::array<int, 4> strides = {3 * width};
    check(av().sws_scale(scaler_.get(), planes.data(), strides.data(), 0, height, frame->data,
                         frame->linesize));
    return frame;
  }

  void encode(const AVFrame* frame) {
    check(av().avcodec_send_frame(encoder_.get(), frame));
    const Owned<AVPacket> packet(allocated(av().av_packet_alloc()));
    while (true) {
      const int status = av().avcodec_receive_packet(encoder_.get(), packet.get());
      if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
      check(status);
      packet->duration = std::llround(1 / av_q2d(rate_) / av_q2d(encoder_->time_base));
      av().av_packet_rescale_ts(packet.get(), encoder_->time_base, format_->streams[0]->time_base);
      check(av().av_interleaved_write_frame(format_, packet.get()));
    }
  }

  std::string name_;
  const Container& container_;
  StagedFile& staged_;
  VideoWriting writing_;
  Job& job_;
  AVRational rate_;
  VideoColours colours_;
  bool is_from_ffmpeg_;
  std::shared_ptr<SoundQueue> sound_;
  std::map<std::size_t, SoundWriter> sound_writers_;  // By their tracks.
  AVFormatContext* format_ = nullptr;
  Owned<AVCodecContext> encoder_;
  Owned<SwsContext> scaler_;
  Shape scaled_shape_;
  std::vector<std::uint8_t> padded_;
  double first_time_ = 0;
  std::int64_t last_tick_ = -1;
};

}  // namespace

std::unique_ptr<VideoWriter> open_writer(const std::filesystem::path& file, StagedOutputs& staged,
                                         FrameSource& source, const VideoWriting& writing,
                                         Job& job) {
  return std::make_unique<Writer>(file, staged, source, writing, job);
}

}  // namespace inspan::ffmpeg
