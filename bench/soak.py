"""Ten minutes of eight clients while workers are killed; INSPAN_SOAK_SECONDS changes that."""

import contextlib
import json
import multiprocessing
import os
import random
import signal
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from servers import Served, inspan_server
from soak_clients import CLIENTS, LARGEST_BODY, MIB, Tally
from timing import at_most

BUDGET_MIB = 2048
SECONDS_BETWEEN_KILLS = 2
SECONDS_BETWEEN_SAMPLES = 0.02


def workers_of(server: int) -> list[int]:
    lists = Path(f"/proc/{server}/task").glob("*/children")
    return [int(word) for file in lists for word in file.read_text().split()]


def memory_of(server: int) -> int:
    """Each process's own bytes, the blocks that they share, and the most that one maps of files."""
    own = mapped = 0
    for process in server, *workers_of(server):
        with contextlib.suppress(OSError, IndexError):
            status = Path(f"/proc/{process}/status").read_text()
            own += 1024 * int(status.split("RssAnon:")[1].split()[0])
            mapped = max(mapped, 1024 * int(status.split("RssFile:")[1].split()[0]))
    for descriptor in Path(f"/proc/{server}/fd").iterdir():
        with contextlib.suppress(OSError):
            if descriptor.readlink().name.startswith("memfd:"):
                own += 512 * descriptor.stat().st_blocks
    return own + mapped


def seconds_of(server: Served, key: str) -> float:
    """Of a core, as the server reads them from its workers' clocks."""
    with contextlib.closing(server.connect()) as connection:
        connection.request("GET", "/v1/status", headers={"Authorization": f"Bearer {key}"})
        return float(json.load(connection.getresponse())["client_seconds"])


def act(client: Callable[[Tally], None], tally: Tally) -> Tally:
    client(tally)
    return tally


def watch(server: Served, end: float) -> tuple[int, int]:
    """Gives the most memory that it saw, and how many workers it killed."""
    chance = random.Random(0)
    peak = kills = 0
    next_kill = time.monotonic()
    while time.monotonic() < end:
        time.sleep(SECONDS_BETWEEN_SAMPLES)
        peak = max(peak, memory_of(server.process))
        if time.monotonic() < next_kill:
            continue
        next_kill += chance.expovariate(1 / SECONDS_BETWEEN_KILLS)
        with contextlib.suppress(ProcessLookupError, IndexError):
            os.kill(chance.choice(workers_of(server.process)), signal.SIGKILL)
            kills += 1
    return peak, kills


def main() -> None:
    seconds = float(os.environ.get("INSPAN_SOAK_SECONDS", 600))
    flags = ["--memory-budget", str(BUDGET_MIB), "--max-body", str(LARGEST_BODY // MIB)]
    with (
        inspan_server(*flags, "--expiry-seconds", "120", clients=len(CLIENTS)) as server,
        multiprocessing.get_context("spawn").Pool(len(CLIENTS)) as pool,
    ):
        end = time.monotonic() + seconds
        parts = [
            (one, Tally(server, key, end)) for one, key in zip(CLIENTS, server.keys, strict=True)
        ]
        acting = pool.starmap_async(act, parts, chunksize=1)
        peak, kills = watch(server, end)
        used = [seconds_of(server, key) for key in server.keys]
        tallies = acting.get(timeout=600)
    cores = len(os.sched_getaffinity(0))
    print(
        f"{seconds:.0f} s, {kills} workers killed; "
        f"their work took {sum(used) / seconds / cores:.0%} of {cores} cores"
    )
    print(f"{'client':<18}{'jobs':>7}{'calls':>7}{'of the time':>13}")
    for client, tally, own in zip(CLIENTS, tallies, used, strict=True):
        print(f"{client.__name__:<18}{tally.jobs:7}{tally.calls:7}{own / sum(used):13.1%}")
    print(f"lost or wrong: {at_most(sum(tally.bad for tally in tallies), 0)}")
    for name, times in tallies[0].seconds.items():
        median, high = np.percentile(times, [50, 99])
        print(
            f"the quiet client's {name}, s: median {median:.3f}, most {max(times):.3f}, "
            f"99th percentile {at_most(float(high), 1)}"
        )
    print(f"the peak of all memory, MiB: {at_most(peak / MIB, BUDGET_MIB)}")
