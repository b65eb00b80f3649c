#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "core/numbers.h"

// An index is a Header and then segments, little-endian. Only the bytes up to Header::committed
// count: a writer appends segments, waits for the disk, and then changes that one number.
//
// A segment has these parts, each padded to 8 bytes: its SegmentHeader; the entries; the terms in
// rising order, and one more that marks the end; the entries' text; the postings; x, y and z of
// each residue in float32; a letter for each residue; and, from version 2 on, an Origin for each
// entry, a CRC-32 of those, and one of each block of postings.
//
// A residue whose letter is in lower case is left out: the terms and places are those of the rest.

namespace inspan::index_format {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "inspan index";
constexpr std::uint32_t kVersion = 2;
constexpr std::size_t kMaxEntries = 2048;  // In a segment.

struct Header {
  std::array<char, 12> magic{};
  std::uint32_t version = kVersion;
  std::uint64_t committed = sizeof(Header);
};

struct SegmentHeader {
  std::uint32_t checksum = 0;  ///< CRC-32 of what follows, up to the postings.
  std::uint32_t entries = 0;
  std::uint32_t terms = 0;
  std::uint32_t text_bytes = 0;
  std::uint32_t postings = 0;
  std::uint32_t residues = 0;
};

struct Entry {
  std::uint32_t first_residue = 0;
  std::uint32_t residues = 0;
  std::uint32_t checksum = 0;  ///< CRC-32 of its coordinates and then its letters.
  std::uint32_t first_byte = 0;
  std::array<std::uint32_t, 3> text_bytes{};  ///< Of its name, chain and file, which lie in a row.
};

struct Term {
  std::uint32_t term = 0;
  std::uint32_t first_posting = 0;
  std::uint32_t entries = 0;  ///< That have it.
};

/// From the top: 11 bits of the entry, 11 of the place, 10 of how often the entry has the term.
using Posting = std::uint32_t;
constexpr std::uint32_t kMaxRepeats = 1023;

/// Small, so that a search checks little more than the lists that it reads.
constexpr std::size_t kPostingsInBlock = 256;

/// Tells the files apart that were given under one name from different working folders: a hash of
/// the path from the index's folder, or 0 if that is not known.
using Origin = std::uint64_t;

/// Where a segment's parts begin, from its own start.
struct Offsets {
  Offsets(const SegmentHeader& header, std::uint32_t version)
      : terms(entries + round_up(header.entries * sizeof(Entry), 8)),
        text(terms + round_up((header.terms + std::size_t{1}) * sizeof(Term), 8)),
        postings(text + round_up(header.text_bytes, 8)),
        points(postings + round_up(header.postings * sizeof(Posting), 8)),
        letters(points + round_up(header.residues * std::size_t{12}, 8)),
        origins(letters + round_up(header.residues, 8)),
        checksums(origins + header.entries * sizeof(Origin)),
        end(version < 2
                ? origins
                : checksums + round_up(4 * (1 + ceil_div(header.postings, kPostingsInBlock)), 8)) {}

  std::size_t entries = sizeof(SegmentHeader);
  std::size_t terms;
  std::size_t text;
  std::size_t postings;
  std::size_t points;
  std::size_t letters;
  std::size_t origins;
  std::size_t checksums;
  std::size_t end;
};

}  // namespace inspan::index_format
