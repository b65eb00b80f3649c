"""What the modules of inspan.numpy share."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from inspan import _native
from inspan._array import Array, Axes, array_in_own_type
from inspan._devices import Device
from inspan._errors import AxisMisuse, TypeMisuse, ValueMisuse

Shape: TypeAlias = int | Sequence[int]
Where: TypeAlias = Device | str | None

apply: Callable[..., Array] = _native.apply_as_numpy
apply_for_several: Callable[..., tuple[Array, ...]] = _native.apply_as_numpy
# Of the flattened array, with no check: a place outside gives the last element.
gather: Callable[[Array, Array], Array] = _native.gather
strided: Callable[[Array, Sequence[int], int, Sequence[int]], Array] = _native.strided


def own(values: ArrayLike) -> Array:
    return values if type(values) is Array else array_in_own_type(values)


def operand(values: Any) -> Any:
    """The same, but Python's numbers stay, so that they give way to an array's type."""
    return values if type(values) in (Array, bool, int, float, complex) else own(values)


def inexact(values: ArrayLike) -> Array:
    a = own(values)
    return a if a.dtype.kind in "fc" else a.astype("float64")


def whole(value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeMisuse(f"a whole number is needed, not {value!r}") from None


def wholes(values: Any) -> tuple[int, ...]:
    is_one = isinstance(values, int) or getattr(values, "ndim", None) == 0
    return (
        (whole(values),) if is_one or not hasattr(values, "__iter__") else tuple(map(whole, values))
    )


def axis_in(axis: int, ndim: int) -> int:
    if not -ndim <= whole(axis) < ndim:
        raise AxisMisuse(f"an array of {ndim} axes has no axis {axis}")
    return whole(axis) % ndim


def axes_in(axes: Axes, ndim: int) -> tuple[int, ...]:
    found = tuple(range(ndim) if axes is None else (axis_in(one, ndim) for one in wholes(axes)))
    if len(set(found)) < len(found):
        raise ValueMisuse(f"an axis is named twice in {axes}")
    return found


def along(a: Array, axis: int, part: slice | int) -> Array:
    return a[(slice(None),) * axis_in(axis, a.ndim) + (part,)]


def line_along(a: Array, axis: int, ndim: int) -> Array:
    """One axis, shaped to broadcast along another array's."""
    return a.reshape((a.size,) + (1,) * (ndim - 1 - axis_in(axis, ndim)))


def dense_strides(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
