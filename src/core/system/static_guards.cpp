// A fork waits for any static that another thread is initialising. The child lacks that thread, and
// would otherwise wait for it for ever. The linker sends the compiler's calls here: see --wrap.
#include <cxxabi.h>
#include <pthread.h>

namespace {

// Readers are the initialisers. They are preferred, so one may wait for another while a fork waits.
pthread_rwlock_t initialising = PTHREAD_RWLOCK_INITIALIZER;
thread_local int nesting = 0;

void begin_initialising() {
  if (nesting++ == 0) pthread_rwlock_rdlock(&initialising);
}

void end_initialising() {
  if (--nesting == 0) pthread_rwlock_unlock(&initialising);
}

// An initialiser that forks cannot wait for itself.
void before_fork() {
  if (nesting == 0) pthread_rwlock_wrlock(&initialising);
}

void after_fork_in_parent() {
  if (nesting == 0) pthread_rwlock_unlock(&initialising);
}

void after_fork_in_child() {
  pthread_rwlock_init(&initialising, nullptr);
  if (nesting > 0) pthread_rwlock_rdlock(&initialising);
}

[[maybe_unused]] const int kRegistered =
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" {

int __real___cxa_guard_acquire(abi::__guard* guard);
void __real___cxa_guard_release(abi::__guard* guard) noexcept;
void __real___cxa_guard_abort(abi::__guard* guard) noexcept;

int __wrap___cxa_guard_acquire(abi::__guard* guard) {
  begin_initialising();
  const int is_ours = __real___cxa_guard_acquire(guard);
  if (is_ours == 0) end_initialising();
  return is_ours;
}

void __wrap___cxa_guard_release(abi::__guard* guard) noexcept {
  __real___cxa_guard_release(guard);
  end_initialising();
}

void __wrap___cxa_guard_abort(abi::__guard* guard) noexcept {
  __real___cxa_guard_abort(guard);
  end_initialising();
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
