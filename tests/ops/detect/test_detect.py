"""Still images, against OpenCV's detectMultiScale."""

import base64
import csv
import itertools
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import inspan
from support.detection import (
    CASCADES,
    MEGAMIND,
    cascade_file,
    in_order,
    opencv_boxes,
    opencv_cascade,
    opencv_frames,
)
from support.program import SAMPLES

FACE = cascade_file("haarcascade_frontalface_default")
MESSI = SAMPLES / "messi5.jpg"


@pytest.fixture(scope="module")
def couple():
    return next(itertools.islice(opencv_frames(MEGAMIND), 60, None))


@pytest.fixture(scope="module")
def scenes(couple):
    """Between them they give each cascade something to accept."""
    street = next(itertools.islice(opencv_frames(SAMPLES / "vtest.avi"), 100, None))
    plate = np.full((120, 300, 3), 70, np.uint8)
    cv2.rectangle(plate, (50, 38), (250, 82), (235, 235, 235), -1)
    cv2.putText(plate, "A123BC 77", (56, 72), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (15, 15, 15), 3)
    photos = [inspan.read_image(SAMPLES / name) for name in ("messi5.jpg", "baboon.jpg")]
    return [
        couple[60:400, 120:660],
        street[100:400, 300:750],
        plate,
        photos[0],
        photos[1][::2, ::2],
    ]


def test_all_packaged_cascades_are_tried():
    assert len(CASCADES) == 22


@pytest.mark.parametrize("file", CASCADES, ids=lambda file: file.stem)
def test_boxes_are_opencvs_raw_and_grouped(file, scenes):
    cascade = inspan.Cascade(file)
    windows = 0
    for scene in map(np.ascontiguousarray, scenes):
        raw = opencv_boxes(file, scene, neighbors=0)
        windows += len(raw)
        assert in_order(inspan.detect(scene, cascade=cascade, neighbors=0).boxes) == raw
        if raw:
            grouped = inspan.detect(scene, cascade=cascade)
            assert in_order(grouped.boxes) == opencv_boxes(file, scene)
            found = inspan.detect(scene, cascade=cascade, neighbors=0, devices="opencl:0")
            assert (in_order(found.boxes), found.warnings) == (raw, [])
    assert windows > 0


def test_scores_and_votes_are_opencvs(couple):
    grey = cv2.cvtColor(couple, cv2.COLOR_RGB2GRAY)
    found = inspan.detect(couple)
    boxes, votes = opencv_cascade(FACE).detectMultiScale2(grey)
    assert len(boxes) >= 2
    assert in_order(np.c_[found.boxes, found.votes]) == in_order(np.c_[boxes, votes])
    boxes, _, weights = opencv_cascade(FACE).detectMultiScale3(grey, outputRejectLevels=True)
    assert sorted(found.scores) == pytest.approx(sorted(weights), abs=1e-9)
    assert list(found.votes) == sorted(found.votes, reverse=True)


@pytest.mark.parametrize(
    ("scale", "least", "most"),
    [
        (1.05, (100, 100), (0, 0)),
        (1.3, (0, 0), (60, 200)),
        (2.0, (30, 90), (0, 0)),
        (1.25, (141, 141), (142, 142)),
        (1.1, (9000, 9000), (0, 0)),
    ],
)
def test_scales_and_sizes_are_opencvs(couple, scale, least, most):
    found = inspan.detect(couple, scale=scale, neighbors=0, min_size=least, max_size=most)
    assert in_order(found.boxes) == opencv_boxes(
        FACE, couple, scale, 0, minSize=least, maxSize=most
    )


def test_a_region_is_searched_as_if_cut_out(couple):
    expected = [(x + 151, y + 40, w, h) for x, y, w, h in opencv_boxes(FACE, couple[40:, 151:450])]
    assert expected
    assert in_order(inspan.detect(couple, roi=(151, 40, 299, 9999)).boxes) == expected


def test_equalising_finds_faces_in_the_dark(couple):
    dim = cv2.cvtColor(couple, cv2.COLOR_RGB2GRAY) // 8
    expected = opencv_boxes(FACE, cv2.equalizeHist(dim))
    assert len(expected) > len(inspan.detect(dim).boxes)
    assert in_order(inspan.detect(dim, equalize=True).boxes) == expected


def test_devices_splits_and_threads_agree(couple):
    def everything(**options):
        found = inspan.detect(couple, cascade="smile", scale=1.4, neighbors=0, **options)
        return np.c_[found.boxes, found.scores].tolist(), found.warnings

    expected = everything(devices="cpu", threads=1)
    assert len(expected[0]) > 100
    assert everything(devices="cpu", threads=5) == expected
    assert everything(devices="cpu,opencl:0,opencl:1", split=[41, 32, 27]) == expected
    assert everything(devices="cpu,opencl:1") == expected


