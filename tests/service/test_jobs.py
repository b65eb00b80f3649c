import json
import os
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

import inspan
from support.detection import MEGAMIND, QUICK, summary
from support.images import as_npy, column_40
from support.program import (
    ENDLESS,
    FORM_TYPE,
    PROGRAM,
    Server,
    add_key,
    children_of,
    form,
    skip_without_sandbox,
    state_of,
    wait_until,
)

LINE = {"image": as_npy(column_40())}
CLIP = {"image": MEGAMIND.read_bytes(), **QUICK, "end": 4}


def events_of(server, id, query=""):
    with closing(server.connect()) as connection:
        connection.request("GET", f"/v1/jobs/{id}/events{query}")
        yield from map(json.loads, connection.getresponse())


def test_a_job_gives_what_a_call_gives(server):
    status, headers, body = server.fetch(
        "POST", "/v1/jobs/hough", form(LINE), {"Content-Type": FORM_TYPE}
    )
    id = json.loads(body)["id"]
    assert (status, headers["Location"]) == (202, f"/v1/jobs/{id}")
    job = server.wait(id)
    assert (job["state"], job["progress"], job["result"]["lines"]) == ("done", 1, [[40, 0, 100]])
    assert job["created"] <= job["started"] <= job["finished"] < job["expires"]
    assert server.request("GET", f"/v1/jobs/{id}/result") == (200, job["result"])
    assert server.request("DELETE", f"/v1/jobs/{id}")[1]["state"] == "done"
    assert server.request("GET", "/v1/jobs?limit=1")[1]["jobs"][0]["id"] == id
    server.request("DELETE", f"/v1/jobs/{id}?forget=true")
    assert server.request("GET", f"/v1/jobs/{id}")[0] == 404
    assert not list((server.state / "jobs").glob(f"{id}*"))

    failed = server.wait(server.submit("hough", {"image": b"words"}))
    assert (failed["state"], failed["code"], failed["result"]) == (
        "failed",
        "unsupported_format",
        None,
    )
    assert server.request("GET", f"/v1/jobs/{failed['id']}/result")[0] == 415
    assert server.post("/v1/jobs/hough", LINE | {"priority": "top"})[0] == 400


def test_frames_and_tracks_are_streamed_and_can_be_resumed(server):
    id = server.submit("detect", CLIP)
    events = list(events_of(server, id))
    result = server.job(id)["result"]
    assert summary(result["frames"]) == summary(inspan.detect(MEGAMIND, **QUICK, end=4).frames)
    records = [event for event in events if "record" in event]
    assert [each["record"] for each in records if each["event"] == "frames"] == result["frames"]
    assert sum(each["event"] == "tracks" for each in records) == len(result["tracks"]) > 0
    assert (events[-1]["event"], events[-1]["state"]) == ("end", "done")
    assert list(events_of(server, id, "?after=7")) == [*records[7:], events[-1]]


def test_partial_results_come_while_it_runs_and_cancelling_ends_it(server):
    id = server.submit("detect", {"image": CLIP["image"], "scale": 1.02, "min_size": 50})
    events = events_of(server, id)
    assert next(event for event in events if event["event"] == "frames")["record"]["index"] == 0
    wait_until(lambda: server.job(id)["progress"] > 0)
    assert server.request("GET", f"/v1/jobs/{id}/result")[0] == 409
    assert server.request("DELETE", f"/v1/jobs/{id}")[1]["state"] == "cancelled"
    assert list(events)[-1]["state"] == "cancelled"
    wait_until(lambda: server.request("GET", "/v1/status")[1]["running"] == 0)
    assert server.job(id)["state"] == "cancelled"


