"""Reading video: files, damage, pipes, folders and streams."""

import itertools
import json
import math
import os
import random
import struct

import numpy as np
import pytest

import inspan
from support.detection import (
    MEGAMIND,
    QUICK,
    QUICK_FLAGS,
    X264,
    excerpt,
    ffmpeg,
    frame_times,
    in_order,
    opencv_frames,
    quick_opencv_boxes,
    summary,
)
from support.program import SAMPLES

CODECS = {
    "mp4": [*X264, "-movflags", "faststart"],
    "mkv": X264,
    "ts": X264,
    "avi": ["-c:v", "mpeg4", "-q:v", 3],
    "y4m": [],
}


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return {kind: excerpt(folder / f"clip.{kind}", *options) for kind, options in CODECS.items()}


def frames_of(source, **options):
    return summary(inspan.detect(source, **QUICK, **options).frames)


def by_opencv(file):
    expected = list(enumerate(map(quick_opencv_boxes, opencv_frames(file))))
    assert any(boxes for _, boxes in expected)
    return expected


@pytest.mark.parametrize("kind", CODECS)
def test_a_file_its_bytes_and_a_pipe_give_opencvs_boxes_and_true_times(kind, clips, cli_json):
    found = inspan.detect(clips[kind], **QUICK)
    assert (found.complete, found.warnings, found.processed) == (True, [], 40)
    assert summary(found.frames) == by_opencv(clips[kind])
    assert [f.time for f in found.frames] == pytest.approx(frame_times(clips[kind]), abs=1e-5)
    contents = clips[kind].read_bytes()
    assert frames_of(contents) == summary(found.frames)
    piped = cli_json("detect", "-", *QUICK_FLAGS, input=contents)
    assert summary(piped["frames"]) == summary(found.frames)


@pytest.mark.parametrize(
    "options",
    [
        ["-vf", "scale=715:523", "-pix_fmt", "yuv444p"],
        ["-vf", "scale=710:522", "-colorspace", "bt709"],
        ["-pix_fmt", "yuvj420p"],
    ],
)
def test_other_pixel_formats_give_opencvs_boxes(options, tmp_path):
    clip = excerpt(tmp_path / "clip.mkv", *X264, *options, frames=6)
    assert frames_of(clip) == by_opencv(clip)


def test_ten_bits_become_the_pixels_that_ffmpeg_gives(tmp_path):
    clip = excerpt(tmp_path / "clip.mkv", *X264, "-pix_fmt", "yuv420p10le", frames=6)
    raw = ffmpeg("-i", clip, "-vsync", 0, "-pix_fmt", "rgb24", tmp_path / "clip.rgb")
    frames = np.fromfile(raw, np.uint8).reshape(6, 528, 720, 3)
    assert frames_of(clip) == list(enumerate(map(quick_opencv_boxes, frames)))


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_video_is_upright_at_every_door(degrees, tmp_path, cli_json, server):
    turn = {90: "transpose=clock", 180: "hflip,vflip", 270: "transpose=cclock"}[degrees]
    stored = excerpt(tmp_path / "stored.mp4", *X264, "-vf", turn, frames=5)
    # The track header's matrix, which FFmpeg's versions set with different flags.
    cosine, sine = (round(65536 * part(math.radians(degrees))) for part in (math.cos, math.sin))
    contents = bytearray(stored.read_bytes())
    struct.pack_into(">5i", contents, contents.rindex(b"tkhd") + 44, cosine, -sine, 0, sine, cosine)
    (clip := tmp_path / "clip.mp4").write_bytes(contents)
    expected = by_opencv(clip)
    assert next(opencv_frames(clip)).shape == (528, 720, 3)
    assert frames_of(clip) == frames_of(clip.read_bytes()) == expected
    assert summary(cli_json("detect", clip, *QUICK_FLAGS)["frames"]) == expected
    answer = server.call("detect", {"image": clip.read_bytes(), **QUICK, "workers": 999})[1]
    assert (summary(answer["frames"]), answer["complete"]) == (expected, True)


@pytest.mark.parametrize("kind", ["mp4", "mkv"])
def test_a_variable_frame_rate_gives_each_frames_time(kind, tmp_path):
    timing = ["-vf", "settb=1/1000,setpts=N*N*10", "-enc_time_base", "1/1000", "-vsync", "vfr"]
    clip = excerpt(tmp_path / f"clip.{kind}", "-c:v", "libx264", "-bf", 0, *timing, frames=20)
    times = [frame.time for frame in inspan.detect(clip, **QUICK).frames]
    count = len(frame_times(clip))  # FFmpeg 7 ends an MP4 file where its last frame begins.
    assert times == pytest.approx([n * n / 100 for n in range(count)])


@pytest.mark.parametrize("kind", CODECS)
def test_a_range_and_a_stride_choose_among_the_same_frames(kind, clips):
    whole = inspan.detect(clips[kind], **QUICK).frames
    for start, end, stride in (0.01, None, 1), (0.7, 1.3, 1), (whole[24].time, 9, 5):
        chosen = [f for f in whole[::stride] if start <= f.time < (end or 9)]
        found = inspan.detect(clips[kind], **QUICK, start=start, end=end, stride=stride)
        assert (summary(found.frames), found.complete) == (summary(chosen), True)
        assert [frame.time for frame in found.frames] == [frame.time for frame in chosen]
    beyond = inspan.detect(clips[kind], **QUICK, start=60)
    assert (beyond.frames, beyond.complete) == ([], True)
    assert "chosen range" in beyond.warnings[0]


