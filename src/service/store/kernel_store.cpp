#include "service/store/kernel_store.h"

#include "core/fail.h"
#include "core/text.h"
#include "service/worker_request.h"

namespace inspan {

void KernelStore::load() {
  const std::scoped_lock lock(mutex_);
  for (const Database::Row& row :
       database_.run("SELECT client, name, version, definition FROM kernels")) {
    kernels_[{row.text(0), row.text(1), row.whole(2)}] =
        std::make_shared<const UserKernel>(kernel_from_json(row.text(3)));
  }
}

KernelStore::KernelPtr KernelStore::find(const std::string& client, std::string_view name) const {
  const std::size_t at = name.find('@');
  const std::string bare(name.substr(0, at));
  const bool is_exact = at != std::string_view::npos;
  const std::int64_t version =
      is_exact ? parse_number<std::int64_t>(name.substr(at + 1)).value_or(0) : INT64_MAX;
  const std::scoped_lock lock(mutex_);
  const auto after = kernels_.upper_bound({client, bare, version});
  if (after == kernels_.begin()) return nullptr;
  const auto& [key, kernel] = *std::prev(after);
  return key == Key(client, bare, is_exact ? version : std::get<2>(key)) ? kernel : nullptr;
}

std::vector<KernelStore::KernelPtr> KernelStore::list(const std::string& client) const {
  const std::scoped_lock lock(mutex_);
  std::vector<KernelPtr> own;
  for (auto next = kernels_.lower_bound({client, "", 0});
       next != kernels_.end() && std::get<0>(next->first) == client; ++next) {
    own.push_back(next->second);
  }
  return own;
}

std::pair<KernelStore::KernelPtr, bool> KernelStore::add(const std::string& client,
                                                         KernelDefinition definition) {
  const std::scoped_lock writing(writing_);
  const bool is_exact = definition.version != 0;
  const KernelPtr existing =
      find(client,
           is_exact ? fmt::format("{}@{}", definition.name, definition.version) : definition.name);
  if (existing != nullptr) {
    definition.version = existing->definition().version;
    if (kernel_json(definition) == kernel_json(existing->definition())) return {existing, false};
    if (is_exact) {
      fail(ErrorCode::conflict, "version {} of {} exists, with another definition",
           definition.version, definition.name);
    }
  }
  if (!is_exact) ++definition.version;
  if (list(client).size() >= kMaxForClient)
    fail(ErrorCode::too_large, "you may keep {} kernels; delete some", kMaxForClient);
  // What is stored must be read again at each start, so it is read back now.
  const std::string json = kernel_json(definition);
  const auto kernel = std::make_shared<const UserKernel>(kernel_from_json(json));
  database_.run("INSERT INTO kernels VALUES (?, ?, ?, ?)",
                {client, definition.name, definition.version, json});
  const std::scoped_lock lock(mutex_);
  return {kernels_[{client, definition.name, definition.version}] = kernel, true};
}

void KernelStore::remove(const std::string& client, std::string_view name) {
  const std::scoped_lock writing(writing_);
  const KernelPtr found = find(client, name);
  if (found == nullptr) fail(ErrorCode::not_found, "there is no kernel {}", quote(name));
  const KernelDefinition& last = found->definition();
  const std::int64_t first = name == last.name ? 0 : last.version;
  database_.run("DELETE FROM kernels WHERE client = ? AND name = ? AND version BETWEEN ? AND ?",
                {client, last.name, first, last.version});
  const std::scoped_lock lock(mutex_);
  kernels_.erase(kernels_.lower_bound({client, last.name, first}),
                 kernels_.upper_bound({client, last.name, last.version}));
}

}  // namespace inspan
