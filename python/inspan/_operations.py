"""Written by ./run generate from the descriptions in src/ops/. Do not edit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from inspan._call import OnProgress, Result, as_named_arrays, as_text, as_value, call
from inspan._inputs import ImageSource, as_source

__all__ = [
    "EvalResult",
    "HoughResult",
    "eval",
    "hough",
]


@dataclass(slots=True, eq=False)
class HoughResult(Result):
    """What hough returns.

    Attributes:
        lines: Strongest first: x cos(theta) + y sin(theta) = rho, theta in radians. Columns: rho,
            theta, votes.
        endpoints: Where each line meets the image's border. Columns: x1, y1, x2, y2.
        threshold: The threshold that was used.
        edge_pixels: How many pixels voted.
        edges: 'canny' if the edges were detected, 'none' if they were given.
        picture: The lines drawn on the image.
        accumulator: The votes: a row for each angle, a column for each distance.
        accumulator_image: The votes as a grey image, the most in white.
        edge_map: The pixels that voted.
    """

    lines: NDArray[np.float64]
    endpoints: NDArray[np.float64]
    threshold: int
    edge_pixels: int
    edges: str
    picture: NDArray[np.uint8] | None
    accumulator: NDArray[Any] | None
    accumulator_image: NDArray[np.uint8] | None
    edge_map: NDArray[np.uint8] | None


def hough(
    image: ImageSource,
    *,
    angles: int = 180,
    rho: float = 1.0,
    threshold: int | None = None,
    merge: bool = True,
    edges: Literal["auto", "canny", "none"] = "auto",
    min_angle: float = 0.0,
    max_angle: float = 180.0,
    max_lines: int | None = None,
    merge_distance: float | None = None,
    merge_angle: float = 5.0,
    centre_rho: bool | None = None,
    canny_low: int | None = None,
    canny_high: int | None = None,
    picture: bool = False,
    accumulator: bool = False,
    accumulator_image: bool = False,
    edge_map: bool = False,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> HoughResult:
    """Find the straight lines in an image.

    Args:
        image: A photograph or a map of edges: PNG, JPEG, TIFF, BMP, PNM or .npy.
        angles: Steps of angle in 180 degrees.
        rho: Step of distance, in pixels.
        threshold: A line needs more votes than this.
        merge: Keep only the strongest of lines that nearly coincide.
        edges: 'none' lets every pixel that is not zero vote; 'auto' runs Canny unless the image has
            two levels.
        min_angle: First theta, in degrees; 0 is a vertical line, 90 a horizontal one.
        max_angle: Last theta, in degrees; at most 180 above the first.
        max_lines: Keep at most this many lines.
        merge_distance: Lines further apart than this many pixels are not merged.
        merge_angle: Lines that differ by more degrees than this are not merged.
        centre_rho: Give the middle of each bin, not OpenCV 4.6's rho; automatic means only when
            merging.
        canny_low: Gradient above which an edge continues.
        canny_high: Gradient above which an edge starts.
        picture: Also give: The lines drawn on the image.
        accumulator: Also give: The votes: a row for each angle, a column for each distance.
        accumulator_image: Also give: The votes as a grey image, the most in white.
        edge_map: Also give: The pixels that voted.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    fields = call(
        "hough",
        (as_source(image),),
        {
            "angles": angles,
            "rho": rho,
            "threshold": threshold,
            "merge": merge,
            "edges": edges,
            "min_angle": min_angle,
            "max_angle": max_angle,
            "max_lines": max_lines,
            "merge_distance": merge_distance,
            "merge_angle": merge_angle,
            "centre_rho": centre_rho,
            "canny_low": canny_low,
            "canny_high": canny_high,
            "picture": picture,
            "accumulator": accumulator,
            "accumulator_image": accumulator_image,
            "edge_map": edge_map,
        },
        devices,
        split,
        threads,
        profile,
        on_progress,
    )
    return HoughResult(*fields)


@dataclass(slots=True, eq=False)
class EvalResult(Result):
    """What eval returns.

    Attributes:
        value: The result.
        shape: Its extents.
        dtype: Its element type.
        explanation: With explain, in place of the value.
    """

    value: Any
    shape: NDArray[Any]
    dtype: str
    explanation: str | None


def eval(
    expression: str,
    arrays: Mapping[str, ImageSource] | None = None,
    *,
    explain: bool = False,
    source: Literal["opencl", "cuda", "none"] = "opencl",
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
    **named: ImageSource,
) -> EvalResult:
    """Compute an expression of arrays.

    Args:
        expression: In NumPy's notation, such as 'sin(a) + 4 - 2 + b'.
        arrays: Each under its name: a .npy file, an image or a number.
        explain: Say what would be fused and where it would run, instead of running it.
        source: The language of the kernels that are explained.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
        named: More arrays, as keywords.
    """
    fields = call(
        "eval",
        (as_text(expression), as_named_arrays(arrays, named)),
        {
            "explain": explain,
            "source": source,
        },
        devices,
        split,
        threads,
        profile,
        on_progress,
    )
    fields[2] = as_value(fields[2])
    return EvalResult(*fields)