def test_a_file_cut_short_gives_its_readable_frames_and_exit_3(cli_json, tmp_path):
    (tmp_path / "cut.avi").write_bytes(MEGAMIND.read_bytes()[:600_000])
    answer = cli_json("detect", "cut.avi", *QUICK_FLAGS, "--out", "out.json", status=3)
    assert answer["complete"] is False
    assert "'cut.avi' is damaged" in answer["warnings"][0]
    assert len(answer["frames"]) >= len(list(opencv_frames(tmp_path / "cut.avi"))) - 1 > 100
    assert summary(answer["frames"]) == frames_of(MEGAMIND, end=7)[: len(answer["frames"])]
    assert json.loads((tmp_path / "out.json").read_text()) == answer


@pytest.mark.parametrize("kind", CODECS)
def test_every_container_tells_of_a_cut(kind, clips):
    contents = clips[kind].read_bytes()
    whole = [boxes for _, boxes in frames_of(contents)]
    for part in 0.5, 0.63, 0.9:
        found = inspan.detect(contents[: int(len(contents) * part)], **QUICK)
        assert found.complete is False
        assert 0 < len(found.frames) < 40
        assert all(in_order(frame.boxes) in whole for frame in found.frames)


def test_a_wrong_count_in_the_header_is_no_damage():
    found = inspan.detect(SAMPLES / "tree.avi", **QUICK)
    assert (found.complete, found.warnings) == (True, [])
    assert [f.time for f in found.frames] == pytest.approx(frame_times(SAMPLES / "tree.avi"))


@pytest.mark.parametrize("kind", ["mp4", "mkv", "ts", "avi"])
def test_random_damage_gives_frames_in_order_or_an_error(kind, clips):
    dice = random.Random(kind)
    for _ in range(12):
        contents = bytearray(clips[kind].read_bytes())
        for _ in range(dice.randrange(1, 30)):
            contents[int(dice.random() ** 4 * len(contents))] = dice.randrange(256)
        try:
            frames = inspan.detect(contents, **QUICK, roi=(0, 0, 99, 99)).frames
        except inspan.Error as error:
            assert error.code in ("bad_input", "unsupported_format", "too_large")  # noqa: PT017
        else:
            assert all(
                a.index < b.index and a.time <= b.time for a, b in itertools.pairwise(frames)
            )


def test_what_is_no_video_is_named(cli, clips, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", tmp_path / "sound.wav")
    late_index = excerpt(tmp_path / "late.mp4", *X264, "-crf", 5).read_bytes()
    for name, contents, cause in [
        ("empty.mp4", b"", "empty"),
        ("notes.mp4", b"These are only words.\n" * 50, "neither an image nor a video"),
        ("unfinished.mp4", late_index[:40000], "its index is missing"),
        ("list.mp4", f"ffconcat version 1.0\nfile '{clips['mp4']}'\n".encode(), "list of other"),
        ("sound.wav", None, "no image or video"),
        ("absent.mp4", None, "no such file"),
    ]:
        if contents is not None:
            (tmp_path / name).write_bytes(contents)
        done = cli("detect", name, "--json", status=2)
        assert (done.stdout, done.stderr.count("\n")) == ("", 1)
        assert name in done.stderr
        assert cause in done.stderr
    assert "not a pipe" in cli("detect", "-", input=late_index, status=2).stderr
    without = {**os.environ, "INSPAN_FFMPEG_DIR": str(tmp_path)}
    assert "needs the libraries of FFmpeg" in cli("detect", MEGAMIND, env=without, status=2).stderr


def test_a_folder_and_an_array_are_videos(clips, tmp_path):
    frames = list(itertools.islice(opencv_frames(clips["avi"]), 12))
    expected = list(enumerate(map(quick_opencv_boxes, frames)))
    assert frames_of(np.stack(frames)) == expected
    for number, frame in enumerate(frames):
        inspan.write_image(tmp_path / f"Frame {number}.BMP", frame)
    for name in ".hidden.png", "notes.txt":
        (tmp_path / name).write_text("not an image")
    found = inspan.detect(tmp_path, **QUICK, frame_rate=4)
    assert (summary(found.frames), found.complete) == (expected, True)
    assert (found.frames[10].file, found.frames[10].time) == ("Frame 10.BMP", 2.5)

    os.truncate(tmp_path / "Frame 3.BMP", 5000)
    found = inspan.detect(tmp_path, **QUICK)
    assert (summary(found.frames), found.complete) == (expected[:3] + expected[4:], False)
    assert "Frame 3.BMP" in found.warnings[0]


def test_a_pipe_of_jpegs_is_a_video(cli_json, tmp_path):
    contents = excerpt(tmp_path / "clip.mjpeg", "-q:v", 2, frames=5).read_bytes()
    answer = cli_json("detect", "-", "--frame-rate", 2, *QUICK_FLAGS, input=contents)
    assert [frame["time"] for frame in answer["frames"]] == [0, 0.5, 1, 1.5, 2]
    assert frames_of(tmp_path / "clip.mjpeg") == summary(answer["frames"])
