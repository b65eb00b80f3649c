import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from inspan._errors import BAD_FILE, Error
from inspan._inputs import ImageSource

Done = TypeVar("Done")


def each(
    operation: Callable[..., Done],
    images: Iterable[ImageSource],
    *,
    threads: int | None = None,
    **parameters: Any,
) -> list[Done | Error]:
    """Runs an operation on each of many images, side by side, and gives the results in order.

    An image that cannot be read has its Error in the list, and does not stop the rest.

    Args:
        operation: Such as inspan.card, or a client's.
        images: Paths, files' bytes or arrays.
        threads: How many at a time; else every usable core.
        parameters: The operation's. Its pictures come in the results, not as files.
    """
    if isinstance(images, str | bytes | os.PathLike):
        raise Error("each takes a list of images, not one; for a folder, list its files")
    for name in {"picture", "blurred", "crops", "rectified"} & parameters.keys():
        if isinstance(parameters[name], str | os.PathLike):
            raise Error(f"every image would write the same file; give {name}=True")
    context = copy_context()

    def run(image: ImageSource) -> Done | Error:
        try:
            return context.copy().run(operation, image, threads=1, **parameters)
        except Error as error:
            if error.code not in BAD_FILE:
                raise
            return error

    with ThreadPoolExecutor(threads or len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(run, images))
