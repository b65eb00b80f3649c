// Reads plates with PP-OCR. Its detector is too slow for a whole image, so it sees only a few
// places.

#include <algorithm>

#include "core/boxes.h"
#include "core/text.h"
#include "neural/models.h"
#include "ops/plates/cascade_places.h"
#include "ops/plates/reader.h"
#include "ops/plates/stroke_places.h"
#include "ops/plates/text_recogniser.h"

namespace inspan {
namespace {

constexpr double kLowestCharacters = 8;  // Pixels.
constexpr double kSureConfidence = 0.5;
// Factors of the confidence. A word beside a plate is a badge or a sign, and falls below the
// default of min_confidence.
constexpr double kOddText = 0.45;
constexpr double kOddBesidePlate = 0.6;

/// How much a text that fits no stated format is like a plate's.
double likeness_of(const Transcription& seen) {
  const std::string& text = seen.text();
  const auto digits =
      static_cast<std::size_t>(std::ranges::count_if(text, [](char sign) { return sign <= '9'; }));
  if (text.size() > 10 || 2 * seen.small_letters() >= text.size()) return 0.1;
  const bool has_number = text.find_first_of("23456789") != std::string::npos || digits > 2;
  const bool is_date_or_telephone = digits == text.size() && digits > 7;
  if (has_number && text.size() >= 5 && !is_date_or_telephone) return text.size() > 8 ? 0.8 : 1;
  return text.size() > 8 || is_date_or_telephone ? 0.25 : kOddText;
}

/// The network is as sure of small characters as of large, but errs more often.
double legibility_of(const TextLine& line) {
  return std::clamp(0.8 + 0.025 * (line.thickness - 13), 0.8, 1.0);
}

/// With the chances scaled so that their product is `chance`.
Votes votes_of(PlateReading reading, double chance) {
  double product = 1;
  for (const Probabilities& signs : reading) product *= std::ranges::max(signs);
  const auto factor =
      static_cast<float>(std::pow(chance / product, 1.0 / static_cast<double>(reading.size())));
  for (Probabilities& signs : reading) {
    for (float& sign : signs) sign *= factor;
  }
  Votes votes;
  votes.add(reading, 1);
  return votes;
}

struct Finding {
  TextLine line;
  Observation observation;
  bool is_odd;

  [[nodiscard]] double confidence() const { return observation.plate.confidence; }
  /// Within so many of its heights of its row.
  [[nodiscard]] bool is_near(Point point, double heights) const {
    return std::abs(inner(point - line.centre, line.direction)) < 0.65 * line.length &&
           std::abs(inner(point - line.centre, line.normal())) < heights * line.thickness;
  }
};

class NetworkReader final : public PlateReader {
 public:
  NetworkReader(const PlatesParameters& parameters,
                const std::vector<std::shared_ptr<Network>>& networks)
      : parameters_(parameters),
        formats_(parameters.formats),
        detector_(networks[0]),
        recogniser_(networks[1]) {
    if (parameters.cascade) cascade_.emplace(parameters);
  }

  [[nodiscard]] const char* name() const override { return "network"; }

  PlatePlaces find(const Array& grey, Job& job, std::optional<std::size_t> turn) override {
    Job rest(one_rank_below(job));
    if (cascade_) return {cascade_->find(grey, job, rest, turn)};
    return stroke_places(grey, region_of(grey, parameters_.roi), rest);
  }

  std::vector<Observation> read_at(const PlatePlaces& places, const Array& image8,
                                   const Array& grey, Job& job) const override {
    const Box region = region_of(grey, parameters_.roi);
    std::vector<Finding> found;
    std::vector<TextLine> seen;
    const auto is_sure = [](const Finding& one) { return one.confidence() > kSureConfidence; };
    for (const std::vector<Box>& list : places) {
      for (const Box& place : list) {
        if (&list == &places[1] && std::ranges::any_of(found, is_sure)) break;
        const Point centre{place.x + place.width / 2.0, place.y + place.height / 2.0};
        const auto accounts_for_it = [&](const Finding& one) {
          return is_sure(one) ? one.is_near(centre, 1.6) : one.is_odd && one.is_near(centre, 0.6);
        };
        if (std::ranges::any_of(found, accounts_for_it)) continue;
        const auto core =
            find_text_line(*detector_, image8, centre, (cascade_ ? 1.5 : 2.2) * place.width, job);
        if (!core || is_empty(intersection(region, {static_cast<int>(core->centre.x),
                                                    static_cast<int>(core->centre.y), 1, 1})))
          continue;
        const TextLine line = fitted_to_strokes(*core, grey);
        if (!is_new_row(line, seen)) continue;
        seen.push_back(line);
        if (auto one = read_line(*core, line, image8, job))
          add_unless_worse(*std::move(one), found);
      }
    }
    return observations_of(std::move(found));
  }

