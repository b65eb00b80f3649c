"""Arrays that pass to and from other libraries on a CUDA card."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from inspan import _native
from inspan._errors import Error, ValueMisuse

# DLPack's numbers for devices, streams and kinds of element.
HOST, CUDA, _MANAGED = 1, 2, 13
_DEFAULT_STREAM, _NO_STREAM = 1, -1
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BOOL = 6

_WIDENED = {
    **dict.fromkeys(["int8", "int16", "uint16"], "int32"),
    **dict.fromkeys(["uint32", "uint64"], "int64"),
    "float16": "float32",
}
_TYPES = (
    *("bool", "uint8", "int32", "int64", "float32", "float64", "complex64", "complex128"),
    *_WIDENED,
)


@dataclass(frozen=True)
class _Tensor:
    owner: object
    card: int
    address: int
    dtype: str
    size: int  # Of an element, in bytes.
    shape: Sequence[int]
    strides: Sequence[int]  # In bytes.

    def read_as(self, dtype: str) -> Any:
        size = np.dtype(dtype).itemsize
        if 0 in self.shape:
            return _native.from_buffer(np.empty(self.shape, dtype), _native.Taking.ADOPT)
        if any(place % size != 0 for place in (self.address, *self.strides)):
            raise Error("the array on the card is not aligned to its elements", "bad_input")
        strides = [stride // size for stride in self.strides]
        return _native.borrow_on_card(
            self.owner, self.card, self.address, dtype, self.shape, strides
        )


def _by_dlpack(values: Any, card: int) -> _Tensor:
    stream = _native.kernel_stream(card)
    try:
        try:
            capsule = values.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # A producer from before version 1.
            capsule = values.__dlpack__(stream=stream)
    except (BufferError, RuntimeError) as error:
        # PyTorch gives a capsule only on its current card.
        with suppress(AttributeError, RuntimeError):
            return _by_interface(values, values.__cuda_array_interface__)
        raise Error(f"the array on the card is not given: {error}", "bad_input") from None
    owner, address, shape, strides, code, bits = _native.open_capsule(capsule)
    dtype = "bool" if code == _BOOL else f"{_KINDS.get(code, f'DLPack type {code} of ')}{bits}"
    size = bits // 8
    return _Tensor(owner, card, address, dtype, size, shape, [size * step for step in strides])


def _by_interface(values: object, interface: dict[str, Any]) -> _Tensor:
    if interface.get("mask") is not None:
        raise Error("the input has a mask; say what its masked elements stand for", "bad_input")
    dtype, shape, address = np.dtype(interface["typestr"]), interface["shape"], interface["data"][0]
    strides = interface.get("strides") or None
    if min(shape, default=0) < 0 or len(strides or shape) != len(shape):
        raise Error(f"the shape {shape} and the strides {strides} describe no array", "bad_input")
    card = 0 if 0 in shape else _native.card_holding(address)
    if card is None:
        raise Error("the array is on no card that inspan can use", "unknown_device")
    dense = [dtype.itemsize * int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    name = dtype.name if dtype.isnative else dtype.str
    return _Tensor(values, card, address, name, dtype.itemsize, shape, strides or dense)


def _tensor_of(values: Any) -> _Tensor | None:
    if hasattr(values, "__dlpack_device__"):
        try:
            kind, card = values.__dlpack_device__()
        except Exception:  # Such as for an array on several cards. It may still come by the host.
            return None
        return _by_dlpack(values, card) if kind in (CUDA, _MANAGED) else None
    interface = getattr(values, "__cuda_array_interface__", None)
    return None if interface is None else _by_interface(values, interface)


def _widened(tensor: _Tensor) -> Any:
    """As on the host."""
    if tensor.dtype == "bfloat16":
        return _from_bfloat16(tensor.read_as("uint16").astype("int32"))
    wide = tensor.read_as(tensor.dtype).astype(_WIDENED[tensor.dtype])
    if tensor.dtype == "uint64" and wide.size > 0 and wide.min() < 0:
        raise Error("a value is too large for int64", "bad_input")
    return wide


def _from_bfloat16(bits: Any) -> Any:
    exponent, fraction = bits >> 7 & 255, bits & 127
    digits = (fraction + (exponent > 0).astype("int32") * 128).astype("float32")
    finite = _native.apply("ldexp", digits, exponent.clip(1, 255) - 134)
    size = _native.apply("where", (exponent == 255) & (fraction != 0), np.nan, finite)
    size = _native.apply("where", (exponent == 255) & (fraction == 0), np.inf, size)
    return _native.apply("where", bits >= 0x8000, -size, size)


def from_card(values: object, copy: bool | None, widens: bool = True) -> Any:
    """An inspan.Array, or None unless the values are on a card. By default it borrows."""
    if isinstance(values, np.ndarray | _native.Node):
        return None
    try:
        tensor = _tensor_of(values)
    except Error as error:
        if error.code != "unknown_device" or copy is False or not _comes_to_host(values):
            raise
        return None
    if tensor is None:
        return None
    if tensor.dtype not in (*_TYPES, "bfloat16"):
        raise Error(f"the input must be numbers, not an array of {tensor.dtype}", "bad_input")
    if tensor.dtype in _TYPES and not (widens and tensor.dtype in _WIDENED):
        borrowed = tensor.read_as(tensor.dtype)
        return _native.copy_on_card(borrowed, tensor.card) if copy else borrowed
    if copy is False:
        raise ValueMisuse(f"copy=False cannot hold, as {tensor.dtype} is widened")
    return _native.copy_on_card(_widened(tensor), tensor.card)


def _comes_to_host(values: Any) -> bool:
    """JAX's arrays do, while CuPy's and PyTorch's refuse."""
    try:
        return bool(np.asarray(values).dtype != object)
    except TypeError:
        return False


def card_asked_for(array: _native.Node, wishes: dict[str, Any]) -> int | None:
    """Where a call of __dlpack__ wants the elements. None is the host."""
    if (device := wishes.get("dl_device")) is not None:
        if device[0] not in (HOST, CUDA):
            raise BufferError(f"an array cannot be given on DLPack's device type {device[0]}")
        return None if device[0] == HOST else int(device[1])
    # NumPy does not ask where an array lies. It is the consumer that names no stream.
    as_numpy_asks = (
        "dl_device" in wishes if np.lib.NumpyVersion(np.__version__) >= "2.1.0" else not wishes
    )
    return None if as_numpy_asks and "stream" not in wishes else _native.card_of(array)


def capsule_on_card(
    array: _native.Node, card: int, wishes: dict[str, Any], knows_read_only: bool
) -> object:
    stream = _DEFAULT_STREAM if wishes.get("stream") is None else wishes["stream"]
    if not isinstance(stream, int) or stream == 0 or not _NO_STREAM <= stream < 2**64:
        raise ValueError(f"{stream!r} names no CUDA stream; the default one is 1")
    copies = bool(wishes.get("copy")) or not knows_read_only
    if wishes.get("copy") is False and (
        copies or _native.is_borrowed(array) or _native.card_of(array) != card
    ):
        raise BufferError("the array cannot be given there and in that way without a copy")
    try:
        loan = _native.lend(array, card, None if stream == _NO_STREAM else stream, copies)
    except Error as error:
        if error.code != "unknown_device":
            raise
        raise BufferError(str(error)) from None
    tensor = _native.as_tensor(array, card, loan, copies)
    return tensor.__dlpack__(max_version=wishes.get("max_version"))
