"""What every step is told, and how it times and prints."""

import json
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Setting:
    device: str
    is_small: bool
    bundle: Path
    scratch: Path  # Where a step leaves figures for later ones.
    rows: list[str]  # Words of the names of the rows to run; none for all.

    def wants(self, row: str) -> bool:
        return not self.rows or any(word in row for word in self.rows)

    def leave(self, name: str, value: float) -> None:
        with (self.scratch / "figures").open("a") as file:
            print(json.dumps([name, value]), file=file)

    def figures(self) -> dict[str, float]:
        file = self.scratch / "figures"
        return dict(map(json.loads, file.read_text().splitlines())) if file.exists() else {}


def median_of(measure: Callable[[], float], seconds: float = 0.25) -> float:
    """After a first run that is not counted. Slow work is measured once."""
    measure()
    end = time.perf_counter() + seconds
    values = [measure()]
    while time.perf_counter() < end:
        values.append(measure())
    return statistics.median(values)


def wall_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median_of(once)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def milliseconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{1e3 * seconds:.4g}"
