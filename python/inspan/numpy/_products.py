"""Products of vectors, matrices and tensors."""

import math
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from inspan._array import Array
from inspan._errors import UnsupportedError, ValueMisuse
from inspan.numpy._common import along, apply, axes_in, axis_in, inexact, own, whole
from inspan.numpy._reductions import average, sum
from inspan.numpy._shapes import atleast_2d, concatenate, diagonal, moveaxis, stack

__all__ = [
    "corrcoef", "cov", "cross", "dot", "inner", "kron", "matmul", "outer", "tensordot", "trace",
    "vdot", "vecdot",
]  # fmt: skip


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    return apply("matmul", x1, x2)


def dot(a: ArrayLike, b: ArrayLike) -> Array:
    x, y = own(a), own(b)
    return tensordot(x, y, (-1, -2)) if x.ndim > 0 and y.ndim > 2 else apply("dot", x, y)


def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    return own(a).ravel().conj() @ own(b).ravel()


def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    x, y = own(a), own(b)
    return tensordot(x, y, (-1, -1)) if x.ndim > 0 and y.ndim > 0 else x * y


def outer(a: ArrayLike, b: ArrayLike) -> Array:
    return own(a).ravel()[:, None] * own(b).ravel()


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    x, y = own(a), own(b)
    count = max(x.ndim, y.ndim)
    pairs = list(
        zip((1,) * (count - x.ndim) + x.shape, (1,) * (count - y.ndim) + y.shape, strict=True)
    )
    left = x.reshape([side for extent, _ in pairs for side in (extent, 1)])
    right = y.reshape([side for _, extent in pairs for side in (1, extent)])
    return +(left * right).reshape([math.prod(pair) for pair in pairs])


def tensordot(x1: ArrayLike, x2: ArrayLike, /, axes: Any = 2) -> Array:
    a, b = own(x1), own(x2)
    if not hasattr(axes, "__iter__"):
        axes = range(-whole(axes), 0), range(axes)
    left, right = axes_in(axes[0], a.ndim), axes_in(axes[1], b.ndim)
    shared = [a.shape[axis] for axis in left]
    if shared != [b.shape[axis] for axis in right]:
        raise ValueMisuse(f"the shapes {a.shape} and {b.shape} do not agree in the summed axes")
    rows = [axis for axis in range(a.ndim) if axis not in left]
    columns = [axis for axis in range(b.ndim) if axis not in right]
    high, wide = [a.shape[axis] for axis in rows], [b.shape[axis] for axis in columns]
    first = a.transpose([*rows, *left]).reshape(math.prod(high), math.prod(shared))
    second = b.transpose([*right, *columns]).reshape(math.prod(shared), math.prod(wide))
    return +(first @ second).reshape(high + wide)


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    a, b = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if a.shape[-1] != b.shape[-1]:
        raise ValueMisuse(f"vectors of {a.shape[-1]} and of {b.shape[-1]} elements have no product")
    products = a.conj() * b
    return products.any(-1) if products.dtype == bool else products.sum(-1).astype(products.dtype)


def cross(a: ArrayLike, b: ArrayLike, *, axis: int = -1) -> Array:
    x, y = own(a), own(b)
    lengths = {one.shape[axis_in(axis, one.ndim)] for one in (x, y)}
    if lengths != {3}:
        kind = UnsupportedError if lengths <= {2, 3} else ValueMisuse
        raise kind("cross takes vectors of three elements")
    u, v = ([along(one, axis, at) for at in range(3)] for one in (x, y))
    return stack([u[at - 2] * v[at - 1] - u[at - 1] * v[at - 2] for at in range(3)], axis)


def trace(
    a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None
) -> Array:
    return sum(diagonal(a, offset, axis1, axis2), -1, dtype)


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    given = [inexact(one) for one in (m, y) if one is not None]
    if any(one.ndim > 2 for one in given):
        raise ValueMisuse("cov takes arrays of up to two axes")
    rows = concatenate(
        [one.T if one.ndim == 2 and not rowvar else atleast_2d(one) for one in given]
    )
    rows = rows.astype(dtype or ("complex128" if rows.dtype.kind == "c" else "float64"))
    lost = (0 if bias else 1) if ddof is None else ddof
    factors = [own(one).astype(float) for one in (fweights, aweights) if one is not None]
    if any(one.shape != rows.shape[1:] or (one < 0).any() for one in factors):
        raise ValueMisuse("cov needs a weight of 0 or more for each observation")
    weights = (factors[0] * factors[1] if len(factors) == 2 else factors[0]) if factors else None
    # Kept as they lie, since a product takes a transposed matrix with no copy.
    is_turned = len(given) == 1 and given[0].ndim == 2 and not rowvar
    if is_turned:
        columns = given[0].astype(rows.dtype)
        centred: Array = (columns - average(columns, 0, weights)).T
    else:
        centred = rows - average(rows, 1, weights, keepdims=True)
    if weights is None:
        return +(centred @ centred.T.conj() / max(rows.shape[1] - lost, 0)).squeeze()
    total = weights.sum()
    freedom = total - (lost if aweights is None else lost * (weights * factors[-1]).sum() / total)
    return +(centred @ (centred * weights).T.conj() / apply("maximum", freedom, 0)).squeeze()


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    covariance = cov(x, y, rowvar, dtype=dtype)
    if covariance.ndim == 0:
        return covariance / covariance
    deviations = apply("sqrt", diagonal(covariance).real)
    scaled = covariance / deviations[:, None] / deviations
    if scaled.dtype.kind == "c":
        return apply("make_complex", scaled.real.clip(-1, 1), scaled.imag.clip(-1, 1))
    return scaled.clip(-1, 1)
