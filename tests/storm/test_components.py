"""The spout and the bolts, with these tests in Storm's place."""

import base64
import http.server
import json
import os
import random
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

import inspan
from support.detection import MEGAMIND, QUICK_FLAGS, ffmpeg, frame_times
from support.loopback import Quiet, on_loopback
from support.multilang import HEARTBEAT, Component, check_results, lines_in
from support.networks import PP_OCR, colour_finder, real_models
from support.program import SAMPLES, wait_until
from support.scenes import traffic

PORTRAIT = SAMPLES / "messi5.jpg"
# It has two scene cuts.
CLIP = [*QUICK_FLAGS, "--start", "3", "--end", "7", "--stride", "2"]


def take(spout, count):
    emitted = {}
    wait_until(lambda: emitted.update(spout.order("next")) or len(emitted) == count)
    return emitted


def relay(spout, bolts, reducer, out, results=1):
    """One tuple at a time."""
    while len(list(out.glob("*.json"))) < results:
        ((id, fields),) = take(spout, 1).items()
        for bolt in bolts:
            fields = bolt.transform(*fields)
        given = reducer.give(*fields)
        assert reducer.receive() == {"command": "ack", "id": given}
        spout.order("ack", id)
    return sorted(out.glob("*.json"))


def test_a_bolt_takes_a_path_or_a_data_url():
    expected = inspan.detect(PORTRAIT, neighbors=1)
    assert len(expected.boxes) > 0
    url = "data:image/jpeg;base64," + base64.b64encode(PORTRAIT.read_bytes()).decode()
    with Component("bolt", "--neighbors", 1) as bolt:
        image, video, frame = bolt.transform(str(PORTRAIT))
        assert (image, video) == (str(PORTRAIT), "")
        found = {key: getattr(expected, key).tolist() for key in ("boxes", "scores", "votes")}
        assert json.loads(frame) == found
        image, video, frame = bolt.transform(url, "gate\nend\n", '{"mine": "\u00e9"}')
        assert (image, video, json.loads(frame)) == ("", "gate\nend\n", found | {"mine": "\u00e9"})


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ([], "first field"),
        ([7], "first field"),
        (["absent.png"], "absent.png"),
        (["data:;base64,%%%%"], "not base64"),
        (["data:;base64,AAAA"], "the data URL"),
        ([str(PORTRAIT), 1], "not of the form"),
        ([str(PORTRAIT), "a", "{"], "not JSON"),
        ([str(PORTRAIT), "a", "[]"], "no JSON object"),
        ([str(PORTRAIT), "a", "[" * 100_000], "nested"),
    ],
)
def test_a_bad_tuple_fails_alone(fields, cause):
    with Component("bolt", *QUICK_FLAGS) as bolt:
        assert bolt.transform(*fields) is None
        assert cause in bolt.errors[0]
        assert bolt.transform(str(PORTRAIT)) is not None


