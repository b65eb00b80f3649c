#include "service/peer_users.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <unistd.h>

#include <cstring>

namespace inspan {
namespace {

void copy_end(const sockaddr_storage& end, __be32* address, __be16& port) {
  if (end.ss_family == AF_INET) {
    const auto& version4 = reinterpret_cast<const sockaddr_in&>(end);
    *address = version4.sin_addr.s_addr;
    port = version4.sin_port;
  } else {
    const auto& version6 = reinterpret_cast<const sockaddr_in6&>(end);
    std::memcpy(address, &version6.sin6_addr, sizeof version6.sin6_addr);
    port = version6.sin6_port;
  }
}

}  // namespace

PeerUsers::PeerUsers()
    : kernel_(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG)) {}

PeerUsers::~PeerUsers() {
  close(kernel_);
}

// See sock_diag(7). The kernel has answered by the time that `send` returns.
std::optional<uid_t> PeerUsers::of(int connection) {
  sockaddr_storage own{};
  sockaddr_storage peer{};
  socklen_t size = sizeof own;
  if (getsockname(connection, reinterpret_cast<sockaddr*>(&own), &size) != 0 ||
      getpeername(connection, reinterpret_cast<sockaddr*>(&peer), &size) != 0)
    return std::nullopt;

  struct {
    nlmsghdr header;
    inet_diag_req_v2 socket;
  } question{{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, ++asked_, 0},
             {static_cast<__u8>(peer.ss_family), IPPROTO_TCP, 0, 0, ~0U, {}}};
  inet_diag_sockid& id = question.socket.id;
  copy_end(peer, id.idiag_src, id.idiag_sport);
  copy_end(own, id.idiag_dst, id.idiag_dport);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  struct {
    nlmsghdr header;
    inet_diag_msg socket;
  } answer{};
  if (send(kernel_, &question, sizeof question, 0) < 0) return std::nullopt;
  while (answer.header.nlmsg_seq != asked_) {
    if (recv(kernel_, &answer, sizeof answer, 0) < 0) return std::nullopt;
  }
  // A closed socket has no inode, and would pass for root's. In want of it, a listener may match.
  const bool is_it = answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                     answer.socket.idiag_inode != 0 &&
                     answer.socket.id.idiag_dport == id.idiag_dport;
  return is_it ? std::optional(answer.socket.idiag_uid) : std::nullopt;
}

}  // namespace inspan
