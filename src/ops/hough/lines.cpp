#include "ops/hough/lines.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>

namespace inspan {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

double offset_from(const PolarLine& line, Point point) {
  return point.x * line.cosine + point.y * line.sine - line.rho;
}

bool repeats(const PolarLine& weaker, const PolarLine& stronger, const MergeRule& rule,
             double sine_limit) {
  const double sine = std::abs(weaker.sine * stronger.cosine - weaker.cosine * stronger.sine);
  if (sine > sine_limit) return false;
  const double at_from = offset_from(stronger, weaker.from);
  const double at_to = offset_from(stronger, weaker.to);
  if (std::max(std::abs(at_from), std::abs(at_to)) <= rule.distance) return true;
  const bool comes_near =
      at_from * at_to <= 0 || std::min(std::abs(at_from), std::abs(at_to)) <= rule.distance;
  return comes_near && weaker.votes * sine <= 2 * rule.distance;
}

/// The lines kept so far, by whole degree and by offset from the image's centre, so that a new
/// line is held only against those that could be near it.
class KeptLines {
 public:
  KeptLines(const HoughSpace& space, const MergeRule& rule)
      : rule_(rule),
        sine_limit_(std::sin(rule.angle + 1e-5)),  // Theta is rounded to float32.
        centre_{static_cast<double>(space.width() - 1) / 2,
                static_cast<double>(space.height() - 1) / 2},
        radius_(std::hypot(centre_.x, centre_.y)) {}

  void add(const PolarLine& line) {
    const long degree = std::lround(line.theta / kDegree);
    by_degree_[bucket(degree)].emplace(side(degree) * offset_from(line, centre_), line);
  }

  [[nodiscard]] bool has_original_of(const PolarLine& line) const {
    const long own = std::lround(line.theta / kDegree);
    const long reach = std::lround(rule_.angle / kDegree) + 1;
    for (long step = 0; step <= 2 * reach; ++step) {
      const long away = step % 2 == 0 ? -step / 2 : (step + 1) / 2;  // The nearest degrees first.
      const auto& lines = by_degree_[bucket(own + away)];
      if (lines.empty()) continue;
      const double offset = side(own + away) * offset_from(line, centre_);
      const double slack =
          rule_.distance + 1 + radius_ * static_cast<double>(std::abs(away) + 1) * kDegree;
      for (auto other = lines.lower_bound(offset - slack);
           other != lines.end() && other->first <= offset + slack; ++other) {
        if (repeats(line, other->second, rule_, sine_limit_)) return true;
      }
    }
    return false;
  }

 private:
  static std::size_t bucket(long degree) { return static_cast<std::size_t>(degree + 720) % 180; }
  /// Half a turn on, a line's offsets change sign.
  static double side(long degree) { return (degree + 720) / 180 % 2 == 0 ? 1 : -1; }

  MergeRule rule_;
  double sine_limit_;
  Point centre_;
  double radius_;
  std::array<std::multimap<double, PolarLine>, 180> by_degree_;
};

}  // namespace

LineMaker::LineMaker(const HoughSpace& space) : space_(space), normals_(space.angles().size()) {
  for (std::size_t angle = 0; angle < normals_.size(); ++angle) {
    const double theta = space.theta_of(angle);
    const auto snapped = [](double value) { return std::abs(value) < 1e-6 ? 0 : value; };
    normals_[angle] = {snapped(std::cos(theta)), snapped(std::sin(theta))};
  }
}

PolarLine LineMaker::operator()(const Peak& peak) const {
  PolarLine line{space_.rho_of(peak.bin),
                 space_.theta_of(peak.angle),
                 normals_[peak.angle].x,
                 normals_[peak.angle].y,
                 peak.votes,
                 {},
                 {}};
  // Runs along the axis that the line follows more closely, called x here, from border to border.
  const bool is_steep = std::abs(line.cosine) > std::abs(line.sine);
  const double per_x = is_steep ? line.sine : line.cosine;
  const double per_y = is_steep ? line.cosine : line.sine;
  const auto last_x = static_cast<double>((is_steep ? space_.height() : space_.width()) - 1);
  const auto last_y = static_cast<double>((is_steep ? space_.width() : space_.height()) - 1);
  const auto end_near = [&](double x) {
    const double y = (line.rho - x * per_x) / per_y;
    const double inside = std::clamp(y, 0.0, last_y);
    if (inside != y && per_x != 0) x = std::clamp((line.rho - inside * per_y) / per_x, 0.0, last_x);
    // Adding zero turns -0 into 0.
    return is_steep ? Point{inside + 0.0, x + 0.0} : Point{x + 0.0, inside + 0.0};
  };
  line.from = end_near(0);
  line.to = end_near(last_x);
  return line;
}

std::vector<Peak> merge_peaks(const HoughSpace& space, const std::vector<Peak>& peaks,
                              const MergeRule& rule, std::size_t most, Job& job) {
  constexpr std::size_t kPeaksPerCheckpoint = 256;
  const ProfileScope scope(job.profiler(), "merge");
  const LineMaker line_of(space);
  KeptLines lines(space, rule);
  std::vector<Peak> kept;
  for (std::size_t at = 0; at < peaks.size() && kept.size() < most; ++at) {
    if (at % kPeaksPerCheckpoint == 0) job.checkpoint();
    const PolarLine line = line_of(peaks[at]);
    if (lines.has_original_of(line)) continue;
    lines.add(line);
    kept.push_back(peaks[at]);
  }
  return kept;
}

}  // namespace inspan
