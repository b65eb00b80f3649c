"""Usage: python -m card.steps STEP. Runs one step in this process, and prints its Markdown."""

import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from card import peers
from card.setting import Setting, milliseconds, print_heading, print_row

SKIPPED = 77


def _shown(*command: str | Path, **variables: str) -> None:
    print("```text", flush=True)
    done = subprocess.run(command, env=os.environ | variables, stderr=subprocess.STDOUT)
    print("```", flush=True)
    if done.returncode != 0:
        raise SystemExit(1)


def _selftest(setting: Setting) -> None:
    size = ["--quick"] if setting.is_small else []
    _shown(setting.bundle / "inspan", "selftest", "--devices", setting.device, *size)


def _array_tests(setting: Setting) -> str | None:
    if importlib.util.find_spec("pytest") is None:
        return "pytest is not installed"
    flags = ["-q", "--tb=short", "-W", "error", "-p", "no:cacheprovider", "-k", "pocl or split"]
    if importlib.util.find_spec("xdist") is not None:
        flags += ["--numprocesses", str(min(len(os.sched_getaffinity(0)), 12))]
    tests = setting.bundle / "tests"
    os.chdir(tests)
    _shown(sys.executable, "-m", "pytest", *flags, "array", INSPAN_TEST_DEVICE=setting.device)
    return None


def _sanitizer(tool: str, setting: Setting) -> str | None:
    if not setting.device.startswith("cuda:"):
        return "the device is not CUDA's"
    program = shutil.which("compute-sanitizer") or shutil.which(
        "/usr/local/cuda/bin/compute-sanitizer"
    )
    if program is None:
        return "compute-sanitizer is not installed"
    flags = ["--tool", tool, "--target-processes", "all", "--error-exitcode", "1"]
    checked = ["selftest", "--quick", "--devices", setting.device]
    _shown(program, *flags, setting.bundle / "inspan", *checked)
    return None


def _choices(setting: Setting) -> None:
    import inspan
    from card import choices

    print_heading("ms, from the host", "auto", "cpu", "card", "both", "auto / best")
    seconds = 0.1 if setting.is_small else 1.5
    for name, make in choices.workloads(setting.bundle / "samples", setting.is_small).items():
        try:
            times = choices.compare(make(), setting.device, seconds, seconds)
        except inspan.Error as error:
            if "FFmpeg" not in str(error):
                raise
            print_row(name, f"skipped: {error}")
            continue
        print_row(name, *map(milliseconds, times), f"{times[0] / min(times[1:]):.2f}")


def _interchange(setting: Setting) -> str | None:
    if not setting.device.startswith("cuda:"):
        return "the device is not CUDA's"
    names = [name for name in ("cupy", "torch") if importlib.util.find_spec(name) is not None]
    if not names:
        return "neither cupy nor torch is installed"
    importlib.import_module("card.interchange").run(names, setting)
    return None


def _of_module(name: str, setting: Setting) -> None:
    """Imported only now, so that the peers' processes do not load inspan."""
    importlib.import_module(f"card.{name}").run(setting)


# Each gives the reason if it is skipped. The seconds that they may take sum to under ten minutes.
STEPS: dict[str, tuple[Callable[[Setting], str | None], int]] = {
    "selftest": (_selftest, 50),
    "array-tests": (_array_tests, 80),
    "calibration": (partial(_of_module, "calibration"), 15),
    "interchange": (_interchange, 25),
    "cupy": (partial(peers.run, "cupy"), 60),
    "torch": (partial(peers.run, "torch"), 50),
    "table": (partial(_of_module, "table"), 130),
    "auto": (_choices, 55),
    "sharing": (partial(_of_module, "crowd"), 55),
    "memcheck": (partial(_sanitizer, "memcheck"), 30),
    "racecheck": (partial(_sanitizer, "racecheck"), 30),
}

if __name__ == "__main__":
    if sys.argv[1] not in ("cupy", "torch"):
        warnings.simplefilter(
            "error", RuntimeWarning
        )  # Work that a device leaves to the CPU warns.
    if reason := STEPS[sys.argv[1]][0](pickle.load(sys.stdin.buffer)):
        print(reason)
        raise SystemExit(SKIPPED)
