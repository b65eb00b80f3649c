#include "service/store/reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/files/files.h"

namespace inspan {
namespace {

constexpr off_t kReserveBytes = 1 << 20;
constexpr off_t kReserveStep = 64 << 10;  // Of the order of one statement's pages.

}  // namespace

void fill_reserve(const std::filesystem::path& state) {
  const FileDescriptor file(state / "reserve", O_WRONLY | O_CREAT);
  off_t size = lseek(file.number(), 0, SEEK_END);
  if (size == 0) fchmod(file.number(), S_IRUSR | S_IWUSR);
  while (size >= 0 && size < kReserveBytes &&
         posix_fallocate(file.number(), size, kReserveStep) == 0)
    size += kReserveStep;
}

bool spend_reserve(const std::filesystem::path& state) {
  const FileDescriptor file(state / "reserve", O_WRONLY);
  const off_t size = lseek(file.number(), 0, SEEK_END);
  return size > 0 && ftruncate(file.number(), std::max<off_t>(size - kReserveStep, 0)) == 0;
}

}  // namespace inspan
