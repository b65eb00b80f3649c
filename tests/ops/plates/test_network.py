"""Plates, as PP-OCR reads them."""

import cv2
import numpy as np
import pytest

import inspan
from support.networks import PP_OCR, real_models
from support.photographs import folded, labelled_plates, plate_scores
from support.program import ROOT, SAMPLES
from support.scenes import PLATE_FORMATS, plate_scene

REAL = ROOT.parent / "shared/data/plates"


@pytest.fixture(autouse=True)
def pp_ocr(monkeypatch):
    real_models(monkeypatch, PP_OCR, "PP-OCRv6_rec_small.onnx")


def texts(image, **options):
    return [folded(plate.text) for plate in inspan.plates(image, **options).plates]


@pytest.mark.skipif(not REAL.is_dir(), reason="there are no photographs of real plates")
def test_real_photographs():
    readings = [(text, inspan.plates(file).plates) for file, text in labelled_plates(REAL)]
    right, others, right_when_sure = plate_scores(readings)
    assert right >= 0.85
    assert others <= 0.15
    assert right_when_sure >= 0.97


def test_rendered_plates_in_either_polarity():
    scenes = [plate_scene(seed)[:2] for seed in range(20)]
    assert sum(texts(image) == [folded(text)] for image, text in scenes) >= 17
    assert sum(texts(255 - image) == [folded(text)] for image, text in scenes) >= 16
    spelt = [inspan.plates(image, formats=PLATE_FORMATS).plates for image, _ in scenes[:8]]
    assert (
        sum(
            [p.text for p in found] == [text]
            for found, (_, text) in zip(spelt, scenes, strict=False)
        )
        >= 7
    )


def test_scenes_without_a_plate_give_none():
    for name in "building.jpg", "baboon.jpg", "home.jpg", "fruits.jpg", "leuvenA.jpg":
        assert texts(SAMPLES / name) == [], name
    for shape in (1, 1), (12, 44), (11, 5000, 3), (900, 43, 4):
        assert texts(np.random.default_rng(0).integers(0, 256, shape, np.uint8)) == []


def test_two_plates_a_region_a_cascade_and_grey():
    (left, one, _), (right, other, _) = plate_scene(1), plate_scene(2)
    both = np.hstack([left, right])
    assert sorted(texts(both)) == sorted(map(folded, [one, other]))
    assert texts(both, roi=(640, 0, 640, 480)) == [folded(other)]
    assert (
        texts(left, cascade="plate")
        == texts(cv2.cvtColor(left, cv2.COLOR_RGB2GRAY))
        == [folded(one)]
    )
    assert texts(cv2.resize(left, None, fx=5, fy=5)) == [folded(one)]


def test_a_videos_frames_vote():
    image, text, _ = plate_scene(3)
    events = []
    found = inspan.plates(np.stack([image] * 3), announce=True, on_track=events.append)
    assert (found.reader, found.warnings) == ("network", [])
    assert [(folded(event.text), event.count, event.ended) for event in events] == [
        (folded(text), 2, False),
        (folded(text), 3, True),
    ]
