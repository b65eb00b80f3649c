"""The integral of exp(-x^2 - y^2) over the unit square, from points that are never stored."""

import inspan


def integral(points: int) -> float:
    random = inspan.random.default_rng(1)
    x, y = random.random(points), random.random(points)
    return float(inspan.exp(-(x**2) - y**2).mean())


if __name__ == "__main__":
    print(f"{integral(10_000_000):.4f}")
