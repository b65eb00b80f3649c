"""Random arrays in the manner of numpy.random.Generator, though with other numbers."""

import hashlib
import itertools
import math
import secrets
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from inspan import _functions as f
from inspan import _sampling
from inspan._array import Array, array_in_own_type, setting
from inspan._errors import ValueMisuse

__all__ = ["Generator", "default_rng"]

_Size: TypeAlias = int | Sequence[int] | None

_WIDEST_RANGE = 2**48  # Of the engine's integers.


def _hashed(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


def _own(values: ArrayLike) -> Array:
    return values if isinstance(values, Array) else array_in_own_type(values)


def _shape(size: _Size, *parameters: ArrayLike) -> Any:
    if size is not None:
        extents = setting(size)
        return extents if isinstance(extents, tuple) else (extents,)
    return np.broadcast_shapes(*map(np.shape, parameters))


def _checked(
    name: str,
    values: ArrayLike,
    lowest: float = 0,
    highest: float = math.inf,
    is_open: bool = False,
) -> Any:
    """Finite, and within the bounds. With `is_open` it may not be the lower."""
    x: Any = values if type(values) in (int, float) else _own(values).astype(float)
    is_valid = (x > lowest if is_open else x >= lowest) & (x <= highest) & (x < math.inf)
    if not (is_valid if isinstance(is_valid, bool) else is_valid.all()):
        upper = f"at most {highest:g}" if highest < math.inf else "finite"
        raise ValueMisuse(
            f"{name} must be {'above' if is_open else 'at least'} {lowest:g} and {upper}"
        )
    return x


def _require_room(lowest: int, highest: int, dtype: Any) -> None:
    if lowest < np.iinfo(dtype).min or highest > np.iinfo(dtype).max:
        raise ValueMisuse(f"{np.dtype(dtype)} cannot hold the integers from {lowest} to {highest}")


def _spread(values: ArrayLike, shape: tuple[int, ...]) -> Array:
    return f.full(shape, values, "float64")


class Generator:
    """Each number depends only on the seed, on the count of earlier calls, and on its position.

    Where it is drawn by rejection, it also depends on the call's size and parameters.
    """

    def __init__(self, seed: int | Sequence[int] | None = None) -> None:
        given: Any = secrets.randbits(63) if seed is None else setting(seed)
        if isinstance(given, tuple) or (isinstance(given, int) and given >= 2**63):
            given = _hashed(hex(given) if isinstance(given, int) else repr(given))
        self._seed = given
        self._streams = itertools.count()

    def _child(self) -> "Generator":
        """For a method that draws several arrays, so that it counts as one call."""
        return Generator(_hashed(f"{self._seed} {next(self._streams)}"))

    def spawn(self, n_children: int) -> "list[Generator]":
        return [self._child() for _ in range(n_children)]

    def random(self, size: _Size = None, dtype: DTypeLike = "float64") -> Array:
        """From 0 up to but not including 1."""
        return self.uniform(0, 1, size, dtype)

    def uniform(
        self,
        low: ArrayLike = 0,
        high: ArrayLike = 1,
        size: _Size = None,
        dtype: DTypeLike = "float64",
    ) -> Array:
        return f.uniform(low, high, _shape(size, low, high), self._seed, dtype, next(self._streams))

    def standard_normal(self, size: _Size = None, dtype: DTypeLike = "float64") -> Array:
        return self.normal(0, 1, size, dtype)

    def normal(
        self,
        loc: ArrayLike = 0,
        scale: ArrayLike = 1,
        size: _Size = None,
        dtype: DTypeLike = "float64",
    ) -> Array:
        if type(scale) not in (int, float) and (_own(scale) < 0).any():
            raise ValueMisuse("a standard deviation must not be negative")
        return f.normal(
            loc, scale, _shape(size, loc, scale), self._seed, dtype, next(self._streams)
        )

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: _Size = None,
        dtype: DTypeLike = "int64",
        endpoint: bool = False,
    ) -> Array:
        """From `low` up to but not including `high`; without that, from 0 up to `low`."""
        low, high = (0, low) if high is None else (low, high)
        shape = _shape(size, low, high)
        if np.ndim(low) > 0 or np.ndim(high) > 0:
            first, last = _own(low), _own(high) - (not endpoint)
            if (last < first).any():
                raise ValueMisuse("each high must be above its low")
            _require_room(int(first.min()), int(last.max()), dtype)
            steps = self._child()._up_to(
                f.broadcast_to(last.astype("uint64") - first.astype("uint64"), shape)
            )
            return (steps + first.astype("uint64")).astype(dtype)
        low, high = setting(low), setting(high)
        high += bool(endpoint)
        if high - low <= _WIDEST_RANGE and high < 2**63:
            return f.integers(low, high, shape, self._seed, dtype, next(self._streams))
        if high <= low:
            raise ValueMisuse(f"there are no integers from {low} up to {high}")
        _require_room(low, high - 1, dtype)
        steps = self._child()._up_to(f.full(shape, high - 1 - low, "uint64"))
        drawn: Array = steps + low % 2**64
        return drawn.astype(dtype)

    def _up_to(self, highest: Array) -> Array:
        """Of uint64, from 0 up to and including each."""

        def attempt(bound: Array) -> tuple[Array, Array]:
            upper, lower = (
                self.integers(2**32, size=bound.shape, dtype="uint64") for _ in range(2)
            )
            mask = bound
            for places in 1, 2, 4, 8, 16, 32:
                mask = mask | mask >> places
            candidates = (upper << 32 | lower) & mask
            return candidates, candidates <= bound

        return _sampling.until_accepted(attempt, highest)

    def permutation(self, x: int | ArrayLike, axis: int = 0) -> Array:
        a = _own(x)
        length = int(a) if a.ndim == 0 else f.moveaxis(a, axis, 0).shape[0]
        order = f.argsort(self.random(length))
        return order if a.ndim == 0 else f.take(a, order, axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        if isinstance(x, Array):
            x[...] = self.permutation(x, axis)
        elif isinstance(x, np.ndarray):
            x[...] = x.take(np.asarray(self.permutation(x.shape[axis])), axis)
        else:
            x[:] = [x[place] for place in self.permutation(len(x)).tolist()]

    def permuted(self, x: ArrayLike, *, axis: int | None = None) -> Array:
        a = _own(x)
        if axis is None:
            return +self.permutation(a.ravel()).reshape(a.shape)
        return f.take_along_axis(a, f.argsort(self.random(a.shape), axis), axis)

    def choice(
        self,
        a: int | ArrayLike,
        size: _Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
    ) -> Array:
        given, shape = _own(a), _shape(size)
        length = int(given) if given.ndim == 0 else f.moveaxis(given, axis, 0).shape[0]
        chances = None if p is None else _own(_checked("p", p, 0, 1))
        # The slack is NumPy's for float32.
        if chances is not None and (chances.shape != (length,) or abs(chances.sum() - 1) > 3e-4):
            raise ValueMisuse(f"p must be {length} chances that sum to 1")
        possible = length if chances is None else int(f.count_nonzero(chances))
        if math.prod(shape) > (possible if not replace or possible <= 0 else math.inf):
            raise ValueMisuse(f"{math.prod(shape)} cannot be chosen from {possible}")
        if not replace and chances is None and 4 * math.prod(shape) < length:
            places = +self._child()._distinct(length, math.prod(shape)).reshape(shape)
        elif not replace:  # Efraimidis and Spirakis 2006.
            keys = self.standard_exponential(length) / (1 if chances is None else chances)
            places = +f.argsort(keys)[: math.prod(shape)].reshape(shape)
        elif chances is None:
            places = self.integers(max(length, 1), size=shape)
        else:
            ends = chances.cumsum()
            places = f.searchsorted(ends / ends[-1], self.random(shape), "right")
        return places if given.ndim == 0 else f.take(given, places, axis)

    def _distinct(self, length: int, count: int) -> Array:
        """For far fewer than there are, which need no number for each of the others."""
        found = f.zeros(0, "int64")
        while len(found) < count:
            found = f.unique(f.concatenate([found, self.integers(length, size=count - len(found))]))
        return self.permutation(found)

    def standard_exponential(self, size: _Size = None, dtype: DTypeLike = "float64") -> Array:
        return abs(f.log(1 - self.random(size, dtype)))

    def exponential(self, scale: ArrayLike = 1, size: _Size = None) -> Array:
        return self._scaled(self.standard_exponential(_shape(size, scale)), 0, scale)

    @staticmethod
    def _scaled(standard: Array, loc: ArrayLike, scale: ArrayLike) -> Array:
        return +f.broadcast_to(f.add(loc, standard * _checked("the scale", scale)), standard.shape)

    def _inside(self, shape: tuple[int, ...]) -> Array:
        """Never 0 or 1."""
        return f.maximum(self.random(shape), 2.0**-54)

    def lognormal(self, mean: ArrayLike = 0, sigma: ArrayLike = 1, size: _Size = None) -> Array:
        return f.exp(self.normal(mean, sigma, size))

    def laplace(self, loc: ArrayLike = 0, scale: ArrayLike = 1, size: _Size = None) -> Array:
        u = self._inside(_shape(size, loc, scale))
        return self._scaled(f.copysign(f.log(2 * f.minimum(u, 1 - u)), u - 0.5), loc, scale)

    def logistic(self, loc: ArrayLike = 0, scale: ArrayLike = 1, size: _Size = None) -> Array:
        u = self._inside(_shape(size, loc, scale))
        return self._scaled(f.log(u / (1 - u)), loc, scale)

    def gumbel(self, loc: ArrayLike = 0, scale: ArrayLike = 1, size: _Size = None) -> Array:
        return self._scaled(-f.log(-f.log(self._inside(_shape(size, loc, scale)))), loc, scale)

    def rayleigh(self, scale: ArrayLike = 1, size: _Size = None) -> Array:
        return self._scaled(f.sqrt(2 * self.standard_exponential(_shape(size, scale))), 0, scale)

    def weibull(self, a: ArrayLike, size: _Size = None) -> Array:
        return f.power(
            self.standard_exponential(_shape(size, a)), 1 / _checked("a", a, is_open=True)
        )

    def pareto(self, a: ArrayLike, size: _Size = None) -> Array:
        return f.expm1(self.standard_exponential(_shape(size, a)) / _checked("a", a, is_open=True))

    def triangular(
        self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: _Size = None
    ) -> Array:
        u = self.random(_shape(size, left, mode, right))
        width = _checked("right - left", f.subtract(right, left), is_open=True)
        peak = _checked("the mode's share of the width", f.subtract(mode, left) / width, 0, 1)
        share = f.where(u < peak, f.sqrt(u * peak), 1 - f.sqrt((1 - u) * (1 - peak)))
        return f.add(left, share * width)

    def standard_cauchy(self, size: _Size = None) -> Array:
        return f.tan(math.pi * (self._inside(_shape(size)) - 0.5))

    def standard_gamma(self, shape: ArrayLike, size: _Size = None) -> Array:
        own = self._child()
        return _sampling.gamma(
            own.random,
            own.standard_normal,
            _spread(_checked("the shape", shape), _shape(size, shape)),
        )

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1, size: _Size = None) -> Array:
        return self._scaled(self.standard_gamma(shape, _shape(size, shape, scale)), 0, scale)

    def chisquare(self, df: ArrayLike, size: _Size = None) -> Array:
        return self.gamma(_checked("df", df, is_open=True) / 2, 2, size)

    def standard_t(self, df: ArrayLike, size: _Size = None) -> Array:
        own, shape = self._child(), _shape(size, df)
        return own.standard_normal(shape) / f.sqrt(own.chisquare(df, shape) / df)

    def _log_gamma(self, name: str, shape: ArrayLike, size: tuple[int, ...]) -> Array:
        """The logarithm of a gamma variate, which may itself be too small for float64."""
        given = _checked(name, shape, is_open=True)
        larger = f.log(self.standard_gamma(given + 1, size))
        drop: Array = self.standard_exponential(size) / given
        return larger - drop

    def beta(self, a: ArrayLike, b: ArrayLike, size: _Size = None) -> Array:
        own, shape = self._child(), _shape(size, a, b)
        return 1 / (1 + f.exp(own._log_gamma("b", b, shape) - own._log_gamma("a", a, shape)))

    def dirichlet(self, alpha: ArrayLike, size: _Size = None) -> Array:
        logarithms = self._child()._log_gamma("alpha", alpha, (*_shape(size), len(_own(alpha))))
        parts = f.exp(logarithms - logarithms.max(-1, keepdims=True))
        return parts / parts.sum(-1, keepdims=True)

    def geometric(self, p: ArrayLike, size: _Size = None) -> Array:
        waits = self.standard_exponential(_shape(size, p)) / -f.log1p(-_checked("p", p, 0, 1, True))
        return f.minimum(f.floor(waits), 2.0**62).astype("int64") + 1

    def poisson(self, lam: ArrayLike = 1, size: _Size = None) -> Array:
        return _sampling.poisson(
            self._child().random, _spread(_checked("lam", lam, 0, 1e12), _shape(size, lam))
        )

    def binomial(self, n: ArrayLike, p: ArrayLike, size: _Size = None) -> Array:
        shape = _shape(size, n, p)
        trials = f.floor(_spread(_checked("n", n, 0, 1e12), shape))
        return _sampling.binomial(
            self._child().random, trials, _spread(_checked("p", p, 0, 1), shape)
        )

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: _Size = None) -> Array:
        own, chance = self._child(), _checked("p", p, 0, 1, True)
        return own.poisson(own.gamma(_checked("n", n, is_open=True), (1 - chance) / chance, size))

    def multinomial(self, n: ArrayLike, pvals: Sequence[float], size: _Size = None) -> Array:
        chances = _own(_checked("pvals", pvals, 0, 1)).tolist()
        if math.fsum(chances[:-1]) > 1 + 1e-7:
            raise ValueMisuse("pvals must sum to at most 1")
        own, rest, counts = self._child(), 1.0, []
        left = f.full(_shape(size, n), n, "int64")
        for chance in chances[:-1]:
            counts.append(own.binomial(left, chance / rest if chance < rest else 1))
            left, rest = left - counts[-1], rest - chance
        return f.stack([*counts, left], -1)

    def multivariate_normal(self, mean: ArrayLike, cov: ArrayLike, size: _Size = None) -> Array:
        centre, matrix = _own(mean), _own(cov).astype(float)
        if centre.ndim != 1 or matrix.shape != centre.shape * 2:
            raise ValueMisuse(
                f"a mean of shape {centre.shape} does not suit a cov of {matrix.shape}"
            )
        variances, axes = f.eigh(matrix)
        slack = 1e-8 * max(float(abs(matrix).max()), 1e-300)
        if variances[0] < -slack or abs(matrix - matrix.T).max() > 100 * slack:
            raise ValueMisuse("cov must be symmetric and positive semidefinite")
        factor = axes * f.sqrt(f.maximum(variances, 0))
        return centre + self.standard_normal((*_shape(size), centre.size)) @ factor.T


def default_rng(seed: "int | Sequence[int] | Generator | None" = None) -> Generator:
    return seed if isinstance(seed, Generator) else Generator(seed)
