"""The soak's clients: a quiet one, a busy one, and one for each way of being greedy."""

import contextlib
import gzip
import http.client
import io
import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import inspan
from servers import FORM_TYPE, Served, form
from timing import BUILD, SAMPLES

MIB = 1 << 20
LARGEST_BODY = 64 * MIB
ROUND_SECONDS = 15
ENDLESS = "mean(sin(arange(10**12) * 1.0))"
PHOTO = SAMPLES / "sudoku.png"
FILM = SAMPLES / "Megamind.avi"


@dataclass
class Tally:
    """What one client saw. Jobs that were acknowledged must end with the local result."""

    server: Served
    key: str
    end: float
    jobs: int = 0
    calls: int = 0
    bad: int = 0
    seconds: dict[str, list[float]] = field(default_factory=dict)

    def rounds(self) -> Iterator[None]:
        while time.monotonic() < self.end:
            yield

    def connect(self) -> inspan.Client:
        return inspan.connect(self.server.url, key=self.key)

    def check(self, is_right: Callable[[], bool]) -> None:
        try:
            self.bad += not is_right()
        except inspan.Error as error:
            print(error, flush=True)
            self.bad += 1

    def hold(self, count: int, send: Callable[[http.client.HTTPConnection], None]) -> None:
        """Sends so many requests in each round, and reads no answer."""
        for _ in self.rounds():
            with contextlib.ExitStack() as stack:
                for _ in range(count):
                    self.calls += 1
                    with contextlib.suppress(OSError):  # The server may take its memory back.
                        send(stack.enter_context(contextlib.closing(self.server.connect())))
                time.sleep(max(min(ROUND_SECONDS, self.end - time.monotonic()), 0))

    def hold_calls(self, count: int, body: bytes, **headers: str) -> None:
        headers |= {"Content-Type": FORM_TYPE, "Authorization": f"Bearer {self.key}"}
        self.hold(count, lambda one: one.request("POST", "/v1/ops/eval", body, headers))

    def repeat_jobs(self, count: int, work: "Work") -> None:
        client, expected = self.connect(), work.part(work.operation(work.first, **work.keywords))
        for _ in self.rounds():
            for job in [
                client.submit(work.operation, work.first, **work.keywords) for _ in range(count)
            ]:
                self.jobs += 1
                self.check(lambda: work.part(job.result()) == expected)  # noqa: B023


@dataclass(frozen=True)
class Work:
    operation: Callable[..., Any]
    first: object
    keywords: dict[str, Any]
    part: Callable[[Any], object]  # Of the result, to compare.


def _film(seconds: float) -> Work:
    keywords = {"cascade": "face_lbp", "min_size": 80, "end": seconds}
    return Work(inspan.detect, FILM, keywords, lambda it: [one.boxes.tolist() for one in it.frames])


def quiet(tally: Tally) -> None:
    client, expected = tally.connect(), inspan.hough(PHOTO).lines.tobytes()
    command = [str(BUILD / "bin/inspan"), "hough", str(PHOTO), "--server", tally.server.url]
    environment = os.environ | {"INSPAN_KEY": tally.key}

    def call() -> bool:
        tally.calls += 1
        return client.hough(PHOTO).lines.tobytes() == expected

    def run() -> bool:
        tally.jobs += 1
        return subprocess.run(command, env=environment, capture_output=True).returncode == 0

    for _ in tally.rounds():
        for name, work in ("call", call), ("call", call), ("--server command", run):
            time.sleep(0.25)
            start = time.perf_counter()
            tally.check(work)
            tally.seconds.setdefault(name, []).append(time.perf_counter() - start)


def busy(tally: Tally) -> None:
    values = np.random.default_rng(1).random(500_000)
    ensemble = SAMPLES.parent / "structures/2sdf.pdb.gz"
    kinds = [
        Work(inspan.hough, PHOTO, {}, lambda result: result.lines.tobytes()),
        Work(inspan.eval, "sort(a)", {"a": values}, lambda result: result.value.tobytes()),
        Work(inspan.rmsd, ensemble, {"devices": "cpu"}, lambda result: result.rmsd.tobytes()),
        _film(1),
    ]
    expected = [work.part(work.operation(work.first, **work.keywords)) for work in kinds]
    chance, client = random.Random(0), tally.connect()

    def once() -> bool:
        work, right = chance.choice(list(zip(kinds, expected, strict=True)))
        if chance.random() < 0.7:
            tally.jobs += 1
            result = client.submit(work.operation, work.first, **work.keywords).result()
        else:
            tally.calls += 1
            result = getattr(client, work.operation.__name__)(work.first, **work.keywords)
        return work.part(result) == right

    for _ in tally.rounds():
        tally.check(once)


def long_calls(tally: Tally) -> None:
    tally.hold_calls(4, form({"expression": ENDLESS}))


def long_jobs(tally: Tally) -> None:
    tally.repeat_jobs(3, _film(10))


def packed_bodies(tally: Tally) -> None:
    zeros = io.BytesIO()
    np.save(zeros, np.zeros(32 * MIB, np.uint8))
    body = gzip.compress(form({"expression": ENDLESS, "a": zeros.getvalue()}))
    tally.hold_calls(60, body, **{"Content-Encoding": "gzip"})


def unread_answers(tally: Tally) -> None:
    tally.hold_calls(20, form({"expression": "arange(2**24)", "format": "npy"}))


def stalled_uploads(tally: Tally) -> None:
    all_but_one_byte = bytes(LARGEST_BODY - 1)

    def send(connection: http.client.HTTPConnection) -> None:
        headers = {"Content-Type": FORM_TYPE, "Authorization": f"Bearer {tally.key}"}
        connection.request(
            "POST",
            "/v1/ops/hough",
            all_but_one_byte,
            headers | {"Content-Length": str(LARGEST_BODY)},
        )

    tally.hold(8, send)


def hungry_jobs(tally: Tally) -> None:
    """Each needs about a quarter of the budget, and the client keeps arrays besides."""
    for _ in range(4):
        tally.connect().upload(np.ones(32 * MIB, np.uint8))
    expression = "a = sort(arange(2e7)); sum(sort(-a) + a * 2)"
    tally.repeat_jobs(4, Work(inspan.eval, expression, {}, lambda result: float(result.value)))


CLIENTS = [
    quiet,
    busy,
    long_calls,
    long_jobs,
    packed_bodies,
    unread_answers,
    stalled_uploads,
    hungry_jobs,
]
