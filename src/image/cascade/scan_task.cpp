#include "image/cascade/scan_task.h"

#include <algorithm>

#include "core/fail.h"
#include "image/cascade/cpu/prefilter.h"
#include "image/cascade/device/device_scan.h"
#include "image/cascade/synthetic.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxHits = 4'000'000;
constexpr double kSecondsPerWindow = 12e-9;
constexpr std::size_t kDeviceBytesPerWindow = 32;  // Its share of the integrals, and two lists.
constexpr std::size_t kLargestPiece = 512 * kMebibyte;  // Its kernels index with 32 bits.
/// A thinner band spends much of its time on the rows that it shares with its neighbours.
constexpr std::size_t kMinBandRows = 32;

/// Cuts a range into equal parts of at most `most`, and multiples of `grain` but for the last.
std::vector<Range> parts_of(Range whole, std::size_t most, std::size_t grain) {
  const std::size_t size = round_up(ceil_div(whole.size(), ceil_div(whole.size(), most)), grain);
  std::vector<Range> parts;
  for (std::size_t begin = whole.begin; begin < whole.end; begin += size) {
    parts.push_back({begin, std::min(begin + size, whole.end)});
  }
  return parts;
}

}  // namespace

KernelSource scan_kernel() {
  return {
      "detect/scan.cl",
#include "image/cascade/device/scan.cl.inc"
  };
}

ScanTask::ScanTask(const ScanInput& input, std::optional<std::size_t> turn)
    : Task({input.same_pixels != nullptr
                ? input.same_pixels
                : storage_over(std::as_bytes(
                      std::span(input.image.row(0), input.image.width() * input.image.height())))},
           OutputStorages()),
      input_(input),
      turn_(turn),
      item_windows_(std::clamp<std::size_t>(input.pyramid.windows() / 256, 64, 4096)) {
  send_output_to_host();
}

TaskLayout ScanTask::layout() {
  return {
      .name = "scan",
      .items = ceil_div(input_.pyramid.windows(), item_windows_),
      .grain = ceil_div(kMinBandRows * input_.image.width() / 2, item_windows_),
      .seconds_per_item = kSecondsPerWindow * static_cast<double>(item_windows_),
      .shared_bytes = inputs()[0]->bytes(),
      .scratch_bytes = kDeviceBytesPerWindow * input_.pyramid.windows(),
      .turn = turn_,
  };
}

std::vector<Band> ScanTask::bands(Range items) const {
  std::vector<Band> found;
  for (const Band& band :
       input_.pyramid.bands({items.begin * item_windows_, items.end * item_windows_})) {
    for (const Range rows : parts_of(band.rows, kTileRows, 1)) found.push_back({band.level, rows});
  }
  return found;
}

Range ScanTask::reads(std::size_t /*input*/, Range items) const {
  const std::vector<Band> all = bands(items);
  if (all.empty()) return {};
  Range rows{SIZE_MAX, 0};
  for (const Band& band : all) {
    const Level& level = input_.pyramid.levels()[band.level];
    const Range down = covered_by(band.rows, level.step, input_.cascade.model.window.height);
    rows = {std::min<std::size_t>(rows.begin, level.down[down.begin].first),
            std::max<std::size_t>(rows.end, level.down[down.end - 1].first + 2U)};
  }
  return {rows.begin * input_.image.width(),
          std::min(rows.end, input_.image.height()) * input_.image.width()};
}

std::size_t ScanTask::scratch_bytes(Range items) const {
  const std::vector<Band> all = bands(items);
  if (all.empty()) return 0;
  // Before the tables are made, whose numbers would not fit either.
  if (items.size() * item_windows_ > kLargestPiece / sizeof(std::uint32_t)) return SIZE_MAX / 2;
  const auto tables = BandTables::of(input_.cascade, input_.pyramid, all);
  const std::size_t bytes = tables->sum_bytes() + 2 * tables->list_bytes();
  return bytes <= kLargestPiece ? bytes : SIZE_MAX / 2;
}

void ScanTask::compute(const HostPiece& piece, Job& job) {
  Tile tile(input_.cascade.model, job.simd());
  PrefilterWork work;
  WindowClassifier classifier = input_.classifier(job);
  std::vector<Place> candidates;
  std::vector<Hit> hits;
  for (const Band& band : bands(piece.items)) {
    const Level& level = input_.pyramid.levels()[band.level];
    candidates.clear();
    for (const Range columns : parts_of({0, level.columns}, kTileColumns, kBatchWindows)) {
      job.checkpoint();
      tile.fill(input_.image, level, band.rows, columns);
      run_prefilter(input_.cascade.prefilter, tile, work);
      for (const std::size_t window : work.windows) {
        candidates.push_back({static_cast<std::uint32_t>(band.level),
                              static_cast<std::uint16_t>(band.rows.begin + window / kTileColumns),
                              static_cast<std::uint16_t>(columns.begin + window % kTileColumns)});
      }
    }
    classifier.confirm(candidates, hits);
    require_room_for(hits.size());
  }
  deliver(hits);
}

void ScanTask::compute(DevicePiece& piece) const {
  const std::vector<Band> all = bands(piece.items);
  if (all.empty()) return;
  std::vector<Place> candidates =
      prefilter_on_device(input_.cascade, *BandTables::of(input_.cascade, input_.pyramid, all), all,
                          input_.image.width(), piece);
  const ProfileScope scope(piece.job().profiler(), "confirm");
  std::vector<Hit> hits;
  input_.classifier(piece.job()).confirm(candidates, hits);
  require_room_for(hits.size());
  deliver(hits);
}

bool ScanTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  return std::ranges::all_of(known_answer_scans(), [&](const KnownScan& known) {
    const LoadedCascade& cascade = known.cascade.loaded();
    const Size size{static_cast<std::int32_t>(known.grey.shape()[1]),
                    static_cast<std::int32_t>(known.grey.shape()[0])};
    const PaddedGrey image(known.grey, {0, 0, size.width, size.height});
    const Pyramid pyramid(size, cascade.model.window, {.factor = 1.45});
    ScanTask task({cascade, pyramid, image});
    const Range all{0, task.layout().items};
    task.run_on_cpu(all, trial);
    const std::vector<Hit> expected = task.take_hits();
    std::ignore = task.answer_on(slot, program, trial);
    return task.take_hits() == expected;
  });
}

void ScanTask::require_room_for(std::size_t hits) const {
  const std::scoped_lock lock(mutex_);
  if (hits_.size() + hits <= kMaxHits) return;
  fail(ErrorCode::too_large, "the cascade accepts more than {} windows; raise min_size or scale",
       kMaxHits);
}

void ScanTask::deliver(const std::vector<Hit>& hits) const {
  const std::scoped_lock lock(mutex_);
  hits_.insert(hits_.end(), hits.begin(), hits.end());
}

std::vector<Hit> ScanTask::take_hits() {
  require_room_for(0);
  std::ranges::sort(hits_, {}, &Hit::place);
  // A device that fails may have delivered some of what the CPU does again.
  hits_.erase(std::ranges::unique(hits_, {}, &Hit::place).begin(), hits_.end());
  return std::exchange(hits_, {});
}

}  // namespace inspan