def test_priority_deadline_and_a_full_queue():
    with Server("--workers", 1, "--queue", 4) as server:
        blocker = server.submit("eval", ENDLESS)
        server.wait(blocker, ["running"])
        late = server.wait(server.submit("hough", LINE | {"deadline": 0.05}))
        assert (late["code"], "started" in late) == ("deadline_exceeded", False)
        ids = [server.submit("hough", LINE | {"priority": rank}) for rank in (9, "", 1, 5)]
        for route in "jobs", "ops":
            status, headers, _ = server.fetch(
                "POST", f"/v1/{route}/hough", form(LINE), {"Content-Type": FORM_TYPE}
            )
            assert (status, int(headers["Retry-After"]) >= 1) == (429, True)
        server.request("DELETE", f"/v1/jobs/{blocker}")
        assert sorted(ids, key=lambda id: server.wait(id)["started"]) == [
            ids[at] for at in (2, 1, 3, 0)
        ]
        assert (
            server.wait(server.submit("eval", ENDLESS | {"deadline": 0.3}))["code"]
            == "deadline_exceeded"
        )


def test_jobs_leave_a_worker_for_calls():
    with Server("--workers", 2) as server:
        first, second = server.submit("eval", ENDLESS), server.submit("eval", ENDLESS)
        server.wait(first, ["running"])
        assert server.hough(LINE)[0] == 200
        assert server.job(second)["state"] == "queued"


def test_a_client_who_has_used_less_time_goes_first(tmp_path):
    keys = [add_key(tmp_path, name) for name in ("heavy", "light")]
    with Server("--workers", 1, state=tmp_path, key=keys[0]) as heavy:
        light = heavy.as_client(keys[1])
        blocker = heavy.submit("eval", ENDLESS)
        wait_until(lambda: heavy.job(blocker)["progress"] > 0)
        early = heavy.submit("hough", LINE | {"priority": 1})
        late = light.submit("hough", LINE | {"priority": 9})
        heavy.request("DELETE", f"/v1/jobs/{blocker}")
        assert light.wait(late)["started"] < heavy.wait(early)["started"]


def test_an_idempotency_key_gives_one_job_until_that_expires():
    key = {"Idempotency-Key": "order'; 17"}
    with Server("--expiry-seconds", 3) as server, ThreadPoolExecutor(8) as pool:
        (id,) = set(pool.map(lambda _: server.submit("eval", ENDLESS, key), range(8)))
        assert server.post("/v1/jobs/eval", {"expression": "1"}, key)[0] == 409
        server.request("DELETE", f"/v1/jobs/{id}")
        wait_until(lambda: server.request("GET", f"/v1/jobs/{id}")[0] == 404)
        assert not list((server.state / "jobs").iterdir())
        assert server.submit("eval", {"expression": "1"}, key) != id


def test_acknowledged_jobs_survive_kill_9(tmp_path):
    key = {"Idempotency-Key": "once"}
    with Server("--workers", 1, state=tmp_path) as server:
        done = server.wait(server.submit("hough", LINE))
        blocker = server.submit("eval", ENDLESS)
        server.wait(blocker, ["running"])
        handle = server.request("POST", "/v1/arrays", as_npy(np.arange(10**6)))[1]["handle"]
        adding = {"expression": "sum(a)", "a": handle}
        queued = [server.submit("eval", adding, key), server.submit("detect", CLIP)]
        cancelled = server.submit("hough", LINE)
        server.request("DELETE", f"/v1/jobs/{cancelled}")
        workers = wait_until(server.workers)
        server.kill()
    wait_until(lambda: not any(is_running(worker) for worker in workers))
    (tmp_path / "jobs/never-acknowledged.input").write_text("half")
    with Server(state=tmp_path) as server:
        assert server.job(done["id"]) == done
        assert server.submit("eval", adding, key) == queued[0]
        server.wait(blocker, ["running"])
        server.request("DELETE", f"/v1/jobs/{blocker}")
        assert server.wait(queued[0])["result"]["value"] == sum(range(10**6))
        assert len(server.wait(queued[1])["result"]["frames"]) > 90
        assert server.job(cancelled)["state"] == "cancelled"
        wait_until(lambda: not list((tmp_path / "jobs").glob("*.input")))


def is_running(process):
    return state_of(process) not in ("", "Z")


def test_the_command_line_follows_its_job_through_a_restart(tmp_path):
    flags = ["--cascade", "face_lbp", "--min-size", "60", "--end", "6", "--jsonl"]
    with Server(state=tmp_path) as server:
        command = [PROGRAM, "detect", MEGAMIND, *flags, "--server", server.url]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        first = process.stdout.readline()
        server.kill()
    with Server("--port", server.port, state=tmp_path), process:
        assert first + process.stdout.read() == subprocess.check_output(command[:-2], text=True)
    assert process.returncode == 0


