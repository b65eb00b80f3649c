"""The stages against OpenCV, on the CPU and on a split with PoCL."""

import cv2
import numpy as np
import pytest

import inspan
from support.images import noise, saved
from support.program import SAMPLES
from support.scenes import photograph

SHAPES = [(1, 1), (1, 70), (70, 1), (2, 2, 3), (5, 31, 3), (33, 64), (40, 257, 3)]


@pytest.fixture(
    params=[{"devices": "cpu"}, {"devices": "cpu,opencl:0", "split": [30, 70]}],
    ids=["cpu", "shared"],
)
def where(request):
    return request.param


def in_grey(image):
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


@pytest.mark.parametrize("shape", SHAPES)
def test_filters_give_opencvs_pixels(shape, where):
    image = noise(*shape)
    other = np.flip(image)
    assert np.array_equal(inspan.grey(image, **where).image, in_grey(image))
    assert np.array_equal(
        inspan.subtract_image(image, other, **where).image,
        np.maximum(image, other) - np.minimum(image, other),
    )
    for level in 0, 99, 255:
        assert np.array_equal(
            inspan.threshold(image, level=level, **where).image, 255 * (in_grey(image) > level)
        )
    for sigma in 0.1, 0.5, 1, 2.7, 12, 50:
        blurred = cv2.GaussianBlur(image, (0, 0), sigma)
        assert np.array_equal(inspan.blur(image, sigma=sigma, **where).image, blurred), sigma
    smooth = cv2.GaussianBlur(in_grey(image), (5, 5), 0, borderType=cv2.BORDER_REPLICATE)
    assert np.array_equal(
        inspan.edges(image, low=20, high=60, **where).image, cv2.Canny(smooth, 20, 60)
    )


def test_thresholds_are_otsus_or_local(where):
    grey = in_grey(photograph("sudoku.png"))
    level, mask = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)
    found = inspan.threshold(grey, invert=True, **where)
    assert found.level == level
    assert np.array_equal(found.image, mask)
    excess = grey.astype(int) - cv2.GaussianBlur(grey, (0, 0), 5)
    for margin in -255, -3, -1, 0, 4:
        assert np.array_equal(
            inspan.threshold(grey, local=5, level=margin, **where).image, 255 * (excess > margin)
        )


@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.parametrize("shape", [(1, 1), (1, 200), (200, 1), (90, 64), (150, 333)])
def test_blobs_are_opencvs(shape, diagonal, where):
    for level in 0, 60, 110, 160, 256:
        mask = np.uint8(noise(*shape).astype(int) >= level)
        _, labels, facts, centres = cv2.connectedComponentsWithStats(
            mask, connectivity=8 if diagonal else 4
        )
        found = inspan.blobs(mask, diagonal=diagonal, labels=True, **where)
        ours = np.c_[found.boxes, found.areas, found.centres]
        assert np.allclose(sorted(ours.tolist()), sorted(np.c_[facts, centres][1:].tolist()))
        assert len(set(zip(labels.flat, found.labels.flat, strict=True))) == len(np.unique(labels))
        assert np.bincount(found.labels.ravel())[1:].tolist() == sorted(found.areas, reverse=True)
        assert inspan.blobs(mask, diagonal=diagonal, min_area=5).areas.tolist() == [
            area for area in found.areas if area >= 5
        ]


def exact_warp(image, matrix, size):
    y, x = np.mgrid[: size[1], : size[0]]
    u, v, w = np.tensordot(np.linalg.inv(matrix), [x, y, np.ones_like(x)], 1)
    wide = np.pad(np.atleast_3d(image), [(1, 2), (1, 2), (0, 0)])
    across, left = np.modf((u / w + 1).clip(0, image.shape[1] + 1))
    down, top = np.modf((v / w + 1).clip(0, image.shape[0] + 1))
    return sum(
        (abs(1 - i - across) * abs(1 - j - down))[..., None]
        * wide[top.astype(int) + j, left.astype(int) + i]
        for i in (0, 1)
        for j in (0, 1)
    )


def steps_of(matrix, size):
    """How many of the image's pixels lie between each of the result's and its neighbours."""
    y, x = np.mgrid[: size[1], : size[0]]
    u, v, w = np.tensordot(np.linalg.inv(matrix), [x, y, np.ones_like(x)], 1)
    return np.hypot(np.gradient(u / w), np.gradient(v / w)).max(axis=0)


