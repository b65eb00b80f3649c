"""YuNet beside OpenCV's use of it, and the masks."""

import itertools

import cv2
import numpy as np
import pytest

import inspan
from support.detection import MEGAMIND, opencv_frames
from support.networks import YUNET, install_red_finder, real_models
from support.photographs import changed, hidden
from support.program import SAMPLES


@pytest.fixture
def yunet(monkeypatch):
    real_models(monkeypatch, YUNET.parent, YUNET.name)


def opencv_faces(rgb):
    finder = cv2.FaceDetectorYN.create(str(YUNET), "", rgb.shape[1::-1], 0.6)
    return finder.detect(rgb[..., ::-1].copy())[1]


@pytest.fixture(scope="module")
def portrait():
    """With its face as x, y and side."""
    image = cv2.imread(str(SAMPLES / "messi5.jpg"))[50:190, 175:315, ::-1]
    return image.copy(), np.float64([[48, 45, 36]])


@pytest.mark.usefixtures("yunet")
def test_the_boxes_are_opencvs():
    for frame in itertools.islice(opencv_frames(MEGAMIND), 10, 200, 60):
        frame = frame[112:400].copy()  # Of one size, and a multiple of 32 high.
        frame = np.pad(frame, [(0, 0), (0, 16), (0, 0)])
        expected = opencv_faces(frame)
        found = inspan.detect(frame, model="face")
        assert found.labels == ["face"] * len(expected)
        assert found.scores == pytest.approx(expected[:, -1], abs=1e-3)
        assert found.boxes[:, [0, 2]] == pytest.approx(expected[:, [0, 2]], abs=1.1)


@pytest.mark.usefixtures("yunet")
@pytest.mark.parametrize(
    "change",
    [
        {},
        {"light": 0.15},
        *({"scale": s} for s in (0.35, 3, 12, 25)),
        *({"degrees": d} for d in (30, -60, 90, 180)),
    ],
    ids=str,
)
def test_a_face_is_hidden_at_any_size_light_and_angle(portrait, change):
    image, face = changed(*portrait, **change)
    assert hidden(inspan.detect(image + 1, blurred=True, mask="solid").blurred, face) == 1


@pytest.mark.usefixtures("yunet")
@pytest.mark.parametrize("degrees", [90, 180])
def test_a_face_on_its_side_is_hidden_throughout_a_film(portrait, degrees, tmp_path):
    image, face = changed(*portrait, degrees=degrees, scale=2)
    inspan.detect(np.stack([image] * 30), blurred=tmp_path / "a.mp4", mask="solid")
    assert sum(hidden(frame // 8, face) for frame in opencv_frames(tmp_path / "a.mp4")) == 30


@pytest.mark.usefixtures("yunet")
def test_tiles_lose_and_double_no_face_whatever_the_threads(portrait):
    crowd = np.tile(portrait[0][15:106, 20:117], (11, 18, 1))
    alone, together = (inspan.detect(crowd, model="face", threads=count) for count in (1, 3))
    assert len(alone.boxes) == 11 * 18
    assert np.array_equal(alone.boxes, together.boxes)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000, 3), (900, 5, 4), (33, 31, 2), (801, 801)])
def test_any_size_of_image_passes(shape, monkeypatch, tmp_path):
    install_red_finder(monkeypatch, tmp_path)
    assert inspan.detect(np.zeros(shape, np.uint8), blurred=True).labels == []


def test_each_mask_covers_the_box_and_its_margin(monkeypatch, tmp_path):
    install_red_finder(monkeypatch, tmp_path)
    image = np.random.default_rng(0).integers(100, 140, (160, 192, 3), np.uint8)
    image[64:72, 96:104] = 255, 0, 0

    def masked(**options):
        found = inspan.detect(image, blurred=True, turned=False, **options)
        assert found.boxes.tolist() == [[84, 52, 32, 32]]
        rows, columns = np.nonzero((found.blurred != image).any(2))
        return found.blurred[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]

    assert masked(mask="solid").shape == masked().shape == (44, 44, 3)
    assert masked(mask="solid", margin=0.5).shape == (64, 64, 3)
    assert not masked(mask="solid").any()
    assert len(np.unique(masked(mask="mosaic").reshape(-1, 3), axis=0)) <= 25
    assert np.abs(np.diff(masked().astype(int), axis=0)).max() < 8
    assert inspan.detect(image, blurred=True, cascade="face").labels is None
