"""The lazy array. The functions that take it are in _functions.py and in inspan.numpy."""

import functools
import importlib
import mmap
import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from contextvars import ContextVar
from types import ModuleType
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from inspan import _cards, _native
from inspan._devices import Device, checked_device
from inspan._errors import RangeMisuse, TypeMisuse, UnsupportedError, ValueMisuse
from inspan._inputs import as_ndarray, as_numbers, as_own_type

Axes: TypeAlias = int | Sequence[int] | None

# Set by inspan.using.
options = ContextVar("inspan.options", default=_native.options("auto", [], "", 0, 0, False))  # noqa: B039
apply: "Callable[..., Array]" = _native.apply
apply_for_several: "Callable[..., tuple[Array, ...]]" = _native.apply

_COPY, _BORROW, _ADOPT = _native.Taking.COPY, _native.Taking.BORROW, _native.Taking.ADOPT
_PLAIN_SETTINGS = frozenset([bool, int, float])
_MOST_SHOWN = 2**24  # Elements that repr() will compute.
_API_VERSIONS = (None, "2021.12", "2022.12", "2023.12", "2024.12")


@functools.cache
def _later(name: str = "inspan.numpy") -> ModuleType:
    """A module that is built on this one."""
    return importlib.import_module(name)


def operands(values: Sequence[object]) -> tuple[object, ...]:
    try:
        return tuple(values)
    except TypeError:
        raise TypeMisuse(f"a list of arrays is needed, not {type(values).__name__}") from None


def setting(value: object) -> object:
    """What the native module takes for an axis, a shape, a flag or a word."""
    if value is None or type(value) in _PLAIN_SETTINGS or isinstance(value, str):
        return value
    if isinstance(value, np.generic | np.ndarray | Array):
        return setting(as_ndarray(value).tolist())
    if isinstance(value, Sequence):
        return tuple(map(setting, value))
    return value


@functools.cache
def _name_of(dtype: np.dtype[Any]) -> str:
    return dtype.name  # NumPy takes microseconds for it.


def type_name(dtype: DTypeLike | None) -> str | None:
    if dtype is None:
        return None
    try:
        return _name_of(np.dtype(dtype))
    except TypeError:
        raise TypeMisuse(f"{dtype!r} is not an element type") from None


def refuse_out(out: object) -> None:
    """Libraries pass NumPy's `out` on as None."""
    if out is not None:
        raise UnsupportedError("there is no out; assign the result, as in a[...] = result")


def placed(values: "Array", device: Device | str | None) -> "Array":
    if device is None or device == values._home:
        return values
    return cast(Array, _native.on_device(values, checked_device(device)))


def _method(name: str) -> Callable[..., Any]:
    """The function of inspan.numpy, with the array as its first argument."""

    def method(self: "Array", *arguments: Any, **named: Any) -> Any:
        return getattr(_later(), name)(self, *arguments, **named)

    method.__name__ = name
    return method


