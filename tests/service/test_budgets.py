"""One bound on memory and one on the disk, with a share for each client."""

import gzip
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
import pytest

from support.detection import MEGAMIND, QUICK
from support.images import as_npy, column_40
from support.program import (
    ENDLESS,
    FORM_TYPE,
    SANITIZED,
    Server,
    add_key,
    form,
    memory_of,
    wait_until,
)

MIB = 1 << 20
BUDGET = 512
LINE = {"image": as_npy(column_40())}
PHOTO = {"image": as_npy(np.pad(column_40(), 1000))}


@pytest.fixture
def greedy(tmp_path):
    """Its `quiet` is another client."""
    if SANITIZED:
        pytest.skip("a sanitizer's own memory would fill the budget")
    keys = [add_key(tmp_path, name) for name in ("greedy", "quiet")]
    with Server("--memory-budget", BUDGET, "--max-body", 32, state=tmp_path, key=keys[0]) as server:
        server.quiet = server.as_client(keys[1])
        yield server


def start_call(stack, server, body, **headers):
    connection = stack.enter_context(closing(server.connect()))
    headers |= {"Content-Type": FORM_TYPE, "Authorization": f"Bearer {server.key}"}
    connection.request("POST", "/v1/ops/eval", body, headers)
    return connection


def status_of(server):
    return server.request("GET", "/v1/status")[1]


def test_waiting_bodies_count_as_unpacked(greedy):
    packed = gzip.compress(form(ENDLESS | {"a": as_npy(np.zeros(30 * MIB, np.uint8))}))
    with ExitStack() as stack:
        calls = [
            start_call(stack, greedy, packed, **{"Content-Encoding": "gzip"}) for _ in range(60)
        ]
        refused = calls[-1].getresponse()
        assert refused.status == 429
        assert "your share of the server's memory" in json.load(refused)["error"]
        assert memory_of(greedy.process.pid) < BUDGET * MIB
        assert greedy.quiet.hough(PHOTO)[0] == 200
    wait_until(lambda: status_of(greedy)["queued"] + status_of(greedy)["running"] == 0)
    assert greedy.hough(PHOTO)[0] == 200


def test_unread_answers_count(greedy):
    large = form({"expression": "arange(2**23)", "format": "npy"})
    with ExitStack() as stack:
        for _ in range(20):
            start_call(stack, greedy, large)
        wait_until(lambda: status_of(greedy)["memory_bytes"] > BUDGET * MIB / 2)
        for _ in range(20):
            assert memory_of(greedy.process.pid) < BUDGET * MIB
            assert greedy.quiet.hough(PHOTO)[0] == 200


def test_stalled_uploads_keep_only_their_own_client_out(greedy):
    head = (
        f"POST /v1/ops/hough HTTP/1.1\r\nHost: localhost\r\nContent-Type: {FORM_TYPE}\r\n"
        f"Authorization: Bearer {greedy.key}\r\nContent-Length: {32 * MIB}\r\n"
        "Expect: 100-continue\r\n\r\n"
    )
    with ExitStack() as stack:
        statuses = []
        for _ in range(16):
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", greedy.port)))
            stalled.sendall(head.encode())
            statuses.append(int(stalled.recv(999).split()[1]))
        assert (statuses[0], statuses[-1]) == (100, 429)
        largest = {"expression": "sum(a)", "a": as_npy(np.ones(31 * MIB, np.uint8))}
        with ThreadPoolExecutor(4) as pool:
            for _, answer in pool.map(lambda _: greedy.quiet.call("eval", largest), range(4)):
                assert answer["value"] == 31 * MIB


def test_work_that_does_not_fit_together_runs_in_turn(greedy):
    hungry = {"expression": "a = sort(arange(12e6)); sum(sort(-a) + a * 2)"}
    jobs = [(client, client.submit("eval", hungry)) for client in [greedy, greedy.quiet] * 3]
    for client, id in jobs:
        job = client.wait(id)
        assert (job["state"], job.get("error")) == ("done", None)
        assert job["result"]["value"] == 12e6 * (12e6 - 1) / 2


