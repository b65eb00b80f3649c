"""How far a walk of unit steps in the plane ends from its start: about sqrt(pi * steps) / 2."""

import inspan


def mean_distance(walks: int, steps: int) -> float:
    headings = inspan.random.default_rng(1).uniform(0, 2 * inspan.pi, (walks, steps), "float32")
    east, north = inspan.cos(headings).sum(axis=1), inspan.sin(headings).sum(axis=1)
    return float(inspan.hypot(east, north).mean())


if __name__ == "__main__":
    print(f"{mean_distance(20_000, 400):.2f}")
