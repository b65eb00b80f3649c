"""./run bench [NAME...] runs the named benchmarks, or all."""

import subprocess
import sys
from functools import partial

import arrays
import clusters
import detect
import hough
import inspan
import limits
import proteins
import retrieval
import service
import sharing
import soak
import storm_parts
import trend
import vision
from timing import BUILD, at_most, median_ms


def startup() -> None:
    command = [BUILD / "bin/inspan", "--version"]
    (time,) = median_ms([partial(subprocess.run, command, check=True, capture_output=True)])
    print(f"inspan --version, ms: {at_most(time, 30)}")


def placement() -> None:
    subprocess.run([BUILD / "bin/bench_placement"], check=True)


BENCHMARKS = {
    "hough": hough.main,
    "arrays": arrays.main,
    "detect": detect.main,
    "vision": vision.main,
    "trend": trend.main,
    "rmsd": proteins.rmsd,
    "search": proteins.search,
    "retrieval": retrieval.main,
    "limits": limits.shares,
    "growth": limits.growth,
    "placement": placement,
    "sharing": sharing.main,
    "service": service.main,
    "java": clusters.java,
    "clusters": clusters.engines,
    "storm-parts": storm_parts.main,
    "soak": soak.main,
    "startup": startup,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        raise SystemExit(f"no benchmark {', '.join(unknown)}; there are: {', '.join(BENCHMARKS)}")
    for device in inspan.devices():
        print(f"{device.id} ({device.kind}): {device.name}; {device.driver}")
    for name in names or BENCHMARKS:
        print(f"\n== {name} ==", flush=True)
        BENCHMARKS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
