#include "structure/frame_axis.h"

#include <algorithm>
#include <numeric>

namespace inspan {

FrameAxis::FrameAxis(std::string things, std::size_t count) : places(count) {
  std::iota(places.begin(), places.end(), 0);
  scale_ = numbers_ = {0, count > 0 ? places.back() : 0, std::move(things), true};
}

FrameAxis::FrameAxis(const Ensemble& ensemble) : places(ensemble.frames) {
  std::vector<double> times(ensemble.frames);
  bool do_rise = ensemble.frames > 1;
  for (std::size_t frame = 0; frame < ensemble.frames; ++frame) {
    places[frame] = static_cast<double>(ensemble.number(frame));
    times[frame] = ensemble.time(frame).value_or(NAN);
    do_rise =
        do_rise && std::abs(times[frame]) < 1e30 && (frame == 0 || times[frame] > times[frame - 1]);
  }
  scale_ = numbers_ = {places.front(), places.back(), "Frame", true};
  if (!do_rise) return;
  const bool is_long = times.back() >= 5000;
  std::ranges::transform(times, places.begin(),
                         [&](double time) { return is_long ? time / 1000 : time; });
  scale_ = {places.front(), places.back(), is_long ? "Time (ns)" : "Time (ps)"};
}

Chart::Scale FrameAxis::for_points() const {
  Chart::Scale scale = scale_;
  if (places.size() < 2) scale.last = scale.first + 1;
  return scale;
}

Chart::Scale FrameAxis::for_cells() const {
  const auto step_of = [&](const Chart::Scale& scale) {
    return places.size() < 2 ? 1
                             : (scale.last - scale.first) / static_cast<double>(places.size() - 1);
  };
  const bool is_even = std::ranges::adjacent_find(places, [&](double one, double next) {
                         return std::abs(next - one - step_of(scale_)) > 0.1 * step_of(scale_);
                       }) == places.end();
  Chart::Scale scale = is_even ? scale_ : numbers_;
  const double margin = step_of(scale) / 2;
  scale.first -= margin;
  scale.last += margin;
  return scale;
}

}  // namespace inspan