@pytest.mark.parametrize("shape", [*SHAPES, (300, 400), (300, 400, 3)])
def test_a_warp_is_within_two_levels_of_float64_where_it_does_not_shrink(shape, where):
    image = noise(*shape)
    assert np.array_equal(inspan.warp(image, matrix=np.eye(3), **where).image, image)
    random = np.random.default_rng(3)
    for horizon in 1e-4, 1e-3, 1e-2:
        matrix = np.eye(3) + random.normal(0, [[0.3, 0.3, 9], [0.3, 0.3, 9], [horizon, horizon, 0]])
        found = inspan.warp(image, matrix=matrix, size=(333, 99), **where).image
        errors = np.abs(np.atleast_3d(found) - exact_warp(image, matrix, (333, 99)))
        assert errors[steps_of(matrix, (333, 99)) < 1.49].max(initial=0) < 2
        assert np.array_equal(
            found, inspan.warp(image, matrix=matrix.tolist(), size=(333, 99), devices="cpu").image
        )


def test_corners_become_the_outer_corners():
    image = noise(60, 80, 3)
    corners = np.array([[10, 20], [50, 20], [50, 45], [10, 45]]) - 0.5
    assert np.array_equal(inspan.warp(image, corners=corners).image, image[20:45, 10:50])
    turned = inspan.warp(image, corners=np.roll(corners, -1, 0)).image
    assert np.array_equal(turned, np.rot90(image[20:45, 10:50]))
    moved = {"matrix": [1, 0, 5, 0, 1, 0]}
    assert (inspan.warp(image, **moved, fill=77).image[:, :5] == 77).all()
    assert (inspan.warp(image, **moved, extend=True).image[:, :5] == image[:, :1]).all()


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({}, "either matrix or corners"),
        ({"matrix": [1, 2, 3]}, "6 or 9 numbers"),
        ({"matrix": [1, 2, 0, 2, 4, 0]}, "no inverse"),
        ({"matrix": [1, 0, 0, 0, 1, np.nan]}, "finite"),
        ({"corners": [0, 0, 9, 9, 9, 0, 0, 9]}, "convex"),
        ({"corners": [0, 0, 1e9, 0, 1e9, 1e9, 0, 1e9]}, "too large"),
        ({"matrix": np.eye(3), "size": 0}, "empty"),
    ],
)
def test_a_bad_warp_is_explained(parameters, cause):
    with pytest.raises(inspan.Error, match=cause):
        inspan.warp(noise(9, 9), **parameters)


def test_a_result_never_shares_the_callers_memory():
    image = noise(9, 9)
    assert not np.shares_memory(inspan.grey(image).image, image)


def test_a_background_must_be_of_the_same_size_but_may_be_grey():
    image = noise(9, 12, 3)
    assert not inspan.subtract_image(image, in_grey(image)).image.any()
    with pytest.raises(inspan.Error, match="background has 9 x 12 pixels, but the image 12 x 9"):
        inspan.subtract_image(image, noise(12, 9))
    assert np.asarray(inspan.subtract(np.int32([1]), 2)) == -1


def test_commands_compose_through_files(cli, cli_json, tmp_path):
    cli("grey", SAMPLES / "smarties.png", "--out", "grey.png")
    cli("blur", "grey.png", "--sigma", 2, "--out", "smooth.npy")
    assert "image" not in cli_json(
        "threshold", "smooth.npy", "--level", 200, "--invert", "--out", "mask.png"
    )
    cli(
        "blobs",
        "mask.png",
        "--out",
        "blobs.csv",
        "--picture",
        "blobs.png",
        "--labels",
        "labels.npy",
    )
    mask = cv2.GaussianBlur(in_grey(photograph("smarties.png")), (0, 0), 2) <= 200
    found = inspan.blobs(mask, labels=True)
    table = np.loadtxt(tmp_path / "blobs.csv", delimiter=",", skiprows=1)
    assert np.array_equal(table, np.c_[found.boxes, found.areas, found.centres])
    assert np.array_equal(np.load(tmp_path / "labels.npy"), found.labels)
    assert np.array_equal(inspan.read_image(tmp_path / "blobs.png").any(2), mask)


def test_a_server_gives_the_same(server, cli, tmp_path):
    image = noise(30, 40, 3)
    matrix = [[0.9, 0.1, 2], [0, 1.1, -3]]
    expected = inspan.warp(image, matrix=matrix).image
    assert np.array_equal(inspan.connect(server.url).warp(image, matrix=matrix).image, expected)
    (tmp_path / "in.png").write_bytes(saved(image, "PNG"))
    cli(
        "warp",
        "in.png",
        "--matrix",
        "0.9,0.1,2,0,1.1,-3",
        "--out",
        "out.png",
        "--server",
        server.url,
    )
    assert np.array_equal(inspan.read_image(tmp_path / "out.png"), expected)
