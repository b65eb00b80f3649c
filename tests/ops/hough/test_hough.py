import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import inspan
from support.images import column_40, saved, speckles
from support.program import SAMPLES

ONE_LINE = [[40, 0, 100]]


def opencv_lines(edges, rho, angles, threshold, *angle_range):
    lines = cv2.HoughLinesWithAccumulator(
        edges, rho, np.pi / angles, threshold, None, 0, 0, *angle_range
    )
    return lines.reshape(-1, 3)


@pytest.fixture(scope="module")
def real_edges():
    return cv2.Canny(cv2.imread(str(SAMPLES / "building.jpg"), cv2.IMREAD_GRAYSCALE), 100, 200)


@pytest.mark.parametrize(("angles", "rho"), [(180, 1), (720, 1), (360, 0.5), (90, 2)])
def test_gives_opencvs_lines_on_real_edges(real_edges, angles, rho):
    found = inspan.hough(
        real_edges, angles=angles, rho=rho, threshold=60, merge=False, centre_rho=True
    )
    assert len(found.lines) > 500
    assert_array_equal(found.lines, opencv_lines(real_edges, rho, angles, 60))
    assert (found.edges, found.edge_pixels) == ("none", np.count_nonzero(real_edges))


def test_gives_opencvs_lines_in_an_angle_range(real_edges):
    found = inspan.hough(real_edges, threshold=60, merge=False, min_angle=70, max_angle=110)
    assert_array_equal(found.lines, opencv_lines(real_edges, 1, 180, 60, *np.radians([70, 110])))


def test_one_column_is_one_line_across_the_seam():
    assert len(inspan.hough(column_40(), threshold=50, merge=False).lines) == 3
    for threshold in (None, 50, 20):
        found = inspan.hough(column_40(), threshold=threshold)
        assert found.lines.tolist() == ONE_LINE
        assert found.endpoints.tolist() == [[40, 0, 40, 99]]


@pytest.mark.parametrize("angles", [2, 180, 200, 360, 1000])
def test_the_range_includes_its_last_angle(angles):
    image = np.zeros((100, 100), bool)
    image[50] = True
    found = inspan.hough(image, angles=angles, threshold=50, max_angle=90, min_angle=0)
    rho, theta, votes = found.lines[0]
    assert (len(found.lines), rho, votes) == (1, 50, 100)
    assert theta == pytest.approx(np.pi / 2, abs=1e-6 if angles <= 200 else 0.01)


def test_rho_is_the_middle_of_its_bin_unless_opencv_4_6_is_imitated():
    assert inspan.hough(column_40(), rho=0.5).lines.tolist() == ONE_LINE
    assert inspan.hough(column_40(), rho=0.5, merge=False).lines[0, 0] == 40
    assert inspan.hough(column_40(), rho=0.5, centre_rho=False).lines[0, 0] == 39.75


def test_finds_each_drawn_line_once():
    random = np.random.default_rng(3)
    for _ in range(20):
        image = speckles(480, 640, 0.01)
        thetas = np.radians(random.uniform(0, 36) + 36 * np.arange(5))
        centres = random.uniform((200, 150), (440, 330), (5, 2))
        for centre, theta in zip(centres, thetas, strict=True):
            along = 2000 * np.array([-np.sin(theta), np.cos(theta)])
            ends = (np.rint(end).astype(int).tolist() for end in (centre - along, centre + along))
            cv2.line(image, *ends, 255, 2)
        rho, theta, _ = inspan.hough(image).lines.T
        distances = np.abs(centres @ np.array([np.cos(theta), np.sin(theta)]) - rho)
        turns = np.abs(np.sin(thetas[:, None] - theta))
        assert len(rho) == 5
        assert ((distances < 4) & (turns < 0.02)).any(axis=1).all()


def test_keeps_real_lines_that_are_close_or_cross_at_a_small_angle():
    image = np.zeros((200, 1000), np.uint8)
    image[[20, 32]] = 255
    image[140] = 255
    cv2.line(image, (0, 114), (999, 166), 255)
    assert len(inspan.hough(image).lines) == 4
    assert len(inspan.hough(image, merge_distance=15).lines) == 3
    assert len(inspan.hough(image, max_lines=2).lines) == 2


def test_endpoints_lie_on_the_line_and_the_border(real_edges):
    found = inspan.hough(real_edges, threshold=40, merge=False)
    rho, theta, _ = found.lines.T
    height, width = real_edges.shape
    for x, y in found.endpoints.T.reshape(2, 2, -1):
        assert_allclose(x * np.cos(theta) + y * np.sin(theta), rho, atol=0.51)
        assert_allclose(np.min([x, y, width - 1 - x, height - 1 - y], axis=0), 0, atol=1e-9)


