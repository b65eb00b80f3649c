"""Marks on a photograph, at another size than its own."""

import cv2
import numpy as np
import pytest

import inspan
from support.images import column_40
from support.program import SAMPLES

GREEN = (32, 255, 32)


def test_a_line_is_drawn_at_the_pictures_size():
    image = column_40()
    rows, columns = image.shape
    picture = inspan.hough(image, picture=True, picture_size=(5 * columns, 0)).picture
    assert picture.shape == (5 * rows, 5 * columns, 3)
    (red,) = np.nonzero(picture[rows].astype(int) @ [1, -1, 0] > 100)
    assert red.tolist() == [5 * 40 + 2]


def test_a_photograph_keeps_its_shape_between_white_margins():
    photo = inspan.read_image(SAMPLES / "messi5.jpg")[:256, 100:356]
    photo = cv2.resize(photo, (512, 512))
    found = inspan.detect(photo, cascade="face", picture=True, picture_size=(456, 256))
    assert (found.picture[:, np.r_[:100, 356:456]] == 255).all()
    halved = cv2.resize(photo, (256, 256), interpolation=cv2.INTER_AREA)
    assert np.median(abs(found.picture[:, 100:356].astype(int) - halved)) <= 2
    rows, columns = np.nonzero((found.picture == GREEN).all(2))
    first, last = found.boxes[:, :2].min(0), (found.boxes[:, :2] + found.boxes[:, 2:]).max(0)
    drawn = [columns.min() - 100, rows.min(), columns.max() - 99, rows.max() + 1]
    assert drawn == pytest.approx(np.r_[first, last] / 2, abs=1)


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
