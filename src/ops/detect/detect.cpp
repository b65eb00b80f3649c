#include "ops/detect/detect.h"

#include "draw/picture_size.h"
#include "image/cascade/kind.h"
#include "image/cascade/scan_task.h"
#include "image/grey.h"
#include "image/kinds.h"
#include "neural/kind.h"
#include "ops/detect/choice.h"
#include "ops/detect/in_video.h"
#include "ops/detect/marks.h"
#include "ops/detect/samples.h"
#include "video/description.h"

namespace inspan {
namespace {

DetectResult find_objects(const std::vector<Value>& inputs, const DetectParameters& given,
                          Job& job) {
  check_picture_size(given.picture_size);
  const auto video = video_in(inputs[0], given.frame_rate);
  const DetectParameters parameters = completed(given, video.has_value());
  if (video) return detect_in_video(*video, parameters, job);
  const Array& image = std::get<Array>(inputs[0]);
  const std::unique_ptr<Detector> detector = detector_for(parameters);
  const std::vector<Detection> found = detector->find(
      detector->is_network() ? visible(image) : visible_grey(image, job, where_it_lies(image)), job,
      std::nullopt);
  const DetectionArrays arrays(found);
  DetectResult result;
  result.boxes = arrays.boxes;
  result.scores = arrays.scores;
  result.votes = arrays.votes;
  if (detector->is_network()) result.labels = arrays.labels;
  const ProfileScope scope(job.profiler(), "draw");
  if (parameters.picture)
    result.picture = with_outlines(image, found, parameters.picture_size, Overlay::Of::still, job);
  if (parameters.blurred) result.blurred = with_masks(image, boxes_of(found), Mask(parameters));
  if (parameters.crops) result.crops = crops_of(image, boxes_of(found));
  return result;
}

using Kind = Output::Kind;

Output scores_output() {
  return {"scores",
          Kind::table,
          "For each box: a model's, from 0 to 1; or the best sum in a cascade's last stage",
          {"score"}};
}

Output votes_output() {
  return whole_table("votes", "For each box, how many of a cascade's windows were merged into it",
                     {"votes"});
}

Output labels_output() {
  return {.name = "labels",
          .kind = Kind::texts,
          .help = "With a model: each box's class",
          .columns = {"label"},
          .may_be_absent = true};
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
                  boxes_output("box", "Its best box: with the most votes, then the best score"),
                  {"score", Kind::real, "Of the best box"},
                  {"votes", Kind::integer, "Of the best box"},
                  {"best_time", Kind::real, "Of the frame with the best box"},
                  {"first_index", Kind::integer, "Of the first frame"},
                  {"last_index", Kind::integer, "Of the last frame"},
                  {"best_index", Kind::integer, "Of the frame with the best box"},
                  {.name = "label",
                   .kind = Kind::text,
                   .help = "With a model: its class",
                   .may_be_absent = true},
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
    setting("model", &P::model, kModel,
            "A network: face, or a YOLO's ONNX file; automatic means face for blurred");
    number("min_score", &P::min_score, 0.01, 1,
           "Model: automatic means 0.6 for faces, 0.4 to hide them, and 0.25 for a YOLO");
    setting("classes", &P::classes, Parameter::Kind::text,
            "Model: find only these, such as person,car");
    setting("class_names", &P::class_names, Parameter::Kind::text,
            "Model: its classes in order, if its file does not name them");
    flag("turned", &P::turned,
         "Faces: look at every angle, in over ten times the time; automatic means for blurred, "
         "where a "
         "film's frames take turns");
    setting("cascade", &P::cascade, kCascade,
            "Or an XML file, or a name such as face, eye, body or plate; automatic means face");
    number("scale", &P::scale, 1.001, 100,
           "Cascade: each size that is tried is this times the last");
    number("neighbors", &P::neighbors, 0, 1e9,
           "Cascade: a box needs more windows than this; 0 gives the windows themselves");
    setting("min_size", &P::min_size, Parameter::Kind::size, "Smaller objects are not sought");
    setting("max_size", &P::max_size, Parameter::Kind::size, "Larger objects are not sought");
    setting("roi", &P::roi, Parameter::Kind::box, "Search only this region");
    flag("equalize", &P::equalize,
         "Cascade: spread the grey levels first, for dim or flat pictures");

    choice("mask", &P::mask, {"blur", "mosaic", "solid"}, "How blurred hides a box");
    number("margin", &P::margin, 0, 10,
           "What it hides on each side too, as a share of the box; automatic means 0.2, or 0.1 for "
           "a cascade");
    flag("sound", &P::sound, "A blurred film keeps its sound");

    video_parameters();
    number("min_overlap", &P::min_overlap, 0.001, 1,
           "Tracks: how much a box must overlap the last, as intersection over union");

    output_unless(&R::complete, &R::boxes, boxes_output("boxes", "Of an image: the best first"));
    output_unless(&R::complete, &R::scores, scores_output());
    output_unless(&R::complete, &R::votes, votes_output());
    Output frames =
        frames_output("DetectedFrame", {boxes_output("boxes", "The best first"),
                                        scores_output(),
                                        votes_output(),
                                        {"cut", Kind::flag, "Whether a new scene begins here"}});
    frames.fields.push_back(labels_output());
    optional_output(&R::frames, frames);
    optional_output(&R::tracks, with_announcement(tracks_output()));
    video_outputs();
    output_on_request(&P::picture, &R::picture,
                      {"picture", kImage, "The image or video with the boxes drawn"});
    output_on_request(&P::blurred, &R::blurred,
                      {"blurred", kImage, "The image or video with what was found hidden"});
    output_on_request(&P::crops, &R::crops, {"crops", kImages, "An image of each box"});
    optional_output(&R::labels, labels_output());

    stream_parameters();
    setting("picture_size", &DetectParameters::picture_size, Parameter::Kind::size,
            kPictureSizeHelp);
    kernel(scan_kernel());
    layout({"picture", "blurred"}, DType::uint8, 3);
    limits({kImageLimit, "A cascade's file has at most 64 MiB, and a model's 2 GiB",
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
  return completed(described<DetectDescription>().parameters_in(given), true);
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
