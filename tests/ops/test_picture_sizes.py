"""Marks on a photograph, at another size than its own."""

import cv2
import numpy as np
import pytest

import inspan
from support.images import column_40
from support.program import SAMPLES

GREEN = (32, 255, 32)


def within_axes(picture):
    _, _, boxes, _ = cv2.connectedComponentsWithStats(
        np.uint8((picture != 40).any(2)), connectivity=4
    )
    x, y, width, height, _ = max((box for box in boxes[1:] if box[0] > 0), key=lambda box: box[4])
    return picture[y : y + height, x : x + width]


def test_a_line_is_drawn_at_the_pictures_size():
    image = column_40()
    shown = within_axes(inspan.hough(image, picture=True, picture_size=(900, 0)).picture)
    (red,) = np.nonzero(shown[20].astype(int) @ [1, -1, 0] > 100)
    assert red.mean() + 0.5 == pytest.approx(40.5 * shown.shape[1] / image.shape[1], abs=0.5)
    assert len(red) <= 3


def test_a_photograph_keeps_its_shape_within_axes():
    photo = inspan.read_image(SAMPLES / "messi5.jpg")[:256, 100:356]
    photo = cv2.resize(photo, (512, 512))
    found = inspan.detect(photo, cascade="face", picture=True, picture_size=(600, 300))
    shown = within_axes(found.picture)
    assert shown.shape[0] == shown.shape[1] > 240
    shrunk = cv2.resize(photo, shown.shape[:2], interpolation=cv2.INTER_AREA)
    assert np.median(abs(shown.astype(int) - shrunk)) <= 2
    rows, columns = np.nonzero((shown == GREEN).all(2))
    first, last = found.boxes[:, :2].min(0), (found.boxes[:, :2] + found.boxes[:, 2:]).max(0)
    drawn = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert drawn == pytest.approx(np.r_[first, last] * len(shown) / 512, abs=1)


@pytest.mark.parametrize("operation", ["blobs", "card", "detect", "hough", "plates"])
def test_every_picture_of_results_takes_a_size(operation):
    run = getattr(inspan, operation)
    assert run(column_40(), picture=True, picture_size=(300, 200)).picture.shape == (200, 300, 3)
    with pytest.raises(inspan.Error, match="from 200 to 8192"):
        run(column_40(), picture=True, picture_size=20)


def test_a_film_takes_it_too(cli, tmp_path):
    flags = ["--end", 0.2, "--picture", "p.mp4", "--picture-size", "320x240"]
    cli("detect", SAMPLES / "Megamind.avi", *flags)
    assert cv2.VideoCapture(str(tmp_path / "p.mp4")).read()[1].shape == (240, 320, 3)
