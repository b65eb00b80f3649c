#include "ops/index/index_builder.h"

#include <algorithm>

#include "core/hash.h"

namespace inspan {

IndexBuilder::IndexBuilder(const IndexParameters& parameters, Job& job)
    : parameters_(parameters), job_(job) {
  if (!parameters.out) return;
  existing_ = writer_.emplace(*parameters.out, parameters.replace, job).existing();
  std::error_code ignored;
  folder_ = std::filesystem::weakly_canonical(std::filesystem::absolute(*parameters.out, ignored),
                                              ignored)
                .parent_path();
  for (std::size_t at = 0; existing_ != nullptr && at < existing_->entries(); ++at) {
    const IndexReader::Label label = existing_->label(at);
    known_[{label.checksum, label.name, label.chain}] = {at, false};
    ++result.entries;
  }
}

index_format::Origin IndexBuilder::origin_of(const StructureSource& source) const {
  if (!source.is_file || folder_.empty()) return 0;
  std::error_code ignored;
  const std::filesystem::path file = std::filesystem::absolute(source.file_name, ignored);
  const std::filesystem::path place =
      std::filesystem::canonical(file.parent_path(), ignored) / file.filename();
  // A pipe's name says nothing of what comes through it.
  if (!std::filesystem::is_regular_file(file, ignored)) return 0;
  return std::stoull(sha256({place.lexically_relative(folder_).native()}).substr(0, 16), nullptr,
                     16);
}

void IndexBuilder::add(NewEntry entry, bool is_from_file) {
  if (existing_ != nullptr && is_from_file) files_read_.emplace(entry.file, entry.origin);
  if (const auto same = known_.find({entry.checksum, entry.name, entry.chain_name});
      same != known_.end()) {
    const IndexReader::Label old = existing_->label(same->second.entry);
    std::error_code ignored;
    // The entry follows a file that has moved, or a later change would not find it.
    const bool has_moved = entry.origin != 0 && entry.origin != old.origin && old.origin != 0 &&
                           !std::filesystem::exists(old.file, ignored);
    same->second.is_given = true;
    if (!has_moved || !moved_.insert(same->second.entry).second) return;
  }
  residues_ += entry.letters.size();
  waiting_.push_back(std::move(entry));
  ++result.added;
  ++result.entries;
  if (is_full_segment(waiting_.size(), residues_)) flush();
}

void IndexBuilder::flush() {
  if (waiting_.empty()) return;
  const ProfileScope scope(job_.profiler(), "write");
  const std::string segment = encode_segment(waiting_);
  if (writer_) writer_->add(segment);
  if (!writer_) segments_ += segment;
  waiting_.clear();
  residues_ = 0;
}

std::set<std::size_t> IndexBuilder::outdated() const {
  if (files_read_.empty()) return {};
  std::error_code ignored;
  const std::filesystem::path here = std::filesystem::current_path(ignored);
  const auto in_full = [&](std::string_view file) {
    return (here / file).lexically_normal().native();
  };
  std::set<index_format::Origin> origins;
  std::map<std::string, index_format::Origin> paths;
  for (const auto& [file, origin] : files_read_) {
    if (origin != 0) origins.insert(origin);
    paths[in_full(file)] = origin;
  }
  std::set<std::size_t> entries = moved_;
  for (std::size_t at = 0; at < existing_->entries(); ++at) {
    const IndexReader::Label label = existing_->label(at);
    if (known_.at({label.checksum, label.name, label.chain}).is_given) continue;
    const auto named = paths.find(in_full(label.file));
    const bool has_same_name = named != paths.end() && (label.origin == 0 || named->second == 0 ||
                                                        label.file.starts_with('/'));
    if (has_same_name || origins.contains(label.origin)) entries.insert(at);
  }
  return entries;
}

void IndexBuilder::finish() {
  flush();
  if (!writer_) {
    result.index = encode_header(sizeof(index_format::Header) + segments_.size()) + segments_;
    return;
  }
  const std::set<std::size_t> dropped = outdated();
  result.removed = std::ssize(dropped);
  result.entries -= result.removed;
  const std::shared_ptr<const IndexReader> unpublished = writer_->commit(dropped);
  if (unpublished == nullptr) return;
  IndexBuilder second(parameters_, job_);
  for (std::size_t at = 0; at < unpublished->entries(); ++at) {
    job_.checkpoint();
    second.add({*unpublished, at}, unpublished->label(at).origin != 0);
  }
  second.finish();
  second.result.skipped = std::move(result.skipped);
  result = std::move(second.result);
}

}  // namespace inspan
