#include "schedule/tokens/file_ledger.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/fail.h"
#include "core/files.h"
#include "core/numbers.h"
#include "core/text.h"
#include "core/thread_pool.h"

namespace inspan {
namespace {

// Locks need no bytes behind them. A slot's stretch is one longer than its memory in MiB.
constexpr off_t kStretch = off_t{1} << 32;
constexpr std::size_t kSlots = std::size_t{1} << 20;  // For tokens; as many again for residents.

constexpr double kSecondsBetweenResidentCounts = 0.1;

/// The file holds a Tally, and then one of these for each slot.
struct Record {
  double alive_at = 0;
  double since = 0;
  decltype(Holder::task) task{};
};

off_t record_at(std::size_t slot) {
  return static_cast<off_t>(sizeof(Tally) + slot * sizeof(Record));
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

  Tally& begin() override {
    follow_the_name();
    if (pread(descriptor_, &tally_, sizeof tally_, 0) != sizeof tally_) tally_ = {};
    return tally_;
  }

  void store_tally() override { write(tally_, 0); }

  const std::vector<Holder>& holders(double now) override {
    seen_ = own_;
    for_each_lock({0, kSlots}, [&](Holder holder) {
      Record record;
      const bool is_written =
          pread(descriptor_, &record, sizeof record, record_at(holder.slot)) == sizeof record;
      holder.is_stopped = is_written && now - record.alive_at > lease_seconds_;
      holder.since = std::isfinite(record.since) && is_written ? record.since : now;
      holder.task = record.task;
      seen_.push_back(holder);
    });
    return seen_;
  }

  std::size_t claim(const Holder& holder) override {
    const auto is_taken = [&](std::size_t slot) {
      return std::ranges::count(own_, slot, &Holder::slot) > 0 ||
             std::ranges::count(seen_, slot, &Holder::slot) > 0;
    };
    Holder own = holder;
    own.process = process_;
    for (own.slot = 0; is_taken(own.slot) || !try_lock(own.slot, own.bytes);) ++own.slot;
    const std::scoped_lock lock(mutex_);
    if (own_.empty()) beat_at_ = own.since;
    own_.push_back(own);
    write_record(own, own.since);
    if (!heart_.joinable()) heart_ = start_thread([this] { beat(); });
    return own.slot;
  }

  void release(std::size_t slot) override {
    const std::scoped_lock lock(mutex_);
    std::erase_if(own_, [&](const Holder& holder) { return holder.slot == slot; });
    unlock(slot);
  }

  void set_resident_bytes(std::size_t bytes) override {
    if (resident_bytes_ > 0) unlock(resident_slot_);
    resident_bytes_ = 0;
    while (bytes > 0 && !try_lock(resident_slot_, bytes)) ++resident_slot_;
    resident_bytes_ = bytes;
  }

  std::size_t others_resident_bytes(double now) override {
    if (now - residents_counted_at_ < kSecondsBetweenResidentCounts) return others_bytes_;
    residents_counted_at_ = now;
    others_bytes_ = 0;
    for_each_lock({kSlots, 2 * kSlots}, [&](const Holder& it) { others_bytes_ += it.bytes; });
    return others_bytes_;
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
    if (opened < 0) refuse(last_cause());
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
      if (try_lock(own.slot, own.bytes)) write_record(own, steady_seconds());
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

  [[nodiscard]] bool try_lock(std::size_t slot, std::size_t bytes) const {
    const auto length =
        static_cast<off_t>(std::min<std::size_t>(bytes / kMebibyte + 1, kStretch / 2));
    struct flock lock = stretch(F_WRLCK, slot, length);
    if (fcntl(descriptor_, F_SETLK, &lock) == 0) return true;
    if (errno != EAGAIN && errno != EACCES) refuse(last_cause());
    if (slot % kSlots == kSlots - 1) refuse("another program has locked all of it");
    return false;
  }

  void unlock(std::size_t slot) const {
    struct flock lock = stretch(F_UNLCK, slot, kStretch);
    fcntl(descriptor_, F_SETLK, &lock);
  }

  /// Other processes' locks. The kernel names any one of those in a range.
  template <class Visit>
  void for_each_lock(Range slots, const Visit& visit) const {
    while (!slots.empty()) {
      struct flock lock =
          stretch(F_WRLCK, slots.begin, static_cast<off_t>(slots.size()) * kStretch);
      if (fcntl(descriptor_, F_GETLK, &lock) != 0) refuse(last_cause());
      if (lock.l_type == F_UNLCK) return;
      if (lock.l_len <= 0 || lock.l_len >= kStretch || lock.l_start % kStretch != 0) {
        refuse("another program has locked it");
      }
      const auto slot = static_cast<std::size_t>(lock.l_start / kStretch);
      for_each_lock({slots.begin, slot}, visit);
      visit(Holder{slot, lock.l_pid, static_cast<std::size_t>(lock.l_len - 1) * kMebibyte});
      slots.begin = slot + 1;
    }
  }

  /// Written and not mapped, so that a file that someone shortens cannot crash its users.
  template <class Data>
  void write(const Data& data, off_t at) const {
    std::ignore = pwrite(descriptor_, &data, sizeof data, at);
  }

  void write_record(const Holder& own, double now) const {
    write(Record{now, own.since, own.task}, record_at(own.slot));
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
  Tally tally_;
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
