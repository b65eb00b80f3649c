"""./run bench [NAME...] runs the named benchmarks, or all."""

import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial

import arrays
import clusters
import detect
import evalues
import everyday
import hough
import inspan
import limits
import modelled
import photographs
import proteins
import retrieval
import service
import sharing
import soak
import storm_parts
import trajectories
import trend
import vision
import wheels
from timing import BUILD, at_most, median_ms


def startup() -> None:
    command = [BUILD / "bin/inspan", "--version"]
    (ms,) = median_ms([partial(subprocess.run, command, check=True, capture_output=True)])
    print(f"inspan --version, ms: {at_most(ms, 30)}")


def placement() -> None:
    subprocess.run([BUILD / "bin/bench_placement"], check=True)


BENCHMARKS: dict[str, Callable[[], object]] = {
    "hough": hough.main,
    "arrays": arrays.main,
    "everyday": everyday.main,
    "detect": detect.main,
    "vision": vision.main,
    "photographs": photographs.main,
    "trend": trend.main,
    "rmsd": proteins.rmsd,
    "trajectories": trajectories.main,
    "search": proteins.search,
    "all-against-all": proteins.all_against_all,
    "retrieval": retrieval.main,
    "evalues": evalues.main,
    "limits": limits.shares,
    "growth": limits.growth,
    "placement": placement,
    "launches": partial(subprocess.run, [BUILD / "bin/bench_launches"], check=True),
    "modelled": modelled.main,
    "sharing": sharing.main,
    "service": service.main,
    "java": clusters.java,
    "clusters": clusters.engines,
    "storm-parts": storm_parts.main,
    "soak": soak.main,
    "startup": startup,
    "wheels": wheels.main,
}


def completes(name: str) -> bool:
    """A part that fails does not cost the rest of a long run."""
    print(f"\n== {name} ==", flush=True)
    start = time.monotonic()
    try:
        BENCHMARKS[name]()
    except (Exception, SystemExit):
        traceback.print_exc()
        return False
    print(f"({time.monotonic() - start:.0f} s)", flush=True)
    return True


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        raise SystemExit(f"no benchmark {', '.join(unknown)}; there are: {', '.join(BENCHMARKS)}")
    for device in inspan.devices():
        print(f"{device.id} ({device.kind}): {device.name}; {device.driver}")
    if failed := [name for name in names or BENCHMARKS if not completes(name)]:
        raise SystemExit(f"These benchmarks failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
