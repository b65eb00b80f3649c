#include "schedule/tokens/file_ledger.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/numbers.h"
#include "core/system/thread_pool.h"
#include "core/text.h"

namespace inspan {
namespace {

// Locks need no bytes behind them. A resident's lock is one longer than its memory in MiB.
constexpr off_t kStretch = off_t{1} << 32;
constexpr std::size_t kSlots = std::size_t{1} << 16;  // For tokens; as many again for residents.
constexpr std::size_t kMaxBytes = std::size_t{1} << 46;

constexpr double kSecondsBetweenResidentCounts = 0.1;

/// The file holds a DeviceStatistics, and then one of these for each slot. Only the slot's lock may
/// write it.
struct Record {
  double alive_at = 0;  ///< 0 if the slot is free.
  double since = 0;
  std::int64_t process = 0;
  std::size_t bytes = 0;
  decltype(Holder::program) program{};
  decltype(Holder::task) task{};
};

std::size_t record_at(std::size_t slot) {
  return sizeof(DeviceStatistics) + slot * sizeof(Record);
}

/// Other users must be able to open it. In a sticky folder they may not do so with O_CREAT.
int open_for_all(const std::filesystem::path& file) {
  constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  for (int attempt = 0; attempt < 3; ++attempt) {
    if (const int old = open(file.c_str(), kFlags); old >= 0) return old;
    if (errno == EACCES) usleep(1000);  // Its maker may be about to set its mode.
    if (errno != ENOENT) continue;
    if (const int made = open(file.c_str(), kFlags | O_CREAT | O_EXCL, 0666); made >= 0) {
      fchmod(made, 0666);
      return made;
    }
  }
  return -1;
}

class FileLedger final : public Ledger {
 public:
  FileLedger(std::filesystem::path file, double lease_seconds)
      : file_(std::move(file)), lease_seconds_(lease_seconds) {
    open_file();
  }

  ~FileLedger() override {
    {
      const std::scoped_lock lock(mutex_);
      is_closing_ = true;
    }
    closing_.notify_one();
    if (heart_.joinable()) heart_.join();
    close(descriptor_);
  }

  DeviceStatistics& begin() override {
    follow_the_name();
    read_all();
    statistics_ = {};
    if (size_ >= sizeof statistics_)
      std::memcpy(&statistics_, contents_.data(), sizeof statistics_);
    return statistics_;
  }

  void store_tally() override { write(statistics_, 0); }

  const std::vector<Holder>& holders(double now) override {
    seen_ = own_;
    for (std::size_t slot = 0; record_at(slot + 1) <= size_; ++slot) {
      Record record;
      std::memcpy(&record, &contents_[record_at(slot)], sizeof record);
      if (record.alive_at == 0 || is_own(slot)) continue;
      const bool is_beating = std::abs(now - record.alive_at) <= lease_seconds_;
      if (!is_beating && clear_if_dead(slot)) continue;
      seen_.push_back({slot, record.process, std::min(record.bytes, kMaxBytes),
                       std::isfinite(record.since) ? record.since : now, !is_beating,
                       record.program, record.task});
    }
    return seen_;
  }

  bool forget_the_dead() override {
    return std::ranges::count_if(seen_, [&](const Holder& holder) {
             return !is_own(holder.slot) && clear_if_dead(holder.slot);
           }) > 0;
  }

  std::size_t claim(const Holder& holder) override {
    Holder own = holder;
    own.process = process_;
    std::string_view(program_invocation_short_name).copy(own.program.data(), own.program.size());
    for (own.slot = 0;
         std::ranges::count(seen_, own.slot, &Holder::slot) > 0 || !try_lock(own.slot);) {
      if (++own.slot == kSlots) refuse("all of its slots are locked");
    }
    const std::scoped_lock lock(mutex_);
    if (own_.empty()) beat_at_ = own.since;
    own_.push_back(own);
    if (!write_record(own, own.since)) refuse(errno_text());
    read_all();
    if (!heart_.joinable()) heart_ = start_thread([this] { beat(); });
    return own.slot;
  }

  void release(std::size_t slot) override {
    const std::scoped_lock lock(mutex_);
    if (std::erase_if(own_, [&](const Holder& holder) { return holder.slot == slot; }) > 0) {
      vacate(slot);
    }
  }

  void set_resident_bytes(std::size_t bytes) override {
    if (resident_bytes_ > 0) unlock(resident_slot_);
    resident_bytes_ = 0;
    for (resident_slot_ = kSlots; bytes > 0 && !try_lock(resident_slot_, bytes);) {
      if (++resident_slot_ == 2 * kSlots) refuse("all of its slots are locked");
    }
    resident_bytes_ = bytes;
  }

  std::size_t others_resident_bytes(double now) override {
    if (now - residents_counted_at_ < kSecondsBetweenResidentCounts) return others_bytes_;
    residents_counted_at_ = now;
    return others_bytes_ = bytes_locked({kSlots, 2 * kSlots});
  }

  unsigned lapses() override {
    const std::scoped_lock lock(mutex_);
    return lapses_ + (!own_.empty() && steady_seconds() - beat_at_ > lease_seconds_ ? 1 : 0);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    fail(ErrorCode::io_failure, "{} cannot be used: {}", quote(file_.native()), cause);
  }

  void open_file() {
    const int opened = open_for_all(file_);
    if (opened < 0) refuse(errno_text());
    if (fstat(opened, &identity_) != 0 || !S_ISREG(identity_.st_mode) || identity_.st_nlink > 1) {
      close(opened);
      refuse("it is not a plain file");
    }
    descriptor_ = opened;
  }

