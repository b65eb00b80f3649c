"""Random arrays in the manner of numpy.random.Generator, though with other numbers."""

from inspan.random import Generator, default_rng

__all__ = ["Generator", "default_rng"]
