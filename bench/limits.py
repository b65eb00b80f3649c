"""How near each kernel comes to one core's limits, and how it grows with its job."""

import re
import subprocess
import sys
from functools import partial
from pathlib import Path

from jobs import JOBS
from timing import BUILD, median_ms

ONE_CORE = {"devices": "cpu", "threads": 1}


def limits_for(working_set: float) -> list[float]:
    """Bytes, and lanes, a second."""
    command = [f"{BUILD}/bin/bench_machine", str(int(working_set))]
    return [float(word) for word in subprocess.check_output(command).split()]


def shares() -> None:
    memory, lanes = limits_for(2**28)
    print(
        f"One core: {memory / 1e9:.1f} GB/s from memory, {2 * lanes / 1e9:.0f} GFLOP/s in float32"
    )
    print(f"{'':20} {'ms':>8} {'floor':>8} {'share':>6}  limit")
    for name, make in JOBS.items():
        if (job := make(1)).moved > 0:
            floors = {
                "memory": job.moved / limits_for(job.moved)[0],
                "arithmetic": job.lanes / lanes,
            }
            limit, floor = max(floors.items(), key=lambda pair: pair[1])
            (ms,) = median_ms([partial(job.run, **ONE_CORE)], 5)
            print(f"{name:20} {ms:8.2f} {1e3 * floor:8.2f} {1e3 * floor / ms:6.0%}  {limit}")


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def print_cost(name: str, scale: int) -> None:
    """In a new process, where no buffer waits to be used again."""
    run = partial(JOBS[name](scale).run, **ONE_CORE)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = megabytes("VmRSS")
    (ms,) = median_ms([run], 3)
    print(ms, megabytes("VmHWM") - before)


def growth() -> None:
    print(f"{'':20} {'ms':>8} {'tenfold':>8} {'ratio':>6} {'MB':>8} {'tenfold':>8}")
    for name in JOBS:
        (ms, peak), (more_ms, more_peak) = (
            map(float, subprocess.check_output([sys.executable, __file__, name, scale]).split())
            for scale in ("1", "10")
        )
        times = f"{ms:8.1f} {more_ms:8.1f} {more_ms / ms:6.1f}"
        print(f"{name:20} {times} {peak:8.1f} {more_peak:8.1f}", flush=True)


if __name__ == "__main__":
    print_cost(sys.argv[1], int(sys.argv[2]))
