"""Tokens: their cost, and the simulator beside the published measurements."""

import csv
import json
import subprocess
from pathlib import Path
from typing import Any

from timing import BUILD, at_least, at_most

MEASURED = Path(__file__).resolve().parents[2] / "shared/data/scheduler/frame_latency.csv"


def simulate(workers: int, cpu: str, curve: str, policies: str, *flags: str) -> list[Any]:
    model = ["--workers", str(workers), "--cpu-seconds", cpu, "--gpu-seconds", curve]
    command = [
        str(BUILD / "bin/inspan"),
        "simulate",
        *model,
        "--policy",
        policies,
        *flags,
        "--json",
    ]
    return list(json.loads(subprocess.check_output(command))["rows"])


def compare(framework: str, rows: dict[int, dict[str, str]]) -> None:
    curve = ",".join(str(float(rows[users]["gpu_always"]) / users) for users in (1, 4))
    print(f"\n{framework}, frames a second. Only the last three columns are SIMULATED.")
    print("workers  cpu-only  gpu-always  best tokens     MPS   best count  adaptive  ratio")
    errors, ratios = [], []
    for workers, row in rows.items():
        policies = ",".join([*(f"tokens:{n}" for n in range(25)), "adaptive"])
        *fixed, adaptive = (
            r["throughput"] for r in simulate(workers, row["cpu_only"], curve, policies)
        )
        latencies = {n: float(row[f"tokens_{n}"]) for n in (1, 2, 4)}
        errors += [abs(workers / fixed[n] / latency - 1) for n, latency in latencies.items()]
        ratios.append(adaptive / max(fixed))
        cpu, gpu = (workers / float(row[name]) for name in ("cpu_only", "gpu_always"))
        mps = f"{workers / float(row['nvidia_mps']):.2f}" if row["nvidia_mps"] else "-"
        print(
            f"{workers:>7}{cpu:>10.2f}{gpu:>12.2f}{workers / min(latencies.values()):>13.2f}"
            f"{mps:>8}{max(fixed):>13.2f}{adaptive:>10.2f}{ratios[-1]:>7.3f}"
        )
    print(f"worst error of a token cell, per cent: {at_most(100 * max(errors), 10)}")
    print(f"adaptive, per cent of the best count: {at_least(100 * min(ratios), 97)}")
    flags = ["--nodes", "1000", "--noise", "0.1"]
    for each in simulate(
        24, rows[24]["cpu_only"], curve, "gpu-always,single,tokens:2,adaptive", *flags
    ):
        print(f"SIMULATED, 1,000 nodes of 24 workers, {each['policy']}: {each['throughput']:.0f}")


def main() -> None:
    subprocess.run([BUILD / "bin/bench_tokens"], check=True)
    if not MEASURED.exists():
        print(f"skipped: the published measurements are not at {MEASURED}")
        return
    table = list(csv.DictReader(MEASURED.read_text().splitlines()))
    for framework in "opencl", "cuda":
        compare(framework, {int(r["workers"]): r for r in table if r["framework"] == framework})
