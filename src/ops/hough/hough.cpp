#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "draw/picture_size.h"
#include "image/grey.h"
#include "image/kinds.h"
#include "image/overlay.h"
#include "ops/catalog.h"
#include "ops/hough/lines.h"
#include "ops/hough/peak_task.h"
#include "ops/hough/samples.h"
#include "ops/hough/voting/vote_task.h"
#include "schedule/executor.h"
#include "schema/description.h"

namespace inspan {
namespace {

MergeRule merge_rule(const HoughSpace& space, const HoughParameters& parameters) {
  const double diagonal =
      std::hypot(static_cast<double>(space.width()), static_cast<double>(space.height()));
  return {
      parameters.merge_distance.value_or(std::max({3.0, 1.5 * space.rho_step(), diagonal / 120})),
      parameters.merge_angle * std::numbers::pi / 180};
}

void tabulate(const HoughSpace& space, const std::vector<Peak>& peaks, HoughResult& result,
              Job& job) {
  constexpr std::size_t kMaxLines = 10'000'000;
  if (peaks.size() > kMaxLines) {
    fail(ErrorCode::too_large,
         "{} lines are more than the limit of {}; raise threshold or set max_lines", peaks.size(),
         kMaxLines);
  }
  const ProfileScope scope(job.profiler(), "tabulate");
  Buffer<double> lines(3 * peaks.size());
  Buffer<double> endpoints(4 * peaks.size());
  if (!peaks.empty()) {
    const LineMaker line_of(space);
    job.parallel_for(peaks.size(), 2048, [&](Range range) {
      for (std::size_t at = range.begin; at < range.end; ++at) {
        const PolarLine line = line_of(peaks[at]);
        std::ranges::copy(std::array{line.rho, line.theta, static_cast<double>(line.votes)},
                          &lines[3 * at]);
        std::ranges::copy(std::array{line.from.x, line.from.y, line.to.x, line.to.y},
                          &endpoints[4 * at]);
      }
    });
  }
  result.lines = std::move(lines).into_array({peaks.size(), 3});
  result.endpoints = std::move(endpoints).into_array({peaks.size(), 4});
}

Array draw_lines(const Array& image, const Array& endpoints, std::optional<Size> size, Job& job) {
  const ProfileScope scope(job.profiler(), "draw");
  Overlay overlay(image, size, job);
  Canvas& canvas = overlay.canvas;
  for (auto ends = endpoints.values<double>(); !ends.empty(); ends = ends.subspan(4)) {
    job.checkpoint();
    canvas.draw_line(overlay.place(Point{ends[0], ends[1]}), overlay.place(Point{ends[2], ends[3]}),
                     {255, 32, 32}, canvas.default_thickness());
  }
  return std::move(canvas).finish();
}

HoughResult find_lines(const std::vector<Value>& inputs, const HoughParameters& parameters,
                       Job& job) {
  check_picture_size(parameters.picture_size);
  const Array& image = std::get<Array>(inputs[0]);
  const ImageSize size = image_size(image.shape());
  const HoughSpace space(size.width, size.height, parameters);
  job.begin_stage("edges", 0);
  const EdgeImage edges = find_edges(image, parameters, job);
  VoteTask task(space, edges, edges.is_from_canny && is_on_a_device(edges.pixels), job);
  const bool wants_votes = parameters.accumulator || parameters.accumulator_image;
  if (wants_votes || unless_divided(job) == Where::cpu) task.send_output_to_host();
  execute(task, job);

  job.begin_stage("lines", 0);
  HoughResult result;
  result.edges = edges.is_from_canny ? "canny" : "none";
  auto [peaks, threshold, points] =
      strong_peaks_in(task.output(), space, parameters.threshold, job);
  result.edge_pixels = points;
  result.threshold = threshold;
  const std::size_t most =
      parameters.max_lines ? static_cast<std::size_t>(*parameters.max_lines) : peaks.size();
  if (parameters.merge && peaks.size() > 1) {
    peaks = merge_peaks(space, peaks, merge_rule(space, parameters), most, job);
  }
  peaks.resize(std::min(peaks.size(), most));
  tabulate(space, peaks, result, job);

  if (parameters.picture)
    result.picture = draw_lines(image, result.endpoints, parameters.picture_size, job);
  if (parameters.edge_map) result.edge_map = edges.as_mask();
  if (wants_votes) {
    const ProfileScope scope(job.profiler(), "accumulator");
    const Array full = space.full_accumulator(task.votes());
    if (parameters.accumulator) result.accumulator = full;
    if (parameters.accumulator_image) result.accumulator_image = scaled_to_grey(full);
  }
  return result;
}

class HoughDescription final : public Description<HoughParameters, HoughResult> {
 public:
  HoughDescription() : Description("hough", "Find the straight lines in an image", find_lines) {
    using P = HoughParameters;
    using R = HoughResult;
    using Kind = Output::Kind;
    input("image", kImage,
          "A photograph or a map of edges: PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM or .npy");

    number("angles", &P::angles, 1, 36000, "Steps of angle in 180 degrees");
    number("rho", &P::rho, 0.01, 1000, "Step of distance, in pixels");
    number("threshold", &P::threshold, 0, 2147483647, "A line needs more votes than this");
    flag("merge", &P::merge, "Keep only the strongest of lines that nearly coincide");
    choice("edges", &P::edges, {"auto", "canny", "none"},
           "'none' lets every pixel that is not zero vote; 'auto' runs Canny unless the image has "
           "two levels");
    number("min_angle", &P::min_angle, -180, 180,
           "First theta, in degrees; 0 is a vertical line, 90 a horizontal one");
    number("max_angle", &P::max_angle, -180, 360,
           "Last theta, in degrees; at most 180 above the first");
    number("max_lines", &P::max_lines, 1, 2147483647, "Keep at most this many lines");
    number("merge_distance", &P::merge_distance, 0.5, 10000,
           "Lines further apart than this many pixels are not merged");
    number("merge_angle", &P::merge_angle, 0, 45,
           "Lines that differ by more degrees than this are not merged");
    flag("centre_rho", &P::centre_rho,
         "Give the middle of each bin; without it, OpenCV 4.6's rho, which may be half a step low");
    number("canny_low", &P::canny_low, 0, 2040, "Gradient above which an edge continues");
    number("canny_high", &P::canny_high, 0, 2040, "Gradient above which an edge starts");

    output(&R::lines, {"lines",
                       Kind::table,
                       "Strongest first: x cos(theta) + y sin(theta) = rho, theta in radians",
                       {"rho", "theta", "votes"}});
    output(&R::endpoints, {"endpoints",
                           Kind::table,
                           "Where each line meets the image's border",
                           {"x1", "y1", "x2", "y2"}});
    output(&R::threshold, {"threshold", Kind::integer, "The threshold that was used"});
    output(&R::edge_pixels, {"edge_pixels", Kind::integer, "How many pixels voted"});
    output(&R::edges,
           {"edges", Kind::text, "'canny' if the edges were detected, 'none' if they were given"});
    output_on_request(&P::picture, &R::picture,
                      {"picture", kImage, "The lines drawn on the image"});
    output_on_request(
        &P::accumulator, &R::accumulator,
        {"accumulator", kArray, "The votes: a row for each angle, a column for each distance"});
    output_on_request(
        &P::accumulator_image, &R::accumulator_image,
        {"accumulator_image", kImage, "The votes as a grey image, the most in white"});
    output_on_request(&P::edge_map, &R::edge_map, {"edge_map", kImage, "The pixels that voted"});

    setting("picture_size", &HoughParameters::picture_size, Parameter::Kind::size,
            kPictureSizeHelp);
    kernel(vote_kernel());
    kernel(peaks_kernel());
    layout({"picture"}, DType::uint8, 3);
    layout({"accumulator"}, DType::int32, 2);
    layout({"accumulator_image", "edge_map"}, DType::uint8, 2);
    limits({kImageLimit, "The votes take at most 2^28 cells"});
    example({{"image", "@photo.jpg"}, {"angles", "360"}});
    samples(hough_samples);
  }
};

}  // namespace

const Operation& hough_operation() {
  return described<HoughDescription>().operation();
}

HoughResult hough(const Array& image, const HoughParameters& parameters,
                  const RunOptions& options) {
  return described<HoughDescription>().call({image}, parameters, options);
}

}  // namespace inspan