def test_a_bolt_whose_work_is_stuck_shows_signs_of_life(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with Component("bolt", "--workers", 1, *QUICK_FLAGS) as bolt:
        stuck = bolt.give(str(tmp_path / "pipe"))
        for _ in range(3):
            bolt.send([4, 5])  # The tasks that a tuple went to.
            bolt.send(HEARTBEAT)
            assert bolt.receive() == {"command": "sync"}
        bolt.send({"id": "t", "comp": "__system", "stream": "__tick", "task": -1, "tuple": [1]})
        assert bolt.receive() == {"command": "ack", "id": "t"}

        # Once its queue is full it reads no heartbeat, and speaks unasked.
        waiting = [bolt.give("absent.png") for _ in range(70)]
        assert [bolt.receive(), bolt.receive()] == [{"command": "sync"}] * 2
        (tmp_path / "pipe").write_bytes(PORTRAIT.read_bytes())
        ended = []
        while len(ended) <= len(waiting):
            ended += [message["id"]] if "id" in (message := bolt.receive()) else []
        assert ended == [stuck, *waiting]


def test_what_a_driver_prints_stays_out_of_the_protocol(tmp_path):
    small = tmp_path / "small.png"
    inspan.write_image(small, inspan.read_image(PORTRAIT)[:100, 200:300])
    flags = ["--devices", "opencl:0", "--cascade", "face_lbp"]
    with Component("bolt", *flags) as bolt:
        assert (
            json.loads(bolt.transform(str(small))[2])["boxes"]
            == inspan.detect(small, cascade="face_lbp").boxes.tolist()
        )
        descriptors = Path(f"/proc/{bolt.process.pid}/fd")
        assert (descriptors / "1").samefile(descriptors / "2")
        assert (descriptors / "0").samefile(os.devnull)


@pytest.mark.parametrize(
    ("words", "given", "cause"),
    [
        (["bolt", "--scale", "0"], "", "scale"),
        (["bolt", "--cascade", "nothing"], "", "nothing"),
        (["bolt", "--formats", "###"], "", "formats"),
        (["bolt", "--stage", "read"], "", "--operation plates"),
        (["bolt", "--stage", "tracks"], "", "--out"),
        (["spout", "a.mp4"], "", "--out"),
        (["bolt"], "", "handshake"),
        (["bolt"], "hello\nend\n", "not JSON"),
        (["bolt"], "{}\nend\n", "pidDir"),
    ],
)
def test_a_wrong_start_names_its_cause(words, given, cause, cli):
    done = cli(*words, input=given.encode(), status=2)
    assert (done.stdout, cause in done.stderr) == ("", True)


def test_the_spout_waits_for_acks_and_replays_what_fails(tmp_path):
    flags = ["--out", tmp_path / "out", "--spool", tmp_path / "spool", "--pending", 3]
    with Component("spout", *flags, MEGAMIND) as spout:
        assert spout.order("activate") == {}
        (first, fields), (second, _), (third, _) = take(spout, 3).items()
        spout.order("ack", second)
        assert not any(spout.order("next") for _ in range(10))
        assert {file.name for file in tmp_path.glob("spool/*/*")} == {"0.npy", "2.npy"}
        spout.order("fail", first)
        assert take(spout, 1) == {first: fields}
        for id in first, third, third, "unknown":
            spout.order("ack", id)
        assert [json.loads(fields[2])["index"] for fields in take(spout, 3).values()] == [3, 4, 5]


def test_spouts_share_the_sources(tmp_path):
    # Past the thousand members that other JSON may have.
    components = {str(task): "bolt" for task in range(2000)} | {"9": "frames", "10": "frames"}
    for task, expected in (9, {"a", "c"}), (10, {"b"}):
        context = {"task->component": components, "taskid": task}
        with Component("spout", "--out", tmp_path, *"abac", context=context) as spout:
            ends = take(spout, len(expected)).values()
            assert {json.loads(fields[2])["source"] for fields in ends} == expected
            assert not any(spout.order("next") for _ in range(5))


@pytest.mark.parametrize("seed", range(3))
def test_losses_replays_and_crashes_leave_the_results_of_one_machine(seed, cli_json, tmp_path):
    chance = random.Random(seed)
    video = (
        MEGAMIND
        if seed
        else ffmpeg(
            "-i", MEGAMIND, "-an", "-preset", "ultrafast", "-g", 20, "-bf", 2, tmp_path / "a.mp4"
        )
    )
    out = tmp_path / "out"
    spool = ["--spool", tmp_path / "spool"] * (seed != 1)
    alone = cli_json("detect", video, *CLIP)
    assert sum(frame["cut"] for frame in alone["frames"]) == 2
    lives = 0
    with Component("bolt", *CLIP) as bolt:
        while not list(out.glob("*.json")):
            lives += 1
            with (
                Component("spout", "--out", out, *spool, "--pending", 6, *CLIP, video) as spout,
                Component("bolt", "--stage", "tracks", "--out", out, *CLIP) as reducer,
            ):
                for _ in range(chance.randrange(2, 6)):
                    batch = {}
                    for _ in range(6):
                        batch |= spout.order("next") if batch else take(spout, 1)
                    tuples = [(id, bolt.transform(*fields)) for id, fields in batch.items()]
                    tuples += chance.choices(tuples, k=2)
                    chance.shuffle(tuples)
                    sent = {reducer.give(*fields): id for id, fields in tuples[1:]}
                    barrier = reducer.give("", "no/name")
                    while (message := reducer.receive())["id"] != barrier:
                        assert message["command"] == "ack", reducer.errors
                        if message["id"] in sent:
                            spout.order("ack", sent[message["id"]])
                    for id in batch:
                        spout.order("fail", id)
                    if list(out.glob("*.json")):
                        break
                spout.kill()
                reducer.kill()
            if not list(out.glob("*.json")):
                for file in out.iterdir():  # As when the power fails within a write.
                    file.write_bytes(file.read_bytes() + b'{"ind')
    assert lives > 2
    check_results(next(out.glob("*.json")), alone)

    with Component("spout", "--out", out, *spool, *CLIP, video) as spout:
        assert not any(spout.order("next") for _ in range(10))
    assert not list(tmp_path.glob("spool/*"))


def test_plates_in_layers_give_the_results_of_one_machine(cli_json, tmp_path):
    (tmp_path / "road").mkdir()
    frames = traffic()
    for at, frame in enumerate([*frames, 255 - frames[0], 0 * frames[0]]):
        inspan.write_image(tmp_path / f"road/{at}.png", frame)
    flags = ["--operation", "plates", "--negative", "--min-length", 1]
    alone = cli_json("plates", tmp_path / "road", *flags[2:])
    assert [plate["text"] for plate in alone["plates"]][:2] == ["KX58RTZ", "7241KMR"]
    out = tmp_path / "out"
    with (
        Component("spout", *flags, "--out", out, tmp_path / "road") as spout,
        Component("bolt", *flags, "--stage", "find") as find,
        Component("bolt", *flags, "--stage", "read") as read,
        Component("bolt", *flags, "--stage", "tracks", "--out", out) as reducer,
    ):
        check_results(*relay(spout, [find, read], reducer, out), alone)


@pytest.mark.parametrize("operation", ["detect", "plates"])
def test_networks_see_colour_and_give_the_results_of_one_machine(
    operation, cli_json, monkeypatch, tmp_path
):
    (tmp_path / "road").mkdir()
    for at, frame in enumerate(traffic()[:3]):
        frame[:64, :64] = 255, 0, 0
        inspan.write_image(tmp_path / f"road/{at}.png", frame)
    (tmp_path / "a.onnx").write_bytes(colour_finder())
    flags, stages = ["--operation", operation, "--model", tmp_path / "a.onnx"], ["search"]
    if operation == "plates":
        real_models(monkeypatch, PP_OCR, "PP-OCRv6_rec_small.onnx")
        flags, stages = flags[:2], ["find", "read"]
    alone = cli_json(operation, tmp_path / "road", *flags[2:])
    assert alone["tracks"]
    out = tmp_path / "out"
    with ExitStack() as running:
        spout, *bolts, reducer = map(
            running.enter_context,
            [
                Component("spout", *flags, "--out", out, tmp_path / "road"),
                *(Component("bolt", *flags, "--stage", stage) for stage in stages),
                Component("bolt", *flags, "--stage", "tracks", "--out", out),
            ],
        )
        check_results(*relay(spout, bolts, reducer, out), alone)


def test_a_bad_source_gets_a_result_that_says_why(cli_json, tmp_path):
    (tmp_path / "cut.avi").write_bytes(MEGAMIND.read_bytes()[:60_000])
    (tmp_path / "notes.mp4").write_text("no video")
    sources = [tmp_path / name for name in ("absent.mp4", "cut.avi", "notes.mp4")]
    flags, out = [*QUICK_FLAGS, "--roi", "600,0,120,400"], tmp_path / "out"
    with (
        Component("spout", *flags, "--out", out, *sources, PORTRAIT) as spout,
        Component("bolt", *flags) as bolt,
        Component("bolt", *flags, "--stage", "tracks", "--out", out) as reducer,
    ):
        absent, cut, narrow, notes = relay(spout, [bolt], reducer, out, 4)
    check_results(cut, cli_json("detect", sources[1], *flags, status=3))
    for file, cause in (absent, "absent.mp4"), (narrow, "holds no pixel"), (notes, "notes.mp4"):
        result = json.loads(file.read_text())
        assert (result["complete"], result["processed"]) == (False, 0)
        assert cause in result["warnings"][0]


def test_the_reducer_refuses_what_would_spoil_its_results(tmp_path):
    frame = {"turn": 0, "index": 0, "time": 0, "boxes": [], "scores": [], "votes": []}
    (tmp_path / "later.journal").write_text('{"format":"inspan-journal","version":2}\n')
    with Component("bolt", "--stage", "tracks", "--out", tmp_path) as reducer:
        for video, members, cause in [
            ("../a", {}, "without a slash"),
            ("a", {"turn": 5, "done": 3}, "same folder"),
            ("a", {"boxes": [[1, 2, 3, 4]]}, "not of the form"),
            ("a", {"index": -1}, "index -1"),
            ("later", {}, "version 1"),
        ]:
            assert reducer.transform("", video, json.dumps(frame | members)) is None
            assert cause in reducer.errors.pop()
        given = reducer.give("", "a", json.dumps(frame))
        assert reducer.receive() == {"command": "ack", "id": given}
        with Component("bolt", "--stage", "tracks", "--out", tmp_path) as rival:
            assert rival.transform("", "a", json.dumps(frame)) is None
            assert "another reducer" in rival.errors[0]
    assert len(lines_in(tmp_path / "a.frames.jsonl")) == 1


def test_a_cameras_recording_ends_when_its_spout_is_restarted(tmp_path):
    stream = ffmpeg("-i", MEGAMIND, "-an", "-t", 3, "-q:v", 5, tmp_path / "a.ts").read_bytes()

    count = len(frame_times(tmp_path / "a.ts"))

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(stream)

    out = tmp_path / "out"
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Camera) as camera:
        threading.Thread(target=camera.serve_forever, daemon=True).start()
        url = f"http://ada:secret@127.0.0.1:{camera.server_port}/gate?key=secret"
        with (
            Component("bolt", *QUICK_FLAGS) as bolt,
            Component("bolt", "--stage", "tracks", "--out", out) as reducer,
        ):
            with Component("spout", "--out", out, "--pending", 2, url) as spout:
                for fields in take(spout, 2).values():
                    reducer.give(*bolt.transform(*fields))
                    assert reducer.receive()["command"] == "ack"
                spout.kill()
            with Component("spout", "--out", out, "--pending", 2, url) as spout:
                files = relay(spout, [bolt], reducer, out, 2)
        camera.shutdown()
    first, second = (json.loads(file.read_text()) for file in files)
    assert (first["processed"], first["complete"]) == (2, False)
    assert "restarted" in first["warnings"][0]
    assert (second["processed"] + second["dropped"], second["complete"]) == (count, True)
    assert not any("secret" in file.name + file.read_text() for file in out.iterdir())


def test_a_camera_that_is_busy_at_first_is_asked_again(tmp_path, monkeypatch):
    stream = ffmpeg("-i", MEGAMIND, "-an", "-t", 1, "-q:v", 5, tmp_path / "a.ts").read_bytes()
    asked = []

    class Camera(Quiet):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200 if len(asked) > 1 else 503)
            self.end_headers()
            self.wfile.write(stream * (len(asked) > 1))

    out = tmp_path / "out"
    with on_loopback(Camera) as url:
        monkeypatch.setenv("GATE", f"{url}/gate")
        with (
            Component("bolt", *QUICK_FLAGS) as bolt,
            Component("bolt", "--stage", "tracks", "--out", out) as reducer,
            Component("spout", "--out", out, "--pending", 1, "env:GATE") as spout,
        ):
            result = json.loads(relay(spout, [bolt], reducer, out)[0].read_text())
    assert (result["processed"] > 0, result["complete"]) == (True, True)
