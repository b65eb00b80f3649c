#include "service/store/array_store.h"

#include "core/fail.h"
#include "core/text.h"
#include "remote/answer.h"

namespace inspan {

std::size_t ArrayStore::bytes_of(const Entries& entries) {
  std::size_t bytes = 0;
  for (const auto& [id, entry] : entries)
    bytes += entry.part.npy_header.size() + entry.part.content.view.size();
  return bytes;
}

/// Needs the lock.
void ArrayStore::require_within_limits(const std::string& client, std::size_t count,
                                       std::size_t bytes) {
  const Entries& entries = by_client_[client];
  if (entries.size() + count <= kMaxForClient && bytes_of(entries) + bytes <= settings_.array_bytes)
    return;
  fail(ErrorCode::too_large, "you may keep {} arrays of {} MiB in all; delete some", kMaxForClient,
       settings_.array_bytes / kMebibyte);
}

void ArrayStore::require_room(const std::string& client, std::size_t bytes) {
  MemoryBudget::Hold(budget_, client, MemoryBudget::Use::kept).ask_for(bytes);
  const std::scoped_lock lock(mutex_);
  require_within_limits(client, 1, bytes);
}

void ArrayStore::add(const std::string& client, const Form& parts, double seconds) {
  // A call or a download may go on using what has been deleted, so the hold goes with the bytes.
  struct Counted {
    Counted(std::shared_ptr<const void> bytes, MemoryBudget& budget, const std::string& client)
        : owner(std::move(bytes)), hold(budget, client, MemoryBudget::Use::kept) {}
    std::shared_ptr<const void> owner;
    MemoryBudget::Hold hold;
  };
  if (parts.empty()) return;
  Entries added;
  for (FormPart part : parts) {
    const auto counted = std::make_shared<Counted>(part.content.owner, budget_, client);
    counted->hold.ask_for(size_of(part.pieces()));
    part.content.owner = counted;
    added[part.name] = {part, seconds, steady_seconds() + seconds};
  }
  const std::scoped_lock lock(mutex_);
  require_within_limits(client, added.size(), bytes_of(added));
  by_client_[client].merge(added);
}

void ArrayStore::remove_all_of(const std::string& client) {
  decltype(by_client_)::node_type removed;  // Its memory goes after the lock.
  const std::scoped_lock lock(mutex_);
  removed = by_client_.extract(client);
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
