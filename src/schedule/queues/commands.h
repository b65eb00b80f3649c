#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "schedule/queues/pinned_pool.h"
#include "schedule/queues/timeline.h"

namespace inspan {

/// Queues a device's launches and copies, each behind those that use the same buffer. The host's
/// memory is never in use when a call has returned. Any thread may call it.
class Commands {
 public:
  /// Told what each large copy took, the host's part included.
  using LinkMeter = std::function<void(Lane lane, double seconds_per_byte)>;

  /// Bytes on their way to the host. If it is dropped, they do not arrive.
  struct Download {
    std::span<std::byte> to;
    std::shared_ptr<const std::byte> pinned;
    Fence fence;
    std::shared_ptr<double> seconds{};
  };

  static constexpr std::size_t kLargestCopy = 64 * kMebibyte;

  Commands(Device& device, LinkMeter meter)
      : device_(device), meter_(std::move(meter)), pinned_(device), timeline_(device) {}

  Timeline& timeline() { return timeline_; }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  PinnedPool& pinned() { return pinned_; }

  void launch(const Program& program, const Launch& launch, Job& job, Stopwatch stopwatch = {});
  /// For a kernel that may run for any time, so that no wait for it is taken for a hang.
  void launch_unbounded(std::shared_ptr<const Program> program, const Launch& launch, Job& job);
  void run(std::shared_ptr<const Routine> routine, std::span<const BufferPlace> places, Job& job,
           Stopwatch stopwatch);
  void zero(DeviceBuffer& buffer, std::size_t bytes, Job& job);
  /// To bytes that nothing has written since the buffer's owner got it.
  void upload(DeviceBuffer& to, std::size_t offset, std::span<const std::byte> from, Job& job);

  /// Of at most kLargestCopy.
  Download begin_download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset,
                          Job& job);
  /// For a buffer that is the host's own memory.
  Download begin_publishing(const DeviceBuffer& wrapped, std::size_t bytes, Job& job);
  void finish(const Download& download, Job& job);
  /// Both steps, for any size.
  void download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset, Job& job);

 private:
  void issue_launch(Timeline::Command command, const Program& program, const Launch& launch,
                    Job& job);
  std::shared_ptr<std::byte> pin(std::size_t bytes, Job& job);

  Device& device_;
  LinkMeter meter_;
  PinnedPool pinned_;
  Timeline timeline_;
};

}  // namespace inspan
