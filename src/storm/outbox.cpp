#include "storm/outbox.h"

#include "core/fail.h"
#include "core/numbers.h"

namespace inspan::storm {
namespace {

/// Storm delivers no ack while the spout waits.
constexpr std::chrono::milliseconds kWaitForALetter(10);
/// So that a bolt which fails everything costs little.
constexpr double kSecondsBeforeReplay = 0.25;

}  // namespace

std::int64_t Outbox::wait_for_room(const std::string& video, std::int64_t turn, std::size_t pending,
                                   const std::stop_token& stop) {
  const auto first = [&] {
    const auto open = turns_.find(video);
    return open == turns_.end() ? turn : *open->second.begin();
  };
  std::unique_lock lock(mutex_);
  if (!changed_.wait(lock, stop,
                     [&] { return static_cast<std::size_t>(turn - first()) < pending; })) {
    fail(ErrorCode::cancelled, "cancelled");
  }
  return first();
}

void Outbox::add(Letter letter) {
  const std::scoped_lock lock(mutex_);
  turns_[letter.video].insert(letter.turn);
  letters_[++count_] = std::make_shared<const Letter>(std::move(letter));
  due_[count_] = 0;
  changed_.notify_all();
}

std::pair<Outbox::Id, std::shared_ptr<const Outbox::Letter>> Outbox::next() {
  std::unique_lock lock(mutex_);
  // None may overtake a replay: the reducer would hold them all, and leave Storm no room for it.
  const auto is_due = [&] { return !due_.empty() && due_.begin()->second <= steady_seconds(); };
  if (!changed_.wait_for(lock, kWaitForALetter, is_due)) return {};
  const Id id = due_.extract(due_.begin()).key();
  return {id, letters_.at(id)};
}

void Outbox::ack(Id id) {
  const std::scoped_lock lock(mutex_);
  const auto taken = letters_.extract(id);
  if (!taken) return;
  const Letter& letter = *taken.mapped();
  due_.erase(id);
  std::set<std::int64_t>& turns = turns_.at(letter.video);
  turns.erase(letter.turn);
  if (turns.empty()) turns_.erase(letter.video);
  std::error_code ignored;
  if (!letter.spooled.empty()) std::filesystem::remove_all(letter.spooled, ignored);
  changed_.notify_all();
}

void Outbox::replay(Id id) {
  const std::scoped_lock lock(mutex_);
  if (letters_.contains(id)) due_[id] = steady_seconds() + kSecondsBeforeReplay;
}

}  // namespace inspan::storm
