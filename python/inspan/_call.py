"""What the generated functions of _operations.py share."""

import functools
import json
import math
import numbers
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, ParamSpec, Protocol, TypeAlias, TypeVar, cast

import numpy as np

from inspan import _native
from inspan._array import as_operand, options
from inspan._cascade import Cascade, as_name_or_file
from inspan._errors import Error
from inspan._inputs import ImageSource, as_shown, as_source, route

OnProgress: TypeAlias = Callable[[str, float], object]
Record = TypeVar("Record")
Finished = TypeVar("Finished")
Arguments = ParamSpec("Arguments")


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


class _Target(NamedTuple):
    """Where an output goes, or a model lies."""

    path: bytes


def as_request(value: object) -> object:
    """For an output that is made on request: a flag, or the path that it is written to."""
    return _Target(os.fsencode(value)) if isinstance(value, str | os.PathLike) else value


def as_list(value: object) -> object:
    """Several values, as the command line spells it."""
    if isinstance(value, np.ndarray):
        value = (value.ravel() if value.ndim > 1 else value).tolist()
    return ",".join(map(str, value)) if isinstance(value, tuple | list | range) else value


class _Data(NamedTuple):
    source: object


class _HasGeoInterface(Protocol):
    @property
    def __geo_interface__(self) -> Mapping[str, Any]: ...


# A mapping is GeoJSON, and Shapely's and GeoPandas's objects give one.
TerrainSource: TypeAlias = ImageSource | Mapping[str, Any] | _HasGeoInterface


def _as_geojson(value: Any) -> bytes:
    """GeoPandas keeps its CRS apart."""
    document = dict(getattr(value, "__geo_interface__", value))
    if (crs := getattr(value, "crs", None)) is not None:
        if (code := crs.to_authority()) is None:
            raise Error("its CRS has no code, which GeoJSON needs; save it as a GeoPackage")
        document["crs"] = {"type": "name", "properties": {"name": ":".join(code)}}
    return json.dumps(document, default=str).encode()


class _HasWkt(Protocol):
    def to_wkt(self) -> str: ...


# A number is EPSG's code. pyproj's and rasterio's objects give WKT.
CrsSource: TypeAlias = str | int | _HasWkt


def as_crs(value: Any) -> object:
    if hasattr(value, "to_wkt"):
        return value.to_wkt()
    return str(value) if isinstance(value, int | np.integer) else value


def as_columns(text: str | None) -> dict[str, list[Any]] | None:
    return None if text is None else dict(json.loads(text))


def as_terrain(value: object) -> object:
    """Masked cells are no data. A str is a path, unless it is the text of sums or GeoJSON."""
    if isinstance(value, Mapping) or hasattr(value, "__geo_interface__"):
        value = _as_geojson(value)
    if np.ma.isMaskedArray(value):
        value = np.ma.filled(np.ma.asarray(value, float), np.nan)
    return None if value is None else as_document(value)


def as_data(value: object) -> object:
    """The same for a parameter."""
    return _Data(as_terrain(value))


def as_file(value: object) -> object:
    """A parameter that is a file or an array."""
    return None if value is None else _Data(as_source(value))


def as_sources(first: object, more: Sequence[object], operation: str) -> list[object]:
    """Nested lists of numbers are one array, as are rmsd's frames; other lists are several."""
    if isinstance(first, Iterator):
        first = list(first)
    if isinstance(first, list | tuple):
        are_files = any(isinstance(one, str | os.PathLike | bytes | bytearray) for one in first)
        shapes = {getattr(one, "shape", ()) for one in first}
        are_chains = operation in ("index", "search") and any(len(shape) > 1 for shape in shapes)
        if are_files or are_chains or len(shapes) != 1:
            return [as_source(one) for one in (*first, *more)]
    return [as_source(one) for one in (first, *more)]


def as_document(value: object) -> object:
    is_json = isinstance(value, str) and value.startswith('{"')
    return as_source(as_text(value) if is_json else value)


def as_cascade(value: Any) -> object:
    """A server gets the name or the file, and loads it itself."""
    if value is None:
        return None
    if route.get() is None:
        return value if isinstance(value, Cascade) else Cascade(value)
    source = value._source if isinstance(value, Cascade) else as_name_or_file(value)
    return source if isinstance(source, str) else _Data(as_source(source))


def as_model(value: object) -> object:
    if value is None:
        return None
    source = as_name_or_file(value, "model")
    return _Target(os.fsencode(source)) if isinstance(source, str) else _Data(as_source(source))


def as_records(record: type[Record], rows: list[list[Any]] | None) -> list[Record] | None:
    return None if rows is None else [record(*fields) for fields in rows]


def as_hook(
    record: type[Record], callback: Callable[[Record], object] | None
) -> Callable[[list[Any]], object] | None:
    return None if callback is None else lambda fields: callback(record(*fields))


def _as_parameter(name: str, value: object) -> object:
    if value is None or isinstance(value, bool | float | str | Cascade):
        return value
    if isinstance(value, _Target):
        return value.path
    if isinstance(value, _Data):
        return value.source
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer) and -(2**63) <= value < 2**63:
        return int(value)
    if isinstance(value, int | numbers.Real):
        try:
            return float(value)
        except OverflowError:
            return math.inf
    raise Error(f"{name} cannot be a {type(value).__name__}")


