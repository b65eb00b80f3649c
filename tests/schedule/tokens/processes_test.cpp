// Tokens between processes. The other processes are forks with ledgers of their own.

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "schedule/tokens/file_ledger.h"
#include "schedule/tokens/gate.h"
#include "support/expect_error.h"
#include "support/scoped.h"

namespace inspan {
namespace {

constexpr double kLease = 0.5;

template <class Condition>
bool soon(const Condition& holds) {
  for (const double end = steady_seconds() + 30; steady_seconds() < end;) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return false;
}

class Processes : public testing::Test {
 protected:
  struct Shared {
    std::atomic<int> ready, inside, max_inside, admitted, grandchild, lapsed;
  };

  ~Processes() override {
    for (const pid_t child : children_) end(child);
    munmap(shared_, sizeof *shared_);
  }

  Gate::Setup setup(double lease = kLeaseSeconds) {
    return {1000 * kMebibyte, [this, lease] { return open_file_ledger(file_, lease); }};
  }

  /// Returns once `body` has added to `ready`. It must not return before it is killed.
  pid_t start(const std::function<void(Gate&)>& body, double lease = kLeaseSeconds) {
    const int before = shared_->ready;
    const pid_t child = fork();
    if (child == 0) {
      alarm(120);
      Gate gate(setup(lease));
      body(gate);
      _exit(0);
    }
    children_.push_back(child);
    EXPECT_TRUE(soon([&] { return shared_->ready > before; }));
    return child;
  }

  void rest() const {
    ++shared_->ready;
    while (true) pause();
  }

  pid_t start_holder(std::size_t bytes = 0, double lease = kLeaseSeconds) {
    return start(
        [&](Gate& gate) {
          const Token token = gate.take(Policy::parse("gpu-always"), {"detect", "scan", bytes});
          rest();
        },
        lease);
  }

  static void end(pid_t child) {
    if (waitpid(child, nullptr, WNOHANG) != 0) return;
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }

  static bool admits(Gate& gate, const char* policy, std::size_t bytes = 0) {
    return static_cast<bool>(gate.take(Policy::parse(policy), {.bytes = bytes}));
  }

  TemporaryFolder folder_;
  std::filesystem::path file_ = folder_.path() / "card";
  Shared* shared_ =
      new (mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
          Shared{};
  std::vector<pid_t> children_;
};

TEST_F(Processes, SeeEachOthersTokensAndMemory) {
  const pid_t first = start_holder(300 * kMebibyte);
  start_holder(200 * kMebibyte);
  start([&](Gate& gate) {
    gate.note_memory(320 * kMebibyte);
    rest();
  });
  Gate gate(setup());
  EXPECT_FALSE(admits(gate, "tokens:2"));
  EXPECT_TRUE(admits(gate, "tokens:3", 70 * kMebibyte));
  EXPECT_FALSE(admits(gate, "tokens:3", 90 * kMebibyte));
  const Holder holder = gate.view().holders.at(0);
  EXPECT_EQ(holder.process, first);
  EXPECT_EQ(holder.bytes, 300 * kMebibyte);
  EXPECT_STREQ(holder.task.data(), "detect/scan");
  EXPECT_EQ(std::filesystem::status(file_).permissions(), std::filesystem::perms(0666));
}

TEST_F(Processes, GetATokenBackFromAKilledHolderThatHadForked) {
  const pid_t holder = start([&](Gate& gate) {
    Token token = gate.take(Policy::parse("single"), {});
    if (fork() == 0) {
      alarm(120);
      token.release();  // Only its copy.
      shared_->grandchild = getpid();
      rest();
    }
    while (true) pause();
  });
  Gate gate(setup());
  EXPECT_FALSE(admits(gate, "single"));
  end(holder);
  EXPECT_TRUE(admits(gate, "single"));
  EXPECT_EQ(kill(shared_->grandchild, SIGKILL), 0);
}

TEST_F(Processes, PassOverAStoppedHolderButNotASlowOne) {
  const pid_t holder = start(
      [&](Gate& gate) {
        const Token token = gate.take(Policy::parse("single"), {});
        ++shared_->ready;
        shared_->lapsed = soon([&] { return token.has_lapsed(); }) ? 1 : 0;
        rest();
      },
      kLease);
  Gate gate(setup(kLease));
  std::this_thread::sleep_for(std::chrono::duration<double>(2 * kLease));
  EXPECT_TRUE(soon([&] { return !admits(gate, "single"); }));
  kill(holder, SIGSTOP);
  EXPECT_TRUE(soon([&] { return admits(gate, "single"); }));
  EXPECT_TRUE(gate.view().holders.at(0).is_stopped);
  kill(holder, SIGCONT);
  EXPECT_TRUE(soon([&] { return shared_->lapsed == 1 && !admits(gate, "single"); }));
}

TEST_F(Processes, NeverExceedTheCountInARace) {
  for (int child = 0; child < 8; ++child) {
    start([&](Gate& gate) {
      for (++shared_->ready;;) {
        const Token token = gate.take(Policy::parse("tokens:2"), {});
        if (token && ++shared_->inside > 2) shared_->max_inside = 3;
        sched_yield();
        if (token) --shared_->inside, ++shared_->admitted;
      }
    });
  }
  EXPECT_TRUE(soon([&] { return shared_->admitted > 30000; }));
  EXPECT_EQ(shared_->max_inside, 0);
}

TEST_F(Processes, MeetAgainAfterTheFileIsDeletedOrSpoiled) {
  Gate gate(setup());
  const Token held = gate.take(Policy::parse("single"), {});
  std::filesystem::remove(file_);
  EXPECT_FALSE(admits(gate, "single"));
  start([&](Gate& own) {
    shared_->admitted = static_cast<int>(own.holder_count());
    rest();
  });
  EXPECT_EQ(shared_->admitted, 1);
  for (const std::string& contents : {std::string(), std::string(9000, '\xFF')}) {
    folder_.write("card", contents);
    EXPECT_TRUE(gate.take(Policy(), {.estimated_count = 2}));
    EXPECT_EQ(gate.problem(), std::nullopt);
  }
}

TEST_F(Processes, KeepToThemselvesIfTheFileCannotBeUsed) {
  folder_.write("other", "the user's own");
  std::filesystem::create_symlink("other", file_);
  Gate gate(setup());
  const Token held = gate.take(Policy::parse("single"), {});
  EXPECT_TRUE(held && !admits(gate, "single"));
  EXPECT_TRUE(contains(gate.problem().value_or(""), "cannot be used"));
  EXPECT_EQ(std::filesystem::file_size(file_), 14);
}

}  // namespace
}  // namespace inspan
