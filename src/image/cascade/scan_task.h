#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "image/cascade/cascade.h"
#include "image/cascade/pyramid.h"
#include "schedule/tasks/task.h"

namespace inspan {

KernelSource scan_kernel();

/// What a scan reads.
struct ScanInput {
  const LoadedCascade& cascade;
  const Pyramid& pyramid;
  const PaddedGrey& image;

  [[nodiscard]] WindowClassifier classifier(Job& job) const {
    return {cascade.model, cascade.exact, pyramid, image, job};
  }
};

/// Runs a cascade on every window of a pyramid. An item is a fixed number of windows.
class ScanTask final : public Task {
 public:
  /// A frame of a video has a `turn`, and is not split.
  explicit ScanTask(ScanInput input, std::optional<std::size_t> turn = {});

  TaskLayout layout() override;
  void run_on_cpu(Range items, Job& job) override;
  [[nodiscard]] KernelSource kernel() const override { return scan_kernel(); }
  [[nodiscard]] std::unique_ptr<DeviceRunner> open_runner(DeviceSlot& slot, const Program& program,
                                                          Job& job) override;
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;

  [[nodiscard]] const ScanInput& input() const { return input_; }
  [[nodiscard]] std::vector<Band> bands(Range items) const;
  /// Takes all the hits of some items, once nothing more can fail for them.
  void deliver(const std::vector<Hit>& hits);
  /// Throws if these hits, with those delivered, are beyond the limit.
  void require_room_for(std::size_t hits);
  /// In the order of their places.
  std::vector<Hit> take_hits();

 private:
  ScanInput input_;
  std::optional<std::size_t> turn_;
  std::size_t item_windows_;
  std::mutex mutex_;
  std::vector<Hit> hits_;
};

}  // namespace inspan
