#include "service/workers/channel.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/files/files.h"
#include "core/memory/buffer_pool.h"

namespace inspan {

/// A message is its size, the number of its items, those, and their bytes.
struct Channel::Item {
  std::uint64_t offset = 0;  // In the message after its heading, or in the block.
  std::uint64_t bytes = 0;
  std::uint64_t block = 0;  // 0: none.
  std::uint64_t block_bytes = 0;
  std::uint64_t descriptor = 0;  // Its place among those of the message.
};

namespace {

constexpr std::size_t kMaxDescriptors = 200;  // Linux takes 253.
constexpr std::size_t kReadAhead = 32 << 10;
constexpr std::size_t kSmallestShared = 16 << 10;
constexpr std::size_t kMaxItems = 1 << 20;

using Heading = std::array<std::uint64_t, 2>;

struct alignas(cmsghdr) Control {
  std::array<char, CMSG_SPACE(kMaxDescriptors * sizeof(int))> room;
};

}  // namespace

Channel::Channel(int socket, Setup setup) : socket_(socket), setup_(std::move(setup)) {
  if (!setup_.while_waiting) return;
  const timeval tick{0, 100'000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket_, SOL_SOCKET, option, &tick, sizeof tick);
}

Channel::~Channel() {
  close(socket_);
}

void Channel::send(const Pieces& message) {
  std::vector<Item> items(message.size());
  std::vector<int> descriptors;
  std::size_t size = items.size() * sizeof(Item);
  for (std::size_t at = 0; at < items.size(); ++at) {
    const std::string_view bytes = message[at].view;
    const bool may_share = setup_.blocks != nullptr && bytes.size() >= kSmallestShared &&
                           descriptors.size() < kMaxDescriptors;
    if (const auto block = may_share ? setup_.blocks->find(bytes) : std::nullopt) {
      items[at] = {static_cast<std::size_t>(bytes.begin() - block->memory), bytes.size(), block->id,
                   block->bytes, descriptors.size()};
      descriptors.push_back(block->descriptor);
    } else {
      items[at] = {
          bytes.size() < BufferPool::kAlignment ? size : round_up(size, BufferPool::kAlignment),
          bytes.size()};
      size = items[at].offset + bytes.size();
    }
  }
  const Heading heading = {size, items.size()};
  std::string waiting(reinterpret_cast<const char*>(heading.data()), sizeof heading);
  waiting.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item));
  std::size_t end = items.size() * sizeof(Item);
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (items[at].block != 0) continue;
    waiting.append(items[at].offset - end, '\0');
    end = items[at].offset + items[at].bytes;
    if (waiting.size() + items[at].bytes < SharedBlocks::kSmallest) {
      waiting += message[at].view;
    } else {
      write(std::exchange(waiting, {}), std::exchange(descriptors, {}));
      write(message[at].view);
    }
  }
  write(waiting, std::move(descriptors));
}

void Channel::write(std::string_view bytes, std::vector<int> descriptors) {
  while (!bytes.empty()) {
    iovec run{const_cast<char*>(bytes.begin()), bytes.size()};
    msghdr packet{};
    packet.msg_iov = &run;
    packet.msg_iovlen = 1;
    Control control;
    if (!descriptors.empty()) {
      control = {};
      const std::size_t size = descriptors.size() * sizeof(int);
      packet.msg_control = &control;
      packet.msg_controllen = CMSG_SPACE(size);
      cmsghdr* rights = CMSG_FIRSTHDR(&packet);
      rights->cmsg_len = CMSG_LEN(size);
      rights->cmsg_level = SOL_SOCKET;
      rights->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(rights), descriptors.data(), size);
    }
    const ssize_t sent = sendmsg(socket_, &packet, MSG_NOSIGNAL);
    if (sent < 0) {
      after_failure();
      continue;
    }
    descriptors.clear();
    bytes.remove_prefix(static_cast<std::size_t>(sent));
    if (!bytes.empty() && setup_.while_waiting) setup_.while_waiting();
  }
}

void Channel::after_failure() {
  if (errno != EAGAIN && errno != EINTR) throw ChannelBroken(errno_text());
  if (setup_.while_waiting) setup_.while_waiting();
}

std::size_t Channel::read_some(char* to, std::size_t room) {
  while (true) {
    iovec run{to, room};
    Control control;
    msghdr packet{};
    packet.msg_iov = &run;
    packet.msg_iovlen = 1;
    if (setup_.takes_blocks) {
      packet.msg_control = &control;
      packet.msg_controllen = sizeof control;
    }
    const ssize_t count = recvmsg(socket_, &packet, MSG_CMSG_CLOEXEC);
    if (count == 0) throw ChannelBroken("it was closed");
    if (count < 0) {
      after_failure();
      continue;
    }
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&packet)) {
      descriptors_.resize((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
      std::memcpy(descriptors_.data(), CMSG_DATA(rights), descriptors_.size() * sizeof(int));
    }
    return static_cast<std::size_t>(count);
  }
}

void Channel::read(char* to, std::size_t bytes) {
  while (true) {
    const std::size_t taken = ahead_.copy(to, bytes);
    ahead_.erase(0, taken);
    to += taken;
    bytes -= taken;
    while (bytes >= kReadAhead) {
      const std::size_t count = read_some(to, bytes);
      to += count;
      bytes -= count;
      if (setup_.while_waiting) setup_.while_waiting();
    }
    if (bytes == 0) return;
    std::array<char, kReadAhead> buffer;
    ahead_.assign(buffer.data(), read_some(buffer.data(), buffer.size()));
    if (ahead_.size() < bytes && setup_.while_waiting) setup_.while_waiting();
  }
}

Bytes Channel::mapped(const Item& item) {
  if (item.descriptor >= descriptors_.size())
    throw ChannelBroken("a block did not come with its message");
  const std::string name = std::to_string(item.block);
  std::shared_ptr<char> memory = mappings_.find(name);
  if (memory == nullptr) {
    void* first = mmap(nullptr, item.block_bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                       descriptors_[item.descriptor], 0);
    if (first == MAP_FAILED) throw ChannelBroken(errno_text());
    memory = {static_cast<char*>(first),
              [size = item.block_bytes](char* held) { munmap(held, size); }};
    mappings_.keep(name, memory);
  }
  return {{memory.get() + item.offset, item.bytes}, memory};
}

Pieces Channel::receive() {
  Heading heading{};
  read(reinterpret_cast<char*>(heading.data()), sizeof heading);
  const auto [size, count] = heading;
  if (size > setup_.max_bytes || count > kMaxItems || count > size / sizeof(Item) || count == 0) {
    throw ChannelBroken("a message is too large or malformed");
  }
  const std::shared_ptr<void> memory = acquire_memory(size);
  char* const first = static_cast<char*>(memory.get());
  read(first, size);
  Pieces message;
  message.reserve(count);
  for (std::size_t at = 0; at < count; ++at) {
    Item item;
    std::memcpy(&item, first + at * sizeof item, sizeof item);
    if (item.block == 0 && (item.offset > size || item.bytes > size - item.offset)) {
      throw ChannelBroken("a message is malformed");
    }
    message.push_back(item.block != 0 ? mapped(item)
                                      : Bytes({first + item.offset, item.bytes}, memory));
  }
  for (const int descriptor : std::exchange(descriptors_, {})) close(descriptor);
  return message;
}

}  // namespace inspan