def test_sigterm_finishes_what_runs_and_keeps_the_rest(tmp_path):
    with Server("--workers", 1, "--drain-seconds", 200, state=tmp_path) as server:
        running, waiting = server.submit("detect", CLIP), server.submit("eval", ENDLESS)
        server.wait(running, ["running", "done"])
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(220) == 0
    with Server("--drain-seconds", 0.2, state=tmp_path) as server:
        assert server.job(running)["state"] == "done"
        server.wait(waiting, ["running"])
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
    with Server(state=tmp_path) as server:
        server.wait(waiting, ["running"])


def test_a_full_disk_fails_that_request_and_damages_nothing(tmp_path):
    skip_without_sandbox()
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", 4 << 20, "--tmpfs", tmp_path]
    with Server(state=tmp_path, wrapper=[*small_disk, "--die-with-parent"]) as server:
        (process,) = children_of(server.process.pid)
        state = Path(f"/proc/{process}/root{tmp_path}")
        before = server.wait(server.submit("hough", LINE))
        status, answer = server.post("/v1/jobs/hough", {"image": bytes(5 << 20)})
        assert status == 507
        assert "disk is too full" in answer["error"]
        vast = server.wait(server.submit("eval", {"expression": "arange(10**6)", "format": "npy"}))
        assert (vast["state"], vast["code"]) == ("failed", "io_failure")

        stuck = server.submit("eval", ENDLESS | {"deadline": 2})
        with pytest.raises(OSError, match="No space"):
            (state / "filler").write_bytes(bytes(4 << 20))
        assert server.post("/v1/jobs/hough", LINE)[0] == 507
        assert server.hough(LINE)[0] == 200
        assert server.wait(stuck)["code"] == "deadline_exceeded"
        (state / "filler").unlink()

        assert server.wait(server.submit("hough", LINE))["state"] == "done"
        assert server.job(before["id"]) == before
        wait_until(lambda: {file.suffix for file in (state / "jobs").iterdir()} == {".result"})
        copies = {file.name: file.read_bytes() for file in state.glob("inspan.db*")}
        server.kill()
    for name, contents in copies.items():
        (tmp_path / name).write_bytes(contents)
    with closing(sqlite3.connect(tmp_path / "inspan.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        states = database.execute("SELECT state FROM jobs ORDER BY created").fetchall()
    assert states == [("done",), ("failed",), ("failed",), ("done",)]


def test_storage_is_bounded_for_each_client():
    with Server("--max-storage", 1) as server:
        id = server.wait(server.submit("eval", {"expression": "arange(130000)", "format": "npy"}))[
            "id"
        ]
        assert server.post("/v1/jobs/hough", LINE)[0] == 413
        server.request("DELETE", f"/v1/jobs/{id}?forget=true")
        assert (
            server.wait(server.submit("eval", {"expression": "arange(10**6)"}))["code"]
            == "too_large"
        )


def test_the_state_of_a_later_version_is_refused_untouched(cli, tmp_path):
    with closing(sqlite3.connect(tmp_path / "inspan.db")) as database:
        database.execute("PRAGMA user_version = 3")
    before = (tmp_path / "inspan.db").read_bytes()
    assert "later inspan" in cli("serve", "--port", 0, "--state", tmp_path, status=2).stderr
    assert (tmp_path / "inspan.db").read_bytes() == before


def signal_all(processes, number):
    for process in filter(is_running, processes):
        with suppress(ProcessLookupError):
            os.kill(process, number)


def test_a_worker_that_gets_its_request_after_the_server_has_died_ends():
    with Server() as server:
        server.wait(server.submit("hough", LINE))
        workers = server.workers()
        signal_all(workers, signal.SIGSTOP)
        server.wait(server.submit("eval", ENDLESS), ["running"])
        server.kill()
    try:
        signal_all(workers, signal.SIGCONT)
        wait_until(lambda: not any(map(is_running, workers)))
    finally:
        signal_all(workers, signal.SIGKILL)
