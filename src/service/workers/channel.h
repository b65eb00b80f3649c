#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/memory/lru_cache.h"
#include "service/workers/shared_blocks.h"

namespace inspan {

/// The other side has gone, or sent what is no message.
struct ChannelBroken : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Messages, each a list of runs of bytes, over a socket between the server and a worker. One
/// thread may send while another receives.
class Channel {
 public:
  struct Setup {
    /// What lies in one of these is sent as a reference. Never for a sandbox: a block that it had
    /// mapped would later hold another client's data.
    const SharedBlocks* blocks = nullptr;
    bool takes_blocks = false;
    std::size_t max_bytes = SIZE_MAX;  ///< In a message that is received.
    /// Called ten times a second while it waits. What it throws leaves the channel useless.
    std::function<void()> while_waiting{};
  };

  /// It closes the socket.
  Channel(int socket, Setup setup);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  void send(const Pieces& message);
  Pieces receive();

 private:
  struct Item;

  void write(std::string_view bytes, std::vector<int> descriptors = {});
  void read(char* to, std::size_t bytes);
  std::size_t read_some(char* to, std::size_t room);
  void after_failure();
  Bytes mapped(const Item& item);

  int socket_;
  Setup setup_;
  std::string ahead_;  // Read, but not yet taken.
  std::vector<int> descriptors_;
  LruCache<char, 16> mappings_;  // By block.
};

}  // namespace inspan
