"""One trend surface from the sums of many parts."""

import dataclasses
import os
import pickle
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame, SparkSession, functions

from inspan import _operations
from inspan._errors import Error
from inspan._operations import TrendResult
from inspan.spark._tasks import (
    PLACEMENT,
    Paths,
    absolute,
    attempt,
    check_keywords,
    checked,
    column,
    for_task,
    in_groups,
    joined,
    slots,
    spread,
)

_ROWS_AT_ONCE = 1 << 22
_DEGREES = ("degree", "degree_x", "degree_y", "total", "sum_words")
_READING = (
    "weighted",
    "columns",
    "band",
    "no_data",
    "decimal",
    "geographic",
    "height_unit",
    "xy_unit",
    "depth",
    "crs",
    "layer",
    "classes",
)
_BOUNDING = ("boundary", "boundary_layer")
_NO_HEIGHT = "the data has no valid height"


def _merged(parts: list[TrendResult], start: float | None, **parameters: Any) -> TrendResult:
    whole = _operations.trend("".join(part.sums or "" for part in parts), **parameters)
    warnings, run = joined([*parts, whole], start)
    return dataclasses.replace(whole, warnings=warnings, run=run)


def _add_up(inputs: Iterable[dict[str, Any]], given: Mapping[str, Any]) -> list[TrendResult]:
    """One result with the sums, or none if all is no data."""
    names = (*_DEGREES, *_READING, *_BOUNDING, *PLACEMENT)
    parameters = for_task({name: value for name, value in given.items() if name in names})
    parts = []
    for one in inputs:
        try:
            parts.append(_operations.trend(**one, **parameters, sums=True))
        except Error as error:
            if _NO_HEIGHT not in str(error):
                raise
    return [_merged(parts, None, **for_task({"sums": True}))] if len(parts) > 1 else parts


def _rows_of(batches: Iterable[pa.RecordBatch]) -> Iterator[NDArray[np.float64]]:
    """A null becomes NaN."""
    held: list[NDArray[np.float64]] = []
    count = 0
    for batch in batches:
        held.append(np.column_stack([one.to_numpy(zero_copy_only=False) for one in batch.columns]))
        count += batch.num_rows
        if count >= _ROWS_AT_ONCE:
            yield np.concatenate(held)
            held, count = [], 0
    if count > 0:
        yield np.concatenate(held)


def _sums_of_points(points: DataFrame, parameters: dict[str, Any]) -> list[list[TrendResult]]:
    names = (
        parameters.pop("columns", None)
        or ["x", "y", "z", "w"][: 3 + bool(parameters.get("weighted"))]
    )
    names = [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)
    known = {name.lower() for name in points.columns}
    if len(names) not in (3, 4) or not {str(name).lower() for name in names} <= known:
        raise Error(f"columns must name x, y, z and any weight among {points.columns}, not {names}")
    parameters["weighted"] = len(names) == 4
    x, y, z = (str(name).lower() for name in names[:3])
    if re.search(r"\blo?ng?\b|longitude", x) and re.search(r"\blat\b|latitude", y):
        parameters.setdefault("geographic", True)
    if "depth" in z and "depth" not in parameters:
        (total,) = points.select(functions.sum(column(names[2]).cast("double"))).collect()[0]
        parameters["depth"] = (total or 0) > 0  # Negative depths are heights.

    def add_up(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        outcome = attempt(_add_up, ({"points": rows} for rows in _rows_of(batches)), parameters)
        yield pa.RecordBatch.from_pydict({"outcome": [pickle.dumps(outcome)]})

    # mapInArrow takes a dot in a name for a struct's member.
    numbers = points.select([column(name).cast("double") for name in names]).toDF(
        *"xyzw"[: len(names)]
    )
    rows = numbers.mapInArrow(add_up, "outcome binary").collect()
    return checked(pickle.loads(row.outcome) for row in rows)


def trend(spark: SparkSession, data: DataFrame | Paths, **parameters: Any) -> TrendResult:
    """Fits one surface to all the data. Only each part's sums come back to the driver.

    Args:
        spark: The session.
        data: Rasters or files of points, in one system of coordinates; or a DataFrame of points,
            whose columns are x, y, z (and w if `weighted`) unless `columns` names others.
        parameters: Those of inspan.trend, but for those that need a second look at the data:
            robust, cross_validate, residual, residual_grid, attributes and weights.
    """
    second_look = ["robust", "cross_validate", "residual", "residual_grid", "attributes", "weights"]
    check_keywords("trend", parameters, [*second_look, "points"])
    if isinstance(parameters.get("boundary"), str | os.PathLike) and not str(
        parameters["boundary"]
    ).startswith('{"'):
        (parameters["boundary"],) = absolute([parameters["boundary"]])
    start = time.monotonic()
    if isinstance(data, DataFrame):
        groups = _sums_of_points(data, parameters)
    else:
        files = in_groups([{"data": path} for path in absolute(data)], 4 * slots(spark))
        groups = spread(spark, lambda group: _add_up(group, parameters), files)
    parts = [part for group in groups for part in group]
    if not parts:
        where = " within the boundary" * (parameters.get("boundary") is not None)
        raise Error(_NO_HEIGHT + where, "bad_input")
    rest = {
        name: value for name, value in parameters.items() if name not in (*_READING, *PLACEMENT)
    }
    return _merged(parts, start, **rest)
