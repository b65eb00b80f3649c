#include "storm/pipeline.h"

#include "core/fail.h"
#include "image/grey.h"
#include "ops/detect/choice.h"
#include "ops/detect/detect.h"
#include "ops/detect/in_video.h"
#include "ops/detect/track_collector.h"
#include "ops/plates/plates.h"
#include "ops/plates/track_voter.h"
#include "schema/description.h"

namespace inspan::storm {
namespace {

Json tree_of(const Box& box) {
  return {box.x, box.y, box.width, box.height};
}

Box box_in(const Json& tree) {
  const auto sides = tree.get<std::array<std::int32_t, 4>>();
  for (const std::int32_t side : sides) {
    if (side < -(1 << 20) || side > 1 << 20)
      fail(ErrorCode::bad_input, "a box lies beyond any image");
  }
  return {sides[0], sides[1], sides[2], sides[3]};
}

Json tree_of(const Observation& one) {
  Json votes = Json::array();
  for (const auto& [length, tally] : one.votes.by_length)
    votes.push_back({tally.weight, tally.sums});
  return {{"box", tree_of(one.plate.box)},
          {"text", one.plate.text},
          {"confidence", one.plate.confidence},
          {"votes", votes}};
}

Observation observation_in(const Json& tree) {
  Observation one{{box_in(tree.at("box")), tree.at("text"), tree.at("confidence")}, {}, {}};
  for (const Json& tally : tree.at("votes")) {
    one.votes.by_length[tally.at(1).size()] = {tally.at(1).get<PlateReading>(), tally.at(0)};
  }
  return one;
}

template <class Item>
Json list_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(tree_of(item));
  return list;
}

Search object_search(const DetectParameters& parameters) {
  return [detector = std::shared_ptr(detector_for(parameters))](const Array& image8, Json& frame,
                                                                std::size_t turn, Job& job) {
    const std::vector<Detection> found =
        detector->find(detector->is_network() ? image8 : to_grey(image8, job), job, turn);
    if (detector->is_network()) frame["labels"] = DetectionArrays(found).labels;
    frame["boxes"] = frame["scores"] = frame["votes"] = Json::array();
    for (const Detection& one : found) {
      frame["boxes"].push_back(tree_of(one.box));
      frame["scores"].push_back(one.score);
      frame["votes"].push_back(one.votes);
    }
  };
}

Search plate_search(const PlatesParameters& parameters, Stage stage) {
  Job choosing;
  const std::shared_ptr reader = plate_reader(parameters, choosing);
  return [reader, stage, warnings = choosing.result().warnings](const Array& image8, Json& frame,
                                                                std::size_t turn, Job& job) {
    const Array grey = to_grey(image8, job);
    if (turn == 0 || frame.value("turn", 0) == 0) {
      for (const std::string& warning : warnings) job.warn(warning);
    }
    frame["reader"] = reader->name();
    PlatePlaces places;
    if (stage == Stage::read) {
      for (std::size_t side = 0; side < places.size(); ++side) {
        for (const Json& box : frame.at("places").at(side)) places.at(side).push_back(box_in(box));
      }
      frame.erase("places");
    } else {
      places = reader->find(grey, job, turn);
    }
    if (stage == Stage::find && !(places[0].empty() && places[1].empty())) {
      frame["places"] = Json::array({list_of(places[0]), list_of(places[1])});
    } else {
      frame["plates"] = list_of(reader->read_at(places, image8, grey, job));
    }
  };
}

template <class Row>
Value records(const std::optional<std::vector<Row>>& rows) {
  return rows ? AsValue<std::vector<Row>>::get(*rows) : Value();
}

Reduction object_tracks(const std::shared_ptr<TrackCollector>& collector) {
  const auto add = [collector](const Json& frame) {
    DetectedFrame seen{frame.at("index"),         frame.at("time"),        {},
                       frame.value("cut", false), frame.value("file", ""), std::nullopt,
                       frame.contains("labels")};
    for (std::size_t at = 0; const Json& box : frame.at("boxes")) {
      seen.found.push_back({box_in(box), frame.at("scores").at(at), frame.at("votes").at(at)});
      if (seen.has_labels) seen.found.back().label = frame["labels"].at(at);
      ++at;
    }
    collector->add(std::move(seen));
  };
  return {add, [collector] {
            return Values{{"tracks", records(std::move(*collector).finish().tracks)}};
          }};
}

Reduction plate_tracks(const std::shared_ptr<TrackVoter>& voter) {
  const auto reader = std::make_shared<std::string>();
  const auto add = [voter, reader](const Json& frame) {
    *reader = frame.value("reader", "tesseract");
    std::vector<Observation> observations;
    for (const Json& one : frame.at("plates")) observations.push_back(observation_in(one));
    voter->add(
        {frame.at("index"), frame.at("time"), plates_of(observations), frame.value("file", "")},
        observations, frame.value("cut", false));
  };
  const auto finish = [voter, reader] {
    const PlatesResult result = std::move(*voter).finish();
    return Values{{"plates", records(std::optional(result.plates))},
                  {"tracks", records(result.tracks)},
                  {"reader", *reader}};
  };
  return {add, finish};
}

}  // namespace

Search search_of(const Setup& setup, Stage stage) {
  if (&setup.operation == &plates_operation())
    return plate_search(plates_parameters(setup.parameters), stage);
  if (stage != Stage::search)
    fail(ErrorCode::invalid_argument, "the stages find and read need --operation plates");
  return object_search(detect_parameters(setup.parameters));
}

bool needs_colour(const Setup& setup) {
  if (&setup.operation == &plates_operation())
    return plates_parameters(setup.parameters).reader != "tesseract";
  return detect_parameters(setup.parameters).model.has_value();
}

bool needs_image(Stage stage, const Json& frame) {
  if (frame.contains("end") || frame.contains("error")) return false;
  return stage != Stage::read || !frame.contains("plates");
}

Reduction reduction_of(const Setup& setup, const VideoInput& hooks, Job& job) {
  if (&setup.operation == &plates_operation()) {
    return plate_tracks(std::make_shared<TrackVoter>(hooks, plates_parameters(setup.parameters)));
  }
  return object_tracks(
      std::make_shared<TrackCollector>(hooks, detect_parameters(setup.parameters), job));
}

}  // namespace inspan::storm