def test_what_the_server_keeps_for_reuse_keeps_nobody_out():
    if SANITIZED:
        pytest.skip("a sanitizer's own memory would fill the budget")
    with Server("--memory-budget", BUDGET) as server:
        for size in 200, 160, 200:
            fields = {"expression": "max(a)", "a": as_npy(np.ones(size * MIB, np.uint8))}
            status, answer = server.call("eval", fields)
            assert (status, answer.get("error")) == (200, None)


def test_tensors_in_json_count_as_they_are_parsed(greedy):
    def infer(name, count):
        tensor = {"name": name, "datatype": "BYTES", "shape": [count], "data": [""] * count}
        status, answer = greedy.request(
            "POST", "/v2/models/eval/infer", json.dumps({"inputs": [tensor]})
        )
        return status, answer["error"]

    assert infer("a" * 100_000, 45_000) == (400, "a tensor's name has at most 256 bytes")
    status, error = infer("a", 6_000_000)
    assert status == 413
    assert "server's memory" in error


def test_kept_arrays_leave_room_for_other_clients(greedy):
    array = as_npy(np.zeros(30 * MIB, np.uint8))
    answers = [greedy.request("POST", "/v1/arrays", array) for _ in range(7)]
    assert [status for status, _ in answers] == [201] * 6 + [413]
    assert "your share" in answers[-1][1]["error"]
    assert greedy.quiet.request("POST", "/v1/arrays", array)[0] == 201
    greedy.request("DELETE", f"/v1/arrays/{answers[0][1]['id']}")
    assert greedy.request("POST", "/v1/arrays", as_npy(np.zeros(MIB)))[0] == 201


def test_the_default_budget_fits_the_machine(server, cli_json):
    limits = server.request("GET", "/v1/ops")[1]["limits"]
    memory = cli_json("devices")["devices"][0]["memory_bytes"]
    assert limits["memory_bytes"] < limits["memory_budget_bytes"] < memory


@pytest.mark.parametrize(("format", "cause"), [("json", "2^24"), ("npy", "the server's limit")])
def test_a_result_that_will_be_too_large_is_refused_before_the_work(server, format, cause):
    days_of_work = "sum(sin(arange(2**26)[:, None] + arange(2**13)), 1)"
    status, answer = server.call("eval", {"expression": days_of_work, "format": format})
    assert status == 413
    assert cause in answer["error"]


def test_records_count_while_they_are_written():
    with Server("--max-storage", 2) as server:
        many = {"cascade": "face_lbp", "neighbors": 0, "scale": 1.02, "min_size": 100}
        film = MEGAMIND.read_bytes()
        padded = film + bytes(2 * MIB - 30_000 - len(film))
        job = server.wait(server.submit("detect", {"image": padded} | many))
        assert job["code"] == "too_large"
        wait_until(lambda: not list((server.state / "jobs").iterdir()))
        assert (
            server.wait(server.submit("detect", {"image": film, **QUICK, "end": 0.2}))["state"]
            == "done"
        )


def test_a_workers_files_count_while_they_are_written():
    with Server("--max-storage", 2) as server:
        fields = {"image": MEGAMIND.read_bytes(), **QUICK, "crops": "file"}
        events = server.fetch("GET", f"/v1/jobs/{server.submit('detect', fields)}/events")[2]
        assert json.loads(events.splitlines()[-1])["state"] == "failed"
        assert events.count(b'"event":"frames"') < 200  # Of 270.


def test_one_client_cannot_fill_the_disk_for_the_others(tmp_path):
    keys = [add_key(tmp_path, name) for name in ("greedy", "quiet")]
    with Server("--disk-budget", 64, state=tmp_path, key=keys[0]) as greedy:
        large = {"expression": "arange(2**20)", "format": "npy"}
        jobs = [greedy.wait(greedy.submit("eval", large)) for _ in range(8)]
        assert [job["state"] for job in jobs] == ["done"] * 5 + ["failed"] * 3
        assert "disk is too full" in jobs[-1]["error"]
        quiet = greedy.as_client(keys[1])
        assert quiet.wait(quiet.submit("eval", large))["state"] == "done"
