"""The card's figures, under the names of CardModel in tests/device/cuda_double/control.h."""

from collections.abc import Callable

import numpy as np

import inspan
from card.rows import floats
from card.setting import Setting, median_of, print_heading, print_row, wall_seconds
from card.table import kernel_seconds

CHAIN = 100  # Multiply-adds, each of which needs the last.


def _chain(x: inspan.Array) -> inspan.Array:
    total = x
    for _ in range(CHAIN):
        total = inspan.fma(total, x, x)
    return total


def run(setting: Setting) -> None:
    device = setting.device
    host = floats((2**18 if setting.is_small else 2**26,), 0)

    def profiled(make: Callable[[], inspan.Array]) -> inspan.Run:
        with inspan.using(device, profile=True):
            return inspan.evaluate(make()).run

    def on_card(make: Callable[[], inspan.Array]) -> float:
        return median_of(lambda: kernel_seconds(profiled(make), device))

    def link_seconds() -> float:
        profile = profiled(lambda: inspan.asarray(host, copy=False) + 1).profile
        assert profile is not None
        return sum(one.transfer_seconds for one in profile.by_device())

    with inspan.using(device):
        large, small = inspan.asarray(host) * 0.5, inspan.asarray(host[:32]) * 0.5
        inspan.evaluate(large, small)

        def queue_many() -> None:
            for _ in range(200):
                inspan.evaluate(small + 1)
            np.asarray(small + 1)

        latency = on_card(lambda: small + 1)
        chain_seconds = on_card(lambda: _chain(large))
        figures = {
            "latency_seconds": latency,
            "memory_bytes_per_second": 2 * host.nbytes / on_card(lambda: large + 1),
            "link_bytes_per_second": host.nbytes / median_of(link_seconds),
            "instructions_per_second": CHAIN * host.size / chain_seconds,
            "thread_instructions_per_second": CHAIN
            / max(on_card(lambda: _chain(small)) - latency, 1e-9),
            "seconds for a queued launch, from Python": wall_seconds(queue_many) / 200,
            "seconds for a launch and its result": wall_seconds(lambda: np.asarray(small + 1)),
        }
    print_heading("figure", "measured")
    print_row("multiprocessors", next(d.compute_units for d in inspan.devices() if d.id == device))
    for name, value in figures.items():
        print_row(name, f"{value:.3g}")
    setting.leave("our bytes a second", figures["memory_bytes_per_second"])
    setting.leave("our operations a second", 2 * figures["instructions_per_second"])
