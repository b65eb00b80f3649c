#pragma once

#include <bit>
#include <cstring>

#include "structure/formats/formats.h"

// For the readers of trajectories, whose frames are too large for a check of each number's place.

namespace inspan {

/// A float or a double, at any alignment.
template <class Real>
Real real_at(const char* bytes, bool is_big_endian) {
  std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t> word = 0;
  std::memcpy(&word, bytes, sizeof word);
  if constexpr (sizeof(Real) == 4) {
    return std::bit_cast<Real>(is_big_endian ? __builtin_bswap32(word) : word);
  } else {
    return std::bit_cast<Real>(is_big_endian ? __builtin_bswap64(word) : word);
  }
}

/// One of a row of numbers, each of 4 or 8 bytes.
inline double big_endian_real(std::string_view numbers, std::size_t width, std::size_t at) {
  const char* own = &numbers[width * at];
  return width == 4 ? real_at<float>(own, true) : real_at<double>(own, true);
}

/// How many of a file's bytes were written. After a crash, file systems give zeros for the blocks
/// that never reached the disk.
inline std::size_t written_size(std::string_view bytes) {
  constexpr std::size_t kFewestZeros = 128;
  const std::size_t size = round_up(bytes.find_last_not_of('\0') + 1, 4);
  return size + kFewestZeros <= bytes.size() ? size : bytes.size();
}

/// From three vectors in nanometres.
inline std::optional<PeriodicBox> gromacs_box(std::string_view numbers, std::size_t width) {
  std::array<double, 9> vectors{};
  for (std::size_t at = 0; at < vectors.size(); ++at)
    vectors[at] = kAngstromsInNanometre * big_endian_real(numbers, width, at);
  return PeriodicBox::of_vectors(
      {point_at(vectors.data(), 0), point_at(vectors.data(), 1), point_at(vectors.data(), 2)});
}

/// The wanted ones, or all `count` if that is null.
template <class Visit>
void for_each_atom(const AtomIndices* wanted, std::size_t count, const Visit& visit) {
  if (wanted == nullptr) {
    for (std::size_t atom = 0; atom < count; ++atom) visit(atom);
  } else {
    for (const std::size_t atom : *wanted) visit(atom);
  }
}

/// As Ensemble::positions, from x, y and z of each atom in turn: big-endian numbers of 4 or 8
/// bytes, of which `unit` makes angstroms.
inline Positions big_endian_positions(std::string_view bytes, std::size_t width, double unit,
                                      const AtomIndices* wanted, std::vector<float>& scratch) {
  scratch.resize(bytes.size() / width);
  for_each_atom(wanted, scratch.size() / 3, [&](std::size_t atom) {
    for (std::size_t at = 3 * atom; at < 3 * atom + 3; ++at)
      scratch[at] = static_cast<float>(unit * big_endian_real(bytes, width, at));
  });
  return std::span<const float>(scratch);
}

}  // namespace inspan
