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
  StoragePtr same_pixels{};  ///< If a device may have them already.

  [[nodiscard]] WindowClassifier classifier(Job& job) const {
    return {cascade.model, cascade.exact, pyramid, image, job};
  }
};

/// Runs a cascade on every window of a pyramid. An item is a fixed number of windows. The hits are
/// too few and too uneven for an output, so it collects them itself.
class ScanTask final : public Task {
 public:
  /// A frame of a video has a `turn`, and is not split.
  explicit ScanTask(const ScanInput& input, std::optional<std::size_t> turn = {});

  TaskLayout layout() override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] bool is_shared(std::size_t /*input*/) const override { return true; }
  [[nodiscard]] Range writes(std::size_t /*output*/, Range /*items*/) const override { return {}; }
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;
  [[nodiscard]] KernelSource kernel() const override { return scan_kernel(); }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;

  /// In the order of their places.
  std::vector<Hit> take_hits();

 private:
  [[nodiscard]] std::vector<Band> bands(Range items) const;
  void deliver(const std::vector<Hit>& hits) const;
  /// Throws if these hits, with those delivered, are beyond the limit.
  void require_room_for(std::size_t hits) const;

  ScanInput input_;
  std::optional<std::size_t> turn_;
  std::size_t item_windows_;
  mutable std::mutex mutex_;
  mutable std::vector<Hit> hits_;
};

}  // namespace inspan
