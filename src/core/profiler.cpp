#include "core/profiler.h"

#include <algorithm>
#include <utility>

#include "core/numbers.h"

namespace inspan {
namespace {

thread_local const ProfileScope* innermost = nullptr;

}  // namespace

void Profiler::add(ProfileSpan span) {
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find(threads_, std::this_thread::get_id());
  span.thread = static_cast<int>(known - threads_.begin());
  if (known == threads_.end()) threads_.push_back(std::this_thread::get_id());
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
  if (outer_ != nullptr && outer_->profiler_ == profiler_) span_.path = outer_->span_.path + "/";
  span_.path += name;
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

const ProfileScope* ProfileScope::current() {
  return innermost;
}

AdoptedProfileScope::AdoptedProfileScope(const ProfileScope* scope)
    : before_(std::exchange(innermost, scope)) {}

AdoptedProfileScope::~AdoptedProfileScope() {
  innermost = before_;
}

}  // namespace inspan
