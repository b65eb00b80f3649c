#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/files/disk_cache.h"
#include "core/job.h"
#include "device/drivers.h"
#include "schedule/device_slot.h"
#include "schedule/placement/cost_history.h"
#include "schedule/placement/known_devices.h"
#include "schedule/placement/placement.h"
#include "schedule/placement/router.h"
#include "schedule/placement/savings.h"
#include "schedule/tokens/sharing.h"

namespace inspan {

/// What outlives a job: the devices, and what was learnt of them. Drivers open on first need.
class Engine {
 public:
  Engine() : Engine(system_drivers(), DiskCache::of_user(), Sharing::Setup::of_machine()) {}
  Engine(const std::vector<Driver>& drivers, DiskCache cache, Sharing::Setup sharing = {});

  static Engine& of(const Job& job);

  /// Opens only the driver that the id names. Throws unknown_device.
  DeviceSlot& find(std::string_view id);
  /// Opens every driver, and gives the devices that "auto" may choose.
  std::vector<DeviceSlot*> automatic_devices();
  [[nodiscard]] bool has_opened_all() const { return opened_all_; }
  /// Whether one of those is open and working. Opens nothing.
  [[nodiscard]] bool has_automatic_device() const;
  /// The toolchains that opening the drivers is expected to give.
  std::vector<std::string> likely_devices();
  /// Opens every driver, and says why each gave "auto" nothing.
  std::string why_no_device();
  /// Whether DeviceSlot::has_failed holds for any. Opens nothing.
  bool has_failed_device();
  /// Opens every driver.
  DeviceList list();

  CostHistory& history() { return history_; }
  CostModel& costs() { return costs_; }
  Savings& savings() { return savings_; }
  Placement& placement() { return placement_; }
  Router& router() { return router_; }
  Sharing& sharing() { return sharing_; }

 private:
  struct OpenDriver {
    Driver driver;
    bool opened = false;
    std::vector<std::unique_ptr<DeviceSlot>> slots{};
    std::string problem{};
  };

  void open(OpenDriver& driver);
  void open_all();
  [[nodiscard]] std::string earlier_view_of(const DeviceSlot& slot) const;

  DiskCache cache_;
  Sharing sharing_;
  CostHistory history_{cache_};
  CostModel costs_{history_};
  KnownDevices known_devices_{cache_};
  Savings savings_;
  Placement placement_{*this};
  Router router_{*this};
  std::mutex mutex_;
  std::vector<OpenDriver> drivers_;
  std::atomic<bool> opened_all_{false};
  std::vector<DeviceSlot*> automatic_;  // Fixed once opened_all_ is set.
};

}  // namespace inspan
