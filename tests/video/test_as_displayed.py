"""A video is searched and written as a player shows it, from wherever one starts."""

import itertools
import json
import subprocess

import numpy as np
import pytest
from PIL import Image

import inspan
from support.detection import (
    MEGAMIND,
    QUICK,
    QUICK_FLAGS,
    X264,
    excerpt,
    ffmpeg,
    opencv_frames,
    summary,
)
from support.images import saved

SMALL = ["-an", "-vf", "scale=180:132,fps=24", "-t", 5]
HARD_TO_SEEK = {
    "refresh.mp4": ["-c:v", "libx264", "-x264-params", "intra-refresh=1:keyint=24"],
    "refresh.mkv": ["-c:v", "libx264", "-x264-params", "intra-refresh=1:keyint=24"],
    "open_gop.mkv": ["-c:v", "libx264", "-x264-params", "open-gop=1:keyint=12:scenecut=0"],
    "open_hevc.mp4": ["-c:v", "libx265", "-x265-params", "keyint=12:log-level=none"],
    "mpeg2.mkv": ["-c:v", "mpeg2video", "-g", 12, "-bf", 2],
    "packed.mkv": ["-c:v", "libxvid", "-g", 15, "-bf", 2],
    "alt_ref.webm": ["-c:v", "libvpx", "-auto-alt-ref", 1, "-lag-in-frames", 16, "-g", 24],
}


def probed(file):
    command = ["ffprobe", "-v", "error", "-show_streams", "-show_format", "-of", "json", file]
    found = json.loads(subprocess.check_output(command))
    return found["streams"][0] | found["format"]


@pytest.mark.parametrize("name", HARD_TO_SEEK)
def test_a_later_start_gives_the_frames_of_the_whole_run(name, tmp_path):
    options = ["-i", MEGAMIND, *SMALL, *HARD_TO_SEEK[name]]
    if name == "alt_ref.webm":  # Only a second pass makes hidden frames.
        ffmpeg(*options, "-pass", 1, "-passlogfile", tmp_path / "log", tmp_path / "first.webm")
        options += ["-pass", 2, "-passlogfile", tmp_path / "log"]
    clip = ffmpeg(*options, tmp_path / name)
    whole = inspan.detect(clip, cascade="face_lbp").frames
    assert any(len(frame.boxes) for frame in whole)
    for start in 0.5, 1.2, 2.1, 3, 4.6:
        found = inspan.detect(clip, cascade="face_lbp", start=start)
        expected = [frame for frame in whole if frame.time >= start]
        assert (summary(found.frames), found.complete) == (summary(expected), True)
        assert [frame.time for frame in found.frames] == [frame.time for frame in expected]


def centres(frames):
    """Of the boxes with the most votes."""
    return [frame.boxes[0, :2] + frame.boxes[0, 2:] / 2 for frame in frames]


@pytest.fixture(scope="module")
def portrait():
    """A frame with one face, and the middle of that."""
    image = next(itertools.islice(opencv_frames(MEGAMIND), 32, None))
    (box,) = inspan.detect(image, **QUICK).boxes
    return image, box[:2] + box[2:] / 2


def still(image, file, *options):
    inspan.write_image(file.with_suffix(".png"), image)
    return ffmpeg("-loop", 1, "-i", file.with_suffix(".png"), "-frames:v", 4, *options, file)


def test_pixels_that_are_not_square(portrait, tmp_path):
    image, middle = portrait
    clip = still(image, tmp_path / "a.mp4", *X264, "-vf", "scale=360:528,setsar=2")
    found = inspan.detect(clip, **QUICK, picture=tmp_path / "out.mp4")
    assert np.abs(centres(found.frames) - middle).max() < 10
    written = probed(tmp_path / "out.mp4")
    assert (written["width"], written["height"]) == (720, 528)
    assert written.get("sample_aspect_ratio", "1:1") == "1:1"


