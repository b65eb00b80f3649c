#include "core/files/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/files/staging.h"
#include "core/hash.h"
#include "core/text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

/// An entry is this text, then the value.
std::string heading(std::string_view key, std::string_view value) {
  return fmt::format("inspan-cache-1 {:016x} {:08x}\n{}\n", value.size(), checksum_of(value), key);
}

/// Entries hold native code, so only the user's own count.
bool is_own(const fs::path& file) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0 && status.st_uid == geteuid();
}

}  // namespace

DiskCache DiskCache::of_user() {
  if (const auto folder = environment("INSPAN_CACHE_DIR")) return DiskCache(*folder);
  if (const auto base = environment("XDG_CACHE_HOME")) return DiskCache(fs::path(*base) / "inspan");
  if (const auto home = environment("HOME")) return DiskCache(fs::path(*home) / ".cache/inspan");
  return DiskCache({});
}

fs::path DiskCache::file_of(std::string_view key) const {
  return folder_ / fmt::format("{:08x}-{:x}.entry", checksum_of(key), key.size());
}

std::optional<std::string> DiskCache::load(std::string_view key) const {
  if (folder_.empty() || !is_own(file_of(key))) return std::nullopt;
  const std::optional<std::string> entry = try_read_file(file_of(key));
  const std::size_t heading_size = heading(key, {}).size();
  if (!entry || entry->size() < heading_size) return std::nullopt;
  std::string value = entry->substr(heading_size);
  if (!entry->starts_with(heading(key, value))) return std::nullopt;
  utimensat(AT_FDCWD, file_of(key).c_str(), nullptr, 0);  // Times of access are often not kept.
  return value;
}

bool DiskCache::store(std::string_view key, std::string_view value) const {
  if (folder_.empty()) return false;
  std::error_code ignored;
  if (fs::create_directories(folder_, ignored)) {
    fs::permissions(folder_, fs::perms::owner_all, ignored);
  }
  const bool is_new = !fs::exists(file_of(key), ignored);
  try {
    StagedFile(file_of(key), heading(key, value).append(value), StagedFile::Sync::no).publish();
  } catch (const Error&) {
    return false;
  }
  if (is_new) prune();
  return true;
}

void DiskCache::prune() const {
  std::vector<std::tuple<fs::file_time_type, std::size_t, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder_, error), end; !error && at != end; at.increment(error)) {
    std::error_code gone;  // Another process may be pruning too.
    const std::size_t bytes = at->path().extension() == ".entry" ? at->file_size(gone) : 0;
    if (bytes > 0 && !gone) entries.emplace_back(at->last_write_time(gone), bytes, at->path());
  }
  std::ranges::sort(entries, std::greater());
  std::size_t total = 0;
  for (const auto& [used, bytes, file] : entries) {
    total += bytes;
    if (total > max_bytes_) unlink(file.c_str());
  }
}

void DiskCache::erase(std::string_view key) const {
  if (!folder_.empty()) unlink(file_of(key).c_str());
}

}  // namespace inspan
