#include "ops/plates/plates.h"

#include "core/boxes.h"
#include "draw/picture_size.h"
#include "image/cascade/kind.h"
#include "image/grey.h"
#include "image/kinds.h"
#include "ops/plates/in_video.h"
#include "ops/plates/reader.h"
#include "ops/plates/samples.h"
#include "video/description.h"

namespace inspan {
namespace {

PlatesResult read_plates(const std::vector<Value>& inputs, const PlatesParameters& parameters,
                         Job& job) {
  check_picture_size(parameters.picture_size);
  if (const auto video = video_in(inputs[0], parameters.frame_rate))
    return plates_in_video(*video, parameters, job);
  const auto& image = std::get<Array>(inputs[0]);
  const std::unique_ptr<PlateReader> reader = plate_reader(parameters, job);
  const Array image8 = visible(image);
  const std::vector<Observation> observations = reader->read(image8, to_grey(image8, job), job);
  PlatesResult result;
  result.reader = reader->name();
  result.plates = plates_of(observations);
  if (parameters.picture)
    result.picture =
        with_plates(image, observations, parameters.picture_size, Overlay::Of::still, job);
  if (parameters.crops) result.crops = straightened(image, observations, job);
  return result;
}

struct PlatesDescription final : VideoDescription<PlatesParameters, PlatesResult> {
  PlatesDescription()
      : VideoDescription("plates", "Find and read licence plates in an image or a video",
                         read_plates) {
    using P = PlatesParameters;
    using R = PlatesResult;
    choice("reader", &P::reader, {"auto", "network", "tesseract"},
           "auto is the network, if the model plates is installed");
    setting("formats", &P::formats, Parameter::Kind::text,
            "Patterns that a plate must fit, such as @@##@@@: @ is a letter, # a digit, ? either, "
            "and [A-H] one of those");
    number("min_confidence", &P::min_confidence, 0, 1, "Less certain readings are left out");
    flag("negative", &P::negative,
         "Tesseract: look for light characters on dark plates too, in twice the time");
    setting("cascade", &P::cascade, kCascade,
            "What finds the plates: an XML file, or a name; automatic means plate for Tesseract, "
            "and none for the network");
    setting("roi", &P::roi, Parameter::Kind::box, "Search only this region");
    video_parameters();

    const std::vector<Output> plate = {
        {"text", Kind::text, "Capitals and digits, without spaces or hyphens"},
        {"confidence", Kind::real, "From 0 to 1"},
        boxes_output("box", "Around the characters, with a plate's margin")};
    std::vector<Output> track = plate;
    track.insert(track.end(),
                 {{"first_time", Kind::real, "Of the first frame that showed it"},
                  {"last_time", Kind::real, "Of the last"},
                  {"count", Kind::integer, "Frames in which it was read"},
                  {"best_time", Kind::real, "Of the clearest, which the box is from"}});
    output(&R::plates, {.name = "plates",
                        .kind = Kind::records,
                        .help = "Of an image, the surest first; of a video, one for each track",
                        .fields = plate,
                        .record = "Plate"});
    optional_output(
        &R::frames,
        frames_output("PlateFrame",
                      {{"texts", Kind::texts, "What this frame alone says", {"text"}},
                       {"confidences", Kind::table, "One for each text", {"confidence"}},
                       boxes_output("boxes", "One for each text")}));
    optional_output(
        &R::tracks,
        with_announcement({.name = "tracks",
                           .kind = Kind::records,
                           .help = "Of a video: each plate, with the text that its frames vote for",
                           .fields = track,
                           .record = "PlateTrack"}));
    video_outputs();
    output_on_request(
        &P::picture, &R::picture,
        {"picture", kImage, "The image or video with the plates outlined and labelled"});
    output_on_request(&P::crops, &R::crops,
                      {"crops", kImages, "An image of each plate, straightened"});
    output(&R::reader, {"reader", Kind::text, "Which one read them: network or tesseract"});

    stream_parameters();
    layout({"picture"}, DType::uint8, 3);
    setting("picture_size", &PlatesParameters::picture_size, Parameter::Kind::size,
            kPictureSizeHelp);
    limits({kImageLimit, "There are at most 1,000 formats, of 3 to 12 characters",
            "At most 400 places in an image are examined"});
    example({{"image", "@car.jpg"}, {"formats", "##@@@##"}});
    samples(plates_samples);
  }
};

}  // namespace

Values fields_of(const Plate& plate) {
  return {{"text", plate.text}, {"confidence", plate.confidence}, {"box", array_of(plate.box)}};
}

Values fields_of(const PlateFrame& frame) {
  std::vector<std::string> texts;
  std::vector<Detection> found;
  for (const Plate& plate : frame.plates) {
    texts.push_back(plate.text);
    found.push_back({plate.box, plate.confidence});
  }
  const DetectionArrays arrays(found);
  return {{"index", frame.index},
          {"time", frame.time},
          {"texts", texts},
          {"confidences", arrays.scores},
          {"boxes", arrays.boxes},
          {"file", frame.file.empty() ? Value() : frame.file},
          {"gap", frame.gap ? *frame.gap : Value()}};
}

Values fields_of(const PlateTrack& track) {
  Values fields = fields_of(track.plate);
  fields.insert({{"first_time", track.first_time},
                 {"last_time", track.last_time},
                 {"count", track.count},
                 {"best_time", track.best_time},
                 {"number", track.ended ? track.number : Value()},
                 {"ended", track.ended ? *track.ended : Value()}});
  return fields;
}

const Operation& plates_operation() {
  return described<PlatesDescription>().operation();
}

PlatesParameters plates_parameters(const Values& given) {
  return described<PlatesDescription>().parameters_in(given);
}

PlatesResult plates(const std::string& source, const PlatesParameters& parameters,
                    const RunOptions& options, const PlateVideoOutputs& outputs) {
  const OutputPaths paths = {{"picture", outputs.picture}, {"crops", outputs.crops}};
  return described<PlatesDescription>().call_on(source, paths, outputs, parameters, options);
}

PlatesResult plates(const Array& image, const PlatesParameters& parameters,
                    const RunOptions& options) {
  return described<PlatesDescription>().call({image}, parameters, options);
}

}  // namespace inspan
