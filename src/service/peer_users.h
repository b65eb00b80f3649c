#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace inspan {

/// Asks the kernel who is at the other end of a TCP connection within this machine. For one thread
/// at a time.
class PeerUsers {
 public:
  PeerUsers();
  PeerUsers(const PeerUsers&) = delete;
  PeerUsers& operator=(const PeerUsers&) = delete;
  ~PeerUsers();

  /// Nothing if the other end is elsewhere or has been closed, or the kernel does not tell.
  std::optional<uid_t> of(int connection);
  /// The same from /proc's table of all connections, for a kernel that has no sock_diag.
  static std::optional<uid_t> listed_for(int connection);

 private:
  int kernel_;
  std::uint32_t asked_ = 0;
};

}  // namespace inspan
