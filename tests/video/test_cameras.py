"""A camera that is lost and comes back, and tracks that are announced."""

import itertools
import json
import signal
import subprocess
import threading

import pytest

import inspan
from support.detection import MEGAMIND, QUICK, QUICK_FLAGS, X264, excerpt, opencv_frames
from support.images import saved
from support.loopback import Quiet, on_loopback
from support.program import PROGRAM


@pytest.fixture(scope="module")
def jpegs():
    return [saved(frame, "JPEG") for frame in itertools.islice(opencv_frames(MEGAMIND), 30, 42)]


def camera(*connections):
    """Each is a status, or the JPEGs that it sends; None among them is the last boundary."""
    waiting = list(connections)

    class Camera(Quiet):
        def do_GET(self):
            own = waiting.pop(0) if waiting else 503
            self.send_response(own if isinstance(own, int) else 200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
            self.end_headers()
            head = b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
            for jpeg in [] if isinstance(own, int) else own:
                self.wfile.write(head % len(jpeg) + jpeg + b"\r\n" if jpeg else b"--next--\r\n")
                threading.Event().wait(0.04)

    return on_loopback(Camera)


def test_a_lost_camera_is_opened_again_and_the_gap_is_reported(jpegs):
    with camera(jpegs[:6], 503, 503, [*jpegs[6:], None]) as url:
        found = inspan.detect(url, **QUICK, live=False)
    assert [frame.index for frame in found.frames] == list(range(12))
    before, after = found.frames[5:7]
    assert [frame.gap > 0 for frame in found.frames] == [frame is after for frame in found.frames]
    assert after.time - before.time == pytest.approx(after.gap, abs=0.1)
    assert after.gap >= 0.25 + 0.5 + 1, "each pause is twice the last"
    assert (found.complete, after.cut) == (False, True)
    assert any(f"gap of {after.gap:.1f} s" in warning for warning in found.warnings)


def test_a_stride_does_not_hide_the_gap(jpegs):
    with camera(jpegs[:6], [*jpegs[6:], None]) as url:
        found = inspan.detect(url, **QUICK, live=False, stride=4)
    assert [frame.gap > 0 for frame in found.frames] == [False, False, True]


def test_it_is_given_up_in_the_end(jpegs):
    with camera(jpegs[:4]) as url:
        found = inspan.detect(url, **QUICK, live=False, reconnect=0.5)
    assert found.processed == 4
    assert "tried again for up to 0.5 s" in found.warnings[0]
    assert (found.complete, "given up" in found.warnings[-1]) == (False, True)
    with camera(jpegs[:4], 503, [*jpegs[:4], None]) as url:
        assert inspan.detect(url, **QUICK, live=False).processed == 8, "its picture may stand still"
    with camera(jpegs[:4], jpegs[4:]) as url:
        assert inspan.detect(url, **QUICK, live=False, reconnect=0).processed == 4


def test_the_command_tells_of_a_loss_and_a_start_at_once_and_ctrl_c_ends_the_wait(jpegs):
    with camera(jpegs) as url:
        command = [PROGRAM, "detect", url, "--tracks", "-", *QUICK_FLAGS]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as process:
            started = json.loads(process.stdout.readline())
            assert any("is tried again" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            events = [started, *map(json.loads, process.stdout)]
    assert (started["ended"], started["count"]) == (False, 3)
    assert [event["ended"] for event in events if event["number"] == started["number"]] == [
        False,
        True,
    ]


def test_a_files_tracks_are_announced_only_on_request(tmp_path):
    film, events, plain = excerpt(tmp_path / "a.mp4", *X264), [], []
    tracks = inspan.detect(film, **QUICK, announce=True, on_track=events.append).tracks
    inspan.detect(film, **QUICK, on_track=plain.append)
    numbers = sorted(track.number for track in tracks)
    for ended in False, True:
        assert sorted(event.number for event in events if event.ended is ended) == numbers != []
    assert [event.ended for event in plain] == [None] * len(tracks)
