import os
import signal

import pytest

import inspan
from support.detection import MEGAMIND, QUICK, summary
from support.images import as_npy, speckles
from support.program import BUILD, ENDLESS, Server, wait_until

IMAGE = speckles(120, 150)
ON_DEVICE = {"image": as_npy(IMAGE), "threshold": 15, "devices": "opencl:0"}


def devices_of(result):
    return [device["id"] for device in result["run"]["devices"] if device["share"] > 0]


@pytest.mark.parametrize(
    ("fault", "warning"), [("abort", "crashed"), ("hang", "hung"), ("fail", "will not run")]
)
def test_a_faulty_driver_costs_a_worker_but_not_the_job(fault, warning, tmp_path):
    expected = inspan.hough(IMAGE, threshold=15, devices="opencl:0").lines.tolist()
    with Server(
        "--hang-seconds",
        5 if fault == "hang" else 60,
        INSPAN_OPENCL_LIBRARY=str(BUILD / "lib/libopencl_double.so"),
        INSPAN_TEST_FAULT=str(tmp_path / "fault"),
    ) as server:
        wait_until(lambda: devices_of(server.hough(ON_DEVICE)[1]) == ["opencl:0"])
        before = server.workers()
        (tmp_path / "fault").write_text(fault)
        result = server.wait(server.submit("hough", ON_DEVICE))["result"]
        assert (result["lines"], devices_of(result)) == (expected, ["cpu"])
        assert warning in result["warnings"][0]
        wait_until(lambda: devices_of(server.hough(ON_DEVICE)[1]) == ["opencl:0"])
        assert not set(server.workers()) & set(before)


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_frames_are_neither_lost_nor_repeated_when_a_worker_is(blow):
    with Server("--hang-seconds", 2) as server:
        frames = []

        def on_frame(frame):
            if not frames:
                os.kill(server.workers()[0], blow)
            frames.append(frame)

        slow = QUICK | {"min_size": 40, "scale": 1.1, "end": 8}
        result = inspan.connect(server.url).detect(MEGAMIND, **slow, threads=1, on_frame=on_frame)
        assert summary(frames) == summary(inspan.detect(MEGAMIND, **slow).frames)
        assert "done again on the CPU" in result.warnings[0]
        wait_until(lambda: any(line["event"] == "worker_lost" for line in server.log()))


def test_a_job_that_keeps_crashing_its_worker_fails_alone():
    with Server() as server:
        id = server.submit("eval", ENDLESS)
        struck = set()
        for _ in range(2):
            (worker,) = wait_until(lambda: set(server.workers()) - struck)
            struck.add(worker)
            os.kill(worker, signal.SIGTRAP)
        assert "crashed" in server.wait(id)["error"]
        assert server.call("eval", {"expression": "1 + 1"})[1]["value"] == 2


def test_a_call_beyond_the_limit_on_memory_is_refused():
    with Server("--max-memory", 400) as server:
        for expression in (
            "sort(arange(10**9))",
            "a = sort(arange(4e7)); sum(sort(-a) + sort(a * 2) + a)",
        ):
            status, answer = server.call("eval", {"expression": expression})
            assert (status, answer["code"]) == (413, "too_large"), answer
        assert server.call("eval", {"expression": "1 + 1"})[1]["value"] == 2
