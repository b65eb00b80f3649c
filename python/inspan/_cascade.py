import os
import pathlib

from inspan import _native
from inspan._errors import Error
from inspan._inputs import Path


def as_name_or_file(source: object, what: str = "cascade") -> str | bytes:
    """A name or a path, or a file's bytes."""
    if isinstance(source, bytes | bytearray):
        return bytes(source)
    if isinstance(source, os.PathLike):
        return str(pathlib.Path(source).absolute())  # Never a name.
    if not isinstance(source, str):
        raise Error(f"{what} must be a name, a file or its bytes, not {type(source).__name__}")
    return source


class Cascade(_native.Cascade):
    """A Haar or LBP cascade, loaded once. Any number of threads may detect with it at once.

    Args:
        source: An installed cascade's name such as "face", an XML file, or that file's bytes.
    """

    __slots__ = ("_source",)

    def __init__(self, source: Path | bytes | bytearray) -> None:
        given = as_name_or_file(source)
        super().__init__(isinstance(given, str), os.fsencode(given))
        # For a server or another process, where the file may be missing or have changed.
        if isinstance(given, str) and _native.is_cascade_file(os.fsencode(given)):
            given = pathlib.Path(given).read_bytes()
        self._source = given

    def __reduce__(self) -> tuple[object, ...]:
        return Cascade, (self._source,)
