#include "ops/detect/samples.h"

#include "image/cascade/synthetic.h"

namespace inspan {

namespace {

Sample detect_sample(std::string name, const SyntheticCascade& cascade, const Array& image,
                     Values arguments, bool is_small = true) {
  arguments["image"] = image;
  arguments["cascade"] = Object(Cascade::parse(cascade.xml()));
  arguments.try_emplace("neighbors", 0);
  return {std::move(name), std::move(arguments), is_small};
}

}  // namespace

std::vector<Sample> detect_samples() {
  const SyntheticCascade stumps{.window = {12, 12}};
  const SyntheticCascade like_faces{.window = {24, 24}, .stages = 14, .trees = 25};
  const Array small = clouds(47, 35, 3);
  const Array large = clouds(640, 360, 4);
  return {
      detect_sample("one window", {.window = {8, 6}, .stages = 1, .seed = 2}, clouds(8, 6, 5), {}),
      detect_sample("stumps, grouped", stumps, small, {{"scale", 1.3}, {"neighbors", 1}}),
      detect_sample("tilted trees", {.window = {14, 10}, .has_tilted = true, .nodes = 4}, small,
                    {{"scale", 1.45}}),
      detect_sample("LBP trees", {.window = {9, 12}, .is_lbp = true, .nodes = 2}, small,
                    {{"scale", 1.45}}),
      detect_sample("360p, Haar", like_faces, large, {{"scale", 1.25}}, false),
      detect_sample("360p, LBP", {.window = {24, 24}, .is_lbp = true, .stages = 12, .trees = 7},
                    large, {{"scale", 1.25}}, false),
  };
}

}  // namespace inspan
