"""Everyday calls in inspan.numpy beside NumPy. `python everyday.py WORD...` runs only those named.

Each starts from its own library's arrays and ends with a NumPy array.
"""

import math
import os
import re
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import inspan.numpy
from timing import at_least, at_most, on_one_core_and_all

SMALL = 5_000
LARGE = (100_000, 2_000_000)
CALLS = """
x + y | x * 2.0 + y | f * g - f | x / p | i + j | i // 7 | b + b | x > y | x.astype(xp.float32)
abs(x) | xp.sqrt(p) | xp.exp(x) | xp.exp(f) | xp.log(p) | xp.sin(x) | xp.tanh(x) | p ** 2.5
xp.where(x > 0, x, y) | xp.clip(x, -1, 1) | z * z | abs(z) | h.astype(xp.float32)
x.sum() | f.mean() | x.std() | x.max() | x.argmax() | (x > 0).sum() | x.cumsum() | xp.nanmean(x)
A.sum(0) | A.sum(1) | T.mean(0) | frames.max(0) | (T - T.mean(0)) / T.std(0)
xp.sort(x) | xp.argsort(f) | xp.median(x) | xp.percentile(x, [5, 95]) | xp.unique(k)
xp.bincount(k) | xp.histogram(x, 50)[0] | xp.searchsorted(knots, x) | xp.interp(x, knots, knots)
x[x > 0] | x[places] | A[rows] | A.T.copy() | xp.concatenate([x, y]) | xp.pad(A, 2)
xp.roll(A, 1, 0) | xp.diff(x) | xp.outer(v, v) | xp.convolve(x, taps, "same")
x @ y | A @ v | A @ A | T @ w | T.T @ t | Q @ Q | xp.einsum("ij,ij->i", T, T)
xp.cov(T, rowvar=False) | xp.linalg.norm(x) | xp.linalg.solve(A, v)
xp.fft.rfft(x) | xp.fft.fft(z) | xp.fft.fft(prime) | xp.fft.fft(A, axis=0)
random.random(len(x)) | random.standard_normal(len(x)) | relax(A) | relax(A, True)
"""


def relax(start: Any, reads: bool = False) -> Any:
    """Ten steps of a stencil on an interior, perhaps with a look at one element after each."""
    u = start.copy()
    for _ in range(10):
        u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
        if reads:
            float(u[5, 5])
    return u


def fit_logistic(xp: Any, X: Any, y: Any) -> Any:
    w = xp.zeros(X.shape[1])
    for _ in range(20):
        p = 1 / (1 + xp.exp(-(X @ w)))
        w = w - 0.1 * (X.T @ (p - y)) / len(y)
    return w


