import os
from typing import Any

from numpy.typing import ArrayLike, NDArray

from inspan import _native
from inspan._errors import Error
from inspan._inputs import Path, as_image, as_source


def read_image(source: Path | bytes | bytearray) -> NDArray[Any]:
    """Reads a PNG, JPEG, TIFF, BMP, PNM or .npy image, upright, from a path or a file's bytes.

    Colour comes as RGB or RGBA, and samples of 16 bits as int32.
    """
    file = as_source(source)
    if not isinstance(file, tuple):
        raise Error("read_image takes a path or a file's bytes, not an array")
    return _native.read_image(file)


def write_image(path: Path, image: ArrayLike) -> None:
    """Writes the format that the extension names, whole or not at all."""
    _native.write_image(os.fsencode(path), as_image(image))
