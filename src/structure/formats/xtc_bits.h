#pragma once

#include <span>
#include <string>

#include "structure/ensemble.h"

// The compressed part of an XTC frame. Positions are whole multiples of a precision. An atom is
// stored whole, or as a short step from the one before; a whole atom and the steps after it are a
// run.

namespace inspan {

struct XtcPacking {
  float precision = 0;  ///< Multiples in a nanometre.
  std::array<std::int32_t, 3> lowest{};
  std::array<std::int32_t, 3> highest{};
  std::uint32_t step_bits = 0;  ///< Of the first run's steps.
};

/// In angstroms. Runs without a `wanted` atom are passed over, if those are in rising order.
void unpack_xtc(const XtcPacking& packing, std::string_view bits, const AtomIndices* wanted,
                std::span<float> positions);

/// To 0.01 angstrom, as GROMACS does by default. Throws beyond 10^6 angstroms.
std::pair<XtcPacking, std::string> pack_xtc(std::span<const Vector3> points);

}  // namespace inspan
