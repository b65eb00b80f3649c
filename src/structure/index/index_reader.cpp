#include "structure/index/index_reader.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/fail.h"
#include "core/hash.h"
#include "core/text.h"
#include "structure/index/terms.h"

namespace inspan {
namespace {

using namespace index_format;

template <class Record>
std::span<const Record> records_at(std::string_view bytes, std::size_t offset, std::size_t count) {
  return {reinterpret_cast<const Record*>(bytes.data() + offset), count};
}

/// Version 1 has no checksum for them, but they are sorted, and say how many they are.
bool has_consistent_postings(const IndexReader::Segment& segment, Range terms) {
  for (std::size_t term = terms.begin; term < terms.end; ++term) {
    std::span<const Posting> rest = segment.postings.first(segment.terms[term + 1].first_posting)
                                        .subspan(segment.terms[term].first_posting);
    if (!std::ranges::is_sorted(rest)) return false;
    std::size_t entries = 0;
    for (; !rest.empty(); ++entries) {
      const std::size_t entry = rest[0] >> 21U;
      const auto count = static_cast<std::size_t>(
          std::ranges::find_if(rest, [&](Posting one) { return one >> 21U != entry; }) -
          rest.begin());
      const auto fits = [&](Posting one) {
        return (one & kMaxRepeats) == std::min<std::size_t>(count, kMaxRepeats) &&
               (one >> 10U & 2047U) * kResiduesInPlace <= segment.entries[entry].residues;
      };
      if (entry >= segment.entries.size() || !std::ranges::all_of(rest.first(count), fits))
        return false;
      rest = rest.subspan(count);
    }
    if (entries != segment.terms[term].entries) return false;
  }
  return true;
}

bool has_right_checksums(const IndexReader::Segment& segment, Range terms) {
  constexpr std::size_t kBlockBytes = kPostingsInBlock * sizeof(Posting);
  const std::string_view bytes = as_text(std::as_bytes(segment.postings));
  for (std::size_t block = segment.terms[terms.begin].first_posting / kPostingsInBlock;
       block < ceil_div(segment.terms[terms.end].first_posting, kPostingsInBlock); ++block) {
    if (checksum_of(bytes.substr(block * kBlockBytes, kBlockBytes)) !=
        segment.block_checksums[block])
      return false;
  }
  return true;
}

}  // namespace

IndexReader::IndexReader(std::string_view bytes, std::shared_ptr<const void> owner,
                         std::string name, std::optional<std::uint64_t> committed)
    : owner_(std::move(owner)), name_(std::move(name)) {
  if (!bytes.starts_with(kMagic)) {
    fail(ErrorCode::unsupported_format, "{} is not an index; the operation index makes one", name_);
  }
  if (bytes.size() < sizeof(Header)) fail_damaged("it is cut short");
  const Header header = records_at<Header>(bytes, 0, 1)[0];
  version_ = header.version;
  if (version_ < 1 || version_ > kVersion) {
    fail(ErrorCode::unsupported_format,
         "{} has the format version {}, and this inspan reads up to {}", name_, header.version,
         kVersion);
  }
  const std::size_t end = committed.value_or(header.committed);
  if (end > bytes.size() || end < sizeof(Header)) fail_damaged("it is cut short");
  for (bytes_ = sizeof(Header); bytes_ < end;)
    bytes_ += add_segment(bytes.substr(bytes_, end - bytes_));
}

IndexReader::IndexReader(std::vector<std::shared_ptr<const IndexReader>> shards, std::string name)
    : name_(std::move(name)) {
  for (const std::shared_ptr<const IndexReader>& shard : shards) {
    for (const Segment& segment : shard->segments_)
      segments_.emplace_back(segment).first_entry += entries_;
    pages_.insert(pages_.end(), shard->pages_.begin(), shard->pages_.end());
    entries_ += shard->entries_;
    bytes_ += shard->bytes_;
  }
  owner_ = std::make_shared<decltype(shards)>(std::move(shards));
}

void IndexReader::watch_in(Job& job) const {
  for (const MappedFilePtr& file : pages_) job.watch(file);
}

std::shared_ptr<const IndexReader> IndexReader::of_file(const FileDescriptor& file,
                                                        const std::filesystem::path& path) {
  // The header is read before the size: a writer may commit at any time, but never takes any back.
  Header header;
  const bool has_header = pread(file.number(), &header, sizeof header, 0) == sizeof header;
  const std::size_t size = file.readable_size().value_or(0);
  // What lies beyond may be cut off by a writer that gives up.
  auto pages = std::make_shared<const MappedFile>(
      file,
      has_header ? std::min<std::size_t>(size, std::max(header.committed, sizeof header)) : size,
      path);
  auto reader =
      std::make_shared<IndexReader>(pages->bytes(), pages, quote(path.native()),
                                    has_header ? std::optional(header.committed) : std::nullopt);
  reader->pages_ = {std::move(pages)};
  return reader;
}

void IndexReader::fail_damaged(std::string_view cause) const {
  fail(ErrorCode::bad_input, "{} is damaged: {}; make it again, with replace", name_, cause);
}

std::size_t IndexReader::add_segment(std::string_view rest) {
  if (rest.size() < sizeof(SegmentHeader)) fail_damaged("a segment is cut short");
  const SegmentHeader& header = records_at<SegmentHeader>(rest, 0, 1)[0];
  const Offsets offsets(header, version_);
  if (offsets.end > rest.size()) fail_damaged("a segment is cut short");
  if (checksum_of(rest.substr(4, offsets.postings - 4)) != header.checksum)
    fail_damaged("a checksum is wrong");
  Segment segment{entries_,
                  records_at<Entry>(rest, offsets.entries, header.entries),
                  records_at<Term>(rest, offsets.terms, header.terms + std::size_t{1}),
                  rest.substr(offsets.text, header.text_bytes),
                  records_at<Posting>(rest, offsets.postings, header.postings),
                  rest.substr(offsets.points, header.residues * std::size_t{12}),
                  rest.substr(offsets.letters, header.residues),
                  rest.substr(0, offsets.end)};
  if (version_ >= 2) {
    const auto checksums = records_at<std::uint32_t>(
        rest, offsets.checksums, 1 + ceil_div(header.postings, kPostingsInBlock));
    segment.block_checksums = checksums.subspan(1);
    segment.origins = records_at<Origin>(rest, offsets.origins, header.entries);
    if (checksum_of(as_text(std::as_bytes(segment.origins))) != checksums[0])
      fail_damaged("a checksum is wrong");
  }
  const auto fits = [&](const Entry& entry) {
    const auto [name, chain, file] = entry.text_bytes;
    return entry.residues >= kShortestChain && entry.residues <= kLongestChain &&
           std::size_t{entry.first_residue} + entry.residues <= header.residues &&
           std::size_t{entry.first_byte} + name + chain + file <= header.text_bytes;
  };
  if (header.entries == 0 || header.entries > kMaxEntries ||
      !std::ranges::all_of(segment.entries, fits) ||
      !std::ranges::is_sorted(segment.terms, {}, &Term::term) ||
      !std::ranges::is_sorted(segment.terms, {}, &Term::first_posting) ||
      segment.terms.back().first_posting != header.postings) {
    fail_damaged("a segment contradicts itself");
  }
  segments_.push_back(segment);

  entries_ += header.entries;
  return offsets.end;
}

void IndexReader::require_sound_postings(const Segment& segment, Range terms) const {
  if (segment.origins.empty() ? !has_consistent_postings(segment, terms)
                              : !has_right_checksums(segment, terms))
    fail_damaged("its lists of terms have changed");
}

const IndexReader::Segment& IndexReader::segment_of(std::size_t entry) const {
  return std::ranges::upper_bound(segments_, entry, {}, &Segment::first_entry)[-1];
}

IndexReader::Label IndexReader::label(std::size_t entry) const {
  const Segment& segment = segment_of(entry);
  const Entry& stored = segment.entries[entry - segment.first_entry];
  const std::string_view text = segment.text.substr(stored.first_byte);
  const auto [name, chain, file] = stored.text_bytes;
  return {text.substr(0, name),
          text.substr(name, chain),
          text.substr(name + chain, file),
          stored.checksum,
          stored.residues,
          segment.origins.empty() ? 0 : segment.origins[entry - segment.first_entry]};
}

bool IndexReader::has_siblings(std::size_t entry) const {
  const Label own = label(entry);
  const auto is_sibling = [&](std::size_t other) {
    return other < entries_ && label(other).file == own.file && label(other).chain != own.chain;
  };
  return is_sibling(entry - 1) || is_sibling(entry + 1);
}

Chain IndexReader::chain(std::size_t entry) const {
  const Segment& segment = segment_of(entry);
  const Entry& stored = segment.entries[entry - segment.first_entry];
  const std::string_view points = segment.points.substr(stored.first_residue * std::size_t{12},
                                                        stored.residues * std::size_t{12});
  const std::string_view letters = segment.letters.substr(stored.first_residue, stored.residues);
  const std::span<const float> numbers = records_at<float>(points, 0, points.size() / 4);
  if (checksum_of(letters, checksum_of(points)) != stored.checksum ||
      count_kept(letters) < kShortestChain || !std::ranges::all_of(numbers, [](float number) {
        return std::abs(number) <= kLargestCoordinate;
      })) {
    fail_damaged(fmt::format("the chain of {} has changed", quote(label(entry).name)));
  }
  Chain chain{std::string(label(entry).chain), std::string(letters), {}};
  chain.points.reserve(letters.size());
  for (std::size_t at = 0; at < letters.size(); ++at)
    chain.points.push_back(point_at(numbers.data(), at));
  return chain;
}

std::size_t StructureIndex::entries() const {
  return reader_->entries();
}

}  // namespace inspan
