"""Random arrays in the manner of numpy.random.Generator, though with other numbers."""

import hashlib
import itertools
import secrets
from collections.abc import Sequence
from typing import TypeAlias

from numpy.typing import ArrayLike, DTypeLike

from inspan import _functions
from inspan._array import Array

__all__ = ["Generator", "default_rng"]

_Size: TypeAlias = int | Sequence[int]


class Generator:
    """Each number depends only on the seed, on the count of earlier calls, and on its position."""

    def __init__(self, seed: int | None = None) -> None:
        self._seed = secrets.randbits(63) if seed is None else seed
        if isinstance(seed, int) and seed >= 2**63:
            self._seed = int.from_bytes(hashlib.sha256(hex(seed).encode()).digest()[:8]) >> 1
        self._streams = itertools.count()

    def random(self, size: _Size = (), dtype: DTypeLike = "float64") -> Array:
        """From 0 up to but not including 1."""
        return self.uniform(0, 1, size, dtype)

    def uniform(
        self,
        low: ArrayLike = 0,
        high: ArrayLike = 1,
        size: _Size = (),
        dtype: DTypeLike = "float64",
    ) -> Array:
        return _functions.uniform(low, high, size, self._seed, dtype, next(self._streams))

    def standard_normal(self, size: _Size = (), dtype: DTypeLike = "float64") -> Array:
        return self.normal(0, 1, size, dtype)

    def normal(
        self,
        loc: ArrayLike = 0,
        scale: ArrayLike = 1,
        size: _Size = (),
        dtype: DTypeLike = "float64",
    ) -> Array:
        return _functions.normal(loc, scale, size, self._seed, dtype, next(self._streams))

    def integers(
        self, low: int, high: int | None = None, size: _Size = (), dtype: DTypeLike = "int64"
    ) -> Array:
        """From `low` up to but not including `high`; without that, from 0 up to `low`."""
        bounds = (0, low) if high is None else (low, high)
        return _functions.integers(*bounds, size, self._seed, dtype, next(self._streams))


def default_rng(seed: int | None = None) -> Generator:
    return Generator(seed)
