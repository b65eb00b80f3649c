"""Linear algebra. The decompositions need LAPACK, and are computed at once."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from inspan import _errors
from inspan._array import Array, Axes, setting
from inspan._errors import UnsupportedError, ValueMisuse
from inspan.numpy import _products, _shapes
from inspan.numpy._common import apply, apply_for_several, axes_in, inexact, own, whole

__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals",
    "eigvalsh", "inv", "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank",
    "matrix_transpose", "norm", "outer", "pinv", "qr", "slogdet", "solve", "svd", "svdvals",
    "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip

LinAlgError = _errors.LinAlgError
matmul = _products.matmul
matrix_transpose = _shapes.matrix_transpose
tensordot = _products.tensordot
vecdot = _products.vecdot


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _adjoint(x: ArrayLike) -> Array:
    a = own(x)
    return a.mT.conj() if a.ndim > 1 else a


def solve(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    return apply("solve", x1, x2)


def inv(x: ArrayLike, /) -> Array:
    return apply("inv", x)


def det(x: ArrayLike, /) -> Array:
    return apply("det", x)


def slogdet(x: ArrayLike, /) -> SlogdetResult:
    return SlogdetResult(*apply_for_several("slogdet", x))


def cholesky(x: ArrayLike, /, *, upper: bool = False) -> Array:
    return _adjoint(apply("cholesky", _adjoint(x))) if upper else apply("cholesky", x)


def qr(x: ArrayLike, /, mode: str = "reduced") -> Any:
    if mode == "raw":
        raise UnsupportedError("the mode must be reduced, complete or r, not 'raw'")
    return (
        apply_for_several("qr", x)[1]
        if mode == "r"
        else QRResult(*apply_for_several("qr", x, mode))
    )


def svd(x: ArrayLike, /, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    return SVDResult(*apply_for_several("svd", x, full_matrices)) if compute_uv else svdvals(x)


def svdvals(x: ArrayLike, /) -> Array:
    return apply("svdvals", x)


def _lower(x: ArrayLike, triangle: str) -> ArrayLike:
    if triangle.upper() not in ("L", "U"):
        raise ValueMisuse(f"UPLO must be 'L' or 'U', not {triangle!r}")
    return x if triangle.upper() == "L" else _adjoint(x)


def eigh(x: ArrayLike, /, UPLO: str = "L") -> EigResult:
    return EigResult(*apply_for_several("eigh", _lower(x, UPLO)))


def eigvalsh(x: ArrayLike, /, UPLO: str = "L") -> Array:
    return apply("eigvalsh", _lower(x, UPLO))


def eig(x: ArrayLike, /) -> EigResult:
    """Always of complex numbers."""
    return EigResult(*apply_for_several("eig", x))


def eigvals(x: ArrayLike, /) -> Array:
    return apply("eigvals", x)


def _is_significant(values: Array, shape: tuple[int, ...], rtol: ArrayLike | None) -> Array:
    """Of each matrix's falling singular values."""
    share = (
        max(shape[-2:]) * float(np.finfo(values.dtype).eps)
        if rtol is None
        else own(rtol)[..., None]
    )
    return values > values[..., :1] * share


def matrix_rank(
    x: ArrayLike, /, tol: ArrayLike | None = None, *, rtol: ArrayLike | None = None
) -> Array:
    a = own(x)
    if a.ndim < 2:
        return (a != 0).any().astype("int64")
    values = svdvals(a)
    return (
        _is_significant(values, a.shape, rtol) if tol is None else values > own(tol)[..., None]
    ).sum(-1)


