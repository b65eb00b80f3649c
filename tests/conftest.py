import json
import os
import signal
import subprocess

import pytest

from support.program import BUILD, PROGRAM, ROOT, Server

# A shell's background job ignores Ctrl-C, and nohup a hang-up. The programs that tests signal would
# inherit that, but they do not inherit a handler.
signal.signal(signal.SIGINT, signal.default_int_handler)
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)

# Each process of a parallel run has its own, or one's tests would wait for another's tokens.
TOKENS = BUILD / "tests/tokens" / os.environ.get("PYTEST_XDIST_WORKER", "serial")
TOKENS.mkdir(parents=True, exist_ok=True)

# Before anything opens a driver: two PoCL devices and no other, whatever the machine has.
os.environ.update(
    OCL_ICD_VENDORS=str(BUILD / "tests/pocl"),
    **{f"INSPAN_{name}_LIBRARY": "none" for name in ("CUBLAS", "CUFFT", "CUSOLVER")},
    POCL_DEVICES="pthread pthread",
    # The default. While it is unset, PoCL's threads call getenv at each launch, and tests setenv.
    POCL_WORK_GROUP_SPECIALIZATION="1",
    POCL_CACHE_DIR=str(ROOT / "build/pocl-cache"),  # The sanitizers' run shares it.
    INSPAN_CACHE_DIR=str(BUILD / "tests/cache"),
    INSPAN_TOKEN_DIR=str(TOKENS),
    INSPAN_CONFIG=os.devnull,
    INSPAN_POLICY="",
    INSPAN_KEY="",
    XDG_STATE_HOME=str(BUILD / "tests/state"),
    INSPAN_CUDA_LIBRARY="libcuda.absent",
    INSPAN_MODEL_DIR=str(BUILD / "tests/no-models"),
    INSPAN_MODEL_HUB="none",  # No test reaches a real hub,
    ORT_DISABLE_TELEMETRY="1",  # nor does the reference report to its maker.
)


@pytest.fixture
def cli(tmp_path):
    """Runs the program in an empty folder, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [PROGRAM, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=300, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode(errors="replace")
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def cli_json(cli):
    return lambda *arguments, **options: json.loads(cli(*arguments, "--json", **options).stdout)


@pytest.fixture(scope="session")
def server():
    with Server("--max-body", "4") as running:
        yield running
