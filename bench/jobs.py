"""A usual job for each operation and array primitive, at any scale, and the least it needs."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import inspan

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from support import scenes

RANDOM = np.random.default_rng(1)


@dataclass
class Job:
    run: Callable[..., object]
    moved: float  # Bytes: each input is read and each output written once.
    lanes: float = 0  # Of float32 multiply-adds; one of float64 counts twice, one of 16 bits half.


def photograph(scale: int) -> Any:
    """1080p, and more of the same in rows."""
    return np.tile(scenes.photograph("building.jpg", (1920, 1080)), (scale, 1, 1))


def grey_photograph(scale: int) -> Any:
    return inspan.grey(photograph(scale)).image


def floats(*shape: int) -> Any:
    return RANDOM.random(shape, np.float32)


def walks(count: int, atoms: int) -> Any:
    steps = RANDOM.normal(size=(count, atoms, 3))
    return np.cumsum(3.8 * steps / np.linalg.norm(steps, axis=2, keepdims=True), 1).astype("f4")


def expression(text: str, moved: float, lanes: float = 0, **arrays: Any) -> Job:
    return Job(partial(inspan.eval, text, **arrays), moved, lanes)


def on_floats(text: str, bytes_each: int, scale: int) -> Job:
    a = floats(scale * 2**23)
    return expression(text, bytes_each * a.size, a=a)


def matmul(scale: int) -> Job:
    a, b = floats(1024 * scale, 1024), floats(1024, 1024)
    return expression("a @ b", 2 * a.nbytes + b.nbytes, 1024 * a.size, a=a, b=b)


def matvec(scale: int) -> Job:
    a = floats(2048 * scale, 2048)
    return expression("a @ b", a.nbytes, a.size, a=a, b=floats(2048))


def hough(scale: int) -> Job:
    mask = (floats(1080 * scale, 1920) < 0.065).astype(np.uint8) * 255
    # Two products, a sum, a rounding and a count for each vote.
    return Job(partial(inspan.hough, mask, max_lines=99), mask.size, 5 * 180 * 0.065 * mask.size)


def stage(
    function: Any, image: Any, written: float, lanes: float = 0, /, *more: Any, **given: Any
) -> Job:
    """`written` and `lanes` are for each sample of the image."""
    moved = image.size * (1 + len(more) + written)
    return Job(partial(function, image, *more, **given), moved, lanes * image.size)


def stitch(scale: int) -> Job:
    wide = scenes.photograph("building.jpg", (int(3100 * scale**0.5), int(1080 * scale**0.5)))
    width = wide.shape[1] * 19 // 31
    return stage(
        inspan.stitch, wide[:, :width].copy(), 1.6, 0, wide[:, -width:].copy(), picture=True
    )


def trend_of_grid(scale: int) -> Job:
    grid = RANDOM.random((2000 * scale, 2000))
    # 21 products for each cell, halved by symmetry, in float64; and as many for the residual.
    return Job(
        partial(inspan.trend, grid, degree=20, residual=True), 2 * grid.nbytes, 42 * grid.size
    )


def trend_of_points(scale: int) -> Job:
    points = RANDOM.random((140_000 * scale, 3))
    moments = 41**2 + 2 * 21**2  # The normal matrix's, the right side's and the residual's.
    return Job(
        partial(inspan.trend, points=points, degree=20), points.nbytes, 2 * moments * len(points)
    )


def surface(scale: int) -> Job:
    model = str(inspan.trend(RANDOM.random((99, 99)), degree=20, model=True).model).encode()
    points = 98 * RANDOM.random((200_000 * scale, 2))
    run = partial(inspan.surface, model, points=points)
    return Job(run, 1.5 * points.nbytes, 2 * 21**2 * len(points))


def rmsd_of_all_pairs(scale: int) -> Job:
    frames = walks(int(1500 * scale**0.5), 150)
    cells = len(frames) ** 2
    return Job(partial(inspan.rmsd, frames, all_pairs=True), 4 * cells, 9 * 150 * cells / 2)


def rmsd_of_series(scale: int) -> Job:
    frames = walks(20_000 * scale, 150)
    return Job(partial(inspan.rmsd, frames), frames.nbytes, 5 * frames.size)


def align(scale: int) -> Job:
    """The table of the dynamic programme grows tenfold."""
    pair = walks(2, int(300 * scale**0.5))
    return Job(partial(inspan.align, *pair), 0)


def index(scale: int) -> Job:
    return Job(partial(inspan.index, list(walks(500 * scale, 200))), 0)


def search(scale: int) -> Job:
    chains = list(walks(2000 * scale, 200))
    return Job(partial(inspan.search, chains[0], inspan.index(chains).index or b""), 0)


def pipeline(function: Any, image: Any) -> Job:
    """What these need depends on what they find, so they have no floor."""
    return Job(partial(function, image), 0)


MATRIX = [[0.95, 0.001, -20], [-0.08, 1.02, 30], [2e-5, -3e-6, 1]]
JOBS: dict[str, Callable[[int], Job]] = {
    "eval, a map": partial(on_floats, "a * a + 2 * a", 8),
    "eval, a sum": partial(on_floats, "sum(a * a)", 4),
    "eval, a maximum": partial(on_floats, "max(a)", 4),
    "eval, argmax": partial(on_floats, "argmax(a)", 4),
    "eval, a scan": partial(on_floats, "cumsum(a)", 8),
    "eval, a selection": partial(on_floats, "a[a > 0.5]", 6),
    "eval, a sort": partial(on_floats, "sort(a)", 8),
    "eval, matmul": matmul,
    "eval, matvec": matvec,
    "hough": hough,
    "grey": lambda scale: stage(inspan.grey, photograph(scale), 1 / 3, 0.5),
    "subtract": lambda scale: stage(
        inspan.subtract_image, photograph(scale), 1, 0, photograph(scale)
    ),
    "threshold": lambda scale: stage(inspan.threshold, grey_photograph(scale), 1),
    "blur": lambda scale: stage(inspan.blur, photograph(scale), 1, 2 * 13 / 2, sigma=2),
    # Two passes each of blurring and of both gradients, then their size and direction.
    "edges": lambda scale: stage(inspan.edges, grey_photograph(scale), 1, (10 + 10 + 10) / 2),
    "blobs": lambda scale: stage(
        inspan.blobs, inspan.threshold(photograph(scale)).image, 4, labels=True
    ),
    # A third of a pixel's eight for its place, and three to blend four samples.
    "warp": lambda scale: stage(inspan.warp, photograph(scale), 1, 8 / 3 + 3, matrix=MATRIX),
    "stitch": stitch,
    "trend, a grid": trend_of_grid,
    "trend, points": trend_of_points,
    "surface": surface,
    "rmsd, all pairs": rmsd_of_all_pairs,
    "rmsd, a series": rmsd_of_series,
    "detect": lambda scale: pipeline(inspan.detect, photograph(scale)),
    "card": lambda scale: pipeline(
        inspan.card, scenes.card_scene(1, (int(1920 * scale**0.5), int(1080 * scale**0.5)))[0]
    ),
    "plates": lambda scale: pipeline(
        inspan.plates, np.tile(scenes.plate_scene(1)[0], (scale, 1, 1))
    ),
    "align": align,
    "index": index,
    "search": search,
}
