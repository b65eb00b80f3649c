"""What a blurred film keeps of its source, and what it loses."""

import json
import subprocess

import numpy as np
import pytest

import inspan
from support.detection import X264, ffmpeg, frame_times, opencv_frames
from support.networks import install_red_finder

PICTURE = ["-f", "lavfi", "-i", "smptehdbars=size=320x192:rate=25:duration=2,hue=s=0.3"]
# Silence, and a tone from the first second on.
TONE = ["-f", "lavfi", "-i", "aevalsrc='0.5*sin(2764*t)*gte(t,1)':duration=2:sample_rate=44100"]


@pytest.fixture(autouse=True)
def model(monkeypatch, tmp_path):
    install_red_finder(monkeypatch, tmp_path / "models")


def probed(file):
    command = ["ffprobe", "-v", "error", "-show_streams", "-show_format", "-of", "json", file]
    return json.loads(subprocess.check_output(command))


def decoded(file, *flags):
    return subprocess.check_output(["ffmpeg", "-v", "error", "-i", file, *flags, "-"])


def tone_of(file):
    """When it begins and ends, in seconds from the first frame."""
    video, sound = (float(stream["start_time"]) for stream in probed(file)["streams"][:2])
    samples = np.frombuffer(decoded(file, "-ac", "1", "-ar", "8000", "-f", "f32le"), np.float32)
    return np.nonzero(np.abs(samples) > 0.1)[0][[0, -1]] / 8000 + sound - video


@pytest.mark.parametrize(
    ("source", "codec", "target"),
    [
        ("a.mp4", "aac", "b.mp4"),
        ("a.mp4", "aac", "b.mkv"),
        ("a.ts", "aac", "b.mp4"),
        ("a.mp4", "aac", "b.webm"),
        ("a.mp4", "aac", "b.avi"),
        ("a.mov", "pcm_s16le", "b.mp4"),
        ("a.mkv", "libopus", "b.mp4"),
        ("a.mkv", "pcm_mulaw", "b.mov"),
    ],
)
def test_the_sound_stays_in_step(source, codec, target, tmp_path):
    film = ffmpeg(*PICTURE, *TONE, *X264, "-c:a", codec, tmp_path / source)
    assert inspan.detect(film, blurred=tmp_path / target).warnings == []
    assert tone_of(tmp_path / target) == pytest.approx([1, 2], abs=0.04)


def test_every_track_is_copied_and_the_place_is_lost(tmp_path):
    tracks = ["-map", 0, "-map", 1, "-map", 2, "-metadata:s:a:1", "language=fra"]
    place = ["-metadata", "location=+48.8577+002.2950/", "-metadata", "title=Holiday"]
    film = ffmpeg(*PICTURE, *TONE, *TONE, *tracks, *place, *X264, tmp_path / "a.mp4")
    assert "location" in probed(film)["format"]["tags"]
    inspan.detect(film, blurred=tmp_path / "b.mp4", stride=7)
    copied = ["-map", "0:a:1", "-c", "copy", "-f", "adts"]
    assert decoded(tmp_path / "b.mp4", *copied) == decoded(film, *copied)
    assert probed(tmp_path / "b.mp4")["streams"][2]["tags"]["language"] == "fra"
    assert not {"location", "title"} & set(probed(tmp_path / "b.mp4")["format"]["tags"])
    assert frame_times(tmp_path / "b.mp4") == pytest.approx(frame_times(film), abs=1e-3)
    inspan.detect(film, blurred=tmp_path / "silent.mp4", sound=False)
    assert len(probed(tmp_path / "silent.mp4")["streams"]) == 1


def test_sound_that_was_trimmed_away_stays_away(tmp_path):
    early = ["-f", "lavfi", "-i", "aevalsrc='0.5*sin(2764*t)*lt(t,1.1)':duration=2"]
    whole = ffmpeg(*PICTURE, *early, *X264, "-g", 99, tmp_path / "a.mp4")
    film = ffmpeg("-ss", 1.2, "-i", whole, "-c", "copy", tmp_path / "trimmed.mp4")
    for name in "b.mp4", "b.mkv":
        inspan.detect(film, blurred=tmp_path / name)
        samples = np.frombuffer(decoded(tmp_path / name, "-ar", "8000", "-f", "f32le"), np.float32)
        assert np.abs(samples).max() < 0.01
        assert len(samples) / 8000 == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize("target", ["b.mp4", "b.avi", "b.webm"])
