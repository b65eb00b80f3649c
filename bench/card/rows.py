"""The work of the table, written once for inspan, NumPy, CuPy and PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
STEPS = 100


def floats(shape: tuple[int, ...], seed: int) -> Floats:
    return np.random.default_rng(seed).random(shape, np.float32)


def synthetic_chain(length: int, seed: int) -> Floats:
    """A walk with a protein's steps of 3.8 angstroms."""
    turns = np.random.default_rng(seed).normal(size=(length, 3))
    steps = 3.8 * turns / np.linalg.norm(turns, axis=1, keepdims=True)
    return np.asarray(steps.cumsum(0), np.float32)


def smoothed(xp: Any, u: Any) -> Any:
    return 0.25 * (xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1))


def conjugate_gradients(xp: Any, right_side: Any, steps: int, look: Callable[[Any], object]) -> Any:
    """So many steps of the example's, on a periodic grid. `look` gets each step's error."""
    u = xp.zeros_like(right_side)
    residual = direction = right_side
    error = (residual**2).sum()
    for _ in range(steps):
        look(error)
        pushed = 4.01 * direction - 4 * smoothed(xp, direction)
        step = error / (direction * pushed).sum()
        u = u + step * direction
        residual = residual - step * pushed
        error, before = (residual**2).sum(), error
        direction = residual + error / before * direction
    return u


@dataclass(frozen=True)
class Library:
    xp: Any
    sort: Callable[[Any], Any]
    add_at: Callable[[Any, Any, int], Any]  # Indices, values, rows.
    argsort: Callable[[Any], Any]
    fft: Callable[[Any], Any]  # Along the last axis.
    settle: Callable[[Any], object] = lambda _: None  # Ends a step of a loop.
    look: Callable[[Any], object] = float


@dataclass(frozen=True)
class Row:
    name: str
    inputs: Callable[[], list[NDArray[Any]]]
    compute: Callable[..., Any]  # Takes a Library, then the inputs.
    least_bytes: int  # Each input read once and each output written once, at each step.
    operations: int = 0
    tolerance: float = 1e-5  # Of the norm of the difference from NumPy's, over that of NumPy's.
    is_eager: bool = False  # inspan runs kernels as it is built, which no profile shows.


def _stencil(library: Library, u: Any) -> Any:
    for _ in range(STEPS):
        u = smoothed(library.xp, u)
        library.settle(u)
    return u


def array_rows(is_small: bool) -> list[Row]:
    side = 256 if is_small else 4096
    count = side * side

    def of_shapes(*shapes: tuple[int, ...]) -> Callable[[], list[NDArray[Any]]]:
        return lambda: [floats(shape, seed) for seed, shape in enumerate(shapes)]

    def scattered() -> list[NDArray[Any]]:
        """Whole numbers, whose sums no order of adding changes."""
        random = np.random.default_rng(0)
        return [random.integers(0, 16, count), random.integers(0, 4, count).astype(np.float32)]

    def scattered_widely() -> list[NDArray[Any]]:
        return [np.random.default_rng(1).integers(0, count // 16, count), scattered()[1]]

    def whole_numbers() -> list[NDArray[Any]]:
        return [np.random.default_rng(0).integers(0, 256, count)] * 2

    def systems(*batch: int, size: int) -> Callable[[], list[NDArray[Any]]]:
        matrices = (*batch, size, size)
        return lambda: [
            floats(matrices, 0) + size * np.eye(size),
            floats(matrices, 1).astype(float),
        ]

    def solved(library: Library, a: Any, b: Any) -> Any:
        return library.xp.linalg.solve(a, b)

    line, square, half = (count,), (side, side), (side // 2, side // 2)
    small = (count // 256, 16, 16)
    return [
        Row("map", of_shapes(line, line), lambda _, x, y: 2 * x + y, 12 * count),
        Row("100 stencil steps", of_shapes(square), _stencil, STEPS * 8 * count),
        Row(
            "100 conjugate-gradient steps",
            of_shapes(half),
            lambda library, b: conjugate_gradients(library.xp, b, STEPS, library.look),
            STEPS * 24 * count // 4,
            tolerance=1e-3,
        ),
        Row("sum", of_shapes(line), lambda _, x: x.sum(), 4 * count),
        Row("matmul", of_shapes(square, square), lambda _, a, b: a @ b, 12 * count, 2 * side**3),
        Row(
            "64 long rows times their transpose",
            of_shapes((64, count // 16)),
            lambda _, a: a @ a.T,
            16 * count,
            512 * count,
            1e-3,
        ),
        Row("sort", of_shapes(line), lambda library, x: library.sort(x), 8 * count),
        Row("scan", of_shapes(line), lambda library, x: library.xp.cumsum(x, 0), 8 * count),
        Row(
            "scatter-add into 16",
            scattered,
            lambda library, at, values: library.add_at(at, values, 16),
            12 * count,
        ),
        Row(
            "scatter-add into many",
            scattered_widely,
            lambda library, at, values: library.add_at(at, values, count // 16),
            12 * count,
        ),
        Row(
            "scatter-add of integers",
            whole_numbers,
            lambda library, at, values: library.add_at(at, values, 256),
            16 * count,
        ),
        Row(
            "bincount",
            whole_numbers,
            lambda library, x, _: library.xp.bincount(x),
            8 * count,
            is_eager=True,
        ),
        Row("filter", of_shapes(line), lambda _, x: x[x > 0.5], 6 * count, is_eager=True),
        Row("transposed sum", of_shapes(square), lambda _, a: a + a.T, 8 * count),
        Row("column sums", of_shapes(square), lambda _, a: a.sum(0), 4 * count),
        Row("argmax", of_shapes(line), lambda _, x: x.argmax(), 4 * count),
        Row(
            "column scans", of_shapes(square), lambda library, a: library.xp.cumsum(a, 0), 8 * count
        ),
        Row("argsort", of_shapes(line), lambda library, x: library.argsort(x), 12 * count),
        Row(
            "sort of short rows",
            of_shapes((count // 256, 256)),
            lambda library, a: library.sort(a),
            8 * count,
        ),
        Row("matrix and vector", of_shapes(square, (side,)), lambda _, a, x: a @ x, 4 * count),
        Row(
            "tall product", of_shapes((count // 16, 16), (16, 16)), lambda _, a, b: a @ b, 8 * count
        ),
        Row("batched product", of_shapes(small, small), lambda _, a, b: a @ b, 12 * count),
        Row("fft", of_shapes(square), lambda library, a: library.fft(a), 12 * count),
        Row(
            "fft of a prime length",
            of_shapes((side // 16, 4099)),
            lambda library, a: library.fft(a),
            12 * (side // 16) * 4099,
        ),
        Row("solve", systems(size=side // 4), solved, 24 * count // 16, is_eager=True),
        Row(
            "batched solve",
            systems(count // 4096, size=16),
            solved,
            24 * count // 16,
            is_eager=True,
        ),
    ]
