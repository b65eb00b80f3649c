// Reads the characters that are cut out where the cascade suspects a plate.

#include <algorithm>

#include "core/boxes.h"
#include "image/filters/compare.h"
#include "ops/plates/cascade_places.h"
#include "ops/plates/reader.h"
#include "ops/plates/recognition.h"
#include "ops/plates/tesseract.h"

namespace inspan {
namespace {

Array inverted(const Array& grey, Job& job) {
  return difference(Buffer<std::uint8_t>(grey.size(), 255).into_array(grey.shape()), grey, true,
                    job);
}

bool is_same_place(const Box& one, const Box& other) {
  return area_of(intersection(one, other)) > 0.4 * std::min(area_of(one), area_of(other));
}

class TesseractReader final : public PlateReader {
 public:
  explicit TesseractReader(const PlatesParameters& parameters)
      : parameters_(parameters), formats_(parameters.formats), places_(parameters) {
    require_tesseract();
  }

  [[nodiscard]] const char* name() const override { return "tesseract"; }
  PlatePlaces find(const Array& grey, Job& job, std::optional<std::size_t> turn) override;
  std::vector<Observation> read_at(const PlatePlaces& places, const Array& image8,
                                   const Array& grey, Job& job) const override;

 private:
  void add_observations(const Array& grey, const std::vector<Box>& boxes,
                        std::vector<Observation>& observations, Job& job) const;

  PlatesParameters parameters_;
  PlateFormats formats_;
  CascadePlaces places_;
};

void TesseractReader::add_observations(const Array& grey, const std::vector<Box>& boxes,
                                       std::vector<Observation>& observations, Job& job) const {
  std::vector<Characters> rows(boxes.size());
  {
    const ProfileScope scope(job.profiler(), "segment");
    job.parallel_for(boxes.size(), 1, [&](Range one) {
      Job own(Job::PartOf{job});
      if (const auto row = find_text_row(grey, boxes[one.begin], own))
        rows[one.begin] = cut_characters(grey, *row, own);
    });
  }
  std::erase_if(rows, [&](const Characters& row) {
    const std::size_t count = row.glyphs.size();
    return count < 3 || count > kMaxSigns + 1 ||
           row.worth() < 0.4 * static_cast<double>(std::max(count, formats_.min_signs()));
  });
  std::ranges::stable_sort(rows, std::greater(), &Characters::worth);
  const ProfileScope scope(job.profiler(), "recognise");
  for (const Characters& row : rows) {
    job.checkpoint();
    const Box box = bounds_of(row.plate, bounds_of(grey));
    const auto is_same = [&](const Observation& one) { return is_same_place(one.plate.box, box); };
    if (is_empty(box) || std::ranges::any_of(observations, is_same)) continue;
    const Votes votes = recognised(row);
    const std::optional<DecodedText> decoded = formats_.decode(votes);
    if (!decoded || decoded->confidence < parameters_.min_confidence) continue;
    if (reads_like_fence(decoded->text)) continue;
    observations.push_back({{box, decoded->text, decoded->confidence}, row.plate, votes});
  }
}

PlatePlaces TesseractReader::find(const Array& grey, Job& job, std::optional<std::size_t> turn) {
  Job rest(one_rank_below(job));
  PlatePlaces places{places_.find(grey, job, rest, turn)};
  if (parameters_.negative) places[1] = places_.find(inverted(grey, rest), job, rest, turn);
  return places;
}

std::vector<Observation> TesseractReader::read_at(const PlatePlaces& places,
                                                  const Array& /*image8*/, const Array& grey,
                                                  Job& job) const {
  Job rest(one_rank_below(job));
  std::vector<Observation> observations;
  add_observations(grey, places[0], observations, rest);
  if (!places[1].empty()) add_observations(inverted(grey, rest), places[1], observations, rest);
  sort_observations(observations);
  return observations;
}

}  // namespace

std::unique_ptr<PlateReader> tesseract_reader(const PlatesParameters& parameters) {
  return std::make_unique<TesseractReader>(parameters);
}

}  // namespace inspan
