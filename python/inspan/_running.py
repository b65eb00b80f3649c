"""Where and when lazy arrays are computed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from numpy.typing import ArrayLike

from inspan import _native
from inspan._array import Array, as_operand, options
from inspan._call import Result, as_options, result_fields


@contextmanager
def using(
    devices: Sequence[str] | str = "auto",
    *,
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
) -> Iterator[None]:
    """Sets where this thread or task computes arrays, inside a with statement.

    An array that was built inside and is first needed outside is computed outside.
    """
    chosen = as_options(devices, split, policy, priority, threads, profile)
    chosen.check()
    before = options.set(chosen)
    try:
        yield
    finally:
        options.reset(before)


def evaluate(*arrays: ArrayLike) -> Result:
    """Computes the arrays now, and leaves each on the devices that made it."""
    nodes = [each if type(each) is Array else as_operand(each) for each in arrays]
    return Result(*result_fields(_native.evaluate(nodes)))


def explain(array: ArrayLike, language: str = "opencl") -> str:
    """What computing the array would do: its kernels, where each would run and why.

    Their source follows in the language "opencl" or "cuda"; "none" leaves it out.
    """
    return as_operand(array).explain(language)
