#pragma once

#include "core/fail.h"
#include "schema/call.h"
#include "schema/description.h"
#include "video/kind.h"
#include "video/video_input.h"

namespace inspan {

/// For an operation on an image or a video. Its structs have the members that are named here.
template <class P, class R>
class VideoDescription : public Description<P, R> {
 public:
  /// The typed call for a file, a folder or a URL. Empty paths ask for nothing.
  template <class Hooks>
  R call_on(const std::string& source, OutputPaths paths, const Hooks& hooks, const P& parameters,
            const RunOptions& options) const {
    std::erase_if(paths, [](const auto& output) { return output.second.empty(); });
    const auto run = [&](Values arguments, Job& job) {
      StagedOutputs staged;
      Call call(this->operation(),
                {std::move(arguments), {{"image", std::filesystem::path(source)}}, paths}, staged,
                job);
      if (!paths.empty() && object_if<VideoInput>(call.arguments().at("image")) == nullptr) {
        fail(ErrorCode::invalid_argument,
             "the source is a still image: ask for its pictures in the parameters");
      }
      Values outputs = call.run(
          {{"frames", for_each_row(hooks.on_frame)}, {"tracks", for_each_row(hooks.on_track)}});
      staged.publish();
      return outputs;
    };
    return this->call_with(run, parameters, options);
  }

 protected:
  using Kind = Output::Kind;

  VideoDescription(const char* name, const char* summary, typename Description<P, R>::Body body)
      : Description<P, R>(name, summary, body) {
    this->input("image", kImageOrVideo, "An image, a video, a folder of images or a stream's URL");
  }
  ~VideoDescription() = default;

  void video_parameters() {
    this->number("workers", &P::workers, 1, 1024,
                 "Video: frames that are searched at once, each by one thread or device");
    this->number("stride", &P::stride, 1, 1e9,
                 "Video: search frames whose index is a multiple of this");
    this->number("start", &P::start, 0, 1e9, "Video: the first time to search, in seconds");
    this->number("end", &P::end, 0, 1e9, "Video: stop before this time, in seconds");
    this->flag(
        "live", &P::live,
        "Video: drop frames rather than fall behind; automatic means for streams with no end");
    this->flag("video", &P::video, "Read even a single image as a video");
    this->number("frame_rate", &P::frame_rate, 1e-6, 1e6,
                 "Video: frames a second, for a folder or other source that has no times");
    this->number("max_gap", &P::max_gap, 0, 1e9,
                 "Tracks: seconds for which an object may go unseen");
    this->number("min_length", &P::min_length, 1, 1e9, "Tracks: the fewest frames that make one");
    this->number("cut_threshold", &P::cut_threshold, 0, 1,
                 "Tracks: a greater change between frames is a scene cut; 1 finds none");
  }

  void stream_parameters() {
    this->setting("ca_file", &P::ca_file, Parameter::Kind::words,
                  "Of a URL: a file of the authorities to trust, or none to check no certificate; "
                  "else INSPAN_CA_FILE, or the system's");
    this->number("reconnect", &P::reconnect, 0, 1e9,
                 "Of a camera: seconds for which it is tried again when it is lost");
    this->flag("announce", &P::announce,
               "Tracks: tell of each when it starts too; automatic means for live sources");
    this->number("quality", &P::quality, 0, 100,
                 "Video: of the films that are written; more gives larger files");
  }

  void video_outputs() {
    this->optional_output(&R::complete, {"complete", Kind::flag,
                                         "Of a video: false if a part of it could not be read"});
    this->optional_output(
        &R::processed, {"processed", Kind::integer, "Of a video: how many frames were searched"});
    this->optional_output(
        &R::dropped,
        {"dropped", Kind::integer, "Of a video: how many frames of a live source were dropped"});
  }

  /// Records with a frame's index and time, then `fields`, then its file.
  static Output frames_output(std::string record, std::vector<Output> fields) {
    fields.insert(fields.begin(),
                  {{"index", Kind::integer, "From 0, counting frames that were passed over too"},
                   {"time", Kind::real, "Seconds from the video's start"}});
    fields.push_back({.name = "file",
                      .kind = Kind::text,
                      .help = "The image's name, if the video is a folder",
                      .may_be_absent = true});
    fields.push_back({.name = "gap",
                      .kind = Kind::real,
                      .help = "Of a camera: seconds for which it was lost just before",
                      .may_be_absent = true});
    return {.name = "frames",
            .kind = Kind::records,
            .help = "Of a video: each frame that was searched",
            .fields = std::move(fields),
            .record = std::move(record)};
  }

  /// Adds the fields of a track that is announced.
  static Output with_announcement(Output tracks) {
    tracks.fields.insert(tracks.fields.end(),
                         {{.name = "number",
                           .kind = Kind::integer,
                           .help = "If it is announced: the same at its start and its end",
                           .may_be_absent = true},
                          {.name = "ended",
                           .kind = Kind::flag,
                           .help = "If it is announced: false at its start",
                           .may_be_absent = true}});
    return tracks;
  }

 private:
  template <class Row>
  static std::function<void(const Records&)> for_each_row(
      const std::function<void(const Row&)>& take) {
    if (!take) return {};
    return [&take](const Records& records) {
      for (const Row& row : RecordsOf<Row>::in(records)) take(row);
    };
  }
};

}  // namespace inspan
