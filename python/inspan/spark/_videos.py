"""Detection in many videos, or in the segments of one."""

import dataclasses
import itertools
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pyspark.sql import SparkSession

from inspan import _native, _operations
from inspan._call import Run
from inspan._errors import BAD_FILE, Error
from inspan._operations import DetectResult
from inspan._tracker import Tracker
from inspan.spark._tasks import (
    PLACEMENT,
    Paths,
    absolute,
    attempt,
    check_keywords,
    checked,
    for_task,
    joined,
    portable,
    slots,
)

_TASKS_FOR_A_SLOT = 3  # So that the last ones leave few cores idle.
_SHORTEST_SECONDS = 2.0  # Of a segment that was not asked for.
_MOST_SEGMENTS = 100_000  # Of one video.
_TIME_SLACK = 1e-6  # As the engine compares a frame's time with start.
_NO_FRAME = "no readable frame lies in the chosen range of time"
_TRACK_RULES = ("max_gap", "min_length", "min_overlap")


class _Segment(NamedTuple):
    video: int
    path: str
    start: float
    end: float | None
    lead: float  # Seconds before `start` that should hold a searched frame.


def _measure(path: str, parameters: Mapping[str, Any]) -> tuple[float, float]:
    """Seconds, and frames a second. The search will tell what is wrong with a file."""
    try:
        return _native.measure_video(os.fsencode(path), parameters.get("frame_rate", 25))
    except (Error, TypeError):
        return 0, 1


def _search(segment: _Segment, parameters: Mapping[str, Any]) -> DetectResult:
    """With the frame before the segment, which tells whether a scene cut lies between them."""
    first, lead = parameters.get("start", 0), segment.lead
    while True:
        start = max(first, segment.start - lead)
        bounds: dict[str, Any] = {"start": start, "end": segment.end, "video": True, "live": False}
        try:
            found = _operations.detect(segment.path, **for_task(parameters) | bounds)
        except Error as error:
            if error.code not in BAD_FILE:
                raise
            nothing: dict[str, Any] = dict.fromkeys(
                f.name for f in dataclasses.fields(DetectResult)
            )
            nothing |= {"warnings": [str(error)], "run": Run(0, [], None), "complete": False}
            return DetectResult(**nothing)
        frames = found.frames or []
        found.frames = [frame for frame in frames if frame.time >= segment.start - _TIME_SLACK]
        if start == first or not found.frames or len(found.frames) < len(frames):
            return found
        lead *= 8  # A variable frame rate has left a gap.


def _join(
    parts: Iterable[tuple[float, DetectResult | Error]], parameters: Mapping[str, Any], keep: bool
) -> DetectResult:
    results = checked(found for _, found in sorted(parts, key=lambda part: part[0]))
    frames = [frame for found in results for frame in found.frames or []]
    tracker = Tracker(**{name: parameters[name] for name in _TRACK_RULES if name in parameters})
    for frame in frames:
        tracker.add(frame)
    warnings, run = joined(results)
    return dataclasses.replace(
        results[0],
        warnings=[warning for warning in warnings if not frames or warning != _NO_FRAME],
        run=run,
        frames=frames if keep else None,
        tracks=tracker.finish(),
        complete=all(found.complete for found in results),
        processed=len(frames),
        dropped=0,
    )


def _plan(
    spark: SparkSession, paths: list[str], seconds: float | None, parameters: Mapping[str, Any]
) -> list[_Segment]:
    start, end = parameters.get("start", 0), parameters.get("end")
    listed = spark.sparkContext.parallelize(paths, min(len(paths), slots(spark)))
    facts = listed.map(lambda path: _measure(path, parameters)).collect()
    lengths = [max(0, min(length, end or math.inf) - start) for length, _ in facts]
    seconds = seconds or max(_SHORTEST_SECONDS, sum(lengths) / (_TASKS_FOR_A_SLOT * slots(spark)))
    segments = []
    for video, (path, length, (_, rate)) in enumerate(zip(paths, lengths, facts, strict=True)):
        count = min(max(1, round(length / seconds)), _MOST_SEGMENTS)
        # A stated duration may be wrong, so the last segment runs to the real end.
        cuts: list[Any] = [*(start + length * at / count for at in range(count)), end]
        lead = 1.5 * parameters.get("stride", 1) / rate
        segments += [_Segment(video, path, *pair, lead) for pair in itertools.pairwise(cuts)]
    return segments


def detect(
    spark: SparkSession,
    videos: Paths,
    *,
    segment_seconds: float | None = None,
    keep_frames: bool = True,
    **parameters: Any,
) -> list[DetectResult]:
    """A result for each video, with the frames and tracks that inspan.detect gives.

    A video that cannot be read gets `complete` false and a warning.

    Args:
        spark: The session.
        videos: One path or several, of videos or folders of images.
        segment_seconds: About how much video one task takes; else there are three for each core.
        keep_frames: Without it, only the tracks come back to the driver.
        parameters: Those of inspan.detect, but for its pictures.
    """
    check_keywords("detect", parameters, ["picture", "blurred", "crops", "live"])
    if segment_seconds is not None and not segment_seconds > 0:
        raise Error(f"segment_seconds must be above 0, not {segment_seconds}")
    parameters = portable(parameters)
    # A frame that is too small for any object costs nothing, and has every parameter checked.
    trial = {name: value for name, value in parameters.items() if name not in (*PLACEMENT, "roi")}
    _operations.detect([[[[0]]]], **trial, devices="cpu")
    paths = absolute(videos)
    if not paths:
        return []
    segments = _plan(spark, paths, segment_seconds, parameters)
    results = (
        spark.sparkContext.parallelize(segments, len(segments))
        .map(lambda one: (one.video, (one.start, attempt(_search, one, parameters))))
        .groupByKey(min(len(paths), slots(spark)))
        .mapValues(lambda parts: attempt(_join, parts, parameters, keep_frames))
        .collectAsMap()
    )
    return checked(results[video] for video in range(len(paths)))