class Array(_native.Node):
    """An array that is computed when its elements are first needed.

    inspan.array and inspan.asarray make one, and numpy.asarray gives its elements. Assigning to its
    items changes nothing that was built from it.
    """

    __module__ = "inspan"
    __slots__ = ("__weakref__", "_loans")
    _loans: dict[int, _native.CardLoan]  # By address. Their readers hold only the array.

    def __init__(self, *_: object) -> None:
        raise TypeMisuse("make an Array with inspan.array or inspan.asarray")

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def T(self) -> "Array":
        return apply("transpose", self)

    @property
    def mT(self) -> "Array":
        return apply("swapaxes", self, -1, -2)

    @property
    def real(self) -> "Array":
        return apply("real", self)

    @property
    def imag(self) -> "Array":
        return apply("imag", self)

    @property
    def flat(self) -> "Array":
        return self.ravel()

    @property
    def device(self) -> str:
        """The id of the device that it, or what it was built from, was put on; else "auto"."""
        return self._home

    def to_device(self, device: Device | str, /, *, stream: object = None) -> "Array":
        """The same elements. What is built from them is computed there, unless inspan.using names
        other devices."""
        if stream is not None:
            raise ValueMisuse("inspan chooses its own streams")
        return placed(self, device)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version not in _API_VERSIONS:
            raise ValueMisuse(f"the array API is implemented up to 2024.12, not {api_version!r}")
        return _later()

    def __divmod__(self, other: ArrayLike) -> "tuple[Array, Array]":
        return self // other, self % other

    def __rdivmod__(self, other: ArrayLike) -> "tuple[Array, Array]":
        return self.__rfloordiv__(other), self.__rmod__(other)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1 and self.dtype == bool:
            return iter(self.__array__())  # pandas knows a mask only by NumPy's booleans.
        if self.ndim == 1 and self.size <= _MOST_SHOWN and not _native.is_borrowed(self):
            self.__array__()  # Once, instead of for each element.
        return map(self.__getitem__, range(len(self)))

    def copy(self, order: str = "C") -> "Array":
        """It shares the elements until either is assigned to."""
        result = +self
        if _native.is_borrowed(self):
            _native.evaluate([result])
        return result

    __copy__ = copy

    def astype(
        self, dtype: DTypeLike, order: str = "K", casting: Any = "unsafe", *, copy: bool = True
    ) -> "Array":
        if casting != "unsafe" and not np.can_cast(self.dtype, dtype, casting):
            raise TypeMisuse(f"the cast from {self.dtype} to {type_name(dtype)} is not {casting}")
        return self if not copy and self.dtype == dtype else apply("astype", self, type_name(dtype))

    def fill(self, value: ArrayLike) -> None:
        self[...] = value

    def sort(self, axis: int = -1, kind: str | None = None) -> None:
        self[...] = apply("sort", self, setting(axis))

    def conj(self) -> "Array":
        return apply("conj", self)

    conjugate = conj
    diagonal = _method("diagonal")
    nonzero = _method("nonzero")
    repeat = _method("repeat")
    searchsorted = _method("searchsorted")
    swapaxes = _method("swapaxes")
    take = _method("take")
    trace = _method("trace")

    def reshape(self, *shape: int | Sequence[int], order: str = "C") -> "Array":
        extents = setting(shape[0] if len(shape) == 1 else shape)
        return (
            apply("reshape", self, extents)
            if order == "C"
            else _later().reshape(self, extents, order)
        )

    def transpose(self, *axes: Axes) -> "Array":
        return apply("transpose", self, setting(axes[0] if len(axes) == 1 else axes))

    def ravel(self, order: str = "C") -> "Array":
        return apply("ravel", self) if order == "C" else self.reshape(self.size, order=order)

    def flatten(self, order: str = "C") -> "Array":
        return +self.ravel(order)

    def squeeze(self, axis: Axes = None) -> "Array":
        return apply("squeeze", self, setting(axis))

    def clip(self, min: ArrayLike | None = None, max: ArrayLike | None = None) -> "Array":
        return apply("clip", self, min, max)

    def round(self, decimals: int = 0) -> "Array":
        return apply("round", self, setting(decimals))

    def dot(self, other: ArrayLike) -> "Array":
        return cast(Array, _later().dot(self, other))

    def sum(
        self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> "Array":
        return apply("sum", self, setting(axis), keepdims, type_name(dtype))

    def prod(
        self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> "Array":
        return apply("prod", self, setting(axis), keepdims, type_name(dtype))

    def mean(
        self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> "Array":
        return apply("mean", self, setting(axis), keepdims, type_name(dtype))

    def var(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        keepdims: bool = False,
        ddof: float = 0,
    ) -> "Array":
        return cast(Array, _later().var(self, axis, dtype, keepdims=keepdims, ddof=ddof))

    def std(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        keepdims: bool = False,
        ddof: float = 0,
    ) -> "Array":
        return cast(Array, _later().std(self, axis, dtype, keepdims=keepdims, ddof=ddof))

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        return apply("min", self, setting(axis), keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        return apply("max", self, setting(axis), keepdims)

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        return apply("any", self, setting(axis), keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        return apply("all", self, setting(axis), keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> "Array":
        return apply("argmin", self, setting(axis), keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> "Array":
        return apply("argmax", self, setting(axis), keepdims)

    def cumsum(self, axis: int | None = None, dtype: DTypeLike | None = None) -> "Array":
        return apply("cumsum", self, setting(axis), type_name(dtype))

    def cumprod(self, axis: int | None = None, dtype: DTypeLike | None = None) -> "Array":
        return apply("cumprod", self, setting(axis), type_name(dtype))

    def argsort(self, axis: int | None = -1, kind: str | None = None) -> "Array":
        return apply("argsort", self, setting(axis))

    def explain(self, language: str = "opencl") -> str:
        """See inspan.explain."""
        return _native.explain(self, language)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        elements = _native.fetch(self, False)
        if dtype is None and not copy:
            return elements
        if copy is False and np.dtype(dtype) != elements.dtype:
            raise ValueError(f"{elements.dtype} cannot become {dtype} without a copy")
        return elements.astype(elements.dtype if dtype is None else dtype, copy=bool(copy))

    def __dlpack__(
        self, /, *, stream: Any = ..., max_version: Any = ..., dl_device: Any = ..., copy: Any = ...
    ) -> object:
        # Consumers are told apart by what they name, even as None.
        named = {"stream": stream, "max_version": max_version, "dl_device": dl_device, "copy": copy}
        wishes = {key: one for key, one in named.items() if one is not ...}
        # Before version 1, DLPack could not say that memory is read-only.
        knows_read_only = (wishes.get("max_version") or (0,))[0] >= 1
        if (card := _cards.card_asked_for(self, wishes)) is not None:
            return _cards.capsule_on_card(self, card, wishes, knows_read_only)
        wishes.pop("stream", None)
        return _native.fetch(self, not knows_read_only).__dlpack__(**wishes)

    def __dlpack_device__(self) -> tuple[int, int]:
        card = _native.card_of(self)
        return (_cards.HOST, 0) if card is None else (_cards.CUDA, card)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        # A reader holds only the array, and a borrowed one has no memory of its own.
        card = None if _native.is_borrowed(self) else _native.card_of(self)
        if card is None:
            raise AttributeError("the array has no memory of its own on a CUDA card")
        address = 0
        if (loan := _native.lend(self, card, None, False)) is not None:
            self._loans = getattr(self, "_loans", {})
            address = loan.address
            self._loans.setdefault(address, loan)
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (address, True),
            "strides": None,
            "stream": _native.kernel_stream(card),
        }

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **named: Any) -> Any:
        return _later("inspan._dispatch").call_ufunc(ufunc, method, inputs, named)

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Collection[type],
        given: Sequence[Any],
        named: dict[str, Any],
    ) -> Any:
        return _later("inspan._dispatch").call_function(function, types, given, named)

    def item(self, *place: int | tuple[int, ...]) -> Any:
        if not place:
            return self._item()
        key = place[0] if len(place) == 1 else place
        return (self if isinstance(key, tuple) else self.ravel())[key]._item()

    def tobytes(self) -> bytes:
        return self.__array__().tobytes()

    def tolist(self) -> Any:
        return self.__array__().tolist()

    def __contains__(self, value: ArrayLike) -> bool:
        return bool((self == value).any())

    def __round__(self, decimals: int | None = None) -> Any:
        return round(self.item(), decimals)

    def __trunc__(self) -> int:
        return int(self)

    def __complex__(self) -> complex:
        if self.size != 1:
            raise TypeMisuse(f"an array of shape {self.shape} is not one number")
        return complex(self.item())

    def __index__(self) -> int:
        if self.ndim > 0:
            raise TypeError(f"an array of shape {self.shape} is not an index")
        return operator.index(self.item())

    def __reduce__(self) -> tuple[object, ...]:
        return array, (self.__array__(), self.dtype)

    def __format__(self, specification: str) -> str:
        return format(self.__array__(), specification)

    def __str__(self) -> str:
        return str(self.__array__())

    def __repr__(self) -> str:
        if self.size > _MOST_SHOWN:
            return f"Array(shape={self.shape}, dtype={self.dtype})"
        return "A" + repr(self.__array__())[1:]


def _in_type(values: ArrayLike, dtype: DTypeLike | None) -> object:
    """A cast would wrap round a Python integer that does not fit."""
    if dtype is None or not isinstance(values, int | Sequence):
        return values
    name = type_name(dtype)
    try:
        return np.asarray(values, name)
    except (TypeError, ValueError, OverflowError) as error:
        kinds = {OverflowError: RangeMisuse, TypeError: TypeMisuse}
        raise kinds.get(type(error), ValueMisuse)(
            f"the input is not an array of {name}: {error}", "bad_input"
        ) from None


def _in_place_type(given: NDArray[Any], widens: bool) -> NDArray[Any]:
    return as_numbers(given) if widens and given.dtype.kind != "c" else as_own_type(given)


def _taken(
    values: ArrayLike, dtype: DTypeLike | None, taking: _native.Taking, widens: bool
) -> Array:
    widens = widens and dtype is None and not isinstance(values, Array)
    taken: Array | None = (
        _native.from_buffer(values, taking, widens)
        if type(values) is np.ndarray
        else _cards.from_card(values, None if taking == _BORROW else True, widens)
    )
    if taken is None:
        given = as_ndarray(_in_type(values, dtype))
        numbers = _in_place_type(given, widens)
        is_fresh = not np.may_share_memory(given, numbers)
        taken = _native.from_buffer(numbers, _ADOPT if is_fresh else taking)
        if taken is None:
            taken = _native.from_buffer(numbers.copy(), _ADOPT)
    return taken if dtype is None else taken.astype(dtype, copy=False)


def array(values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """A copy of the values.

    Unless `dtype` says otherwise, int8, int16 and uint16 become int32, uint32 and uint64 become
    int64, and float16 becomes float32. inspan.numpy.array keeps them.
    """
    return _taken(values, dtype, _COPY, True)


def array_in_own_type(values: ArrayLike) -> Array:
    return _taken(values, None, _COPY, False)


def as_operand(values: ArrayLike, widens: bool = True) -> Array:
    """Borrows if it can, for a call that is done with the values when it returns."""
    return values if isinstance(values, Array) else _taken(values, None, _BORROW, widens)


def _cannot_change(values: object) -> bool:
    """A read-only array may still show memory that another can write to."""
    while isinstance(values, np.ndarray | memoryview):
        values = values.base if isinstance(values, np.ndarray) else values.obj
    if not isinstance(values, mmap.mmap):
        return False  # Even bytes may change: NumPy unpickles an array into them.
    with memoryview(values) as pages:
        return pages.readonly


def asarray(
    values: ArrayLike, dtype: DTypeLike | None = None, *, copy: bool | None = None
) -> Array:
    """An array of a NumPy array's values, or those of anything that offers a buffer or DLPack.

    Args:
        copy: By default they are copied unless they cannot change, as in a read-only map. False
            borrows them: they are then read whenever a result that needs them is computed.
    """
    return converted(values, dtype, copy, True)


def converted(values: ArrayLike, dtype: DTypeLike | None, copy: bool | None, widens: bool) -> Array:
    """asarray, which `widens` as array does."""
    if copy is False and dtype is None and type(values) is np.ndarray:
        borrowed: Array | None = _native.from_buffer(values, _BORROW, widens)
        if borrowed is not None:
            return borrowed
    if isinstance(values, Array) and not copy:
        return values if dtype is None else values.astype(dtype, copy=False)
    if copy is None or copy:
        taking = _COPY if copy or not _cannot_change(values) else _BORROW
        return _taken(values, dtype, taking, widens)
    widens = widens and dtype is None
    if (on_card := _cards.from_card(values, False, widens)) is not None:
        if type_name(dtype) not in (None, on_card.dtype.name):
            raise ValueMisuse("copy=False needs an array whose type is the one wanted")
        return cast(Array, on_card)
    is_python = isinstance(values, list | tuple | range | int | float | complex)
    given = None if is_python else as_ndarray(values)
    if given is not None and type_name(dtype) in (None, given.dtype.name):
        usable = _in_place_type(given, widens)
        if usable.dtype == given.dtype and given.flags.aligned:
            borrowed = _native.from_buffer(usable, _BORROW)
            if borrowed is not None:
                return cast(Array, borrowed)
    raise ValueMisuse(
        "copy=False needs an aligned array whose type is the one wanted, and is not widened"
    )


def from_dlpack(values: Any, *, copy: bool | None = None) -> Array:
    """As asarray does, from memory of the host or of a CUDA card."""
    return by_dlpack(values, copy, True)


def by_dlpack(values: Any, copy: bool | None, widens: bool) -> Array:
    if isinstance(values, Array):
        return converted(values, None, copy, widens)
    on_card: Array | None = _cards.from_card(values, copy is not False, widens)
    return converted(np.from_dlpack(values), None, copy, widens) if on_card is None else on_card


_native.connect(Array, array, array_in_own_type, options)
