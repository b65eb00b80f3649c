"""Any operation, for each row of a DataFrame."""

import os
import pathlib
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from pyspark.sql import DataFrame, functions

from inspan import _operations
from inspan._errors import BAD_FILE, Error
from inspan._images import write_image
from inspan.spark._tasks import (
    attempt,
    check_keywords,
    column,
    description,
    for_task,
    local_path,
    portable,
)

_Described = Mapping[str, Any]

_PLAIN_TYPES = {
    "integer": "bigint",
    "real": "double",
    "flag": "boolean",
    "texts": "array<string>",
    "images": "array<binary>",
    **dict.fromkeys(["image", "bytes"], "binary"),
    **dict.fromkeys(["text", "document", "sequence", "lines"], "string"),
}
_WHOLE_TYPES = {"int32": "int", "int64": "bigint"}
_ROWS_TO_TRY = 16
_FUNCTIONS = {"subtract": "subtract_image"}
_WARNINGS = {"name": "warnings", "kind": "texts"}


def _struct_of(outputs: Sequence[_Described]) -> str:
    return "struct<" + ", ".join(f"`{one['name']}`: {_type_of(one)}" for one in outputs) + ">"


def _type_of(output: _Described) -> str:
    if output["kind"] == "records":
        return f"array<{_struct_of(output['fields'])}>"
    if output["kind"] in _PLAIN_TYPES:
        return _PLAIN_TYPES[output["kind"]]
    number = _WHOLE_TYPES.get(output.get("dtype", ""), "double")
    if output["kind"] != "table":
        return f"struct<shape: array<bigint>, values: array<{number}>>"
    return f"array<{number}>" if _is_flat(output) else f"array<array<{number}>>"


def _is_flat(table: _Described) -> bool:
    """A single column, or the single row of a record's box."""
    return len(table["columns"]) == 1 or table["name"] == "box"


def _png_of(image: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        file = pathlib.Path(folder, "image.png")
        write_image(file, image)
        return file.read_bytes()


def _row_of(outputs: Sequence[_Described], record: object) -> list[object]:
    return [_cell_of(output, getattr(record, output["name"])) for output in outputs]


def _cell_of(output: _Described, value: Any) -> object:
    kind = output["kind"]
    if value is None:
        return None
    if kind == "records":
        return [_row_of(output["fields"], record) for record in value]
    if kind == "table":
        return np.reshape(
            value, (-1,) if _is_flat(output) else (-1, len(output["columns"]))
        ).tolist()
    if kind in ("image", "images"):
        return _png_of(value) if kind == "image" else [_png_of(image) for image in value]
    return value if kind in _PLAIN_TYPES else [np.shape(value), _values_of(output, value)]


def _values_of(output: _Described, value: Any) -> object:
    held = output["dtype"] if output.get("dtype") in _WHOLE_TYPES else "float64"
    values = np.ravel(value)
    with np.errstate(invalid="ignore"):
        cells = values.astype(held)
        if not np.array_equal(cells.astype(values.dtype), values, equal_nan=True):
            raise Error(
                f"{output['name']} is {values.dtype}, and its column holds {held}; "
                "cast it, so that all rows have one type",
                "bad_input",
            )
    return cells.tolist()


def _source_of(name: str, cell: object) -> object:
    if cell is None:
        raise Error(f"{name} is null", "bad_input")
    return local_path(cell) if isinstance(cell, str) else cell


def map_files(
    files: DataFrame,
    operation: str,
    inputs: str | Mapping[str, str] = "path",
    **parameters: Any,
) -> DataFrame:
    """Adds the columns `result`, a struct of the outputs, and `error`, for a file that is bad.

    Args:
        files: Its cells are paths that every executor can read, or the files' bytes.
        operation: Its name, such as "hough".
        inputs: The column of its first input; or a column for each input or parameter, by name.
        parameters: The inputs and parameters that all rows share.
    """
    described = description(operation)
    names = [each["name"] for each in described["inputs"]]
    columns = {names[0]: inputs} if isinstance(inputs, str) else dict(inputs)
    if operation != "eval":  # Its arrays have any names.
        check_keywords(operation, {key: 0 for key in (*columns, *parameters) if key not in names})
    for name in columns.values():
        if name not in files.columns:
            raise Error(f"there is no column {name!r} among {files.columns}")
    for name, value in parameters.items():
        is_written = name == "out" or any(
            name == each["name"] for each in described["outputs"] if each["on_request"]
        )
        if is_written and isinstance(value, str | os.PathLike):
            raise Error(
                f"every row would write {name} to one file; set it to True, or name a column"
            )
    if taken := {"result", "error"} & {name.lower() for name in files.columns}:
        raise Error(f"the DataFrame has a column {taken.pop()!r} already")
    shared = portable(parameters)
    outputs = [*described["outputs"], _WARNINGS]

    def apply(cells: Sequence[object], **settings: object) -> Any:
        function: Callable[..., object] = getattr(_operations, _FUNCTIONS.get(operation, operation))
        given = for_task(shared) | {
            key: _source_of(key, cell) for key, cell in zip(columns, cells, strict=True)
        }
        more = given.pop("more", [])
        listed = [given.pop(name, None) for name in names if name != "more"]
        listed += more if isinstance(more, list) else [more]
        return function(*listed, **given | settings)

    def type_of_value(cells: Sequence[object]) -> list[str]:
        explained = attempt(lambda: apply(cells, explain=True, source="none"))
        return [] if isinstance(explained, Error) else [explained.dtype]

    if operation == "eval" and not files.isStreaming:  # The first good row tells its type.
        first = files.select(*map(column, columns.values())).limit(_ROWS_TO_TRY)
        if first.rdd.flatMap(type_of_value).take(1) == ["int64"]:
            outputs[0] = {**outputs[0], "dtype": "int64"}

    def run(*cells: object) -> tuple[list[object] | None, str | None]:
        try:
            return _row_of(outputs, apply(cells)), None
        except Error as error:
            if error.code not in BAD_FILE:
                raise
            return None, str(error)

    schema = f"struct<result: {_struct_of(outputs)}, error: string>"
    # Or else Spark may call it once for each field that is read.
    call: Any = functions.udf(run, schema, useArrow=False).asNondeterministic()
    both = files.withColumn("result", call(*map(column, columns.values())))
    return both.withColumns({"error": both["result.error"], "result": both["result.result"]})
