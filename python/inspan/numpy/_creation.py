"""Making arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from inspan._array import Array, by_dlpack, converted, placed, setting, type_name
from inspan._errors import ValueMisuse
from inspan.numpy._common import Shape, Where, apply, line_along, operand, own, whole

__all__ = [
    "arange", "array", "asarray", "ascontiguousarray", "copy", "empty", "empty_like", "eye",
    "from_dlpack", "full", "full_like", "identity", "linspace", "logspace", "meshgrid", "ones",
    "ones_like", "tri", "tril", "triu", "zeros", "zeros_like",
]  # fmt: skip


def asarray(
    obj: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: Where = None,
    copy: bool | None = None,
) -> Array:
    """As inspan.asarray, but every type is kept."""
    if type(obj) is not Array:
        return placed(converted(obj, dtype, copy, False), device)
    result = placed(obj if dtype is None else obj.astype(dtype, copy=False), device)
    if copy is False and result is not obj:
        raise ValueMisuse("copy=False needs an array whose type and device are those wanted")
    return result.copy() if copy else result


def array(
    obj: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    ndmin: int = 0,
    device: Where = None,
) -> Array:
    result = asarray(obj, dtype, device=device, copy=copy)
    return result if result.ndim >= ndmin else +result[(None,) * (ndmin - result.ndim)]


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    return array(a, dtype, copy=None, ndmin=1)


def copy(a: ArrayLike) -> Array:
    return own(a).copy()


def from_dlpack(x: object, /, *, device: Where = None, copy: bool | None = None) -> Array:
    return placed(by_dlpack(x, copy, False), device)


def full(
    shape: Shape, fill_value: ArrayLike, dtype: DTypeLike | None = None, *, device: Where = None
) -> Array:
    return placed(apply("full", setting(shape), operand(fill_value), type_name(dtype)), device)


def zeros(shape: Shape, dtype: DTypeLike | None = None, *, device: Where = None) -> Array:
    return full(shape, 0.0, dtype, device=device)


def ones(shape: Shape, dtype: DTypeLike | None = None, *, device: Where = None) -> Array:
    return full(shape, 1.0, dtype, device=device)


def empty(shape: Shape, dtype: DTypeLike | None = None, *, device: Where = None) -> Array:
    """Zeros, which take no memory until they are needed."""
    return zeros(shape, dtype, device=device)


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: Where = None,
) -> Array:
    a = own(x)
    extents = a.shape if shape is None else shape
    return full(extents, fill_value, a.dtype if dtype is None else dtype, device=device or a.device)


def zeros_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: Where = None,
) -> Array:
    return full_like(x, 0, dtype, shape=shape, device=device)


def ones_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: Where = None,
) -> Array:
    return full_like(x, 1, dtype, shape=shape, device=device)


def empty_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: Where = None,
) -> Array:
    return full_like(x, 0, dtype, shape=shape, device=device)


def arange(
    start: Any,
    stop: Any = None,
    step: Any = 1,
    dtype: DTypeLike | None = None,
    *,
    device: Where = None,
) -> Array:
    bounds: list[Any] = [
        *map(setting, (0, start) if stop is None else (start, stop)),
        1 if step is None else setting(step),
    ]
    first, last, jump = bounds
    if all(isinstance(one, int) for one in bounds) and max(map(abs, bounds)) >= 2**63 and jump:
        # Beyond int64, which the steps still wrap round in as they should.
        steps = apply("arange", max(0, -((first - last) // jump)))
        if np.dtype(dtype or float).kind not in "iu":
            return placed((steps * float(jump) + float(first)).astype(dtype or float), device)
        return placed(
            (steps.astype("uint64") * (jump % 2**64) + first % 2**64).astype(dtype), device
        )
    return placed(apply("arange", first, last, jump, type_name(dtype)), device)


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    *,
    device: Where = None,
) -> Any:
    if whole(num) < 0:
        raise ValueMisuse(f"num must be 0 or more, not {num}")
    low, high = operand(start), operand(stop)
    working = np.result_type(*(getattr(end, "dtype", end) for end in (low, high)), 1.0)
    low, high = asarray(low, working), asarray(high, working)
    gaps = num - 1 if endpoint else num
    step = (high - low) / gaps if gaps > 0 else full((), math.nan)
    places = line_along(arange(num), 0, max(low.ndim, high.ndim) + 1)
    values = places.astype(working) * (step if gaps > 0 else 0 * high) + low
    values = apply("where", places == 0, low, values)
    if endpoint and num > 1:
        values = apply("where", places == num - 1, high, values)
    if dtype is not None:
        values = (apply("floor", values) if np.dtype(dtype).kind in "iu" else values).astype(dtype)
    return (placed(values, device), step) if retstep else placed(values, device)


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
) -> Array:
    return asarray(base ** linspace(start, stop, num, endpoint), dtype)


def _above_diagonal(rows: int, columns: int | None) -> Array:
    """How far each element is."""
    if min(rows, columns or 0) < 0:
        raise ValueMisuse("the extents of a matrix must be 0 or more")
    return arange(whole(rows if columns is None else columns)) - arange(whole(rows))[:, None]


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    device: Where = None,
) -> Array:
    return placed(
        (_above_diagonal(n_rows, n_cols) == k).astype(float if dtype is None else dtype), device
    )


def identity(n: int, dtype: DTypeLike | None = None) -> Array:
    return eye(n, dtype=dtype)


def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float) -> Array:
    return (_above_diagonal(N, M) <= k).astype(dtype)


def _triangle(x: ArrayLike, k: int, keep: str) -> Array:
    a = own(x)
    if a.ndim == 0:
        raise ValueMisuse("a triangle needs an array with at least one axis")
    distances = _above_diagonal(a.shape[-2:][0], a.shape[-1])
    return apply("where", apply(keep, distances, k), a, False)


def tril(x: ArrayLike, /, k: int = 0) -> Array:
    return _triangle(x, k, "less_equal")


def triu(x: ArrayLike, /, k: int = 0) -> Array:
    return _triangle(x, k, "greater_equal")


def meshgrid(
    *arrays: ArrayLike, indexing: str = "xy", sparse: bool = False, copy: bool = True
) -> list[Array]:
    if indexing not in ("xy", "ij"):
        raise ValueMisuse(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    lines = [own(one) for one in arrays]
    axes = list(range(len(lines)))
    if indexing == "xy" and len(lines) > 1:
        axes[:2] = 1, 0
    shape = tuple(lines[axis].size for axis in axes)
    grids = (
        line.reshape([line.size if other == axis else 1 for other in range(len(lines))])
        for line, axis in zip(lines, axes, strict=True)
    )
    return [+(grid if sparse else apply("broadcast_to", grid, shape)) for grid in grids]
