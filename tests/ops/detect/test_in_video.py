"""Frames, tracks and what is written of a video."""

import csv
import dataclasses
import itertools
import json
import os
import pty
import random
import re
import signal
import subprocess
import sys

import numpy as np
import pytest

import inspan
from support.detection import (
    MEGAMIND,
    QUICK,
    QUICK_FLAGS,
    ffmpeg,
    frame_times,
    opencv_frames,
    quick_opencv_boxes,
    summary,
)
from support.program import BUILD, PROGRAM, ROOT, SAMPLES

CUTS = [1, 98, 154, 200]  # The first frame is black.


@pytest.fixture(scope="module")
def film():
    return inspan.detect(MEGAMIND, **QUICK)


def plain(records):
    return [
        {name: np.asarray(value).tolist() for name, value in fields.items() if value is not None}
        for fields in map(dataclasses.asdict, records)
    ]


def test_every_frame_has_opencvs_boxes_and_its_time(film):
    assert (film.complete, film.processed, film.dropped, film.boxes) == (True, 270, 0, None)
    assert summary(film.frames) == list(enumerate(map(quick_opencv_boxes, opencv_frames(MEGAMIND))))
    times = [frame.time for frame in film.frames]
    assert times[:-1] == pytest.approx(frame_times(MEGAMIND)[:-1], abs=1e-5)
    assert np.diff(times) == pytest.approx(125 / 2997)


def test_no_track_crosses_a_cut(film):
    assert [frame.index for frame in film.frames if frame.cut] == CUTS
    scenes = [np.searchsorted(CUTS, [t.first_index, t.last_index], "right") for t in film.tracks]
    assert all(first == last for first, last in scenes)
    assert {first for first, _ in scenes} >= {1, 3, 4}
    assert max(track.count for track in film.tracks) > 50
    assert len(film.tracks) < 12
    for track in film.tracks:
        assert track.box.tolist() in film.frames[track.best_index].boxes.tolist()


