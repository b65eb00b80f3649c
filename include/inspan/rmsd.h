#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "inspan/array.h"
#include "inspan/box.h"
#include "inspan/run.h"
#include "inspan/structure.h"

namespace inspan {

/// docs/reference.md gives each field's meaning and range.
struct RmsdParameters {
  std::string select = "ca";
  std::optional<std::string> measure{};
  std::optional<Structure> topology{};
  std::optional<std::int64_t> reference{};
  bool all_pairs = false;
  bool paired = false;
  std::optional<Array> pairs{};
  std::optional<double> cutoff{};

  // Each of these asks for the output of the same name.
  bool rotations = false;
  bool translations = false;
  bool rmsf = false;
  bool superposed = false;
  bool picture = false;

  std::string match = "identity";

  std::optional<std::string> subset{};
  bool join = false;
  std::int64_t start = 0;
  std::optional<std::int64_t> stop{};
  std::int64_t stride = 1;
  std::optional<Size> picture_size{};
};

/// An atom whose fluctuation was measured.
struct MeasuredAtom {
  std::int64_t index = 0;
  std::string chain;
  std::string segment;
  std::string residue_name;
  std::int64_t residue_number = 0;
  std::string insertion;
  std::string name;
};

struct RmsdResult : Result {
  Array rmsd;  ///< float32: a value for each pair, or a matrix. For two single frames, one float64.
  std::optional<Array> indices;  ///< With a cutoff or pairs: int32, the two frames of each value.
  std::int64_t atoms = 0;
  std::optional<std::int64_t> measured_atoms;
  std::int64_t frames = 0;
  bool complete = true;
  Array rotations;
  Array translations;
  Array rmsf;
  std::optional<Structure> superposed;
  Array picture;
  // With an element or a row for each value.
  std::optional<Array> frame_numbers;
  std::optional<Array> times;
  std::optional<Array> pair_times;
  std::optional<std::vector<MeasuredAtom>> rmsf_atoms;
};

/// Superposes the frames of one structure, or those of two. Each value is within 0.001 angstrom of
/// float64's.
INSPAN_API RmsdResult rmsd(const Structure& ensemble, const RmsdParameters& parameters = {},
                           const RunOptions& options = {});
INSPAN_API RmsdResult rmsd(const Structure& first, const Structure& second,
                           const RmsdParameters& parameters = {}, const RunOptions& options = {});
/// With `join`, for the parts of a run.
INSPAN_API RmsdResult rmsd(const std::vector<Structure>& structures,
                           const RmsdParameters& parameters = {}, const RunOptions& options = {});

}  // namespace inspan
