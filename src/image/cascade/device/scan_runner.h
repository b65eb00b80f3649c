#pragma once

#include <memory>
#include <span>
#include <vector>

#include "image/cascade/scan_task.h"
#include "schedule/device_slot.h"

namespace inspan {

/// Drives scan.cl, on as many bands at a time as the device has memory for.
class ScanRunner final : public DeviceRunner {
 public:
  ScanRunner(DeviceSlot& slot, const Program& program, ScanTask& task, Job& job);
  ~ScanRunner() override;

  void run(Range items) override;

 private:
  using Held = std::shared_ptr<DeviceBuffer>;
  struct Piece;

  template <class Item>
  Held send(std::span<const Item> items);
  void launch(const Launch& launch);
  void scan(std::span<const Band> bands, std::vector<Hit>& hits);
  /// Nothing if the bands do not fit.
  std::optional<std::vector<Place>> try_to_prefilter(std::span<const Band> bands);
  void send_image(Range rows);
  void integrate(const Piece& piece, const DeviceBuffer& bands, DeviceBuffer& sums);
  std::vector<std::uint32_t> run_stages(const Piece& piece, const DeviceBuffer& bands,
                                        const DeviceBuffer& sums);

  DeviceSlot& slot_;
  const Program& program_;
  ScanTask& task_;
  const ScanInput& input_;
  Job& job_;
  Workspace workspace_;
  WindowClassifier classifier_;
  Held nodes_;
  Held trees_;
  Held stages_;
  Held image_;
  Range image_rows_;  // Those that image_ has.
};

}  // namespace inspan
