#include "ops/card/edge_lines.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "ops/card/directions.h"

namespace inspan {
namespace {

constexpr int kVotedDegrees = 7;  // Either way of a pixel's own direction.
constexpr double kAllTheWay = 1e9;
// Each sector of directions has these to itself, so that no family of lines crowds out the rest.
constexpr int kSectorDegrees = 30;
constexpr std::size_t kMaxPeaks = 130;
constexpr std::size_t kMaxLines = 32;

struct Cell {
  int votes = 0;
  int angle = 0;  ///< From the sector's first.
  int rho = 0;
};

/// The densest stretch of a line's edge pixels.
struct Stretch {
  std::vector<Point> points;
  double worth = 0;
};

/// The transform for one sector of directions. A line that is found takes its pixels away.
class Sector {
 public:
  Sector(const EdgeDirections& edges, int first_angle)
      : edges_(edges),
        first_angle_(first_angle),
        centre_{edges.width() / 2.0, edges.height() / 2.0},
        reach_(static_cast<int>(length_of(centre_)) + 3),
        unclaimed_(edges.map().size()),
        votes_(static_cast<std::size_t>(kSectorDegrees * 2 * reach_), 0) {
    std::ranges::copy(edges.map().span(), unclaimed_.data());
    for (int angle = 0; angle < kSectorDegrees; ++angle) {
      const Point normal = normal_at(angle);
      TrackVotes& track_votes = voter_.at(static_cast<std::size_t>(angle));
      track_votes = {row_of(angle) - reach_, static_cast<float>(normal.x),
                     static_cast<float>(normal.y),
                     static_cast<float>(reach_ + 0.5 - inner(centre_, normal))};
      for (int turn = -kVotedDegrees; turn <= kVotedDegrees; ++turn) {
        for (const auto [x, y] : edges.pixels_at(first_angle + angle + turn))
          ++track_votes.cell(x, y);
      }
    }
  }

  std::vector<Line> lines(double shortest) {
    std::vector<std::pair<double, Line>> found;
    std::size_t followed = 0;
    for (const Cell& peak : peaks(static_cast<int>(shortest))) {
      if (votes_at(peak.angle, peak.rho) < std::max(shortest, 0.6 * peak.votes)) continue;
      if (++followed > kMaxPeaks) break;
      const Point normal = normal_at(peak.angle);
      Stretch stretch =
          best_stretch({centre_ + (peak.rho + 0.5) * normal, {-normal.y, normal.x}}, kAllTheWay);
      if (stretch.worth < 0.7 * shortest) continue;
      stretch = best_stretch(Line::fitted(stretch.points),
                             20 + 1.5 * length_of(stretch.points.back() - stretch.points.front()));
      if (stretch.worth < shortest) continue;
      claim(stretch);
      found.emplace_back(stretch.worth, Line::fitted(stretch.points));
    }
    std::ranges::stable_sort(found, std::greater(), &std::pair<double, Line>::first);
    std::vector<Line> best(std::min(found.size(), kMaxLines));
    for (std::size_t at = 0; at < best.size(); ++at) best[at] = found[at].second;
    return best;
  }

 private:
  struct TrackVotes {
    std::uint16_t* row = nullptr;
    float cosine = 0;
    float sine = 0;
    float shift = 0;

    [[nodiscard]] std::uint16_t& cell(float x, float y) const {
      return row[static_cast<int>(x * cosine + y * sine + shift)];
    }
  };

  [[nodiscard]] Point normal_at(int angle) const {
    const double theta = (first_angle_ + angle) * std::numbers::pi / kAngles;
    return {std::cos(theta), std::sin(theta)};
  }
  std::uint16_t* row_of(int angle) { return votes_.data() + (2 * angle + 1) * reach_; }
  /// An edge between two bins shares its votes out.
  int votes_at(int angle, int rho) { return row_of(angle)[rho] + row_of(angle)[rho + 1]; }

  std::vector<Cell> peaks(int min_votes) {
    std::vector<Cell> found;
    for (int angle = 0; angle < kSectorDegrees; ++angle) {
      const int before = std::max(angle - 1, 0);
      const int after = std::min(angle + 1, kSectorDegrees - 1);
      for (int rho = 1 - reach_; rho + 2 < reach_; ++rho) {
        const int own = votes_at(angle, rho);
        const int rival =
            std::max({min_votes, votes_at(angle, rho - 1) + 1, votes_at(angle, rho + 1),
                      votes_at(before, rho), votes_at(after, rho)});
        if (own >= rival) found.push_back({own, angle, rho});
      }
    }
    std::ranges::stable_sort(found, std::greater(), &Cell::votes);
    return found;
  }