def _as_shares(split: Sequence[float] | str | None) -> list[float]:
    if split is None:
        return []
    try:
        return [float(share) for share in (split.split(",") if isinstance(split, str) else split)]
    except (TypeError, ValueError):
        raise Error(f"split must be numbers, such as [30, 70], not {split!r}") from None


def _as_ids(devices: Sequence[str] | str) -> str:
    try:
        return devices if isinstance(devices, str) else ",".join(devices)
    except TypeError:
        raise Error(f"devices must be 'auto' or ids, not {devices!r}") from None


def _as_count(name: str, count: object) -> int:
    if count is None:
        return 0
    if isinstance(count, int | np.integer) and 0 < count < 2**31:
        return int(count)
    raise Error(f"{name} must be a positive whole number, not {count!r}")


def as_options(
    devices: Sequence[str] | str,
    split: Sequence[float] | str | None,
    policy: str | None,
    priority: int | None,
    threads: int | None,
    profile: bool,
) -> _native.Options:
    if not isinstance(policy, str | None):
        raise Error(f"policy must be a name, such as 'tokens:2', not {policy!r}")
    return _native.options(
        _as_ids(devices),
        _as_shares(split),
        policy or "",
        _as_count("priority", priority),
        _as_count("threads", threads),
        bool(profile),
    )


def as_text(text: object) -> bytes:
    if not isinstance(text, str):
        raise Error(f"a str is needed, not {type(text).__name__}")
    return text.encode(errors="replace")


def _as_named_array(value: Any) -> object:
    remote = route.get()
    if remote is not None and type(value) in (int, float):
        return as_source(repr(value).encode())
    is_handle = remote is not None and remote.handle_of(value) is not None
    if is_handle or isinstance(value, str | os.PathLike | bytes | bytearray):
        return as_source(value)
    if remote is None and type(value) in (bool, int, float, complex):
        return value
    # Pillow's 16 bits are widened, as those of an image's file are.
    return as_operand(as_shown(value), widens=hasattr(value, "getbands"))


def as_named_arrays(
    arrays: Mapping[str, object] | None, more: dict[str, Any]
) -> dict[bytes, object]:
    if not isinstance(arrays, Mapping | None):
        raise Error(f"arrays are given by name, not as a {type(arrays).__name__}")
    return {as_text(key): _as_named_array(one) for key, one in {**(arrays or {}), **more}.items()}


def as_value(elements: Any) -> Any:
    """A number if it has no axes. An array may share an input's memory, so it is read-only."""
    if not isinstance(elements, np.ndarray):
        return elements
    elements.setflags(write=False)
    return elements if elements.ndim > 0 else elements[()]


def result_fields(report: tuple[Any, ...]) -> tuple[list[str], Run]:
    warnings, seconds, shares, spans = report
    return warnings, Run(seconds, [DeviceShare(*share) for share in shares], spans)


class OnServer(Generic[Arguments, Finished]):
    """Makes a function a client's method, with the same arguments and result."""

    def __init__(self, function: Callable[Arguments, Finished]) -> None:
        self._function = function

    def __get__(self, client: Any, _owner: object = None) -> Callable[Arguments, Finished]:
        @functools.wraps(self._function, updated=())
        def method(*inputs: Arguments.args, **keywords: Arguments.kwargs) -> Finished:
            before = route.set(client._route)
            try:
                return self._function(*inputs, **keywords)
            finally:
                route.reset(before)

        return method


class Call(NamedTuple):
    """A call in the forms that the native module takes, and what makes a result of its fields."""

    target: str | _native.Kernel
    finish: Callable[[list[Any]], Any]
    inputs: tuple[object, ...]
    parameters: dict[str, object]
    options: _native.Options
    hooks: tuple[Callable[..., object] | None, ...]


def call(
    target: str | _native.Kernel,
    finish: Callable[[list[Any]], Finished],
    inputs: tuple[object, ...],
    parameters: dict[str, object],
    devices: Sequence[str] | str,
    split: Sequence[float] | str | None,
    policy: str | None,
    priority: int | None,
    threads: int | None,
    profile: bool,
    on_progress: OnProgress | None,
    on_frame: Callable[[list[Any]], object] | None = None,
    on_track: Callable[[list[Any]], object] | None = None,
) -> Finished:
    """`finish` gets the fields of the operation's result class, in order."""
    remote = route.get()
    if remote is None and (inherited := options.get(None)) is not None:
        threads = (inherited.threads or None) if threads is None else threads
        policy = inherited.policy if policy is None else policy
        priority = (inherited.priority or None) if priority is None else priority
        if _as_ids(devices) == "auto" and split is None:
            devices, split = inherited.devices, inherited.split
    given = {key: _as_parameter(key, value) for key, value in parameters.items()}
    chosen = as_options(devices, split, policy, priority, threads, profile)
    hooks = on_progress, on_frame, on_track
    if remote is not None:
        return cast(Finished, remote.send(Call(target, finish, inputs, given, chosen, hooks)))
    outputs, report = _native.call(target, inputs, given, chosen, *hooks)
    return finish([*result_fields(report), *outputs])
