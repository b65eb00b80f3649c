#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <vector>

#include "core/numbers.h"

namespace inspan {

/// Hands out a task's items. Each worker (the CPU, or a device) owns a stretch in proportion to
/// its share and eats it from the front. With stealing, one that runs out takes from the back of
/// whichever would finish last, as much as makes the two finish together.
/// Times are passed in, so that it runs on any clock.
class ChunkQueue {
 public:
  struct Worker {
    double share = 0;                   ///< Any scale. Above zero, the worker is sure of one chunk.
    double seconds_per_item = 0;        ///< Expected of one of its threads; measured from then on.
    std::size_t grain = 1;              ///< Its chunks are multiples of this where they can be.
    std::size_t threads = 1;            ///< How many chunks it runs at once.
    double shortest_chunk_seconds = 0;  ///< Below this, a chunk's overhead would show.
    bool measured = false;              ///< Otherwise its first chunk is a short trial.
    double longest_chunk_seconds = 0.05;  ///< Keeps cancellation and progress prompt.
    std::size_t filling_items = 1;        ///< Fewer take as long, so its chunks are no smaller.
  };

  ChunkQueue(std::size_t items, const std::vector<Worker>& workers, bool stealing);

  /// The worker's next chunk, or nothing if it is done.
  std::optional<Range> take(std::size_t worker, double now);
  void finish(std::size_t worker, Range chunk, double seconds, std::size_t filling_items = 1);
  /// The worker has failed, with `unfinished` in hand. That and its stretch become leftovers.
  void abandon(std::size_t worker, Range unfinished);
  /// That no worker has taken yet.
  std::size_t items_left();
  /// Some of what failed workers left.
  std::optional<Range> take_leftover(std::size_t max_items);

 private:
  struct State {
    Worker worker;
    Range stretch;
    bool started = false;
    std::size_t last_chunk_items = 0;
    double last_chunk_start = 0;
    std::size_t chunks_running = 0;
  };

  [[nodiscard]] double seconds_left_for_all() const;
  [[nodiscard]] std::size_t chunk_items(const State& state) const;
  static std::size_t stealable(const State& victim);
  void steal(State& thief, double now);

  bool stealing_;
  std::mutex mutex_;
  std::vector<State> states_;
  std::vector<Range> leftovers_;
};

}  // namespace inspan
