#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/system/simd.h"
#include "structure/ensemble.h"

// The SIMD loops. frames.h gives the layouts of frames and blocks.

namespace inspan {

constexpr std::size_t kBlockFrames = 16;
constexpr std::size_t kTilePairs = kBlockFrames * kBlockFrames;

struct FramePair {
  std::uint32_t fixed = 0;
  std::uint32_t moving = 0;
};

struct Spread {
  Vector3 centre;
  double squares = 0;  ///< About the centre.
};

struct Moments {
  Matrix3 covariance{};
  double squares = 0;  ///< Of both frames.
};

constexpr std::size_t stride_for(std::size_t atoms) {
  return round_up(atoms, 8);
}

/// The relative error of float32 sums over so many atoms.
float noise_for(std::size_t atoms);

/// Writes one centred frame.
Spread centre_frame(const Positions& positions, float* frame, SimdTarget simd);

/// In float64.
Moments moments_of(const float* fixed, const float* moving, std::size_t stride, SimdTarget simd);

/// These two give -1 for a pair that needs float64.
void fill_tile(const float* rows, const float* columns, std::size_t atoms, float* results,
               SimdTarget simd);
void fill_pairs(const float* frames, const float* squares, std::size_t atoms,
                std::span<const FramePair> pairs, float* results, SimdTarget simd);

}  // namespace inspan
