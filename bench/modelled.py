"""`auto` beside the fixed choices, with a MODELLED H100 beside 16 cores.

The card is the tests' stand-in driver, which runs no large kernel and only takes the time that its
model gives. This machine's cores stand for 16, so all of the card's times are stretched to match.
"""

import ctypes
import os
import subprocess
import sys
import tempfile

from card import choices
from timing import BUILD, SAMPLES, at_most, held_to_cores

CORES = 16
THREADS = min(len(os.sched_getaffinity(0)), 2)
DRIVER = BUILD / "lib/libcuda_double.so"


def measure(names: list[str]) -> None:
    slowdown = CORES / THREADS
    ctypes.CDLL(str(DRIVER)).model_one_card(ctypes.c_double(slowdown))
    print(f"{'MODELLED, ms':<30}{'auto':>9}{'cpu':>9}{'card':>9}{'both':>9}   auto / best")
    for name, make in choices.workloads(SAMPLES, is_small=False).items():
        if names and not any(word in name for word in names):
            continue
        times = choices.compare(make(), "cuda:0", warm_seconds=6, timed_seconds=12)
        columns = "".join(f"{1e3 * seconds / slowdown:9.2f}" for seconds in times)
        print(f"{name:<30}{columns}   {at_most(times[0] / min(times[1:]), 1.1)}", flush=True)


def main(*names: str) -> None:
    with tempfile.TemporaryDirectory() as folder, held_to_cores(THREADS):
        settings = {
            "INSPAN_CUDA_LIBRARY": str(DRIVER),
            "INSPAN_NVRTC_LIBRARY": str(BUILD / "lib/libnvrtc_double.so"),
            "INSPAN_CUBLAS_LIBRARY": "none",
            "INSPAN_OPENCL_LIBRARY": "absent",
            "INSPAN_CACHE_DIR": folder,
            "INSPAN_TOKEN_DIR": folder,
        }
        subprocess.run([sys.executable, __file__, *names], env=os.environ | settings, check=True)


if __name__ == "__main__":
    measure(sys.argv[1:])
