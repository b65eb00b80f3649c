#include "ops/plates/characters.h"

#include <algorithm>
#include <ranges>

#include "core/boxes.h"
#include "image/components/connected_components.h"
#include "image/filters/compare.h"
#include "image/filters/gaussian.h"

namespace inspan {
namespace {

constexpr int kHeight = Characters::kHeight;
constexpr int kRowMargin = 10;  // Above and below the row.
constexpr int kRows = kHeight + 2 * kRowMargin;
constexpr int kBeyond = 4 * kHeight;  // Each end of it.
constexpr int kOvershoot = 3;         // Rows that a character may reach into the margin.

/// The row and its surroundings, upright.
class Strip {
 public:
  Strip(const Array& grey, const Quad& row, Job& job) {
    const double height = (length_of(row[3] - row[0]) + length_of(row[2] - row[1])) / 2;
    known_ = {kBeyond, kRowMargin,
              std::clamp(static_cast<int>(kHeight * length_of(row[1] - row[0]) / height), kHeight,
                         20 * kHeight),
              kHeight};
    const Homography in_row = Homography::onto(row, {known_.width, kHeight});
    const Size size{known_.width + 2 * kBeyond, kRows};
    const double right = known_.width + kBeyond - 0.5;
    const double top = -kRowMargin - 0.5;
    const Quad around = {in_row({-kBeyond - 0.5, top}), in_row({right, top}),
                         in_row({right, top + kRows}), in_row({-kBeyond - 0.5, top + kRows})};
    if (!is_convex(around)) return;
    to_image = Homography::onto(around, size);
    pixels = gaussian_blur(cut_out(grey, around, size, job), 0.7, job);
    paper = level_in(known_, 0.9);
    ink = level_in(known_, 0.06);
  }

  /// The level that this share of a box's pixels is below.
  [[nodiscard]] int level_in(const Box& box, double share) const {
    const Box part = intersection(box, bounds_of(pixels));
    std::vector<std::uint8_t> levels;
    for (int y = part.y; y < part.y + part.height; ++y)
      levels.insert(levels.end(), row(y) + part.x, row(y) + part.x + part.width);
    if (levels.empty()) return 0;
    const auto chosen = levels.begin() +
                        static_cast<std::ptrdiff_t>(share * static_cast<double>(levels.size() - 1));
    std::ranges::nth_element(levels, chosen);
    return *chosen;
  }

  [[nodiscard]] const std::uint8_t* row(int y) const {
    return pixels.values<std::uint8_t>().data() + y * bounds_of(pixels).width;
  }
  [[nodiscard]] bool is_known(const Box& box) const {
    return 2 * intersection(box, known_).width > box.width;
  }

  /// A frame's side, a coloured band and the scene are dark above and below as well, or not of the
  /// plate's tone.
  [[nodiscard]] bool stands_on_paper(const Box& box) const {
    const auto darkness = [&](int y) {
      return (paper - level_in({box.x, y, box.width, 2}, 0.35)) / static_cast<double>(paper - ink);
    };
    const double above = darkness(kRowMargin - 5);
    const double below = darkness(kRowMargin + kHeight + 3);
    const bool is_bar = 3 * box.width < kHeight || !is_known(box);
    if (std::min(above, below) > (is_bar ? 0.36 : 0.55)) return false;
    if (is_known(box)) return true;
    const double beside =
        (paper - std::min(level_in({box.x - 5, kRowMargin, 5, kHeight}, 0.8),
                          level_in({box.x + box.width, kRowMargin, 5, kHeight}, 0.8))) /
        static_cast<double>(paper - ink);
    return std::max(above, below) < 0.6 && std::min(above, below) > -0.4 && beside < 0.4;
  }

  Array pixels;
  Homography to_image;
  int paper = 0;
  int ink = 0;

