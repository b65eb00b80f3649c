"""Faces and plates on public photographs, and blurred films beside deface."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

import inspan
from detect import full_hd_clip
from timing import BUILD, SAMPLES, at_least, at_most

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from support import photographs

FOLDER = SAMPLES.parent / "photographs"
DEFACE = SAMPLES.parent / "deface/bin/deface"
CHANGES: dict[str, dict[str, float]] = {
    "plain": {},
    "turned by 30": {"degrees": 30},
    "turned by 90": {"degrees": 90},
    "a quarter as bright": {"light": 0.25},
    "half the size": {"scale": 0.5},
    "four times the size": {"scale": 4},
}


def score_plates(reader: Literal["network", "tesseract"]) -> None:
    files, texts = zip(*photographs.labelled_plates(FOLDER / "plates"), strict=True)
    results = [inspan.plates(file, reader=reader, threads=1, devices="cpu") for file in files]
    found = [result.plates for result in results]
    right, others, sure = photographs.plate_scores(zip(texts, found, strict=True))
    first, *ms = (1e3 * result.run.seconds for result in results)
    print(f"\n{len(files)} plates by {reader}, per cent right: {at_least(100 * right, 85)}")
    print(f"  other readings for each: {at_most(others, 0.15)}")
    print(f"  per cent right at a confidence of 0.9: {at_least(100 * sure, 97)}")
    print(f"  mean ms: {at_most(float(np.mean(ms)), 100)}")
    print(f"  90th percentile {np.percentile(ms, 90):.0f}, most {max(ms):.0f}, first {first:.0f}")


def seconds_for(*command: str | Path) -> float:
    start = time.perf_counter()
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    subprocess.run(command, check=True, capture_output=True, env=environment)
    return time.perf_counter() - start


def deface(*arguments: str | Path) -> float:
    return seconds_for(DEFACE, *arguments, "--backend", "onnxrt", "--ep", "CPUExecutionProvider")


def middle_of_masked_film(file: Path) -> Any:
    """Of the image held for a second. The codec leaves black a few levels high."""
    film = file.with_suffix(".mp4")
    inspan.detect(np.stack([inspan.read_image(file)] * 25), blurred=film, mask="solid", quality=100)
    capture = cv2.VideoCapture(str(film))
    return [capture.read()[1] for _ in range(13)][-1] // 4


def score_faces(scratch: Path) -> None:
    """No pixel of an input is black, so a black one is a mask's."""
    labelled = list(photographs.labelled_faces(FOLDER / "faces"))
    print(f"\nOf {sum(len(faces) for _, faces in labelled)} faces, those hidden:")
    print(f"{'':20}" + "".join(f"{way:>11}" for way in ("photograph", "film", "cascade", "deface")))
    for name, change in CHANGES.items():
        images, faces = zip(*(photographs.changed(*one, **change) for one in labelled), strict=True)
        files = [scratch / f"{at}.png" for at in range(len(images))]
        for file, image in zip(files, images, strict=True):
            inspan.write_image(file, image.clip(8))
        deface(*files, "--replacewith", "solid")
        ways = [
            [inspan.detect(file, blurred=True, mask="solid").blurred for file in files],
            [middle_of_masked_film(file) for file in files],
            [inspan.detect(f, blurred=True, mask="solid", cascade="face").blurred for f in files],
            [cv2.imread(str(file.with_stem(f"{file.stem}_anonymized"))) for file in files],
        ]
        counts = (sum(map(photographs.hidden, masked, faces)) for masked in ways)
        print(f"{name:20}" + "".join(f"{count:11}" for count in counts), flush=True)


def time_films(scratch: Path) -> None:
    """On every core, as deface sets its threads' cores itself."""
    print()
    film = scratch / "film.mp4"
    for source, frames in (SAMPLES / "Megamind.avi", 270), (full_hd_clip(), 50):
        seconds_for("ffmpeg", "-y", "-i", source, "-frames:v", str(frames), "-shortest", film)
        flags: list[str | Path] = ["--blurred", scratch / "ours.mp4", "--devices", "cpu"]
        own = seconds_for(BUILD / "bin/inspan", "detect", film, *flags)
        peer = deface(film, "--keep-audio", "-o", scratch / "theirs.mp4")
        print(f"{source.name}, {frames} frames: {own:.1f} s, deface {peer:.1f} s")
        print(f"  times as fast: {at_least(peer / own, 3)}", flush=True)


def main() -> None:
    if not FOLDER.is_dir():
        print(f"Skipped: there is no {FOLDER}; docs/speed.md says what goes there")
        return
    score_plates("network")
    score_plates("tesseract")
    with tempfile.TemporaryDirectory() as scratch:
        score_faces(Path(scratch))
        time_films(Path(scratch))
