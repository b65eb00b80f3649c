#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "inspan/profile.h"

namespace inspan {

/// Collects the spans of one run, from any thread.
class Profiler : public std::enable_shared_from_this<Profiler> {
 public:
  /// `origin` is the run's start on the steady clock.
  explicit Profiler(double origin)
      : origin_(origin), tracks_{{std::this_thread::get_id(), nullptr}} {}

  /// The span's times are on the steady clock. Its thread is the caller's, unless it ran in a
  /// device's queue: each of those counts as a thread.
  void add(ProfileSpan span, const void* queue = nullptr);
  [[nodiscard]] Profile snapshot(double seconds) const;

 private:
  double origin_;
  mutable std::mutex mutex_;
  std::vector<std::pair<std::thread::id, const void*>> tracks_;
  std::vector<ProfileSpan> spans_;
};

/// Times its own lifetime, as a child of the scope that this thread is in. Costs nothing when the
/// profiler is null.
class ProfileScope {
 public:
  ProfileScope(Profiler* profiler, std::string_view name, std::string_view device = "cpu",
               Activity activity = Activity::compute, std::size_t bytes = 0);
  ProfileScope(const ProfileScope&) = delete;
  ProfileScope& operator=(const ProfileScope&) = delete;
  ~ProfileScope();

  /// The innermost scope of this thread, or null.
  static const ProfileScope* current();
  /// Of a layer that begins in this thread now.
  static std::string path_of(const Profiler* profiler, std::string_view name);

 private:
  Profiler* profiler_;
  const ProfileScope* outer_ = nullptr;
  ProfileSpan span_;
};

/// Puts a helper thread inside another thread's scope, which must outlive this.
class AdoptedProfileScope {
 public:
  explicit AdoptedProfileScope(const ProfileScope* scope);
  AdoptedProfileScope(const AdoptedProfileScope&) = delete;
  AdoptedProfileScope& operator=(const AdoptedProfileScope&) = delete;
  ~AdoptedProfileScope();

 private:
  const ProfileScope* before_;
};

}  // namespace inspan
