"""Written by ./run generate from the descriptions in src/ops/. Do not edit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inspan._call import (
    CrsSource,
    OnProgress,
    OnServer,
    Result,
    TerrainSource,
    as_cascade,
    as_columns,
    as_crs,
    as_data,
    as_document,
    as_file,
    as_hook,
    as_list,
    as_model,
    as_named_arrays,
    as_records,
    as_request,
    as_sources,
    as_terrain,
    as_text,
    as_value,
    call,
)
from inspan._cascade import Cascade
from inspan._inputs import ImageSource, Path, as_source

__all__ = [
    "AlignResult",
    "BlobsResult",
    "BlurResult",
    "Card",
    "CardResult",
    "Cluster",
    "ClusterMember",
    "ClusterResult",
    "DetectResult",
    "DetectedFrame",
    "EdgesResult",
    "EvalResult",
    "GreyResult",
    "HoughResult",
    "IndexResult",
    "MeasuredAtom",
    "Plate",
    "PlateFrame",
    "PlateTrack",
    "PlatesResult",
    "RmsdResult",
    "SearchHit",
    "SearchResult",
    "SkippedFile",
    "StitchResult",
    "SubtractResult",
    "SurfaceResult",
    "ThresholdResult",
    "Track",
    "TrendFit",
    "TrendResult",
    "WarpResult",
    "align",
    "blobs",
    "blur",
    "card",
    "cluster",
    "detect",
    "edges",
    "eval",
    "grey",
    "hough",
    "index",
    "plates",
    "rmsd",
    "search",
    "stitch",
    "subtract_image",
    "surface",
    "threshold",
    "trend",
    "warp",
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


def _finish_hough(fields: list[Any]) -> HoughResult:
    return HoughResult(*fields)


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
    picture_size: int | Sequence[int] | None = None,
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
        image: A photograph or a map of edges: PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM or .npy.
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
        centre_rho: Give the middle of each bin; without it, OpenCV 4.6's rho, which may be half a
            step low.
        canny_low: Gradient above which an edge continues.
        canny_high: Gradient above which an edge starts.
        picture: Also give: The lines drawn on the image.
        accumulator: Also give: The votes: a row for each angle, a column for each distance.
        accumulator_image: Also give: The votes as a grey image, the most in white.
        edge_map: Also give: The pixels that voted.
        picture_size: In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the
            other.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "hough",
        _finish_hough,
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
            "picture_size": as_list(picture_size),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class DetectedFrame:
    """One of detect's frames.

    Attributes:
        index: From 0, counting frames that were passed over too.
        time: Seconds from the video's start.
        boxes: The best first. Columns: x, y, width, height.
        scores: For each box: a model's, from 0 to 1; or the best sum in a cascade's last stage.
            Columns: score.
        votes: For each box, how many of a cascade's windows were merged into it. Columns: votes.
        cut: Whether a new scene begins here.
        file: The image's name, if the video is a folder.
        gap: Of a camera: seconds for which it was lost just before.
        labels: With a model: each box's class. Columns: label.
    """

    index: int
    time: float
    boxes: NDArray[np.int32]
    scores: NDArray[np.float64]
    votes: NDArray[np.int32]
    cut: bool
    file: str | None
    gap: float | None
    labels: list[str] | None


@dataclass(slots=True, eq=False)
class Track:
    """One of detect's tracks.

    Attributes:
        first_time: Of the first frame that showed it.
        last_time: Of the last.
        count: Frames in which it was found.
        box: Its best box: with the most votes, then the best score. Columns: x, y, width, height.
        score: Of the best box.
        votes: Of the best box.
        best_time: Of the frame with the best box.
        first_index: Of the first frame.
        last_index: Of the last frame.
        best_index: Of the frame with the best box.
        label: With a model: its class.
        number: If it is announced: the same at its start and its end.
        ended: If it is announced: false at its start.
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
    label: str | None
    number: int | None
    ended: bool | None