 private:
  Box known_;
};

struct Mark {
  Box box;
  std::vector<std::uint32_t> blobs;
  Characters::Glyph glyph{};
};

/// Blobs from left to right, those that lie over each other as one.
std::vector<Mark> marks_of(const ConnectedComponents& parts) {
  std::vector<Mark> pieces;
  for (std::uint32_t at = 0; at < parts.blobs().size(); ++at) {
    const Blob& blob = parts.blobs()[at];
    // Flat ones at the top or the foot are the frame's.
    const bool is_sliver =
        blob.box.height <= 2 * kOvershoot &&
        (blob.box.y < kRowMargin - 1 || blob.box.y + blob.box.height > kRowMargin + kHeight + 1);
    if (blob.area >= 12 && !is_sliver) pieces.push_back({blob.box, {at}});
  }
  std::ranges::stable_sort(pieces, {},
                           [](const Mark& mark) { return 2 * mark.box.x + mark.box.width; });
  std::vector<Mark> marks;
  for (const Mark& piece : pieces) {
    Mark* last = marks.empty() ? nullptr : &marks.back();
    const auto columns = [](const Box& box) { return Box{box.x, 0, box.width, 1}; };
    if (last == nullptr || intersection(columns(last->box), columns(piece.box)).width <
                               0.6 * std::min(last->box.width, piece.box.width)) {
      marks.push_back(piece);
      continue;
    }
    last->box = union_of(last->box, piece.box);
    last->blobs.push_back(piece.blobs[0]);
  }
  return marks;
}

Array within_row(const Array& mask) {
  Buffer<std::uint8_t> kept(mask.size(), 0);
  const std::size_t first = (kRowMargin - kOvershoot) * mask.shape()[1];
  std::ranges::copy(mask.values<std::uint8_t>().subspan(first, mask.size() - 2 * first),
                    &kept[first]);
  return std::move(kept).into_array(mask.shape());
}

/// The strip's own greys near the mark's pixels, stretched from black to white.
Characters::Glyph glyph_of(const Mark& mark, const ConnectedComponents& parts, const Strip& strip) {
  constexpr int kFringe = 2;
  const int width = mark.box.width + 2 * kFringe;
  const int left = mark.box.x - kFringe;
  const int ink = strip.level_in(mark.box, 0.12);
  const int paper = std::max(ink + 1, strip.level_in({mark.box.x - kHeight / 2, kRowMargin - 4,
                                                      mark.box.width + kHeight, kHeight + 8},
                                                     0.8));
  const Box columns = intersection({left + 1, 0, width - 2, kRows}, bounds_of(strip.pixels));
  Buffer<std::uint8_t> pixels(static_cast<std::size_t>(width * kRows), 255);
  for (int y = mark.box.y; y < mark.box.y + mark.box.height; ++y) {
    for (const PixelRun& run : parts.runs_in(static_cast<std::size_t>(y))) {
      if (std::ranges::count(mark.blobs, run.blob) == 0) continue;
      const Box near = intersection({run.begin - 1, y - 1, run.end - run.begin + 2, 3}, columns);
      for (int row = near.y; row < near.y + near.height; ++row) {
        for (int x = near.x; x < near.x + near.width; ++x) {
          pixels.data()[row * width + x - left] = static_cast<std::uint8_t>(
              std::clamp(330 * (strip.row(row)[x] - ink) / (paper - ink), 0, 255));
        }
      }
    }
  }
  const Array glyph = std::move(pixels).into_array({kRows, static_cast<std::size_t>(width)});
  return {glyph, similarity_of(glyph)};
}

/// Adds the mark, or else the characters that it parts into where there is least ink.
void add_parted(Mark mark, const ConnectedComponents& parts, const Strip& strip,
                std::vector<Mark>& marks) {
  constexpr int kNarrowest = kHeight / 4;
  mark.glyph = glyph_of(mark, parts, strip);
  const Box box = mark.box;
  if (box.width > 0.8 * kHeight && mark.glyph.fit() < 0.9F) {
    const auto lightness = [&](int x) { return strip.level_in({x, kRowMargin, 1, kHeight}, 0.06); };
    const auto columns = std::views::iota(box.x + kNarrowest, box.x + box.width - kNarrowest);
    const int cut = std::ranges::max(columns, {}, lightness);
    std::vector<Mark> pieces;
    add_parted({{box.x, box.y, cut - box.x, box.height}, mark.blobs}, parts, strip, pieces);
    add_parted({{cut + 1, box.y, box.x + box.width - cut - 1, box.height}, mark.blobs}, parts,
               strip, pieces);
    const auto is_better = [&](const Mark& piece) {
      return piece.glyph.fit() > std::max(mark.glyph.fit(), Characters::kMinSimilarity);
    };
    if (std::ranges::all_of(pieces, is_better))
      return static_cast<void>(marks.insert(marks.end(), pieces.begin(), pieces.end()));
  }
  marks.push_back(std::move(mark));
}

/// The marks of the known part that are characters, and those that continue them.
std::vector<Mark> characters_in(const ConnectedComponents& parts, const Strip& strip) {
  std::vector<Mark> marks;
  for (const Mark& mark : marks_of(parts)) {
    const Box& box = mark.box;
    const bool is_side = box.height >= kHeight + 2 * kOvershoot - 1 && box.width < 0.4 * kHeight;
    if (box.height < 0.62 * kHeight || box.width < 4 || box.width > 4 * kHeight || is_side ||
        !strip.stands_on_paper(box))
      continue;
    add_parted(mark, parts, strip, marks);
  }
  const auto is_sure = [&](const Mark& mark) {
    return strip.is_known(mark.box) && mark.glyph.fit() > Characters::kMinSimilarity + 0.03F;
  };
  auto first = std::ranges::find_if(marks, is_sure);
  if (first == marks.end()) return {};
  auto end = std::find_if(marks.rbegin(), marks.rend(), is_sure).base();
  const auto continues = [&](const Mark& mark, const Mark& beside) {
    const int gap = union_of(mark.box, beside.box).width - mark.box.width - beside.box.width;
    const bool is_character =
        mark.glyph.fit() > 0.87F &&
        strip.level_in(mark.box, 0.12) < strip.ink + 0.4 * (strip.paper - strip.ink);
    return gap < 1.2 * kHeight &&
           (is_character || (mark.glyph.is_clump() && strip.is_known(mark.box)));
  };
  while (first != marks.begin() && continues(first[-1], *first)) --first;
  while (end != marks.end() && continues(*end, end[-1])) ++end;
  return {first, end};
}

Characters characters_of(const std::vector<Mark>& marks, const Strip& strip) {
  if (marks.size() < 2) return {};
  std::vector<int> gaps;
  for (std::size_t at = 1; at < marks.size(); ++at)
    gaps.push_back(marks[at].box.x - marks[at - 1].box.x - marks[at - 1].box.width);
  std::vector<int> sorted = gaps;
  std::ranges::sort(sorted);
  Characters characters;
  for (std::size_t at = 0; at < marks.size(); ++at) {
    characters.glyphs.emplace_back(marks[at].glyph).begins_group =
        at > 0 && gaps[at - 1] > sorted[(sorted.size() - 1) / 2] + kHeight / 5;
  }
  const double left = marks[0].box.x - 0.45 * kHeight;
  const double right = marks.back().box.x + marks.back().box.width + 0.45 * kHeight;
  characters.plate = {Point{left, 0}, Point{right, 0}, Point{right, kRows - 1},
                      Point{left, kRows - 1}};
  std::ranges::transform(characters.plate, characters.plate.begin(), strip.to_image);
  return characters;
}

}  // namespace

double Characters::worth() const {
  double worth = 0;
  for (const Glyph& glyph : glyphs) {
    const double share = (glyph.fit() - kMinSimilarity - 0.02) / (0.93 - kMinSimilarity);
    worth += glyph.is_clump() ? 0.3 : share * (glyph.pixels.shape()[1] < kHeight * 2 / 5 ? 0.3 : 1);
  }
  return worth;
}

Characters cut_characters(const Array& grey, const Quad& row, Job& job) {
  constexpr int kMinContrast = 18;
  const Strip strip(grey, row, job);
  const int contrast = strip.paper - strip.ink;
  if (contrast < kMinContrast) return {};
  const Array surround = gaussian_blur(strip.pixels, 10, job);
  Characters best;
  for (const double share : {0.16, 0.08, 0.25}) {
    const ConnectedComponents parts(
        within_row(
            above_image(strip.pixels, surround, static_cast<int>(-share * contrast), true, job)),
        false, job);
    Characters characters = characters_of(characters_in(parts, strip), strip);
    if (characters.worth() > best.worth()) best = std::move(characters);
  }
  return best;
}

}  // namespace inspan
