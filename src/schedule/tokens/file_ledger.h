#pragma once

#include <filesystem>
#include <memory>

#include "schedule/tokens/ledger.h"

namespace inspan {

/// A holder that has shown no life for this long is not counted.
constexpr double kLeaseSeconds = 5;

/// A ledger that all processes share through a file. Throws io_failure.
///
/// A token is a slot's record in the file, and a POSIX lock that vouches for it. The kernel
/// drops the lock when its process ends, and a forked child does not inherit it. Nothing waits for
/// a lock, so a stopped process holds nobody up. Closing the file drops all of a process's locks,
/// so a process must open it only once.
std::unique_ptr<Ledger> open_file_ledger(const std::filesystem::path& file,
                                         double lease_seconds = kLeaseSeconds);

}  // namespace inspan
