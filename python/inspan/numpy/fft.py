"""Fourier transforms."""

from collections.abc import Sequence
from typing import TypeAlias

from numpy.typing import ArrayLike, DTypeLike

from inspan._array import Array, Axes, placed, setting
from inspan._errors import ValueMisuse
from inspan.numpy._common import Where, apply, axes_in, axis_in, own, whole, wholes
from inspan.numpy._shapes import roll

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift",
    "ihfft", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

_Norm: TypeAlias = str | None
_Sizes: TypeAlias = Sequence[int] | None

_OPPOSITES = {None: "forward", "backward": "forward", "forward": "backward"}


def _along(name: str, x: ArrayLike, n: int | None, axis: int, norm: _Norm) -> Array:
    return apply(name, x, setting(n), setting(axis), norm or "backward")


def _over(last: str, others: str, x: ArrayLike, s: _Sizes, axes: _Sizes, norm: _Norm) -> Array:
    """The last axis has a transform of its own, which is first unless it gives real numbers."""
    a = own(x)
    chosen = wholes(range(-(a.ndim if s is None else len(s)), 0) if axes is None else axes)
    if s is not None and len(s) != len(chosen):
        raise ValueMisuse(f"{len(s)} lengths do not suit {len(chosen)} axes")
    steps = [
        (
            last if at == len(chosen) - 1 else others,
            None if s is None else a.shape[axis_in(axis, a.ndim)] if s[at] == -1 else s[at],
            axis,
        )
        for at, axis in enumerate(chosen)
    ]
    for name, n, axis in steps if last == "irfft" else reversed(steps):
        a = _along(name, a, n, axis, norm)
    return +a


def fft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    return _along("cfft", x, n, axis, norm)


def ifft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    return _along("icfft", x, n, axis, norm)


def rfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    return _along("rfft", x, n, axis, norm)


def irfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    return _along("irfft", x, n, axis, norm)


def hfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    return irfft(own(x).conj(), n, axis, _OPPOSITES.get(norm, norm))


def ihfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    return rfft(x, n, axis, _OPPOSITES.get(norm, norm)).conj()


def fftn(x: ArrayLike, /, s: _Sizes = None, axes: _Sizes = None, norm: _Norm = None) -> Array:
    return _over("cfft", "cfft", x, s, axes, norm)


def ifftn(x: ArrayLike, /, s: _Sizes = None, axes: _Sizes = None, norm: _Norm = None) -> Array:
    return _over("icfft", "icfft", x, s, axes, norm)


def rfftn(x: ArrayLike, /, s: _Sizes = None, axes: _Sizes = None, norm: _Norm = None) -> Array:
    return _over("rfft", "cfft", x, s, axes, norm)


def irfftn(x: ArrayLike, /, s: _Sizes = None, axes: _Sizes = None, norm: _Norm = None) -> Array:
    return _over("irfft", "icfft", x, s, axes, norm)


def fft2(x: ArrayLike, /, s: _Sizes = None, axes: _Sizes = (-2, -1), norm: _Norm = None) -> Array:
    return fftn(x, s, axes, norm)


def ifft2(x: ArrayLike, /, s: _Sizes = None, axes: _Sizes = (-2, -1), norm: _Norm = None) -> Array:
    return ifftn(x, s, axes, norm)


def rfft2(x: ArrayLike, /, s: _Sizes = None, axes: _Sizes = (-2, -1), norm: _Norm = None) -> Array:
    return rfftn(x, s, axes, norm)


def irfft2(x: ArrayLike, /, s: _Sizes = None, axes: _Sizes = (-2, -1), norm: _Norm = None) -> Array:
    return irfftn(x, s, axes, norm)


def _frequencies(cycles: Array, n: int, d: float, dtype: DTypeLike | None, device: Where) -> Array:
    if n < 1:
        raise ValueMisuse(f"a transform has 1 point or more, not {n}")
    return placed((cycles * (1.0 / (n * d))).astype(float if dtype is None else dtype), device)


def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: Where = None
) -> Array:
    places = apply("arange", whole(n))
    return _frequencies(
        apply("where", places < (n + 1) // 2, places, places - n), n, d, dtype, device
    )


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: Where = None
) -> Array:
    return _frequencies(apply("arange", whole(n) // 2 + 1), n, d, dtype, device)


def _shifted(x: ArrayLike, axes: Axes, sign: int) -> Array:
    a = own(x)
    chosen = axes_in(axes, a.ndim)
    return roll(a, [sign * (a.shape[axis] // 2) for axis in chosen], chosen)


def fftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    return _shifted(x, axes, 1)


def ifftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    return _shifted(x, axes, -1)
