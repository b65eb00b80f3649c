#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "inspan/search.h"

namespace inspan {

/// docs/reference.md gives each field's meaning and range.
struct ClusterParameters {
  // For frames.
  std::optional<double> cutoff{};
  std::string select = "ca";
  std::optional<Structure> topology{};
  std::optional<std::string> subset{};
  bool join = false;
  std::int64_t start = 0;
  std::optional<std::int64_t> stop{};
  std::int64_t stride = 1;

  std::optional<double> min_tm{};  ///< For an index.

  // Each of these asks for the output of the same name.
  bool representatives = false;
  bool picture = false;

  std::optional<Size> picture_size{};
};

/// A frame, or an entry of an index.
struct ClusterMember {
  // Of a frame.
  std::optional<std::int64_t> frame{};
  std::optional<double> time_ps{};
  // Of an entry.
  std::optional<std::string> name{};
  std::optional<std::string> chain{};

  std::int64_t cluster = 0;
  /// A frame's number, or an entry's place among the members.
  std::int64_t representative = 0;

  std::optional<double> rmsd{};  ///< Of a frame.
  // Of an entry.
  std::optional<std::string> representative_name{};
  std::optional<std::string> representative_chain{};
  std::optional<double> tm_member{};
  std::optional<double> tm_representative{};
};

struct Cluster {
  std::int64_t cluster = 0;
  std::int64_t size = 0;
  std::int64_t representative = 0;
  // Of the representative.
  std::optional<double> time_ps{};
  std::optional<std::string> name{};
  std::optional<std::string> chain{};
};

struct ClusterResult : Result {
  std::vector<ClusterMember> members;  ///< In the order of the input.
  std::vector<Cluster> clusters;       ///< The largest first.
  std::optional<std::int64_t> atoms;
  bool complete = true;
  std::optional<Structure> representatives;
  Array picture;
};

/// Groups frames that lie within an RMSD of a representative. The groups are the same on every
/// device, split and thread count.
INSPAN_API ClusterResult cluster(const Structure& trajectory,
                                 const ClusterParameters& parameters = {},
                                 const RunOptions& options = {});
/// With `join`, for the parts of a run.
INSPAN_API ClusterResult cluster(const std::vector<Structure>& parts,
                                 const ClusterParameters& parameters = {},
                                 const RunOptions& options = {});
/// Groups chains that reach a TM-score with a representative.
INSPAN_API ClusterResult cluster(const StructureIndex& index,
                                 const ClusterParameters& parameters = {},
                                 const RunOptions& options = {});

}  // namespace inspan
