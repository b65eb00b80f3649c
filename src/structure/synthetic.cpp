#include "structure/synthetic.h"

#include <random>

namespace inspan {
namespace {

Vector3 random_vector(std::mt19937& random) {
  const auto number = [&] { return static_cast<double>(random()) / 0x1p31 - 1; };
  return {number(), number(), number()};
}

}  // namespace

std::vector<Vector3> synthetic_chain(std::size_t residues, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Vector3> points(1);
  while (points.size() < residues) {
    const Vector3 axis = direction(random_vector(random) * 14 - points.back());
    const Vector3 across = direction(cross(axis, random_vector(random)));
    const bool is_helix = random() % 2 == 0;
    const Vector3 start = points.back();
    for (unsigned step = 1, steps = 5 + static_cast<unsigned>(random() % 9); step <= steps;
         ++step) {
      const double angle = step * (is_helix ? 1.745 : 3.142);
      const Vector3 aside = across * (std::cos(angle) - 1) + cross(axis, across) * std::sin(angle);
      points.push_back(start + axis * (step * (is_helix ? 1.5 : 3.3)) +
                       aside * (is_helix ? 2.3 : 0.9));
    }
  }
  points.resize(residues);
  return points;
}

std::vector<Vector3> perturbed(std::span<const Vector3> points, double noise, unsigned seed) {
  std::mt19937 random(seed);
  const RigidTransform motion{
      best_rotation({random_vector(random), random_vector(random), random_vector(random)}),
      random_vector(random) * 50};
  std::vector<Vector3> others;
  for (const Vector3& point : points)
    others.push_back(motion(point) + random_vector(random) * noise);
  return others;
}

Structure structure_of(const std::vector<std::vector<Vector3>>& frames) {
  std::vector<double> numbers;
  for (const std::vector<Vector3>& frame : frames) {
    for (const auto& [x, y, z] : frame) numbers.insert(numbers.end(), {x, y, z});
  }
  return Structure::coordinates(Array::copy(numbers, {frames.size(), frames[0].size(), 3}));
}

Structure synthetic_ensemble(std::size_t frames, std::size_t atoms) {
  std::vector<std::vector<Vector3>> all;
  all.reserve(frames);
  for (unsigned frame = 0; frame < frames; ++frame) {
    all.push_back(perturbed(synthetic_chain(atoms, frame % 5 == 4 ? frame : 0), 1.5, frame));
  }
  return structure_of(all);
}

}  // namespace inspan