def test_sound_that_begins_late_still_does(target, cli, tmp_path):
    ffmpeg(*PICTURE, "-itsoffset", 0.5, *TONE, *X264, "-c:a", "flac", tmp_path / "a.mkv")
    assert cli("detect", "a.mkv", "--blurred", target).stderr == ""
    assert tone_of(tmp_path / target) == pytest.approx([1.5, 2.5], abs=0.04)


def test_a_part_has_its_own_sound_and_joined_recordings_theirs(tmp_path):
    film = ffmpeg(*PICTURE, *TONE, *X264, tmp_path / "a.mp4")
    inspan.detect(film, blurred=tmp_path / "b.mp4", start=0.6, end=1.6)
    assert tone_of(tmp_path / "b.mp4") == pytest.approx([0.4, 1], abs=0.04)
    once = ffmpeg("-i", film, "-c", "copy", tmp_path / "a.ts").read_bytes()
    inspan.detect(once, blurred=tmp_path / "b.mp4", start=0.6, end=1.6)
    assert tone_of(tmp_path / "b.mp4") == pytest.approx([0.4, 1], abs=0.05)
    inspan.detect(once * 2, blurred=tmp_path / "twice.mkv")
    assert tone_of(tmp_path / "twice.mkv") == pytest.approx([1, 4], abs=0.1)


@pytest.mark.parametrize(
    "tags",
    [
        [],
        ["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709"],
        ["-pix_fmt", "yuvj420p"],
    ],
    ids=["untagged", "bt709", "full range"],
)
def test_the_colours_stay(tags, tmp_path):
    film = ffmpeg(*PICTURE, "-frames:v", 3, *X264, "-crf", 1, *tags, tmp_path / "a.mp4")
    inspan.detect(film, blurred=tmp_path / "b.mp4", quality=100, min_score=1)
    exact = ["-sws_flags", "accurate_rnd+full_chroma_int", "-pix_fmt", "rgb24", "-f", "rawvideo"]
    before, after = (
        np.frombuffer(decoded(tmp_path / name, *exact), np.uint8) for name in ("a.mp4", "b.mp4")
    )
    assert np.abs((after.astype(int) - before).reshape(-1, 3).mean(0)).max() < 1
    assert (
        len(
            {
                probed(tmp_path / name)["streams"][0].get("color_space")
                for name in ("a.mp4", "b.mp4")
            }
        )
        == 1
        or "yuvj420p" in tags
    )


def test_a_phones_film_stays_upright_and_quality_sets_its_size(tmp_path):
    level = ffmpeg(
        "-f", "lavfi", "-i", "testsrc2=size=320x192:duration=0.4", *X264, tmp_path / "a.mp4"
    )
    film = ffmpeg("-i", level, "-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "turned.mp4")
    for extension in "mp4", "webm", "avi":
        sizes = []
        for quality in 20, 60, 95:
            inspan.detect(film, blurred=tmp_path / f"b.{extension}", quality=quality)
            sizes.append((tmp_path / f"b.{extension}").stat().st_size)
        assert sizes == sorted(set(sizes)), extension
        assert (
            next(opencv_frames(tmp_path / f"b.{extension}")).shape
            == next(opencv_frames(film)).shape
        )


@pytest.mark.parametrize("stride", [1, 4, 50])
def test_a_face_is_hidden_in_every_frame_whatever_the_stride(stride, tmp_path):
    film = np.full((60, 96, 320, 3), 120, np.uint8)
    film[22:, :, ::2] = 30  # A cut, at which the face appears.
    film[22:, :48] += 90
    for at in range(22, 45):
        film[at, 40:56, at % 7 * 40 : at % 7 * 40 + 16] = 255, 0, 0
    found = inspan.detect(film, blurred=tmp_path / "a.mp4", stride=stride, mask="solid")
    assert [frame.index for frame in found.frames] == list(range(0, 60, stride))
    assert found.processed == len(found.frames)
    frames = np.int16(list(opencv_frames(tmp_path / "a.mp4")))
    assert len(frames) == 60
    assert (frames[..., 0] - frames[..., 1]).max() < 60
