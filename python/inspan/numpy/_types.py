"""Element types, and the standard's inspection of them and of devices."""

import builtins
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy import bool_ as bool
from numpy import (
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from numpy.typing import ArrayLike, DTypeLike

from inspan._array import Array, placed
from inspan._devices import checked_device, devices
from inspan._errors import ValueMisuse
from inspan.numpy._common import Where, own

__all__ = [
    "__array_namespace_info__", "astype", "bool", "can_cast", "complex64", "complex128", "finfo",
    "float16", "float32", "float64", "iinfo", "int8", "int16", "int32", "int64", "iscomplexobj",
    "isdtype", "isrealobj", "result_type", "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip

_Kind: TypeAlias = DTypeLike | tuple[DTypeLike, ...]

_STANDARD_TYPES = [bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64]
_STANDARD_TYPES += [float32, float64, complex64, complex128]
_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


def _type_of(value: Any) -> Any:
    return value.dtype if isinstance(value, Array | np.ndarray) else value


def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: builtins.bool = True, device: Where = None
) -> Array:
    return placed(own(x).astype(dtype, copy=copy), device)


def can_cast(from_: DTypeLike | Array, to: DTypeLike, /, casting: Any = "safe") -> builtins.bool:
    return np.can_cast(_type_of(from_), to, casting)


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    return np.result_type(*map(_type_of, arrays_and_dtypes))


def isdtype(dtype: DTypeLike, kind: _Kind) -> builtins.bool:
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return np.dtype(dtype) == kind
    if kind not in _KINDS:
        raise ValueMisuse(f"the kind must be one of {', '.join(_KINDS)}, not {kind!r}")
    return np.dtype(dtype).kind in _KINDS[kind]


def iscomplexobj(x: ArrayLike) -> builtins.bool:
    return own(x).dtype.kind == "c"


def isrealobj(x: ArrayLike) -> builtins.bool:
    return not iscomplexobj(x)


@dataclass(frozen=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    tiny: float
    resolution: float
    dtype: np.dtype[Any]


def finfo(type: DTypeLike | Array, /) -> FloatInfo:
    info = np.finfo(_type_of(type))
    limits = info.eps, info.max, info.min, info.smallest_normal, info.tiny, info.resolution
    eps, highest, lowest, normal, tiny, resolution = map(float, limits)
    return FloatInfo(info.bits, eps, highest, lowest, normal, tiny, resolution, info.dtype)


def iinfo(type: DTypeLike | Array, /) -> "np.iinfo[Any]":
    return np.iinfo(_type_of(type))


class Info:
    """A device is one of inspan's ids, or "auto", which leaves the choice to inspan."""

    def capabilities(self) -> dict[str, int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> str:
        return "auto"

    def devices(self) -> list[str]:
        return ["auto", *(device.id for device in devices())]

    def default_dtypes(self, *, device: Where = None) -> dict[str, Any]:
        checked_device(device or "auto")
        real, whole = np.dtype(float64), np.dtype(int64)
        pairs = np.dtype(complex128)
        return {
            "real floating": real,
            "complex floating": pairs,
            "integral": whole,
            "indexing": whole,
        }

    def dtypes(self, *, device: Where = None, kind: _Kind | None = None) -> dict[str, Any]:
        """The same on every device: the CPU takes the float64 of one that has none."""
        checked_device(device or "auto")
        chosen = (one for one in _STANDARD_TYPES if kind is None or isdtype(one, kind))
        return {np.dtype(one).name: np.dtype(one) for one in chosen}


def __array_namespace_info__() -> Info:
    return Info()
