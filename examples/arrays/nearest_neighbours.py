"""The k points that lie nearest to each query."""

import inspan


def nearest(points: inspan.Array, queries: inspan.Array, k: int) -> inspan.Array:
    distances = ((queries[:, None] - points) ** 2).sum(axis=-1)
    return inspan.argsort(distances)[:, :k]


if __name__ == "__main__":
    on_a_line = inspan.stack([inspan.arange(1000.0), inspan.zeros(1000)], axis=1)
    print(nearest(on_a_line, inspan.array([[10.2, 5.0], [-3.0, 0.0]]), 3).tolist())
