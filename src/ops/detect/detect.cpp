#include "ops/detect/detect.h"

#include "image/cascade/detector.h"
#include "image/cascade/kind.h"
#include "image/cascade/scan_task.h"
#include "image/grey.h"
#include "image/kinds.h"
#include "ops/detect/in_video.h"
#include "ops/detect/marks.h"
#include "ops/detect/samples.h"
#include "video/description.h"

namespace inspan {
namespace {

DetectResult find_objects(const std::vector<Value>& inputs, const DetectParameters& parameters,
                          Job& job) {
  if (const auto video = video_in(inputs[0], parameters.frame_rate))
    return detect_in_video(*video, parameters, job);
  const Array& image = std::get<Array>(inputs[0]);
  CascadeDetector detector(parameters);
  const std::vector<Detection> found =
      detector.find(visible_grey(image, job, where_it_lies(image)), job);
  const DetectionArrays arrays(found);
  DetectResult result;
  result.boxes = arrays.boxes;
  result.scores = arrays.scores;
  result.votes = arrays.votes;
  const ProfileScope scope(job.profiler(), "draw");
  if (parameters.picture) result.picture = with_outlines(image, boxes_of(found));
  if (parameters.blurred) result.blurred = with_blur(image, boxes_of(found));
  if (parameters.crops) result.crops = crops_of(image, boxes_of(found));
  return result;
}

using Kind = Output::Kind;

Output scores_output() {
  return {
      "scores", Kind::table, "For each box, its windows' best sum in the last stage", {"score"}};
}

Output votes_output() {
  return whole_table("votes", "For each box, how many windows were merged into it", {"votes"});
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

class DetectDescription final : public VideoDescription<DetectParameters, DetectResult> {
 public:
  DetectDescription()
      : VideoDescription("detect", "Find faces and other objects in an image or a video",
                         find_objects) {
    using P = DetectParameters;
    using R = DetectResult;
    setting("cascade", &P::cascade, kCascade,
            "What to find: an XML file, or a name such as face, eye, body or plate");
    number("scale", &P::scale, 1.001, 100, "Each size that is tried is this times the last");
    number("neighbors", &P::neighbors, 0, 1e9,
           "A box needs more windows than this; 0 gives the windows themselves");
    setting("min_size", &P::min_size, Parameter::Kind::size, "Smaller objects are not sought");
    setting("max_size", &P::max_size, Parameter::Kind::size, "Larger objects are not sought");
    setting("roi", &P::roi, Parameter::Kind::box, "Search only this region");
    flag("equalize", &P::equalize, "Spread the grey levels first, for dim or flat pictures");

    video_parameters();
    number("min_overlap", &P::min_overlap, 0.001, 1,
           "Tracks: how much a box must overlap the last, as intersection over union");

    output_unless(&R::complete, &R::boxes, boxes_output("boxes", "Of an image: most votes first"));
    output_unless(&R::complete, &R::scores, scores_output());
    output_unless(&R::complete, &R::votes, votes_output());
    optional_output(
        &R::frames,
        frames_output("DetectedFrame", {boxes_output("boxes", "Most votes first"),
                                        scores_output(),
                                        votes_output(),
                                        {"cut", Kind::flag, "Whether a new scene begins here"}}));
    optional_output(&R::tracks, tracks_output());
    video_outputs();
    output_on_request(&P::picture, &R::picture,
                      {"picture", kImage, "The image or video with the boxes drawn"});
    output_on_request(&P::blurred, &R::blurred,
                      {"blurred", kImage, "The image or video with what was found blurred"});
    output_on_request(&P::crops, &R::crops, {"crops", kImages, "An image of each box"});

    stream_parameters();
    kernel(scan_kernel());
    limits({kImageLimit, "A cascade's file has at most 64 MiB",
            "At most 4,000,000 windows are accepted in one image"});
    example({{"image", "@photo.jpg"}, {"cascade", "face"}});
    samples(detect_samples);
  }
};

}  // namespace

const Operation& detect_operation() {
  return described<DetectDescription>().operation();
}

DetectParameters detect_parameters(const Values& given) {
  return described<DetectDescription>().parameters_in(given);
}

DetectResult detect(const std::string& source, const DetectParameters& parameters,
                    const RunOptions& options, const VideoOutputs& outputs) {
  const OutputPaths paths = {
      {"picture", outputs.picture}, {"blurred", outputs.blurred}, {"crops", outputs.crops}};
  return described<DetectDescription>().call_on(source, paths, outputs, parameters, options);
}

DetectResult detect(const Array& image, const DetectParameters& parameters,
                    const RunOptions& options) {
  return described<DetectDescription>().call({image}, parameters, options);
}

}  // namespace inspan
