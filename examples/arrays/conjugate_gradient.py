"""Solves Poisson's equation on a grid by conjugate gradients, with shifts in place of a matrix."""

import inspan


def laplacian(u: inspan.Array) -> inspan.Array:
    """The negative five-point Laplacian, with zeros beyond the border."""
    return 4 * u - sum(inspan.shift(u, by, axis, "constant") for by in (-1, 1) for axis in (0, 1))


def solve(right_side: inspan.Array, tolerance: float = 1e-10) -> inspan.Array:
    u = inspan.zeros_like(right_side)
    residual = direction = right_side
    error = (residual**2).sum()
    while error > tolerance**2:
        pushed = laplacian(direction)
        step = error / (direction * pushed).sum()
        u = u + step * direction
        residual = residual - step * pushed
        error, before = (residual**2).sum(), error
        direction = residual + error / before * direction
    return u


if __name__ == "__main__":
    # The sag at the middle of an evenly loaded square membrane: 0.0737.
    print(f"{solve(inspan.full((127, 127), 1 / 128**2))[63, 63]:.4f}")
