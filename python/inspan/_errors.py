import numpy as np

# Codes of the faults of one input, which say nothing about the others.
BAD_FILE = ("not_found", "bad_input", "unsupported_format", "too_large")


class Error(Exception):
    """Bad input, or a failure while running. The message names the cause.

    `code` is stable: "invalid_argument", "not_found", "bad_input", "too_large" and so on.
    """

    __module__ = "inspan"
    code: str

    def __init__(self, message: str, code: str = "invalid_argument") -> None:
        super().__init__(message)
        self.code = code


# The errors of arrays are also of the class that NumPy raises for the same mistake.


class ValueMisuse(Error, ValueError):
    pass


class TypeMisuse(Error, TypeError):
    pass


class IndexMisuse(Error, IndexError):
    pass


# NumPy 1.25 moved it.
class AxisMisuse(Error, getattr(np, "exceptions", np).AxisError):  # type: ignore[misc]
    pass


class RangeMisuse(Error, OverflowError):
    pass


class LinAlgError(Error, np.linalg.LinAlgError):
    pass


class UnsupportedError(Error, NotImplementedError):
    """NumPy's function takes this argument, and inspan's does not."""
