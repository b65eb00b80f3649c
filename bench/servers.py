"""Servers on loopback, and plain requests to them."""

import http.client
import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from timing import BUILD

BOUNDARY = "------------------------a7Kq0ZxB3mW9tR5cL2vYeH"  # Of the kind that curl makes.
FORM_TYPE = f"multipart/form-data; boundary={BOUNDARY}"


class Served(NamedTuple):
    port: int
    process: int
    keys: tuple[str, ...] = ()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)


@contextmanager
def inspan_server(*flags: str, clients: int = 0) -> Iterator[Served]:
    with tempfile.TemporaryDirectory(dir=BUILD) as state:
        adding = [str(BUILD / "bin/inspan"), "keys", "add", "--state", state]
        keys = tuple(
            subprocess.check_output([*adding, f"client{at}"], text=True).strip()
            for at in range(clients)
        )
        command = [str(BUILD / "bin/inspan"), "serve", "--port", "0", "--state", state, *flags]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as process:
            assert process.stdout is not None
            try:
                yield Served(int(process.stdout.readline().rsplit(":", 1)[1]), process.pid, keys)
            finally:
                process.terminate()


def form(fields: Mapping[str, object]) -> bytes:
    pieces = []
    for name, value in fields.items():
        disposition = f'form-data; name="{name}"' + '; filename="a"' * isinstance(value, bytes)
        pieces.append(f"--{BOUNDARY}\r\nContent-Disposition: {disposition}\r\n\r\n".encode())
        pieces += [value if isinstance(value, bytes) else str(value).encode(), b"\r\n"]
    return b"".join([*pieces, f"--{BOUNDARY}--\r\n".encode()])


def ask(connection: http.client.HTTPConnection, path: str, body: bytes | None = None) -> Any:
    connection.request("POST" if body else "GET", path, body, {"Content-Type": FORM_TYPE})
    response = connection.getresponse()
    answer = json.load(response)
    if response.status >= 300:
        raise RuntimeError(f"{path}: {response.status} {answer}")
    return answer
