#include "service/peer_users.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <unistd.h>

namespace inspan {
namespace {

TEST(PeerUsers, BothOfTheKernelsWaysNameTheUserUntilItsSocketIsClosed) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (listener < 0) FAIL() << "no socket";
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* plain = reinterpret_cast<sockaddr*>(&address);
  ASSERT_EQ(bind(listener, plain, size) | listen(listener, 1) | getsockname(listener, plain, &size),
            0);
  sockaddr_in6 mapped{AF_INET6, address.sin_port, 0, {}, 0};
  inet_pton(AF_INET6, "::ffff:127.0.0.1", &mapped.sin6_addr);

  PeerUsers users;
  for (const int family : {AF_INET, AF_INET6}) {
    const int caller = socket(family, SOCK_STREAM, 0);
    if (caller < 0) continue;  // A machine may have no IPv6.
    ASSERT_EQ(family == AF_INET
                  ? connect(caller, plain, size)
                  : connect(caller, reinterpret_cast<sockaddr*>(&mapped), sizeof mapped),
              0);
    const int accepted = accept(listener, nullptr, nullptr);
    EXPECT_EQ(users.of(accepted), geteuid());
    EXPECT_EQ(PeerUsers::listed_for(accepted), geteuid());
    close(caller);
    EXPECT_EQ(users.of(accepted), std::nullopt);
    EXPECT_EQ(PeerUsers::listed_for(accepted), std::nullopt);
    close(accepted);
  }
  close(listener);
}

}  // namespace
}  // namespace inspan
