"""Another library on the CUDA double, written from the specifications of DLPack and the CUDA Array
Interface. The double runs a command only when something waits for it, so a missing wait shows."""

import ctypes as c
import os
from functools import cache

import numpy as np

DEFAULT_STREAM = 1
_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}


class _Tensor(c.Structure):
    _fields_ = [
        ("data", c.c_uint64),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    ]


_Deleter = c.PYFUNCTYPE(None, c.c_void_p)


class _Managed(c.Structure):
    _fields_ = [("tensor", _Tensor), ("context", c.c_void_p), ("deleter", _Deleter)]


class _Versioned(c.Structure):
    _fields_ = [
        ("version", c.c_uint32 * 2),
        ("context", c.c_void_p),
        ("deleter", _Deleter),
        ("flags", c.c_uint64),
        ("tensor", _Tensor),
    ]


def _python(name, result, *parameters):
    return c.PYFUNCTYPE(result, *parameters)((name, c.pythonapi))


_new_capsule = _python("PyCapsule_New", c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
_capsule_name = _python("PyCapsule_GetName", c.c_char_p, c.py_object)
_capsule_pointer = _python("PyCapsule_GetPointer", c.c_void_p, c.py_object, c.c_char_p)
_rename_capsule = _python("PyCapsule_SetName", c.c_int, c.py_object, c.c_char_p)
_USED = {b"dltensor": b"used_dltensor", b"dltensor_versioned": b"used_dltensor_versioned"}


@cache
def _driver():
    return c.CDLL(os.environ["INSPAN_CUDA_LIBRARY"])


def _call(name, *arguments):
    words = [c.c_uint64(one) if isinstance(one, int) else one for one in arguments]
    assert getattr(_driver(), name)(*words) == 0, name


def _made(name, *arguments):
    handle = c.c_uint64()
    _call(name, c.byref(handle), *arguments)
    return handle.value


def enter(card):
    _call("cuInit", 0)
    _call("cuCtxPushCurrent_v2", _made("cuDevicePrimaryCtxRetain", card))


def new_stream():
    return _made("cuStreamCreate", 1)


def _event_on(stream):
    event = _made("cuEventCreate", 2)
    _call("cuEventRecord", event, stream)
    return event


def order(earlier, later):
    _call("cuStreamWaitEvent", later, _event_on(earlier), 0)


def _pinned(count):
    address = _made("cuMemHostAlloc", count, 0)
    return address, np.ctypeslib.as_array((c.c_uint8 * count).from_address(address))


def begin_reading(address, shape, dtype, stream):
    """Gives the function that waits for the elements."""
    pinned, view = _pinned(int(np.prod(shape)) * np.dtype(dtype).itemsize)
    _call("cuMemcpyDtoHAsync_v2", pinned, address, view.size, stream)
    event = _event_on(stream)

    def finish():
        while _driver().cuEventQuery(c.c_uint64(event)) != 0:
            pass
        return view.view(dtype).reshape(shape)

    return finish


class Taken:
    """What a consumer of DLPack has of a capsule."""

    def __init__(self, capsule):
        name = _capsule_name(capsule)
        self._address = _capsule_pointer(capsule, name)
        self._managed = (_Managed if name == b"dltensor" else _Versioned).from_address(
            self._address
        )
        _rename_capsule(capsule, _USED[name])
        tensor = self._managed.tensor
        kind = next(kind for kind, code in _CODES.items() if code == tensor.code)
        self.device = tuple(tensor.device)
        self.is_read_only = bool(getattr(self._managed, "flags", 0) & 1)
        self.address = tensor.data + tensor.byte_offset
        self.shape = tuple(tensor.shape[: tensor.ndim])
        self.dtype = np.dtype(f"{kind}{tensor.bits // 8}")

    def begin_reading(self, stream):
        return begin_reading(self.address, self.shape, self.dtype, stream)

    def release(self):
        self._managed.deleter(self._address)


class OnCard:
    """A view of a NumPy array, whose bytes are still on their way to the card."""

    def __init__(self, whole, select=lambda x: x):
        self.view = select(whole)
        self.stream = new_stream()
        self.base = _made("cuMemAlloc_v2", (whole.nbytes + 255) // 256 * 256 or 256)
        self.offset = self.view.ctypes.data - whole.ctypes.data
        if whole.size > 0:
            self.fill(whole)

    def fill(self, whole):
        pinned, view = _pinned(whole.nbytes)
        view[:] = whole.reshape(-1).view(np.uint8)
        _call("cuMemcpyHtoDAsync_v2", self.base, pinned, whole.nbytes, self.stream)

    def finish(self):
        begin_reading(self.base, (1,), np.uint8, self.stream)()


class ByInterface(OnCard):
    @property
    def __cuda_array_interface__(self):
        return {
            "version": 3,
            "shape": self.view.shape,
            "typestr": self.view.dtype.str,
            "data": (self.base + self.offset, False),
            "strides": None if self.view.flags.c_contiguous else self.view.strides,
            "stream": self.stream,
        }


class ByDlpack(OnCard):
    card = 0
    code = None
    loans = 0

    def __dlpack_device__(self):
        return 2, self.card

    def __dlpack__(self, stream=None):
        order(self.stream, stream or DEFAULT_STREAM)
        view = self.view
        numbers = c.c_int64 * view.ndim
        strides = numbers(*(step // view.itemsize for step in view.strides))
        kind = self.code or _CODES[view.dtype.kind], 8 * view.itemsize, 1
        tensor = _Tensor(
            self.base, (2, self.card), view.ndim, *kind, numbers(*view.shape), strides, self.offset
        )
        managed = _Managed(tensor, None, _Deleter(self._end_loan))
        _given.append(managed)
        self.loans += 1
        return _new_capsule(c.addressof(managed), b"dltensor", None)

    def _end_loan(self, _):
        self.loans -= 1


_given = []
