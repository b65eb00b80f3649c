"""The lazy array. The functions that take it are in _functions.py."""

import mmap
import operator
from collections import UserList, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NoReturn, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from inspan import _cards, _native
from inspan._errors import CopyNeededError, Error
from inspan._inputs import as_ndarray, as_numbers, is_usable_in_place

Axes: TypeAlias = int | Sequence[int] | None

options: ContextVar[_native.Options] = ContextVar("inspan.options")  # Set by inspan.using.
apply: "Callable[..., Array]" = _native.apply
apply_for_several: "Callable[..., tuple[Array, ...]]" = _native.apply

_COPY, _BORROW, _ADOPT = _native.Taking.COPY, _native.Taking.BORROW, _native.Taking.ADOPT
_PLAIN_NUMBERS = frozenset([bool, int, float])
_UNCHANGEABLE = "arrays cannot be changed; inspan.where and inspan.scatter make new ones"
_MOST_SHOWN = 2**24  # Elements that repr() will compute.


def operands(values: Sequence[object]) -> tuple[object, ...]:
    try:
        return tuple(values)
    except TypeError:
        raise Error(f"a list of arrays is needed, not {type(values).__name__}") from None


def setting(value: object) -> object:
    """What the native module takes for an axis, a shape, a flag or a word."""
    if value is None or type(value) in _PLAIN_NUMBERS or isinstance(value, str):
        return value
    if isinstance(value, np.generic | np.ndarray):
        return setting(as_numbers(value).tolist())
    if isinstance(value, Sequence):
        return tuple(map(setting, value))
    return value


def type_name(dtype: DTypeLike | None) -> str | None:
    try:
        return None if dtype is None else np.dtype(dtype).name
    except TypeError:
        raise Error(f"{dtype!r} is not an element type") from None


def _index(item: object) -> object:
    return int(item) if isinstance(item, np.integer) else item


def _computed(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_computed, value))
    if isinstance(value, list | tuple | deque | UserList):
        return list(map(_computed, value))
    return np.asarray(value) if isinstance(value, Array) else value


def _computed_values(named: dict[str, Any]) -> dict[str, Any]:
    return {key: _computed(one) for key, one in named.items()}


