import json
import sys
from dataclasses import dataclass

from inspan import _native
from inspan._errors import Error, ValueMisuse


@dataclass(frozen=True)
class TokenHolder:
    process: int
    program: str
    task: str
    seconds: float
    memory_bytes: int
    stopped: bool


@dataclass(frozen=True)
class Device:
    id: str
    kind: str
    name: str
    driver: str
    pci_address: str
    memory_bytes: int
    compute_units: int
    float64: bool
    automatic: bool
    note: str
    policy: str
    tokens: int | None
    holders: tuple[TokenHolder, ...]
    uuid: str = ""


@dataclass(frozen=True)
class Driver:
    name: str
    devices: int
    problem: str


def devices() -> list[Device]:
    """Every device of this machine, the CPU first."""
    return [
        Device(**fields | {"holders": tuple(TokenHolder(**each) for each in fields["holders"])})
        for fields in json.loads(_native.devices_json())["devices"]
    ]


def checked_device(device: Device | str) -> str:
    """The id of one device, or "auto". Opens only its own driver."""
    name = device.id if isinstance(device, Device) else device
    if not isinstance(name, str) or "," in name:
        raise ValueMisuse(f"a device is one id, such as 'cpu' or 'cuda:0', not {device!r}")
    try:
        _native.options(name, [], "", 0, 0, False).check()
    except Error as error:
        raise ValueMisuse(str(error), error.code) from None
    return name.strip().lower()


def drivers() -> list[Driver]:
    """The drivers that were tried, each with the reason if it gave no device."""
    return [Driver(**fields) for fields in json.loads(_native.devices_json())["drivers"]]


def register_site_folders() -> None:
    """pip puts NVIDIA's libraries, FFmpeg and GDAL where the system's loader does not look."""
    for entry in filter(None, sys.path):
        _native.add_site_folder(entry)
