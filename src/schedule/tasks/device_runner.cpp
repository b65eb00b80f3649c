#include "schedule/tasks/device_runner.h"

#include <algorithm>

#include "core/fail.h"
#include "core/memory/buffer_pool.h"

namespace inspan {

namespace {

/// Keeps cancellation prompt, and launches far below a display's watchdog. A CPU has none.
constexpr double kLongestPieceSeconds = 0.05;
constexpr double kLongestPieceOnCpuSeconds = 0.25;
/// Work that goes to a device and straight back is cut this fine, so that its copies overlap.
constexpr std::size_t kOverlappedBytes = 16 * kMebibyte;
constexpr std::size_t kMaxReturningBytes = 2 * kOverlappedBytes;
constexpr std::size_t kLargestFor32Bits = 1024 * kMebibyte;
constexpr std::size_t kLeastRoom = 64;
/// A device may be a hundred times slower than was guessed. So unless a task takes a CPU thread
/// less than the first of these, it starts with a piece of the second, and waits to see.
constexpr double kLongestUntriedSeconds = 0.01;
constexpr double kProbeSeconds = 1e-3;

}  // namespace

/// Sums a piece's launches as they end, and reports when nothing holds it any more.
struct DeviceRunner::Timing {
  Timing(CostModel& model, std::string key) : costs(model), name(std::move(key)) {}
  Timing(const Timing&) = delete;
  Timing& operator=(const Timing&) = delete;
  ~Timing() {
    if (cpu_seconds > 0 && ended == launches)
      costs.note_kernel(name, seconds / cpu_seconds, filling_items);
  }

