#pragma once

#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "inspan/profile.h"

namespace inspan {

/// Collects the spans of one run, from any thread.
class Profiler {
 public:
  /// `origin` is the run's start on the steady clock.
  explicit Profiler(double origin) : origin_(origin), threads_{std::this_thread::get_id()} {}

  /// The span's times are on the steady clock; its thread is the caller's.
  void add(ProfileSpan span);
  [[nodiscard]] Profile snapshot(double seconds) const;

 private:
  double origin_;
  mutable std::mutex mutex_;
  std::vector<std::thread::id> threads_;
  std::vector<ProfileSpan> spans_;
};

/// Times its own lifetime, as a child of the layer that this thread is in. Costs nothing when the
/// profiler is null.
class Layer {
 public:
  Layer(Profiler* profiler, std::string_view name, std::string_view device = "cpu",
        Activity activity = Activity::compute, std::size_t bytes = 0);
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  ~Layer();

  /// The innermost layer of this thread, or null.
  static const Layer* current();

 private:
  Profiler* profiler_;
  const Layer* outer_ = nullptr;
  ProfileSpan span_;
};

/// Puts a helper thread inside another thread's layer, which must outlive this.
class InsideLayer {
 public:
  explicit InsideLayer(const Layer* layer);
  InsideLayer(const InsideLayer&) = delete;
  InsideLayer& operator=(const InsideLayer&) = delete;
  ~InsideLayer();

 private:
  const Layer* before_;
};

}  // namespace inspan
