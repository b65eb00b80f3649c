"""What the driver and the executors do for every operation."""

import functools
import json
import os
import pathlib
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar
from urllib.parse import unquote

from pyspark import TaskContext
from pyspark.sql import Column, SparkSession, functions

from inspan import _native
from inspan._call import DeviceShare, Result, Run
from inspan._cascade import Cascade
from inspan._errors import Error
from inspan._inputs import Path

Item = TypeVar("Item")
Done = TypeVar("Done")
Paths: TypeAlias = Path | Iterable[Path]

PLACEMENT = ("devices", "split", "policy", "priority", "threads")
# Faults that another attempt, perhaps on another node, may not have.
_PASSING = ("io_failure", "device_failure", "out_of_memory")


@functools.cache
def description(operation: str) -> dict[str, Any]:
    described = {each["name"]: each for each in json.loads(_native.operations_json())["operations"]}
    if operation not in described:
        raise Error(f"there is no operation {operation!r}; there are {', '.join(described)}")
    return dict(described[operation])


def check_keywords(operation: str, given: Mapping[str, Any], refused: Iterable[str] = ()) -> None:
    """On the driver, so that a typing slip costs no job."""
    known = {each["name"] for each in description(operation)["parameters"]}
    for name in given:
        if name not in (*known, *PLACEMENT) or name in refused:
            raise Error(f"{operation} takes no {name!r} on Spark")


def portable(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """A cascade's or model's file travels with the tasks; any other path becomes absolute."""
    sent = dict(parameters)
    for name, value in parameters.items():
        source = value._source if isinstance(value, Cascade) else value
        if name in ("cascade", "model") and isinstance(source, str | os.PathLike):
            file = pathlib.Path(source)
            source = file.read_bytes() if file.is_file() else source
        sent[name] = absolute(source)[0] if isinstance(source, os.PathLike) else source
    return sent


def for_task(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """With as many threads as Spark gave the task cores."""
    context = TaskContext.get()
    return {"threads": context.cpus() if context else None, **parameters}


def local_path(path: Path) -> str:
    """Spark names a file by its URL, which some readers escape and others do not."""
    text = os.fspath(path)
    if not text.startswith("file:/"):
        return text
    plain = "/" + text.removeprefix("file:").lstrip("/")
    return plain if os.path.lexists(plain) else unquote(plain)


def absolute(paths: Paths) -> list[str]:
    """An executor has another working folder."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not all(isinstance(path, str | os.PathLike) for path in listed):
        raise Error("on Spark the inputs must be paths that every executor can read")
    texts = map(local_path, listed)
    return [text if "://" in text else str(pathlib.Path(text).absolute()) for text in texts]


def column(name: str) -> Column:
    """Dots and backticks in the name stay text."""
    return functions.col("`" + name.replace("`", "``") + "`")


def attempt(work: Callable[..., Done], *arguments: object) -> Done | Error:
    """Spark would repeat a task that raises, and then bury the cause in a Java trace."""
    try:
        return work(*arguments)
    except Error as error:
        if error.code in _PASSING:
            raise
        return error


def checked(outcomes: Iterable[Done | Error]) -> list[Done]:
    done = []
    for outcome in outcomes:
        if isinstance(outcome, Error):
            raise outcome
        done.append(outcome)
    return done


def spread(spark: SparkSession, work: Callable[[Item], Done], items: Sequence[Item]) -> list[Done]:
    """A task for each item. The results are in their order."""
    tasks = spark.sparkContext.parallelize(items, max(1, len(items)))
    return checked(tasks.map(lambda item: attempt(work, item)).collect())


def slots(spark: SparkSession) -> int:
    """How many tasks can run at once."""
    cores = float(spark.conf.get("spark.task.cpus", None) or 1)
    return max(1, int(spark.sparkContext.defaultParallelism / cores))


def in_groups(items: Sequence[Item], count: int) -> list[Sequence[Item]]:
    """At most so many, in order, and none empty."""
    count = min(count, len(items))
    return [items[len(items) * at // count : len(items) * (at + 1) // count] for at in range(count)]


def joined(parts: Sequence[Result], start: float | None = None) -> tuple[list[str], Run]:
    """Their warnings, and their run: since that time of time.monotonic, or else their sum."""
    seconds = sum(part.run.seconds for part in parts)
    work: dict[str, float] = {}
    for part in parts:
        for id, share in part.run.devices:
            work[id] = work.get(id, 0) + share * part.run.seconds
    total = sum(work.values()) or 1
    shares = [DeviceShare(id, done / total) for id, done in work.items()]
    warnings = list(dict.fromkeys(warning for part in parts for warning in part.warnings))
    return warnings, Run(seconds if start is None else time.monotonic() - start, shares, None)