  CostModel& costs;
  std::string name;
  std::size_t launches = 0;
  std::size_t ended = 0;
  double seconds = 0;
  double cpu_seconds = 0;  ///< The layout's guess for as many items as were paid for.
  std::size_t filling_items = 0;
};

DeviceRunner::DeviceRunner(DeviceSlot& slot, const Program& program, Task& task,
                           const TaskLayout& layout, Job& job, Purpose purpose)
    : slot_(slot),
      program_(program),
      task_(task),
      layout_(layout),
      job_(job),
      purpose_(purpose),
      pace_(slot.costs().kernel_pace(layout, slot.device().toolchain())),
      max_items_(layout.items),
      probe_items_(static_cast<std::size_t>(std::min(kProbeSeconds / layout.seconds_per_item,
                                                     static_cast<double>(layout.items))) +
                   1),
      room_(kLargestFor32Bits),
      sent_(task.inputs().size()) {}

std::size_t DeviceRunner::piece_items() const {
  if (purpose_ == Purpose::trial) return max_items_;
  const Device::Description& device = slot_.device().description();
  const double longest =
      device.info.kind == "cpu" ? kLongestPieceOnCpuSeconds : kLongestPieceSeconds;
  double items = longest / pace_.cautious_seconds_per_item;
  if (device.overlaps_within_buffer && !layout_.output_stays &&
      layout_.divided_bytes > 2 * kOverlappedBytes) {
    items = std::min(items, static_cast<double>(layout_.items) * kOverlappedBytes /
                                static_cast<double>(layout_.divided_bytes));
  }
  items = std::min(items + 1, static_cast<double>(layout_.items));
  return std::min(max_items_, std::max(static_cast<std::size_t>(items), pace_.filling_items));
}

bool DeviceRunner::fits(Range items, bool whole) const {
  std::size_t largest = 0;
  std::size_t total = task_.scratch_bytes(items);
  const auto count = [&](std::size_t bytes) {
    largest = std::max(largest, bytes);
    total += bytes;
  };
  for (std::size_t input = 0; input < sent_.size(); ++input) {
    count(whole ? task_.inputs()[input]->bytes() : task_.reads(input, items).size());
  }
  for (std::size_t output = 0; output < task_.outputs().size(); ++output) {
    count(whole ? task_.outputs()[output]->bytes() : task_.writes(output, items).size());
  }
  return total <= slot_.memory_budget() && largest <= slot_.device().max_buffer_bytes() &&
         (!layout_.counts_from_piece || largest <= kLargestFor32Bits);
}

double DeviceRunner::bring_shared_inputs() {
  const double start = steady_seconds();
  if (layout_.shared_bytes == 0 || !fits({0, 1}, true)) return 0;
  try {
    for (std::size_t input = 0; input < sent_.size(); ++input) {
      Storage& storage = *task_.inputs()[input];
      if (task_.is_shared(input)) bring(storage, {0, storage.bytes()});
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
  }
  slot_.timeline().wait(Fence::of(Lane::upload, slot_.timeline().flush()[Lane::upload]), job_);
  return steady_seconds() - start;
}

void DeviceRunner::learn_pace(bool waits) {
  if (waits) {
    slot_.timeline().wait(slot_.timeline().flush(), job_);
    probe_items_ = std::min(4 * probe_items_, layout_.items);  // In case its clock tells nothing.
  }
  const std::size_t filling = pace_.filling_items;
  pace_ = slot_.costs().kernel_pace(layout_, slot_.device().toolchain());
  pace_.filling_items = filling;
}

void DeviceRunner::queue(Range items) {
  // Smaller pieces would spend their time on transfers.
  const std::size_t min_items = ceil_div(std::min(layout_.items, layout_.grain), 256);
  while (!items.empty()) {
    const bool probes = purpose_ == Purpose::work && !pace_.is_measured &&
                        layout_.seconds() > kLongestUntriedSeconds;
    const std::size_t most = probes ? std::min(probe_items_, max_items_) : piece_items();
    const std::size_t size = ceil_div(items.size(), ceil_div(items.size(), most));
    pace_.wants_timing = pace_.wants_timing || size < items.size();
    if (try_piece({items.begin, items.begin + size})) {
      items.begin += size;
      job_.advance(size);
      if (size < layout_.items) learn_pace(probes);
    } else if (!returning_.empty()) {
      finish();  // They hold memory.
    } else if (keeps_arrays_) {
      keeps_arrays_ = false;
      room_ = std::min(room_, std::max(slot_.memory_budget() / 4, kLeastRoom));
    } else if (size > min_items || std::min(last_brought_, room_) > kLeastRoom) {
      max_items_ = ceil_div(size, size > min_items ? 2 : 1);
      // Not if it was the budget that refused, before anything was brought.
      if (last_brought_ > 0) room_ = std::max(std::min(room_, last_brought_) / 2, kLeastRoom);
      std::ranges::fill(sent_, Sent());
    } else {
      fail(ErrorCode::out_of_memory, "it has too little free memory for even a part of the work");
    }
  }
}

/// Other programs may hold much of the device's memory, and only trying tells how much.
bool DeviceRunner::try_piece(Range items) {
  last_brought_ = 0;
  if (!fits(items, keeps_arrays_)) return false;
  try {
    queue_piece(items);
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
  }
  // OpenCL's drivers refuse memory only when it is first used, so the pool has not heard of it.
  slot_.memory().give_up_all(job_);
  return !std::exchange(has_made_room_, true) && try_piece(items);
}

bool DeviceRunner::can_stay(Range bytes) const {
  return keeps_arrays_ && !bytes.empty() && (bytes.begin == 0 || !layout_.counts_from_piece);
}

BufferView DeviceRunner::bring(Storage& storage, Range bytes) {
  if (can_stay(bytes)) return {storage.on_device(slot_, bytes, job_)};
  const BufferView window{
      slot_.memory().acquire(std::max<std::size_t>(bytes.size(), 1), job_, Lane::upload),
      bytes.begin};
  if (!bytes.empty()) {
    slot_.commands().upload(*window.buffer, 0,
                            {storage.read(bytes, job_) + bytes.begin, bytes.size()}, job_);
  }
  return window;
}

BufferView DeviceRunner::view_on(std::size_t input, Range bytes) {
  Sent& sent = sent_[input];
  if (sent.window.buffer == nullptr || sent.bytes != bytes) {
    sent = {};
    sent = {bytes, bring(*task_.inputs()[input], bytes)};
  }
  return sent.window;
}

DeviceRunner::Target DeviceRunner::target_for(std::size_t output, Range bytes) {
  Storage& storage = *task_.outputs()[output];
  Target target{bytes};
  if (!task_.output_stays() && bytes.size() == storage.bytes() && !storage.is_on_host() &&
      slot_.memory().can_wrap(bytes.size())) {
    target.wrapped = acquire_memory(bytes.size());
    target.view.buffer = slot_.memory().wrap(target.wrapped, bytes.size(), true);
  } else if (can_stay(bytes)) {
    target.view.buffer = storage.on_device(slot_, {}, job_);
    target.is_resident = true;
  } else {
    target.view = {slot_.memory().acquire(std::max<std::size_t>(bytes.size(), 1), job_),
                   bytes.begin};
  }
  return target;
}

void DeviceRunner::send_back(std::size_t output, const Target& target) {
  Storage& storage = *task_.outputs()[output];
  Commands& commands = slot_.commands();
  const DeviceBuffer& buffer = *target.view.buffer;
  if (target.wrapped != nullptr) {
    returning_.push_back(
        {commands.begin_publishing(buffer, target.bytes.size(), job_), output, target});
    return;
  }
  for (std::size_t at = target.bytes.begin; at < target.bytes.end; at += Commands::kLargestCopy) {
    Target part = target;
    part.bytes = {at, std::min(target.bytes.end, at + Commands::kLargestCopy)};
    returning_.push_back({commands.begin_download({storage.write() + at, part.bytes.size()}, buffer,
                                                  at - target.view.first, job_),
                          output, part});
    returning_bytes_ += part.bytes.size();
    while (returning_.size() > 1 && returning_bytes_ > kMaxReturningBytes) receive_oldest();
  }
}

void DeviceRunner::receive_oldest() {
  const auto& [download, output, target] = returning_.front();
  slot_.commands().finish(download, job_);
  Storage& storage = *task_.outputs()[output];
  if (target.wrapped != nullptr) storage.adopt(target.wrapped);
  if (target.is_resident) storage.written_on(slot_, target.bytes, true);
  returning_bytes_ -= download.to.size();
  returning_.erase(returning_.begin());
}

void DeviceRunner::finish() {
  while (!returning_.empty()) receive_oldest();
}

void DeviceRunner::queue_piece(Range items) {
  SmallVector<Range, 1> written;
  for (std::size_t output = 0; output < task_.outputs().size(); ++output)
    written.push_back(task_.writes(output, items));
  if (!written.empty() && std::ranges::all_of(written, &Range::empty)) return;

  slot_.timeline().make_way(pace_.cautious_seconds_per_item * static_cast<double>(items.size()),
                            job_);
  DevicePiece piece(*this);
  piece.items = items;
  for (std::size_t input = 0; input < sent_.size(); ++input) {
    piece.inputs.push_back(view_on(input, task_.reads(input, items)));
  }
  SmallVector<Target, 1> targets;
  for (std::size_t output = 0; output < written.size(); ++output) {
    piece.outputs.push_back(targets.emplace_back(target_for(output, written[output])).view);
  }

  widest_launch_ = 1;
  const bool is_timed = purpose_ == Purpose::work && pace_.wants_timing;
  timing_ = is_timed ? std::make_shared<Timing>(slot_.costs(), pace_.name) : nullptr;
  task_.compute(piece);
  const double filling = static_cast<double>(items.size()) *
                         static_cast<double>(slot_.device().description().resident_threads) /
                         static_cast<double>(widest_launch_);

  pace_.filling_items =
      static_cast<std::size_t>(std::clamp(filling, 1.0, static_cast<double>(layout_.items)));
  if (const std::shared_ptr<Timing> timing = std::move(timing_)) {
    timing->filling_items = pace_.filling_items;
    timing->cpu_seconds =
        layout_.seconds_per_item * static_cast<double>(std::max(items.size(), pace_.filling_items));
  }

  for (std::size_t output = 0; output < targets.size(); ++output) {
    const Target& target = targets[output];
    if (target.is_resident && task_.output_stays()) {
      task_.outputs()[output]->written_on(slot_, target.bytes, false);
    } else {
      send_back(output, target);
    }
  }
}

Job& DevicePiece::job() const {
  return runner_.job_;
}

DeviceBuffer& DevicePiece::scratch(std::size_t bytes) {
  return *scratch_.emplace_back(
      runner_.slot_.memory().acquire(std::max<std::size_t>(bytes, 1), runner_.job_));
}

const DeviceBuffer& DevicePiece::table(std::span<const std::int64_t> numbers) {
  DeviceBuffer& buffer = scratch(numbers.size_bytes());
  runner_.slot_.commands().upload(buffer, 0, std::as_bytes(numbers), runner_.job_);
  return buffer;
}

BufferView DevicePiece::bring(Storage& storage, Range bytes) {
  runner_.last_brought_ = std::max(runner_.last_brought_, bytes.size());
  return runner_.bring(storage, bytes);
}

std::size_t DevicePiece::room() const {
  return runner_.room_;
}

void DevicePiece::zero(DeviceBuffer& buffer, std::size_t bytes) {
  runner_.slot_.commands().zero(buffer, bytes, runner_.job_);
}

Stopwatch DeviceRunner::note_command(std::size_t threads) {
  job_.checkpoint();
  widest_launch_ = std::max(widest_launch_, threads);
  if (timing_ == nullptr) return {};
  ++timing_->launches;
  return [timing = timing_](double seconds) {
    timing->seconds += seconds;
    ++timing->ended;
  };
}

void DevicePiece::launch(Launch launch) {
  Stopwatch stopwatch = runner_.note_command(launch.groups * launch.group_size);
  runner_.slot_.overrides().resize(launch);
  runner_.slot_.commands().launch(runner_.program_, launch, runner_.job_, std::move(stopwatch));
}

std::shared_ptr<const Routine> DevicePiece::routine(const RoutineCall& call) const {
  DeviceSlot& slot = runner_.slot_;
  if (runner_.purpose_ == DeviceRunner::Purpose::work)
    return slot.libraries().trusted_routine(call, runner_.task_, runner_.program_, runner_.job_);
  return slot.libraries().is_on_trial(runner_.job_) ? slot.device().prepare(call) : nullptr;
}

void DevicePiece::run(std::shared_ptr<const Routine> routine, SmallVector<BufferPlace, 4> places,
                      std::size_t threads) {
  if (routine->workspace_bytes() > workspace_bytes_) {
    workspace_bytes_ = routine->workspace_bytes();
    workspace_ = &scratch(workspace_bytes_);
  }
  if (routine->workspace_bytes() > 0) places.push_back({workspace_});
  runner_.slot_.commands().run(std::move(routine), {places.data(), places.size()}, runner_.job_,
                               runner_.note_command(threads));
}

void DevicePiece::read(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset) {
  runner_.slot_.commands().download(to, from, offset, runner_.job_);
}

}  // namespace inspan
