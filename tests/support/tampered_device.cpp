#include "support/tampered_device.h"

#include <algorithm>

#include "core/fail.h"
#include "core/system/per_process.h"
#include "schedule/engine.h"

namespace inspan {
namespace {

void call(Tampering& tampering) {
  const long number = tampering.calls++;
  const long failing = tampering.failing_call;
  if (number == failing || (tampering.stays_broken && failing >= 0 && number > failing)) {
    fail(tampering.failure, "a planted fault");
  }
}

class TamperedQueue final : public Queue {
 public:
  TamperedQueue(std::unique_ptr<Queue> real, Tampering& tampering)
      : real_(std::move(real)), tampering_(tampering) {}

  void upload(DeviceBuffer& to, std::span<const std::byte> from, std::size_t offset) override {
    call(tampering_);
    real_->upload(to, from, offset);
  }
  void download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset) override {
    call(tampering_);
    real_->download(to, from, offset);
  }
  void zero(DeviceBuffer& buffer, std::size_t bytes) override {
    call(tampering_);
    real_->zero(buffer, bytes);
  }
  void launch(const Program& program, const Launch& launch) override {
    call(tampering_);
    Launch changed = launch;
    changed.group_size = std::min(launch.group_size, tampering_.largest_group);
    real_->launch(program, changed);
  }

 private:
  std::unique_ptr<Queue> real_;
  Tampering& tampering_;
};

class TamperedDevice final : public Device {
 public:
  TamperedDevice(Description description, Device& real, Tampering& tampering)
      : Device(std::move(description)), real_(real), tampering_(tampering) {}

  std::unique_ptr<Program> compile(const KernelSource& source) override {
    call(tampering_);
    std::string text(source.text);
    const std::size_t at = text.find(tampering_.miscompiled);
    if (at != std::string::npos)
      text.replace(at, tampering_.miscompiled.size(), tampering_.miscompiled_as);
    return real_.compile({source.name, text});
  }
  std::unique_ptr<Program> load(const std::string& binary) override {
    call(tampering_);
    return real_.load(binary);
  }
  std::unique_ptr<DeviceBuffer> allocate(std::size_t bytes) override {
    call(tampering_);
    return real_.allocate(bytes);
  }
  std::unique_ptr<Queue> open_queue() override {
    call(tampering_);
    return std::make_unique<TamperedQueue>(real_.open_queue(), tampering_);
  }

 private:
  Device& real_;
  Tampering& tampering_;
};

}  // namespace

Driver tampered_driver(Tampering& tampering) {
  const auto open = [&tampering](std::size_t /*index*/) -> std::unique_ptr<Device> {
    Device& real = per_process<Engine>().find("opencl:0").device();
    Device::Description description{real.info(), tampering.memory_bytes, real.toolchain()};
    description.info.id = "tampered:0";
    description.info.memory_bytes = tampering.memory_bytes;
    description.info.float64 = tampering.has_float64;
    description.info.automatic = tampering.is_automatic;
    return std::make_unique<TamperedDevice>(std::move(description), real, tampering);
  };
  return {"tampered", [=] { return open_each("tampered", 1, open); }};
}

}  // namespace inspan
