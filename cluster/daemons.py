"""The processes of a cluster on this machine."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("INSPAN_BUILD_DIR") or ROOT / "build")
EXAMPLE_VIDEO = ROOT / "build/samples/Megamind.avi"
LOOPBACK = "127.0.0.1"
# These processes are short-lived and mostly idle, so the optimising compiler would not pay.
LIGHT_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
SECONDS_TO_START = 300


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        taken = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in taken]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Daemons:
    """Ends them and their children at the end of a with statement. Their logs go to `folder`."""

    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self._folder = folder
        self._environment = os.environ | dict(environment)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def start(self, name: str, command: Sequence[object]) -> None:
        with (self._folder / f"{name}.log").open("wb") as log:
            self.processes[name] = subprocess.Popen(
                list(map(str, command)),
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def log_of(self, name: str) -> str:
        return (self._folder / f"{name}.log").read_text(errors="replace")

    def wait_for(
        self, what: str, has_come: Callable[[], object], seconds: float = SECONDS_TO_START
    ) -> None:
        limit = time.monotonic() + seconds
        while not has_come():
            for name, process in self.processes.items():
                if process.poll():
                    raise RuntimeError(f"{name} has failed:\n{self.log_of(name)[-3000:]}")
            if time.monotonic() > limit:
                raise RuntimeError(f"{seconds:g} seconds passed without {what}")
            time.sleep(0.1)
