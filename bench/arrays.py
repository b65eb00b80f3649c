"""The array language beside NumPy, numexpr, JAX and numba.

Each count of threads gets a process that may use just so many cores, which binds every peer alike.
"""

import itertools
import os
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import inspan
from expressions import EXPRESSIONS, borrowed
from timing import at_least, at_most, median_ms, on_one_core_and_all

LARGE = 16 * 2**20
SMALL = 64 * 2**10


def fused(threads: int) -> None:
    import array_peers as peers  # Slow to import, and they count the cores at once.

    print(f"{'16M float32, ms':20}{'inspan':>9}{'NumPy':>9}{'numexpr':>9}{'JAX':>9}{'numba':>9}")
    ratios = []
    for expression in EXPRESSIONS:
        arrays = expression.arrays(LARGE)
        makers = [peers.with_inspan, peers.with_numpy, peers.with_numexpr, peers.with_jax]
        contenders = [make(expression, arrays) for make in makers]
        contenders.append(peers.with_numba(expression, arrays, threads))
        expected = contenders[1]()
        for contender in contenders:
            np.testing.assert_allclose(contender(), expected, rtol=1e-4, atol=1e-4)
        del expected
        ours, *theirs = median_ms(contenders)
        print(f"{expression.name:20}" + "".join(f"{ms:9.1f}" for ms in [ours, *theirs]), flush=True)
        ratios.append([theirs[0] / ours, theirs[1] / ours, min(theirs[2:]) / ours])
    means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
    print(f"Geometric mean, times NumPy: {at_least(means[0], 5)}")
    print(f"Geometric mean, times numexpr: {at_least(means[1], 5)}")
    print(f"Geometric mean, times the better of JAX and numba: {at_least(means[2], 1.3)}")
    print(f"Worst expression against that: {at_least(min(row[2] for row in ratios), 0.9)}")

    for expression in EXPRESSIONS:
        arrays = expression.arrays(SMALL)
        pair = [peers.with_inspan(expression, arrays), peers.with_numpy(expression, arrays)]
        ours, numpy = median_ms(pair)
        times = f"{1e3 * ours:.0f} us, NumPy {1e3 * numpy:.0f} us"
        print(f"64k, {expression.name}: {times}; times NumPy {at_least(numpy / ours, 2)}")


def overheads() -> None:
    a, b = (inspan.array(np.linspace(0, 1, 16, dtype=np.float32)) for _ in range(2))
    (tiny,) = median_ms([lambda: np.asarray(inspan.sin(a) + 4 - 2 + b)])
    print(f"sin(a)+4-2+b on 16 elements, us: {at_most(1e3 * tiny, 20)}")

    extra = []
    for steps in itertools.product([inspan.add, inspan.multiply, inspan.maximum], repeat=4):
        times = []
        for _ in range(2):
            start = time.perf_counter()
            x = inspan.cos(a)
            for step in steps:
                x = step(x, b) - 1
            np.asarray(x)
            times.append(time.perf_counter() - start)
        extra.append(1e3 * (times[0] - times[1]))
    print(f"A new expression's first call, ms extra: {at_most(statistics.median(extra), 1)}")


def compare(name: str, arrays: list[Any], function: str) -> None:
    ours, numpy = median_ms(
        [
            lambda: np.asarray(getattr(inspan, function)(*map(borrowed, arrays))),
            partial(getattr(np, function), *arrays),
        ],
        pause_seconds=0.15 if function == "matmul" else 0,
    )
    print(
        f"{name}: {ours:.2f} ms, NumPy {numpy:.2f}; time over NumPy's {at_most(ours / numpy, 1.1)}"
    )


def copying() -> None:
    values = np.linspace(0, 1, LARGE, dtype=np.float32)
    target = np.empty_like(values)
    ours, plain, fresh = median_ms(
        [lambda: inspan.asarray(values), lambda: np.copyto(target, values), values.copy]
    )
    print(
        f"Inputs above are borrowed. asarray's copy of {values.nbytes >> 20} MiB: {ours:.1f} ms; "
        f"NumPy's copyto {plain:.1f}, and its copy {fresh:.1f}"
    )


def primitives() -> None:
    random = np.random.default_rng(1)
    for dtype in "float32", "float64", "int32", "int64":
        for shape in (LARGE,), (2**10, 2**10):
            values = (random.standard_normal(shape) * 1e8).astype(dtype)
            compare(f"sort {dtype} {shape}", [values], "sort")
    for dtype in "float32", "float64":
        compare(f"argsort {dtype}", [random.standard_normal(2**22).astype(dtype)], "argsort")
        for size in 256, 1000, 2048:
            matrices = [random.random((size, size)).astype(dtype) for _ in range(2)]
            compare(f"matmul {dtype} {size}", matrices, "matmul")
        compare(f"matmul {dtype} {size} by a vector", [matrices[0], matrices[1][0]], "matmul")


def memory(index: int) -> None:
    """In a process of its own, as a peak never falls."""

    def peak_mib() -> float:
        # getrusage would give the parent's peak.
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    expression = EXPRESSIONS[index]
    before = peak_mib()
    arrays = [np.full(LARGE, high, np.float32) for _, high in expression.inputs.values()]
    values = expression.function(vars(inspan))(*map(borrowed, arrays))
    result = np.asarray(values.mean() if expression.is_mean else values)
    needed = sum(each.nbytes for each in [*arrays, result]) / 2**20
    ratio = (peak_mib() - before) / needed
    print(f"Peak memory over inputs and outputs, {expression.name}: {at_most(ratio, 1.1)}")


def main() -> None:
    on_one_core_and_all(__file__)
    print(flush=True)
    for index in range(len(EXPRESSIONS)):
        subprocess.run([sys.executable, __file__, str(index)], check=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        memory(int(sys.argv[1]))
    else:
        overheads()
        primitives()
        fused(len(os.sched_getaffinity(0)))
        copying()