def test_one_cascade_serves_many_threads(scenes):
    cascade = inspan.Cascade("face_alt2")
    assert cascade.window == (20, 20)

    def boxes(scene):
        return inspan.detect(scene, cascade=cascade, neighbors=0, threads=1).boxes.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(boxes, scenes * 4)) == list(map(boxes, scenes)) * 4


def test_deep_and_transparent_images_are_seen_as_in_a_viewer(couple):
    expected = inspan.detect(couple).boxes.tolist()
    assert inspan.detect(couple.astype(np.uint16) * 257).boxes.tolist() == expected
    hidden = np.dstack([couple, np.zeros(couple.shape[:2], np.uint8)])
    assert len(inspan.detect(hidden).boxes) == 0


def test_pictures(couple, tmp_path):
    found = inspan.detect(couple, cascade="face", picture=True, blurred=True, crops=True)
    inside = np.zeros(couple.shape[:2], bool)
    for (x, y, w, h), crop in zip(found.boxes, found.crops, strict=True):
        assert np.array_equal(crop, couple[y : y + h, x : x + w])
        assert found.picture[y, x + w // 2].tolist() == [32, 255, 32]
        inside[y - h // 10 : y + h + h // 10, x - w // 10 : x + w + w // 10] = True
    assert np.array_equal(found.blurred[~inside], couple[~inside])
    assert len(inspan.detect(found.blurred, min_size=60).boxes) == 0

    written = inspan.detect(
        couple, cascade="face", blurred=tmp_path / "b.png", crops=tmp_path / "crops"
    )
    assert written.blurred is None
    assert np.array_equal(inspan.read_image(tmp_path / "b.png"), found.blurred)
    assert np.array_equal(inspan.read_image(tmp_path / "crops/001.png"), found.crops[1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cascade": "fase"}, "there is no cascade 'fase'.*face_alt2"),
        ({"cascade": "no/such.xml"}, "no/such.xml.*no such file"),
        ({"cascade": MESSI}, "messi5.jpg.*not whole XML"),
        ({"cascade": 3}, "cascade must be"),
        ({"scale": 1}, "scale must be"),
        ({"min_size": (1, 2, 3)}, "min_size must be whole pixels"),
        ({"min_size": -4}, "min_size must be"),
        ({"min_size": 50, "max_size": 40}, "larger than max_size"),
        ({"roi": (0, 0, 0, 5)}, "roi must be"),
        ({"roi": (900, 0, 5, 5)}, "holds no pixel of the 548 x 342 image"),
    ],
)
def test_bad_parameters_are_named(options, cause):
    with pytest.raises(inspan.Error, match=cause):
        inspan.detect(MESSI, **options)


def test_an_image_smaller_than_the_window_gives_nothing_and_says_why():
    found = inspan.detect(np.zeros((23, 100), np.uint8))
    assert (found.boxes.shape, found.frames) == ((0, 4), None)
    assert "the cascade's window is 24 x 24" in found.warnings[0]


def test_the_command(cli, cli_json, tmp_path):
    found = inspan.detect(MESSI, neighbors=1)
    answer = cli_json("detect", "-", "--neighbors", 1, input=MESSI.read_bytes())
    assert list(answer) == ["boxes", "scores", "votes", "warnings", "run"]
    assert answer["boxes"] == found.boxes.tolist()

    flags = ["--neighbors", 1, "--out", "b.csv", "--picture", "p.jpg", "--crops", "crops"]
    assert f"boxes: {len(found.boxes)}\n" in cli("detect", MESSI, *flags).stdout
    header, *rows = csv.reader((tmp_path / "b.csv").read_text().splitlines())
    assert header == ["x", "y", "width", "height", "score", "votes"]
    assert np.array_equal(np.float64(rows), np.c_[found.boxes, found.scores, found.votes])
    assert len(list((tmp_path / "crops").iterdir())) == len(rows)
    assert "new or empty folder" in cli("detect", MESSI, *flags, status=2).stderr
    assert "still image" in cli("detect", MESSI, "--tracks", "t.csv", status=2).stderr

    (tmp_path / "half.jpg").write_bytes(MESSI.read_bytes()[:30000])
    assert "half.jpg" in cli("detect", "half.jpg", status=2).stderr


def test_over_http_a_cascade_is_a_name_or_an_upload_but_never_a_path(server):
    image = MESSI.read_bytes()
    expected = inspan.detect(MESSI, crops=True)
    for cascade in "", "face", "frontalface_default", FACE.read_bytes():
        status, answer = server.call("detect", {"image": image, "cascade": cascade, "crops": 1})
        assert (status, answer["boxes"]) == (200, expected.boxes.tolist())
    crop = base64.b64decode(answer["crops"][0].removeprefix("data:image/png;base64,"))
    assert np.array_equal(inspan.read_image(crop), expected.crops[0])
    for path in FACE, f"../haarcascades/{FACE.name}":
        assert server.call("detect", {"image": image, "cascade": path})[0] == 404
    assert server.call("detect", {"image": MESSI})[0] == 415
    assert server.call("detect", {"image": image, "cascade": b"<opencv_storage/>"})[0] == 400
