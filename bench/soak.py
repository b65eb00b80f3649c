"""Ten minutes of jobs and calls while workers are killed; INSPAN_SOAK_SECONDS changes that."""

import contextlib
import os
import random
import signal
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import inspan
from servers import inspan_server
from timing import SAMPLES, at_most

VALUES = np.random.default_rng(1).random(500_000)
ENSEMBLE = SAMPLES.parent / "structures/2sdf.pdb.gz"
CLIP = {"cascade": "face_lbp", "min_size": 80, "end": 1}
# Each operation with its arguments, and the part of its result that is compared.
WORK: list[tuple[str, object, dict[str, Any], Callable[[Any], object]]] = [
    ("hough", SAMPLES / "sudoku.png", {}, lambda result: result.lines.tobytes()),
    ("eval", "sort(a)", {"a": VALUES}, lambda result: result.value.tobytes()),
    ("rmsd", ENSEMBLE, {"devices": "cpu"}, lambda result: result.rmsd.tobytes()),
    (
        "detect",
        SAMPLES / "Megamind.avi",
        CLIP,
        lambda result: [one.boxes.tolist() for one in result.frames],
    ),
]


def workers_of(server: int) -> list[int]:
    lists = Path(f"/proc/{server}/task").glob("*/children")
    return [int(word) for file in lists for word in file.read_text().split()]


def megabytes(process: int) -> float:
    """Its share of all that it maps; 0 if it has gone."""
    with contextlib.suppress(OSError, IndexError):
        return (
            int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
            * 1024
            / 1e6
        )
    return 0


def work_until(end: float, url: str, seed: int, expected: list[object]) -> tuple[int, int, int]:
    """Gives how many jobs and calls it made, and how many were lost or wrong."""
    chance, client = random.Random(seed), inspan.connect(url)
    jobs = calls = bad = 0
    while time.monotonic() < end:
        at = chance.randrange(len(WORK))
        name, first, keywords, part = WORK[at]
        try:
            if chance.random() < 0.7:
                jobs += 1
                result = client.submit(getattr(inspan, name), first, **keywords).result()
            else:
                calls += 1
                result = getattr(client, name)(first, **keywords)
            bad += part(result) != expected[at]
        except inspan.Error as error:
            print(f"{name}: {error}")
            bad += 1
    return jobs, calls, bad


def main() -> None:
    seconds = float(os.environ.get("INSPAN_SOAK_SECONDS", 600))
    expected = [
        part(getattr(inspan, name)(first, **keywords)) for name, first, keywords, part in WORK
    ]
    chance = random.Random(0)
    samples = []
    kills = 0
    with inspan_server("--expiry-seconds", "10") as server, ThreadPoolExecutor(6) as pool:
        end = time.monotonic() + seconds
        clients = [pool.submit(work_until, end, server.url, seed, expected) for seed in range(6)]
        while time.monotonic() < end:
            time.sleep(chance.expovariate(2))
            workers = workers_of(server.process)
            descriptors = len(list(Path(f"/proc/{server.process}/fd").iterdir()))
            samples.append((megabytes(server.process), sum(map(megabytes, workers)), descriptors))
            with contextlib.suppress(ProcessLookupError, IndexError):
                os.kill(chance.choice(workers), signal.SIGKILL)
                kills += 1
        jobs, calls, bad = map(sum, zip(*(each.result() for each in clients), strict=True))
    print(f"{seconds:.0f} s: {jobs} jobs, {calls} calls, {kills} workers killed")
    print(f"lost or wrong: {at_most(bad, 0)}")
    fifths = [samples[at * len(samples) // 5 : (at + 1) * len(samples) // 5] for at in range(5)]
    medians = [
        [statistics.median(row[column] for row in rows) for rows in fifths] for column in range(3)
    ]
    for label, row in zip(["server, MB", "workers, MB", "descriptors"], medians, strict=True):
        print(f"{label + ', by fifths:':<26}" + "".join(f"{value:8.1f}" for value in row))
    growth = medians[0][4] / medians[0][1]
    print(f"the server's memory, last fifth over second: {at_most(growth, 1.1)}")
