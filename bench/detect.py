"""Cascade detection beside OpenCV's, at equal threads."""

import itertools
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import cv2
from numpy.typing import NDArray

import inspan
from timing import BUILD, SAMPLES, at_least, at_most, held_to_cores, median_ms, peak_megabytes

Boxes: TypeAlias = list[list[list[int]]]  # For each frame.

FOLDER = Path("/usr/share/opencv4")
CASCADES = {  # With each one's target.
    "default": (FOLDER / "haarcascades/haarcascade_frontalface_default.xml", 3.5),
    "LBP": (FOLDER / "lbpcascades/lbpcascade_frontalface.xml", 3.5),
    "alt2": (FOLDER / "haarcascades/haarcascade_frontalface_alt2.xml", 2.5),
}


def full_hd_clip() -> Path:
    """Nine real scenes side by side, so that its detail is that of 1080p and not an enlargement."""
    clip = BUILD / "mosaic-1080p.mp4"
    if clip.exists():
        return clip
    sources = [("vtest.avi", 0), ("Megamind.avi", 0.2), ("vtest.avi", 30), ("Megamind.avi", 4.2)]
    sources += [("vtest.avi", 60), ("Megamind.avi", 6.5), ("vtest.avi", 15)]
    sources += [("Megamind.avi", 8.4), ("vtest.avi", 45)]
    command: list[str | Path] = ["ffmpeg", "-v", "error", "-nostdin"]
    for name, start in sources:
        command += ["-ss", str(start), "-i", SAMPLES / name]
    tiles = "".join(f"[{n}:v]crop=640:360,settb=1/25,setpts=N[t{n}];" for n in range(9))
    places = "|".join(f"{n % 3 * 640}_{n // 3 * 360}" for n in range(9))
    graph = f"{tiles}{''.join(f'[t{n}]' for n in range(9))}xstack=9:{places}"
    staged = clip.with_suffix(".part.mp4")
    command += ["-filter_complex", graph, "-an", "-r", "25", "-frames:v", "60", "-y", staged]
    subprocess.run(command, check=True)
    return staged.rename(clip)


def decoded(clip: Path, stride: int, threads: int) -> Iterator[NDArray[Any]]:
    capture = cv2.VideoCapture(str(clip), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])
    for index in itertools.takewhile(lambda _: capture.grab(), itertools.count()):
        if index % stride == 0:
            yield cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2GRAY)


def theirs(cascade: cv2.CascadeClassifier, clip: Path, stride: int, threads: int) -> Boxes:
    found = map(cascade.detectMultiScale, decoded(clip, stride, threads))
    return [sorted([int(side) for side in box] for box in boxes) for boxes in found]


def ours(cascade: inspan.Cascade, clip: Path, stride: int, threads: int) -> Boxes:
    found = inspan.detect(clip, cascade=cascade, stride=stride, threads=threads)
    return [sorted(frame.boxes.tolist()) for frame in found.frames or []]


def timed(job: Callable[[], Boxes]) -> tuple[float, Boxes]:
    start = time.perf_counter()
    boxes = job()
    return 1e3 * (time.perf_counter() - start) / len(boxes), boxes


def compare(name: str, clip: Path, stride: int, threads: int) -> None:
    file, target = CASCADES[name]
    cv2.setNumThreads(threads)
    with held_to_cores(threads):
        job = partial(ours, inspan.Cascade(file), clip, stride, threads)
        before, boxes = timed(job)
        peer = partial(theirs, cv2.CascadeClassifier(str(file)), clip, stride, threads)
        other, expected = timed(peer)
        own = statistics.mean([before, timed(job)[0]])
    if boxes != expected:
        raise SystemExit(f"{clip.name}, {name}: inspan and OpenCV found different boxes")
    row = f"{clip.name:<18}{name:<9}{threads:>7}{len(boxes):>7}{own:>9.1f}{other:>9.1f}"
    print(f"{row}  {at_least(other / own, target)}", flush=True)


def scaling(clip: Path, stride: int) -> None:
    """Each has as many cores as workers, for decoding too."""

    def run(workers: int, first_core: int = 0) -> None:
        with held_to_cores(workers, first_core):
            inspan.detect(clip, stride=stride, workers=workers, devices="cpu")

    def apart() -> None:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(partial(run, 1), (0, 1)))

    one, two, both = median_ms([partial(run, 1), partial(run, 2), apart], 7)
    print(
        f"{clip.name}, two workers against one: {at_least(one / two, 1.8)}; "
        f"two separate one-worker jobs reach {2 * one / both:.2f} on this machine",
        flush=True,
    )


def peak(*arguments: str | Path) -> float:
    return peak_megabytes("detect", *arguments, "--workers", "2", "--devices", "cpu")


def memory(clip: Path) -> None:
    long = BUILD / "mosaic-long.mp4"
    loop = ["-stream_loop", "19", "-i", str(clip), "-c", "copy", "-y", str(long)]
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *loop], check=True)
    annotated = BUILD / "mosaic-annotated.mp4"
    print(f"1080p, two workers, peak MB: {at_most(peak(clip), 300)}")
    print(f"  writing the annotated video: {at_most(peak(clip, '--out', annotated), 300)}")
    short, longer = (peak(file, "--min-size", "120", "--json") for file in (clip, long))
    print(f"  with min-size 120: {short:.0f} for 60 frames, {longer:.0f} for 1,200")


def photographs() -> None:
    file = CASCADES["default"][0]
    cascade, peer = inspan.Cascade(file), cv2.CascadeClassifier(str(file))
    for name, threads in itertools.product(["messi5.jpg", "building.jpg", "aloeL.jpg"], [1, 2]):
        grey = cv2.cvtColor(inspan.read_image(SAMPLES / name), cv2.COLOR_RGB2GRAY)
        cv2.setNumThreads(threads)
        job = partial(inspan.detect, grey, cascade=cascade, threads=threads, devices="cpu")
        own, other = median_ms([job, partial(peer.detectMultiScale, grey)], 5)
        print(f"{name}, {threads} thread(s): {own:.1f} ms, OpenCV {other:.1f}, {other / own:.1f}x")


def on_devices(clip: Path) -> None:
    for device in inspan.devices()[1:]:
        if not device.automatic:
            print(f"{device.id} is skipped: {device.note}")
            continue
        job = partial(inspan.detect, clip, devices=device.id)
        print(f"{clip.name} on {device.id}: {median_ms([job], 3)[0] / 60:.2f} ms a frame")


def main() -> None:
    full_hd = full_hd_clip()
    clips = [(SAMPLES / "Megamind.avi", 4), (SAMPLES / "vtest.avi", 16), (full_hd, 3)]
    counts = [1, 2] if len(os.sched_getaffinity(0)) > 1 else [1]
    print(f"Milliseconds for a frame, decoding included, beside OpenCV {cv2.__version__}")
    print(f"{'clip':<18}{'cascade':<9}threads frames   inspan   OpenCV  times as fast")
    for (clip, stride), name, threads in itertools.product(clips, CASCADES, counts):
        compare(name, clip, stride, threads)
    print()
    for clip, stride in clips if 2 in counts else []:
        scaling(clip, stride)
    memory(full_hd)
    photographs()
    on_devices(full_hd)
