#pragma once

#include <vector>

#include "structure/ensemble.h"

// Seeded shapes for the self-test and for checks of devices.

namespace inspan {

/// Helices and strands in steps of about 3.8 angstroms, which turn back towards the middle.
std::vector<Vector3> synthetic_chain(std::size_t residues, unsigned seed);

/// Turned and shifted, with each coordinate off by up to `noise`.
std::vector<Vector3> perturbed(std::span<const Vector3> points, double noise, unsigned seed);

/// Frames of equally many points.
Structure structure_of(const std::vector<std::vector<Vector3>>& frames);

/// Disturbed copies of one chain, and every fifth a chain of its own.
Structure synthetic_ensemble(std::size_t frames, std::size_t atoms);

}  // namespace inspan
