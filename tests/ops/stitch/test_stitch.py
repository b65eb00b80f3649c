import itertools
import re

import cv2
import numpy as np
import pytest

import inspan
from support.images import noise, saved
from support.scenes import PHOTOGRAPHS, photograph


def crops(seed, scale=1, names=PHOTOGRAPHS):
    """Two of different sizes that share 15% to 50% of the smaller, and the shift between them."""
    random = np.random.default_rng(seed)
    photo = photograph(random.choice(names))
    extent = np.array(photo.shape[1::-1]) // scale
    while True:
        sizes = random.integers(extent // 4, extent * 2 // 3, (2, 2))
        places = random.integers(0, extent - sizes)
        shared = ((places + sizes).min(0) - places.max(0)).clip(0).prod()
        if 0.15 <= shared / sizes.prod(1).min() < 0.5:
            break
    parts = places + (scale - 1) * extent // 2
    first, second = (
        photo[y : y + h, x : x + w] for (x, y), (w, h) in zip(parts, sizes, strict=True)
    )
    return first, second, (places[1] - places[0]).tolist()


def test_real_crops_give_the_true_shift_in_any_direction():
    for seed in range(60):
        first, second, shift = crops(seed)
        found = inspan.stitch(first, second)
        assert found.shift.tolist() == shift, seed
        assert found.confidence > 0.6
        assert inspan.stitch(first, second, exposure=False).shift.tolist() == shift, seed


def test_exposure_and_noise_do_not_move_it():
    random = np.random.default_rng(0)
    for seed in range(30):
        first, second, shift = crops(seed, names=["building.jpg", "aero1.jpg", "messi5.jpg"])
        lit = 255 * (second / 255) ** random.uniform(0.7, 1.4) * random.uniform(0.5, 1.3)
        second = np.uint8(random.normal(lit, 5).clip(0, 255))
        assert inspan.stitch(first, second).shift.tolist() == shift, seed


@pytest.mark.parametrize("exposure", [True, False])
def test_the_coarse_search_agrees_with_the_exhaustive_one(exposure):
    for seed in range(4):
        first, second, _ = crops(seed, scale=2, names=["building.jpg", "aero1.jpg"])
        second = np.uint8(np.random.default_rng(seed).normal(second, 3).clip(0, 255))
        quick, full = (
            inspan.stitch(first, second, exposure=exposure, exhaustive=all) for all in (False, True)
        )
        assert (quick.shift.tolist(), quick.confidence) == (full.shift.tolist(), full.confidence)


@pytest.mark.parametrize("devices", ["cpu", "opencl:0"])
def test_the_exhaustive_search_minimises_the_mean_absolute_difference(devices):
    first, second = noise(14, 70), np.flip(noise(20, 33))
    wide = np.pad(first.astype(float), [(20, 20), (33, 33)], constant_values=np.nan)
    means = {}
    for x, y in itertools.product(range(-33, 70), range(-20, 14)):
        apart = np.abs(wide[y + 20 : y + 40, x + 33 : x + 66] - second)
        if np.isfinite(apart).sum() >= 0.2 * second.size:
            means[x, y] = np.nanmean(apart)
    found = inspan.stitch(
        first,
        second,
        exhaustive=True,
        exposure=False,
        min_overlap=0.2,
        min_confidence=0,
        devices=devices,
    )
    assert tuple(found.shift) == min(means, key=means.get)


def test_a_shift_of_more_than_half_the_width_does_not_wrap_round():
    photo = photograph("building.jpg")
    assert inspan.stitch(photo[:, :400], photo[:, 340:740]).shift.tolist() == [340, 0]
    assert inspan.stitch(photo[:, 340:740], photo[:, :400]).shift.tolist() == [-340, 0]
    assert inspan.stitch(photo, photo[300:360, 500:570]).shift.tolist() == [500, 300]


def test_unrelated_images_are_refused():
    aero, building = photograph("aero1.jpg"), photograph("building.jpg")
    blank = np.full((99, 99), 128, np.uint8)
    pairs = [
        (aero[:, :300], aero[:, 330:]),
        (building[:280], building[320:]),
        (blank, blank),
        (noise(1, 1), noise(1, 1)),
    ]
    for first, second in [*pairs, *itertools.pairwise(map(photograph, PHOTOGRAPHS[1:]))]:
        with pytest.raises(inspan.Error, match="images 1 and 2 do not seem to overlap"):
            inspan.stitch(first, second)
    assert inspan.stitch(aero, building, min_confidence=0).confidence < 0.05
    with pytest.raises(inspan.Error, match="cannot overlap"):
        inspan.stitch(noise(10, 500), noise(500, 10))


def turned_pair(name, degrees, scale=1):
    photo = photograph(name, (900, 660))
    turn = cv2.getRotationMatrix2D((520, 330), degrees, scale)
    return photo[90:570, :600], cv2.warpAffine(photo, turn, (900, 660))[90:570, 280:760]


@pytest.mark.parametrize("name", ["building.jpg", "aero1.jpg"])
@pytest.mark.parametrize("degrees", [1.5, -4, 15, 90, -170])
def test_images_that_need_turning_are_refused_with_the_angle(name, degrees):
    with pytest.raises(inspan.Error, match="overlap, but the second needs turning") as raised:
        inspan.stitch(*turned_pair(name, degrees))
    said, way = re.search(r"by ([\d.]+) degrees (\w+)", str(raised.value)).groups()
    assert float(said) * (1 if way == "clockwise" else -1) == pytest.approx(degrees, abs=0.5)


def test_a_doubled_picture_is_no_success_unless_it_is_asked_for():
    pair = turned_pair("aero1.jpg", 0, scale=1.025)
    with pytest.raises(inspan.Error, match=r"scaling by 0\.9[78].*double"):
        inspan.stitch(*pair)
    assert inspan.stitch(*pair, max_drift=20).warnings == []
    assert "double" in inspan.stitch(*pair, min_confidence=0).warnings[0]
    with pytest.raises(inspan.Error, match="another point of view"):
        inspan.stitch(photograph("aloeL.jpg"), photograph("aloeR.jpg"))
    assert inspan.stitch(*turned_pair("building.jpg", 0.1)).shift.tolist() == [280, 0]


def test_a_pattern_that_repeats_is_refused():
    tiles = np.tile(noise(90, 40), 9)
    with pytest.raises(inspan.Error, match=r"nearly as well.*min_confidence"):
        inspan.stitch(tiles[:, :200], tiles[:, 90:])
    assert inspan.stitch(tiles[:, :200], tiles[:, 90:], min_confidence=0).shift[0] % 40 == 10


def test_a_row_is_blended_into_the_photograph_again():
    photo = photograph("building.jpg")
    row = [photo[:500, 200:500], photo[50:, 420:700], photo[20:520, 620:]]
    found = inspan.stitch(photo[10:510, :300], *row, picture=True)
    assert found.positions.tolist() == [[0, 0], [200, -10], [420, 40], [620, 10]]
    assert found.confidence == found.confidences.min()
    expected = np.zeros_like(photo)
    for part in np.s_[10:510, :300], np.s_[:500, 200:500], np.s_[50:, 420:700], np.s_[20:520, 620:]:
        expected[part] = photo[part]
    assert np.array_equal(found.picture, expected)
    with pytest.raises(inspan.Error, match="images 3 and 4"):
        inspan.stitch(*row, photograph("aero1.jpg"))


def test_the_blend_leaves_no_seam_between_exposures():
    photo = photograph("aero1.jpg")
    dim = np.uint8(np.rint(0.6 * photo[:, 300:]))
    picture = inspan.stitch(photo[:, :400], dim, picture=True).picture
    assert np.abs(picture.astype(int) - photo).max() <= 2
    dim = np.uint8(np.rint(0.9 * photo[:, 300:]))
    plain = inspan.stitch(photo[:, :400], dim, picture=True, exposure=False, min_overlap=0.25)
    ratio = plain.picture.sum((0, 2)) / photo.sum((0, 2))
    assert np.abs(np.diff(ratio)).max() < 0.005
    assert ratio[[0, -1]] == pytest.approx([1, 0.9], abs=0.01)
    grey = inspan.grey(photo).image
    assert inspan.stitch(grey[:, :400], photo[:, 300:], picture=True).picture.shape == photo.shape


def test_white_paper_stays_white():
    page = photograph("imageTextN.png")
    picture = inspan.stitch(page[:, :340], cv2.blur(page, (2, 2))[:, 210:], picture=True).picture
    assert np.median(picture[:, 360:]) >= np.median(page) - 2


def test_every_door_takes_a_row(cli, cli_json, server, tmp_path):
    photo = photograph("aero1.jpg")
    parts = [photo[:, left : left + 260] for left in (0, 190, 380)]
    for name, part in zip("abc", parts, strict=True):
        (tmp_path / name).write_bytes(saved(part, "PNG"))
    for there in [], ["--server", server.url], ["--devices", "opencl:0"]:
        assert cli_json("stitch", "a", "b", "c", "--out", "all.png", *there)["shift"] == [190, 0]
        assert np.array_equal(inspan.read_image(tmp_path / "all.png"), photo)
    assert inspan.connect(server.url).stitch(*parts, parts[1]).positions[:, 0].tolist() == [
        0,
        190,
        380,
        190,
    ]
    assert "confidence" in cli("stitch", "a", "c", "--out", "none.png", status=2).stderr
    assert not (tmp_path / "none.png").exists()
