#pragma once

#include <condition_variable>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>

namespace inspan::storm {

/// A spout's tuples, from when they are read until they are acked. Any thread may use it.
class Outbox {
 public:
  struct Letter {
    std::int64_t turn = 0;
    std::string image;
    std::string video;
    std::string frame;
    std::filesystem::path spooled{};  ///< Removed after the ack.
  };
  using Id = std::uint64_t;

  /// Waits until `turn` is within `pending` of the video's first that has no ack, and gives that.
  /// Throws if it is stopped.
  std::int64_t wait_for_room(const std::string& video, std::int64_t turn, std::size_t pending,
                             const std::stop_token& stop);
  void add(Letter letter);

  /// The oldest that is to be sent, or null if there is none within a moment.
  std::pair<Id, std::shared_ptr<const Letter>> next();
  /// These ignore an id that is not known.
  void ack(Id id);
  void replay(Id id);

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<Id, std::shared_ptr<const Letter>> letters_;
  std::map<std::string, std::set<std::int64_t>> turns_;  // Of those, by video.
  std::map<Id, double> due_;                             // With the time from which it is.
  Id count_ = 0;
};

}  // namespace inspan::storm
