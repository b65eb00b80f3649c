#include "core/profiler.h"

#include <algorithm>
#include <utility>

#include "core/numbers.h"

namespace inspan {
namespace {

thread_local const ProfileScope* innermost = nullptr;

}  // namespace

void Profiler::add(ProfileSpan span, const void* queue) {
  const std::scoped_lock lock(mutex_);
  const std::pair track(queue == nullptr ? std::this_thread::get_id() : std::thread::id(), queue);
  const auto known = std::ranges::find(tracks_, track);
  span.thread = static_cast<int>(known - tracks_.begin());
  if (known == tracks_.end()) tracks_.push_back(track);
  span.begin -= origin_;
  span.end -= origin_;
  spans_.push_back(std::move(span));
}

Profile Profiler::snapshot(double seconds) const {
  const std::scoped_lock lock(mutex_);
  Profile profile{.seconds = seconds, .spans = spans_};
  std::ranges::stable_sort(profile.spans, {}, &ProfileSpan::begin);
  return profile;
}

ProfileScope::ProfileScope(Profiler* profiler, std::string_view name, std::string_view device,
                           Activity activity, std::size_t bytes)
    : profiler_(profiler) {
  if (profiler_ == nullptr) return;
  outer_ = innermost;
  span_.path = path_of(profiler, name);
  span_.device = device;
  span_.activity = activity;
  span_.bytes = bytes;
  span_.begin = steady_seconds();
  innermost = this;
}

ProfileScope::~ProfileScope() {
  if (profiler_ == nullptr) return;
  innermost = outer_;
  span_.end = steady_seconds();
  try {
    profiler_->add(std::move(span_));
  } catch (const std::bad_alloc&) {
    return;  // A span lost is better than a process ended.
  }
}

std::string ProfileScope::path_of(const Profiler* profiler, std::string_view name) {
  const bool is_inside = innermost != nullptr && innermost->profiler_ == profiler;
  return (is_inside ? innermost->span_.path + "/" : "").append(name);
}

const ProfileScope* ProfileScope::current() {
  return innermost;
}

AdoptedProfileScope::AdoptedProfileScope(const ProfileScope* scope)
    : before_(std::exchange(innermost, scope)) {}

AdoptedProfileScope::~AdoptedProfileScope() {
  innermost = before_;
}

}  // namespace inspan
