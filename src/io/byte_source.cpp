#include "io/byte_source.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/fail.h"
#include "core/numbers.h"

namespace inspan {
namespace {

constexpr std::size_t kHeadBytes = 64;
constexpr int kMillisecondsBetweenQuestions = 20;

}  // namespace

// Without O_NONBLOCK, opening a named pipe would wait for its writer beyond all cancelling.
ByteSource::ByteSource(const std::filesystem::path& file, const GiveUp& give_up)
    : file_(std::in_place, file, O_RDONLY | O_NONBLOCK), size_(file_->readable_size()) {
  head_ = read_up_to(kHeadBytes, give_up);
  position_ = 0;
}

ByteSource::ByteSource(std::string_view contents)
    : memory_(contents), size_(contents.size()), head_(contents.substr(0, kHeadBytes)) {}

bool ByteSource::extend_head(const GiveUp& give_up) {
  constexpr std::size_t kLargestAtOnce = 32 * kMebibyte;
  position_ = head_.size();
  const std::size_t rest = size_ ? *size_ - std::min(*size_, position_) : 0;
  const std::string more = read_up_to(size_ ? std::min(rest, std::max(kLargestAtOnce, position_))
                                            : std::max<std::size_t>(position_ / 2, 4096),
                                      give_up);
  head_ += more;
  position_ = 0;
  return !more.empty();
}

std::size_t ByteSource::read(std::span<char> to, const GiveUp& give_up) {
  const std::string_view held = file_ ? std::string_view(head_) : memory_;
  if (!file_ || position_ < held.size()) {
    const std::size_t count = held.copy(to.data(), to.size(), std::min(position_, held.size()));
    position_ += count;
    return count;
  }
  while (!give_up()) {
    pollfd waiting{file_->number(), POLLIN, 0};
    if (poll(&waiting, 1, kMillisecondsBetweenQuestions) <= 0) continue;
    const ssize_t count =
        size_ ? pread(waiting.fd, to.data(), to.size(), static_cast<off_t>(position_))
              : ::read(waiting.fd, to.data(), to.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count < 0) fail(ErrorCode::io_failure, "{}", errno_text());
    position_ += static_cast<std::size_t>(count);
    return static_cast<std::size_t>(count);
  }
  return 0;
}

std::string ByteSource::read_up_to(std::size_t count, const GiveUp& give_up) {
  std::string bytes;
  std::size_t filled = 0;
  for (std::size_t got = 1; got > 0 && filled < count; filled += got) {
    if (filled == bytes.size()) bytes.resize(std::min(count, 2 * filled + kMebibyte));
    got = read(std::span(bytes).subspan(filled), give_up);
  }
  bytes.resize(filled);
  return bytes;
}

}  // namespace inspan
