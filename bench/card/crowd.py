"""1 to 16 processes of one thread each, which all want the card, under each policy."""

import multiprocessing
import time

import inspan
from card.rows import floats
from card.setting import Setting, print_heading, print_row

POLICIES = "cpu-only gpu-always single tokens:4 utilization priority adaptive".split()


def _work(setting: Setting, policy: str, start: float, end: float) -> tuple[float, float]:
    """Gives the jobs a second, and the card's share of them."""
    values = floats((2**14 if setting.is_small else 2**21,), 0)
    is_automatic = any(d.automatic for d in inspan.devices() if d.id == setting.device)
    devices = "auto" if is_automatic else setting.device
    time.sleep(max(start - time.monotonic(), 0))
    begun = time.monotonic()
    shares: list[float] = []
    while not shares or time.monotonic() < end:
        expression = "sum(sin(a) * exp(a) + tanh(a) ** a)"
        run = inspan.eval(expression, a=values, devices=devices, policy=policy, threads=1).run
        shares.append(1 - dict(run.devices).get("cpu", 0))
    return len(shares) / (time.monotonic() - begun), sum(shares) / len(shares)


def run(setting: Setting) -> None:
    counts = [1, 2, 4] if setting.is_small else [1, 2, 4, 8, 16]
    seconds = 0.2 if setting.is_small else 0.8
    print("Jobs a second in all, and the card's share of them.\n")
    print_heading("processes", *POLICIES)
    with multiprocessing.get_context("spawn").Pool(counts[-1]) as pool:

        def together(count: int, policy: str, length: float) -> str:
            start = time.monotonic() + 0.1
            jobs = [(setting, policy, start, start + length)] * count
            results = pool.starmap(_work, jobs, chunksize=1)
            total = sum(rate for rate, _ in results)
            return f"{total:.0f} ({sum(rate * share for rate, share in results) / total:.0%})"

        together(1, "gpu-always", 0)  # One compiles for all.
        together(counts[-1], "gpu-always", 6 * seconds)
        for count in counts:
            print_row(count, *[together(count, policy, seconds) for policy in POLICIES])
