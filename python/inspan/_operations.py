"""Written by ./run generate from the descriptions in src/ops/. Do not edit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from inspan._call import (
    OnProgress,
    Result,
    as_cascade,
    as_data,
    as_document,
    as_hook,
    as_list,
    as_named_arrays,
    as_records,
    as_request,
    as_terrain,
    as_text,
    as_value,
    call,
)
from inspan._cascade import Cascade
from inspan._inputs import ImageSource, Path, as_source

__all__ = [
    "DetectResult",
    "DetectedFrame",
    "EvalResult",
    "HoughResult",
    "SurfaceResult",
    "Track",
    "TrendFit",
    "TrendResult",
    "detect",
    "eval",
    "hough",
    "surface",
    "trend",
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
    picture: bool | Path = False,
    accumulator: bool | Path = False,
    accumulator_image: bool | Path = False,
    edge_map: bool | Path = False,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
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
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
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
            "picture": as_request(picture),
            "accumulator": as_request(accumulator),
            "accumulator_image": as_request(accumulator_image),
            "edge_map": as_request(edge_map),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )
    return HoughResult(*fields)


@dataclass(slots=True, eq=False)
class DetectedFrame:
    """One of detect's frames.

    Attributes:
        index: From 0, counting frames that were passed over too.
        time: Seconds from the video's start.
        boxes: Most votes first. Columns: x, y, width, height.
        scores: For each box, its windows' best sum in the last stage. Columns: score.
        votes: For each box, how many windows were merged into it. Columns: votes.
        cut: Whether a new scene begins here.
        file: The image's name, if the video is a folder.
    """

    index: int
    time: float
    boxes: NDArray[np.int32]
    scores: NDArray[np.float64]
    votes: NDArray[np.int32]
    cut: bool
    file: str | None


@dataclass(slots=True, eq=False)
class Track:
    """One of detect's tracks.

    Attributes:
        first_time: Of the first frame that showed it.
        last_time: Of the last.
        count: Frames in which it was found.
        box: Its best box: the one with the most votes. Columns: x, y, width, height.
        score: Of the best box.
        votes: Of the best box.
        best_time: Of the frame with the best box.
        first_index: Of the first frame.
        last_index: Of the last frame.
        best_index: Of the frame with the best box.
    """

    first_time: float
    last_time: float
    count: int
    box: NDArray[np.int32]
    score: float
    votes: int
    best_time: float
    first_index: int
    last_index: int
    best_index: int


@dataclass(slots=True, eq=False)
class DetectResult(Result):
    """What detect returns.

    Attributes:
        boxes: Of an image: most votes first. Columns: x, y, width, height.
        scores: For each box, its windows' best sum in the last stage. Columns: score.
        votes: For each box, how many windows were merged into it. Columns: votes.
        frames: Of a video: each frame that was searched.
        tracks: Of a video: each object, for as long as it was seen.
        complete: Of a video: false if a part of it could not be read.
        processed: Of a video: how many frames were searched.
        dropped: Of a video: how many frames of a live source were dropped.
        picture: The image or video with the boxes drawn.
        blurred: The image or video with what was found blurred.
        crops: An image of each box.
    """

    boxes: NDArray[np.int32] | None
    scores: NDArray[np.float64] | None
    votes: NDArray[np.int32] | None
    frames: list[DetectedFrame] | None
    tracks: list[Track] | None
    complete: bool | None
    processed: int | None
    dropped: int | None
    picture: NDArray[np.uint8] | None
    blurred: NDArray[np.uint8] | None
    crops: list[NDArray[np.uint8]] | None


def detect(
    image: ImageSource,
    *,
    cascade: Cascade | Path | bytes = "face",
    scale: float = 1.1,
    neighbors: int = 3,
    min_size: int | Sequence[int] | None = None,
    max_size: int | Sequence[int] | None = None,
    roi: Sequence[int] | None = None,
    equalize: bool = False,
    workers: int | None = None,
    stride: int = 1,
    start: float = 0.0,
    end: float | None = None,
    live: bool | None = None,
    video: bool = False,
    frame_rate: float = 25.0,
    max_gap: float = 1.0,
    min_length: int = 3,
    min_overlap: float = 0.3,
    cut_threshold: float = 0.35,
    picture: bool | Path = False,
    blurred: bool | Path = False,
    crops: bool | Path = False,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
    on_frame: Callable[[DetectedFrame], object] | None = None,
    on_track: Callable[[Track], object] | None = None,
) -> DetectResult:
    """Find faces and other objects in an image or a video.

    Args:
        image: An image, a video, a folder of images or a stream's URL.
        cascade: What to find: an XML file, or a name such as face, eye, body or plate.
        scale: Each size that is tried is this times the last.
        neighbors: A box needs more windows than this; 0 gives the windows themselves.
        min_size: Smaller objects are not sought.
        max_size: Larger objects are not sought.
        roi: Search only this region.
        equalize: Spread the grey levels first, for dim or flat pictures.
        workers: Video: frames that are searched at once, each by one thread or device.
        stride: Video: search frames whose index is a multiple of this.
        start: Video: the first time to search, in seconds.
        end: Video: stop before this time, in seconds.
        live: Video: drop frames rather than fall behind; automatic means for streams with no end.
        video: Read the input as a video though it begins as an image, as MJPEG does.
        frame_rate: Video: frames a second, for a folder or other source that has no times.
        max_gap: Tracks: seconds for which an object may go unseen.
        min_length: Tracks: the fewest frames that make one.
        min_overlap: Tracks: how much a box must overlap the last, as intersection over union.
        cut_threshold: Tracks: a greater change between frames is a scene cut; 1 finds none.
        picture: Also give: The image or video with the boxes drawn.
        blurred: Also give: The image or video with what was found blurred.
        crops: Also give: An image of each box.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
        on_frame: Called with each frame in order; the result then keeps none.
        on_track: Called with each track when it ends.
    """
    fields = call(
        "detect",
        (as_source(image),),
        {
            "cascade": as_cascade(cascade),
            "scale": scale,
            "neighbors": neighbors,
            "min_size": as_list(min_size),
            "max_size": as_list(max_size),
            "roi": as_list(roi),
            "equalize": equalize,
            "workers": workers,
            "stride": stride,
            "start": start,
            "end": end,
            "live": live,
            "video": video,
            "frame_rate": frame_rate,
            "max_gap": max_gap,
            "min_length": min_length,
            "min_overlap": min_overlap,
            "cut_threshold": cut_threshold,
            "picture": as_request(picture),
            "blurred": as_request(blurred),
            "crops": as_request(crops),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
        as_hook(DetectedFrame, on_frame),
        as_hook(Track, on_track),
    )
    fields[5] = as_records(DetectedFrame, fields[5])
    fields[6] = as_records(Track, fields[6])
    return DetectResult(*fields)


@dataclass(slots=True, eq=False)
class TrendFit:
    """One of trend's fits.

    Attributes:
        degree_x: The highest power of x.
        degree_y: The highest power of y.
        terms: How many coefficients it has.
        rank: How many of them the data tells apart.
        rms: Its residual.
        r2: The share of the variance that it explains.
        converged: Whether it is sure to be the minimum.
        cv_rms: Its residual on data that was held out.
        method: How it was found.
    """

    degree_x: int
    degree_y: int
    terms: int
    rank: int
    rms: float
    r2: float
    converged: bool
    cv_rms: float | None
    method: str


@dataclass(slots=True, eq=False)
class TrendResult(Result):
    """What trend returns.

    Attributes:
        fits: One for each degree.
        count: Valid points.
        rms: The root mean square residual of the model.
        r2: The share of the variance that it explains.
        rank: How many of its terms the data tells apart.
        converged: False if the minimum may have been missed.
        coefficients: [k][l] is that of u^k v^l.
        origin: u = (x - origin[0]) / scale[0], and v alike.
        scale: See origin.
        model: The surface, for the operation surface; given in any case.
        trend: The surface on a grid.
        residual: The data less the surface.
        picture: A map and a 3-D view for each degree.
        sums: Instead of a fit: this part's sums, to be merged with others.
    """

    fits: list[TrendFit]
    count: int
    rms: float | None
    r2: float | None
    rank: int | None
    converged: bool | None
    coefficients: NDArray[Any] | None
    origin: NDArray[Any] | None
    scale: NDArray[Any] | None
    model: str | None
    trend: NDArray[np.float64] | None
    residual: NDArray[np.float64] | None
    picture: NDArray[np.uint8] | None
    sums: str | None


def trend(
    data: ImageSource | None = None,
    *,
    degree: int | Sequence[int] | None = None,
    degree_x: int | None = None,
    degree_y: int | None = None,
    total: bool | int = False,
    robust: bool = False,
    cross_validate: bool = False,
    weighted: bool = False,
    weights: ImageSource | None = None,
    points: ImageSource | None = None,
    columns: str | Sequence[object] | None = None,
    band: int | None = None,
    no_data: float | None = None,
    monomials: Literal["auto", "scaled", "raw", "none"] = "auto",
    extrapolate: bool = False,
    cell: float | None = None,
    style: Literal["shaded", "grey"] = "shaded",
    sum_words: int = 2,
    model: bool | Path = False,
    trend: bool | Path = False,
    residual: bool | Path = False,
    picture: bool | Path = False,
    sums: bool | Path = False,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> TrendResult:
    """Fit a polynomial surface to terrain.

    Args:
        data: A raster, a text file of x, y, z, a .npy file or saved sums.
        degree: In each variable; 3 unless given. Several make a sweep.
        degree_x: In x, instead of degree.
        degree_y: In y, instead of degree.
        total: Bound the sum of the two powers instead; may be given the degree.
        robust: Give outliers little or no weight.
        cross_validate: Choose among the degrees, or from 0 up to a single one.
        weighted: The points have a fourth column of weights.
        weights: For a grid: a grid of weights.
        points: Instead of data: rows of x, y, z.
        columns: Of a text file: those of x, y, z and any weight, by name or from 1, as 2,3,4.
        band: Of a raster; the first unless given.
        no_data: A stored value that marks a missing height.
        monomials: The coefficients: 'raw' in x and y themselves; 'auto' gives scaled ones if they
            are accurate.
        extrapolate: Do not mask the trend and the picture outside the data.
        cell: The spacing of the trend's grid, instead of the data's own.
        style: Of the picture's map.
        sum_words: Doubles in each saved sum: 1, which devices can make, 2 or 4.
        model: Also give: The surface, for the operation surface; given in any case.
        trend: Also give: The surface on a grid.
        residual: Also give: The data less the surface.
        picture: Also give: A map and a 3-D view for each degree.
        sums: Also give: Instead of a fit: this part's sums, to be merged with others.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    fields = call(
        "trend",
        (as_terrain(data),),
        {
            "degree": as_list(degree),
            "degree_x": degree_x,
            "degree_y": degree_y,
            "total": total,
            "robust": robust,
            "cross_validate": cross_validate,
            "weighted": weighted,
            "weights": as_data(weights),
            "points": as_data(points),
            "columns": as_list(columns),
            "band": band,
            "no_data": no_data,
            "monomials": monomials,
            "extrapolate": extrapolate,
            "cell": cell,
            "style": style,
            "sum_words": sum_words,
            "model": as_request(model),
            "trend": as_request(trend),
            "residual": as_request(residual),
            "picture": as_request(picture),
            "sums": as_request(sums),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )
    fields[2] = as_records(TrendFit, fields[2])
    return TrendResult(*fields)


