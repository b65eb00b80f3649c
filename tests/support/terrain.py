"""Made-up terrain, and references for its least squares."""

import json
import math
import subprocess
from decimal import Decimal, localcontext

import numpy as np
from numpy.polynomial import legendre


def hills(rows=60, columns=80, seed=1):
    y, x = np.mgrid[0 : 1 : rows * 1j, 0 : 1 : columns * 1j]
    noise = np.random.default_rng(seed).normal(size=x.shape)
    return 900 + 80 * np.sin(5 * x + 2 * y * y) + 30 * np.cos(9 * x * y) + noise


def scattered(count=3000, seed=1):
    random = np.random.default_rng(seed)
    x, y = random.random((2, count))
    z = 900 + 80 * np.sin(5 * x + 2 * y * y) + random.normal(size=count)
    return np.c_[1000 * x, 700 * y, z].round(3)


def cells_of(grid):
    rows, columns = np.nonzero(np.isfinite(grid))
    return np.c_[columns, rows, grid[rows, columns]]


def numpy_fit(points, degree_x, degree_y=None, total=False, weights=None):
    """The rms and the fitted heights."""
    degree_y = degree_x if degree_y is None else degree_y
    u, v = (2 * (c - c.min()) / (np.ptp(c) or 1) - 1 for c in points.T[:2])
    design = legendre.legvander2d(u, v, [degree_x, degree_y])
    if total:
        design = design[
            :, np.add.outer(range(degree_x + 1), range(degree_y + 1)).ravel() <= degree_x
        ]
    root = np.sqrt(np.ones(len(u)) if weights is None else weights)
    fitted = design @ np.linalg.lstsq(design * root[:, None], points[:, 2] * root)[0]
    return np.linalg.norm(root * (points[:, 2] - fitted)) / np.linalg.norm(root), fitted


def exact_rms(points, degree):
    """Of whole numbers: their normal equations in powers, eliminated with 400 digits."""
    x, y, z = np.array(points.astype(int).tolist(), object).T
    powers = range(degree + 1)
    design = np.array([x**k * y**m for k in powers for m in powers] + [z])
    with localcontext(prec=400):
        matrix = design.dot(design.T) * Decimal(1)
        for at in range(len(matrix) - 1):
            rest = slice(at + 1, None)
            matrix[rest, rest] -= np.outer(matrix[rest, at] / matrix[at, at], matrix[at, rest])
        return math.sqrt(matrix[-1, -1] / len(z))


def exact_heights(model, points):
    """The stored model as docs/trend.md defines it, with 100 digits."""

    def chebyshev(value, axis, count):
        u = (Decimal(value) - Decimal(model["origin"][axis])) / Decimal(model["scale"][axis])
        values = [Decimal(1), u]
        while len(values) < count:
            values.append(2 * u * values[-1] - values[-2])
        return np.array(values[:count])

    with localcontext(prec=100):
        table = np.vectorize(Decimal)(np.array(model["coefficients"])).sum(axis=0)
        rows, columns = table.shape
        sums = [
            chebyshev(y, 1, rows).dot(table).dot(chebyshev(x, 0, columns))
            for x, y, *_ in points.tolist()
        ]
        return np.float64(sums) + model["base"]


def write_ascii_grid(file, grid, corner="corner", no_data=-9999):
    rows, columns = grid.shape
    header = f"ncols {columns}\nnrows {rows}\nxll{corner} 500000\nyll{corner} 4000000\ncellsize 30"
    values = np.where(np.isnan(grid), no_data, grid)
    np.savetxt(file, values, "%.17g", header=f"{header}\nNODATA_value {no_data}", comments="")
    return file


def gdal_translate(*arguments):
    subprocess.run(
        ["gdal_translate", "-q", "-oo", "DATATYPE=Float64", *map(str, arguments)], check=True
    )
    return arguments[-1]


def gdal_info(file):
    return json.loads(subprocess.check_output(["gdalinfo", "-json", file]))
