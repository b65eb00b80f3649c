#include "service/workers/worker_pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/system/packages.h"
#include "core/text.h"
#include "io/json_tree.h"
#include "service/workers/sandbox.h"
#include "service/workers/worker_main.h"

namespace inspan {
namespace {

constexpr double kSandboxIdleSeconds = 60;
constexpr double kWorkerIdleSeconds = 600;

void require_sandbox(ServiceSettings settings, SharedBlocks& blocks) {
  // Only bubblewrap is on trial, not the operator's limits.
  settings.kernel_seconds = ServiceSettings().kernel_seconds;
  settings.kernel_memory_bytes = ServiceSettings().kernel_memory_bytes;
  const int complaints = memfd_create("complaints", MFD_CLOEXEC);
  std::string cause;
  try {
    Worker(settings, blocks, "", complaints).run({.kind = WorkerRequest::Kind::ping}, {});
  } catch (const std::runtime_error& error) {
    cause = trim(try_read_file(fmt::format("/proc/self/fd/{}", complaints)).value_or(""));
    if (cause.empty()) cause = error.what();
  }
  close(complaints);
  if (cause.empty()) return;
  fail_for_lack(ErrorCode::io_failure,
                fmt::format("--kernels needs a sandbox of bubblewrap 0.8 or later ({})", cause),
                sandbox_remedy(cause));
}

}  // namespace

std::string describe_sandbox() {
  ServiceSettings settings;
  settings.state = "/nonexistent";  // A worker's scratch folder under it is removed.
  SharedBlocks blocks;
  require_sandbox(settings, blocks);
  return "bubblewrap starts a worker";
}

WorkerPool::WorkerPool(const ServiceSettings& settings, SharedBlocks& blocks)
    : settings_(settings), blocks_(blocks) {
  if (settings.has_kernels) require_sandbox(settings, blocks);
}

std::unique_ptr<Worker> WorkerPool::take(const std::optional<std::string>& client) {
  if (client && !settings_.has_kernels)
    fail(ErrorCode::forbidden, "this server runs no kernels; it needs --kernels");
  while (true) {
    std::unique_lock lock(mutex_);
    const auto found = std::find_if(idle_.rbegin(), idle_.rend(),
                                    [&](const auto& idle) { return idle->client() == client; });
    if (found == idle_.rend()) break;
    std::unique_ptr<Worker> worker = std::move(*found);
    idle_.erase(std::next(found).base());
    lock.unlock();
    if (worker->is_fit()) return worker;
  }
  return std::make_unique<Worker>(settings_, blocks_, client);
}

void WorkerPool::release(std::unique_ptr<Worker> worker) {
  if (!worker->is_fit()) return;
  std::unique_ptr<Worker> oldest;  // Ends after the lock.
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(worker));
  const auto is_sandbox = [](const auto& idle) { return idle->client().has_value(); };
  if (std::ranges::count_if(idle_, is_sandbox) <= std::ssize(idle_) / 2 ||
      idle_.size() <= 2 * settings_.workers)
    return;
  const auto first = std::ranges::find_if(idle_, is_sandbox);
  oldest = std::move(*first);
  idle_.erase(first);
}

void WorkerPool::sweep() {
  std::vector<std::unique_ptr<Worker>> ended;  // After the lock.
  const std::scoped_lock lock(mutex_);
  for (std::unique_ptr<Worker>& worker : idle_) {
    const bool is_extra = std::cmp_greater(&idle_.back() - &worker, 2 * settings_.workers);
    const bool has_expired =
        worker->client()
            ? worker->idle_seconds() > kSandboxIdleSeconds || !worker->is_within_memory()
            : worker->idle_seconds() > kWorkerIdleSeconds && &worker != &idle_.back();
    if (is_extra || has_expired || !worker->is_fit()) ended.push_back(std::move(worker));
  }
  std::erase(idle_, nullptr);
}

void WorkerPool::end_idle() {
  std::vector<std::unique_ptr<Worker>> ended;  // After the lock.
  const std::scoped_lock lock(mutex_);
  for (std::unique_ptr<Worker>& worker : idle_) {
    if (&worker == &idle_.back() && worker->bytes() <= spare_bytes_of_worker(settings_)) continue;
    worker->evict();
    ended.push_back(std::move(worker));
  }
  std::erase(idle_, nullptr);
}

std::size_t WorkerPool::idle_bytes() {
  const std::scoped_lock lock(mutex_);
  std::size_t sum = lister_bytes_;
  for (const std::unique_ptr<Worker>& worker : idle_) sum += worker->bytes();
  return sum;
}

std::string WorkerPool::devices_json() {
  std::unique_lock listing(listing_, std::try_to_lock);
  if (!listing) {
    if (const std::scoped_lock lock(mutex_); !devices_json_.empty()) return devices_json_;
    listing.lock();
  }
  for (int attempt = 1;; ++attempt) {
    try {
      if (lister_ == nullptr || !lister_->is_fit())
        lister_ = std::make_unique<Worker>(settings_, blocks_, std::nullopt);
      const WorkerResponse response = lister_->run({.kind = WorkerRequest::Kind::list_devices}, {});
      if (response.error) throw Error(*response.error);
      const std::scoped_lock lock(mutex_);
      lister_bytes_ = lister_->bytes();
      return devices_json_ = joined(response.content.pieces).text();
    } catch (const WorkerLost& lost) {
      lister_.reset();
      if (lost.cause == WorkerLost::Cause::killed && attempt < 3) continue;
      fail(ErrorCode::device_failure, "the worker that lists the devices {}", lost.what());
    }
  }
}

std::vector<DeviceInfo> WorkerPool::devices() {
  std::unique_lock lock(mutex_);
  std::string text = devices_json_;
  lock.unlock();
  if (text.empty()) text = devices_json();
  std::vector<DeviceInfo> devices;
  const Json json = parse_json_object(text, "the list of devices");
  for (const Json& device : json.at("devices")) {
    DeviceInfo& info = devices.emplace_back();
    info.id = device.at("id");
    info.kind = device.at("kind");
    info.name = device.at("name");
    info.pci_address = device.at("pci_address");
    info.uuid = device.at("uuid");
    info.memory_bytes = device.at("memory_bytes");
  }
  return devices;
}

}  // namespace inspan
