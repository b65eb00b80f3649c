#include "service/store/array_store.h"

#include "core/fail.h"
#include "core/system/cpu.h"
#include "core/text.h"
#include "remote/answer.h"

namespace inspan {

std::size_t ArrayStore::bytes_of(const Entries& entries) {
  std::size_t bytes = 0;
  for (const auto& [id, entry] : entries)
    bytes += entry.part.npy_header.size() + entry.part.content.view.size();
  return bytes;
}

void ArrayStore::add(const std::string& client, const Form& parts, double seconds) {
  if (parts.empty()) return;
  Entries added;
  for (const FormPart& part : parts) added[part.name] = {part, seconds, steady_seconds() + seconds};
  if (bytes() + bytes_of(added) > physical_memory_bytes() / 2) {
    fail(ErrorCode::busy, "the server's memory for arrays is full");
  }
  const std::scoped_lock lock(mutex_);
  Entries& entries = by_client_[client];
  if (entries.size() + added.size() > kMaxForClient ||
      bytes_of(entries) + bytes_of(added) > settings_.array_bytes) {
    fail(ErrorCode::too_large, "you may keep {} arrays of {} MiB in all; delete some",
         kMaxForClient, settings_.array_bytes / kMebibyte);
  }
  entries.merge(added);
}

ArrayStore::Entries::iterator ArrayStore::find(const std::string& client, const std::string& id) {
  Entries& entries = by_client_[client];
  const auto found = entries.find(id);
  if (found == entries.end() || found->second.expires <= steady_seconds()) {
    fail(ErrorCode::not_found, "there is no array {}; it may have expired", quote(id));
  }
  return found;
}

FormPart ArrayStore::use(const std::string& client, const std::string& id) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = find(client, id)->second;
  entry.expires = steady_seconds() + entry.seconds;
  return entry.part;
}

void ArrayStore::remove(const std::string& client, const std::string& id) {
  Entries::node_type removed;  // Its memory goes after the lock.
  const std::scoped_lock lock(mutex_);
  removed = by_client_[client].extract(find(client, id));
}

void ArrayStore::resolve(const std::string& client, Form& form) {
  constexpr std::size_t kLongestId = 200;
  for (FormPart& part : form) {
    if (part.file_name || !part.content.view.starts_with(kHandlePrefix)) continue;
    FormPart kept =
        use(client, std::string(trim(part.content.view.substr(kHandlePrefix.size(), kLongestId))));
    kept.name = std::move(part.name);
    part = std::move(kept);
  }
}

std::string ArrayStore::list_json(const std::string& client) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> described;
  if (const auto own = by_client_.find(client); own != by_client_.end()) {
    for (const auto& [id, entry] : own->second) {
      const double left = entry.expires - steady_seconds();
      if (left <= 0) continue;
      std::string& json = described.emplace_back(handle_json(id, entry.part));
      json.insert(json.size() - 1, fmt::format(R"(,"expires_in":{:.3f})", left));
    }
  }
  return fmt::format(R"({{"arrays":[{}]}})", join(described, ","));
}

std::size_t ArrayStore::bytes() const {
  const std::scoped_lock lock(mutex_);
  std::size_t bytes = 0;
  for (const auto& [client, entries] : by_client_) bytes += bytes_of(entries);
  return bytes;
}

void ArrayStore::sweep() {
  Form expired;  // Their memory goes after the lock.
  const std::scoped_lock lock(mutex_);
  const double now = steady_seconds();
  for (auto& [client, entries] : by_client_) {
    std::erase_if(entries, [&](const auto& entry) {
      return entry.second.expires <= now && (expired.push_back(entry.second.part), true);
    });
  }
}

}  // namespace inspan
