"""Turns what users pass into the few forms that the native module takes."""

import os
from contextvars import ContextVar
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inspan import _native
from inspan._cards import from_card
from inspan._errors import Error, TypeMisuse, ValueMisuse

Path: TypeAlias = str | os.PathLike[str]
ImageSource: TypeAlias = ArrayLike | Path | bytes | bytearray


class Route(Protocol):
    """Takes a call to a server."""

    def handle_of(self, value: object) -> bytes | None: ...
    def send(self, call: Any) -> Any: ...


# Set while a client calls one of the operations' functions.
route: ContextVar[Route | None] = ContextVar("route", default=None)

_ORIENTATION = 0x0112  # Exif's tag.
_PLAIN_MODES = ("1", "L", "LA", "RGB", "RGBA")
_ELEMENT_TYPES: dict[str, np.dtype[Any]] = {
    stored: np.dtype(element)
    for element, narrower in {
        "bool": ["b1"],
        "uint8": ["u1"],
        "int32": ["i1", "i2", "u2", "i4"],
        "int64": ["u4", "i8", "u8"],
        "float32": ["f2", "f4"],
        "float64": ["f8", "f16"],
    }.items()
    for stored in narrower
}


def as_ndarray(value: Any) -> NDArray[Any]:
    """Of numbers, in their own type."""
    if hasattr(value, "filled") and np.ma.is_masked(value):
        raise ValueMisuse(
            "the input has masked elements; say what they stand for with filled()", "bad_input"
        )
    try:
        only_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
        array = np.from_dlpack(value) if only_dlpack else np.asarray(value)
    except (TypeError, ValueError, BufferError) as error:
        kind = ValueMisuse if isinstance(error, ValueError) else TypeMisuse
        raise kind(f"the input is not an array of numbers: {error}", "bad_input") from None
    if array.dtype.kind not in "buifc":
        what = f"an array of {array.dtype}" if array.ndim > 0 else type(value).__name__
        raise TypeMisuse(f"the input must be numbers or a file, not {what}", "bad_input")
    return array


def as_own_type(array: NDArray[Any]) -> NDArray[Any]:
    """Aligned, in the machine's byte order, and with no more than 64 bits to a real number."""
    code = array.dtype.str[1:]
    dtype = np.dtype({"f16": "f8", "c32": "c16"}.get(code, code))
    # The view drops a needless mark of byte order, which the buffer protocol would pass on.
    array = np.asarray(array, dtype).view(dtype)
    return array if array.flags.aligned else array.copy()


def as_numbers(value: Any) -> NDArray[Any]:
    """In a basic type. Copies only if the element type or its alignment needs that."""
    array = as_ndarray(value)
    code = array.dtype.str[1:]
    if array.dtype.kind == "c":
        raise TypeMisuse(f"the input must be real numbers, not {array.dtype}", "bad_input")
    if code == "u8" and array.size > 0 and array.max() > np.iinfo(np.int64).max:
        raise Error(f"the value {array.max()} is too large for int64", "bad_input")
    return as_own_type(np.asarray(array, _ELEMENT_TYPES[code]))


def as_array(value: object) -> NDArray[Any]:
    """The same in row-major order, with booleans that are 0 or 1: Pillow's are 255."""
    array = np.asarray(as_numbers(value), order="C")
    if array.dtype == bool and array.view(np.uint8).max(initial=0) > 1:
        return np.asarray(array.view(np.uint8) != 0)
    return array


def as_shown(value: Any) -> Any:
    """The array of a Pillow image holds what its file does, which need not be what is seen."""
    if not hasattr(value, "getbands"):
        return value
    from PIL import ImageOps

    # What is made from a file's image has no format. It keeps the tag, even once it is upright.
    is_turned = value.format is not None and value.getexif().get(_ORIENTATION, 1) != 1
    image: Any = ImageOps.exif_transpose(value) if is_turned else value
    is_clear = "transparency" in image.info or image.mode in ("PA", "La", "RGBa")
    if image.mode.startswith(("I", "F")) or (image.mode in _PLAIN_MODES and not is_clear):
        return image
    return image.convert("LA" if image.mode == "La" else "RGBA" if is_clear else "RGB")


def as_image(value: object) -> NDArray[Any]:
    if type(value) is np.ndarray and value.dtype == np.uint8 and value.flags.c_contiguous:
        return value  # The usual case, in which the checks would be felt on a small image.
    return as_array(as_shown(value))


def as_source(value: object) -> NDArray[Any] | _native.Node | tuple[bool | None, bytes]:
    """An array; or whether it is a path, or None for a server's handle, and its bytes."""
    if (remote := route.get()) is not None and (handle := remote.handle_of(value)) is not None:
        return None, handle
    if isinstance(value, str | os.PathLike):
        return True, os.fsencode(value)
    if isinstance(value, bytes | bytearray):
        return False, bytes(value)
    if hasattr(type(value), "superpose"):  # NumPy would take it apart frame by frame, without end.
        raise TypeMisuse("give MDTraj's trajectory as its file, or as 10 * xyz with a topology")
    # It may lie on a device, where the operation can take it.
    if type(value) is not np.ndarray and (on_card := from_card(value, None)) is not None:
        value = on_card
    return value if isinstance(value, _native.Node) else as_image(value)
