"""Every CPU core and GPU, with no GPU code."""

from inspan import _devices, _native, _operations
from inspan._call import DeviceShare, Result, Run
from inspan._devices import Device, Driver, devices, drivers
from inspan._errors import Error
from inspan._images import read_image, write_image
from inspan._native import DeviceTime, Profile, ProfileRow
from inspan._operations import *  # noqa: F403

__version__ = _native.version()
__all__ = [
    "Device",
    "DeviceShare",
    "DeviceTime",
    "Driver",
    "Error",
    "Profile",
    "ProfileRow",
    "Result",
    "Run",
    "devices",
    "drivers",
    "read_image",
    "write_image",
]
__all__ += _operations.__all__

_devices.register_installed_compilers()
