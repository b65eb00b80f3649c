"""The functions that NumPy keeps under this name."""

from inspan._functions import matmul, solve

__all__ = ["matmul", "solve"]
