"""A server's operations, jobs, arrays and kernels."""

import copy
import dataclasses
import json
import math
import os
from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, cast
from urllib.parse import quote

import numpy as np
from numpy.typing import DTypeLike, NDArray

from inspan import _native
from inspan._call import Call, OnProgress, OnServer, as_text, result_fields
from inspan._errors import Error
from inspan._inputs import ImageSource, Path, as_source, route
from inspan._kernel import Kernel, KernelResult
from inspan._operations import Operations

Finished = TypeVar("Finished")


def _ask(server: _native.Client, method: str, path: str, body: object = None) -> Any:
    sent = None if body is None else as_source(as_text(json.dumps(body)))
    return json.loads(server.request(method, path, "application/json", sent))


class RemoteArray:
    """An array or a file that a server keeps. It serves wherever an input does.

    Attributes:
        shape, dtype: None for a file that is no array.
    """

    def __init__(self, server: _native.Client, described: dict[str, Any]) -> None:
        self._server = server
        self.id: str = described["id"]
        self.shape = tuple(described["shape"]) if "shape" in described else None
        self.dtype = np.dtype(described["dtype"]) if "dtype" in described else None
        self._path = f"/v1/arrays/{quote(self.id, safe='')}"

    def __repr__(self) -> str:
        return f"<RemoteArray {self.id}: {self.dtype} {self.shape}>"

    def download(self) -> Any:
        """The NumPy array, or the file's bytes."""
        return self._server.request("GET", self._path)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.download(), dtype)

    def delete(self) -> None:
        _ask(self._server, "DELETE", self._path)


@dataclasses.dataclass(frozen=True)
class _Route:
    server: _native.Client
    fields: dict[str, str]
    idempotency_key: str | None = None  # Not None: calls are submitted as jobs.

    def handle_of(self, value: object) -> bytes | None:
        return f"array:{value.id}".encode() if isinstance(value, RemoteArray) else None

    def send(self, call: Call) -> Any:
        route.set(None)  # What callbacks call runs here.
        remote = _native.RemoteCall(
            self.server, call.target, call.inputs, call.parameters, call.options, self.fields
        )
        if self.idempotency_key is not None:
            return Job(self, call, remote, remote.submit(self.idempotency_key))
        return self.finish(
            call, remote.call_as_job(*call.hooks) if any(call.hooks) else remote.call()
        )

    def finish(self, call: Call, answer: tuple[Any, ...]) -> Any:
        outputs, report, kept = answer
        outputs = [
            output if handle is None else RemoteArray(self.server, json.loads(handle))
            for output, handle in zip(outputs, kept, strict=True)
        ]
        return call.finish([*result_fields(report), *outputs])


class Job(Generic[Finished]):
    """Work that a server has acknowledged, and will finish even if it is restarted."""

    def __init__(self, sent_by: _Route, call: Call, remote: _native.RemoteCall, id: str) -> None:
        self._route = sent_by
        self._call = call._replace(inputs=(), parameters={})
        self._remote = remote
        self.id = id

    def __repr__(self) -> str:
        return f"<Job {self.id}>"

    def status(self) -> dict[str, Any]:
        """Its `state`, `progress`, times and any `error`."""
        return dict(_ask(self._route.server, "GET", f"/v1/jobs/{self.id}"))

    def result(self, on_progress: OnProgress | None = None) -> Finished:
        """Waits for it, and raises its error if it fails. Ctrl-C leaves it running."""
        given, *others = self._call.hooks
        answer = self._remote.wait(self.id, on_progress or given, *others)
        return cast(Finished, self._route.finish(self._call, answer))

    def cancel(self, *, forget: bool = False) -> None:
        """With `forget`, the server also removes it and any result."""
        _ask(self._route.server, "DELETE", f"/v1/jobs/{self.id}?forget={forget}")


class Client(Operations):
    """A server. Its operations take and give what the local ones do. Any thread may call it."""

    def __init__(
        self,
        url: str,
        *,
        key: str | None = None,
        ca_file: Path | None = None,
        pin: str | None = None,
    ) -> None:
        if not isinstance(url, str) or not all(isinstance(one, str | None) for one in (key, pin)):
            raise Error("the server's address and key must be str, as must a pin")
        self.url = url
        self._server = _native.Client(url, key or "", os.fspath(ca_file or ""), pin or "")
        self._route = _Route(self._server, {})

    def __repr__(self) -> str:
        return f"<Client {self.url}>"

    def using(self, *, keep: bool = False, deadline: float | None = None) -> Self:
        """The same server, for calls that leave their arrays there, or give up after seconds."""
        fields = {"keep": str(bool(keep))} | (
            {} if deadline is None else {"deadline": str(deadline)}
        )
        other = copy.copy(self)
        other._server = self._server.with_deadline(
            math.inf if deadline is None else float(deadline)
        )
        other._route = _Route(other._server, fields)
        return other

    def submit(
        self,
        operation: Callable[..., Finished],
        /,
        *inputs: Any,
        idempotency_key: str = "",
        **keywords: Any,
    ) -> Job[Finished]:
        """Starts a job, as in submit(inspan.detect, "film.mp4").

        The same idempotency key with the same arguments gives the same job again.
        """
        function = getattr(operation, "__wrapped__", operation)
        if (
            not isinstance(function, Kernel)
            and getattr(function, "__module__", "") != Operations.__module__
        ):
            raise Error(f"submit takes an operation, such as inspan.detect, not {operation!r}")
        submitting = copy.copy(self)
        submitting._route = dataclasses.replace(self._route, idempotency_key=idempotency_key)
        return cast(Job[Finished], OnServer(function).__get__(submitting)(*inputs, **keywords))

    def jobs(self) -> list[dict[str, Any]]:
        """The status of your latest hundred."""
        return list(_ask(self._server, "GET", "/v1/jobs")["jobs"])

    def upload(self, data: ImageSource, *, ttl: float = 3600) -> RemoteArray:
        """Keeps an array or a file there, until it has gone unused for `ttl` seconds."""
        path = f"/v1/arrays?ttl={float(ttl):f}"
        answer = self._server.request("POST", path, "application/octet-stream", as_source(data))
        return RemoteArray(self._server, json.loads(answer))

    def register(self, kernel: Kernel) -> Callable[..., KernelResult]:
        """Compiles and stores the kernel there, and gives the function that calls it."""
        names = "name", "version", "language", "signature", "threads", "source"
        definition = {name: value for name in names if (value := getattr(kernel, name))}
        return self._kernel_of(_ask(self._server, "POST", "/v1/kernels", definition))

    def kernel(self, name: str, version: int | None = None) -> Callable[..., KernelResult]:
        """One that you registered earlier; by default its highest version."""
        whole = name if version is None else f"{name}@{version}"
        return self._kernel_of(_ask(self._server, "GET", f"/v1/kernels/{quote(whole, safe='')}"))

    def _kernel_of(self, definition: dict[str, Any]) -> Callable[..., KernelResult]:
        return OnServer(Kernel(**definition)).__get__(self)


def connect(
    url: str, *, key: str | None = None, ca_file: Path | None = None, pin: str | None = None
) -> Client:
    """Checks that the server answers and takes the key.

    Args:
        url: Such as "http://127.0.0.1:8080".
        key: Its API key; else INSPAN_KEY.
        ca_file: Certificates to trust in place of the system's; else INSPAN_CA_FILE.
        pin: What `inspan certificate` prints on the server; else INSPAN_PIN.
    """
    client = Client(url, key=key, ca_file=ca_file, pin=pin)
    client._server.request("GET", "/v2")
    return client
