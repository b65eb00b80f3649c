import base64
import gzip
import json
import os
import random
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

import inspan
from support.images import as_npy, bad_files, column_40, long_job, opened, saved, speckles
from support.program import ENDLESS, FORM_TYPE, SAMPLES, Server, form, wait_until

LINE = saved(column_40(), "PNG")


def exchange(server, *messages):
    """Sends each message, and gives what came back for it."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        answers = []
        for message in messages:
            connection.sendall(message)
            answers.append(connection.recv(65536))
        return answers


def head(length, *extra):
    lines = ["POST /v1/ops/hough HTTP/1.1", "Host: localhost", f"Content-Type: {FORM_TYPE}"]
    return "\r\n".join([*lines, f"Content-Length: {length}", *extra, "", ""]).encode()


def test_takes_parameters_and_run_options_as_fields(server):
    fields = {"merge": "false", "threshold": 50, "min-angle": 0, "rho": "", "picture": "true"}
    running = {"devices": "cpu,opencl:0", "split": "50,50", "threads": 1, "profile": "1"}
    status, result = server.hough({"image": LINE, **fields, **running})
    expected = inspan.hough(column_40(), merge=False, threshold=50, picture=True)
    assert status == 200
    assert result["lines"] == expected.lines.tolist()
    assert [device["share"] for device in result["run"]["devices"]] == [0.5, 0.5]
    assert result["run"]["profile"]["by_path"][0]["name"] == "read"
    picture = result["picture"].removeprefix("data:image/png;base64,")
    assert_array_equal(opened(base64.b64decode(picture, validate=True)), expected.picture)


def test_describes_itself(server, cli_json):
    status, described = server.request("GET", "/v1/ops")
    assert described.pop("limits")["body_bytes"] == 4 << 20
    assert (status, described) == (200, cli_json("ops"))
    assert server.request("GET", "/v1/ops/hough") == (200, described["operations"][0])
    assert server.request("GET", "/v1/devices") == (200, cli_json("devices"))
    assert server.request("GET", "/v2/health/ready")[0] == 200


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({}, 400, "needs its input 'image'"),
        ({"image": LINE, "angles": -5}, 400, "angles must be"),
        ({"image": LINE, "colour": "red"}, 400, "no parameter 'colour'"),
        ({"image": LINE, "devices": "cuda:9"}, 400, "no device 'cuda:9'"),
        ({"image": LINE, "threads": "all"}, 400, "threads must be"),
        ({"image": LINE, "edges": b'\xff"\n<b>'}, 400, '"\\x0a<b>'),
        ([("image", LINE), ("image", LINE)], 400, "twice"),
        ({"file": bytes(9999)}, 400, "goes under 'image'"),
        ({"image": SAMPLES / "sudoku.png"}, 415, "not an image"),
        ({"image": bytes(5 << 20)}, 413, "the limit is 4 MiB"),
    ],
)
def test_refuses_a_bad_form_with_its_cause(server, fields, status, cause):
    answered, result = server.hough(fields)
    assert answered == status
    assert cause in result["error"]


def test_refuses_bad_files(server):
    for contents, code, cause in bad_files().values():
        status, result = server.hough({"image": contents})
        assert (status // 100, result["code"]) == (4, code)
        assert result["error"].startswith("image 'upload.bin': ")
        assert cause in result["error"]


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("PUT", "/v1/ops/hough", {}, 405),
        ("DELETE", "/v1/ops", {}, 405),
        ("POST", "/v1/ops/huff", {}, 404),
        ("POST", "/v1/ops/hough@2", {}, 404),
        ("GET", "/nothing", {}, 404),
        ("POST", "/v1/ops/hough", {"Content-Type": "application/json"}, 415),
        ("POST", "/v1/ops/hough", {"Content-Type": FORM_TYPE}, 400),
        ("POST", "/v1/ops/hough?angles=9", {"Content-Type": FORM_TYPE}, 400),
        ("GET", "/v1/ops", {"Host": "site.example"}, 403),
        ("GET", "/v1/ops", {"Origin": "http://site.example"}, 403),
    ],
)
def test_refuses_a_bad_request(server, method, path, headers, status):
    assert server.request(method, path, b"{}", headers)[0] == status


def test_speaks_http(server):
    body = form({"image": LINE})
    go_on, first, second = exchange(
        server, head(len(body), "Expect: 100-continue"), body, head(len(body)) + body
    )
    assert go_on.startswith(b"HTTP/1.1 100")
    assert b'"lines":[[40,0,100]]' in first
    assert b'"lines":[[40,0,100]]' in second
    assert exchange(server, head(1 << 50))[0].startswith(b"HTTP/1.1 413")
    assert exchange(server, b"\x16\x03\x01 nonsense\r\n\r\n")[0].startswith(b"HTTP/1.1 400")
    assert exchange(server, b"HEAD /v1/ops HTTP/1.1\r\n\r\n")[0].endswith(b"\r\n\r\n")
    chunks = iter([body[:50], body[50:]])
    assert server.request("POST", "/v1/ops/hough", chunks, {"Content-Type": FORM_TYPE})[0] == 200


def test_serves_many_at_once_beside_stalled_clients(server):
    stalled = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(20)]
    for connection in stalled:
        connection.sendall(head(1000) + b"--")
    images = [speckles(100 + size, 150) for size in range(24)]

    def lines(image):
        return server.hough({"image": as_npy(image), "threshold": 15})[1]["lines"]

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lines, images))
    for connection in stalled:
        connection.close()
    assert answers == [inspan.hough(image, threshold=15).lines.tolist() for image in images]


@pytest.mark.parametrize(
    ("stop", "angles", "status"), [(signal.SIGTERM, 40, 200), (signal.SIGINT, 36000, 503)]
)
def test_sigterm_finishes_a_request_and_sigint_cancels_it(stop, angles, status):
    image, parameters = long_job()
    body = form({"image": saved(image, "PNG"), **parameters, "angles": angles})
    with Server() as running:
        idle, busy = running.connect(), running.connect()
        idle.connect()
        busy.request("POST", "/v1/ops/hough", body, {"Content-Type": FORM_TYPE})
        wait_until(running.workers)
        running.process.send_signal(stop)
        response = busy.getresponse()
        assert response.status == status
        assert ("lines" in json.load(response)) == (status == 200)
        running.process.wait(60)
        idle.close()
        busy.close()


def test_keeps_its_kernels_in_its_state_folder(tmp_path):
    with Server(state=tmp_path / "state") as running:
        assert running.hough({"image": LINE, "devices": "opencl:0"})[0] == 200
    assert list((tmp_path / "state/cache").iterdir())


def test_says_when_its_port_is_taken(server, cli):
    assert "already in use" in cli("serve", "--port", server.port, status=1).stderr
    assert "port must be" in cli("serve", "--port", 70000, status=2).stderr
    assert "another server" in cli("serve", "--port", 0, "--state", server.state, status=1).stderr


def test_a_call_ends_when_its_client_leaves_or_its_time_is_up(server):
    def running():
        return server.request("GET", "/v1/status")[1]["running"]

    connection = server.connect()
    connection.request("POST", "/v1/ops/eval", form(ENDLESS), {"Content-Type": FORM_TYPE})
    wait_until(running)
    connection.close()
    wait_until(lambda: running() == 0)
    status, answer = server.call("eval", ENDLESS | {"deadline": 0.2})
    assert (status, answer["code"]) == (408, "deadline_exceeded")


def test_unpacks_a_body_up_to_the_same_limit(server):
    headers = {"Content-Type": FORM_TYPE, "Content-Encoding": "gzip"}
    packed = gzip.compress(form({"image": LINE}))
    assert server.request("POST", "/v1/ops/hough", packed, headers)[1]["lines"] == [[40, 0, 100]]
    assert server.request("POST", "/v1/ops/hough", gzip.compress(bytes(9 << 20)), headers)[0] == 413
    assert server.request("POST", "/v1/ops/hough", packed[:-20], headers)[0] == 400


def test_takes_absolute_targets_and_streams_to_http_1_0(server):
    for authority, status in (f"127.0.0.1:{server.port}", b"200"), ("site.example", b"403"):
        asked = f"GET http://{authority}/v1/status HTTP/1.1\r\nHost: localhost\r\n\r\n"
        assert exchange(server, asked.encode())[0].split()[1] == status
    id = server.submit("hough", {"image": LINE})
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(f"GET /v1/jobs/{id}/events HTTP/1.0\r\n\r\n".encode())
        with connection.makefile("rb") as answer:
            headers, _, body = answer.read().partition(b"\r\n\r\n")
    assert b"chunked" not in headers
    assert [json.loads(line) for line in body.splitlines()][-1]["state"] == "done"


def test_damaged_forms_and_tensors_are_the_clients_fault(server):
    tensor = {"name": "image", "shape": [2, 2], "datatype": "UINT8", "data": [[0, 1], [1, 0]]}
    bodies = {
        "/v1/ops/hough": form({"image": as_npy(speckles(9, 9)), "angles": 90, "picture": ".png"}),
        "/v2/models/hough/infer": json.dumps(
            {"inputs": [tensor], "outputs": [{"name": "lines"}]}
        ).encode(),
    }
    chance = random.Random(1)
    statuses = set()
    for _ in range(int(os.environ.get("INSPAN_FUZZ_ROUNDS", 1000))):
        path, body = chance.choice(list(bodies.items()))
        at, other = chance.randrange(len(body)), chance.randrange(len(body))
        patch = chance.choice([body[other : other + chance.randrange(9)], chance.randbytes(1)])
        damaged = body[:at] + patch + body[at + chance.randrange(4) :]
        statuses.add(server.fetch("POST", path, damaged, {"Content-Type": FORM_TYPE})[0])
    assert {200, 400} <= statuses <= {200, 400, 413, 415}