@dataclass(slots=True, eq=False)
class DetectResult(Result):
    """What detect returns.

    Attributes:
        boxes: Of an image: the best first. Columns: x, y, width, height.
        scores: For each box: a model's, from 0 to 1; or the best sum in a cascade's last stage.
            Columns: score.
        votes: For each box, how many of a cascade's windows were merged into it. Columns: votes.
        frames: Of a video: each frame that was searched.
        tracks: Of a video: each object, for as long as it was seen.
        complete: Of a video: false if a part of it could not be read.
        processed: Of a video: how many frames were searched.
        dropped: Of a video: how many frames of a live source were dropped.
        picture: The image or video with the boxes drawn.
        blurred: The image or video with what was found hidden.
        crops: An image of each box.
        labels: With a model: each box's class. Columns: label.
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
    labels: list[str] | None


def _finish_detect(fields: list[Any]) -> DetectResult:
    fields[5] = as_records(DetectedFrame, fields[5])
    fields[6] = as_records(Track, fields[6])
    return DetectResult(*fields)


def detect(
    image: ImageSource,
    *,
    model: Path | bytes | None = None,
    min_score: float | None = None,
    classes: str | Sequence[object] = "",
    class_names: str | Sequence[object] = "",
    turned: bool | None = None,
    cascade: Cascade | Path | bytes | None = None,
    scale: float = 1.1,
    neighbors: int = 3,
    min_size: int | Sequence[int] | None = None,
    max_size: int | Sequence[int] | None = None,
    roi: Sequence[int] | None = None,
    equalize: bool = False,
    mask: Literal["blur", "mosaic", "solid"] = "blur",
    margin: float | None = None,
    sound: bool = True,
    workers: int | None = None,
    stride: int = 1,
    start: float = 0.0,
    end: float | None = None,
    live: bool | None = None,
    video: bool = False,
    frame_rate: float = 25.0,
    max_gap: float = 1.0,
    min_length: int = 3,
    cut_threshold: float = 0.35,
    min_overlap: float = 0.3,
    picture: bool | Path = False,
    blurred: bool | Path = False,
    crops: bool | Path = False,
    ca_file: str | None = None,
    reconnect: float = 60.0,
    announce: bool | None = None,
    quality: int = 60,
    picture_size: int | Sequence[int] | None = None,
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
        model: A network: face, or a YOLO's ONNX file; automatic means face for blurred.
        min_score: Model: automatic means 0.6 for faces, 0.4 to hide them, and 0.25 for a YOLO.
        classes: Model: find only these, such as person,car.
        class_names: Model: its classes in order, if its file does not name them.
        turned: Faces: look at every angle, in over ten times the time; automatic means for blurred,
            where a film's frames take turns.
        cascade: Or an XML file, or a name such as face, eye, body or plate; automatic means face.
        scale: Cascade: each size that is tried is this times the last.
        neighbors: Cascade: a box needs more windows than this; 0 gives the windows themselves.
        min_size: Smaller objects are not sought.
        max_size: Larger objects are not sought.
        roi: Search only this region.
        equalize: Cascade: spread the grey levels first, for dim or flat pictures.
        mask: How blurred hides a box.
        margin: What it hides on each side too, as a share of the box; automatic means 0.2, or 0.1
            for a cascade.
        sound: A blurred film keeps its sound.
        workers: Video: frames that are searched at once, each by one thread or device.
        stride: Video: search frames whose index is a multiple of this.
        start: Video: the first time to search, in seconds.
        end: Video: stop before this time, in seconds.
        live: Video: drop frames rather than fall behind; automatic means for streams with no end.
        video: Read even a single image as a video.
        frame_rate: Video: frames a second, for a folder or other source that has no times.
        max_gap: Tracks: seconds for which an object may go unseen.
        min_length: Tracks: the fewest frames that make one.
        cut_threshold: Tracks: a greater change between frames is a scene cut; 1 finds none.
        min_overlap: Tracks: how much a box must overlap the last, as intersection over union.
        picture: Also give: The image or video with the boxes drawn.
        blurred: Also give: The image or video with what was found hidden.
        crops: Also give: An image of each box.
        ca_file: Of a URL: a file of the authorities to trust, or none to check no certificate; else
            INSPAN_CA_FILE, or the system's.
        reconnect: Of a camera: seconds for which it is tried again when it is lost.
        announce: Tracks: tell of each when it starts too; automatic means for live sources.
        quality: Video: of the films that are written; more gives larger files.
        picture_size: In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the
            other.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
        on_frame: Called with each frame in order; the result then keeps none.
        on_track: Called with each track when it ends, and at its start if announced.
    """
    return call(
        "detect",
        _finish_detect,
        (as_source(image),),
        {
            "model": as_model(model),
            "min_score": min_score,
            "classes": as_list(classes),
            "class_names": as_list(class_names),
            "turned": turned,
            "cascade": as_cascade(cascade),
            "scale": scale,
            "neighbors": neighbors,
            "min_size": as_list(min_size),
            "max_size": as_list(max_size),
            "roi": as_list(roi),
            "equalize": equalize,
            "mask": mask,
            "margin": margin,
            "sound": sound,
            "workers": workers,
            "stride": stride,
            "start": start,
            "end": end,
            "live": live,
            "video": video,
            "frame_rate": frame_rate,
            "max_gap": max_gap,
            "min_length": min_length,
            "cut_threshold": cut_threshold,
            "min_overlap": min_overlap,
            "picture": as_request(picture),
            "blurred": as_request(blurred),
            "crops": as_request(crops),
            "ca_file": ca_file,
            "reconnect": reconnect,
            "announce": announce,
            "quality": quality,
            "picture_size": as_list(picture_size),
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


@dataclass(slots=True, eq=False)
class Card:
    """One of card's cards.

    Attributes:
        corners: Four rows of x and y, clockwise from the top left. Columns: x1, y1, x2, y2, x3, y3,
            x4, y4.
        confidence: From 0 to 1.
        centre: Where the diagonals cross. Columns: x, y.
        angle: Of the long sides: degrees clockwise from level, above -90 and up to 90.
    """

    corners: NDArray[np.float64]
    confidence: float
    centre: NDArray[np.float64]
    angle: float


@dataclass(slots=True, eq=False)
class CardResult(Result):
    """What card returns.

    Attributes:
        cards: Largest first.
        rectified: An image of each card, seen from straight ahead.
        picture: The image with the cards outlined.
    """

    cards: list[Card]
    rectified: list[NDArray[np.uint8]] | None
    picture: NDArray[np.uint8] | None


def _finish_card(fields: list[Any]) -> CardResult:
    fields[2] = as_records(Card, fields[2])
    return CardResult(*fields)


def card(
    image: ImageSource,
    *,
    background: ImageSource | None = None,
    min_area: float = 0.01,
    max_aspect: float = 2.4,
    min_confidence: float = 0.5,
    size: int | Sequence[int] | None = None,
    rectified: bool | Path = False,
    picture: bool | Path = False,
    picture_size: int | Sequence[int] | None = None,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> CardResult:
    """Find cards in an image, and straighten them.

    Args:
        image: PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM or .npy.
        background: The same view without the card; only what differs from it is searched.
        min_area: The smallest card, as a share of the image.
        max_aspect: The most that one side may seem longer than the next.
        min_confidence: Less certain cards are left out.
        size: Of the rectified images; automatic means as large as each card seems.
        rectified: Also give: An image of each card, seen from straight ahead.
        picture: Also give: The image with the cards outlined.
        picture_size: In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the
            other.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "card",
        _finish_card,
        (as_source(image),),
        {
            "background": as_file(background),
            "min_area": min_area,
            "max_aspect": max_aspect,
            "min_confidence": min_confidence,
            "size": as_list(size),
            "rectified": as_request(rectified),
            "picture": as_request(picture),
            "picture_size": as_list(picture_size),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class StitchResult(Result):
    """What stitch returns.

    Attributes:
        positions: Each image's top left corner, in the first one's coordinates. Columns: x, y.
        confidences: Of each image's join with the one before; 1 for the first. Columns: confidence.
        shift: x and y of the second image's top left corner.
        confidence: Of the weakest join: near 1 for the same view, near 0 for unrelated ones.
        picture: The images, blended into one.
    """

    positions: NDArray[np.int32]
    confidences: NDArray[np.float64]
    shift: NDArray[Any]
    confidence: float
    picture: NDArray[np.uint8] | None


def _finish_stitch(fields: list[Any]) -> StitchResult:
    return StitchResult(*fields)


def stitch(
    left: ImageSource,
    right: ImageSource,
    *more: ImageSource,
    min_overlap: float = 0.1,
    min_confidence: float = 0.15,
    max_drift: float | None = None,
    exposure: bool = True,
    exhaustive: bool = False,
    picture: bool | Path = False,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> StitchResult:
    """Join overlapping images into one.

    Args:
        left: PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM or .npy.
        right: An image that overlaps it, on any side.
        more: Further images, each of which overlaps the one before.
        min_overlap: The least overlap, as a share of the smaller image.
        min_confidence: Images that match less well are refused.
        max_drift: Pixels by which detail may be doubled; automatic means a thousandth of the
            overlap, or 2.
        exposure: Allow for different exposures; otherwise the grey levels count as they are.
        exhaustive: Try every shift at full size, which is very slow.
        picture: Also give: The images, blended into one.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "stitch",
        _finish_stitch,
        (as_source(left), as_source(right), [as_source(one) for one in more]),
        {
            "min_overlap": min_overlap,
            "min_confidence": min_confidence,
            "max_drift": max_drift,
            "exposure": exposure,
            "exhaustive": exhaustive,
            "picture": as_request(picture),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class Plate:
    """One of plates's plates.

    Attributes:
        text: Capitals and digits, without spaces or hyphens.
        confidence: From 0 to 1.
        box: Around the characters, with a plate's margin. Columns: x, y, width, height.
    """

    text: str
    confidence: float
    box: NDArray[np.int32]


@dataclass(slots=True, eq=False)
class PlateFrame:
    """One of plates's frames.

    Attributes:
        index: From 0, counting frames that were passed over too.
        time: Seconds from the video's start.
        texts: What this frame alone says. Columns: text.
        confidences: One for each text. Columns: confidence.
        boxes: One for each text. Columns: x, y, width, height.
        file: The image's name, if the video is a folder.
        gap: Of a camera: seconds for which it was lost just before.
    """

    index: int
    time: float
    texts: list[str]
    confidences: NDArray[np.float64]
    boxes: NDArray[np.int32]
    file: str | None
    gap: float | None


@dataclass(slots=True, eq=False)
class PlateTrack:
    """One of plates's tracks.

    Attributes:
        text: Capitals and digits, without spaces or hyphens.
        confidence: From 0 to 1.
        box: Around the characters, with a plate's margin. Columns: x, y, width, height.
        first_time: Of the first frame that showed it.
        last_time: Of the last.
        count: Frames in which it was read.
        best_time: Of the clearest, which the box is from.
        number: If it is announced: the same at its start and its end.
        ended: If it is announced: false at its start.
    """

    text: str
    confidence: float
    box: NDArray[np.int32]
    first_time: float
    last_time: float
    count: int
    best_time: float
    number: int | None
    ended: bool | None


@dataclass(slots=True, eq=False)
class PlatesResult(Result):
    """What plates returns.

    Attributes:
        plates: Of an image, the surest first; of a video, one for each track.
        frames: Of a video: each frame that was searched.
        tracks: Of a video: each plate, with the text that its frames vote for.
        complete: Of a video: false if a part of it could not be read.
        processed: Of a video: how many frames were searched.
        dropped: Of a video: how many frames of a live source were dropped.
        picture: The image or video with the plates outlined and labelled.
        crops: An image of each plate, straightened.
        reader: Which one read them: network or tesseract.
    """

    plates: list[Plate]
    frames: list[PlateFrame] | None
    tracks: list[PlateTrack] | None
    complete: bool | None
    processed: int | None
    dropped: int | None
    picture: NDArray[np.uint8] | None
    crops: list[NDArray[np.uint8]] | None
    reader: str


def _finish_plates(fields: list[Any]) -> PlatesResult:
    fields[2] = as_records(Plate, fields[2])
    fields[3] = as_records(PlateFrame, fields[3])
    fields[4] = as_records(PlateTrack, fields[4])
    return PlatesResult(*fields)


def plates(
    image: ImageSource,
    *,
    reader: Literal["auto", "network", "tesseract"] = "auto",
    formats: str | Sequence[object] = "",
    min_confidence: float = 0.3,
    negative: bool = False,
    cascade: Cascade | Path | bytes | None = None,
    roi: Sequence[int] | None = None,
    workers: int | None = None,
    stride: int = 1,
    start: float = 0.0,
    end: float | None = None,
    live: bool | None = None,
    video: bool = False,
    frame_rate: float = 25.0,
    max_gap: float = 1.0,
    min_length: int = 2,
    cut_threshold: float = 0.35,
    picture: bool | Path = False,
    crops: bool | Path = False,
    ca_file: str | None = None,
    reconnect: float = 60.0,
    announce: bool | None = None,
    quality: int = 60,
    picture_size: int | Sequence[int] | None = None,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
    on_frame: Callable[[PlateFrame], object] | None = None,
    on_track: Callable[[PlateTrack], object] | None = None,
) -> PlatesResult:
    """Find and read licence plates in an image or a video.

    Args:
        image: An image, a video, a folder of images or a stream's URL.
        reader: auto is the network, if the model plates is installed.
        formats: Patterns that a plate must fit, such as @@##@@@: @ is a letter, # a digit, ?
            either, and [A-H] one of those.
        min_confidence: Less certain readings are left out.
        negative: Tesseract: look for light characters on dark plates too, in twice the time.
        cascade: What finds the plates: an XML file, or a name; automatic means plate for Tesseract,
            and none for the network.
        roi: Search only this region.
        workers: Video: frames that are searched at once, each by one thread or device.
        stride: Video: search frames whose index is a multiple of this.
        start: Video: the first time to search, in seconds.
        end: Video: stop before this time, in seconds.
        live: Video: drop frames rather than fall behind; automatic means for streams with no end.
        video: Read even a single image as a video.
        frame_rate: Video: frames a second, for a folder or other source that has no times.
        max_gap: Tracks: seconds for which an object may go unseen.
        min_length: Tracks: the fewest frames that make one.
        cut_threshold: Tracks: a greater change between frames is a scene cut; 1 finds none.
        picture: Also give: The image or video with the plates outlined and labelled.
        crops: Also give: An image of each plate, straightened.
        ca_file: Of a URL: a file of the authorities to trust, or none to check no certificate; else
            INSPAN_CA_FILE, or the system's.
        reconnect: Of a camera: seconds for which it is tried again when it is lost.
        announce: Tracks: tell of each when it starts too; automatic means for live sources.
        quality: Video: of the films that are written; more gives larger files.
        picture_size: In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the
            other.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
        on_frame: Called with each frame in order; the result then keeps none.
        on_track: Called with each track when it ends, and at its start if announced.
    """
    return call(
        "plates",
        _finish_plates,
        (as_source(image),),
        {
            "reader": reader,
            "formats": as_list(formats),
            "min_confidence": min_confidence,
            "negative": negative,
            "cascade": as_cascade(cascade),
            "roi": as_list(roi),
            "workers": workers,
            "stride": stride,
            "start": start,
            "end": end,
            "live": live,
            "video": video,
            "frame_rate": frame_rate,
            "max_gap": max_gap,
            "min_length": min_length,
            "cut_threshold": cut_threshold,
            "picture": as_request(picture),
            "crops": as_request(crops),
            "ca_file": ca_file,
            "reconnect": reconnect,
            "announce": announce,
            "quality": quality,
            "picture_size": as_list(picture_size),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
        as_hook(PlateFrame, on_frame),
        as_hook(PlateTrack, on_track),
    )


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
        residual: The data less the surface; of points, with their attributes, or as .tif a grid.
        picture: Maps and a 3-D view for each degree.
        sums: Instead of a fit: this part's sums, to be merged with others.
        residual_grid: The residual as a grid, also of points.
        attributes: Of the residual's points: a list for each attribute.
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
    residual_grid: NDArray[np.float64] | None
    attributes: dict[str, list[Any]] | None


def _finish_trend(fields: list[Any]) -> TrendResult:
    fields[2] = as_records(TrendFit, fields[2])
    fields[17] = as_columns(fields[17])
    return TrendResult(*fields)


def trend(
    data: TerrainSource | None = None,
    *,
    degree: int | Sequence[int] | None = None,
    degree_x: int | None = None,
    degree_y: int | None = None,
    total: bool | int = False,
    robust: bool = False,
    cross_validate: bool = False,
    weighted: bool = False,
    weights: TerrainSource | None = None,
    points: TerrainSource | None = None,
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
    decimal: Literal["auto", "point", "comma"] = "auto",
    geographic: bool | None = None,
    height_unit: Literal["auto", "m", "ft", "us-ft", "km", "cm", "mm"] = "auto",
    depth: bool | None = None,
    xy_unit: Literal["auto", "m", "ft", "us-ft", "km", "cm", "mm"] = "auto",
    crs: CrsSource | None = None,
    boundary: TerrainSource | None = None,
    boundary_layer: str | None = None,
    layer: str | None = None,
    classes: int | Sequence[int] | None = None,
    maps: str | Sequence[object] | None = None,
    picture_size: int | Sequence[int] | None = None,
    exaggeration: float | None = None,
    residual_grid: bool | Path = False,
    attributes: bool | Path = False,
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
        data: A raster; points as text, GeoPackage, Shapefile, GeoJSON, LAS or LAZ; a .npy file; or
            saved sums.
        degree: In each variable; 3 unless given. Several make a sweep.
        degree_x: In x, instead of degree.
        degree_y: In y, instead of degree.
        total: Bound the sum of the two powers instead; may be given the degree.
        robust: Give outliers little or no weight.
        cross_validate: Choose among the degrees, or from 0 up to a single one.
        weighted: The points have a fourth column of weights.
        weights: For a grid: a grid of weights.
        points: Instead of data: rows of x, y, z.
        columns: Of a text file: those of x, y, z and any weight, by name or from 1, as 2,3,4. Of
            features: the attributes of z and any weight.
        band: Of a raster; the first unless given. 1 also says that an array of three columns is a
            grid.
        no_data: A stored value that marks a missing height, beside the file's own.
        monomials: The coefficients: 'raw' in x and y themselves; 'auto' gives scaled ones if they
            are accurate.
        extrapolate: Do not mask the maps outside the data, but only outside any boundary.
        cell: The spacing of the trend's grid, instead of the data's own; also of points'
            residual_grid.
        style: Of the picture's map of the heights.
        sum_words: Doubles in each saved sum: 1, which devices can make, 2 or 4.
        model: Also give: The surface, for the operation surface; given in any case.
        trend: Also give: The surface on a grid.
        residual: Also give: The data less the surface; of points, with their attributes, or as .tif
            a grid.
        picture: Also give: Maps and a 3-D view for each degree.
        sums: Also give: Instead of a fit: this part's sums, to be merged with others.
        decimal: Of a text file: its decimal mark; the other may then part thousands.
        geographic: x and y are degrees; automatic means as the CRS or the header says.
        height_unit: Of z, instead of what the file says.
        depth: z grows downwards; automatic means as the CRS or the header says.
        xy_unit: Of x and y, where no CRS states it.
        crs: Of data that states none: a code such as EPSG:32632, WKT or a PROJ string.
        boundary: Only what lies within: polygons as GeoPackage, Shapefile or GeoJSON in any CRS, or
            rows of corners.
        boundary_layer: Of the boundary's file, if several hold polygons.
        layer: Of a GeoPackage or a zip archive, if several hold points.
        classes: Of LAS points: those to take, as 2 for the ground; all but noise unless given.
        maps: In the picture: of height, residual and view; all, or for a sweep all but the
            residual.
        picture_size: In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the
            other.
        exaggeration: Of the heights in the picture's 3-D view.
        residual_grid: Also give: The residual as a grid, also of points.
        attributes: Also give: Of the residual's points: a list for each attribute.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "trend",
        _finish_trend,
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
            "decimal": decimal,
            "geographic": geographic,
            "height_unit": height_unit,
            "depth": depth,
            "xy_unit": xy_unit,
            "crs": as_crs(crs),
            "boundary": as_data(boundary),
            "boundary_layer": boundary_layer,
            "layer": layer,
            "classes": as_list(classes),
            "maps": as_list(maps),
            "picture_size": as_list(picture_size),
            "exaggeration": exaggeration,
            "residual_grid": as_request(residual_grid),
            "attributes": as_request(attributes),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class SurfaceResult(Result):
    """What surface returns.

    Attributes:
        values: For points; angles in degrees. Columns: x, y, height, slope, aspect.
        count: Points or cells.
        height: On the grid; given if nothing else is asked for.
        slope: On the grid, in degrees from the level.
        aspect: On the grid: the way down, in degrees clockwise from north.
        picture: Maps and a 3-D view, with any points.
        features: The points with their values and attributes, as .gpkg, .geojson or .csv.
        names: Of the points, if they have any. Columns: name.
        attributes: Of the points: a list for each attribute.
    """

    values: NDArray[np.float64] | None
    count: int
    height: NDArray[np.float64] | None
    slope: NDArray[np.float64] | None
    aspect: NDArray[np.float64] | None
    picture: NDArray[np.uint8] | None
    features: NDArray[np.float64] | None
    names: list[str] | None
    attributes: dict[str, list[Any]] | None


def _finish_surface(fields: list[Any]) -> SurfaceResult:
    fields[10] = as_columns(fields[10])
    return SurfaceResult(*fields)


def surface(
    model: Path | bytes,
    *,
    points: TerrainSource | None = None,
    columns: str | Sequence[object] | None = None,
    like: TerrainSource | None = None,
    bounds: str | Sequence[object] | None = None,
    cell: float | None = None,
    extrapolate: bool = False,
    geographic: bool | None = None,
    height: bool | Path = False,
    slope: bool | Path = False,
    aspect: bool | Path = False,
    decimal: Literal["auto", "point", "comma"] = "auto",
    height_unit: Literal["auto", "m", "ft", "us-ft", "km", "cm", "mm"] = "auto",
    xy_unit: Literal["auto", "m", "ft", "us-ft", "km", "cm", "mm"] = "auto",
    crs: CrsSource | None = None,
    boundary: TerrainSource | None = None,
    boundary_layer: str | None = None,
    layer: str | None = None,
    classes: int | Sequence[int] | None = None,
    maps: str | Sequence[object] | None = None,
    picture_size: int | Sequence[int] | None = None,
    exaggeration: float | None = None,
    picture: bool | Path = False,
    features: bool | Path = False,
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
        points: Evaluate at these: rows of x and y, or a GeoPackage, Shapefile, GeoJSON, LAS or LAZ.
        columns: Of a text file of points: those of x and y.
        like: Evaluate on this raster's grid.
        bounds: Of a new grid's cell centres: west,south,east,north; the data's unless given.
        cell: Its spacing; 500 cells along the longer side unless given.
        extrapolate: Give values beyond the data's outline and the fit's boundary too.
        geographic: x and y are degrees; automatic means as the model says.
        height: Also give: On the grid; given if nothing else is asked for.
        slope: Also give: On the grid, in degrees from the level.
        aspect: Also give: On the grid: the way down, in degrees clockwise from north.
        decimal: Of a text file of points: its decimal mark.
        height_unit: Of the heights, instead of what the model says.
        xy_unit: Of x and y, where no CRS states it.
        crs: Of points or a model that state none: a code such as EPSG:4326, WKT or a PROJ string.
        boundary: Only what lies within: polygons as GeoPackage, Shapefile or GeoJSON in any CRS, or
            rows of corners.
        boundary_layer: Of the boundary's file, if several hold polygons.
        layer: Of a GeoPackage or a zip archive, if several hold points.
        classes: Of LAS points: those to take, as 2 for the ground; all but noise unless given.
        maps: In the picture: of height, slope, aspect and view; all unless given.
        picture_size: In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the
            other.
        exaggeration: Of the heights in the picture's 3-D view.
        picture: Also give: Maps and a 3-D view, with any points.
        features: Also give: The points with their values and attributes, as .gpkg, .geojson or
            .csv.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "surface",
        _finish_surface,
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
            "decimal": decimal,
            "height_unit": height_unit,
            "xy_unit": xy_unit,
            "crs": as_crs(crs),
            "boundary": as_data(boundary),
            "boundary_layer": boundary_layer,
            "layer": layer,
            "classes": as_list(classes),
            "maps": as_list(maps),
            "picture_size": as_list(picture_size),
            "exaggeration": exaggeration,
            "picture": as_request(picture),
            "features": as_request(features),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class MeasuredAtom:
    """One of rmsd's rmsf_atoms.

    Attributes:
        index: Its place in a frame, from 0.
        chain: Its chain.
        segment: Its segment.
        residue_name: Such as MET.
        residue_number: As the file has it.
        insertion: The residue's insertion code.
        name: Such as CA; empty if the atoms have none.
    """

    index: int
    chain: str
    segment: str
    residue_name: str
    residue_number: int
    insertion: str
    name: str


@dataclass(slots=True, eq=False)
class RmsdResult(Result):
    """What rmsd returns.

    Attributes:
        rmsd: In angstroms: one value, one for each frame or pair, or a matrix.
        indices: With a cutoff or pairs: the frames of each value. Columns: first, second.
        atoms: How many were superposed.
        measured_atoms: How many were measured, if others.
        frames: Of the structure that moves.
        complete: False if a trajectory is cut short.
        rotations: For each value, R of R p + t, which moves the frame.
        translations: For each value, t.
        rmsf: How far each measured atom strays from its mean place.
        superposed: The moved frames, with all their atoms.
        picture: A plot, or a matrix's heat map.
        frame_numbers: Of a series: the frame of each value. Columns: frame.
        times: Its time in picoseconds, if the file has that. Columns: time_ps.
        pair_times: The same for indices. Columns: first_time_ps, second_time_ps.
        rmsf_atoms: With rmsf: the atom of each of its values.
    """

    rmsd: Any
    indices: NDArray[np.int32] | None
    atoms: int
    measured_atoms: int | None
    frames: int
    complete: bool
    rotations: NDArray[Any] | None
    translations: NDArray[Any] | None
    rmsf: NDArray[Any] | None
    superposed: NDArray[np.float32] | None
    picture: NDArray[np.uint8] | None
    frame_numbers: NDArray[np.int32] | None
    times: NDArray[np.float64] | None
    pair_times: NDArray[np.float64] | None
    rmsf_atoms: list[MeasuredAtom] | None


def _finish_rmsd(fields: list[Any]) -> RmsdResult:
    fields[16] = as_records(MeasuredAtom, fields[16])
    fields[2] = as_value(fields[2])
    return RmsdResult(*fields)


def rmsd(
    structures: ImageSource | Iterable[ImageSource],
    *more: ImageSource,
    select: str = "ca",
    measure: str | None = None,
    topology: ImageSource | None = None,
    reference: int | None = None,
    all_pairs: bool = False,
    paired: bool = False,
    pairs: ImageSource | None = None,
    cutoff: float | None = None,
    match: Literal["identity", "order"] = "identity",
    rotations: bool | Path = False,
    translations: bool | Path = False,
    rmsf: bool | Path = False,
    superposed: bool | Path = False,
    picture: bool | Path = False,
    subset: str | None = None,
    join: bool = False,
    start: int = 0,
    stop: int | None = None,
    stride: int = 1,
    picture_size: int | Sequence[int] | None = None,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> RmsdResult:
    """Superpose structures, and measure how they differ.

    Args:
        structures: One ensemble or trajectory, two structures, or the parts of a run: PDB, mmCIF,
            GRO, XTC, TRR, DCD, NetCDF or .npy.
        more: Further ones.
        select: The atoms that are superposed, such as 'backbone and chain A'.
        measure: The atoms that are then measured, if others.
        topology: A PDB, mmCIF, GRO, PSF or prmtop file that names a trajectory's atoms.
        reference: The frame of the first structure that the others are laid on, from 0.
        all_pairs: Every frame against every frame.
        paired: Each frame of the first structure against the same of the second.
        pairs: Rows of two frame numbers, from 0.
        cutoff: Keep only the pairs within so many angstroms; of all pairs, unless others are named.
        match: Pair atoms by their chains, residues and names, or as they come.
        rotations: Also give: For each value, R of R p + t, which moves the frame.
        translations: Also give: For each value, t.
        rmsf: Also give: How far each measured atom strays from its mean place.
        superposed: Also give: The moved frames, with all their atoms.
        picture: Also give: A plot, or a matrix's heat map.
        subset: The topology's atoms that the trajectory has, if its count does not tell them.
        join: The inputs are the parts of one run, in order.
        start: The first frame to use, from 0; -1 is the last.
        stop: Stop before this frame.
        stride: Use one frame in so many.
        picture_size: In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the
            other.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "rmsd",
        _finish_rmsd,
        (as_sources(structures, more, "rmsd"),),
        {
            "select": select,
            "measure": measure,
            "topology": as_file(topology),
            "reference": reference,
            "all_pairs": all_pairs,
            "paired": paired,
            "pairs": as_file(pairs),
            "cutoff": cutoff,
            "match": match,
            "rotations": as_request(rotations),
            "translations": as_request(translations),
            "rmsf": as_request(rmsf),
            "superposed": as_request(superposed),
            "picture": as_request(picture),
            "subset": subset,
            "join": join,
            "start": start,
            "stop": stop,
            "stride": stride,
            "picture_size": as_list(picture_size),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class AlignResult(Result):
    """What align returns.

    Attributes:
        alignment: The paired residues, counted from 0 along each chain. Columns: query, target.
        distances: Of each pair when superposed, in angstroms. Columns: distance.
        tm_query: The TM-score by the query's length.
        tm_target: The TM-score by the target's length.
        rmsd: The least RMSD of the pairs.
        aligned: How many pairs there are.
        identity: The share of them with the same amino acid.
        query_chain: The chain that was used.
        query_length: Its residues that have a C-alpha.
        target_chain: The same for the target.
        target_length: The same for the target.
        query_row: The query's sequence, with hyphens for gaps.
        target_row: The target's, in step with it.
        rotation: R of R p + t, which lays the query on the target.
        translation: The t of that.
        superposed: The query's whole model, so moved.
        picture: The two chains, superposed.
    """

    alignment: NDArray[np.int32]
    distances: NDArray[np.float64]
    tm_query: float
    tm_target: float
    rmsd: float
    aligned: int
    identity: float
    query_chain: str
    query_length: int
    target_chain: str
    target_length: int
    query_row: str
    target_row: str
    rotation: NDArray[Any]
    translation: NDArray[Any]
    superposed: NDArray[np.float32] | None
    picture: NDArray[np.uint8] | None


def _finish_align(fields: list[Any]) -> AlignResult:
    return AlignResult(*fields)


def align(
    query: ImageSource,
    target: ImageSource,
    *,
    query_chain: str | None = None,
    target_chain: str | None = None,
    query_model: int = 1,
    target_model: int = 1,
    superposed: bool | Path = False,
    picture: bool | Path = False,
    picture_size: int | Sequence[int] | None = None,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> AlignResult:
    """Align two protein chains by their shapes.

    Args:
        query: A PDB or mmCIF file, or a .npy file of C-alphas.
        target: The same, for the chain that it is laid on.
        query_chain: The first protein chain unless given.
        target_chain: The same for the target.
        query_model: Counted from 1.
        target_model: The same for the target.
        superposed: Also give: The query's whole model, so moved.
        picture: Also give: The two chains, superposed.
        picture_size: In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the
            other.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "align",
        _finish_align,
        (as_source(query), as_source(target)),
        {
            "query_chain": query_chain,
            "target_chain": target_chain,
            "query_model": query_model,
            "target_model": target_model,
            "superposed": as_request(superposed),
            "picture": as_request(picture),
            "picture_size": as_list(picture_size),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class SkippedFile:
    """One of index's skipped.

    Attributes:
        file: Its path.
        reason: Why.
    """

    file: str
    reason: str


@dataclass(slots=True, eq=False)
class IndexResult(Result):
    """What index returns.

    Attributes:
        skipped: The files that gave no chain.
        entries: The chains that the index now has.
        added: Those of them that are new.
        index: Without out: the index itself.
        removed: The chains taken out, as their files have changed or moved.
    """

    skipped: list[SkippedFile]
    entries: int
    added: int
    index: bytes | None
    removed: int


def _finish_index(fields: list[Any]) -> IndexResult:
    fields[2] = as_records(SkippedFile, fields[2])
    return IndexResult(*fields)


def index(
    structures: ImageSource | Iterable[ImageSource],
    *more: ImageSource,
    out: Path | None = None,
    replace: bool = False,
    min_plddt: float | None = None,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> IndexResult:
    """Index protein chains for search.

    Args:
        structures: PDB or mmCIF files, and folders of them.
        more: Further ones.
        out: The index file; one that exists is added to.
        replace: Make that index anew instead.
        min_plddt: Leave out the residues of predicted models that have a lower pLDDT, such as 70.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "index",
        _finish_index,
        (as_sources(structures, more, "index"),),
        {
            "out": as_request(out),
            "replace": replace,
            "min_plddt": min_plddt,
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class SearchHit:
    """One of search's hits.

    Attributes:
        name: The file's name without extensions.
        chain: Its chain.
        tm_query: The TM-score by the query's length.
        tm_target: The TM-score by the hit's length.
        rmsd: The least RMSD of the aligned pairs.
        aligned: How many pairs there are.
        query_coverage: Their share of the query.
        target_coverage: Their share of the hit.
        identity: The share of them with the same amino acid.
        length: The hit's residues.
        index_score: What put it on the shortlist.
        file: Its path when it was indexed.
        query_row: The query's sequence from its first aligned residue to its last, with hyphens for
            gaps.
        target_row: The hit's, in step with it.
        rotation: R of R p + t, which lays the query on the hit.
        translation: The t of that.
        query_start: The residue at which query_row begins, from 1 along the chain.
        target_start: The same for target_row.
        query: The query's name, as the hit's is made.
        query_chain: Its chain.
        evalue: How many entries of other folds are expected to score so well.
        query_end: The residue at which query_row ends.
        target_end: The same for target_row.
    """

    name: str
    chain: str
    tm_query: float
    tm_target: float
    rmsd: float
    aligned: int
    query_coverage: float
    target_coverage: float
    identity: float
    length: int
    index_score: float
    file: str
    query_row: str
    target_row: str
    rotation: NDArray[Any]
    translation: NDArray[Any]
    query_start: int
    target_start: int
    query: str
    query_chain: str
    evalue: float
    query_end: int
    target_end: int


@dataclass(slots=True, eq=False)
class SearchResult(Result):
    """What search returns.

    Attributes:
        hits: Query by query, and for each by the mean of both TM-scores, best first.
        entries: The chains in the index.
        shortlisted: Those that were aligned, over all queries.
        query_chain: The chain of the first query.
        query_length: Its residues that have a C-alpha.
        picture: The parts of the query that the best hits cover.
        queries: How many chains were searched with.
        blast: The hits in BLAST's twelve columns; - prints only these.
    """

    hits: list[SearchHit]
    entries: int
    shortlisted: int
    query_chain: str
    query_length: int
    picture: NDArray[np.uint8] | None
    queries: int
    blast: str | None


def _finish_search(fields: list[Any]) -> SearchResult:
    fields[2] = as_records(SearchHit, fields[2])
    return SearchResult(*fields)


def search(
    query: ImageSource | Iterable[ImageSource],
    index: Path | bytes,
    *,
    top: int = 100,
    chain: str | None = None,
    min_tm: float = 0.0,
    shortlist: int | None = None,
    thorough: bool = False,
    picture: bool | Path = False,
    max_evalue: float | None = None,
    min_plddt: float | None = None,
    picture_size: int | Sequence[int] | None = None,
    blast: bool | Path = False,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> SearchResult:
    """Find the chains in an index that are most like a protein.

    Args:
        query: PDB or mmCIF files, .npy files of C-alphas, folders of them, or an index.
        index: What the operation index made.
        top: The most hits of a query.
        chain: Of a query's file, or * for all; its first protein chain unless given.
        min_tm: Leave out hits with a lower tm_query.
        shortlist: How many of the index's best entries are aligned.
        thorough: Align the hits again as align would.
        picture: Also give: The parts of the query that the best hits cover.
        max_evalue: Leave out hits with a higher E-value.
        min_plddt: Leave out a predicted query's residues with a lower pLDDT, such as 70.
        picture_size: In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the
            other.
        blast: Also give: The hits in BLAST's twelve columns; - prints only these.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "search",
        _finish_search,
        (as_sources(query, (), "search"), as_source(index)),
        {
            "top": top,
            "chain": chain,
            "min_tm": min_tm,
            "shortlist": shortlist,
            "thorough": thorough,
            "picture": as_request(picture),
            "max_evalue": max_evalue,
            "min_plddt": min_plddt,
            "picture_size": as_list(picture_size),
            "blast": as_request(blast),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class ClusterMember:
    """One of cluster's members.

    Attributes:
        frame: A frame's number, from 0.
        time_ps: Its time, if the file has that.
        name: A chain's name in the index.
        chain: Its letter.
        cluster: From 0, the largest first.
        representative: The cluster's central frame, or the place of its longest chain among the
            members.
        rmsd: Of a frame from its representative.
        representative_name: For a chain.
        representative_chain: Its letter.
        tm_member: Their TM-score by the member's length.
        tm_representative: And by the representative's.
    """

    frame: int | None
    time_ps: float | None
    name: str | None
    chain: str | None
    cluster: int
    representative: int
    rmsd: float | None
    representative_name: str | None
    representative_chain: str | None
    tm_member: float | None
    tm_representative: float | None


@dataclass(slots=True, eq=False)
class Cluster:
    """One of cluster's clusters.

    Attributes:
        cluster: From 0, the largest first.
        size: Its members.
        representative: The cluster's central frame, or the place of its longest chain among the
            members.
        time_ps: Of that frame.
        name: Of that chain.
        chain: Its letter.
    """

    cluster: int
    size: int
    representative: int
    time_ps: float | None
    name: str | None
    chain: str | None


@dataclass(slots=True, eq=False)
class ClusterResult(Result):
    """What cluster returns.

    Attributes:
        members: Each frame or chain, in the order of the input.
        clusters: The largest first.
        atoms: How many of a frame were compared.
        complete: False if a trajectory is cut short.
        representatives: Each cluster's central frame with all its atoms, laid on the first.
        picture: The clusters over time, or their sizes.
    """

    members: list[ClusterMember]
    clusters: list[Cluster]
    atoms: int | None
    complete: bool
    representatives: NDArray[np.float32] | None
    picture: NDArray[np.uint8] | None


def _finish_cluster(fields: list[Any]) -> ClusterResult:
    fields[2] = as_records(ClusterMember, fields[2])
    fields[3] = as_records(Cluster, fields[3])
    return ClusterResult(*fields)


def cluster(
    structures: ImageSource | Iterable[ImageSource],
    *more: ImageSource,
    cutoff: float | None = None,
    select: str = "ca",
    topology: ImageSource | None = None,
    subset: str | None = None,
    join: bool = False,
    start: int = 0,
    stop: int | None = None,
    stride: int = 1,
    min_tm: float | None = None,
    representatives: bool | Path = False,
    picture: bool | Path = False,
    picture_size: int | Sequence[int] | None = None,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> ClusterResult:
    """Group a trajectory's frames, or an index's chains, by shape.

    Args:
        structures: A trajectory or ensemble, the parts of a run, or an index.
        more: Further ones.
        cutoff: Frames: the largest RMSD from a representative, in angstroms; 2 unless given.
        select: Frames: the atoms that are compared.
        topology: A PDB, mmCIF, GRO, PSF or prmtop file that names a trajectory's atoms.
        subset: The topology's atoms that the trajectory has, if its count does not tell them.
        join: The inputs are the parts of one run, in order.
        start: The first frame to use, from 0; -1 is the last.
        stop: Stop before this frame.
        stride: Use one frame in so many.
        min_tm: Index: the least TM-score with a representative, by both lengths; 0.5 unless given.
        representatives: Also give: Each cluster's central frame with all its atoms, laid on the
            first.
        picture: Also give: The clusters over time, or their sizes.
        picture_size: In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the
            other.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "cluster",
        _finish_cluster,
        (as_sources(structures, more, "cluster"),),
        {
            "cutoff": cutoff,
            "select": select,
            "topology": as_file(topology),
            "subset": subset,
            "join": join,
            "start": start,
            "stop": stop,
            "stride": stride,
            "min_tm": min_tm,
            "representatives": as_request(representatives),
            "picture": as_request(picture),
            "picture_size": as_list(picture_size),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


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


def _finish_eval(fields: list[Any]) -> EvalResult:
    fields[2] = as_value(fields[2])
    return EvalResult(*fields)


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
    return call(
        "eval",
        _finish_eval,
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


@dataclass(slots=True, eq=False)
class GreyResult(Result):
    """What grey returns.

    Attributes:
        image: The grey image.
        picture: The same image.
    """

    image: NDArray[np.uint8]
    picture: NDArray[np.uint8] | None


def _finish_grey(fields: list[Any]) -> GreyResult:
    return GreyResult(*fields)


def grey(
    image: ImageSource,
    *,
    picture: bool | Path = False,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> GreyResult:
    """Turn an image into 8-bit grey.

    Args:
        image: PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM or .npy.
        picture: Also give: The same image.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "grey",
        _finish_grey,
        (as_source(image),),
        {
            "picture": as_request(picture),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class SubtractResult(Result):
    """What subtract returns.

    Attributes:
        image: The difference; in colour if both are.
        picture: The same image.
    """

    image: NDArray[np.uint8]
    picture: NDArray[np.uint8] | None


def _finish_subtract(fields: list[Any]) -> SubtractResult:
    return SubtractResult(*fields)


def subtract_image(
    image: ImageSource,
    background: ImageSource,
    *,
    picture: bool | Path = False,
    absolute: bool = True,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> SubtractResult:
    """Take a background from an image.

    Args:
        image: PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM or .npy.
        background: An image of the same size.
        picture: Also give: The same image.
        absolute: Count what is darker than the background too; otherwise that is 0.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "subtract",
        _finish_subtract,
        (as_source(image), as_source(background)),
        {
            "picture": as_request(picture),
            "absolute": absolute,
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class ThresholdResult(Result):
    """What threshold returns.

    Attributes:
        image: 255 where the grey is above the level, else 0.
        picture: The same image.
        level: The level that was used.
    """

    image: NDArray[np.uint8]
    picture: NDArray[np.uint8] | None
    level: int


def _finish_threshold(fields: list[Any]) -> ThresholdResult:
    return ThresholdResult(*fields)


def threshold(
    image: ImageSource,
    *,
    picture: bool | Path = False,
    level: int | None = None,
    local: float | None = None,
    invert: bool = False,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> ThresholdResult:
    """Part an image into black and white.

    Args:
        image: PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM or .npy.
        picture: Also give: The same image.
        level: Automatic means Otsu's level, or -8 with local.
        local: For uneven light: count the level from the image blurred with this sigma.
        invert: Swap black and white.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "threshold",
        _finish_threshold,
        (as_source(image),),
        {
            "picture": as_request(picture),
            "level": level,
            "local": local,
            "invert": invert,
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class BlurResult(Result):
    """What blur returns.

    Attributes:
        image: The blurred image.
        picture: The same image.
    """

    image: NDArray[np.uint8]
    picture: NDArray[np.uint8] | None


def _finish_blur(fields: list[Any]) -> BlurResult:
    return BlurResult(*fields)


def blur(
    image: ImageSource,
    *,
    picture: bool | Path = False,
    sigma: float = 1.0,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> BlurResult:
    """Smooth an image with a Gaussian.

    Args:
        image: PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM or .npy.
        picture: Also give: The same image.
        sigma: In pixels.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "blur",
        _finish_blur,
        (as_source(image),),
        {
            "picture": as_request(picture),
            "sigma": sigma,
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class EdgesResult(Result):
    """What edges returns.

    Attributes:
        image: 255 on the edges, else 0.
        picture: The same image.
    """

    image: NDArray[np.uint8]
    picture: NDArray[np.uint8] | None


def _finish_edges(fields: list[Any]) -> EdgesResult:
    return EdgesResult(*fields)


def edges(
    image: ImageSource,
    *,
    picture: bool | Path = False,
    low: int | None = None,
    high: int | None = None,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> EdgesResult:
    """Trace an image's edges, by Canny's method.

    Args:
        image: PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM or .npy.
        picture: Also give: The same image.
        low: Gradient above which an edge continues.
        high: Gradient above which an edge starts.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "edges",
        _finish_edges,
        (as_source(image),),
        {
            "picture": as_request(picture),
            "low": low,
            "high": high,
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class BlobsResult(Result):
    """What blobs returns.

    Attributes:
        boxes: Largest blob first. Columns: x, y, width, height.
        areas: In pixels. Columns: area.
        centres: The mean of each blob's pixels. Columns: centre_x, centre_y.
        labels: For each pixel, 1 for the first blob, 2 for the second..., or 0.
        picture: Each blob in a colour.
    """

    boxes: NDArray[np.int32]
    areas: NDArray[np.int32]
    centres: NDArray[np.float64]
    labels: NDArray[Any] | None
    picture: NDArray[np.uint8] | None


def _finish_blobs(fields: list[Any]) -> BlobsResult:
    return BlobsResult(*fields)


def blobs(
    image: ImageSource,
    *,
    diagonal: bool = True,
    min_area: int = 1,
    labels: bool | Path = False,
    picture: bool | Path = False,
    picture_size: int | Sequence[int] | None = None,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> BlobsResult:
    """Label the connected parts of a mask.

    Args:
        image: A mask, such as threshold gives: pixels that are not 0 are set.
        diagonal: Pixels that touch at a corner are connected.
        min_area: Blobs of fewer pixels are left out.
        labels: Also give: For each pixel, 1 for the first blob, 2 for the second..., or 0.
        picture: Also give: Each blob in a colour.
        picture_size: In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the
            other.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "blobs",
        _finish_blobs,
        (as_source(image),),
        {
            "diagonal": diagonal,
            "min_area": min_area,
            "labels": as_request(labels),
            "picture": as_request(picture),
            "picture_size": as_list(picture_size),
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


@dataclass(slots=True, eq=False)
class WarpResult(Result):
    """What warp returns.

    Attributes:
        image: The warped image.
        picture: The same image.
    """

    image: NDArray[np.uint8]
    picture: NDArray[np.uint8] | None


def _finish_warp(fields: list[Any]) -> WarpResult:
    return WarpResult(*fields)


def warp(
    image: ImageSource,
    *,
    picture: bool | Path = False,
    matrix: ArrayLike | None = None,
    corners: ArrayLike | None = None,
    size: int | Sequence[int] | None = None,
    fill: int = 0,
    extend: bool = False,
    devices: Sequence[str] | str = "auto",
    split: Sequence[float] | str | None = None,
    policy: str | None = None,
    priority: int | None = None,
    threads: int | None = None,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> WarpResult:
    """Turn, scale or straighten an image.

    Args:
        image: PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM or .npy.
        picture: Also give: The same image.
        matrix: The rows of a 2 x 3 or 3 x 3 matrix, from the image to the result.
        corners: Instead, x and y of four points that become the result's corners, clockwise from
            the top left.
        size: Of the result; automatic means the image's, or the distances between the corners.
        fill: The level beyond the image.
        extend: Instead, repeat its border.
        devices: "auto", or ids such as "cpu,opencl:0".
        split: Per cent for each device; else balanced.
        policy: How devices are shared, such as "tokens:2"; else adaptive.
        priority: This stage's rank under the policy priority; 1 is the top.
        threads: CPU threads; else INSPAN_THREADS, or every usable core.
        profile: Fill the result's run.profile.
        on_progress: Called with the stage and its fraction done.
    """
    return call(
        "warp",
        _finish_warp,
        (as_source(image),),
        {
            "picture": as_request(picture),
            "matrix": as_list(matrix),
            "corners": as_list(corners),
            "size": as_list(size),
            "fill": fill,
            "extend": extend,
        },
        devices,
        split,
        policy,
        priority,
        threads,
        profile,
        on_progress,
    )


class Operations:
    """The same functions, as a client has them."""

    hough = OnServer(hough)
    detect = OnServer(detect)
    card = OnServer(card)
    stitch = OnServer(stitch)
    plates = OnServer(plates)
    trend = OnServer(trend)
    surface = OnServer(surface)
    rmsd = OnServer(rmsd)
    align = OnServer(align)
    index = OnServer(index)
    search = OnServer(search)
    cluster = OnServer(cluster)
    eval = OnServer(eval)
    grey = OnServer(grey)
    subtract_image = OnServer(subtract_image)
    threshold = OnServer(threshold)
    blur = OnServer(blur)
    edges = OnServer(edges)
    blobs = OnServer(blobs)
    warp = OnServer(warp)
