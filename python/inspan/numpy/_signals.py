"""Padding, interpolating, convolving and differentiating samples."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from inspan._array import Array, Axes, type_name
from inspan._errors import TypeMisuse, UnsupportedError, ValueMisuse
from inspan.numpy._common import (
    Shape,
    along,
    apply,
    axes_in,
    axis_in,
    dense_strides,
    gather,
    inexact,
    line_along,
    own,
    strided,
    wholes,
)
from inspan.numpy._creation import full_like
from inspan.numpy._quantiles import median
from inspan.numpy._shapes import atleast_1d, broadcast_to, concatenate

__all__ = [
    "convolve", "correlate", "gradient", "interp", "pad", "polyval", "trapezoid",
]  # fmt: skip

_PERIODIC = ("reflect", "symmetric", "wrap")
_STATISTICS: dict[str, Any] = {
    "maximum": Array.max,
    "minimum": Array.min,
    "mean": Array.mean,
    "median": median,
}
# Up to this many weights are written out, each with a shifted view, as one fused kernel.
_MOST_TAPS = 48


def sliding_window_view(x: ArrayLike, window_shape: Shape, axis: Axes = None) -> Array:
    a, widths = own(x), wholes(window_shape)
    axes = [axis_in(one, a.ndim) for one in (range(a.ndim) if axis is None else wholes(axis))]
    if len(axes) != len(widths):
        raise ValueMisuse(f"a window of {len(widths)} axes does not suit {len(axes)}")
    shape, steps = list(a.shape), dense_strides(a.shape)
    for one, width in zip(axes, widths, strict=True):
        if not 0 <= width <= shape[one]:
            raise ValueMisuse(f"a window of {width} does not fit an axis of {shape[one]}")
        shape[one] -= width - 1
    return strided(a, [*shape, *widths], 0, [*steps, *(steps[one] for one in axes)])


def _for_each_end(values: Any, ndim: int) -> list[list[Any]]:
    if type(values) in (int, float):
        return [[values, values]] * ndim
    try:
        pairs: list[list[Any]] = np.broadcast_to(np.asarray(values), (ndim, 2)).tolist()
    except ValueError:
        raise ValueMisuse(f"{values!r} does not give each of {ndim} axes two ends") from None
    return pairs


def _border(a: Array, axis: int, places: range, mode: str, value: Any) -> Array:
    """What lies at these places, which are beyond one end of the axis."""
    length, shape = a.shape[axis], (*a.shape[:axis], len(places), *a.shape[axis + 1 :])
    if mode in ("constant", "empty") or not places:
        return broadcast_to(own(value).astype(a.dtype), shape)
    if length == 0:
        raise ValueMisuse(f"an empty axis cannot be padded by {mode}")
    if mode in _STATISTICS:
        summary = _STATISTICS[mode](a, axis, keepdims=True)
        return broadcast_to(
            (summary.round() if a.dtype.kind in "iu" else summary).astype(a.dtype), shape
        )
    if mode == "edge" or length == 1:
        return broadcast_to(along(a, axis, slice(1) if places[0] < 0 else slice(-1, None)), shape)
    period = {"wrap": length, "symmetric": 2 * length, "reflect": 2 * length - 2}[mode]
    inside = apply("arange", places.start, places.stop) % period
    mirrored = period - inside - (mode == "symmetric")
    return apply("take", a, apply("where", inside < length, inside, mirrored), axis)


def pad(
    array: ArrayLike, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0
) -> Array:
    a = own(array)
    if mode not in ("constant", "empty", "edge", *_PERIODIC, *_STATISTICS):
        raise UnsupportedError(f"pad has no mode {mode!r}")
    if np.asarray(pad_width).dtype.kind not in "iu":
        raise TypeMisuse("the widths of padding must be whole numbers")
    widths, values = _for_each_end(pad_width, a.ndim), _for_each_end(constant_values, a.ndim)
    if any(min(pair) < 0 for pair in widths):
        raise ValueMisuse("the widths of padding must be 0 or more")
    if mode == "constant" and type(constant_values) in (int, float):
        shape = tuple(sum(pair) + extent for pair, extent in zip(widths, a.shape, strict=True))
        padded = full_like(a, constant_values, shape=shape)
        padded[
            tuple(slice(pair[0], pair[0] + n) for pair, n in zip(widths, a.shape, strict=True))
        ] = a
        return padded
    for axis, (before, after) in enumerate(widths):
        first = _border(a, axis, range(-before, 0), mode, values[axis][0])
        last = _border(a, axis, range(a.shape[axis], a.shape[axis] + after), mode, values[axis][1])
        a = concatenate([first, a, last], axis)
    return +a


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: Any = None,
    right: Any = None,
    period: float | None = None,
) -> Array:
    at, knots, values = own(x).astype(float), own(xp).astype(float), own(fp)
    if knots.ndim != 1 or knots.shape != values.shape or knots.size == 0:
        raise ValueMisuse(
            f"interp needs as many values as points, not {values.shape} and {knots.shape}"
        )
    if values.dtype.kind == "c":
        parts = (
            interp(at, knots, part(values), left and part(left), right and part(right), period)
            for part in (np.real, np.imag)
        )
        return apply("make_complex", *parts)
    values = values.astype(float)
    if period is not None:
        if period == 0:
            raise ValueMisuse("the period must not be 0")
        period, left, right = abs(period), None, None
        at, order = at % period, (knots % period).argsort()
        knots, values = (knots % period)[order], values[order]
        knots = concatenate([knots[-1:] - period, knots, knots[:1] + period])
        values = concatenate([values[-1:], values, values[:1]])
    slopes = concatenate([apply("diff", values) / apply("diff", knots), [0.0]])
    if apply("isnan", slopes).any():  # Between equal infinities.
        slopes = apply("where", values == apply("shift", values, -1), 0, slopes)
    place = apply("maximum", apply("searchsorted", knots, at, "right") - 1, 0)
    start, base = gather(knots, place), gather(values, place)
    line = gather(slopes, place) * (at - start) + base
    line = apply("where", at == start, base, line)
    line = apply("where", at > knots[-1], values[-1] if right is None else right, line)
    return apply("where", at < knots[0], values[0] if left is None else left, line)


def _slide(a: Array, weights: Array, first: int, count: int) -> Array:
    """result[i] is the sum of weights[k] * a[first + i + k], in which k stays inside a."""
    width, taps = weights.size, np.asarray(weights)
    before, after = max(-first, 0), max(first + count + width - 1 - a.size, 0)
    if before + after > 0:
        name = type_name(a.dtype)
        padded = apply(
            "concatenate", (apply("zeros", before, name), a, apply("zeros", after, name)), 0
        )
        if not np.isfinite(taps).all():
            # A weight beyond the ends must not make NaN of the padding.
            places = apply("arange", first, first + count)[:, None] + apply("arange", width)
            products = sliding_window_view(padded, width) * weights
            return apply("where", (places >= 0) & (places < a.size), products, 0).sum(1)
        a = padded
    if width > _MOST_TAPS or a.dtype.char in "?e":
        return sliding_window_view(a, width) @ weights
    first_tap, *others = taps.tolist()
    total: Array = a[:count] * first_tap
    for at, tap in enumerate(others, 1):
        total = total + a[at : at + count] * tap
    return total


def _lines(a: ArrayLike, v: ArrayLike, mode: str) -> tuple[Array, Array]:
    x, y = atleast_1d(a, v)
    if x.ndim > 1 or y.ndim > 1 or x.size == 0 or y.size == 0:
        raise ValueMisuse(
            f"one axis with elements is needed, not the shapes {x.shape} and {y.shape}"
        )
    if mode not in ("full", "same", "valid"):
        raise ValueMisuse(f"the mode must be full, same or valid, not {mode!r}")
    dtype = np.promote_types(x.dtype, y.dtype)
    return x.astype(dtype, copy=False), y.astype(dtype, copy=False)


def _correlated(long: Array, short: Array, mode: str) -> Array:
    n, width = long.size, short.size
    first, count = {
        "full": (1 - width, n + width - 1),
        "same": (-(width // 2), n),
        "valid": (0, n - width + 1),
    }[mode]
    return _slide(long, short, first, count)


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Array:
    x, y = _lines(a, v, mode)
    return _correlated(x, y[::-1], mode) if x.size >= y.size else _correlated(y, x[::-1], mode)


def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Array:
    x, y = _lines(a, v, mode)
    return (
        _correlated(x, y.conj(), mode)
        if x.size >= y.size
        else +_correlated(y.conj(), x, mode)[::-1]
    )


def _uneven_slope(a: Array, axis: int, places: Array) -> Array:
    """Of the parabola through each element and its neighbours."""
    if places.shape != (a.shape[axis],):
        raise ValueMisuse(f"places of shape {places.shape} do not suit an axis of {a.shape[axis]}")
    gaps = line_along(apply("diff", places), axis, a.ndim)
    slopes = apply("diff", a, 1, axis) / gaps
    before, after = along(slopes, axis, slice(-1)), along(slopes, axis, slice(1, None))
    inner = (before * gaps[1:] + after * gaps[:-1]) / (gaps[1:] + gaps[:-1])
    ends = along(slopes, axis, slice(1)), along(slopes, axis, slice(-1, None))
    return concatenate([ends[0], inner, ends[1]], axis, dtype=a.dtype)


def gradient(f: ArrayLike, *spacings: Any, axis: Axes = None, edge_order: int = 1) -> Any:
    a = inexact(f)
    axes = axes_in(axis, a.ndim)
    steps = spacings * len(axes) if len(spacings) == 1 else spacings or (1.0,) * len(axes)
    if edge_order != 1:
        raise UnsupportedError("gradient takes edges of the first order")
    if len(steps) != len(axes):
        raise TypeMisuse(f"{len(steps)} spacings do not suit {len(axes)} axes")
    slopes = []
    for one, step in zip(axes, steps, strict=True):
        if a.shape[one] < 2:
            raise ValueMisuse("a gradient needs at least two elements along each axis")
        if np.ndim(step) > 0:
            slopes.append(_uneven_slope(a, one, inexact(step)))
            continue
        places = line_along(apply("arange", a.shape[one]), one, a.ndim)
        span = apply("where", (places == 0) | (places == a.shape[one] - 1), step, 2 * step)
        rise = apply("shift", a, -1, one) - apply("shift", a, 1, one)
        slopes.append(rise / span.astype(a.real.dtype))
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: float = 1.0, axis: int = -1) -> Array:
    a = own(y)
    step: Array | float = dx
    if x is not None:
        at = own(x)
        step = (
            line_along(apply("diff", at), axis, a.ndim)
            if at.ndim == 1
            else apply("diff", at, 1, axis)
        )
    return (step * (along(a, axis, slice(1, None)) + along(a, axis, slice(-1))) / 2.0).sum(axis)


def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    at = own(x)
    total = apply("zeros_like", at)
    for coefficient in own(p):
        total = total * at + coefficient
    return total
