#include "core/disk_cache.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/fail.h"
#include "core/files.h"
#include "core/text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

unsigned long checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// An entry is this text, then the value.
std::string heading(std::string_view key, std::string_view value) {
  return fmt::format("inspan-cache-1 {:016x} {:08x}\n{}\n", value.size(), checksum(value), key);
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
  return folder_ / fmt::format("{:08x}-{:x}.entry", checksum(key), key.size());
}

std::optional<std::string> DiskCache::load(std::string_view key) const {
  if (folder_.empty() || !is_own(file_of(key))) return std::nullopt;
  const std::optional<std::string> entry = try_read_file(file_of(key));
  const std::size_t heading_size = heading(key, {}).size();
  if (!entry || entry->size() < heading_size) return std::nullopt;
  std::string value = entry->substr(heading_size);
  if (!entry->starts_with(heading(key, value))) return std::nullopt;
  return value;
}

bool DiskCache::store(std::string_view key, std::string_view value) const {
  if (folder_.empty()) return false;
  std::error_code ignored;
  if (fs::create_directories(folder_, ignored)) {
    fs::permissions(folder_, fs::perms::owner_all, ignored);
  }
  try {
    StagedFile(file_of(key), heading(key, value).append(value), StagedFile::Sync::no).publish();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void DiskCache::erase(std::string_view key) const {
  if (!folder_.empty()) unlink(file_of(key).c_str());
}

}  // namespace inspan
