"""Sorting, searching, selecting and counting."""

from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from inspan._array import Array, setting
from inspan._errors import UnsupportedError, ValueMisuse
from inspan.numpy._common import along, apply, apply_for_several, axis_in, gather, own
from inspan.numpy._shapes import concatenate, flip, stack

__all__ = [
    "argsort", "argwhere", "bincount", "compress", "digitize", "flatnonzero", "histogram", "isin",
    "nonzero", "searchsorted", "sort", "take", "take_along_axis", "unique", "unique_all",
    "unique_counts", "unique_inverse", "unique_values", "where",
]  # fmt: skip


def sort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    rising = apply("sort", x, setting(axis))
    return +flip(rising, axis) if descending else rising


def argsort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """Always stable."""
    if not descending:
        return apply("argsort", x, setting(axis))
    backwards = flip(apply("argsort", flip(x, axis), setting(axis)), axis)
    return backwards.shape[axis or 0] - 1 - backwards


def searchsorted(
    x1: ArrayLike, x2: ArrayLike, /, side: str = "left", sorter: ArrayLike | None = None
) -> Array:
    return apply("searchsorted", x1 if sorter is None else take(x1, sorter), x2, side)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    edges, side = own(bins), "left" if right else "right"
    if (edges[1:] >= edges[:-1]).all():
        return searchsorted(edges, x, side)
    if not (edges[1:] <= edges[:-1]).all():
        raise ValueMisuse("the edges of bins must rise or fall")
    return edges.size - searchsorted(edges[::-1], x, side)


def where(condition: ArrayLike, x1: Any = ..., x2: Any = ..., /) -> Any:
    if x1 is ... and x2 is ...:
        return nonzero(condition)
    if x1 is ... or x2 is ...:
        raise ValueMisuse("where takes both choices or neither")
    return apply("where", condition, x1, x2)


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    return apply_for_several("nonzero", x)


def flatnonzero(a: ArrayLike) -> Array:
    return apply("flatnonzero", a)


def argwhere(a: ArrayLike) -> Array:
    x = own(a)
    return stack(nonzero(x), 1) if x.ndim > 0 else +flatnonzero(x)[:, None][:, :0]


def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None) -> Array:
    return take(a, flatnonzero(condition), axis)


def take(
    x: ArrayLike, indices: ArrayLike, /, axis: int | None = None, *, mode: str = "raise"
) -> Array:
    a, places = own(x), own(indices)
    if mode not in ("raise", "wrap", "clip"):
        raise ValueMisuse(f"the mode must be raise, wrap or clip, not {mode!r}")
    if mode != "raise" or places.dtype == bool:
        length, places = (
            a.size if axis is None else a.shape[axis_in(axis, a.ndim)],
            places.astype(int),
        )
        places = {"raise": places, "wrap": places % length, "clip": places.clip(0, length - 1)}[
            mode
        ]
    return apply("take", a, places, setting(axis))


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int | None = -1) -> Array:
    return apply(
        "take_along_axis", own(x).ravel() if axis is None else x, indices, setting(axis or 0)
    )


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    return apply("bincount", x, weights, setting(minlength))


def histogram(
    a: ArrayLike,
    bins: ArrayLike = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    if isinstance(bins, str):
        raise UnsupportedError(f"bins must be their number or their edges, not {bins!r}")
    counts, edges = apply_for_several("histogram", a, bins, setting(range), weights)
    return counts / (edges[1:] - edges[:-1]).astype(
        float
    ) / counts.sum() if density else counts, edges


def isin(
    x1: ArrayLike, x2: ArrayLike, /, assume_unique: bool = False, invert: bool = False
) -> Array:
    values, members = own(x1), sort(x2, None)
    if members.size == 0:
        return apply("full", values.shape, bool(invert))
    if "c" in (values.dtype.kind, members.dtype.kind):
        is_found = (values[..., None] == members).any(-1)
    else:
        is_found = gather(members, searchsorted(members, values)) == values
    return ~is_found if invert else is_found


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def _starts_a_run(ordered: Array, equal_nan: bool) -> Array:
    """Of equal elements, or of equal rows."""
    before = apply("shift", ordered, 1, 0)
    differs = ordered != before
    if equal_nan and ordered.ndim == 1:
        differs = differs & (before == before)
    return (apply("arange", len(ordered)) == 0) | (differs if ordered.ndim == 1 else differs.any(1))


def _order_of_rows(rows: Array) -> Array:
    order = apply("arange", len(rows))
    for column in reversed(range(rows.shape[1])):
        order = gather(order, argsort(gather(rows[:, column], order)))
    return order


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    a = own(ar)
    if axis is not None and a.ndim == 1:
        axis_in(axis, 1)
        axis = None
    if axis is not None:
        layers = apply("moveaxis", a, setting(axis), 0)
        rows = layers.reshape(len(layers), along(layers, 0, slice(1)).size)
        order = _order_of_rows(rows)
        is_first = _starts_a_run(rows[order], equal_nan)
        results = [take(a, order[is_first], axis)]
    else:
        order = argsort(a, None)  # Computed only if it is used.
        ordered = gather(a, order) if return_index or return_inverse else sort(a, None)
        is_first = _starts_a_run(ordered, equal_nan)
        results = [ordered[is_first]]
    if return_index:
        results.append(order[is_first])
    if return_inverse:
        inverse = apply("zeros", order.size, "int64")
        inverse[order] = is_first.cumsum() - 1
        results.append(+inverse.reshape(a.shape) if axis is None else inverse)
    if return_counts:
        results.append(apply("diff", concatenate([flatnonzero(is_first), [is_first.size]])))
    return results[0] if len(results) == 1 else tuple(results)


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: ArrayLike, /) -> Array:
    values: Array = unique(x, equal_nan=False)
    return values