def test_cuts_are_found_at_a_stride_and_movement_is_none():
    def cuts(source, **options):
        frames = inspan.detect(source, **QUICK, roi=(0, 0, 30, 30), **options).frames
        return [frame.index for frame in frames if frame.cut]

    assert cuts(MEGAMIND, stride=5) == [5, 100, 155, 200]
    assert cuts(MEGAMIND, cut_threshold=1) == []
    assert cuts(SAMPLES / "vtest.avi", stride=5) == cuts(SAMPLES / "tree.avi") == []
    building = inspan.read_image(SAMPLES / "building.jpg")
    pan = [building[x // 2 :][:300, x : x + 400] * (1 - x / 900) for x in range(0, 440, 23)]
    assert cuts(np.uint8(pan)) == []


@pytest.mark.parametrize(
    "options",
    [
        {"workers": 1},
        {"workers": 7},
        {"devices": "opencl:0"},
        {"devices": "cpu,opencl:0,opencl:1", "split": [50, 30, 20]},
    ],
)
def test_workers_and_devices_change_nothing(film, options):
    found = inspan.detect(MEGAMIND, **QUICK, end=2, **options)
    assert (plain(found.frames), found.warnings) == (plain(film.frames[:47]), [])
    if "split" in options:
        shares = [share for _, share in sorted(found.run.devices)]
        assert shares == pytest.approx([0.5, 0.3, 0.2], abs=0.05)


def test_the_tracker_takes_frames_in_any_order_and_twice(film):
    delivered = film.frames + film.frames[50:150]
    random.Random(1).shuffle(delivered)
    tracker = inspan.Tracker()
    for frame in delivered:
        tracker.add(frame)
    assert plain(tracker.settle(154) + tracker.finish()) == plain(film.tracks)
    with pytest.raises(inspan.Error, match="four whole numbers"):
        tracker.add(dataclasses.replace(film.frames[60], boxes=[[1, 2]]))


def test_hooks_get_results_as_they_come(film):
    frames, tracks = [], []
    found = inspan.detect(MEGAMIND, **QUICK, on_frame=frames.append, on_track=tracks.append)
    assert (found.frames, plain(frames)) == (None, plain(film.frames))
    assert sorted(map(str, plain(tracks))) == sorted(map(str, plain(film.tracks)))


def test_an_exception_from_a_hook_ends_the_call_and_leaves_no_file(tmp_path):
    files = {"picture": tmp_path / "p.mp4", "crops": tmp_path / "crops"}
    with pytest.raises(ZeroDivisionError):
        inspan.detect(MEGAMIND, **QUICK, **files, on_frame=lambda frame: 1 / (frame.index - 5))
    with pytest.raises(inspan.Error, match="only written to files"):
        inspan.detect(MEGAMIND, picture=True)
    assert list(tmp_path.iterdir()) == []


def test_each_format_holds_the_same(film, cli, cli_json, tmp_path):
    def run(*flags):
        return cli("detect", MEGAMIND, *QUICK_FLAGS, *flags).stdout

    def lines(text):
        return list(map(json.loads, text.splitlines()))

    answer = cli_json("detect", MEGAMIND, *QUICK_FLAGS, "--out", "f.csv", "--tracks", "t.json")
    assert (answer["frames"], answer["tracks"]) == (plain(film.frames), plain(film.tracks))
    assert json.loads((tmp_path / "t.json").read_text()) == {"tracks": answer["tracks"]}
    rows = list(csv.DictReader((tmp_path / "f.csv").read_text().splitlines()))
    assert [[float(row[name]) for name in ("index", "time", "x", "height")] for row in rows] == [
        [frame.index, frame.time, box[0], box[3]] for frame in film.frames for box in frame.boxes
    ]
    assert lines(run("--jsonl", "--tracks", "t.tsv")) == answer["frames"]
    rows = list(csv.DictReader((tmp_path / "t.tsv").read_text().splitlines(), delimiter="\t"))
    assert [int(row["count"]) for row in rows] == [track.count for track in film.tracks]
    ended = lines(run("--tracks", "-", "--out", "f.jsonl"))
    assert sorted(map(str, ended)) == sorted(map(str, answer["tracks"]))
    assert lines((tmp_path / "f.jsonl").read_text()) == answer["frames"]
    assert f"tracks: {len(film.tracks)}, complete: true, processed: 270" in run()
    assert json.loads(run("--json", "--start", 99))["frames"] == []


def test_a_files_name_stays_text_in_a_spreadsheet(cli, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / 'in/=1+1,"a".jpg').write_bytes((SAMPLES / "messi5.jpg").read_bytes())
    cli("detect", "in", "--out", "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert {row["file"] for row in rows} == {'\'=1+1,"a".jpg'}


@pytest.mark.parametrize("kind", ["mp4", "mov", "mkv", "webm", "avi"])
def test_the_annotated_video_has_the_boxes_and_the_times(kind, film, cli, tmp_path):
    cli("detect", MEGAMIND, *QUICK_FLAGS, "--start", 2, "--end", 2.5, "--out", f"out.{kind}")
    chosen = [frame for frame in film.frames if 2 <= frame.time < 2.5]
    times = [frame.time - chosen[0].time for frame in chosen]
    assert frame_times(tmp_path / f"out.{kind}") == pytest.approx(times, abs=1e-3)
    for frame, image in zip(chosen, opencv_frames(tmp_path / f"out.{kind}"), strict=True):
        for x, y, w, _ in frame.boxes:
            red, green, blue = image[y : y + 2, x : x + w].mean(axis=1).max(axis=0)
            assert green > max(red, blue) + 50
    assert sum(len(frame.boxes) for frame in chosen) > 5


@pytest.mark.parametrize("kind", ["mp4", "webm", "avi"])
def test_the_annotated_video_is_the_same_each_time(kind, cli, tmp_path):
    names = [f"first.{kind}", f"second.{kind}"]
    for name in names:
        cli("detect", MEGAMIND, *QUICK_FLAGS, "--start", 2, "--end", 3, "--out", name)
    first, second = (list(opencv_frames(tmp_path / name)) for name in names)
    assert len(first) == 24
    np.testing.assert_array_equal(first, second)


def test_blurring_hides_the_faces_and_crops_keep_them(tmp_path):
    scale = ["-vf", "scale=715:523", "-pix_fmt", "yuv444p", "-c:v", "ffv1"]
    clip = ffmpeg("-ss", 1, "-i", MEGAMIND, "-an", "-frames:v", 12, *scale, tmp_path / "odd.mkv")
    found = inspan.detect(clip, **QUICK, blurred=tmp_path / "b.mp4", crops=tmp_path / "crops")
    assert found.tracks
    again = inspan.detect(tmp_path / "b.mp4", **QUICK)
    for before, after in zip(found.frames, again.frames, strict=True):
        for (x, y, w, h), (u, v, side, _) in itertools.product(before.boxes, after.boxes):
            assert not (x < u + side / 2 < x + w and y < v + side / 2 < y + h)
    for frame, image in zip(found.frames, opencv_frames(clip), strict=True):
        for number, (x, y, w, h) in enumerate(frame.boxes):
            crop = inspan.read_image(tmp_path / f"crops/{frame.index:07}-{number:03}.png")
            assert np.array_equal(crop, image[y : y + h, x : x + w])


def test_a_head_stays_hidden_between_sightings_and_around_them(tmp_path):
    """Where the head is not to be found, a patch of fine stripes moves in its place."""
    image = next(it for it in opencv_frames(MEGAMIND) if len(quick_opencv_boxes(it)) == 1)
    ((x, y, side, _),) = quick_opencv_boxes(image)
    head = image[y - 20 : y + side + 20, x - 20 : x + side + 20]
    stripes = np.full_like(head, 90)
    stripes[20:-20, 20:-20] = np.arange(side)[:, None] // 2 % 2 * 120 + 30
    frames = np.full((34, side + 60, side + 200, 3), 90, np.uint8)
    is_seen = [5 <= at < 11 or 23 <= at < 29 for at in range(34)]
    for at, frame in enumerate(frames):
        frame[10 : side + 50, 4 * at : 4 * at + side + 40] = head if is_seen[at] else stripes
    found = inspan.detect(frames, **QUICK, cut_threshold=1, blurred=tmp_path / "b.mkv")
    assert [len(frame.boxes) > 0 for frame in found.frames] == is_seen
    for at, frame in enumerate(opencv_frames(tmp_path / "b.mkv")):
        face = frame[40 : side + 20, 4 * at + 30 : 4 * at + side + 10].astype(int)
        assert np.abs(np.diff(face, axis=1)).max() < 30, at


def test_wrong_outputs_are_refused_before_the_run(cli, tmp_path):
    (tmp_path / "in.avi").write_bytes(MEGAMIND.read_bytes())
    for flags, cause in [
        (["--picture", "p.png"], "the input is a video"),
        (["--out", "b.npy"], "for a video"),
        (["--blurred", "in.avi"], "would replace the input"),
        (["--out", "a.csv", "--tracks", "a.csv"], "two outputs"),
        (["--tracks", "t.txt"], "--tracks must be"),
        (["--tracks", "-", "--json"], "standard output"),
        (["--start", 3, "--end", 2, "--crops", "crops"], "must be after start"),
    ]:
        assert cause in cli("detect", "in.avi", *flags, status=2).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["in.avi"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGPIPE])
def test_an_interrupted_run_leaves_no_file(ending, tmp_path):
    flags = ["--jsonl", "--out", "f.csv", "--picture", "p.mp4", "--crops", "crops"]
    command = [PROGRAM, "detect", SAMPLES / "vtest.avi", *flags]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["index"] == 0
        if ending == signal.SIGINT:
            process.send_signal(ending)
            process.stdout.read()
    assert process.returncode == 128 + ending
    assert list(tmp_path.iterdir()) == []


def test_a_terminal_shows_the_rate_and_the_time_left():
    ours, theirs = pty.openpty()
    command = [PROGRAM, "detect", SAMPLES / "vtest.avi", "--scale", "1.02"]
    with subprocess.Popen(command, stderr=theirs, stdout=subprocess.DEVNULL) as process:
        os.close(theirs)
        shown = b""
        while b"left" not in shown:
            shown += os.read(ours, 4096)
        process.terminate()
    os.close(ours)
    assert re.search(rb"frames +\[[# ]+\] +\d+% +\d+ at [\d.]+ a second, [\d:]+ left", shown)


def test_the_examples_print_the_tracks(tmp_path):
    clip = ffmpeg("-ss", 3.8, "-i", MEGAMIND, "-an", "-t", 0.7, "-q:v", 3, tmp_path / "clip.avi")
    tracks = inspan.detect(clip, min_size=60).tracks
    printed = [f"{t.first_time:.2f} to {t.last_time:.2f} s: {t.count} frames" for t in tracks]
    assert len(printed) >= 2
    for example in [BUILD / "bin/track_faces"], [sys.executable, ROOT / "examples/track_faces.py"]:
        output = subprocess.check_output([*example, clip, tmp_path / "out.mp4"], text=True)
        assert sorted(output.splitlines()) == sorted(printed)
        assert len(list(itertools.islice(opencv_frames(tmp_path / "out.mp4"), 9))) == 9


def test_the_tracks_may_go_into_the_folder_of_crops(cli, tmp_path):
    (tmp_path / "found").mkdir()
    flags = ["--cascade", "face_lbp", "--end", 1, "--crops", "found", "--tracks", "found/t.csv"]
    cli("detect", SAMPLES / "Megamind.avi", *flags)
    assert {file.suffix for file in (tmp_path / "found").iterdir()} == {".png", ".csv"}
    assert (tmp_path / "found/t.csv").read_text().count("\n") > 1
    assert [file.name for file in tmp_path.iterdir()] == ["found"]
