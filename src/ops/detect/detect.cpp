#include "ops/detect/detect.h"

#include "ops/description.h"
#include "ops/detect/finder.h"
#include "ops/detect/in_video.h"
#include "ops/detect/marks.h"
#include "ops/detect/samples.h"
#include "ops/detect/scan_task.h"
#include "ops/image/grey.h"

namespace inspan {
namespace {

DetectResult find_objects(const std::vector<Value>& inputs, const DetectParameters& parameters,
                          Job& job) {
  if (const auto* footage = std::get_if<std::shared_ptr<const Footage>>(inputs.data())) {
    return detect_in_video(**footage, parameters, job);
  }
  const Array& image = std::get<Array>(inputs[0]);
  if (image.ndim() == 4) {
    return detect_in_video({frames_of_array(image, parameters.frame_rate)}, parameters, job);
  }
  Finder finder(parameters);
  const std::vector<Detection> found = finder.find(visible_grey(image, job), job);
  const DetectionArrays arrays(found);
  DetectResult result;
  result.boxes = arrays.boxes;
  result.scores = arrays.scores;
  result.votes = arrays.votes;
  const Layer layer(job.profiler(), "draw");
  if (parameters.picture) result.picture = with_outlines(image, boxes_of(found));
  if (parameters.blurred) result.blurred = with_blur(image, boxes_of(found));
  if (parameters.crops) result.crops = crops_of(image, boxes_of(found));
  return result;
}

using Kind = Output::Kind;

Output whole_table(std::string name, std::string help, std::vector<std::string> columns) {
  return {.name = std::move(name),
          .kind = Kind::table,
          .help = std::move(help),
          .columns = std::move(columns),
          .dtype = DType::int32};
}

Output boxes_output(std::string name, std::string help) {
  return whole_table(std::move(name), std::move(help), {"x", "y", "width", "height"});
}

Output scores_output() {
  return {
      "scores", Kind::table, "For each box, its windows' best sum in the last stage", {"score"}};
}

Output votes_output() {
  return whole_table("votes", "For each box, how many windows were merged into it", {"votes"});
}

Output frames_output() {
  return {.name = "frames",
          .kind = Kind::records,
          .help = "Of a video: each frame that was searched",
          .fields =
              {
                  {"index", Kind::integer, "From 0, counting frames that were passed over too"},
                  {"time", Kind::real, "Seconds from the video's start"},
                  boxes_output("boxes", "Most votes first"),
                  scores_output(),
                  votes_output(),
                  {"cut", Kind::flag, "Whether a new scene begins here"},
                  {.name = "file",
                   .kind = Kind::text,
                   .help = "The image's name, if the video is a folder",
                   .may_be_absent = true},
              },
          .record = "DetectedFrame"};
}

Output tracks_output() {
  return {.name = "tracks",
          .kind = Kind::records,
          .help = "Of a video: each object, for as long as it was seen",
          .fields =
              {
                  {"first_time", Kind::real, "Of the first frame that showed it"},
                  {"last_time", Kind::real, "Of the last"},
                  {"count", Kind::integer, "Frames in which it was found"},
                  boxes_output("box", "Its best box: the one with the most votes"),
                  {"score", Kind::real, "Of the best box"},
                  {"votes", Kind::integer, "Of the best box"},
                  {"best_time", Kind::real, "Of the frame with the best box"},
                  {"first_index", Kind::integer, "Of the first frame"},
                  {"last_index", Kind::integer, "Of the last frame"},
                  {"best_index", Kind::integer, "Of the frame with the best box"},
              },
          .record = "Track"};
}

class DetectDescription final : public Description<DetectParameters, DetectResult> {
 public:
  DetectDescription()
      : Description("detect", "Find faces and other objects in an image or a video", find_objects) {
    using P = DetectParameters;
    using R = DetectResult;
    input("image", Input::Kind::image_or_video,
          "An image, a video, a folder of images or a stream's URL");

    setting("cascade", &P::cascade, Parameter::Kind::cascade,
            "What to find: an XML file, or a name such as face, eye, body or plate");
    number("scale", &P::scale, 1.001, 100, "Each size that is tried is this times the last");
    number("neighbors", &P::neighbors, 0, 1e9,
           "A box needs more windows than this; 0 gives the windows themselves");
    setting("min_size", &P::min_size, Parameter::Kind::size, "Smaller objects are not sought");
    setting("max_size", &P::max_size, Parameter::Kind::size, "Larger objects are not sought");
    setting("roi", &P::roi, Parameter::Kind::box, "Search only this region");
    flag("equalize", &P::equalize, "Spread the grey levels first, for dim or flat pictures");

    number("workers", &P::workers, 1, 1024,
           "Video: frames that are searched at once, each by one thread or device");
    number("stride", &P::stride, 1, 1e9, "Video: search frames whose index is a multiple of this");
    number("start", &P::start, 0, 1e9, "Video: the first time to search, in seconds");
    number("end", &P::end, 0, 1e9, "Video: stop before this time, in seconds");
    flag("live", &P::live,
         "Video: drop frames rather than fall behind; automatic means for streams with no end");
    flag("video", &P::video,
         "Read the input as a video though it begins as an image, as MJPEG does");
    number("frame_rate", &P::frame_rate, 1e-6, 1e6,
           "Video: frames a second, for a folder or other source that has no times");
    number("max_gap", &P::max_gap, 0, 1e9, "Tracks: seconds for which an object may go unseen");
    number("min_length", &P::min_length, 1, 1e9, "Tracks: the fewest frames that make one");
    number("min_overlap", &P::min_overlap, 0.001, 1,
           "Tracks: how much a box must overlap the last, as intersection over union");
    number("cut_threshold", &P::cut_threshold, 0, 1,
           "Tracks: a greater change between frames is a scene cut; 1 finds none");

    output_unless(&R::complete, &R::boxes, boxes_output("boxes", "Of an image: most votes first"));
    output_unless(&R::complete, &R::scores, scores_output());
    output_unless(&R::complete, &R::votes, votes_output());
    optional_output(&R::frames, frames_output());
    optional_output(&R::tracks, tracks_output());
    optional_output(&R::complete, {"complete", Kind::flag,
                                   "Of a video: false if a part of it could not be read"});
    optional_output(&R::processed,
                    {"processed", Kind::integer, "Of a video: how many frames were searched"});
    optional_output(&R::dropped, {"dropped", Kind::integer,
                                  "Of a video: how many frames of a live source were dropped"});
    output_on_request(&P::picture, &R::picture,
                      {"picture", Kind::image, "The image or video with the boxes drawn"});
    output_on_request(&P::blurred, &R::blurred,
                      {"blurred", Kind::image, "The image or video with what was found blurred"});
    output_on_request(&P::crops, &R::crops, {"crops", Kind::images, "An image of each box"});

    kernel(scan_kernel());
    limits({"An image has at most 65,535 pixels a side and 2^28 in all",
            "A cascade's file has at most 64 MiB",
            "At most 4,000,000 windows are accepted in one image"});
    example({{"image", "@photo.jpg"}, {"cascade", "face"}});
    samples(detect_samples);
  }
};

const DetectDescription& description() {
  static const DetectDescription described;
  return described;
}

}  // namespace

const Operation& detect_operation() {
  return description().operation();
}

DetectResult detect_after(const std::function<void(Values&, Job&)>& load,
                          const DetectParameters& parameters, const RunOptions& options) {
  return description().call_after(load, parameters, options);
}

DetectResult detect(const Array& image, const DetectParameters& parameters,
                    const RunOptions& options) {
  return description().call({image}, parameters, options);
}

}  // namespace inspan
