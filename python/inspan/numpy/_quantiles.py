"""Medians and percentiles."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inspan._array import Array, Axes
from inspan._errors import TypeMisuse, UnsupportedError, ValueMisuse
from inspan.numpy._common import apply, axes_in, own

__all__ = [
    "median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile",
]  # fmt: skip

# From a place between two ranks, and NumPy's functions or inspan's, to the place that counts.
_METHODS: dict[str, Callable[[Any], Any]] = {
    "linear": lambda place: place,
    "lower": np.floor,
    "higher": np.ceil,
    "nearest": np.rint,
    "midpoint": lambda place: (np.floor(place) + np.ceil(place)) / 2,
}
_TAKES_AN_ELEMENT = ("lower", "higher", "nearest")


def _as_rows(a: Array, axis: Axes, keepdims: bool) -> tuple[Array, tuple[int, ...]]:
    """With the axes as one last axis, and the shape of a result."""
    axes = axes_in(axis, a.ndim)
    kept = [one for one in range(a.ndim) if one not in axes]
    shape = [1 if one in axes else a.shape[one] for one in range(a.ndim) if keepdims or one in kept]
    length = math.prod(a.shape[one] for one in axes)
    rows = a.transpose(*kept, *axes) if a.ndim > 1 else a
    return rows.reshape(math.prod(shape), length), tuple(shape)


def _between(low: Array, high: Array, share: Any, is_median: bool) -> Array:
    """NumPy's, which is exact at both ends."""
    if is_median:
        return apply("where", share == 0, low, (low + high) / 2)
    gap = high - low
    return apply("where", share < 0.5, low + gap * share, high - gap * (1 - share))


def _neighbours(rows: Array, shares: NDArray[Any], method: str) -> tuple[Array, Array, Any]:
    """The elements on both sides of each share of each row, and how far it is from the lower."""
    last = rows.shape[1] - 1
    places = _METHODS[method](shares * last)
    below = np.floor(places).astype(int).tolist()
    found = apply(
        "order_statistics", rows, (*below, *(min(rank + 1, last) for rank in below), last)
    )
    if rows.dtype.kind == "f":  # NaN is last.
        found = apply("where", apply("isnan", found[:, -1:]), math.nan, found)
    return found[:, : len(below)], found[:, len(below) : -1], own(places - below)


def _neighbours_without_nan(
    rows: Array, shares: NDArray[Any], method: str
) -> tuple[Array, Array, Any]:
    ordered = apply("sort", rows)
    last = apply("maximum", (rows == rows).sum(1, keepdims=True) - 1, 0)
    places = _METHODS[method](last * shares)
    below = apply("floor", places).astype("int64")
    above = apply("minimum", below + 1, last)
    return (
        apply("take_along_axis", ordered, below),
        apply("take_along_axis", ordered, above),
        places - below,
    )


def _quantile(
    a: ArrayLike, q: Any, axis: Axes, method: str, keepdims: bool, skips_nan: bool
) -> Array:
    x, shares = own(a), np.asarray(q)
    is_median = method == "median"
    if is_median:
        method = "linear"
    if method not in _METHODS:
        raise UnsupportedError(f"the method must be one of {', '.join(_METHODS)}, not {method!r}")
    if x.dtype.kind == "c":
        raise TypeMisuse("quantiles are of real numbers")
    if not np.all((shares >= 0) & (shares <= 1)):
        raise ValueMisuse("quantiles must be from 0 to 1, and percentiles from 0 to 100")
    dtype = x.dtype if x.dtype.kind == "f" else np.dtype(float)
    if method in _TAKES_AN_ELEMENT:
        dtype = x.dtype
    elif type(q) not in (int, float):
        dtype = np.promote_types(dtype, shares.dtype)
    rows, shape = _as_rows(x, axis, keepdims)
    skips_nan = skips_nan and x.dtype.kind == "f"
    if skips_nan and len(rows) == 1:
        rows, skips_nan = rows[rows == rows][None], False
    if rows.size == 0:
        return apply(
            "full", shares.shape + shape, math.nan, dtype.name if dtype.kind == "f" else None
        )
    find = _neighbours_without_nan if skips_nan else _neighbours
    low, high, share = find(rows, shares.ravel().astype(float), method)
    if method not in _TAKES_AN_ELEMENT:
        working = np.promote_types(dtype, "float32")
        low = _between(low.astype(working), high.astype(working), share.astype(working), is_median)
    return +low.astype(dtype).T.reshape(shares.shape + shape)


def _of_hundred(q: Any) -> Any:
    return q / 100 if type(q) in (int, float) else np.asarray(q) / 100


def median(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    x = own(a)
    if x.size > 0 and x.dtype.char in "df" and not keepdims and axis is None:
        # The commonest case, in few steps. NaN is last.
        low, high, last = apply("order_statistics", x.ravel(), ((x.size - 1) // 2, x.size // 2, -1))
        return apply("where", last == last, (low + high) / 2 if x.size % 2 == 0 else low, last)
    return _quantile(x, 0.5, axis, "median", keepdims, False)


def nanmedian(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _quantile(a, 0.5, axis, "median", keepdims, True)


def quantile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    return _quantile(a, q, axis, method, keepdims, False)


def nanquantile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    return _quantile(a, q, axis, method, keepdims, True)


def percentile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    return _quantile(a, _of_hundred(q), axis, method, keepdims, False)


def nanpercentile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    return _quantile(a, _of_hundred(q), axis, method, keepdims, True)
