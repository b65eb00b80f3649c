"""Each row on the card: checked, timed, and set beside the peers and the card's limits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import inspan
from card.rows import Library, Row, array_rows, floats, synthetic_chain
from card.setting import (
    Setting,
    median_of,
    milliseconds,
    print_heading,
    print_row,
    wall_seconds,
)

OURS = Library(
    inspan,
    inspan.sort,
    lambda at, values, rows: inspan.scatter(inspan.zeros(rows, values.dtype), at, values, "add"),
    inspan.argsort,
    inspan.fft,
    inspan.evaluate,
)
NUMPY = Library(
    np,
    np.sort,
    lambda at, values, rows: np.bincount(at, values, rows),
    partial(np.argsort, kind="stable"),
    lambda x: np.fft.fft(x).view(float).reshape(*x.shape, 2),
)
PEERS = "cupy", "torch"


def kernel_seconds(run: inspan.Run, device: str) -> float:
    """By the device's clock."""
    assert run.profile is not None
    return sum(one.compute_seconds for one in run.profile.by_device() if one.device == device)


def _kernels_of(row: Row, resident: list[inspan.Array], device: str) -> float:
    seconds: list[float] = []

    def settle(array: Any) -> None:
        seconds.append(kernel_seconds(inspan.evaluate(array).run, device))

    with inspan.using(device, profile=True):
        settle(row.compute(replace(OURS, settle=settle, look=settle), *resident))
    return sum(seconds)


def _is_right(row: Row, inputs: list[Any], result: Any) -> bool:
    """Loops are held against inspan's CPU, as NumPy would take long."""
    if "steps" in row.name:
        with inspan.using("cpu"):
            expected = np.asarray(row.compute(OURS, *map(inspan.asarray, inputs)))
    else:
        wide = [one.astype(float) if one.dtype.kind == "f" else one for one in inputs]
        expected = row.compute(NUMPY, *wide)
    return bool(np.linalg.norm(result - expected) <= row.tolerance * np.linalg.norm(expected))


def _array_cells(row: Row, setting: Setting) -> list[str]:
    inputs = row.inputs()
    with inspan.using(setting.device):
        resident = [inspan.asarray(one) * 1 for one in inputs]
        inspan.evaluate(*resident)

        def from_host() -> Any:
            return np.asarray(row.compute(OURS, *(inspan.asarray(x, copy=False) for x in inputs)))

        def on_card() -> None:
            result = row.compute(OURS, *resident)
            inspan.evaluate(result)
            float(result.ravel()[0])

        if not _is_right(row, inputs, from_host()):
            raise AssertionError("the result is wrong")
        walls = [wall_seconds(on_card), wall_seconds(from_host)]
    kernels = median_of(partial(_kernels_of, row, resident, setting.device))

    figures = setting.figures()
    rates = [
        max(figures.get(f"{who} {what} a second", 0) for who in ("our", "peer's"))
        for what in ("bytes", "operations")
    ]
    share = "-"
    if all(rates) and not row.is_eager:
        share = f"{max(row.least_bytes / rates[0], row.operations / rates[1]) / kernels:.1%}"
    peers = [
        figures.get(f"{peer}, {row.name}, {how}")
        for peer in PEERS
        for how in ("resident", "from the host")
    ]
    return [
        milliseconds(None if row.is_eager else kernels),
        share,
        *map(milliseconds, [*walls, *peers]),
    ]


def _operation_cells(make: Callable[[], tuple[Any, Any]], setting: Setting) -> list[str]:
    operation, data = make()
    call = partial(operation, devices=setting.device)
    if warnings := call(data).warnings:
        raise AssertionError("; ".join(warnings))
    with inspan.using(setting.device):
        resident = inspan.asarray(data) * 1
        inspan.evaluate(resident)
    kernels = median_of(lambda: kernel_seconds(call(resident, profile=True).run, setting.device))
    walls = [wall_seconds(partial(call, given)) for given in (resident, data)]
    on_cpu = wall_seconds(partial(operation, data, devices="cpu"))
    return [milliseconds(kernels), "-", *map(milliseconds, walls), f"(CPU {milliseconds(on_cpu)})"]


def _operations(setting: Setting) -> dict[str, Callable[[], tuple[Any, Any]]]:
    scale = 8 if setting.is_small else 1

    def photograph() -> Any:
        image = inspan.read_image(setting.bundle / "samples/building.jpg")
        return np.ascontiguousarray(np.tile(image, (2, 3, 1))[: 1080 // scale, : 1920 // scale])

    def trend_of_points(points: Any, **options: Any) -> Any:
        return inspan.trend(points=points, degree=10, **options)

    def search() -> tuple[Any, Any]:
        index = setting.scratch / "chains.index"
        chains = [synthetic_chain(80 + seed % 200, seed) for seed in range(2000 // scale**2)]
        inspan.index(chains, out=index, replace=True)
        return partial(inspan.search, index=index), chains[7]

    return {
        "hough, 1080p": lambda: (inspan.hough, photograph()),
        "detect, 1080p": lambda: (inspan.detect, photograph()),
        "trend": lambda: (partial(inspan.trend, degree=10), floats((5040 // scale,) * 2, 0)),
        "trend of points": lambda: (trend_of_points, floats((1_000_000 // scale**2, 3), 0)),
        "align": lambda: (
            partial(inspan.align, synthetic_chain(2000 // scale, 1)),
            synthetic_chain(2000 // scale, 2),
        ),
        "search": search,
    }


def run(setting: Setting) -> None:
    print(
        "Milliseconds. `kernels` and the peers' resident times are by the card's clock, the others "
        "by the host's. `of limit` is the least time that the card's memory or arithmetic allows, "
        "over `kernels`.\n"
    )
    print_heading(
        *["work", "kernels", "of limit", "resident", "from host"],
        *[f"{peer} {how}" for peer in PEERS for how in ("resident", "from host")],
    )
    rows = {row.name: partial(_array_cells, row) for row in array_rows(setting.is_small)}
    rows |= {name: partial(_operation_cells, make) for name, make in _operations(setting).items()}
    failures = 0
    for name, cells_of in rows.items():
        try:
            if setting.wants(name):
                print_row(name, *cells_of(setting))
        except (AssertionError, RuntimeWarning, inspan.Error) as error:
            print_row(name, "FAILED: " + " ".join(str(error).split()))
            failures += 1
    if failures:
        raise SystemExit(1)
