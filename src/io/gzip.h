#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/job.h"

namespace inspan {

inline bool is_gzip(std::string_view bytes) {
  return bytes.starts_with("\x1F\x8B");
}

/// Every member, as gunzip gives them; or a zlib stream. Errors give the cause but not the name.
std::string gunzip(std::string_view bytes, std::size_t max_bytes, Job& job);
/// The same, a piece at a time.
void gunzip(std::string_view bytes, std::size_t max_bytes, Job& job,
            const std::function<void(std::string_view)>& take);

}  // namespace inspan
