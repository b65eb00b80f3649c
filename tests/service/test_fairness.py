"""One client's work does not keep another's waiting. bench/soak.py has the times."""

import resource
import socket
import subprocess
from contextlib import ExitStack, closing

import numpy as np
import pytest

import inspan
from support.images import as_npy, column_40
from support.kernels import SIGNATURE, opencl
from support.program import (
    ENDLESS,
    FORM_TYPE,
    PROGRAM,
    Server,
    add_key,
    descendants_of,
    form,
    skip_without_sandbox,
    state_of,
    wait_until,
)

LINE = {"image": as_npy(column_40())}


def paused(server):
    return [
        one for one in descendants_of(server.process.pid, "serve-worker") if state_of(one) == "T"
    ]


def load_of(server):
    status = server.request("GET", "/v1/status")[1]
    return status["running"], status["queued"]


def test_small_work_is_answered_whatever_the_others_have_sent(tmp_path, cli_json, monkeypatch):
    *greedy, quiet = [add_key(tmp_path / "s", f"client{at}") for at in range(8)]
    with (
        Server("--workers", 2, "--queue", 3, state=tmp_path / "s", key=quiet) as server,
        ExitStack() as stack,
    ):
        for key in greedy:
            for _ in range(2):
                headers = {"Content-Type": FORM_TYPE, "Authorization": f"Bearer {key}"}
                calling = stack.enter_context(closing(server.connect()))
                calling.request("POST", "/v1/ops/eval", form(ENDLESS), headers)
                server.as_client(key).post("/v1/jobs/eval", ENDLESS)
        wait_until(lambda: load_of(server)[0] >= len(greedy))
        assert server.hough(LINE)[1]["lines"] == [[40, 0, 100]]
        monkeypatch.setenv("INSPAN_KEY", quiet)
        assert cli_json("eval", "6 * 7", "--server", server.url)["value"] == 42


def test_a_queue_that_is_full_for_all_still_takes_a_newcomer(tmp_path):
    *greedy, quiet = [add_key(tmp_path, f"client{at}") for at in range(17)]
    with Server("--workers", 1, "--queue", 1, state=tmp_path, key=quiet) as server:
        for client in map(server.as_client, greedy):
            client.wait(client.submit("eval", ENDLESS), ["running"])
            client.submit("eval", ENDLESS)
        assert server.hough(LINE)[0] == 200


def test_silent_connections_make_way_for_a_client():
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most_files < 11_000:
        pytest.skip("this user cannot open enough files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with Server() as server, ExitStack() as stack:
        address = "127.0.0.1", server.port
        silent = [stack.enter_context(socket.create_connection(address)) for _ in range(10_000)]
        assert server.hough(LINE)[0] == 200
        assert silent[0].recv(1) == b""
        silent[-1].sendall(b"GET /v2 HTTP/1.1\r\n\r\n")
        assert silent[-1].recv(99).startswith(b"HTTP/1.1 200")


def test_long_work_takes_turns_and_is_never_paused_alone(tmp_path):
    keys = [add_key(tmp_path, name) for name in ("one", "other")]
    flags = ["--threads", 1, "--hang-seconds", 2]
    with Server(*flags, state=tmp_path, key=keys[0]) as one:
        other = one.as_client(keys[1])
        first = one.submit("eval", ENDLESS)
        second = other.submit("eval", ENDLESS)
        seen = set()
        wait_until(lambda: seen.update(paused(one)) or len(seen) == 2)
        expression = "sum(sin(arange(2**27)))"
        third = other.wait(other.submit("eval", {"expression": expression}))["result"]
        assert (third["value"], third["warnings"]) == (inspan.eval(expression).value, [])
        other.request("DELETE", f"/v1/jobs/{second}")
        wait_until(lambda: load_of(one) == (1, 0))
        assert (paused(one), one.job(first)["state"]) == ([], "running")


def test_a_kernel_in_its_sandbox_takes_turns_too(tmp_path):
    skip_without_sandbox()
    keys = [add_key(tmp_path, name) for name in ("one", "other")]
    with Server("--kernels", "--threads", 1, state=tmp_path, key=keys[0]) as one:
        spinning = opencl("for (volatile float k = 1; k > 0;) y[i] = k;")
        inspan.connect(one.url, key=one.key).register(inspan.Kernel(SIGNATURE, spinning))
        one.submit("scale", {"x": as_npy(np.float32([1]))})
        one.as_client(keys[1]).submit("eval", ENDLESS)
        wait_until(
            lambda: set(paused(one)) & set(descendants_of(one.process.pid, "/.sandbox/inspan"))
        )


def test_paused_workers_end_with_a_server_that_is_killed(tmp_path):
    keys = [add_key(tmp_path, name) for name in ("one", "other", "third")]
    with Server("--threads", 1, state=tmp_path) as server:
        for key in keys:
            server.as_client(key).submit("eval", ENDLESS)
        wait_until(lambda: len(paused(server)) == 2)
        workers = server.workers()
        server.kill()
    wait_until(lambda: all(state_of(worker) in ("", "Z") for worker in workers))


def test_a_waiting_command_says_where_it_is():
    with Server("--workers", 1) as server:
        jobs = [server.submit("eval", ENDLESS) for _ in range(2)]
        wait_until(lambda: server.job(jobs[1]).get("place") == 1)
        command = [PROGRAM, "eval", "6 * 7", "--server", server.url]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as process:
            for place, id in zip((2, 1), reversed(jobs), strict=True):
                assert process.stderr.readline() == (
                    f"queued on the server: number {place} in your line, "
                    "waiting for your other work\n"
                )
                server.request("DELETE", f"/v1/jobs/{id}")
            assert "42" in process.stdout.read()
