"""What the Java client, Storm and Spark cost beside a direct run on the same cores."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import inspan
from structure_sets import alpha_carbons, fragments_of, unpack_chains
from timing import BUILD, SAMPLES, at_most, median_ms

ROOT = Path(__file__).resolve().parent.parent
PAIRS = 102_400
JOB_SECONDS = 65


def java() -> None:
    jars = BUILD / "java/client"
    threads = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        chains = [alpha_carbons(file) for file in unpack_chains(Path(folder))]
        for atoms in 10, 15, 50:
            fragments = np.concatenate([fragments_of(chain, atoms) for chain in chains])
            sides = np.random.default_rng(1).choice(fragments, (2, PAIRS)).astype("<f4")
            sides.tofile(f"{folder}/floats")
            (native,) = median_ms([partial(inspan.rmsd, *sides, paired=True, devices="cpu")])
            command = ["java", "-cp", f"{jars}/inspan.jar:{jars}/lib/*", f"{ROOT}/bench/Pairs.java"]
            command += [f"{BUILD}/bin/inspan", f"{folder}/floats", str(atoms), str(threads)]
            call, transfer = map(float, subprocess.check_output(command).split())
            print(
                f"Pairs of {atoms} atoms, {sides.nbytes / 1e6:.0f} MB, ms: Java {call:.1f}, "
                f"native {native:.1f}, transfer {transfer:.1f}; over twice the native time and one "
                f"transfer {call / (2 * native + transfer):.2f}; "
                f"over their sum {at_most(call / (native + transfer), 2)}"
            )


def directly(video: Path) -> tuple[float, int]:
    """Seconds, and tracks."""
    start = time.perf_counter()
    tracks = inspan.detect(video).tracks or []
    return time.perf_counter() - start, len(tracks)


def long_video(folder: Path) -> Path:
    """In 1080p, and repeated until the search takes over a minute."""
    clip, video = folder / "clip.mp4", folder / "video.mp4"
    ffmpeg = partial(subprocess.run, check=True)
    start: list[str | Path] = ["ffmpeg", "-v", "error", "-nostdin"]
    encode = "-an -t 5 -s 1920x1080 -preset veryfast -g 48".split()
    ffmpeg([*start, "-i", SAMPLES / "Megamind.avi", *encode, clip])
    repeats = int(JOB_SECONDS / min(directly(clip)[0] for _ in range(3)))
    ffmpeg([*start, "-stream_loop", str(repeats), "-i", clip, "-c", "copy", video])
    return video


def on_storm(video: Path, *flags: str) -> tuple[float, int]:
    """From the first frame's result to the last's."""
    with tempfile.TemporaryDirectory() as out:
        command = [
            sys.executable,
            f"{ROOT}/cluster/local_storm.py",
            str(video),
            "--out",
            out,
            *flags,
        ]
        printed = subprocess.check_output(command, text=True)
        (result,) = Path(out).glob("*.json")
        seconds = float(printed.split("followed after ")[1].split()[0])
        return seconds, len(json.loads(result.read_text())["tracks"])


def on_spark(video: Path) -> tuple[float, int]:
    """After a job of a few frames, which starts the executors' Python."""
    sys.path.append(str(ROOT / "cluster"))
    from inspan.spark import detect
    from local_spark import local_cluster

    with local_cluster() as (spark, _):
        detect(spark, [video] * 4, end=0.1)
        start = time.perf_counter()
        (found,) = detect(spark, video)
        return time.perf_counter() - start, len(found.tracks or [])


def engines() -> None:
    """Each runs between two direct runs, as a shared machine's speed drifts."""
    runs: dict[str, Callable[[Path], tuple[float, int]]] = {
        "Storm, frames by reference": on_storm,
        "Spark": on_spark,
        "Storm, frames in tuples": lambda video: on_storm(video, "--inline"),
    }
    with tempfile.TemporaryDirectory() as folder:
        video = long_video(Path(folder))
        before, tracks = directly(video)
        for name, run in runs.items():
            (seconds, count), (after, _) = run(video), directly(video)
            if count != tracks:
                raise SystemExit(f"{name} gave {count} tracks, and a direct run {tracks}")
            overhead = at_most(100 * (2 * seconds / (before + after) - 1), 20)
            print(f"{name}: {seconds:.1f} s; directly {before:.1f} and {after:.1f}")
            print(f"  overhead in per cent: {overhead}", flush=True)
            before = after