def inputs(size: int) -> dict[str, Any]:
    """Each has about so many elements."""
    random, side = np.random.default_rng(size), math.isqrt(size)
    x, y, f, g = (random.standard_normal(size, dtype) for dtype in "ddff")  # type: ignore[call-overload]
    prime = next(
        n for n in range(size, 2 * size) if all(n % k for k in range(2, side + 99) if k < n)
    )
    return {
        **{"x": x, "y": y, "f": f, "g": g, "p": abs(x) + 0.1, "z": x + 1j * y, "h": x.astype("e")},
        **{name: random.integers(1, 10**6, size) for name in "ij"},
        "k": random.integers(0, 1000, size),
        "b": random.integers(0, 100, size, "int16"),
        "places": random.integers(0, size, size),
        "rows": random.integers(0, side, side),
        "A": random.standard_normal((side, side)),
        "v": random.standard_normal(side),
        "T": random.standard_normal((size // 20, 20)),
        "t": random.standard_normal(size // 20),
        "w": random.standard_normal(20),
        "Q": random.standard_normal((size // 16, 4, 4)),
        "frames": random.integers(0, 4096, (20, size // 1000, 50), "uint16"),
        "knots": np.sort(random.standard_normal(200)),
        "taps": np.hanning(9),
        "prime": random.standard_normal(prime) + 0j,
    }


def both(call: str, arrays: dict[str, Any], lying: dict[str, Any]) -> list[Callable[[], Any]]:
    """inspan's and NumPy's."""
    shared = {"relax": relax, "fit_logistic": fit_logistic, "asarray": np.asarray}
    return [
        eval(
            f"lambda: asarray({call})",
            {"xp": xp, "random": xp.random.default_rng(1), **shared, **own},
        )
        for xp, own in [(inspan.numpy, lying), (np, arrays)]
    ]


def microseconds(contenders: list[Callable[[], Any]], pause_seconds: float) -> list[float]:
    """Medians of batches of 5 ms or one call. They take turns, so a busy spell hits all alike."""
    timers = [timeit.Timer(contender) for contender in contenders]
    time.sleep(pause_seconds)
    counts = [math.ceil(5e-3 / min(timer.repeat(3, 1))) for timer in timers]
    samples: list[list[float]] = [[] for _ in contenders]
    for _ in range(5):
        for timer, count, times in zip(timers, counts, samples, strict=True):
            if pause_seconds > 0:
                time.sleep(pause_seconds)
                timer.timeit(8 * count)  # The caches and the clock have cooled.
            times += [
                1e6 * seconds / count for seconds in timer.repeat(2 if count > 1 else 1, count)
            ]
    return [statistics.median(times) for times in samples]


def compare(call: str, arrays: dict[str, Any], lying: dict[str, Any]) -> list[float]:
    ours, theirs = contenders = both(call, arrays, lying)
    if "random" not in call and "argsort" not in call:  # NumPy's is not stable.
        expected = theirs()
        slack = 1e-5 * float(abs(expected * 1.0).max())
        np.testing.assert_allclose(ours(), expected, 1e-5, slack, strict=True)
    # OpenBLAS's threads spin for a tenth of a second after a call, on the cores that inspan needs.
    spins = len(os.sched_getaffinity(0)) > 1 and re.search("@|linalg|cov|logistic", call)
    return microseconds(contenders, 0.15 if spins else 0)


def lying_in_inspan(arrays: dict[str, Any]) -> dict[str, Any]:
    return {name: inspan.numpy.asarray(one) for name, one in arrays.items()}


def measure(words: list[str]) -> None:
    calls = [call.strip() for call in CALLS.replace("\n", "|").split("|") if call.strip()]
    calls = [call for call in calls if not words or any(word in call for word in words)]
    sizes = {size: (arrays := inputs(size), lying_in_inspan(arrays)) for size in (SMALL, *LARGE)}
    print(f"{'us, and times NumPy':36}" + "".join(f"{size:>18,}" for size in sizes))
    ratios: dict[int, dict[str, float]] = {size: {} for size in sizes}
    for call in calls:
        print(f"{call:36}", end="")
        for size, (arrays, lying) in sizes.items():
            ours, theirs = compare(call, arrays, lying)
            ratios[size][call] = theirs / ours
            print(f"{ours:11.1f}{theirs / ours:7.2f}", end="", flush=True)
        print()
    for size, found in ratios.items():
        floor = 0.8 if size == SMALL else 0.95
        short = [f"{call} {ratio:.2f}" for call, ratio in found.items() if ratio < floor]
        mean = statistics.geometric_mean(found.values())
        print(f"{size:,}: worst of {len(found)} {at_least(min(found.values()), floor)}; ", end="")
        print(f"geometric mean {f'{mean:.2f}' if size == SMALL else at_least(mean, 2)}")
        if short:
            print(f"  Below {floor}: {'; '.join(short)}")

    random = np.random.default_rng(0)
    arrays = {
        "s": random.random(16),
        "m": random.random((3, 3)),
        "X": random.standard_normal((100_000, 20)),
    }
    arrays["y"] = (arrays["X"] @ random.standard_normal(20) > 0).astype(float)
    lying = lying_in_inspan(arrays)
    for call in "s + s", "m @ m", "float(s[3])":
        ours, theirs = compare(call, arrays, lying)
        shown = at_most(ours, 2) if call == "s + s" else f"{ours:.2f}"
        print(f"{call}, us: {shown}; NumPy {theirs:.2f}")
    ours, theirs = compare("fit_logistic(xp, X, y)", arrays, lying)
    print(f"Logistic regression on 100,000 x 20, times NumPy: {at_least(theirs / ours, 1.3)}")


def main() -> None:
    on_one_core_and_all(__file__)


if __name__ == "__main__":
    with inspan.using("cpu", threads=len(os.sched_getaffinity(0))):
        measure(sys.argv[1:])
