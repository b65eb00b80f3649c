#pragma once

#include <vector>

#include "core/memory/buffer.h"
#include "structure/chosen_atoms.h"
#include "structure/rmsd/loops.h"

namespace inspan {

/// The chosen atoms of frames, each about its own centre, in float32. A frame is its x, y and z in
/// three rows of stride_for(atoms), padded with zeros.
class Frames {
 public:
  struct Part {
    const ChosenAtoms& atoms;
    Range frames;
  };

  /// The parts' frames in a row. Throws if a coordinate is no number.
  Frames(const std::vector<Part>& parts, Job& job);
  /// A copy of some, in this order.
  Frames(const Frames& all, std::span<const std::uint32_t> chosen);

  [[nodiscard]] std::size_t atoms() const { return atoms_; }
  [[nodiscard]] std::span<const float> numbers() const { return numbers_.span(); }
  /// Each frame's sum of squares.
  [[nodiscard]] std::span<const float> squares() const { return squares_.span(); }
  [[nodiscard]] const Vector3& centre(std::size_t frame) const { return centres_[frame]; }
  [[nodiscard]] Vector3 offset(std::size_t frame, std::size_t atom) const {
    const float* own = frame_at(frame) + atom;
    return {own[0], own[stride_], own[2 * stride_]};
  }

  /// Each range in blocks of 16 frames. A block has a row of 16 for each atom's x, y and z, and
  /// then one of the sums of squares.
  [[nodiscard]] Buffer<float> in_blocks(const std::vector<Range>& ranges, Job& job) const;
  [[nodiscard]] std::size_t block_size() const { return (3 * atoms_ + 1) * kBlockFrames; }

  // In float64.
  [[nodiscard]] RigidTransform fit(FramePair pair) const;
  [[nodiscard]] double rmsd(FramePair pair) const;
  [[nodiscard]] double rmsd_after(const RigidTransform& motion, FramePair pair) const;

 private:
  [[nodiscard]] const float* frame_at(std::size_t frame) const {
    return &numbers_[3 * stride_ * frame];
  }
  [[nodiscard]] Moments moments(FramePair pair) const;
  [[nodiscard]] double mean_square(const Matrix3& rotation, const Moments& sums,
                                   FramePair pair) const;
  void fill(const Part& part, std::size_t first, Job& job);

  std::size_t atoms_;
  std::size_t stride_;
  SimdTarget simd_;
  Buffer<float> numbers_;
  Buffer<float> squares_;
  Buffer<Vector3> centres_;
};

}  // namespace inspan
