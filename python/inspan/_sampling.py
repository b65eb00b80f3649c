"""Distributions that are drawn by rejection or by search. Parameters have the result's shape."""

from collections.abc import Callable
from typing import TypeAlias

from inspan._array import Array, apply
from inspan._functions import floor, lgamma, log, log1p, sqrt, where

# Each call gives new numbers of the shape: from 0 up to 1, or normally distributed.
Draw: TypeAlias = Callable[[tuple[int, ...]], Array]
_Attempt: TypeAlias = Callable[..., tuple[Array, Array]]

_LEAST_MEAN_FOR_REJECTION = 10


def until_accepted(attempt: _Attempt, *parameters: Array) -> Array:
    """`attempt` gives candidates and whether each is accepted, and is repeated for the others."""
    candidates, is_accepted = attempt(*parameters)
    result = +candidates.ravel()
    again = apply("flatnonzero", ~is_accepted)
    if again.size > 0:
        result[again] = until_accepted(attempt, *(one.ravel()[again] for one in parameters))
    return +result.reshape(candidates.shape)


def _by_size(
    is_small: Array, small: Callable[..., Array], large: Callable[..., Array], *parameters: Array
) -> Array:
    count = int(is_small.sum())
    if count in (0, is_small.size):
        return (small if count > 0 else large)(*parameters).astype("int64")
    result = apply("zeros", is_small.shape, "int64")
    for chosen, method in (is_small, small), (~is_small, large):
        result[chosen] = method(*(one[chosen] for one in parameters))
    return result


def _by_search(uniform: Draw, first: Array, ratio: Callable[[int], Array]) -> Array:
    """The least count at which the chances so far exceed a uniform number. Its mean is small."""
    chance = first
    left = uniform(first.shape) - chance
    counts = (left >= 0).astype("int64")
    for step in range(1, 100):  # Beyond that, only rounding is left.
        chance = chance * ratio(step)
        left = where(chance > 0, left - chance, -1.0)
        counts = counts + (left >= 0)
        if step % 8 == 0 and not (left >= 0).any():
            break
    return counts


def gamma(uniform: Draw, normal: Draw, shape: Array) -> Array:
    """Marsaglia and Tsang 2000."""

    def attempt(d: Array) -> tuple[Array, Array]:
        x = normal(d.shape)
        v = (1 + x / sqrt(9 * d)) ** 3
        return d * v, (v > 0) & (log(1 - uniform(d.shape)) < x * x / 2 + d * (1 - v + log(v)))

    is_low = shape < 1
    drawn = until_accepted(attempt, where(is_low, shape + 1, shape) - 1 / 3)
    return (
        where(is_low, drawn * uniform(shape.shape) ** (1 / shape), drawn) if is_low.any() else drawn
    )


def poisson(uniform: Draw, mean: Array) -> Array:
    """Hörmann 1993, "The transformed rejection method for generating Poisson random variables"."""

    def attempt(lam: Array) -> tuple[Array, Array]:
        b = 0.931 + 2.53 * sqrt(lam)
        a = -0.059 + 0.02483 * b
        u, v = uniform(lam.shape) - 0.5, uniform(lam.shape)
        edge = 0.5 - abs(u)
        k = floor((2 * a / edge + b) * u + lam + 0.43)
        height = log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / edge**2 + b))
        return k, (k >= 0) & (height <= k * log(lam) - lam - lgamma(k + 1))

    return _by_size(
        mean < _LEAST_MEAN_FOR_REJECTION,
        lambda lam: _by_search(uniform, apply("exp", -lam), lambda k: lam / k),
        lambda lam: until_accepted(attempt, lam),
        mean,
    )


def binomial(uniform: Draw, trials: Array, chance: Array) -> Array:
    """Hörmann 1993, "The generation of binomial random variates"."""

    def attempt(n: Array, p: Array) -> tuple[Array, Array]:
        deviation = sqrt(n * p * (1 - p))
        b = 1.15 + 2.53 * deviation
        a = -0.0873 + 0.0248 * b + 0.01 * p
        u, v = uniform(n.shape) - 0.5, uniform(n.shape)
        edge = 0.5 - abs(u)
        k, mode = floor((2 * a / edge + b) * u + n * p + 0.5), floor((n + 1) * p)
        height = log(v * (2.83 + 5.1 / b) * deviation / (a / edge**2 + b))
        ways = lgamma(mode + 1) + lgamma(n - mode + 1) - lgamma(k + 1) - lgamma(n - k + 1)
        return k, (k >= 0) & (k <= n) & (height <= ways + (k - mode) * log(p / (1 - p)))

    def searched(n: Array, p: Array) -> Array:
        none = apply("exp", n * log1p(-p))
        return apply(
            "minimum", _by_search(uniform, none, lambda k: (n - k + 1) / k * p / (1 - p)), n
        )

    rarer = apply("minimum", chance, 1 - chance)
    counts = _by_size(
        trials * rarer < _LEAST_MEAN_FOR_REJECTION,
        searched,
        lambda n, p: until_accepted(attempt, n, p),
        trials,
        rarer,
    )
    return where(chance > 0.5, trials.astype("int64") - counts, counts)