@dataclass(slots=True, eq=False)
class SurfaceResult(Result):
    """What surface returns.

    Attributes:
        values: For points; angles in degrees. Columns: x, y, height, slope, aspect.
        count: Points or cells.
        height: On the grid; given if nothing else is asked for.
        slope: On the grid, in degrees from the level.
        aspect: On the grid: the way down, in degrees clockwise from north.
    """

    values: NDArray[np.float64] | None
    count: int
    height: NDArray[np.float64] | None
    slope: NDArray[np.float64] | None
    aspect: NDArray[np.float64] | None


def surface(
    model: Path | bytes,
    *,
    points: ImageSource | None = None,
    columns: str | Sequence[object] | None = None,
    like: ImageSource | None = None,
    bounds: str | Sequence[object] | None = None,
    cell: float | None = None,
    extrapolate: bool = False,
    geographic: bool | None = None,
    height: bool | Path = False,
    slope: bool | Path = False,
    aspect: bool | Path = False,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> SurfaceResult:
    """Evaluate a trend's model, with slope and aspect.

    Args:
        model: A model from trend, or its whole result as JSON.
        points: Evaluate at these: rows of x and y.
        columns: Of a text file of points: those of x and y.
        like: Evaluate on this raster's grid.
        bounds: Of a new grid's cell centres: west,south,east,north; the data's unless given.
        cell: Its spacing; 500 cells along the longer side unless given.
        extrapolate: Give values beyond the data's extent too.
        geographic: x and y are degrees and heights metres; automatic means as the CRS says.
        height: Also give: On the grid; given if nothing else is asked for.
        slope: Also give: On the grid, in degrees from the level.
        aspect: Also give: On the grid: the way down, in degrees clockwise from north.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    fields = call(
        "surface",
        (as_document(model),),
        {
            "points": as_data(points),
            "columns": as_list(columns),
            "like": as_data(like),
            "bounds": as_list(bounds),
            "cell": cell,
            "extrapolate": extrapolate,
            "geographic": geographic,
            "height": as_request(height),
            "slope": as_request(slope),
            "aspect": as_request(aspect),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )
    return SurfaceResult(*fields)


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
    policy: str | None = None,
    priority: int | None = None,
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
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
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
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )
    fields[2] = as_value(fields[2])
    return EvalResult(*fields)
