#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "inspan/array.h"
#include "inspan/box.h"
#include "inspan/run.h"
#include "inspan/structure.h"

namespace inspan {

/// docs/reference.md gives each field's meaning and range.
struct AlignParameters {
  std::optional<std::string> query_chain{};
  std::optional<std::string> target_chain{};
  std::int64_t query_model = 1;
  std::int64_t target_model = 1;

  // Each of these asks for the output of the same name.
  bool superposed = false;
  bool picture = false;

  std::optional<Size> picture_size{};
};

struct AlignResult : Result {
  Array alignment;  ///< int32, a row for each pair: the query's residue and the target's, from 0.
  Array distances;  ///< float64, a row for each pair.
  double tm_query = 0;
  double tm_target = 0;
  double rmsd = 0;
  std::int64_t aligned = 0;
  double identity = 0;
  std::string query_chain;
  std::int64_t query_length = 0;
  std::string target_chain;
  std::int64_t target_length = 0;
  std::string query_row;
  std::string target_row;
  Array rotation;  ///< float64, 3 x 3: rotation p + translation lays the query on the target.
  Array translation;
  std::optional<Structure> superposed;
  Array picture;
};

/// Aligns two protein chains by their shapes alone. The result is the same on every device, split
/// and thread count.
INSPAN_API AlignResult align(const Structure& query, const Structure& target,
                             const AlignParameters& parameters = {},
                             const RunOptions& options = {});

}  // namespace inspan
