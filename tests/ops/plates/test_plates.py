"""All the plates here are rendered."""

import csv
import json
import os
import re

import cv2
import numpy as np
import pytest

import inspan
from support.detection import ffmpeg, opencv_frames
from support.images import noise, saved
from support.program import SANITIZED
from support.scenes import (
    PHOTOGRAPHS,
    PLATE_FORMATS,
    photograph,
    plate_face,
    plate_scene,
    street,
    traffic,
)

SEEDS = range(10 if SANITIZED else 100)


def texts(result):
    return [plate.text for plate in result.plates]


def test_rendered_plates_in_real_scenes_read_exactly():
    exact = 0
    for seed in SEEDS:
        image, text, corners = plate_scene(seed)
        found = inspan.plates(image)
        if texts(found) != [text]:
            continue
        exact += 1
        x, y, width, height = found.plates[0].box
        assert np.abs([x + width / 2, y + height / 2] - corners.mean(0)).max() < 0.1 * width
    assert exact >= 0.85 * len(SEEDS)


def test_photographs_and_noise_give_no_plate():
    odd = [noise(1, 1), noise(20, 60), noise(3000, 9, 3), noise(9, 3000), noise(300, 400)]
    for image in [*map(photograph, PHOTOGRAPHS), *odd]:
        assert texts(inspan.plates(image)) == []


def test_formats_settle_lookalikes_and_shut_other_plates_out():
    image = street({"AB10 CDE": (60, 100), "7241 KMR": (350, 300)})
    assert sorted(texts(inspan.plates(image))) == ["7241KMR", "AB10CDE"]
    assert sorted(texts(inspan.plates(image, formats=PLATE_FORMATS))) == ["7241KMR", "AB10CDE"]
    assert texts(inspan.plates(image, formats="@@#@ @@@")) == ["AB1OCDE"]
    assert texts(inspan.plates(image, roi=(300, 250, 300, 150))) == ["7241KMR"]
    with pytest.raises(inspan.Error, match="lacks a ]"):
        inspan.plates(image, formats="@@[AB")


def test_light_characters_on_a_dark_plate_are_read_on_request():
    image, text, _ = plate_scene(3, is_negative=True)
    assert texts(inspan.plates(image, negative=True)) == [text]


@pytest.mark.parametrize("width", [160, 520, 3000])
def test_a_plate_that_fills_the_image_is_read(width):
    face = plate_face(np.random.default_rng(2), "KX58 RTZ")[..., :3]
    assert texts(
        inspan.plates(cv2.resize(face, (width, width * 112 // 520), interpolation=cv2.INTER_AREA))
    ) == ["KX58RTZ"]


@pytest.fixture(scope="module", name="traffic")
def traffic_frames():
    return traffic()


def test_a_tracks_frames_outvote_their_own_mistakes(traffic):
    found = inspan.plates(traffic)
    assert not any("KX58RTZ" in frame.texts for frame in found.frames)
    assert [(track.text, track.count) for track in found.tracks] == [("KX58RTZ", 5), ("7241KMR", 5)]
    assert texts(found) == ["KX58RTZ", "7241KMR"]
    assert found.tracks[0].confidence < found.tracks[1].confidence
    assert (found.tracks[0].last_time, found.complete) == (4 / 25, True)
    alone = inspan.plates(traffic, workers=1)
    assert [frame.boxes.tolist() for frame in alone.frames] == [
        frame.boxes.tolist() for frame in found.frames
    ]
    assert inspan.plates(traffic, min_length=6).tracks == []


def test_the_next_car_in_the_same_place_has_a_track_of_its_own():
    first, second = (
        [street({words: (200, 300)}, seed) for seed in range(4)]
        for words in ("KD47 XRB", "PN82 HGE")
    )
    for gap in 0, 10:
        found = inspan.plates(np.array(first + [street({})] * gap + second))
        assert [track.text for track in found.tracks] == ["KD47XRB", "PN82HGE"]


def test_a_video_file_at_every_door(traffic, cli, cli_json, server, tmp_path):
    for at, frame in enumerate(traffic):
        inspan.write_image(tmp_path / f"{at}.png", frame)
    video = ffmpeg("-i", tmp_path / "%d.png", "-c:v", "mjpeg", "-q:v", 3, tmp_path / "road.avi")
    for there in [], ["--server", server.url]:
        printed = cli_json(
            "plates",
            video,
            "--out",
            "frames.csv",
            "--tracks",
            "tracks.csv",
            "--picture",
            "seen.mp4",
            *there,
        )
        assert [plate["text"] for plate in printed["plates"]] == ["KX58RTZ", "7241KMR"]
        rows = csv.DictReader((tmp_path / "frames.csv").read_text().splitlines())
        assert [row["text"] for row in rows] == [
            text for frame in printed["frames"] for text in frame["texts"]
        ]
        assert (tmp_path / "tracks.csv").read_text().splitlines()[1].startswith("KX58RTZ,")
        assert len(list(opencv_frames(tmp_path / "seen.mp4"))) == 5
    assert "7241KMR" in json.loads(cli("plates", video, "--jsonl").stdout.splitlines()[0])["texts"]

    (tmp_path / "cut.avi").write_bytes(video.read_bytes()[: video.stat().st_size * 7 // 10])
    partial = cli_json("plates", "cut.avi", status=3)
    assert not partial["complete"]
    assert partial["plates"][1]["text"] == "7241KMR"


def test_an_image_gives_its_picture_and_crops(cli, server, tmp_path):
    contents = saved(street({"KX58 RTZ": (60, 100)}), "PNG")
    (tmp_path / "car.png").write_bytes(contents)
    done = cli("plates", "car.png", "--picture", "seen.png", "--crops", "crops")
    assert "KX58RTZ" in done.stdout
    assert done.stderr.endswith("inspan models get plates\n")
    assert inspan.read_image(tmp_path / "seen.png").shape == (480, 640, 3)
    assert texts(inspan.plates(tmp_path / "crops/000.png")) == ["KX58RTZ"]
    assert server.call("plates", {"image": contents})[1]["plates"][0]["text"] == "KX58RTZ"


def test_under_priority_only_the_detector_gets_the_device():
    image = street({"KX58 RTZ": (20, 20)})[:90, :250]

    def stages_on_device(policy):
        found = inspan.plates(image, devices="opencl:0", policy=policy, profile=True)
        assert texts(found) == ["KX58RTZ"]
        assert (
            found.plates[0].confidence == inspan.plates(image, devices="cpu").plates[0].confidence
        )
        paths = [row.name for row in found.run.profile.by_path() if row.device == "opencl:0"]
        return {
            stage
            for stage in ("scan", "warp", "blur", "compare", "runs")
            if any(f"/{stage}/" in path for path in paths)
        }

    assert stages_on_device("priority") == {"scan"}
    assert stages_on_device("priority:2") == {"scan", "warp", "blur", "compare", "runs"}


@pytest.mark.parametrize("variable", ["INSPAN_TESSERACT_LIBRARY", "TESSDATA_PREFIX"])
def test_a_missing_tesseract_is_named_and_harms_nothing_else(variable, cli, tmp_path):
    (tmp_path / "a.png").write_bytes(saved(noise(50, 50), "PNG"))
    without = os.environ | {variable: str(tmp_path)}
    assert re.search("install.* tesseract", cli("plates", "a.png", status=2, env=without).stderr)
    cli("card", "a.png", env=without)
