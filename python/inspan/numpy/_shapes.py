"""Changing an array's shape, and joining, cutting and repeating arrays."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from inspan._array import Array, Axes, operands, setting
from inspan._errors import UnsupportedError, ValueMisuse
from inspan.numpy._common import (
    Shape,
    along,
    apply,
    axes_in,
    axis_in,
    dense_strides,
    own,
    strided,
    whole,
    wholes,
)

__all__ = [
    "append", "array_split", "atleast_1d", "atleast_2d", "broadcast_arrays", "broadcast_shapes",
    "broadcast_to", "column_stack", "concat", "concatenate", "diag", "diagonal", "expand_dims",
    "flip", "fliplr", "flipud", "hstack", "matrix_transpose", "moveaxis", "ndim", "permute_dims",
    "ravel", "repeat", "reshape", "roll", "rot90", "shape", "size", "split", "squeeze", "stack",
    "swapaxes", "tile", "transpose", "unstack", "vstack",
]  # fmt: skip


def shape(a: ArrayLike) -> tuple[int, ...]:
    return own(a).shape


def ndim(a: ArrayLike) -> int:
    return own(a).ndim


def size(a: ArrayLike, axis: Axes = None) -> int:
    x = own(a)
    return math.prod(x.shape[one] for one in axes_in(axis, x.ndim))


def reshape(x: ArrayLike, /, shape: Shape, order: str = "C", *, copy: bool | None = None) -> Array:
    if order not in ("C", "F"):
        raise UnsupportedError(f"the order must be 'C' or 'F', not {order!r}")
    result = (
        own(x).T.reshape(wholes(shape)[::-1]).T
        if order == "F"
        else apply("reshape", x, setting(shape))
    )
    return result.copy() if copy else result


def ravel(a: ArrayLike, order: str = "C") -> Array:
    return reshape(a, own(a).size, order)


def transpose(a: ArrayLike, axes: Axes = None) -> Array:
    return apply("transpose", a, setting(axes))


def permute_dims(x: ArrayLike, /, axes: Sequence[int]) -> Array:
    return transpose(x, axes)


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    return apply("swapaxes", a, setting(axis1), setting(axis2))


def matrix_transpose(x: ArrayLike, /) -> Array:
    return swapaxes(x, -1, -2)


def moveaxis(x: ArrayLike, /, source: Shape, destination: Shape) -> Array:
    a = own(x)
    sources, places = axes_in(source, a.ndim), axes_in(destination, a.ndim)
    if len(sources) != len(places):
        raise ValueMisuse("moveaxis needs as many destinations as sources")
    order = [axis for axis in range(a.ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return a.transpose(order)


def expand_dims(x: ArrayLike, /, axis: Shape = 0) -> Array:
    a = own(x)
    count = a.ndim + len(wholes(axis))
    added, extents = axes_in(axis, count), iter(a.shape)
    return a.reshape([1 if place in added else next(extents) for place in range(count)])


def squeeze(x: ArrayLike, /, axis: Axes = None) -> Array:
    return apply("squeeze", x, setting(axis))


def atleast_1d(*arrays: ArrayLike) -> Any:
    results = tuple(a if a.ndim > 0 else a[None] for a in map(own, arrays))
    return results[0] if len(results) == 1 else results


def atleast_2d(*arrays: ArrayLike) -> Any:
    results = tuple(a if a.ndim > 1 else a.reshape(1, a.size) for a in map(own, arrays))
    return results[0] if len(results) == 1 else results


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueMisuse(f"the shapes {shapes} cannot be broadcast together") from None


def broadcast_to(x: ArrayLike, /, shape: Shape) -> Array:
    return apply("broadcast_to", x, setting(shape))


def broadcast_arrays(*arrays: ArrayLike) -> list[Array]:
    given = list(map(own, arrays))
    common = broadcast_shapes(*(a.shape for a in given))
    return [a if a.shape == common else broadcast_to(a, common) for a in given]


def flip(x: ArrayLike, /, axis: Axes = None) -> Array:
    return apply("flip", x, setting(axis))


def fliplr(m: ArrayLike) -> Array:
    return flip(m, 1)


def flipud(m: ArrayLike) -> Array:
    return flip(m, 0)


def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    a = own(m)
    first, second = axes_in(axes, a.ndim)
    for _ in range(k % 4):
        a = swapaxes(flip(a, second), first, second)
    return a[...]


def roll(x: ArrayLike, /, shift: Shape, axis: Axes = None) -> Array:
    a = own(x)
    if axis is None:
        return apply("roll", a, sum(wholes(shift)) % max(a.size, 1))
    shifts, axes = wholes(shift), wholes(axis)
    (count,) = broadcast_shapes(len(shifts), len(axes))
    for step, one in itertools.islice(zip(itertools.cycle(shifts), itertools.cycle(axes)), count):
        a = apply("roll", a, step, one)
    return +a


def _parts(arrays: Any, dtype: DTypeLike | None = None) -> tuple[Array, ...]:
    parts: tuple[Any, ...] = operands(arrays)
    return tuple(own(part) if dtype is None else own(part).astype(dtype) for part in parts)


def concatenate(
    arrays: Sequence[ArrayLike], /, axis: int | None = 0, *, dtype: DTypeLike | None = None
) -> Array:
    parts = _parts(arrays, dtype)
    if axis is None:
        parts = tuple(part.ravel() for part in parts)
    return apply("concatenate", parts, setting(axis or 0))


concat = concatenate


def stack(
    arrays: Sequence[ArrayLike], /, axis: int = 0, *, dtype: DTypeLike | None = None
) -> Array:
    return apply("stack", _parts(arrays, dtype), setting(axis))


def vstack(tup: Sequence[ArrayLike]) -> Array:
    return concatenate([atleast_2d(part) for part in _parts(tup)])


def hstack(tup: Sequence[ArrayLike]) -> Array:
    parts = [atleast_1d(part) for part in _parts(tup)]
    return concatenate(parts, 0 if parts and parts[0].ndim == 1 else 1)


def column_stack(tup: Sequence[ArrayLike]) -> Array:
    return concatenate([a if a.ndim > 1 else a.reshape(a.size, 1) for a in _parts(tup)], 1)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    return concatenate([arr, values], axis)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    a = own(x)
    return tuple(along(a, axis, at) for at in range(a.shape[axis_in(axis, a.ndim)]))


def array_split(ary: ArrayLike, indices_or_sections: Shape, axis: int = 0) -> list[Array]:
    a = own(ary)
    length = a.shape[axis_in(axis, a.ndim)]
    cuts = wholes(indices_or_sections)
    if np.ndim(indices_or_sections) == 0:
        if cuts[0] <= 0:
            raise ValueMisuse(f"an array cannot be split into {cuts[0]} parts")
        each, longer = divmod(length, cuts[0])
        cuts = tuple(at * each + min(at, longer) for at in range(1, cuts[0]))
    return [along(a, axis, slice(*ends)) for ends in itertools.pairwise((0, *cuts, length))]


def split(ary: ArrayLike, indices_or_sections: Shape, axis: int = 0) -> list[Array]:
    parts = array_split(ary, indices_or_sections, axis)
    if np.ndim(indices_or_sections) == 0 and parts[0].shape != parts[-1].shape:
        raise ValueMisuse(f"the axis cannot be split into {indices_or_sections} equal parts")
    return parts


def repeat(x: ArrayLike, /, repeats: Any, axis: int | None = None) -> Array:
    a = own(x).ravel() if axis is None else own(x)
    place = axis_in(axis or 0, a.ndim)
    before, length, after = a.shape[:place], a.shape[place], a.shape[place + 1 :]
    counts = own(repeats)
    if counts.size > 0 and (counts.dtype.kind not in "iub" or counts.min() < 0):
        raise ValueMisuse("repeats must be whole numbers of 0 or more")
    if counts.size == 1:
        spread = broadcast_to(expand_dims(a, place + 1), (*before, length, int(counts), *after))
        return +spread.reshape(*before, length * int(counts), *after)
    if counts.shape != (length,):
        raise ValueMisuse(f"repeats of shape {counts.shape} do not suit an axis of {length}")
    ends = counts.astype("int64").cumsum()
    total = int(ends[-1]) if length > 0 else 0
    # An element's source is the count of the runs that have ended by its place.
    return apply("take", a, apply("bincount", ends, None, total + 1)[:total].cumsum(), place)


def tile(x: ArrayLike, /, reps: Shape) -> Array:
    a, counts = own(x), wholes(reps)
    counts = (1,) * (a.ndim - len(counts)) + counts
    pairs = list(zip(counts, (1,) * (len(counts) - a.ndim) + a.shape, strict=True))
    apart = a.reshape([side for _, extent in pairs for side in (1, extent)])
    spread = broadcast_to(apart, [side for pair in pairs for side in pair])
    return +spread.reshape([count * extent for count, extent in pairs])


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    x = own(a)
    first, second = axes_in((axis1, axis2), x.ndim)
    top, left = max(-whole(offset), 0), max(whole(offset), 0)
    length = max(0, min(x.shape[first] - top, x.shape[second] - left))
    steps = dense_strides(x.shape)
    rest = [axis for axis in range(x.ndim) if axis not in (first, second)]
    return strided(
        x,
        [*(x.shape[axis] for axis in rest), length],
        top * steps[first] + left * steps[second] if length > 0 else 0,
        [*(steps[axis] for axis in rest), steps[first] + steps[second]],
    )


def diag(v: ArrayLike, k: int = 0) -> Array:
    a = own(v)
    if a.ndim == 2:
        return diagonal(a, k)
    if a.ndim != 1:
        raise ValueMisuse(f"diag takes one or two axes, not the shape {a.shape}")
    places = apply("arange", a.size + abs(k))
    blank = apply("zeros", abs(k), a.dtype.name)
    row = concatenate([blank, a] if k > 0 else [a, blank])
    return apply("where", places - places[:, None] == k, row, False)
