#pragma once

#include "ops/search/queries.h"
#include "schema/operation.h"
#include "structure/search/hits.h"

// A hit as users get it.

namespace inspan {

SearchHit describe_hit(const Hit& hit, double evalue, const Query& query, const IndexReader& index);

/// BLAST's twelve columns, as Foldseek gives them. `entry` is the hit's.
std::string blast_line(const SearchHit& hit, const Query& query, const IndexReader& index,
                       std::size_t entry);

Output hits_output();
Values fields_of(const SearchHit& hit);

}  // namespace inspan
