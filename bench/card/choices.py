"""`auto` beside the fixed choices of device, on whole jobs from the host's memory."""

import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

import inspan
from card.rows import conjugate_gradients, floats, smoothed, synthetic_chain

# Takes the devices' ids.
Workload: TypeAlias = Callable[[str], object]


def _on_arrays(function: Callable[..., inspan.Array], *shapes: tuple[int, ...]) -> Workload:
    """The arrays are new to inspan each time, so no device has them."""
    arrays = [floats(shape, seed) for seed, shape in enumerate(shapes)]

    def run(devices: str) -> object:
        with inspan.using(devices):
            return np.asarray(function(*(inspan.asarray(one, copy=False) for one in arrays)))

    return run


def _stencil_loop(u: inspan.Array) -> inspan.Array:
    for _ in range(100):
        u = smoothed(inspan, u)
        inspan.evaluate(u)
    return u


def _all_pairs(frames: int) -> Workload:
    ensemble = np.stack([synthetic_chain(300, seed) for seed in range(frames)])
    return lambda devices: inspan.rmsd(ensemble, all_pairs=True, devices=devices)


def _video(file: Path, seconds: float) -> Workload:
    return lambda devices: inspan.detect(file, end=seconds, devices=devices)


def workloads(samples: Path, is_small: bool) -> dict[str, Callable[[], Workload]]:
    side = 256 if is_small else 4096
    square, half = (side, side), (side // 2, side // 2)
    solve = partial(conjugate_gradients, inspan, steps=100, look=float)
    return {
        "one map": partial(_on_arrays, lambda x, y: 2 * x + y, square, square),
        "100 stencil steps": partial(_on_arrays, _stencil_loop, square),
        "conjugate gradients": partial(_on_arrays, solve, half),
        "matmul": partial(_on_arrays, lambda a, b: a @ b, square, square),
        "sort": partial(_on_arrays, inspan.sort, (side * side,)),
        "video detection": partial(_video, samples / "vtest.avi", 0.3 if is_small else 4),
        "all-pairs RMSD": partial(_all_pairs, side),
    }


def compare(work: Workload, device: str, warm_seconds: float, timed_seconds: float) -> list[float]:
    """The median seconds under auto, on the CPU, on the device and on both, once all are warm."""
    all_devices = ["auto", "cpu", device, f"cpu,{device}"]
    for devices in all_devices[1:]:
        work(devices)
    end = time.perf_counter() + warm_seconds
    while time.perf_counter() < end:
        work("auto")
    samples: list[list[float]] = [[] for _ in all_devices]
    turns, order = list(zip(all_devices, samples, strict=True)), random.Random(0)
    end = time.perf_counter() + timed_seconds
    while len(samples[0]) < 3 or time.perf_counter() < end:
        # In turns, so that a busy spell hits all alike, and shuffled, as each affects the next.
        for devices, times in order.sample(turns, len(turns)):
            start = time.perf_counter()
            work(devices)
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in samples]