def pinv(
    x: ArrayLike, /, rcond: ArrayLike | None = None, *, rtol: ArrayLike | None = None
) -> Array:
    a = own(x)
    left, values, right = svd(a, full_matrices=False)
    is_kept = _is_significant(values, a.shape, rtol if rcond is None else rcond)
    return _adjoint(right) @ (apply("where", is_kept, 1 / values, 0)[..., None] * _adjoint(left))


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[Array, Array, Array, Array]:
    matrix, given = own(a), own(b)
    sides = given[:, None] if given.ndim == 1 else given
    if matrix.ndim != 2 or sides.ndim != 2 or len(sides) != len(matrix):
        raise LinAlgError(f"lstsq cannot take the shapes {matrix.shape} and {given.shape}")
    dtype = np.result_type(inexact(matrix).dtype, inexact(given).dtype, "float32")
    left, values, right = svd(matrix.astype(np.promote_types(dtype, float)), full_matrices=False)
    is_kept = _is_significant(
        values, matrix.shape, 2.0**-53 if rcond is not None and rcond < 0 else rcond
    )
    answers = _adjoint(right) @ (
        apply("where", is_kept, 1 / values, 0)[:, None] * (_adjoint(left) @ sides)
    )
    rank, real = is_kept.sum(), np.finfo(dtype).dtype
    residuals = (abs(sides - matrix @ answers) ** 2).sum(0)
    has_residuals = len(matrix) > matrix.shape[1] == int(rank)
    return (
        (answers[:, 0] if given.ndim == 1 else answers).astype(dtype),
        (residuals if has_residuals else residuals[:0]).astype(real),
        rank,
        values.astype(real),
    )


def matrix_power(x: ArrayLike, n: int, /) -> Array:
    a = own(x)
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"matrix_power needs a square matrix, not the shape {a.shape}")
    if whole(n) == 0:
        unit = apply("eye", a.shape[-1], a.dtype.name).to_device(a.device)
        return +_shapes.broadcast_to(unit, a.shape)
    result = base = inv(a) if n < 0 else a
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ base if bit == "1" else result @ result
    return +result


def _squares(a: Array) -> Array:
    return a * a if a.dtype.kind != "c" else a.real * a.real + a.imag * a.imag


def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> Array:
    a = inexact(x)
    if isinstance(ord, str):
        raise ValueMisuse(f"a vector has no norm {ord!r}")
    if ord == 2:
        return apply("sqrt", apply("sum", _squares(a), setting(axis), keepdims))
    sizes = abs(a)
    if ord == -math.inf:
        return sizes.min(axis, keepdims=keepdims)
    if ord == math.inf and a.size > 0:
        return sizes.max(axis, keepdims=keepdims)
    if ord in (0, math.inf):
        return (sizes != 0).sum(axis, keepdims=keepdims).astype(sizes.dtype)
    return (sizes ** float(ord)).sum(axis, keepdims=keepdims) ** (1 / float(ord))


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    a = inexact(x)
    axes_in((-2, -1), a.ndim)
    if ord in ("fro", "f"):
        return vector_norm(a, axis=(-2, -1), keepdims=keepdims)
    if ord not in ("nuc", 1, -1, 2, -2, math.inf, -math.inf):
        raise ValueMisuse(f"a matrix has no norm {ord!r}")
    sizes = svdvals(a) if ord in ("nuc", 2, -2) else abs(a).sum(-2 if ord in (1, -1) else -1)
    result = vector_norm(sizes, axis=-1, ord=1 if ord == "nuc" else math.inf * float(ord))
    return +result[..., None, None] if keepdims else result


def norm(x: ArrayLike, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Array:
    a = own(x)
    if (ord is None and axis is None) or len(axes := axes_in(axis, a.ndim)) == 1:
        return vector_norm(a, axis=axis, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueMisuse(f"a norm is over one axis or two, not {len(axes)}")
    result = matrix_norm(_shapes.moveaxis(a, axes, (-2, -1)), ord="fro" if ord is None else ord)
    return +_shapes.expand_dims(result, axes) if keepdims else result


def cond(x: ArrayLike, p: Any = None) -> Array:
    if p not in (None, 2):
        raise UnsupportedError("cond takes the 2-norm only")
    values = svdvals(x)
    return apply("where", values[..., -1] == 0, math.inf, values[..., 0] / values[..., -1])


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    try:
        return _products.cross(x1, x2, axis=axis)
    except UnsupportedError as error:
        raise ValueMisuse(str(error)) from None


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    return _shapes.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    return _products.trace(x, offset, -2, -1, dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    a, b = own(x1), own(x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueMisuse(f"outer takes vectors, not the shapes {a.shape} and {b.shape}")
    return _products.outer(a, b)
