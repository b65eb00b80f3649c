"""The server beside FastAPI with OpenCV, beside a bare socket, and among slow clients."""

import io
import json
import multiprocessing
import os
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import inspan
from servers import FORM_TYPE, Served, ask, form, inspan_server
from timing import SAMPLES, at_least, at_most, held_to_cores, median_ms

HOUGH = "/v1/ops/hough"
LARGE_BYTES = 64_000_000


def small_request(name: str, edges: str) -> bytes:
    photo = cv2.imread(str(SAMPLES / name), cv2.IMREAD_GRAYSCALE)
    assert photo is not None
    image = cv2.resize(photo, (176, 113), interpolation=cv2.INTER_AREA)
    fields: dict[str, object] = {"threshold": 70, "merge": "false", "edges": edges}
    if edges == "canny":
        fields |= {"canny_low": 50, "canny_high": 150}
    else:
        image = cv2.Canny(image, 50, 150)
    return form({"image": cv2.imencode(".png", image)[1].tobytes(), **fields})


@contextmanager
def fastapi_server(workers: int) -> Iterator[Served]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "uvicorn", "fastapi_peer:app", "--port", str(port)]
    flags = ["--workers", str(workers), "--log-level", "error", "--no-access-log"]
    with subprocess.Popen([*command, *flags], cwd=Path(__file__).parent) as process:
        try:
            time.sleep(4)
            yield Served(port, process.pid)
        finally:
            process.terminate()


def requests_a_second(server: Served, body: bytes) -> float:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "body").write_bytes(body)
        (Path(folder) / "post.lua").write_text(
            'wrk.method = "POST"\nwrk.body = io.open("body", "rb"):read("*a")\n'
            f'wrk.headers["Content-Type"] = "{FORM_TYPE}"\n'
        )
        command = ["wrk", "-t1", "-c16", "-d2s", "-s", "post.lua", server.url + HOUGH]
        report = subprocess.check_output(command, cwd=folder, text=True)
    if "Non-2xx" in report or "Socket errors" in report:
        raise SystemExit(report)
    return float(re.findall(r"Requests/sec:\s+(\S+)", report)[0])


def small_requests() -> None:
    print("Hough on a 176x113 PNG, requests a second; wrk with 16 connections")
    print(f"{'image':<24}{'cores':>6}{'lines':>7}{'inspan':>9}{'FastAPI':>9}")
    every = len(os.sched_getaffinity(0))
    ratios: dict[str, list[float]] = {"edges": [], "photo": []}
    for cores in sorted({1, every}):
        with ExitStack() as stack:
            with held_to_cores(cores):
                servers = [
                    stack.enter_context(each)
                    for each in (inspan_server("--quiet"), fastapi_server(cores))
                ]
            if cores < every:
                stack.enter_context(held_to_cores(1, first=cores))
            for name, edges in (
                ("sudoku.png", "none"),
                ("building.jpg", "none"),
                ("sudoku.png", "canny"),
            ):
                body = small_request(name, edges)
                own_lines, their_lines = (
                    len(ask(each.connect(), HOUGH, body)["lines"]) for each in servers
                )
                if abs(own_lines - their_lines) > their_lines / 20:
                    raise SystemExit(f"{name}: {own_lines} lines against {their_lines}")
                rounds = [[requests_a_second(each, body) for each in servers] for _ in range(9)]
                own, theirs = map(statistics.median, zip(*rounds, strict=True))
                kind = "photo" if edges == "canny" else "edges"
                ratios[kind].append(own / theirs)
                label = f"{name + ', ' + kind:<24}{cores:>6}{own_lines:>7}"
                print(f"{label}{own:9.0f}{theirs:9.0f}{own / theirs:6.1f}x", flush=True)
    for kind, times in ratios.items():
        print(f"{kind}, the least, times FastAPI: {at_least(min(times), 4)}")


def fill(connection: socket.socket, room: memoryview) -> bool:
    while room and (count := connection.recv_into(room)):
        room = room[count:]
    return not room


def echo(listener: socket.socket) -> None:
    """Takes an array into memory that it has used before; its first byte says how to answer."""
    room = memoryview(bytearray(LARGE_BYTES))
    with listener.accept()[0] as connection:
        while fill(connection, room):
            connection.sendall(room if room[0] else b"!")


