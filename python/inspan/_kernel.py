"""Users' own kernels and expressions, called as operations are."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from inspan import _native
from inspan._call import Result, Run, as_text, as_value, call
from inspan._errors import Error
from inspan._inputs import as_source

Language = Literal["portable", "opencl", "cuda", "expression"]


class KernelResult(Result):
    """What a kernel returns. Each output is an attribute, and an item of `outputs`."""

    __slots__ = ("outputs",)

    def __init__(self, warnings: list[str], run: Run, outputs: dict[str, Any]) -> None:
        super().__init__(warnings, run)
        self.outputs = outputs

    def __getattr__(self, name: str) -> Any:
        if name == "outputs" or name not in self.outputs:
            raise AttributeError(f"the kernel has no output {name!r}")
        return self.outputs[name]

    def __repr__(self) -> str:
        return f"KernelResult({self.outputs!r})"


def _source_bytes(source: str | os.PathLike[str]) -> bytes:
    if not isinstance(source, os.PathLike):
        return as_text(source)
    try:
        return Path(source).read_bytes()
    except OSError as error:
        code = "not_found" if isinstance(error, FileNotFoundError) else "bad_input"
        raise Error(f"{os.fspath(source)!r}: {error.strerror}", code) from None


class Kernel:
    """A kernel or array expression of your own. Any number of threads may call it.

    Args:
        signature: Such as "x: float32[n], a: float32 = 2 -> y: float32[n]".
        source: The text, or the pathlib.Path of a file. The first call compiles it.
        language: As the source shows, unless it is given.
        name: The entry point's, unless it is given.
        version: For a server; without one, it gets the next.
        threads: How many run, such as "rows * columns"; else the first output's elements.
    """

    def __init__(
        self,
        signature: str,
        source: str | os.PathLike[str],
        *,
        language: Language | None = None,
        name: str | None = None,
        version: int | None = None,
        threads: str | int | None = None,
    ) -> None:
        if version is not None and not (isinstance(version, int) and 0 < version <= 10**9):
            raise Error(f"version must be a whole number from 1 to 10^9, not {version!r}")
        self.signature = signature
        self.version = version
        self.threads = "" if threads is None else str(threads)
        self._native = _native.Kernel(
            as_text(signature),
            _source_bytes(source),
            as_text(language or ""),
            as_text(name or ""),
            version or 1,
            as_text(self.threads),
        )
        described = json.loads(self._native.operation_json())
        self.name: str = described["name"]
        self.source = self._native.source
        self.language = self._native.language
        self._arrays = [each["name"] for each in described["inputs"]]
        self._outputs = [each["name"] for each in described["outputs"]]
        self._inputs = re.findall(r"(\w+)\s*:", signature.partition("->")[0])

    def __repr__(self) -> str:
        return f"<Kernel {self.name}: {self.signature}>"

    def __call__(
        self,
        /,
        *inputs: object,
        devices: Sequence[str] | str = "auto",
        policy: str | None = None,
        priority: int | None = None,
        threads: int | None = None,
        profile: bool = False,
        **named: object,
    ) -> KernelResult:
        """Takes arrays and numbers in the signature's order, or by name."""
        if len(inputs) > len(self._inputs):
            raise Error(f"{self.name} takes {len(self._inputs)} inputs, not {len(inputs)}")
        given = dict(zip(self._inputs, inputs, strict=False))
        if twice := given.keys() & named.keys():
            raise Error(f"{min(twice)} is given twice")
        given |= named
        if missing := [name for name in self._arrays if name not in given]:
            raise Error(f"{self.name} needs its input {missing[0]!r}")
        arrays = tuple(as_source(given.pop(name)) for name in self._arrays)
        options = devices, None, policy, priority, threads, profile
        return call(self._native, self._finish, arrays, given, *options, None)

    def _finish(self, fields: list[Any]) -> KernelResult:
        warnings, run, *values = fields
        outputs = dict(zip(self._outputs, map(as_value, values), strict=True))
        return KernelResult(warnings, run, outputs)
