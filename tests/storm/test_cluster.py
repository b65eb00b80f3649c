"""The topologies on ZooKeeper, Nimbus, a supervisor and two workers, each in a JVM of its own."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import inspan
from support.detection import MEGAMIND
from support.multilang import check_results
from support.program import ROOT, SANITIZED, descendants_of, skip_without_sandbox, wait_until
from support.scenes import traffic

LAUNCHER = [sys.executable, ROOT / "cluster/local_storm.py"]

pytestmark = pytest.mark.skipif(SANITIZED, reason="a JVM cannot run under the sanitizers")


@contextlib.contextmanager
def local_storm(*words):
    skip_without_sandbox()
    with subprocess.Popen([*LAUNCHER, *map(str, words)]) as launcher:
        try:
            yield launcher
            assert launcher.wait(600) == 0
        finally:
            launcher.terminate()


def test_no_daemon_starts_without_a_private_network(tmp_path):
    command = [*LAUNCHER, "--out", tmp_path / "out"]
    without_bubblewrap = os.environ | {"PATH": str(tmp_path)}
    refused = subprocess.run(command, env=without_bubblewrap, capture_output=True, text=True)
    assert (refused.returncode, "give --open-ports" in refused.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


def test_a_killed_bolt_loses_and_repeats_nothing(cli_json, tmp_path):
    flags = ["--cascade", "face", "--min-size", "40"]
    out = tmp_path / "out"
    with local_storm(MEGAMIND, "--out", out, "--timeout", 10, "--", *flags) as launcher:
        wait_until(
            lambda: sum(len(f.read_bytes().splitlines()) for f in out.glob("*.frames.jsonl")) >= 30,
            400,
        )
        bolts = descendants_of(launcher.pid, "--stage search")
        assert len(bolts) == 2
        os.kill(bolts[0], signal.SIGKILL)
        assert not list(out.glob("*.json"))
        wait_until(lambda: set(descendants_of(launcher.pid, "--stage search")) - set(bolts), 400)
    alone = cli_json("detect", MEGAMIND, *flags)
    assert (alone["processed"], len(alone["tracks"]) > 3) == (270, True)
    check_results(*out.glob("*.json"), alone)
    wait_until(lambda: not Path(f"/proc/{bolts[1]}").exists())


def test_the_layers_of_plates_pass_frames_in_their_tuples(cli_json, tmp_path):
    road, out = tmp_path / "a road", tmp_path / "out"
    road.mkdir()
    for at, frame in enumerate(traffic()):
        inspan.write_image(road / f"{at}.png", frame)
    with local_storm(
        road, "--out", out, "--operation", "plates", "--inline", "--", "--policy", "priority"
    ):
        alone = cli_json("plates", road)
    assert [plate["text"] for plate in alone["plates"]] == ["KX58RTZ", "7241KMR"]
    check_results(*out.glob("*.json"), alone)
