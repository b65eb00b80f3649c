#pragma once

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>

#include "core/files/files.h"

namespace inspan {

/// A server holds its state folder's for as long as it runs.
class StateLock {
 public:
  explicit StateLock(const std::filesystem::path& state)
      : folder_(state, O_RDONLY | O_DIRECTORY),
        is_held_(flock(folder_.number(), LOCK_EX | LOCK_NB) == 0) {}

  /// False if another has it.
  [[nodiscard]] bool is_held() const { return is_held_; }

 private:
  FileDescriptor folder_;
  bool is_held_;
};

}  // namespace inspan
