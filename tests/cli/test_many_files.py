"""An operation on one image, given many."""

import csv
import json
import shutil

import numpy as np
import pillow_heif
import pytest
from PIL import Image

import inspan
from support.detection import QUICK_FLAGS, X264, excerpt, opencv_frames
from support.images import saved
from support.program import SAMPLES
from support.scenes import card_scene, plate_scene

NAMES = ["a.png", "=b, c.jpg", "d.webp"]


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "in").mkdir()
    for seed, name in enumerate(NAMES):
        inspan.write_image(tmp_path / "in" / name, card_scene(seed, (320, 240))[0])
    return [f"in/{name}" for name in NAMES]


def names_in(folder):
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    "words",
    [
        "hough",
        "detect",
        "plates",
        "card",
        "grey",
        "threshold",
        "blur",
        "edges",
        "blobs",
        "warp --size 90x70 --corners 0,0,99,9,99,99,0,99",
    ],
)
def test_each_file_gets_its_own_result_and_picture(words, photos, cli_json, tmp_path):
    operation, *flags = words.split()
    answer = cli_json(operation, *photos, *flags, "--picture", "out/")
    assert names_in(tmp_path / "out") == sorted(NAMES)
    assert [own.pop("file") for own in answer["files"]] == photos
    alone = cli_json(operation, photos[0], *flags, "--picture", "alone.png")
    assert (tmp_path / "alone.png").read_bytes() == (tmp_path / "out/a.png").read_bytes()
    shared = set(answer["files"][0]) - {"run"}
    assert {key: answer["files"][0][key] for key in shared} == {key: alone[key] for key in shared}


def test_one_table_has_them_all_though_one_is_bad(photos, cli, server, tmp_path):
    (tmp_path / "in/bad.jpg").write_bytes((SAMPLES / "home.jpg").read_bytes()[:999])
    for at, there in enumerate([[], ["--server", server.url]]):
        flags = ["--out", "all.csv", "--rectified", f"cards{at}", *there]
        done = cli("card", photos[0], "in/bad.jpg", "absent.png", *photos[1:], *flags, status=3)
        assert [("bad.jpg" in line, "absent" in line) for line in done.stderr.splitlines()] == [
            (True, False),
            (False, True),
        ]
        assert "failed: 2" in done.stdout
        rows = list(csv.DictReader((tmp_path / "all.csv").read_text().splitlines()))
        assert [row["file"] for row in rows] == photos
        assert float(rows[0]["x1"]) == inspan.card(tmp_path / photos[0]).cards[0].corners[0, 0]
        assert names_in(tmp_path / f"cards{at}") == ["=b, c-000.png", "a-000.png", "d-000.png"]
    cli("card", "in", "--out", "all.jsonl", status=3)
    lines = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    assert [line.get("code") for line in lines] == [None, None, "bad_input", None]
    cli("card", "in/bad.jpg", "absent.png", status=2)


def test_no_output_replaces_an_input_or_another(photos, cli, tmp_path):
    before = (tmp_path / photos[0]).read_bytes()
    assert "is an input" in cli("blur", *photos, "--out", "in/", status=2).stderr
    assert "must name a folder" in cli("card", *photos, "--picture", "one.png", status=2).stderr
    both = ["--picture", "out/", "--blurred", "out/"]
    assert "two outputs" in cli("detect", *photos, *both, status=2).stderr
    assert cli("detect", *photos, "--cascade", "nose", status=2).stderr.count("\n") == 1
    assert ((tmp_path / photos[0]).read_bytes(), (tmp_path / "out").exists()) == (before, False)

    shutil.copytree(tmp_path / "in", tmp_path / "other")
    image = Image.fromarray(np.zeros((64, 64, 3), np.uint8))
    pillow_heif.from_pillow(image).save(tmp_path / "in/=b, c.heic")
    pillow_heif.from_pillow(image).save(tmp_path / "in/e.HEIC")
    cli("grey", "in", "other/a.png", "--out", "out/")
    expected = [
        "in/=b, c.heic.jpg",
        "in/=b, c.jpg",
        "in/a.png",
        "in/d.webp",
        "in/e.jpg",
        "other/a.png",
    ]
    assert names_in(tmp_path / "out") == expected


def test_a_folder_prints_what_was_found_and_is_blurred_into_photographs(cli, tmp_path):
    (tmp_path / "cars").mkdir()
    image, text, _ = plate_scene(1)
    inspan.write_image(tmp_path / "cars/1.png", image)
    inspan.write_image(tmp_path / "cars/2.png", image * 0)
    shown = cli("plates", "cars").stdout
    assert any(line.split()[:2] == ["1.png", text] for line in shown.splitlines())
    assert "found: 1, in 1 of 2 images" in shown
    assert "tracks" not in shown

    film = excerpt(tmp_path / "a.ts", *X264, frames=5)
    (tmp_path / "cars/3.jpg").write_bytes(saved(next(opencv_frames(film)), "JPEG"))
    assert "3.jpg" in cli("detect", "cars", *QUICK_FLAGS).stdout
    assert "first_time" in cli("detect", "cars", "a.ts", *QUICK_FLAGS, "--blurred", "out/").stdout
    assert names_in(tmp_path / "out") == ["1.png", "2.png", "3.jpg", "a.mp4"]
    (tmp_path / "cars/more").mkdir()
    done = cli("detect", "cars", "a.ts", *QUICK_FLAGS, "--crops", "faces/")
    assert {"3-000.png", "a/0000000-000.png"} <= set(names_in(tmp_path / "faces"))
    assert "1 files or folders" in done.stderr


def test_python_runs_a_function_on_each(photos, tmp_path):
    files = [tmp_path / photos[0], tmp_path / "absent.png", tmp_path / photos[1]]
    first, missing, last = inspan.each(inspan.card, files, rectified=True)
    assert isinstance(missing, inspan.Error)
    assert np.array_equal(first.rectified[0], inspan.card(files[0], rectified=True).rectified[0])
    assert len(last.cards) == 1
    with pytest.raises(inspan.Error, match="min_area"):
        inspan.each(inspan.card, files[:1], min_area=7)
