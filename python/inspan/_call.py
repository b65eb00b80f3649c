"""What the generated functions of _operations.py share."""

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from inspan import _native
from inspan._errors import Error
from inspan._inputs import as_source

OnProgress: TypeAlias = Callable[[str, float], object]


class DeviceShare(NamedTuple):
    id: str
    share: float


class Run(NamedTuple):
    """How long a call took, and which devices did the work."""

    seconds: float
    devices: list[DeviceShare]
    profile: _native.Profile | None


@dataclass(slots=True, eq=False)
class Result:
    """What every operation returns beside its own outputs."""

    warnings: list[str]
    run: Run


def _as_parameter(name: str, value: object) -> bool | float | str | None:
    if value is None or isinstance(value, bool | float | str):
        return value
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, int | numbers.Real):
        try:
            return float(value)
        except OverflowError:
            return math.inf
    raise Error(f"{name} cannot be a {type(value).__name__}")


def _as_shares(split: Sequence[float] | str) -> list[float]:
    try:
        return [float(share) for share in (split.split(",") if isinstance(split, str) else split)]
    except (TypeError, ValueError):
        raise Error(f"split must be numbers, such as [30, 70], not {split!r}") from None


def _as_ids(devices: Sequence[str] | str) -> str:
    try:
        return devices if isinstance(devices, str) else ",".join(devices)
    except TypeError:
        raise Error(f"devices must be 'auto' or ids, not {devices!r}") from None


def _as_threads(threads: object) -> int:
    if threads is None:
        return 0
    if isinstance(threads, int | np.integer) and 0 < threads < 2**31:
        return int(threads)
    raise Error(f"threads must be a positive whole number, not {threads!r}")


def call(
    name: str,
    inputs: tuple[object, ...],
    parameters: dict[str, object],
    devices: Sequence[str] | str,
    split: Sequence[float] | str | None,
    threads: int | None,
    profile: bool,
    on_progress: OnProgress | None,
) -> list[Any]:
    """The fields of the operation's result class, in order."""
    outputs, warnings, seconds, shares, spans = _native.call(
        name,
        tuple(map(as_source, inputs)),
        {key: _as_parameter(key, value) for key, value in parameters.items()},
        _as_ids(devices),
        [] if split is None else _as_shares(split),
        _as_threads(threads),
        bool(profile),
        on_progress,
    )
    return [warnings, Run(seconds, [DeviceShare(*share) for share in shares], spans), *outputs]
