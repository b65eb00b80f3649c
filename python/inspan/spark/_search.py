"""The search of an index in shards."""

import dataclasses
import inspect
import os
import pathlib
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
from pyspark.sql import SparkSession

from inspan import _operations
from inspan._errors import Error
from inspan._inputs import ImageSource, Path
from inspan._operations import SearchResult
from inspan.spark._structures import LIST, files_in, shards_in
from inspan.spark._tasks import (
    Paths,
    absolute,
    check_keywords,
    for_task,
    in_groups,
    joined,
    slots,
    spread,
)

_TOP = inspect.signature(_operations.search).parameters["top"].default
_NO_QUERY = "there is no protein chain to search with"
_MAGIC = b"inspan index"
_TASKS_FOR_SLOT = 4  # As queries differ in their time.


def _is_index(file: Path) -> bool:
    if not pathlib.Path(file).is_file() or not os.access(file, os.R_OK):
        return False
    with pathlib.Path(file).open("rb") as contents:
        return contents.read(len(_MAGIC)) == _MAGIC


def _search_each_shard(
    spark: SparkSession, query: ImageSource, shards: Sequence[Path], parameters: dict[str, Any]
) -> SearchResult:
    """For one chain, whose time goes on reading the index."""
    start = time.monotonic()
    name = None
    if isinstance(query, str | os.PathLike):
        name = pathlib.Path(query).name
        try:
            query = pathlib.Path(query).read_bytes()
        except OSError as error:
            raise Error(f"'{error.filename}': {error.strerror}", "not_found") from None

    def search_shard(shard: Path) -> SearchResult:
        if name is None or not isinstance(query, bytes):
            return _operations.search(query, shard, **for_task(parameters))
        # Only the driver need see the file, and the hits still bear its name.
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, name).write_bytes(query)
            return _operations.search(pathlib.Path(folder, name), shard, **for_task(parameters))

    parts = spread(spark, search_shard, shards)
    entries = sum(part.entries for part in parts)
    for part in parts:
        for hit in part.hits:
            hit.evalue *= entries / part.entries
    most = parameters.get("max_evalue")
    hits = sorted(
        (hit for part in parts for hit in part.hits if most is None or hit.evalue <= float(most)),
        key=lambda hit: -(hit.tm_query + hit.tm_target),
    )
    warnings, run = joined(parts, start)
    return dataclasses.replace(
        parts[0],
        warnings=warnings,
        run=run,
        hits=hits[: int(parameters.get("top") or _TOP)],
        entries=entries,
        shortlisted=sum(part.shortlisted for part in parts),
    )


def _search_groups(
    spark: SparkSession, paths: Sequence[str], folder: pathlib.Path, parameters: dict[str, Any]
) -> SearchResult:
    """Each task searches the whole index with some of the queries."""
    start = time.monotonic()
    files: list[str] = []
    for path in map(pathlib.Path, paths):
        if not path.exists():
            raise Error(f"'{path}': no such file or folder", "not_found")
        files += map(str, shards_in(path)) if (path / LIST).exists() else files_in(path)
    files = list(dict.fromkeys(files))
    blast = parameters.get("blast") or False
    target = None if blast is True or blast is False else pathlib.Path(blast)
    if target is not None and not os.access(target.absolute().parent, os.W_OK):
        raise Error(f"cannot write '{target}': its folder is missing or closed")
    sent = parameters | {"blast": bool(blast)}

    def search_group(group: Sequence[str]) -> SearchResult | str:
        try:
            return _operations.search(list(group), folder, **for_task(sent))
        except Error as error:  # A file that gives no chain is left out, as on one machine.
            is_of_queries = str(error).startswith((_NO_QUERY, f"'{group[0]}'"))
            if len(files) == 1 or not is_of_queries or _is_index(group[0]):
                raise
            return str(error)

    outcomes = spread(spark, search_group, in_groups(files, _TASKS_FOR_SLOT * slots(spark)))
    parts = [one for one in outcomes if isinstance(one, SearchResult)]
    skipped = [one for one in outcomes if isinstance(one, str)]
    if not parts:
        raise Error(skipped[0] if skipped else _NO_QUERY, "bad_input")
    table = "".join(part.blast or "" for part in parts)
    if target is not None:
        staged = target.with_name(f".{uuid.uuid4().hex[:8]}")
        staged.write_text(table, errors="surrogateescape")
        staged.replace(target)
    warnings, run = joined(parts, start)
    return dataclasses.replace(
        parts[0],
        warnings=warnings + skipped,
        run=run,
        hits=[hit for part in parts for hit in part.hits],
        shortlisted=sum(part.shortlisted for part in parts),
        queries=sum(part.queries for part in parts),
        blast=table if blast is True else None,
    )


def search(
    spark: SparkSession, query: ImageSource | Paths, index: Path, **parameters: Any
) -> SearchResult:
    """Searches the shards with one chain or many.

    Args:
        spark: The session.
        query: A file that the driver can read, its bytes, or an array of C-alphas. Or, where every
            node sees them: a list of files, a folder of them, or a folder that `index` wrote.
        index: The folder that `index` wrote. As the query too, it gives all against all.
        parameters: Those of inspan.search, but for its picture. With one query, `shortlist` is for
            each shard.
    """
    check_keywords("search", parameters, ["picture", "picture_size"])
    folder = pathlib.Path(absolute(index)[0])
    shards = shards_in(folder)
    if isinstance(query, Iterator):
        query = list(query)
    if isinstance(query, str | os.PathLike):
        is_many = pathlib.Path(query).is_dir() or _is_index(query)
    else:
        is_many = isinstance(query, list | tuple) and any(
            isinstance(one, str | os.PathLike | bytes) or np.ndim(one) > 1 for one in query
        )
    if is_many or parameters.get("blast") or parameters.get("chain") == "*":
        return _search_groups(spark, absolute(cast("Paths", query)), folder, parameters)
    return _search_each_shard(spark, cast("ImageSource", query), shards, parameters)
