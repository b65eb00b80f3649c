#include "structure/index/segment.h"

#include <algorithm>
#include <cstring>

#include "core/hash.h"
#include "core/text.h"
#include "structure/index/index_format.h"

namespace inspan {
namespace {

using namespace index_format;

std::uint32_t narrow(std::size_t count) {
  return static_cast<std::uint32_t>(count);
}

template <class Records>
std::string_view bytes_of(const Records& records) {
  return as_text(std::as_bytes(std::span(records)));
}

/// Calls `take` with each run of one term in an entry.
template <class Take>
void for_each_run(std::span<const NewEntry> entries, const Take& take) {
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    for (std::span<const Occurrence> rest = entries[entry].terms; !rest.empty();) {
      std::size_t count = 1;
      while (count < rest.size() && rest[count].term == rest[0].term) ++count;
      take(narrow(entry), rest.first(count));
      rest = rest.subspan(count);
    }
  }
}

std::pair<std::vector<Term>, std::vector<Posting>> invert(std::span<const NewEntry> entries) {
  std::vector<Term> terms(kTermCount + 1);
  std::vector<std::uint32_t> next(kTermCount + 1);
  for_each_run(entries, [&](std::uint32_t /*entry*/, std::span<const Occurrence> run) {
    ++terms[run[0].term].entries;
    next[run[0].term] += narrow(run.size());
  });
  std::uint32_t total = 0;
  for (std::uint32_t term = 0; term <= kTermCount; ++term) {
    terms[term].term = term;
    terms[term].first_posting = total;
    total += std::exchange(next[term], total);
  }
  std::vector<Posting> postings(total);
  for_each_run(entries, [&](std::uint32_t entry, std::span<const Occurrence> run) {
    for (const auto [term, place] : run) {
      postings[next[term]++] =
          entry << 21U | place << 10U | std::min(narrow(run.size()), kMaxRepeats);
    }
  });
  std::erase_if(terms,
                [](const Term& term) { return term.entries == 0 && term.term != kTermCount; });
  return {std::move(terms), std::move(postings)};
}

}  // namespace

NewEntry::NewEntry(const Chain& chain, std::string own_name, std::string own_file,
                   Origin own_origin)
    : name(std::move(own_name)),
      chain_name(chain.name),
      file(std::move(own_file)),
      origin(own_origin),
      letters(chain.sequence),
      terms(terms_of(chain.kept_points())) {
  points = bytes_of(flattened(chain.points));
  checksum = checksum_of(letters, checksum_of(points));
}

NewEntry::NewEntry(const IndexReader& index, std::size_t entry)
    : NewEntry(index.chain(entry), std::string(index.label(entry).name),
               std::string(index.label(entry).file), index.label(entry).origin) {}

bool is_full_segment(std::size_t entries, std::size_t residues) {
  return entries == kMaxEntries || residues > 1'000'000;
}

std::string encode_segment(std::span<const NewEntry> entries) {
  std::vector<Entry> stored;
  std::string text;
  std::string points;
  std::string letters;
  std::vector<Origin> origins;
  for (const NewEntry& entry : entries) {
    stored.push_back(
        {narrow(letters.size()),
         narrow(entry.letters.size()),
         entry.checksum,
         narrow(text.size()),
         {narrow(entry.name.size()), narrow(entry.chain_name.size()), narrow(entry.file.size())}});
    text.append(entry.name).append(entry.chain_name).append(entry.file);
    points += entry.points;
    letters += entry.letters;
    origins.push_back(entry.origin);
  }
  const auto [terms, postings] = invert(entries);
  const std::array header = {SegmentHeader{0, narrow(stored.size()), narrow(terms.size() - 1),
                                           narrow(text.size()), narrow(postings.size()),
                                           narrow(letters.size())}};
  std::vector<std::uint32_t> checksums = {checksum_of(bytes_of(origins))};
  constexpr std::size_t kBlockBytes = kPostingsInBlock * sizeof(Posting);
  for (std::size_t at = 0; at < bytes_of(postings).size(); at += kBlockBytes)
    checksums.push_back(checksum_of(bytes_of(postings).substr(at, kBlockBytes)));
  const Offsets offsets(header[0], kVersion);
  std::string bytes;
  bytes.reserve(offsets.end);
  for (const std::string_view part :
       {bytes_of(header), bytes_of(stored), bytes_of(terms), bytes_of(text), bytes_of(postings),
        bytes_of(points), bytes_of(letters), bytes_of(origins), bytes_of(checksums)}) {
    bytes += part;
    bytes.resize(round_up(bytes.size(), 8));
  }
  const std::uint32_t checksum =
      checksum_of(std::string_view(bytes).substr(4, offsets.postings - 4));
  std::memcpy(bytes.data(), &checksum, sizeof checksum);
  return bytes;
}

std::string encode_header(std::size_t committed) {
  std::array header = {Header{.committed = committed}};
  std::ranges::copy(kMagic, header[0].magic.begin());
  return std::string(bytes_of(header));
}

}  // namespace inspan
