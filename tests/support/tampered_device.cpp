#include "support/tampered_device.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace inspan {
namespace {

void call(Tampering& tampering) {
  if (tampering.calls++ == tampering.failing_call) throw_planted(tampering.fault);
}

/// Which events may be seen to end.
struct Curtain {
  static constexpr int kAskingsOfAWait = 20;

  std::atomic<std::thread::id> owner;
  std::atomic<long> recorded{0};
  std::atomic<long> shown{0};
  int askings = 0;

  void note_command() {
    owner = std::this_thread::get_id();
    askings = 0;
  }
};

class TamperedEvent final : public Event {
 public:
  TamperedEvent(EventPtr real, Tampering& tampering, Curtain& curtain)
      : real_(std::move(real)),
        tampering_(tampering),
        curtain_(curtain),
        number_(++curtain.recorded) {}

  bool is_done() override {
    const bool has_ended = real_->is_done();
    if (has_ended && tampering_.has_crashed) throw_planted(Fault::loss);
    if (!tampering_.counts_waits || number_ <= curtain_.shown) return has_ended;
    if (curtain_.owner == std::this_thread::get_id() &&
        ++curtain_.askings == Curtain::kAskingsOfAWait) {
      ++tampering_.counts.waits;
      curtain_.shown = curtain_.recorded.load();
      curtain_.askings = 0;
    }
    return false;
  }
  double seconds() override { return real_->seconds(); }
  [[nodiscard]] const Event& real() const { return *real_; }

 private:
  EventPtr real_;
  Tampering& tampering_;
  Curtain& curtain_;
  long number_;
};

class TamperedQueue final : public Queue {
 public:
  TamperedQueue(std::unique_ptr<Queue> real, Tampering& tampering, Curtain& curtain)
      : real_(std::move(real)), tampering_(tampering), curtain_(curtain) {}

  /// Nobody waits for a lost device, but a planted loss has not stopped the real one, which would
  /// go on to use memory that is freed next.
  ~TamperedQueue() override {
    try {
      if (has_unrecorded_) last_ = real_->record();
      if (last_ != nullptr) await_last();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): then it is really lost.
    }
  }

  void upload(DeviceBuffer& to, std::span<const std::byte> from, std::size_t offset) override {
    call(tampering_);
    ++tampering_.counts.uploads;
    curtain_.note_command();
    tampering_.counts.bytes_up += from.size();
    if (tampering_.on_copy) tampering_.on_copy(from, true);
    real_->upload(to, from, offset);
    has_unrecorded_ = true;
  }
  void download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset) override {
    call(tampering_);
    ++tampering_.counts.downloads;
    curtain_.note_command();
    real_->download(to, from, offset);
    has_unrecorded_ = true;
    if (tampering_.on_copy) unshown_ = to;
  }
  void publish(const DeviceBuffer& wrapped, std::size_t bytes) override {
    call(tampering_);
    real_->publish(wrapped, bytes);
    has_unrecorded_ = true;
  }
  void zero(DeviceBuffer& buffer, std::size_t bytes) override {
    call(tampering_);
    real_->zero(buffer, bytes);
    has_unrecorded_ = true;
  }
  void launch(const Program& program, const Launch& launch) override {
    call(tampering_);
    ++tampering_.counts.launches;
    curtain_.note_command();
    if (tampering_.on_launch) tampering_.on_launch(launch);
    Launch changed = launch;
    if (!tampering_.has_fixed_group[&program])
      changed.group_size = std::min(launch.group_size, tampering_.largest_group);
    real_->launch(program, changed);
    has_unrecorded_ = true;
  }
  void start_timer() override { real_->start_timer(); }
  EventPtr record() override {
    last_ = real_->record();
    has_unrecorded_ = false;
    if (!unshown_.empty()) {
      await_last();
      tampering_.on_copy(std::exchange(unshown_, {}), false);
    }
    return std::make_shared<TamperedEvent>(last_, tampering_, curtain_);
  }
  void wait_for(const Event& event) override {
    real_->wait_for(static_cast<const TamperedEvent&>(event).real());
  }

 private:
  void await_last() const {
    while (!last_->is_done()) std::this_thread::yield();
  }

  std::unique_ptr<Queue> real_;
  EventPtr last_;
  bool has_unrecorded_ = false;
  Tampering& tampering_;
  Curtain& curtain_;
  std::span<const std::byte> unshown_;  // The last download's.
};

class TamperedDevice final : public Device {
 public:
  TamperedDevice(Description description, std::unique_ptr<Device> real, Tampering& tampering)
      : Device(std::move(description)), real_(std::move(real)), tampering_(tampering) {}

  std::unique_ptr<Program> compile(const KernelSource& source) override {
    call(tampering_);
    ++tampering_.counts.compiles;
    if (tampering_.on_compile) tampering_.on_compile(source);
    std::string text =
        (tampering_.has_float64 ? "" : "#undef cl_khr_fp64\n") + std::string(source.text);
    const std::size_t at = text.find(tampering_.miscompiled);
    if (at != std::string::npos)
      text.replace(at, tampering_.miscompiled.size(), tampering_.miscompiled_as);
    std::unique_ptr<Program> program = real_->compile({source.name, text});
    tampering_.has_fixed_group[program.get()] = fixed_group_size(text).has_value();
    return program;
  }
  std::unique_ptr<Program> load(const std::string& binary) override {
    call(tampering_);
    ++tampering_.counts.compiles;
    return real_->load(binary);
  }
  std::unique_ptr<DeviceBuffer> allocate(std::size_t bytes) override {
    call(tampering_);
    ++tampering_.counts.allocations;
    return real_->allocate(bytes);
  }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override {
    call(tampering_);
    ++tampering_.counts.allocations;
    return real_->allocate_pinned(bytes);
  }
  std::unique_ptr<DeviceBuffer> wrap(std::span<std::byte> memory, bool is_written) override {
    call(tampering_);
    return real_->wrap(memory, is_written);
  }
  std::unique_ptr<Queue> open_queue() override {
    call(tampering_);
    return std::make_unique<TamperedQueue>(real_->open_queue(), tampering_, curtain_);
  }

 private:
  std::unique_ptr<Device> real_;
  Tampering& tampering_;
  Curtain curtain_;
};

}  // namespace

Driver tampered_driver(Tampering& tampering) {
  const auto open = [&tampering](std::size_t /*index*/) -> std::unique_ptr<Device> {
    const std::vector<Driver> drivers = system_drivers();
    std::unique_ptr<Device> real = std::move(
        std::ranges::find(drivers, tampering.driver, &Driver::name)->open().devices.at(0));
    Device::Description description = real->description();
    description.max_buffer_bytes = tampering.memory_bytes;
    if (!tampering.has_float64) description.toolchain += " without float64";
    if (tampering.has_own_memory) description.shares_host_memory = false;
    description.info.id = "tampered:0";
    description.info.memory_bytes = tampering.memory_bytes;
    description.info.float64 = tampering.has_float64;
    description.info.automatic = tampering.is_automatic;
    return std::make_unique<TamperedDevice>(std::move(description), std::move(real), tampering);
  };
  return {"tampered", [=] { return open_each("tampered", 1, open); }};
}

}  // namespace inspan
