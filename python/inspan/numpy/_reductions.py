"""Sums, extremes and moments, with and without NaN."""

import builtins
import math
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from inspan._array import Array, Axes, refuse_out, setting, type_name
from inspan._errors import TypeMisuse, ValueMisuse
from inspan.numpy._common import along, apply, axes_in, axis_in, inexact, line_along, own
from inspan.numpy._shapes import broadcast_to, concatenate

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "average", "count_nonzero", "cumprod",
    "cumsum", "cumulative_prod", "cumulative_sum", "diff", "max", "mean", "min", "nanargmax",
    "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmin", "nanprod", "nanstd",
    "nansum", "nanvar", "prod", "ptp", "std", "sum", "var",
]  # fmt: skip


def _total(name: str, x: ArrayLike, axis: Axes, dtype: DTypeLike | None, *more: bool) -> Array:
    a = own(x)
    if dtype is None:
        total = apply(name, a, setting(axis), *more)
        # inspan's own sum of uint8 is int64.
        return total.astype("uint64") if a.dtype.char == "B" else total
    return apply(name, a, setting(axis), *more, type_name(dtype))


def sum(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    return _total("sum", x, axis, dtype, keepdims)


def prod(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    return _total("prod", x, axis, dtype, keepdims)


def mean(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    return apply("mean", x, setting(axis), keepdims, type_name(dtype))


def var(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    correction: float = 0,
) -> Array:
    a = x if dtype is None or own(x).dtype.kind == "c" else own(x).astype(dtype)
    spread = apply("var", a, setting(axis), keepdims, setting(ddof or correction))
    return spread if dtype is None else spread.astype(dtype)


def std(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    correction: float = 0,
) -> Array:
    return apply("sqrt", var(x, axis, dtype, ddof=ddof, keepdims=keepdims, correction=correction))


def min(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return apply("min", x, setting(axis), keepdims)


def max(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return apply("max", x, setting(axis), keepdims)


amin, amax = min, max


def ptp(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    x = own(a)
    return max(x, axis, keepdims=keepdims) - min(x, axis, keepdims=keepdims)


def argmin(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    return apply("argmin", x, setting(axis), keepdims)


def argmax(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    return apply("argmax", x, setting(axis), keepdims)


def any(x: ArrayLike, /, axis: Axes = None, *, out: None = None, keepdims: bool = False) -> Array:
    refuse_out(out)
    return apply("any", x, setting(axis), keepdims)


def all(x: ArrayLike, /, axis: Axes = None, *, out: None = None, keepdims: bool = False) -> Array:
    refuse_out(out)
    return apply("all", x, setting(axis), keepdims)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return apply("count_nonzero", x, setting(axis), keepdims)


def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    x = inexact(a)
    if weights is None:
        result = mean(x, axis, keepdims=keepdims)
        return (result, result * 0 + x.size / builtins.max(result.size, 1)) if returned else result
    given = own(weights)
    if given.shape != x.shape:
        axes = axes_in(axis, x.ndim)
        if axis is None or len(axes) != 1 or given.shape != (x.shape[axes[0]],):
            kind = ValueMisuse if axis is not None and len(axes) == 1 else TypeMisuse
            raise kind(f"weights of shape {given.shape} do not suit the shape {x.shape}")
        given = broadcast_to(line_along(given, axes[0], x.ndim), x.shape)
    products = x * given
    total = sum(given, axis, products.dtype, keepdims=keepdims)
    if (total == 0).any():
        raise ZeroDivisionError("the weights sum to zero")
    result = sum(products, axis, keepdims=keepdims) / total
    return (result, total) if returned else result


def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    return _total("cumsum", a, axis, dtype)


def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    return _total("cumprod", a, axis, dtype)


def _running(
    name: str, x: ArrayLike, axis: int | None, dtype: DTypeLike | None, first: int | None
) -> Array:
    a = own(x)
    if axis is None and a.ndim > 1:
        raise ValueMisuse("an axis must be named for an array of more than one")
    running = _total(name, a, axis, dtype)
    if first is None:
        return running
    shape = list(running.shape)
    shape[axis or 0] = 1
    return concatenate(
        [apply("full", tuple(shape), first, type_name(running.dtype)), running], axis or 0
    )


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    return _running("cumsum", x, axis, dtype, 0 if include_initial else None)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    return _running("cumprod", x, axis, dtype, 1 if include_initial else None)


def diff(
    x: ArrayLike,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    a = own(x)
    place = axis_in(axis, a.ndim)
    if n != 0 and (prepend is not None or append is not None):
        edge = (*a.shape[:place], 1, *a.shape[place + 1 :])
        parts = [own(part) for part in (prepend, a, append) if part is not None]
        a = concatenate([part if part.ndim else broadcast_to(part, edge) for part in parts], place)
    return (
        apply("diff", a, setting(n), place)
        if a.size > 0 or n < 0
        else +along(a, place, slice(n, None))
    )


def _without_nan(x: ArrayLike, value: float) -> Array:
    a = own(x)
    return apply("where", a != a, value, a) if a.dtype.kind in "fc" else a


def nansum(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    return sum(_without_nan(a, 0), axis, dtype, keepdims=keepdims)


def nanprod(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    return prod(_without_nan(a, 1), axis, dtype, keepdims=keepdims)


def nancumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    return cumsum(_without_nan(a, 0), axis, dtype)


def nancumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    return cumprod(_without_nan(a, 1), axis, dtype)


def _widened(x: ArrayLike, dtype: DTypeLike | None) -> tuple[Array, Any]:
    """float16 could not hold a sum or a count. Also gives the result's type."""
    a = inexact(x if dtype is None else own(x).astype(dtype))
    return a.astype("float32") if a.itemsize == 2 else a, a.dtype


def _count(a: Array, axis: Axes, keepdims: bool) -> Array:
    return sum((a == a).astype(a.real.dtype), axis, keepdims=keepdims)


def nanmean(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    x, final = _widened(a, dtype)
    return (nansum(x, axis, keepdims=keepdims) / _count(x, axis, keepdims)).astype(final)


def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    correction: float = 0,
) -> Array:
    x, final = _widened(a, dtype)
    gaps = apply("where", x != x, 0, x - nanmean(x, axis, keepdims=True))
    squares = sum((gaps * gaps.conj()).real, axis, keepdims=keepdims)
    freedom = _count(x, axis, keepdims) - (ddof or correction)
    spread = apply("where", freedom > 0, squares / freedom, math.nan)
    return spread if final.kind == "c" else spread.astype(final)


def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    correction: float = 0,
) -> Array:
    return apply(
        "sqrt", nanvar(a, axis, dtype, ddof=ddof, keepdims=keepdims, correction=correction)
    )


def _nan_extreme(name: str, x: ArrayLike, worst: float, axis: Axes, keepdims: bool) -> Array:
    a = own(x)
    best = apply(name, _without_nan(a, worst), setting(axis), keepdims)
    # The second pass is made only where a line may be all NaN.
    if a.dtype.kind not in "fc" or not (best == worst).any():
        return best
    return apply("where", all(a != a, axis, keepdims=keepdims), math.nan, best)


def nanmin(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _nan_extreme("min", a, math.inf, axis, keepdims)


def nanmax(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _nan_extreme("max", a, -math.inf, axis, keepdims)


def _nan_place(name: str, x: ArrayLike, worst: float, axis: int | None, keepdims: bool) -> Array:
    a = own(x)
    if a.size > 0 and all(a != a, axis).any():
        raise ValueMisuse(f"a line of only NaN has no {name}")
    return apply(name, _without_nan(a, worst), setting(axis), keepdims)


def nanargmin(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    return _nan_place("argmin", a, math.inf, axis, keepdims)


def nanargmax(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    return _nan_place("argmax", a, -math.inf, axis, keepdims)
