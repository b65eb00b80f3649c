import cv2
import numpy as np
import pytest

import inspan
from support.images import noise, saved
from support.program import SAMPLES, SANITIZED
from support.scenes import card_scene, corner_error, photograph, photographed, put_card

SEEDS = range(20 if SANITIZED else 200)
ONE_PER_CENT = 8  # Of the diagonal of 640 x 480.


def is_right(cards, corners, within=ONE_PER_CENT):
    return bool(cards) and corner_error(cards[0].corners, corners) <= within


def test_cards_on_photographs_are_found_with_and_without_the_background():
    alone = helped = 0
    for seed in SEEDS:
        image, background, corners = card_scene(seed)
        alone += is_right(inspan.card(image).cards, corners)
        helped += is_right(inspan.card(image, background=background).cards, corners)
    # Twenty scenes are too few to tell 95%, and serve only to look for stray accesses.
    assert min(alone, helped) >= (0.8 if SANITIZED else 0.95) * len(SEEDS), (alone, helped)


def test_photographs_without_a_card_give_none():
    false = sum(
        bool(inspan.card(card_scene(seed + 500, has_card=False)[0]).cards) for seed in SEEDS
    )
    assert false <= 0.02 * len(SEEDS)


def table_with(places, size):
    random = np.random.default_rng(4)
    scene = photograph("baboon.jpg", size).astype(np.float32)
    corners = [put_card(random, scene, np.array(centre), width) for centre, width in places]
    return photographed(random, scene), corners


@pytest.mark.parametrize("size", [(176, 113), (1920, 1080), (3000, 4000)])
def test_corners_are_sharp_at_any_size(size):
    image, [corners] = table_with([(np.array(size) / 2, 0.7 * min(size))], size)
    assert is_right(inspan.card(image).cards, corners, within=1.5)
    assert is_right(
        inspan.card(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)).cards, corners, 0.01 * np.hypot(*size)
    )


def test_several_cards_come_largest_first():
    image, expected = table_with(
        [((330, 300), 420), ((980, 220), 330), ((800, 560), 240)], (1280, 720)
    )
    cards = inspan.card(image).cards
    assert len(cards) == 3
    assert all(is_right([card], corners, 2) for card, corners in zip(cards, expected, strict=True))


def playing_cards(ground, gap):
    table = photograph(ground, (640, 480)) // 3
    boxes = [(150 + x * (130 + gap), 40 + y * (180 + gap)) for y in (0, 1) for x in (0, 1)]
    for x, y in boxes:
        table[y : y + 180, x : x + 130] = 235
        for at in range(3):
            cv2.circle(table, (x + 65, y + 40 + 50 * at), 14, (200, 20, 30), -1)
    return cv2.GaussianBlur(table, (0, 0), 0.8), boxes


@pytest.mark.parametrize("ground", ["baboon.jpg", "aero1.jpg"])
@pytest.mark.parametrize("gap", [8, 20, 45])
def test_cards_side_by_side_stay_apart(ground, gap):
    image, boxes = playing_cards(ground, gap)
    cards = inspan.card(image).cards
    assert len(cards) == 4
    for box in boxes:
        corners = np.add(box, [(0, 0), (130, 0), (130, 180), (0, 180)]) - 0.5
        assert any(is_right([card], corners, 2) for card in cards)


@pytest.mark.parametrize("grid", [(1, 2), (3, 3)])
@pytest.mark.parametrize("gap", [10, 30])
def test_a_grid_of_cards_is_no_card(grid, gap):
    image = np.full((900, 1280, 3), 60, np.uint8)
    for column, row in np.ndindex(grid):
        x, y = 100 + column * (320 + gap), 100 + row * (190 + gap)
        image[y : y + 190, x : x + 320] = 240
        cv2.putText(image, "A. Smith", (x + 30, y + 90), 0, 1.5, (20, 20, 20), 3)
    assert len(inspan.card(image).cards) == grid[0] * grid[1]


def test_an_outline_with_a_hidden_side_is_in_doubt():
    image, boxes = playing_cards("aero1.jpg", 45)
    cv2.ellipse(image, (boxes[0][0], boxes[0][1] + 90), (25, 35), 0, 0, 360, (190, 130, 110), -1)
    doubtful, *sure = sorted(card.confidence for card in inspan.card(image).cards)
    assert doubtful < 0.9 < min(sure)
    assert len(sure) == 3


