"""Tokens between real processes on PoCL, and the options at each front door."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import inspan
from support.images import saved
from support.program import BUILD, PROGRAM, SAMPLES

LINE = np.zeros((100, 100), np.uint8)
LINE[:, 40] = 255


def crowd(tmp_path, *, policy, processes, kills, overlap):
    script = Path(__file__).with_name("crowd.py")
    command = [sys.executable, script, policy, processes, kills, overlap]
    environment = {**os.environ, "INSPAN_TOKEN_DIR": str(tmp_path), "OPENBLAS_NUM_THREADS": "1"}
    return json.loads(
        subprocess.check_output(list(map(str, command)), env=environment, timeout=600)
    )


def test_32_processes_with_kills_keep_the_count_and_get_right_answers(tmp_path):
    seen = crowd(tmp_path, policy="tokens:2", processes=32, kills=25, overlap=2)
    calls = seen["calls"]
    assert all(call["is_right"] and not call["warnings"] for call in calls)
    assert len({call["process"] for call in calls}) >= 32
    assert any(not call["spans"] for call in calls)
    assert seen["killed_holders"] >= 5
    assert seen["most_at_once"] == [2, 2]
    assert seen["left_held"] == 0


def test_the_same_witness_sees_a_crowd_without_tokens(tmp_path):
    seen = crowd(tmp_path, policy="gpu-always", processes=6, kills=0, overlap=3)
    assert min(seen["most_at_once"]) > 2


def test_devices_shows_who_holds_what(cli, cli_json):
    flags = ["--devices", "opencl:1", "--policy", "single", "--workers", "3"]
    command = [PROGRAM, "detect", SAMPLES / "vtest.avi", "--scale", "1.01", *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 120
            while not (holders := inspan.devices()[2].holders) and time.monotonic() < deadline:
                time.sleep(0.01)
            (holder,) = holders
            assert (holder.process, holder.program) == (process.pid, "inspan")
            assert (holder.task, holder.stopped) == ("detect/scan", False)
            assert f"process {process.pid} inspan: detect/scan for" in cli("devices").stdout
            with inspan.using("opencl:1", policy="single"):
                shares = dict(inspan.evaluate(inspan.array(np.ones(9)) + 1).run.devices)
            assert shares == {"cpu": 1}
        finally:
            process.kill()
    assert cli_json("devices")["devices"][2]["holders"] == []


@pytest.mark.parametrize(
    ("options", "share"),
    [
        ({"policy": "cpu-only"}, 0),
        ({"policy": "tokens:0"}, 0),
        ({"policy": "single"}, 1),
        ({"policy": "priority", "priority": 2}, 0),
        ({"policy": "priority:2", "priority": 2}, 1),
    ],
)
def test_every_door_takes_a_policy(options, share, cli_json, server):
    def of(answer):
        return {device["id"]: device["share"] for device in answer["run"]["devices"]}["opencl:0"]

    options = {"devices": "opencl:0", **options}
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    assert of(cli_json("hough", "-", *flags, input=saved(LINE, "PNG"))) == share
    assert of(server.hough({"image": saved(LINE, "PNG"), **options})[1]) == share
    assert dict(inspan.hough(LINE, **options).run.devices)["opencl:0"] == share
    with inspan.using(**options):
        assert dict(inspan.hough(LINE).run.devices)["opencl:0"] == share
        assert dict(inspan.evaluate(inspan.array(LINE) * 2).run.devices).get("opencl:0", 0) == share


def test_wrong_policies_and_configurations_are_named(cli, cli_json, server, tmp_path):
    with pytest.raises(inspan.Error, match="policy must be adaptive"), inspan.using(policy="all"):
        pass
    assert server.hough({"image": saved(LINE, "PNG"), "policy": "tokens:x"})[0] == 400
    assert "priority must be" in cli("eval", "1", "--priority", 0, status=2).stderr

    environment = {**os.environ, "INSPAN_CONFIG": "my.toml"}
    (tmp_path / "my.toml").write_text('tokens = 3\n[gpu."opencl:1"]\npolicy = "cpu-only"\n')
    devices = cli_json("devices", env=environment)["devices"]
    assert [(d["policy"], d["tokens"]) for d in devices[1:]] == [("tokens:3", 3), ("cpu-only", 0)]
    (tmp_path / "my.toml").write_text("tokens = 3\n\n[node.a]\ntokns = 1\n")
    for command in ["devices"], ["eval", "1"], ["serve", "--port", "0"]:
        message = cli(*command, env=environment, status=2).stderr
        assert "configuration 'my.toml': line 4: 'tokns' is no setting" in message


def test_a_folder_that_cannot_hold_tokens_gives_a_warning(cli_json):
    environment = {**os.environ, "INSPAN_TOKEN_DIR": "absent"}
    answer = cli_json(
        "hough", "-", "--devices", "opencl:0", input=saved(LINE, "PNG"), env=environment
    )
    assert "hold only within this process" in answer["warnings"][0]


@pytest.mark.parametrize(("reading", "share"), [("10 0", 1), ("95 0", 0), (f"10 {2**50}", 0)])
def test_utilization_reads_nvml(reading, share, cli_json, tmp_path):
    environment = {
        **os.environ,
        "INSPAN_CUDA_LIBRARY": str(BUILD / "lib/libcuda_double.so"),
        "INSPAN_NVRTC_LIBRARY": str(BUILD / "lib/libnvrtc_double.so"),
        "INSPAN_NVML_LIBRARY": str(BUILD / "lib/libnvml_double.so"),
        "INSPAN_TOKEN_DIR": str(tmp_path),
        "NVML_DOUBLE_READING": reading,
    }
    flags = ["--devices", "cuda:0", "--policy", "utilization", "--angles", 4]
    answer = cli_json("hough", "-", *flags, input=saved(LINE, "PNG"), env=environment)
    assert answer["run"]["devices"][0] == {"id": "cuda:0", "share": share}
