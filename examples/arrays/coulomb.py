"""The potential of point charges at many places, in one kernel with no places x charges array."""

import inspan


def potential(places: inspan.Array, atoms: inspan.Array, charges: inspan.Array) -> inspan.Array:
    distances = inspan.sqrt(((places[:, None] - atoms) ** 2).sum(axis=-1))
    return (charges / distances).sum(axis=1)


if __name__ == "__main__":
    # On the axis of a ring of radius 3 and charge 1, it is 1 / sqrt(9 + z^2).
    angles = inspan.linspace(0, 2 * inspan.pi, 1000, endpoint=False)
    ring = inspan.stack([3 * inspan.cos(angles), 3 * inspan.sin(angles), 0 * angles], axis=1)
    axis = inspan.array([[0, 0, 0], [0, 0, 4]])
    print(potential(axis, ring, inspan.full(1000, 0.001)).round(6).tolist())
