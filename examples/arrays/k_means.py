"""Lloyd's algorithm. A centre that attracts no point is dropped."""

import inspan


def k_means(points: inspan.Array, centres: inspan.Array, rounds: int = 10) -> inspan.Array:
    for _ in range(rounds):
        labels = ((points[:, None] - centres) ** 2).sum(axis=-1).argmin(axis=1)
        used, sums = inspan.reduce_by_key(labels, points)
        centres = sums / inspan.bincount(labels)[used, None]
    return centres


if __name__ == "__main__":
    truth = inspan.array([[1.0, 1.0], [9.0, 2.0], [4.0, 8.0]])
    clouds = inspan.random.default_rng(1).normal(truth, 0.7, (50_000, 3, 2)).reshape(-1, 2)
    print(k_means(clouds, inspan.array([[0, 0], [5, 0], [5, 5]])).round(1).tolist())
