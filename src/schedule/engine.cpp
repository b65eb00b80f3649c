#include "schedule/engine.h"

#include <algorithm>
#include "core/fail.h"
#include "core/system/cpu.h"
#include "core/system/per_process.h"
#include "core/text.h"

namespace inspan {
namespace {

DeviceInfo cpu_info() {
  DeviceInfo info;
  info.id = "cpu";
  info.kind = "cpu";
  info.name = cpu_name();
  info.driver = fmt::format("SIMD {}", name_of(default_simd_target()));
  info.memory_bytes = physical_memory_bytes();
  info.compute_units = usable_cores();
  info.float64 = true;
  return info;
}

bool is_one_card(const DeviceInfo& one, const DeviceInfo& other) {
  if (!one.uuid.empty() && !other.uuid.empty()) return one.uuid == other.uuid;
  return !one.pci_address.empty() && one.pci_address == other.pci_address;
}

}  // namespace

Engine::Engine(const std::vector<Driver>& drivers, DiskCache cache, Sharing::Setup sharing)
    : cache_(std::move(cache)), sharing_(std::move(sharing)) {
  for (const Driver& driver : drivers) drivers_.push_back({.driver = driver});
}

Engine& Engine::of(const Job& job) {
  return job.engine() != nullptr ? *job.engine() : per_process<Engine>();
}

void Engine::open(OpenDriver& driver) {
  if (driver.opened) return;
  DriverDevices found;
  try {
    found = driver.driver.open();
  } catch (const Error& error) {
    found.problem = error.what();
  }
  for (std::unique_ptr<Device>& device : found.devices) {
    Gate& gate = sharing_.gate_for(device->info());
    driver.slots.push_back(std::make_unique<DeviceSlot>(std::move(device), cache_, gate, costs_));
  }
  driver.problem = std::move(found.problem);
  driver.opened = true;
}

std::string Engine::earlier_view_of(const DeviceSlot& slot) const {
  const DeviceInfo& own = slot.device().info();
  for (const OpenDriver& driver : drivers_) {
    if (slot.id().starts_with(driver.driver.name + ":")) break;
    for (const auto& other : driver.slots) {
      if (is_one_card(own, other->device().info())) return other->id();
    }
  }
  return {};
}

void Engine::open_all() {
  if (opened_all_) return;
  const std::scoped_lock lock(mutex_);
  if (opened_all_) return;
  const double start = steady_seconds();
  for (OpenDriver& driver : drivers_) open(driver);

  std::vector<std::string> toolchains;
  for (const OpenDriver& driver : drivers_) {
    for (const auto& slot : driver.slots) {
      if (const std::string twin = earlier_view_of(*slot); !twin.empty()) {
        slot->device().use_only_when_named("it is the same card as " + twin);
      }
      if (!slot->device().info().automatic) continue;
      automatic_.push_back(slot.get());
      toolchains.push_back(slot->device().toolchain());
    }
  }
  costs_.note_discovery(steady_seconds() - start);
  history_.save();
  known_devices_.record(toolchains, std::time(nullptr));
  opened_all_ = true;
}

DeviceSlot& Engine::find(std::string_view id) {
  const std::scoped_lock lock(mutex_);
  std::string forms = "'auto', 'cpu'";
  for (OpenDriver& driver : drivers_) {
    forms += fmt::format(", '{}:N'", driver.driver.name);
    if (!id.starts_with(driver.driver.name + ":")) continue;
    open(driver);
    std::vector<std::string> known;
    for (const auto& slot : driver.slots) {
      if (slot->id() == id) return *slot;
      known.push_back(slot->id());
    }
    std::vector<std::string> causes;
    if (!known.empty()) causes.push_back("this machine has " + join(known, ", "));
    if (!driver.problem.empty()) causes.push_back(driver.problem);
    fail(ErrorCode::unknown_device, "there is no device {}: {}", quote(id), join(causes, "; "));
  }
  fail(ErrorCode::unknown_device, "there is no device {}: ids have the forms {}", quote(id), forms);
}

std::vector<DeviceSlot*> Engine::automatic_devices() {
  open_all();
  std::vector<DeviceSlot*> working = automatic_;
  std::erase_if(working, [](const DeviceSlot* slot) { return slot->failure().has_value(); });
  return working;
}

bool Engine::has_automatic_device() const {
  return opened_all_ &&
         std::ranges::any_of(automatic_, [](const DeviceSlot* slot) { return !slot->failure(); });
}

std::vector<std::string> Engine::likely_devices() {
  // A machine that was never looked at may have one.
  return known_devices_.toolchains(std::time(nullptr))
      .value_or(std::vector<std::string>{"unknown"});
}

std::string Engine::why_no_device() {
  const DeviceList found = list();
  std::vector<std::string> causes;
  for (const DriverInfo& driver : found.drivers) {
    if (!driver.problem.empty()) causes.push_back(driver.name + ": " + driver.problem);
  }
  for (const DeviceInfo& device : found.devices) {
    if (!device.note.empty()) causes.push_back(device.id + ": " + device.note);
  }
  return join(causes, "; ");
}

bool Engine::has_failed_device() {
  const std::scoped_lock lock(mutex_);
  for (const OpenDriver& driver : drivers_) {
    for (const auto& slot : driver.slots) {
      if (slot->has_failed()) return true;
    }
  }
  return false;
}

DeviceList Engine::list() {
  sharing_.config();
  open_all();
  DeviceList list;
  list.devices.push_back(cpu_info());
  for (const OpenDriver& driver : drivers_) {
    list.drivers.push_back({driver.driver.name, driver.slots.size(), driver.problem});
    for (const auto& slot : driver.slots) {
      DeviceInfo& info = list.devices.emplace_back(slot->device().info());
      sharing_.describe(info);
      if (const auto failure = slot->failure()) {
        info.automatic = false;
        info.note = "it was set aside: " + *failure;
      }
    }
  }
  return list;
}

DeviceList list_devices() {
  return per_process<Engine>().list();
}

}  // namespace inspan
