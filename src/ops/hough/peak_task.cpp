#include "ops/hough/peak_task.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <tuple>

#include "array/fused/samples.h"
#include "core/fail.h"
#include "image/row_task.h"
#include "schedule/executor.h"

namespace inspan {
namespace {

constexpr std::size_t kUsualPeaks = 4096;

/// What peaks.cl's list begins with.
struct ListHeader {
  std::uint32_t peaks = 0;
  std::uint32_t points = 0;
  std::array<std::uint32_t, ChanceRuns::kMostAngles> busiest{};
};

/// One item. How many peaks there are only a device can tell, so it has no output but `found`.
class PeakTask final : public Task {
 public:
  PeakTask(StoragePtr votes, const HoughSpace& space, std::optional<std::int64_t> threshold,
           StrongPeaks& found)
      : Task({std::move(votes)}, OutputStorages()),
        space_(space),
        threshold_(threshold),
        found_(found) {}

  [[nodiscard]] TaskLayout layout() override {
    return with_traffic(
        {.name = "peaks", .items = 1, .seconds_per_item = 0.3e-9 * static_cast<double>(cells())});
  }
  [[nodiscard]] Range writes(std::size_t /*output*/, Range /*items*/) const override { return {}; }
  [[nodiscard]] KernelSource kernel() const override { return peaks_kernel(); }

  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override {
    const HoughSpace space(60, 50, {.angles = 9});
    const StoragePtr votes = lazy::sample_storage(
        DType::int32, 9 * space.row_cells(),
        [](std::size_t at) { return lazy::scrambled(at, at % 7 == 0 ? 60 : 9); });
    return std::ranges::all_of(
        std::array<std::optional<std::int64_t>, 2>{std::nullopt, 3}, [&](auto threshold) {
          StrongPeaks expected;
          StrongPeaks given;
          std::ignore = PeakTask(votes, space, threshold, expected).answer_on_cpu(trial);
          std::ignore = PeakTask(votes, space, threshold, given).answer_on(slot, program, trial);
          return expected == given;
        });
  }

  void compute(const HostPiece& piece, Job& job) override {
    found_ = strong_peaks(space_, {piece.input<std::int32_t>(0), cells()}, threshold_, job);
  }

  void compute(DevicePiece& piece) const override {
    ListHeader header;
    std::vector<Peak> peaks = list_peaks(piece, std::min(kUsualPeaks, cells()), header);
    if (header.peaks > cells()) fail(ErrorCode::device_failure, "it found more peaks than cells");
    if (header.peaks > peaks.size()) peaks = list_peaks(piece, header.peaks, header);
    std::ranges::sort(
        peaks, {}, [](const Peak& peak) { return std::tuple(-peak.votes, peak.angle, peak.bin); });
    const std::span busiest = std::span(header.busiest).first(ChanceRuns(space_).angles);
    found_ = {std::move(peaks),
              threshold_ ? static_cast<std::int32_t>(*threshold_)
                         : min_automatic_threshold(space_, {busiest.begin(), busiest.end()}),
              header.points};
    found_.drop_weak(!threshold_);
  }

 private:
  [[nodiscard]] std::size_t cells() const { return space_.angles().size() * space_.row_cells(); }

  std::vector<Peak> list_peaks(DevicePiece& piece, std::size_t room, ListHeader& header) const {
    const ChanceRuns runs(space_);
    const DeviceBuffer& votes = *piece.inputs[0].buffer;
    const StoragePtr table = shared_table(std::as_bytes(space_.angles()));
    const BufferView angles = piece.bring(*table, {0, table->bytes()});
    std::vector<std::byte> bytes(sizeof header + room * sizeof(Peak));
    DeviceBuffer& list = piece.scratch(bytes.size());
    piece.zero(list, bytes.size());
    piece.launch({.kernel = "hough_chance",
                  .groups = runs.angles + 1,
                  .arguments = {votes, list, word(space_.row_cells()), word(runs.angles),
                                word(runs.angle_step), word(runs.length)}});
    const auto bound = [&](std::int64_t busiest) {
      return threshold_ ? static_cast<std::int32_t>(*threshold_)
                        : min_automatic_threshold(space_, {busiest});
    };
    piece.launch({.kernel = "hough_peaks",
                  .groups = ceil_div(cells(), 256),
                  .arguments = {votes, *angles.buffer, list, word(space_.angles().size()),
                                word(space_.row_cells()), space_.lowest_bin(), space_.bin_count(),
                                word(runs.angles), word(runs.length), bound(0), bound(INT64_MAX),
                                word(room)}});
    piece.read(bytes, list, 0);
    std::memcpy(static_cast<void*>(&header), bytes.data(), sizeof header);
    std::vector<Peak> peaks(std::min<std::size_t>(header.peaks, room));
    std::ranges::copy(std::span(bytes).subspan(sizeof header, peaks.size() * sizeof(Peak)),
                      std::as_writable_bytes(std::span(peaks)).begin());
    return peaks;
  }

  const HoughSpace& space_;
  std::optional<std::int64_t> threshold_;
  StrongPeaks& found_;
};

}  // namespace

KernelSource peaks_kernel() {
  return {
      "hough/peaks.cl",
#include "ops/hough/peaks.cl.inc"
  };
}

StrongPeaks strong_peaks_in(const StoragePtr& votes, const HoughSpace& space,
                            std::optional<std::int64_t> threshold, Job& job) {
  StrongPeaks found;
  PeakTask task(votes, space, threshold, found);
  if (!votes->is_on_host() && votes->maker() != nullptr) {
    execute(task, job);
  } else {
    task.run_on_cpu({0, 1}, job);
  }
  return found;
}

}  // namespace inspan
