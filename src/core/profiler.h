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