  [[nodiscard]] Stretch best_stretch(Line line, double reach) const {
    constexpr int kWorthOfPixel = 3;  // A gap costs 1.
    const std::vector<int> pixels = edges_.follow(line, reach, unclaimed_);
    const auto gain = [](int pixel) { return ((kWorthOfPixel + 1) & ~(pixel >> 31)) - 1; };
    int best = 0;  // With its last step in the low bits.
    for (int step = 0, worth = 0; const int pixel : pixels) {
      worth = std::max(worth + gain(pixel), 0);
      best = std::max(best, worth << 12 | step++);
    }
    Stretch stretch{{}, static_cast<double>(best >> 12) / kWorthOfPixel};
    for (int step = best & 4095, worth = best >> 12; worth > 0; --step) {
      const int pixel = pixels[static_cast<std::size_t>(step)];
      worth -= gain(pixel);
      const auto [row, column] = std::div(pixel, edges_.width());
      if (pixel >= 0)
        stretch.points.push_back({static_cast<double>(column), static_cast<double>(row)});
    }
    return stretch;
  }

  /// Takes the votes back, so that the lesser peaks around the line's own are not followed. The
  /// neighbours go too, as the channels' ridges may lie side by side.
  void claim(const Stretch& stretch) {
    for (const Point point : stretch.points) {
      for (const Point step : {Point{0, 0}, Point{1, 0}, Point{-1, 0}, Point{0, 1}, Point{0, -1}}) {
        const auto [x, y] = point + step;
        const int direction = std::exchange(
            unclaimed_.data()[static_cast<int>(y * edges_.width() + x)], EdgeDirections::kNoEdge);
        if (direction == EdgeDirections::kNoEdge) continue;
        const int own =
            (direction - first_angle_ + kAngles + kVotedDegrees) % kAngles - kVotedDegrees;
        for (int angle = std::max(own - kVotedDegrees, 0);
             angle <= std::min(own + kVotedDegrees, kSectorDegrees - 1); ++angle) {
          --voter_[static_cast<std::size_t>(angle)].cell(static_cast<float>(x),
                                                         static_cast<float>(y));
        }
      }
    }
  }

  const EdgeDirections& edges_;
  int first_angle_;
  Point centre_;
  int reach_;  // Of rho, either way.
  Buffer<std::uint8_t> unclaimed_;
  Buffer<std::uint16_t> votes_;
  std::array<TrackVotes, kSectorDegrees> voter_;
};

}  // namespace

EdgeLine::EdgeLine(const Line& along, const std::vector<int>& pixels, const PixelSampler& sampler)
    : line(along), counts_(pixels.size() + 1) {
  constexpr double kDepth = 2.7;
  for (std::size_t step = 0; step < pixels.size(); ++step) {
    Counts& counts = counts_[step + 1] = counts_[step];
    if (pixels[step] < 0) continue;
    const auto is_plain = [&](double depth) {
      const Point inside = line.at(static_cast<double>(step)) + depth * line.normal();
      return are_alike(sampler.nearest(inside - 2 * line.direction),
                       sampler.nearest(inside + 2 * line.direction));
    };
    ++counts.edged;
    counts.plain_right += is_plain(kDepth) ? 1.0F : 0.0F;
    counts.plain_left += is_plain(-kDepth) ? 1.0F : 0.0F;
  }
}

const EdgeLine::Counts& EdgeLine::before(double place) const {
  return counts_[static_cast<std::size_t>(
      std::clamp(place + 0.5, 0.0, static_cast<double>(counts_.size() - 1)))];
}

std::vector<EdgeLine> find_edge_lines(const Array& edges, const Array& smooth,
                                      const PixelSampler& sampler, double shortest, Job& job) {
  const ProfileScope scope(job.profiler(), "lines");
  const EdgeDirections directions(edges, smooth, job);
  std::array<std::vector<EdgeLine>, kAngles / kSectorDegrees> by_sector;
  job.parallel_for(by_sector.size(), 1, [&](Range one) {
    // Level and upright lines are the commonest, so they lie in the middle of their sectors.
    const int first_angle = static_cast<int>(one.begin) * kSectorDegrees + kSectorDegrees / 2;
    for (Line line : Sector(directions, first_angle).lines(shortest)) {
      const std::vector<int> pixels = directions.follow(line, kAllTheWay, directions.map());
      by_sector.at(one.begin).emplace_back(line, pixels, sampler);
    }
  });
  std::vector<EdgeLine> lines;
  for (std::vector<EdgeLine>& some : by_sector) std::ranges::move(some, std::back_inserter(lines));
  return lines;
}

}  // namespace inspan
