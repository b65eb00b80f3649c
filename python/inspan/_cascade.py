import os
import pathlib

from inspan import _native
from inspan._errors import Error
from inspan._inputs import Path


class Cascade(_native.Cascade):
    """A Haar or LBP cascade, loaded once. Any number of threads may detect with it at once.

    Args:
        source: An installed cascade's name such as "face", an XML file, or that file's bytes.
    """

    __slots__ = ("_source",)

    def __init__(self, source: Path | bytes | bytearray) -> None:
        self._source = source  # For a server.
        if isinstance(source, bytes | bytearray):
            super().__init__(False, bytes(source))
        elif isinstance(source, str):
            super().__init__(True, os.fsencode(source))
        elif isinstance(source, os.PathLike):
            super().__init__(True, os.fsencode(pathlib.Path(source).absolute()))  # Never a name.
        else:
            raise Error(f"cascade must be a name, a file or its bytes, not {type(source).__name__}")