def test_a_turn_that_the_frames_state(portrait, tmp_path):
    image, middle = portrait
    sei = ["-bsf:v", "h264_metadata=display_orientation=insert:rotate=-90"]
    stored = still(np.rot90(image), tmp_path / "stored.mp4", *X264)
    clip = ffmpeg("-i", stored, "-c", "copy", *sei, tmp_path / "a.mp4")
    exif = Image.Exif()
    exif[0x0112] = 6
    (tmp_path / "a.mjpg").write_bytes(saved(np.rot90(image), "JPEG", exif=exif) * 4)
    (tmp_path / "a.png").write_bytes(saved(np.rot90(image), "PNG", exif=exif) * 4)
    for source in clip, tmp_path / "a.mjpg", tmp_path / "a.png":
        frames = inspan.detect(source, **QUICK).frames
        assert len(frames) == 4
        assert np.abs(centres(frames) - middle).max() < 10


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_hdr_stays_hdr(transfer, tmp_path):
    tags = ["-color_primaries", "bt2020", "-color_trc", transfer, "-colorspace", "bt2020nc"]
    # FFmpeg 7 takes these from the frames.
    tags += ["-vf", f"setparams=color_primaries=bt2020:color_trc={transfer}:colorspace=bt2020nc"]
    clip = excerpt(tmp_path / "a.mp4", *X264, "-pix_fmt", "yuv420p10le", *tags, frames=3)
    inspan.detect(clip, cascade="face_lbp", min_size=500, blurred=tmp_path / "b.mp4")
    for name in "pix_fmt", "color_primaries", "color_transfer", "color_space":
        assert probed(tmp_path / "b.mp4")[name] == probed(clip)[name]
    before, after = (
        np.fromfile(ffmpeg("-i", file, "-vsync", 0, file.with_suffix(".yuv")), "<u2").astype(int)
        for file in (clip, tmp_path / "b.mp4")
    )
    assert np.abs(before - after).mean() < 8  # Of 1,023.
    with pytest.raises(inspan.Error, match="HDR"):
        inspan.detect(clip, blurred=tmp_path / "b.avi")


def test_a_leap_in_a_broadcasts_clock_is_closed(cli_json, tmp_path):
    parts = [
        excerpt(tmp_path / f"{offset}.ts", *X264, "-output_ts_offset", offset, frames=24)
        for offset in (0, 5000)
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = cli_json("detect", "a.ts", *QUICK_FLAGS, "--picture", "p.mp4")["frames"]
    assert (len(frames), frames[-1]["time"]) == (48, pytest.approx(2, abs=0.1))
    assert float(probed(tmp_path / "p.mp4")["duration"]) == pytest.approx(2, abs=0.1)


def test_a_time_lapse_keeps_its_times(tmp_path):
    clip = excerpt(tmp_path / "a.ts", *X264, "-vf", "setpts=N*12.5/TB", "-vsync", 0, frames=6)
    assert inspan.detect(clip, **QUICK).frames[-1].time == pytest.approx(62.5, abs=0.1)


def test_a_whole_multipart_file_is_complete(tmp_path):
    found = inspan.detect(excerpt(tmp_path / "a.mjpg", "-f", "mpjpeg", frames=4), **QUICK)
    assert (found.processed, found.complete) == (4, True)
    contents = (tmp_path / "a.mjpg").read_bytes()
    assert not inspan.detect(contents[:-2000], **QUICK).complete


def test_a_hot_pixel_does_not_darken_a_video(portrait):
    frames = np.stack([portrait[0].astype(np.uint16) * 16] * 3)
    frames[1, 0, 0] = 65535
    assert np.abs(centres(inspan.detect(frames, **QUICK).frames) - portrait[1]).max() < 10


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "PPM", "BMP"])
def test_images_in_a_row_are_a_video_at_every_door(kind, portrait, cli_json, server):
    one = saved(portrait[0][::2, ::2], kind)
    assert "boxes" in cli_json("detect", "-", *QUICK_FLAGS, input=one)
    assert len(cli_json("detect", "-", *QUICK_FLAGS, input=one * 3)["frames"]) == 3
    assert len(server.call("detect", {"image": one * 3, **QUICK})[1]["frames"]) == 3
    assert not inspan.detect(one * 3 + one[: len(one) // 2], **QUICK).complete


def test_frames_of_16_bits_share_a_scale(tmp_path):
    frames = np.full((2, 40, 40, 1), 1000, np.int32)
    frames[1, :9] = 60000
    for number, frame in enumerate(frames):
        (tmp_path / f"{number}.png").write_bytes(saved(np.uint16(frame[..., 0]), "PNG"))
    for source in frames, tmp_path:
        inspan.detect(source, picture=tmp_path / ".out.mkv")
        levels = [image[30, 30, 0] for image in opencv_frames(tmp_path / ".out.mkv")]
        assert levels == pytest.approx([4, 4], abs=3)
