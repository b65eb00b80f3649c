"""inspan on Apache Spark. It needs the extra `spark`, and inspan on every executor."""

try:
    from inspan.spark._files import map_files
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: install inspan with its extra 'spark'") from None
from inspan.spark._search import search
from inspan.spark._structures import index
from inspan.spark._terrain import trend
from inspan.spark._videos import detect

__all__ = ["detect", "index", "map_files", "search", "trend"]