  /// A cleaner may delete the file, and a program that becomes a daemon may close the descriptor.
  void follow_the_name() {
    struct stat status{};
    const bool is_ours = fstat(descriptor_, &status) == 0 && status.st_ino == identity_.st_ino &&
                         status.st_dev == identity_.st_dev;
    if (is_ours && status.st_nlink > 0) return;
    const std::scoped_lock lock(mutex_);
    if (is_ours) close(descriptor_);
    descriptor_ = -1;
    open_file();
    for (const Holder& own : own_) {
      if (try_lock(own.slot)) write_record(own, steady_seconds());
    }
    set_resident_bytes(resident_bytes_);
  }

  static struct flock stretch(short type, std::size_t slot, off_t length) {
    struct flock lock{};
    lock.l_type = type;
    lock.l_start = static_cast<off_t>(slot) * kStretch;
    lock.l_len = length;
    return lock;
  }

  [[nodiscard]] bool try_lock(std::size_t slot, std::size_t bytes = 0) const {
    const auto length =
        static_cast<off_t>(std::min<std::size_t>(bytes / kMebibyte + 1, kStretch / 2));
    struct flock lock = stretch(F_WRLCK, slot, length);
    if (fcntl(descriptor_, F_SETLK, &lock) == 0) return true;
    if (errno != EAGAIN && errno != EACCES) refuse(errno_text());
    return false;
  }

  void unlock(std::size_t slot) const {
    struct flock lock = stretch(F_UNLCK, slot, kStretch);
    fcntl(descriptor_, F_SETLK, &lock);
  }

  /// Other processes' memory. The kernel names any one of the locks in a range.
  [[nodiscard]] std::size_t bytes_locked(Range slots) const {
    std::size_t bytes = 0;
    while (!slots.empty()) {
      struct flock lock =
          stretch(F_WRLCK, slots.begin, static_cast<off_t>(slots.size()) * kStretch);
      if (fcntl(descriptor_, F_GETLK, &lock) != 0) refuse(errno_text());
      if (lock.l_type == F_UNLCK) break;
      if (lock.l_len <= 0 || lock.l_len >= kStretch || lock.l_start % kStretch != 0) {
        refuse("another program has locked it");
      }
      const auto slot = static_cast<std::size_t>(lock.l_start / kStretch);
      bytes +=
          bytes_locked({slots.begin, slot}) + static_cast<std::size_t>(lock.l_len - 1) * kMebibyte;
      slots.begin = slot + 1;
    }
    return bytes;
  }

  [[nodiscard]] bool is_own(std::size_t slot) const {
    return std::ranges::count(own_, slot, &Holder::slot) > 0;
  }

  /// For a slot whose lock this process has.
  void vacate(std::size_t slot) {
    write(Record(), record_at(slot));
    if (record_at(slot + 1) <= size_) std::fill_n(&contents_[record_at(slot)], sizeof(Record), 0);
    unlock(slot);
  }

  bool clear_if_dead(std::size_t slot) {
    if (!try_lock(slot)) return false;
    vacate(slot);
    return true;
  }

  // The file is not mapped, so that one that someone shortens cannot crash its users.
  void read_all() {
    while (true) {
      size_ = static_cast<std::size_t>(
          std::max<ssize_t>(pread(descriptor_, contents_.data(), contents_.size(), 0), 0));
      if (size_ < contents_.size() || size_ == record_at(kSlots)) return;
      contents_.resize(std::min(2 * size_, record_at(kSlots)));
    }
  }

  template <class Data>
  bool write(const Data& data, std::size_t at) const {
    return pwrite(descriptor_, &data, sizeof data, static_cast<off_t>(at)) == sizeof data;
  }

  bool write_record(const Holder& own, double now) const {
    return write(Record{now, own.since, own.process, own.bytes, own.program, own.task},
                 record_at(own.slot));
  }

  /// A thread of its own, as a holder may be inside a driver's compiler for longer than the lease.
  void beat() {
    const std::chrono::duration<double> pause(lease_seconds_ / 5);
    std::unique_lock lock(mutex_);
    while (!closing_.wait_for(lock, pause, [&] { return is_closing_; })) {
      const double now = steady_seconds();
      if (!own_.empty() && now - beat_at_ > lease_seconds_) ++lapses_;
      beat_at_ = now;
      for (const Holder& own : own_) write_record(own, now);
    }
  }

  std::filesystem::path file_;
  double lease_seconds_;
  pid_t process_ = getpid();
  struct stat identity_{};
  std::string contents_ = std::string(record_at(64), 0);
  std::size_t size_ = 0;
  DeviceStatistics statistics_;
  std::vector<Holder> seen_;
  std::size_t resident_slot_ = kSlots;
  std::size_t resident_bytes_ = 0;
  std::size_t others_bytes_ = 0;
  double residents_counted_at_ = -HUGE_VAL;

  std::mutex mutex_;  // For changing what follows, which the heart reads.
  int descriptor_ = -1;
  std::vector<Holder> own_;
  double beat_at_ = 0;
  unsigned lapses_ = 0;
  bool is_closing_ = false;
  std::condition_variable closing_;
  std::thread heart_;
};

}  // namespace

std::unique_ptr<Ledger> open_file_ledger(const std::filesystem::path& file, double lease_seconds) {
  return std::make_unique<FileLedger>(file, lease_seconds);
}

}  // namespace inspan