 private:
  static bool is_new_row(const TextLine& line, const std::vector<TextLine>& seen) {
    const double height = line.thickness;
    return height >= kLowestCharacters && line.length > 1.8 * height && line.length < 9 * height &&
           std::ranges::none_of(
               seen,
               [&](const TextLine& other) {
                 return length_of(line.centre - other.centre) < 0.5 * height &&
                        std::abs(line.length - other.length) < 0.6 * height;
               });
  }

  static void add_unless_worse(Finding one, std::vector<Finding>& found) {
    const auto is_same = [&](const Finding& other) {
      return other.is_near(one.line.centre, 0.6) || one.is_near(other.line.centre, 0.6);
    };
    if (std::ranges::any_of(found, [&](const Finding& other) {
          return is_same(other) && other.confidence() >= one.confidence();
        }))
      return;
    std::erase_if(found, is_same);
    found.push_back(std::move(one));
  }

  /// Of the texts that the views give, the one that they all think likeliest and that fits a
  /// format.
  [[nodiscard]] std::optional<Finding> best_of(const std::vector<Transcription>& views,
                                               const TextLine& line) const {
    std::optional<Finding> best;
    for (const Transcription& view : views) {
      if (view.text().empty()) continue;
      double chance = 0;
      for (const Transcription& judge : views)
        chance += judge.chance_of(view.text()) / static_cast<double>(views.size());
      const double likeness = trim(parameters_.formats).empty() ? likeness_of(view) : 1;
      const Votes votes =
          votes_of(view.reading(), chance * std::pow(likeness * legibility_of(line), 2));
      const std::optional<DecodedText> decoded = formats_.decode(votes);
      if (!decoded || reads_like_fence(decoded->text) ||
          (best && best->confidence() >= decoded->confidence))
        continue;
      best = {line, {{{}, decoded->text, decoded->confidence}, {}, votes}, likeness <= kOddText};
    }
    return best;
  }

  /// A text that is in doubt is read again, with other margins.
  std::optional<Finding> read_line(const TextLine& core, const TextLine& line, const Array& image8,
                                   Job& job) const {
    const auto view_of = [&](const TextLine& own, double ends, double height, double stretch) {
      return recogniser_.read(image8, own.centre,
                              (core.length + 2 * ends * core.margin()) * own.direction,
                              height * core.normal(), stretch, job);
    };
    std::vector<Transcription> views = {view_of(line, 0.9, 1.12 * line.thickness, 0.85)};
    const std::string first = views[0].text();
    if (first.size() < 3 || first.size() > kMaxSigns + 1) return std::nullopt;
    std::optional<Finding> best = best_of(views, line);
    const bool is_clear = views[0].chance_of(first) > (best && !best->is_odd ? 0.9 : 0.5);
    if (!is_clear) {
      views.push_back(view_of(core, 1, core.thickness + 1.2 * core.margin(), 0.9));
      best = best_of(views, line);
    }
    if (!is_clear && best && !best->is_odd && best->confidence() < 0.7) {
      views.push_back(view_of(line, 1.3, 1.3 * line.thickness, 1.15));
      best = best_of(views, line);
    }
    if (!best) return best;
    const Point along = (line.length / 2 + 0.75 * line.thickness) * line.direction;
    const Point down = 0.8 * line.thickness * line.normal();
    const Point centre = line.centre - Point{0.5, 0.5};
    Observation& one = best->observation;
    one.corners = {centre - along - down, centre + along - down, centre + along + down,
                   centre - along + down};
    one.plate.box = bounds_of(one.corners, bounds_of(image8));
    return best;
  }

  [[nodiscard]] std::vector<Observation> observations_of(std::vector<Finding> found) const {
    std::ranges::stable_sort(found, std::greater(), &Finding::confidence);
    std::vector<Observation> observations;
    for (Finding& one : found) {
      if (one.is_odd && !observations.empty()) one.observation.plate.confidence *= kOddBesidePlate;
      if (one.confidence() >= parameters_.min_confidence)
        observations.push_back(std::move(one.observation));
    }
    sort_observations(observations);
    return observations;
  }

  PlatesParameters parameters_;
  PlateFormats formats_;
  std::shared_ptr<Network> detector_;
  TextRecogniser recogniser_;
  std::optional<CascadePlaces> cascade_;
};

}  // namespace

std::unique_ptr<PlateReader> network_reader(const PlatesParameters& parameters) {
  return std::make_unique<NetworkReader>(parameters, Network::load(named_model(kPlatesModel)));
}

}  // namespace inspan
