"""Making indices, and changing an array by them."""

import math
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from inspan._array import Array
from inspan._errors import TypeMisuse, ValueMisuse
from inspan.numpy._common import (
    Shape,
    apply,
    axis_in,
    dense_strides,
    line_along,
    operand,
    own,
    wholes,
)
from inspan.numpy._creation import arange, meshgrid, ones, tri
from inspan.numpy._searching import (
    argsort,
    flatnonzero,
    isin,
    nonzero,
    take,
    take_along_axis,
    unique,
)
from inspan.numpy._shapes import concatenate, stack
from inspan.numpy._types import result_type

__all__ = [
    "copyto", "delete", "fill_diagonal", "indices", "intersect1d", "ix_", "lexsort", "put",
    "select", "setdiff1d", "tril_indices", "triu_indices", "union1d", "unravel_index",
]  # fmt: skip


def indices(dimensions: Sequence[int], dtype: DTypeLike = int) -> Array:
    return stack(meshgrid(*map(arange, dimensions), indexing="ij"), dtype=dtype)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    lines = [flatnonzero(a) if a.dtype == bool else a for a in map(own, args)]
    if any(line.ndim != 1 for line in lines):
        raise ValueMisuse("ix_ takes indices along one axis")
    return tuple(
        line_along(line, axis, len(lines))[(None,) * axis] for axis, line in enumerate(lines)
    )


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    return nonzero(tri(n, m, k, bool))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    return nonzero(~tri(n, m, k - 1, bool))


def unravel_index(indices: ArrayLike, shape: Shape) -> tuple[Array, ...]:
    flat, extents = own(indices), wholes(shape)
    if flat.dtype.kind not in "iu":
        raise TypeMisuse(f"indices must be integers, not {flat.dtype}")
    if ((flat < 0) | (flat >= math.prod(extents))).any():
        raise ValueMisuse(f"an index is out of range for the shape {extents}")
    pairs = zip(dense_strides(extents), extents, strict=True)
    return tuple(flat.astype("int64") // step % extent for step, extent in pairs)


def lexsort(keys: Sequence[ArrayLike], axis: int = -1) -> Array:
    """The last key decides first."""
    first, *others = map(own, keys)
    order = argsort(first, axis)
    for key in others:
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


def select(
    condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: Any = 0
) -> Array:
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueMisuse("select needs a choice for each condition, and at least one")
    choicelist = [operand(choice) for choice in choicelist]
    result = own(default).astype(result_type(*choicelist, operand(default)))
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = apply("where", condition, choice, result)
    return own(result)


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    a = own(arr)
    is_kept = ones(a.size if axis is None else a.shape[axis_in(axis, a.ndim)], bool)
    is_kept[obj if isinstance(obj, slice) else own(obj)] = False
    return take(a, flatnonzero(is_kept), axis)


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    return own(unique(concatenate([ar1, ar2], None)))


def intersect1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    values = own(unique(ar1))
    return values[isin(values, ar2)].astype(result_type(values, own(ar2)))


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    values = own(unique(ar1))
    return values[isin(values, ar2, invert=True)]


def _changed(a: object) -> Array:
    if not isinstance(a, Array):
        raise TypeMisuse(f"only an inspan array can be changed here, not {type(a).__name__}")
    return a


def copyto(dst: Array, src: ArrayLike, *, where: ArrayLike = True) -> None:
    given = own(src)
    if "buifc".index(given.dtype.kind) > max(
        "buifc".index(_changed(dst).dtype.kind), 2 * (dst.dtype.kind == "u")
    ):
        raise TypeMisuse(f"{given.dtype} cannot be copied into {dst.dtype} without a cast")
    dst[...] = src if where is True else apply("where", where, given.astype(dst.dtype), dst)


def put(a: Array, ind: ArrayLike, v: ArrayLike) -> None:
    flat, places = _changed(a).flatten(), own(ind).ravel()
    if own(v).size > 0:
        flat[places] = take(v, arange(places.size), mode="wrap")
    a[...] = flat.reshape(a.shape)


def fill_diagonal(a: Array, val: ArrayLike) -> None:
    if _changed(a).ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ValueMisuse(f"the shape {a.shape} has no diagonal")
    places = arange(min(a.shape))
    a[(places,) * a.ndim] = val if own(val).ndim == 0 else take(val, places, mode="wrap")
