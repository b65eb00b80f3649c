"""How every benchmark measures and reports."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

BUILD = Path(os.environ["INSPAN_BUILD_DIR"])
SAMPLES = Path(__file__).resolve().parent.parent / "build/samples"


def median_ms(
    contenders: Sequence[Callable[[], object]], rounds: int = 7, pause_seconds: float = 0
) -> list[float]:
    """Each contender's median time once warm. They take turns, so a busy spell hits all alike.

    A pause before each turn lets threads that spin after their work, as OpenBLAS's do, go to sleep.
    """
    turn_seconds = 0.04
    samples: list[list[float]] = [[] for _ in contenders]
    for contender in contenders:
        contender()
    for _ in range(rounds):
        for contender, times in zip(contenders, samples, strict=True):
            time.sleep(pause_seconds)
            turn_end = time.perf_counter() + turn_seconds
            while (start := time.perf_counter()) < turn_end:
                contender()
                times.append(time.perf_counter() - start)
    return [1e3 * statistics.median(times) for times in samples]


@contextmanager
def held_to_cores(count: int, first: int = 0) -> Iterator[None]:
    """For this thread, and those that it starts."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[first : first + count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def on_one_core_and_all(script: str) -> None:
    """Runs it in new processes, as peers size their pools of threads when they load."""
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        print(f"\nThreads: {threads}", flush=True)
        with held_to_cores(threads):
            subprocess.run([sys.executable, script], check=True)


def peak_megabytes(*arguments: str | Path) -> float:
    """Of the program, from the kernel's own mark: getrusage's includes the parent's memory."""
    command = [BUILD / "bin/inspan", *arguments]
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                peak = int(line.split()[1]) if line.startswith("VmHWM") else peak
            time.sleep(0.005)
    if process.returncode != 0:
        raise SystemExit(f"inspan ended with status {process.returncode}")
    return peak * 1024 / 1e6


def at_least(value: float, target: float) -> str:
    return f"{value:.2f} (target at least {target:g}: {'met' if value >= target else 'MISSED'})"


def at_most(value: float, target: float) -> str:
    return f"{value:.2f} (target at most {target:g}: {'met' if value <= target else 'MISSED'})"