@pytest.mark.parametrize("exposure", [1, 0.4])
def test_finds_a_sudokus_grid_with_no_settings(exposure):
    photo = (inspan.read_image(SAMPLES / "sudoku.png") * exposure).astype(np.uint8)
    found = inspan.hough(photo)
    rho, theta, _ = found.lines.T
    assert found.edges == "canny"
    assert 20 <= len(rho) <= 35
    upright = np.abs(np.cos(theta)) > 0.9
    at_row_300 = (rho - 300 * np.sin(theta))[upright] / np.cos(theta[upright])
    at_column_280 = (rho - 280 * np.cos(theta))[~upright] / np.sin(theta[~upright])
    # The second line from the left is thin and in shadow, and has fewer votes than the texture.
    for x in (57, 156, 206, 255, 303, 354, 401, 455, 506):
        assert np.abs(at_row_300 - x).min() < 4
    assert np.count_nonzero((at_column_280 > 70) & (at_column_280 < 525)) >= 10


def test_finds_nothing_in_noise_or_a_blank():
    grain = np.random.default_rng(1).normal(128, 2, (300, 400)).astype(np.uint8)
    for image in (speckles(1080, 1920), grain, np.full((50, 50), 128), np.zeros((1, 1))):
        found = inspan.hough(image)
        assert (found.lines.shape, found.endpoints.shape) == ((0, 3), (0, 4))


@pytest.mark.parametrize(
    "image",
    [
        column_40() > 0,
        column_40() // 255,
        column_40() / 255,
        column_40() * 1e-9,
        column_40() // 255 + np.uint16(1000),
        column_40() // 2 + 10,
        np.asfortranarray(column_40()),
        np.dstack([column_40(), 0 * column_40(), 0 * column_40()]),
        saved(column_40().astype(np.uint16) * 16, "PNG"),
    ],
    ids=range(9),
)
def test_any_two_values_are_edges(image):
    assert inspan.hough(image, threshold=50).lines.tolist() == ONE_LINE


def test_dark_lines_on_paper_are_the_edges_with_a_warning():
    found = inspan.hough(255 - column_40())
    assert found.lines.tolist() == ONE_LINE
    assert "dark pixels" in found.warnings[0]
    assert inspan.hough(255 - column_40(), edges="none").edge_pixels == 9900


def test_without_detection_any_value_but_zero_votes():
    image = np.zeros((100, 100))
    image[:, 40] = np.linspace(-1e-3, 5000, 100)
    assert inspan.hough(image, edges="none").lines.tolist() == ONE_LINE


@pytest.mark.parametrize("edges", ["auto", "none"])
def test_hidden_pixels_do_not_vote(edges):
    image = np.dstack([column_40()] * 3 + [np.full((100, 100), 255, np.uint8)])
    image[:, 70, :3] = 255
    image[:, 60:, 3] = 0
    assert inspan.hough(saved(image, "PNG"), edges=edges).lines.tolist() == ONE_LINE


@pytest.mark.parametrize("ink", [0, 255])
def test_strokes_on_a_clear_sheet_are_seen(ink):
    image = np.dstack([np.full((100, 100), ink, np.uint8), column_40()])
    assert inspan.hough(image).lines.tolist() == ONE_LINE


@pytest.mark.parametrize("white", [1.0, 4095, 65535])
def test_a_deeper_photograph_gives_the_same_lines(white):
    photo = inspan.read_image(SAMPLES / "building.jpg")
    deep = photo / 255 if white == 1 else np.rint(photo * (white / 255)).astype(np.uint16)
    assert_array_equal(inspan.hough(deep).lines, inspan.hough(photo).lines)


def test_outputs_on_request():
    assert inspan.hough(column_40()).accumulator is None
    found = inspan.hough(
        column_40(), picture=True, accumulator=True, accumulator_image=True, edge_map=True
    )
    assert found.accumulator.shape == (180, 401)
    assert found.accumulator[0, 200 + 40] == 100
    assert (found.accumulator.sum(axis=1) == 100).all()
    assert_allclose(found.accumulator_image, found.accumulator * 2.55, atol=0.501)
    assert_array_equal(found.edge_map, column_40())
    assert (found.picture[:, 40] == (255, 32, 32)).all()
    assert not found.picture[:, :39].any()


@pytest.mark.parametrize(
    ("parameters", "code", "cause"),
    [
        ({"angles": 0}, "invalid_argument", "angles must be a whole number from 1 to 36000, not 0"),
        ({"angles": 2.5}, "invalid_argument", "not 2.5"),
        ({"angles": 10**400}, "invalid_argument", "angles"),
        ({"angles": [1]}, "invalid_argument", "angles cannot be a list"),
        ({"rho": float("nan")}, "invalid_argument", "rho must be a number from 0.01 to 1000"),
        ({"rho": 1000}, "invalid_argument", "too coarse"),
        ({"threshold": -1}, "invalid_argument", "threshold"),
        ({"merge": "no"}, "invalid_argument", "merge must be true or false"),
        ({"min_angle": 50, "max_angle": 40}, "invalid_argument", "max_angle"),
        ({"canny_low": 9, "canny_high": 8}, "invalid_argument", "canny_low"),
        ({"angles": 36000, "rho": 0.01}, "too_large", "fewer angles"),
    ],
)
def test_refuses_bad_parameters(parameters, code, cause):
    with pytest.raises(inspan.Error, match=cause) as raised:
        inspan.hough(column_40(), **parameters)
    assert raised.value.code == code
