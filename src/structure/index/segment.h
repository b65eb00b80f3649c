#pragma once

#include <string>
#include <vector>

#include "structure/chains.h"
#include "structure/index/index_reader.h"
#include "structure/index/terms.h"

namespace inspan {

/// A chain on its way into an index.
struct NewEntry {
  NewEntry(const Chain& chain, std::string own_name, std::string own_file,
           index_format::Origin own_origin);
  /// One that an index has.
  NewEntry(const IndexReader& index, std::size_t entry);

  std::string name;
  std::string chain_name;
  std::string file;
  index_format::Origin origin = 0;
  std::string points;  ///< As they are stored.
  std::string letters;
  std::uint32_t checksum = 0;
  std::vector<Occurrence> terms;
};

/// Whether a segment of these entries takes no more.
bool is_full_segment(std::size_t entries, std::size_t residues);

/// As index_format.h describes it.
std::string encode_segment(std::span<const NewEntry> entries);

/// Of an index with so many bytes in all.
std::string encode_header(std::size_t committed);

}  // namespace inspan
