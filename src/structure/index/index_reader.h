#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/files/files.h"
#include "core/files/mapped_file.h"
#include "inspan/search.h"
#include "structure/chains.h"
#include "structure/index/index_format.h"

namespace inspan {

class IndexReader {
 public:
  struct Segment {
    std::size_t first_entry = 0;  ///< Of the whole index.
    std::span<const index_format::Entry> entries;
    std::span<const index_format::Term> terms;  ///< With the one that marks the end.
    std::string_view text;
    std::span<const index_format::Posting> postings;  ///< See require_sound_postings.
    std::string_view points;
    std::string_view letters;
    std::string_view bytes;  ///< All of it.
    // From version 2 on.
    std::span<const std::uint32_t> block_checksums{};
    std::span<const index_format::Origin> origins{};
  };

  struct Label {
    std::string_view name;
    std::string_view chain;
    std::string_view file;
    std::uint32_t checksum = 0;
    std::size_t residues = 0;
    index_format::Origin origin = 0;
  };

  /// The owner keeps the bytes, which are aligned to 8. `committed` stands for the header's own
  /// number. Errors begin with the name.
  IndexReader(std::string_view bytes, std::shared_ptr<const void> owner, std::string name,
              std::optional<std::uint64_t> committed = {});
  /// Their entries in a row. It has no version.
  IndexReader(std::vector<std::shared_ptr<const IndexReader>> shards, std::string name);
  /// A regular file, as far as it is committed.
  static std::shared_ptr<const IndexReader> of_file(const FileDescriptor& file,
                                                    const std::filesystem::path& path);

  /// The job then fails if a mapped file is cut short.
  void watch_in(Job& job) const;
  [[nodiscard]] std::uint32_t version() const { return version_; }
  /// Those of these terms, by their places. They are most of the file, so their reader checks them.
  void require_sound_postings(const Segment& segment, Range terms) const;

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t entries() const { return entries_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  [[nodiscard]] Label label(std::size_t entry) const;
  /// Whether its file gave other chains too.
  [[nodiscard]] bool has_siblings(std::size_t entry) const;
  /// Throws if it is damaged.
  [[nodiscard]] Chain chain(std::size_t entry) const;

 private:
  [[noreturn]] void fail_damaged(std::string_view cause) const;
  std::size_t add_segment(std::string_view rest);
  [[nodiscard]] const Segment& segment_of(std::size_t entry) const;

  std::shared_ptr<const void> owner_;
  std::vector<MappedFilePtr> pages_;
  std::string name_;
  std::uint32_t version_ = 0;

  std::size_t bytes_ = 0;
  std::size_t entries_ = 0;
  std::vector<Segment> segments_;
};

}  // namespace inspan