def large_arrays(server: Served) -> None:
    values = np.random.default_rng(1).random(LARGE_BYTES // 4, dtype=np.float32)
    saved = io.BytesIO()
    np.save(saved, values)
    room = memoryview(bytearray(LARGE_BYTES + 4096))
    connection, client = server.connect(), inspan.connect(server.url)

    def post(path: str, body: bytes, headers: dict[str, str]) -> None:
        connection.request("POST", path, body, headers)
        with connection.getresponse() as response:
            if response.status != 200 or response.readinto(room) == 0:
                raise SystemExit(f"{path}: {response.status}")

    def doors(expression: str) -> dict[str, Callable[[], object]]:
        tensors = [
            {"name": "expression", "shape": [1], "datatype": "BYTES", "data": [expression]},
            {
                "name": "a",
                "shape": values.shape,
                "datatype": "FP32",
                "parameters": {"binary_data_size": LARGE_BYTES},
            },
        ]
        head = json.dumps({"inputs": tensors, "parameters": {"binary_data_output": True}}).encode()
        plain = form({"expression": expression, "a": saved.getvalue(), "format": "npy"})
        return {
            "form": partial(post, "/v1/ops/eval", plain, {"Content-Type": FORM_TYPE}),
            "tensor": partial(
                post,
                "/v2/models/eval/infer",
                head + values.tobytes(),
                {"Inference-Header-Content-Length": str(len(head))},
            ),
            "Python": partial(client.eval, expression, a=values),
        }

    print("\nA 64 MB array, ms; then the time beyond the compute, in plain transfers")
    print(f"{'':<12}{'compute':>8}{'plain':>8}{'form':>15}{'tensor':>15}{'Python':>15}")
    ratios = []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        peer = multiprocessing.get_context("spawn").Process(target=echo, args=[listener])
        peer.start()
        with socket.create_connection(listener.getsockname()) as bare:

            def transfer(data: bytes) -> None:
                bare.sendall(data)
                fill(bare, room[: LARGE_BYTES if data[0] else 1])

            for label, expression in ("in", "sum(a)"), ("in and out", "a + 1"):
                data = bytes([label != "in"]) + values.tobytes()[1:]
                local = partial(inspan.eval, expression, a=values)
                compute, plain, *totals = median_ms(
                    [local, partial(transfer, data), *doors(expression).values()], 15
                )
                ratios += [(total - compute) / plain for total in totals]
                cells = "".join(
                    f"{total:9.1f}{(total - compute) / plain:5.2f}x" for total in totals
                )
                print(f"{label:<12}{compute:8.1f}{plain:8.1f}{cells}", flush=True)
        peer.join()
    print(f"the most, in plain transfers: {at_most(max(ratios), 1.5)}")


def slow_clients(server: Served) -> None:
    body = small_request("sudoku.png", "none")
    head = f"POST {HOUGH} HTTP/1.1\r\nContent-Type: {FORM_TYPE}\r\n".encode()
    openings = [b"", head + b"X-Slow: ", head + b"Content-Length: 200000000\r\n\r\n"]
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    def latencies() -> list[float]:
        times = []
        for _ in range(5000):
            start = time.perf_counter()
            with closing(server.connect()) as connection:
                ask(connection, HOUGH, body)
            times.append(1e3 * (time.perf_counter() - start))
        return [float(one) for one in np.percentile(times, [50, 99])]

    alone = latencies()
    with ExitStack() as stack:
        slow = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            for _ in range(1000)
        ]
        for at, connection in enumerate(slow):
            connection.sendall(openings[at % 3])
        done = threading.Event()

        def trickle() -> None:
            while not done.wait(0.5):
                for at, connection in enumerate(slow):
                    connection.sendall(b"x" * (at % 3 > 0))

        thread = threading.Thread(target=trickle)
        thread.start()
        try:
            beside = latencies()
        finally:
            done.set()
            thread.join()
    print("\nA small request on a new connection, ms: median, 99th percentile")
    print(f"alone{alone[0]:45.3f}{alone[1]:8.3f}")
    print(f"beside 1,000 idle or trickling connections{beside[0]:8.3f}{beside[1]:8.3f}")
    print(f"the median's ratio: {at_most(beside[0] / alone[0], 1.2)}")


def main() -> None:
    small_requests()
    with inspan_server("--quiet") as server:
        large_arrays(server)
        slow_clients(server)
