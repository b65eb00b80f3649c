"""The built program, and a server run from it."""

import contextlib
import copy
import functools
import http.client
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["INSPAN_BUILD_DIR"])
PROGRAM = BUILD / "bin/inspan"
SAMPLES = ROOT / "build/samples"
SANITIZED = BUILD.name == "sanitize"  # Then long series of scenes are cut short.
FORM_TYPE = "multipart/form-data; boundary=cut-here"
# Hours of work for eval, in a short request.
ENDLESS = {"expression": "sum(sin(arange(2**39)))"}


def form(fields):
    """Bytes go as files, and anything else as text."""
    body = b""
    for name, value in fields.items() if isinstance(fields, dict) else fields:
        is_file = isinstance(value, bytes)
        disposition = f'form-data; name="{name}"' + '; filename="upload.bin"' * is_file
        body += f"--cut-here\r\nContent-Disposition: {disposition}\r\n\r\n".encode()
        body += (value if is_file else str(value).encode()) + b"\r\n"
    return body + b"--cut-here--\r\n"


def wait_until(condition, seconds=120):
    """Gives what the condition gave when it first held."""
    limit = time.monotonic() + seconds
    while not (held := condition()):
        assert time.monotonic() < limit, "it never came to that"
        time.sleep(0.02)
    return held


def interrupt_endless_job(server, ending):
    """Signals a command whose job has begun, and gives the command's exit status."""
    command = [PROGRAM, "eval", ENDLESS["expression"], "--server", server.url]
    with subprocess.Popen(command) as process:
        try:
            wait_until(
                lambda: any(it["progress"] for it in server.request("GET", "/v1/jobs")[1]["jobs"])
            )
            process.send_signal(ending)
            return process.wait(120)
        finally:
            process.kill()  # Or a failure would wait for hours.


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", f"import inspan, os, numpy as np\n{code}"],
        capture_output=True,
        text=True,
        timeout=300,
        env={**os.environ, **environment},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def children_of(process):
    lists = Path(f"/proc/{process}/task").glob("*/children")
    return [int(word) for file in lists for word in file.read_text().split()]


def descendants_of(process, words):
    """Those whose command holds the words."""
    found = []
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
        for child in children_of(process):
            command = Path(f"/proc/{child}/cmdline").read_text().replace("\0", " ")
            found += [child] * (words in command) + descendants_of(child, words)
    return found


def state_of(process):
    """The letter that ps shows; empty if it has gone."""
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return ""


def memory_of(server):
    """The bytes of a server and its workers, with what they share counted once."""
    total = 0
    for process in server, *children_of(server):
        with contextlib.suppress(OSError, IndexError):
            summary = Path(f"/proc/{process}/smaps_rollup").read_text()
            total += 1024 * int(summary.split("Pss:")[1].split()[0])
    return total


def add_key(state, client):
    return subprocess.check_output(
        [PROGRAM, "keys", "add", client, "--state", state], text=True
    ).strip()


@functools.cache
def has_sandbox():
    command = ["bwrap", "--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "true"]
    return bool(shutil.which("bwrap")) and subprocess.run(command).returncode == 0


def skip_without_sandbox():
    if not has_sandbox():
        pytest.skip("bubblewrap cannot make a sandbox on this machine")


class Server:
    """On a free port of loopback, with a state folder of its own unless one is given."""

    def __init__(self, *arguments, state=None, key=None, wrapper=(), program=PROGRAM, **variables):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        self.state = state or Path(self._folder.name) / "state"
        self.key = key
        self.expected_status = 0
        port = [] if "--port" in arguments else ["--port", "0"]
        command = [*wrapper, program, "serve", *port, "--state", self.state, *arguments]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | variables,
            )
        words = self.process.stdout.readline().split()
        assert words, self._log.read_text()
        self.url = words[-1]
        self.port = int(self.url.rsplit(":", 1)[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.send_signal(signal.SIGINT)
        log = self._log.read_text()
        self._folder.cleanup()
        assert self.process.returncode == self.expected_status, log[-5000:]
        assert "Sanitizer" not in log, log[-5000:]  # Workers write there too.
        assert "runtime error" not in log, log[-5000:]

    def kill(self):
        self.process.kill()
        self.expected_status = self.process.wait()

    def as_client(self, key):
        other = copy.copy(self)
        other.key = key
        return other

    def log(self):
        lines = self._log.read_text().splitlines(keepends=True)
        return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("\n")]

    def workers(self):
        return children_of(self.process.pid)

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)

    def fetch(self, method, path, body=None, headers=None):
        """The status, the headers and the body."""
        key = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, path, body, key | (headers or {}))
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def request(self, method, path, body=None, headers=None):
        status, _, answer = self.fetch(method, path, body, headers)
        return status, json.loads(answer)

    def post(self, path, fields, headers=None):
        return self.request(
            "POST", path, form(fields), {"Content-Type": FORM_TYPE} | (headers or {})
        )

    def call(self, name, fields):
        return self.post(f"/v1/ops/{name}", fields)

    def hough(self, fields):
        return self.call("hough", fields)

    def submit(self, name, fields, headers=None):
        status, job = self.post(f"/v1/jobs/{name}", fields, headers)
        assert status == 202, job
        return job["id"]

    def job(self, id):
        status, job = self.request("GET", f"/v1/jobs/{id}")
        assert status == 200, job
        return job

    def wait(self, id, states=("done", "failed", "cancelled")):
        wait_until(lambda: self.job(id)["state"] in states)
        return self.job(id)
