#pragma once

#include <optional>
#include <span>

#include "inspan/box.h"
#include "inspan/search.h"

namespace inspan {

/// A row for each of the first hits, marked where it covers the query.
Array draw_hits(std::span<const SearchHit> hits, std::string_view query, std::size_t query_length,
                std::optional<Size> size);

}  // namespace inspan
