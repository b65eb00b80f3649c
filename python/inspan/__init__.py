"""Every CPU core and GPU, with no GPU code."""

import importlib as _importlib
from types import ModuleType as _ModuleType

from numpy import bool_, e, float32, float64, inf, int32, int64, nan, newaxis, pi, uint8

from inspan import _devices, _functions, _native, _operations, linalg, random
from inspan._array import Array, array, asarray, from_dlpack
from inspan._call import DeviceShare, Result, Run
from inspan._cascade import Cascade
from inspan._client import Client, Job, RemoteArray, connect
from inspan._devices import Device, Driver, TokenHolder, devices, drivers
from inspan._each import each
from inspan._errors import Error
from inspan._functions import *  # noqa: F403
from inspan._images import read_image, write_image
from inspan._kernel import Kernel, KernelResult
from inspan._native import DeviceTime, Profile, ProfileRow
from inspan._operations import *  # noqa: F403
from inspan._running import evaluate, explain, using
from inspan._tracker import Tracker

__version__ = _native.version()
__all__ = [
    "Array",
    "Cascade",
    "Client",
    "Device",
    "DeviceShare",
    "DeviceTime",
    "Driver",
    "Error",
    "Job",
    "Kernel",
    "KernelResult",
    "Profile",
    "ProfileRow",
    "RemoteArray",
    "Result",
    "Run",
    "TokenHolder",
    "Tracker",
    "array",
    "asarray",
    "bool_",
    "connect",
    "devices",
    "drivers",
    "e",
    "each",
    "evaluate",
    "explain",
    "float32",
    "float64",
    "from_dlpack",
    "inf",
    "int32",
    "int64",
    "linalg",
    "nan",
    "newaxis",
    "pi",
    "random",
    "read_image",
    "uint8",
    "using",
    "write_image",
]
__all__ += _functions.__all__
__all__ += _operations.__all__

_devices.register_site_folders()


def __getattr__(name: str) -> _ModuleType:
    """inspan.numpy is imported when it is first named."""
    if name != "numpy":
        raise AttributeError(f"module 'inspan' has no attribute {name!r}")
    return _importlib.import_module("inspan.numpy")
