#include "support/simulated_device.h"

#include <algorithm>
#include <numeric>
#include <thread>

#include "core/fail.h"
#include "core/memory/buffer_pool.h"

namespace inspan {
namespace {

void call(Simulation& simulation, double seconds = 0) {
  if (simulation.calls++ == simulation.failing_call) throw_planted(simulation.fault);
  if (seconds > 0) std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

template <class Base>
class Counted : public Base {
 public:
  explicit Counted(Simulation& simulation) : simulation_(simulation) { ++simulation_.live_objects; }
  ~Counted() override { --simulation_.live_objects; }

 protected:
  Simulation& simulation_;
};

class SimulatedBuffer final : public Counted<DeviceBuffer> {
 public:
  SimulatedBuffer(Simulation& simulation, std::size_t bytes)
      : Counted(simulation), bytes_(bytes), words_(bytes / 4, 0xBAD) {
    simulation.max_bytes_held =
        std::max(simulation.max_bytes_held.load(), simulation.bytes_held += bytes);
  }
  ~SimulatedBuffer() override { simulation_.bytes_held -= bytes_; }

  /// Throws if the buffer is shorter.
  static std::span<std::uint32_t> first(std::size_t words, const DeviceBuffer& buffer) {
    auto& held = static_cast<const SimulatedBuffer&>(buffer).words_;
    if (words == 0 || words > held.size()) {
      fail(ErrorCode::internal, "{} words of {}", words, held.size());
    }
    return std::span(held).first(words);
  }

 private:
  std::size_t bytes_;
  mutable std::vector<std::uint32_t> words_;
};

class SimulatedProgram final : public Counted<Program> {
 public:
  using Counted::Counted;
  [[nodiscard]] std::string binary() const override {
    call(simulation_);
    return "simulated binary";
  }
};

class SimulatedPinning final : public Counted<PinnedMemory> {
 public:
  SimulatedPinning(Simulation& simulation, std::size_t bytes)
      : Counted(simulation), memory_(acquire_memory(bytes)) {}
  [[nodiscard]] std::byte* data() const override { return static_cast<std::byte*>(memory_.get()); }

 private:
  std::shared_ptr<void> memory_;
};

class SimulatedEvent final : public Counted<Event> {
 public:
  SimulatedEvent(Simulation& simulation, double end, double seconds)
      : Counted(simulation), end_(end), seconds_(seconds) {}

  bool is_done() override {
    ++simulation_.polls;
    if (simulation_.has_crashed) throw_planted(Fault::loss);
    return !simulation_.is_stalled && steady_seconds() >= end_;
  }
  double seconds() override { return seconds_; }
  [[nodiscard]] double end() const { return end_; }

 private:
  double end_;
  double seconds_;
};

/// A command takes effect at once, and ends when its time is up.
class SimulatedQueue final : public Counted<Queue> {
 public:
  using Counted::Counted;

  void start_timer() override { timed_ = 0; }
  EventPtr record() override {
    return std::make_shared<SimulatedEvent>(simulation_, busy_until_, timed_);
  }
  void wait_for(const Event& event) override {
    busy_until_ = std::max(busy_until_, static_cast<const SimulatedEvent&>(event).end());
  }
  void publish(const DeviceBuffer& /*wrapped*/, std::size_t /*bytes*/) override {
    fail(ErrorCode::internal, "nothing is wrapped");
  }

  void upload(DeviceBuffer& to, std::span<const std::byte> from, std::size_t offset) override {
    take(simulation_.seconds_per_byte * static_cast<double>(from.size()));
    std::ranges::copy(from,
                      std::as_writable_bytes(SimulatedBuffer::first((offset + from.size()) / 4, to))
                          .subspan(offset)
                          .begin());
  }

  void download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset) override {
    std::ranges::fill(to, std::byte{0xEE});  // A failure leaves rubbish.
    take(simulation_.seconds_per_byte * static_cast<double>(to.size()));
    std::ranges::copy(
        std::as_bytes(SimulatedBuffer::first((offset + to.size()) / 4, from)).subspan(offset),
        to.begin());
  }

  void zero(DeviceBuffer& buffer, std::size_t bytes) override {
    call(simulation_);
    std::ranges::fill(SimulatedBuffer::first(bytes / 4, buffer), 0);
  }

  void launch(const Program& /*program*/, const Launch& launch) override {
    take(simulation_.launch_seconds +
         simulation_.seconds_per_item *
             static_cast<double>(std::max(launch.groups, simulation_.resident_threads)));
    ++simulation_.launches;
    if (simulation_.on_launch) simulation_.on_launch();
    std::size_t term_count = 0;
    std::memcpy(&term_count, launch.arguments[3].number(), sizeof term_count);
    const auto weights = SimulatedBuffer::first(launch.groups, *launch.arguments[0].buffer());
    const auto terms = SimulatedBuffer::first(term_count, *launch.arguments[1].buffer());
    const auto output = SimulatedBuffer::first(launch.groups, *launch.arguments[2].buffer());
    const std::uint32_t sum =
        std::reduce(terms.begin(), terms.end(), simulation_.miscounts ? 1U : 0U);
    for (std::size_t item = 0; item < output.size(); ++item) output[item] += weights[item] * sum;
  }

 private:
  void take(double seconds) {
    call(simulation_);
    busy_until_ = std::max(busy_until_, steady_seconds()) + seconds;
    timed_ += seconds;
  }

  double busy_until_ = 0;
  double timed_ = 0;
};

class SimulatedDevice final : public Device {
 public:
  SimulatedDevice(Description description, Simulation& simulation)
      : Device(std::move(description)), simulation_(simulation) {}

  std::unique_ptr<Program> compile(const KernelSource& /*source*/) override {
    call(simulation_, simulation_.compile_seconds);
    ++simulation_.compiles;
    return std::make_unique<SimulatedProgram>(simulation_);
  }

  std::unique_ptr<Program> load(const std::string& binary) override {
    call(simulation_);
    if (binary != "simulated binary") std::abort();  // As PoCL does.
    if (simulation_.refuses_binaries) fail(ErrorCode::device_failure, "a stale binary");
    return std::make_unique<SimulatedProgram>(simulation_);
  }

  std::unique_ptr<DeviceBuffer> allocate(std::size_t bytes) override {
    call(simulation_);
    if (simulation_.bytes_held + bytes > simulation_.free_memory) {
      fail(ErrorCode::out_of_memory, "full");
    }
    return std::make_unique<SimulatedBuffer>(simulation_, bytes);
  }

  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override {
    call(simulation_);
    return std::make_unique<SimulatedPinning>(simulation_, bytes);
  }

  std::unique_ptr<Queue> open_queue() override {
    call(simulation_);
    return std::make_unique<SimulatedQueue>(simulation_);
  }

 private:
  Simulation& simulation_;
};

}  // namespace

Driver simulated_driver(const std::vector<Simulation*>& simulations, const std::string& name) {
  const auto open = [simulations, name](std::size_t index) -> std::unique_ptr<Device> {
    Simulation& simulation = *simulations[index];
    ++simulation.times_opened;
    Device::Description description;
    description.info.id = fmt::format("{}:{}", name, index);
    description.info.pci_address = simulation.pci_address;
    description.info.memory_bytes = description.max_buffer_bytes = simulation.stated_memory;
    description.toolchain = simulation.model;
    description.info.uuid = simulation.uuid;
    description.resident_threads = simulation.resident_threads;
    return std::make_unique<SimulatedDevice>(std::move(description), simulation);
  };
  return {name, [=] { return open_each(name, simulations.size(), open); }};
}

}  // namespace inspan