@pytest.mark.parametrize("angle", [0, 20, -35, 70, 90])
def test_a_card_has_its_order_centre_angle_and_face(angle):
    face = np.full((480, 640, 3), (60, 90, 40), np.uint8)
    face[160:320, 180:460] = 235
    face[190:230, 210:300] = (200, 30, 30)
    turn = cv2.getRotationMatrix2D((319.5, 239.5), -angle, 1)
    image = cv2.warpAffine(face, turn, (640, 480), borderMode=cv2.BORDER_REPLICATE)
    found = inspan.card(image, rectified=True, size=(280, 160))
    [card] = found.cards
    assert card.corners.sum(1).argmin() == 0
    assert cv2.contourArea(np.float32(card.corners), oriented=True) == pytest.approx(
        280 * 160, rel=0.01
    )
    assert card.centre == pytest.approx([319.5, 239.5], abs=0.2)
    assert (card.angle - angle + 90) % 180 == pytest.approx(90, abs=0.1)
    assert card.confidence > 0.9
    assert np.abs(found.rectified[0].astype(int) - face[160:320, 180:460]).mean() < 3


def test_a_real_panel_that_runs_out_of_the_picture():
    corners = [(106, 13), (638, 0), (682, 540), (82, 565)]  # Of its glow, roughly.
    assert is_right(inspan.card(SAMPLES / "pca_test1.jpg").cards, corners, within=30)


def test_a_card_that_is_in_the_background_too_is_not_new():
    image, _, _ = card_scene(1)
    assert inspan.card(image).cards
    assert inspan.card(image, background=np.uint8(0.85 * image)).cards == []


@pytest.mark.parametrize(
    "shape", [(1, 1), (8, 8), (9, 500, 3), (3000, 50), (16, 16, 4), (300, 300)]
)
def test_noise_and_odd_sizes_give_an_empty_list(shape):
    for image in noise(*shape), np.zeros(shape, np.uint8):
        found = inspan.card(image, background=np.flip(image), rectified=True, picture=True)
        assert (found.cards, found.rectified) == ([], [])


def test_a_step_that_no_device_can_take_has_a_share_only_when_it_is_alone():
    image, _, _ = card_scene(2, (640, 360))
    found = inspan.card(image, rectified=True, size=(40, 25), devices="opencl:0")
    assert found.rectified
    assert dict(found.run.devices) == {"opencl:0": 1}
    deep = inspan.blur(np.float32(image), devices="opencl:0")
    assert dict(deep.run.devices) == {"opencl:0": 0, "cpu": 1}


def test_every_device_and_door_gives_the_same(cli_json, server, tmp_path):
    image, background, _ = card_scene(2, (1280, 720))
    (tmp_path / "a.png").write_bytes(saved(image, "PNG"))
    (tmp_path / "b.png").write_bytes(saved(background, "PNG"))
    expected = inspan.card(image, background=background, threads=1, rectified=True)
    corners = expected.cards[0].corners.tolist()
    on_device = inspan.card(image, background=tmp_path / "b.png", devices="opencl:0")
    assert on_device.cards[0].corners.tolist() == corners
    assert [device.id for device in on_device.run.devices] == ["opencl:0"]
    assert (
        inspan.connect(server.url)
        .card(tmp_path / "a.png", background=tmp_path / "b.png")
        .cards[0]
        .corners.tolist()
        == corners
    )
    for folder, there in ("here", []), ("there", ["--server", server.url]):
        printed = cli_json(
            "card",
            "a.png",
            "--background",
            "b.png",
            "--rectified",
            folder,
            "--picture",
            f"{folder}.png",
            "--out",
            f"{folder}.csv",
            *there,
        )
        assert printed["cards"][0]["corners"] == corners
        assert np.array_equal(
            inspan.read_image(tmp_path / folder / "000.png"), expected.rectified[0]
        )
        assert inspan.read_image(tmp_path / f"{folder}.png").shape == image.shape
        assert (
            np.loadtxt(tmp_path / f"{folder}.csv", delimiter=",", skiprows=1)[:8].tolist()
            == np.ravel(corners).tolist()
        )


def test_a_bad_background_is_named(cli, tmp_path):
    photo = SAMPLES / "building.jpg"
    (tmp_path / "half.jpg").write_bytes(photo.read_bytes()[:30_000])
    assert "half.jpg" in cli("card", photo, "--background", "half.jpg", status=2).stderr
    assert "640 x 480" in cli("card", photo, "--background", SAMPLES / "aero1.jpg", status=2).stderr
    assert (
        "half.jpg"
        in cli("card", photo, "--background", "half.jpg", "--picture", "half.jpg", status=2).stderr
    )
