"""Trend surfaces beside NumPy, GMT and the published method."""

import subprocess
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
import tifffile
from numpy.polynomial.chebyshev import chebvander, chebvander2d
from numpy.typing import NDArray

import inspan
from timing import BUILD, at_least, at_most, median_ms, on_one_core_and_all, peak_megabytes

Floats: TypeAlias = NDArray[Any]
PROGRAM = BUILD / "bin/inspan"


def heights(x: Floats, y: Floats) -> Floats:
    noise = np.random.default_rng(1).normal(size=np.broadcast_shapes(x.shape, y.shape))
    return np.asarray(900 + 80 * np.sin(9 * x) * np.cos(7 * y) + 20 * np.sin(50 * x) + noise)


def terrain(side: int) -> Floats:
    return heights(np.linspace(-1, 1, side), np.linspace(-1, 1, side)[:, None])


def separable(grid: Floats, degree: int) -> float:
    """The residual is made in place, a strip at a time, which is NumPy's quickest way."""
    down, across = (np.linalg.qr(chebvander(np.linspace(-1, 1, n), degree))[0] for n in grid.shape)
    series = down @ (down.T @ grid @ across)
    squares = 0.0
    for top in range(0, len(grid), 96):
        strip = series[top : top + 96] @ across.T
        strip -= grid[top : top + 96]
        squares += np.vdot(strip, strip)
    return float(np.sqrt(squares / grid.size))


def lstsq(points: Floats, degree: int) -> float:
    design = chebvander2d(points[:, 0], points[:, 1], [degree, degree])
    return float(np.std(points[:, 2] - design @ np.linalg.lstsq(design, points[:, 2])[0]))


def published(points: Floats, degree: int) -> float:
    """A sum of powers for every entry of the normal matrix."""
    x, y, z = points.T
    terms = [(k, m) for k in range(degree + 1) for m in range(degree + 1)]
    normal = [[np.sum(x ** (i + k) * y ** (j + m)) for k, m in terms] for i, j in terms]
    design = np.array([x**k * y**m for k, m in terms])
    return float(np.std(z - np.linalg.solve(normal, design @ z) @ design))


def scattered(count: int) -> Floats:
    x, y = np.random.default_rng(2).uniform(-1, 1, (2, count))
    return np.asarray(np.c_[x, y, heights(x, y)])


def beside(name: str, data: Floats, degree: int, peer: Any, target: float, rounds: int) -> None:
    given: dict[str, Any] = {"points" if data.shape[1] == 3 else "data": data}
    ours = partial(inspan.trend, **given, degree=degree)
    results = []
    own, theirs = median_ms([ours, lambda: results.append(peer(data, degree))], rounds, 0.2)
    if abs(results[0] / (ours().rms or 0) - 1) > 1e-6:
        raise SystemExit(f"{name}: the residuals differ")
    ratio = at_least(theirs / own, target) if target else f"{theirs / own:.0f}"
    print(
        f"{name}: {own:.1f} ms, {peer.__name__} {theirs:.1f} ms, times as fast {ratio}", flush=True
    )


def file_to_file(folder: Path) -> None:
    tifffile.imwrite(folder / "plain.tif", terrain(5040).astype(np.float32))
    run = partial(subprocess.run, check=True, cwd=folder, capture_output=True)
    place = ["-a_srs", "EPSG:32632", "-a_ullr", "500000", "4050400", "550400", "4000000"]
    run(["gdal_translate", *place, "plain.tif", "in.tif"])
    ours = [str(PROGRAM), "trend", "in.tif", "--total", "3", "--trend", "a.tif"]
    gmt = ["gmt", "grdtrend", "in.tif", "-N10", "-Tb.tif=gd:GTiff"]
    own, theirs = median_ms([partial(run, ours), partial(run, gmt)], 3)
    if np.abs(tifffile.imread(folder / "a.tif") - tifffile.imread(folder / "b.tif")).max() > 0.01:
        raise SystemExit("inspan and GMT gave different surfaces")
    times = f"{own:.0f} ms, GMT {theirs:.0f} ms, {at_least(theirs / own, 2)}"
    print(f"5040x5040 GeoTIFF to GeoTIFF, cubic: {times}")


def growth(folder: Path) -> None:
    jobs = [
        partial(inspan.trend, points=scattered(count), degree=20) for count in (10**6, 4 * 10**6)
    ]
    print("degree 20, ms for 1M and 4M points: {:.0f} and {:.0f}".format(*median_ms(jobs, 1)))
    half = np.where(np.tri(2000, dtype=bool), terrain(2000), np.nan)
    for degree in 12, 20, 40:
        found = inspan.trend(half, degree=degree)
        note = "" if found.converged else ", not converged"
        outcome = f"{found.run.seconds:.2f} s, {found.fits[0].method}{note}"
        print(f"half of 2000x2000, degree {degree}: {outcome}")

    side = 15812
    row = heights(np.linspace(-1, 1, side), np.zeros(1)).astype(np.float32)
    strips = ((row + np.float32(n % 97)).tobytes() for n in range(side))
    file = folder / "vast.tif"
    tifffile.imwrite(file, strips, shape=(side, side), dtype=np.float32, rowsperstrip=1)
    start = time.perf_counter()
    peak = peak_megabytes("trend", file, "--degree", "40", "--residual", folder / "r.tif")
    seconds = time.perf_counter() - start
    print(f"250M cells, degree 40, file to file: {seconds:.1f} s, peak MB {at_most(peak, 500)}")


def compare() -> None:
    beside("5040x5040, degree 40", terrain(5040), 40, separable, 1, 7)
    beside("140,000 points, degree 20", scattered(140_000), 20, lstsq, 40, 1)
    beside("10,000 points, degree 5", scattered(10_000), 5, published, 0, 1)
    with TemporaryDirectory(dir=BUILD) as folder:
        file_to_file(Path(folder))


def main() -> None:
    on_one_core_and_all(__file__)
    print()
    with TemporaryDirectory(dir=BUILD) as folder:
        growth(Path(folder))


if __name__ == "__main__":
    compare()
