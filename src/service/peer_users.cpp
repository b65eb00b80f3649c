#include "service/peer_users.h"

#include <fmt/ranges.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "core/files/files.h"
#include "core/text.h"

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

/// The connection as its other end sees it.
std::optional<inet_diag_req_v2> other_end_of(int connection) {
  sockaddr_storage own{};
  sockaddr_storage peer{};
  socklen_t size = sizeof own;
  if (getsockname(connection, reinterpret_cast<sockaddr*>(&own), &size) != 0 ||
      getpeername(connection, reinterpret_cast<sockaddr*>(&peer), &size) != 0)
    return std::nullopt;
  inet_diag_req_v2 end{static_cast<__u8>(peer.ss_family), IPPROTO_TCP, 0, 0, ~0U, {}};
  copy_end(peer, end.id.idiag_src, end.id.idiag_sport);
  copy_end(own, end.id.idiag_dst, end.id.idiag_dport);
  end.id.idiag_cookie[0] = end.id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  return end;
}

}  // namespace

std::optional<uid_t> PeerUsers::listed_for(int connection) {
  const auto end = other_end_of(connection);
  if (!end) return std::nullopt;
  const bool is_version4 = end->sdiag_family == AF_INET;
  for (const bool is_table6 : {false, true}) {
    const auto spelt = [&](const __be32* address, __be16 port) {
      // Java's sockets are of version 6, also to an address of version 4.
      const std::string mapped = fmt::format("{:024X}", htonl(0xFFFF));
      return fmt::format("{}{:08X}:{:04X}", is_version4 && is_table6 ? mapped : "",
                         fmt::join(address, address + (is_version4 ? 1 : 4), ""), ntohs(port));
    };
    const std::string table =
        try_read_file(is_table6 ? "/proc/net/tcp6" : "/proc/net/tcp").value_or("");
    const std::size_t at =
        table.find(fmt::format(" {} {} ", spelt(end->id.idiag_src, end->id.idiag_sport),
                               spelt(end->id.idiag_dst, end->id.idiag_dport)));
    if (at == std::string::npos) continue;
    std::vector<std::string_view> words =
        split(std::string_view(table).substr(at, table.find('\n', at) - at), ' ');
    std::erase(words, "");
    constexpr std::size_t kUser = 6;
    constexpr std::size_t kInode = 8;
    if (words.size() > kInode && words[kInode] != "0") return parse_number<uid_t>(words[kUser]);
  }
  return std::nullopt;
}

PeerUsers::PeerUsers()
    : kernel_(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG)) {}

PeerUsers::~PeerUsers() {
  close(kernel_);
}

// See sock_diag(7). The kernel has answered by the time that `send` returns.
std::optional<uid_t> PeerUsers::of(int connection) {
  const auto end = other_end_of(connection);
  if (!end) return std::nullopt;
  const struct {
    nlmsghdr header;
    inet_diag_req_v2 socket;
  } question{{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, ++asked_, 0}, *end};
  struct {
    nlmsghdr header;
    inet_diag_msg socket;
  } answer{};
  if (send(kernel_, &question, sizeof question, 0) < 0) return listed_for(connection);
  while (answer.header.nlmsg_seq != asked_) {
    if (recv(kernel_, &answer, sizeof answer, 0) < 0) return std::nullopt;
  }
  if (answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return listed_for(connection);
  // A closed socket has no inode, and would pass for root's. In want of it, a listener may match.
  const bool is_it =
      answer.socket.idiag_inode != 0 && answer.socket.id.idiag_dport == end->id.idiag_dport;
  return is_it ? std::optional(answer.socket.idiag_uid) : std::nullopt;
}

}  // namespace inspan
