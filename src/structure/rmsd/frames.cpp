#include "structure/rmsd/frames.h"

#include "core/fail.h"
#include "core/system/cpu.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxFrames = 1U << 30U;

template <class Number>
Positions gathered(std::span<const Number> all, const AtomIndices& atoms,
                   std::vector<double>& room) {
  room.resize(3 * atoms.size());
  for (std::size_t at = 0; at < atoms.size(); ++at) {
    std::copy_n(&all[3 * std::size_t{atoms[at]}], 3, &room[3 * at]);
  }
  return std::span<const double>(room);
}

}  // namespace

Frames::Frames(const std::vector<Part>& parts, Job& job)
    : atoms_(parts[0].atoms.count()), stride_(stride_for(atoms_)), simd_(job.simd()) {
  const ProfileScope scope(job.profiler(), "centre");
  std::size_t frames = 0;
  for (const Part& part : parts) frames += part.frames.size();
  if (frames > kMaxFrames || frames * stride_ * 12 > physical_memory_bytes() / 2) {
    fail(ErrorCode::too_large,
         "{} frames of {} atoms need more than half of the memory; select fewer atoms", frames,
         atoms_);
  }
  numbers_ = Buffer<float>(3 * stride_ * frames);
  squares_ = Buffer<float>(frames);
  centres_ = Buffer<Vector3>(frames);
  job.begin_stage("read frames", frames);
  std::size_t first = 0;
  for (const Part& part : parts) {
    fill(part, first, job);
    first += part.frames.size();
  }
}

Frames::Frames(const Frames& all, std::span<const std::uint32_t> chosen)
    : atoms_(all.atoms_),
      stride_(all.stride_),
      simd_(all.simd_),
      numbers_(3 * stride_ * chosen.size()),
      squares_(chosen.size()),
      centres_(chosen.size()) {
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    std::copy_n(all.frame_at(chosen[at]), 3 * stride_, &numbers_[3 * stride_ * at]);
    squares_[at] = all.squares_[chosen[at]];
    centres_[at] = all.centres_[chosen[at]];
  }
}

void Frames::fill(const Part& part, std::size_t first, Job& job) {
  const Ensemble& ensemble = part.atoms.ensemble();
  const std::size_t all_atoms = ensemble.atoms(part.frames.begin);
  const bool is_whole = ensemble.topology(0) == nullptr && all_atoms == atoms_;
  job.parallel_for(part.frames.size(), ceil_div(32768, all_atoms), [&](Range range) {
    std::vector<float> scratch;
    std::vector<double> room;
    for (std::size_t at = range.begin; at < range.end; ++at) {
      const std::size_t frame = part.frames.begin + at;
      Positions positions =
          ensemble.positions(frame, is_whole ? nullptr : &part.atoms.in(frame), scratch);
      if (!is_whole) {
        positions = std::visit([&](auto all) { return gathered(all, part.atoms.in(frame), room); },
                               positions);
      }
      const auto [centre, squares] =
          centre_frame(positions, &numbers_[3 * stride_ * (first + at)], simd_);
      if (!(squared(centre) + squares < kLargestCoordinate * kLargestCoordinate / 4)) {
        static_cast<void>(
            ensemble.points(frame, &part.atoms.in(frame)));  // Names the bad coordinate.
      }
      centres_[first + at] = centre;
      squares_[first + at] = static_cast<float>(squares);
    }
    job.advance(range.size());
  });
}

Buffer<float> Frames::in_blocks(const std::vector<Range>& ranges, Job& job) const {
  const ProfileScope scope(job.profiler(), "interleave");
  std::vector<Range> blocks;
  for (const Range range : ranges) {
    for (std::size_t first = range.begin; first < range.end; first += kBlockFrames) {
      blocks.push_back({first, std::min(range.end, first + kBlockFrames)});
    }
  }
  Buffer<float> numbers(blocks.size() * block_size());
  job.parallel_for(blocks.size(), ceil_div(4096, atoms_), [&](Range range) {
    for (std::size_t block = range.begin; block < range.end; ++block) {
      // The last frame fills a short block.
      std::array<std::size_t, kBlockFrames> frames{};
      for (std::size_t lane = 0; lane < kBlockFrames; ++lane) {
        frames[lane] = std::min(blocks[block].begin + lane, blocks[block].end - 1);
      }
      float* next = &numbers[block * block_size()];
      for (std::size_t row = 0; row < 3 * atoms_; ++row) {
        for (const std::size_t frame : frames)
          *next++ = frame_at(frame)[row % 3 * stride_ + row / 3];
      }
      for (const std::size_t frame : frames) *next++ = squares_[frame];
    }
  });
  return numbers;
}

Moments Frames::moments(FramePair pair) const {
  return moments_of(frame_at(pair.fixed), frame_at(pair.moving), stride_, simd_);
}

double Frames::mean_square(const Matrix3& rotation, const Moments& sums, FramePair pair) const {
  double sum = sums.squares - 2 * dot(rotation, sums.covariance);
  if (sum < 1e-8 * sums.squares) {  // The difference has lost half of its digits.
    if (std::equal(frame_at(pair.fixed), frame_at(pair.fixed) + 3 * stride_,
                   frame_at(pair.moving)) &&
        dot(rotation, RigidTransform().rotation) > 3 - 1e-14) {
      return 0;
    }
    sum = 0;
    for (std::size_t atom = 0; atom < atoms_; ++atom) {
      sum += squared(offset(pair.fixed, atom) - rotation * offset(pair.moving, atom));
    }
  }
  return sum / static_cast<double>(atoms_);
}

RigidTransform Frames::fit(FramePair pair) const {
  const Matrix3 rotation = best_rotation(moments(pair).covariance);
  return {rotation, centre(pair.fixed) - rotation * centre(pair.moving)};
}

double Frames::rmsd(FramePair pair) const {
  const Moments sums = moments(pair);
  return std::sqrt(mean_square(best_rotation(sums.covariance), sums, pair));
}

double Frames::rmsd_after(const RigidTransform& motion, FramePair pair) const {
  return std::sqrt(mean_square(motion.rotation, moments(pair), pair) +
                   squared(centre(pair.fixed) - motion(centre(pair.moving))));
}

}  // namespace inspan
