"""An index of structures in shards."""

import json
import os
import pathlib
import time
import uuid
from collections.abc import Iterator, Sequence

from pyspark.sql import SparkSession

from inspan import _operations
from inspan._call import Run
from inspan._errors import Error
from inspan._inputs import Path
from inspan._operations import IndexResult, SkippedFile
from inspan.spark._tasks import (
    Paths,
    absolute,
    for_task,
    in_groups,
    joined,
    slots,
    spread,
)

LIST = "shards.json"
_HEADING = {"format": "inspan-shards", "version": 1}
_NO_CHAIN = "no file has a protein chain"


def files_in(path: pathlib.Path, is_named: bool = True) -> Iterator[str]:
    """As inspan.index walks a folder."""
    if not path.is_dir() or (path.is_symlink() and not is_named) or not os.access(path, os.R_OK):
        yield str(path)
        return
    for entry in sorted(path.iterdir()):
        if not entry.name.startswith("."):
            yield from files_in(entry, False)


def shards_in(folder: pathlib.Path) -> list[pathlib.Path]:
    try:
        listed = json.loads((folder / LIST).read_bytes())
        if {key: listed[key] for key in _HEADING} != _HEADING:
            raise Error(f"'{folder / LIST}' is not {_HEADING}", "unsupported_format")
        return [folder / pathlib.Path(name).name for name in listed["shards"]]
    except OSError as error:
        raise Error(f"'{folder}' holds no sharded index: {error}", "not_found") from None
    except (ValueError, KeyError, TypeError) as error:
        raise Error(f"'{folder / LIST}' is damaged: {error!r}", "bad_input") from None


def _index_shard(files: Sequence[str], shard: pathlib.Path, min_plddt: float | None) -> IndexResult:
    """An index is written whole or not at all, so Spark may repeat this."""
    try:
        return _operations.index(
            files, out=shard, replace=True, min_plddt=min_plddt, **for_task({})
        )
    except Error as error:
        if not str(error).startswith(_NO_CHAIN):
            raise
        skipped = [SkippedFile(file, "it gives no protein chain") for file in files]
        return IndexResult([], Run(0, [], None), skipped, 0, 0, None, 0)


def index(
    spark: SparkSession,
    structures: Paths,
    out: Path,
    *,
    shards: int | None = None,
    replace: bool = False,
    min_plddt: float | None = None,
) -> IndexResult:
    """Indexes the files and folders into the folder `out`, which every node must see.

    Args:
        spark: The session.
        structures: One path or several.
        out: It gets the shards, and then their list, so that a failed run changes no index.
        shards: How many; else one for each core.
        replace: Whether an index that is there may be replaced.
        min_plddt: As for inspan.index.
    """
    start = time.monotonic()
    folder = pathlib.Path(absolute(out)[0])
    if shards is not None and not (isinstance(shards, int) and shards > 0):
        raise Error(f"shards must be a positive whole number, not {shards!r}")
    old = shards_in(folder) if (folder / LIST).exists() else []
    if old and not replace:
        raise Error(f"'{folder}' holds an index; set replace, or choose another folder")
    named = [pathlib.Path(os.path.normpath(path)) for path in absolute(structures)]
    for path in named:
        if not path.exists():
            raise Error(f"'{path}': no such file or folder", "not_found")
    found = dict.fromkeys(file for path in named for file in files_in(path))
    files = [file for file in found if pathlib.Path(file) not in (*old, folder / LIST)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"cannot make '{folder}': {error.strerror}") from None

    run = uuid.uuid4().hex[:8]
    groups = in_groups(files, shards or slots(spark))
    new = [folder / f"{run}-{at}.index" for at in range(len(groups))]
    staged = folder / f".{run}.json"
    try:
        parts = spread(
            spark, lambda pair: _index_shard(*pair, min_plddt), list(zip(groups, new, strict=True))
        )
        names = [shard.name for shard, part in zip(new, parts, strict=True) if part.entries > 0]
        if not names:
            raise Error(_NO_CHAIN, "bad_input")
        staged.write_text(json.dumps(_HEADING | {"shards": names}) + "\n")
        staged.replace(folder / LIST)
    except BaseException:
        old = [*new, staged]
        raise
    finally:
        for unused in old:
            unused.unlink(missing_ok=True)
    entries = sum(part.entries for part in parts)
    skipped = [file for part in parts for file in part.skipped]
    return IndexResult(*joined(parts, start), skipped, entries, entries, None, 0)
