"""NumPy's own functions on inspan's arrays. NumPy does what inspan.numpy cannot."""

import functools
import inspect
from collections import UserList, deque
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

import inspan.numpy
from inspan import _native
from inspan._array import Array, apply
from inspan._errors import Error, LinAlgError, TypeMisuse, UnsupportedError

_MODULES = {
    "numpy": inspan.numpy,
    "numpy.linalg": inspan.numpy.linalg,
    "numpy.fft": inspan.numpy.fft,
    "numpy.lib.stride_tricks": inspan.numpy.lib.stride_tricks,
}
_REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "minimum": "min",
    "maximum": "max",
    "logical_and": "all",
    "logical_or": "any",
}
_SCANS = {"add": "cumsum", "multiply": "cumprod", "minimum": "cummin", "maximum": "cummax"}
# NumPy's eig gives real numbers if it can, and the standard's never does.
_DIFFERENT = (np.linalg.eig, np.linalg.eigvals)
_WRITING_TO_FIRST = (np.putmask, np.place, np.put_along_axis)
_NUMBERS = (Array, np.ndarray, np.generic, int, float, complex, list, tuple, range)


def _computed(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_computed, value))
    if isinstance(value, list | tuple | deque | UserList):
        return list(map(_computed, value))
    return np.asarray(value) if isinstance(value, Array) else value


def _computed_values(named: dict[str, Any]) -> dict[str, Any]:
    return {key: _computed(one) for key, one in named.items()}


def _write_to_first(
    function: Callable[..., Any], given: Sequence[Any], named: dict[str, Any]
) -> None:
    """NumPy changes a copy, which is then assigned."""
    changed = np.array(given[0])
    function(changed, *_computed(given[1:]), **_computed_values(named))
    given[0][...] = changed


def _may_suit_numpy(error: Error) -> bool:
    """Such as an option that only it has, or an array of text. Otherwise it says what is wrong."""
    return error.code in ("invalid_argument", "bad_input") and not isinstance(error, LinAlgError)


def _is_plain(value: object) -> bool:
    """A subclass of ndarray, such as a masked array, has rules of its own."""
    return type(value) is np.ndarray or (
        isinstance(value, _NUMBERS) and not isinstance(value, np.ndarray)
    )


def _own_ufunc(ufunc: np.ufunc, method: str, inputs: Sequence[Any], named: dict[str, Any]) -> Any:
    name = ufunc.__name__
    if getattr(np, name, None) is not ufunc or not all(map(_is_plain, inputs)):
        return NotImplemented
    if method == "__call__" and not named:
        if _native.is_elementwise(name):
            return apply(name, *inputs)
        if name in inspan.numpy.__all__:
            return getattr(inspan.numpy, name)(*inputs)
    if method == "outer" and not named and _native.is_elementwise(name):
        left, right = map(inspan.numpy.asarray, inputs)
        return apply(name, left.reshape(left.shape + (1,) * right.ndim), right)
    rest = {key: one for key, one in named.items() if key != "axis" and one is not None}
    if method == "reduce" and name in _REDUCTIONS and set(rest) <= {"keepdims"}:
        return getattr(inspan.numpy, _REDUCTIONS[name])(*inputs, named.get("axis", 0), **rest)
    if method == "accumulate" and name in _SCANS and not rest:
        scan = getattr(inspan.numpy, _SCANS[name], None) or getattr(inspan, _SCANS[name])
        return scan(*inputs, named.get("axis", 0))
    return NotImplemented


def call_ufunc(ufunc: np.ufunc, method: str, inputs: Sequence[Any], named: dict[str, Any]) -> Any:
    if any(hasattr(one, "dims") for one in inputs):
        return NotImplemented  # xarray puts its labels on the result.
    written = (*named.get("out", ()), *inputs[: method == "at"])
    if any(isinstance(one, Array) for one in written):
        return _write_with_ufunc(ufunc, method, inputs, named)
    try:
        if (result := _own_ufunc(ufunc, method, inputs, named)) is not NotImplemented:
            return result
    except Error as error:
        if error.code != "bad_input" and not isinstance(error, UnsupportedError):
            raise
    return getattr(ufunc, method)(*_computed(inputs), **_computed_values(named))


def _write_with_ufunc(
    ufunc: np.ufunc, method: str, inputs: Sequence[Any], named: dict[str, Any]
) -> Any:
    """`out` and `at` assign to the array. NumPy itself would write to shared memory."""
    if method == "at":
        _write_to_first(ufunc.at, inputs, named)
        return None
    targets = named["out"]
    if method == "__call__" and set(named) == {"out"} and len(targets) == 1:
        result = ufunc(*inputs)
        if not np.can_cast(result.dtype, targets[0].dtype, "same_kind"):
            raise TypeMisuse(
                f"a result of {result.dtype} does not suit an out of {targets[0].dtype}"
            )
        results = [result]
    else:
        copies = tuple(np.array(one) if isinstance(one, Array) else one for one in targets)
        made = getattr(ufunc, method)(
            *_computed(inputs), **_computed_values(named | {"out": copies})
        )
        results = list(made) if len(targets) > 1 else [made]
    for place, target in enumerate(targets):
        if isinstance(target, Array):
            target[...] = results[place]
            results[place] = target
    return results[0] if len(results) == 1 else tuple(results)


@functools.cache
def _own_function(function: Callable[..., Any], count: int, names: tuple[str, ...]) -> Any:
    """None unless there is one that takes so many arguments, and those by name."""
    module: Any = _MODULES.get(function.__module__)
    if function in _DIFFERENT or function.__name__ not in getattr(module, "__all__", ()):
        return None
    own = getattr(module, function.__name__)
    try:
        inspect.signature(own).bind(*[None] * count, **dict.fromkeys(names))
    except TypeError:
        return None
    return own


def call_function(
    function: Callable[..., Any],
    types: Collection[type],
    given: Sequence[Any],
    named: dict[str, Any],
) -> Any:
    if not {Array, np.ndarray}.issuperset(types):
        return function(*_computed(given), **_computed_values(named))
    if "out" in named and named["out"] is None:
        named = {key: one for key, one in named.items() if key != "out"}
    if isinstance(target := named.get("out"), Array):
        target[...] = function(*given, **(named | {"out": np.array(target)}))
        return target
    if function in _WRITING_TO_FIRST and given and isinstance(given[0], Array):
        _write_to_first(function, given, named)
        return None
    if function is np.linalg.pinv and len(given) == 1 and not named:
        named = {"rcond": 1e-15}  # NumPy's default is not the standard's.
    if (own := _own_function(function, len(given), tuple(named))) is not None:
        try:
            return own(*given, **named)
        except Error as error:
            if not _may_suit_numpy(error):
                raise
    # As for NumPy's own arrays. Calling the function would find any left in another container.
    return np.empty(0).__array_function__(
        function, (np.ndarray,), _computed(given), _computed_values(named)
    )