class Array(_native.Node):
    """An immutable array that is computed when its elements are first needed.

    inspan.array and inspan.asarray make one, and numpy.asarray gives its elements.
    """

    __module__ = "inspan"
    __slots__ = ("_loans",)
    _loans: dict[int, _native.CardLoan]  # By address. Their readers hold only the array.

    def __init__(self, *_: object) -> None:
        raise Error("make an Array with inspan.array or inspan.asarray")

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._type_name)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def T(self) -> "Array":
        return self.transpose()

    def __neg__(self) -> "Array":
        return apply("negative", self)

    def __pos__(self) -> "Array":
        return self.astype(self.dtype)

    def __abs__(self) -> "Array":
        return apply("abs", self)

    def __invert__(self) -> "Array":
        return apply("invert", self)

    def __divmod__(self, other: ArrayLike) -> "tuple[Array, Array]":
        return self // other, self % other

    def __getitem__(self, key: object) -> "Array":
        items = key if isinstance(key, tuple) else (key,)
        return apply("getitem", self, tuple(map(_index, items)))

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise Error(_UNCHANGEABLE)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> "Iterator[Array]":
        return map(self.__getitem__, range(len(self)))

    def astype(self, dtype: DTypeLike) -> "Array":
        return apply("astype", self, type_name(dtype))

    def reshape(self, *shape: int | Sequence[int]) -> "Array":
        return apply("reshape", self, setting(shape[0] if len(shape) == 1 else shape))

    def transpose(self, *axes: Axes) -> "Array":
        return apply("transpose", self, setting(axes[0] if len(axes) == 1 else axes))

    def ravel(self) -> "Array":
        return apply("ravel", self)

    flatten = ravel

    def squeeze(self, axis: Axes = None) -> "Array":
        return apply("squeeze", self, setting(axis))

    def clip(self, min: ArrayLike | None = None, max: ArrayLike | None = None) -> "Array":
        return apply("clip", self, min, max)

    def round(self, decimals: int = 0) -> "Array":
        return apply("round", self, setting(decimals))

    def dot(self, other: ArrayLike) -> "Array":
        return apply("dot", self, other)

    def _along(self, name: str, *settings: object) -> "Array":
        return apply(name, self, *map(setting, settings))

    def sum(
        self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> "Array":
        return self._along("sum", axis, keepdims, type_name(dtype))

    def prod(
        self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> "Array":
        return self._along("prod", axis, keepdims, type_name(dtype))

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        return self._along("min", axis, keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        return self._along("max", axis, keepdims)

    def mean(
        self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> "Array":
        return self._along("mean", axis, keepdims, type_name(dtype))

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        return self._along("any", axis, keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        return self._along("all", axis, keepdims)

    def var(self, axis: Axes = None, *, keepdims: bool = False, ddof: float = 0) -> "Array":
        return self._along("var", axis, keepdims, ddof)

    def std(self, axis: Axes = None, *, keepdims: bool = False, ddof: float = 0) -> "Array":
        return self._along("std", axis, keepdims, ddof)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> "Array":
        return self._along("argmin", axis, keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> "Array":
        return self._along("argmax", axis, keepdims)

    def cumsum(self, axis: int | None = None, dtype: DTypeLike | None = None) -> "Array":
        return self._along("cumsum", axis, type_name(dtype))

    def cumprod(self, axis: int | None = None, dtype: DTypeLike | None = None) -> "Array":
        return self._along("cumprod", axis, type_name(dtype))

    def argsort(self, axis: int | None = -1) -> "Array":
        return self._along("argsort", axis)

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

    def __dlpack__(self, **wishes: Any) -> object:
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
        """Keeps numpy.sin(a) and numpy_array + a lazy. NumPy does what the language cannot."""
        name = ufunc.__name__
        is_ours = getattr(np, name, None) is ufunc and ufunc.nout == 1 and _native.knows(name)
        if is_ours and method == "__call__" and not named:
            return apply(name, *inputs)
        # NumPy's `at` writes even to read-only memory.
        written = (*named.get("out", ()), *inputs[: method == "at"])
        if any(isinstance(one, Array) for one in written):
            raise Error(_UNCHANGEABLE)
        return getattr(ufunc, method)(*_computed(inputs), **_computed_values(named))

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Collection[type],
        given: Sequence[Any],
        named: dict[str, Any],
    ) -> Any:
        given, named = _computed(given), _computed_values(named)
        if not {Array, np.ndarray}.issuperset(types):
            return function(*given, **named)
        # As for NumPy's own arrays. Calling the function would find any left in another container.
        return np.empty(0).__array_function__(function, (np.ndarray,), given, named)

    def item(self) -> Any:
        if self.size != 1:
            raise Error(f"an array of shape {self.shape} is not one number; try any() or all()")
        return self.__array__().item()

    def tolist(self) -> Any:
        return self.__array__().tolist()

    def __contains__(self, value: ArrayLike) -> bool:
        return bool((self == value).any())

    def __round__(self, decimals: int | None = None) -> Any:
        return round(self.item(), decimals)

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        if self.ndim > 0:
            raise TypeError(f"an array of shape {self.shape} is not an index")
        return operator.index(self.item())

    def __reduce__(self) -> tuple[object, ...]:
        return array, (self.__array__(),)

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
    try:
        return np.asarray(values, type_name(dtype))
    except (TypeError, ValueError, OverflowError) as error:
        raise Error(
            f"the input is not an array of {type_name(dtype)}: {error}", "bad_input"
        ) from None


def _taken(values: ArrayLike, dtype: DTypeLike | None, taking: _native.Taking) -> Array:
    taken: Array | None = (
        _native.from_buffer(values, taking)
        if type(values) is np.ndarray
        else _cards.from_card(values, None if taking == _BORROW else True)
    )
    if taken is None:
        given = as_ndarray(_in_type(values, dtype))
        numbers = as_numbers(given)
        is_fresh = not np.may_share_memory(given, numbers)
        taken = _native.from_buffer(numbers, _ADOPT if is_fresh else taking)
        if taken is None:
            taken = _native.from_buffer(numbers.copy(), _ADOPT)
    return taken if dtype is None or taken.dtype.name == type_name(dtype) else taken.astype(dtype)


def array(values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """A copy of the values. Types that inspan lacks are widened, as int16 to int32."""
    return _taken(values, dtype, _COPY)


def as_operand(values: ArrayLike) -> Array:
    """Borrows if it can, for a call that is done with the values when it returns."""
    return values if isinstance(values, Array) else _taken(values, None, _BORROW)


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
    if copy is False and dtype is None and type(values) is np.ndarray:
        borrowed: Array | None = _native.from_buffer(values, _BORROW)
        if borrowed is not None:
            return borrowed
    if isinstance(values, Array) and not copy:
        return values if dtype is None else values.astype(dtype)
    if copy is None or copy:
        return _taken(values, dtype, _COPY if copy or not _cannot_change(values) else _BORROW)
    if (on_card := _cards.from_card(values, False)) is not None:
        if type_name(dtype) not in (None, on_card.dtype.name):
            raise CopyNeededError("copy=False needs an array whose type is the one wanted")
        return cast(Array, on_card)
    given = None if isinstance(values, list | tuple | range | int | float) else as_ndarray(values)
    is_of_type = given is not None and type_name(dtype) in (None, given.dtype.name)
    if given is None or not is_of_type or not is_usable_in_place(given):
        raise CopyNeededError(
            "copy=False needs an aligned array whose type is the one wanted, and one of inspan's"
        )
    return _taken(given, None, _BORROW)


def from_dlpack(values: Any, *, copy: bool | None = None) -> Array:
    """As asarray does, from memory of the host or of a CUDA card."""
    if isinstance(values, Array):
        return asarray(values, copy=copy)
    on_card: Array | None = _cards.from_card(values, copy is not False)
    return asarray(np.from_dlpack(values), copy=copy) if on_card is None else on_card


_native.connect(Array, array, options)
