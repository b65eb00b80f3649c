"""Maps and views, measured in their pixels."""

import cv2
import numpy as np
import pytest

import inspan
from support.gis import CORNER, rectangle, wells
from support.terrain import hills

X, Y = np.meshgrid(np.linspace(0, 1200, 25), np.linspace(0, 900, 19))


def model_of(heights, crs="EPSG:32632", degree=2, corner=CORNER):
    points = np.c_[X.ravel() + corner[0], Y.ravel() + corner[1], heights.ravel()]
    return inspan.trend(points=points, crs=crs, degree=degree).model


def frames_in(picture):
    """Of the maps and the colour bars, from the left, as slices."""
    ink = (picture == 40).all(2).astype(np.uint8)
    _, _, boxes, _ = cv2.connectedComponentsWithStats(1 - ink, connectivity=4)
    whole = [box for box in boxes[1:].tolist() if 150 < box[3] < len(picture) and box[2] > 8]
    return [np.s_[y : y + height, x : x + width] for x, y, width, height, _ in sorted(whole)]


def shares_in(picture):
    """Where each pixel of the first map lies in its colour bar, from 0 at the bottom."""
    area, bar = frames_in(picture)[:2]
    legend = picture[bar][::-1, 5].astype(int)
    sampled = picture[area][::8, ::8].astype(int)
    return abs(sampled[:, :, None] - legend).sum(3).argmin(2) / (len(legend) - 1)


def lattice_like(shares):
    rows, columns = shares.shape
    return np.meshgrid(np.linspace(0, 1200, columns), np.linspace(900, 0, rows))


def test_slope_and_aspect_have_their_legends_colours():
    model = model_of(((X - 500) ** 2 + (Y - 300) ** 2) / 4000)
    shares = shares_in(inspan.surface(model, picture=True, maps="slope").picture)
    x, y = lattice_like(shares)
    slope = np.arctan(np.hypot(x - 500, y - 300) / 2000)
    assert np.median(abs(shares - slope / slope.max())) < 0.01
    shares = shares_in(inspan.surface(model, picture=True, maps="aspect").picture)
    assert np.median(abs(shares - np.arctan2(500 - x, 300 - y) / 2 / np.pi % 1)) < 0.01


def test_contours_and_the_scale_bar_are_true():
    model = model_of(X / 10 + 3, degree=1)
    picture = inspan.surface(model, picture=True, maps="aspect", picture_size=(1600, 1200)).picture
    (rows, columns), _ = frames_in(picture)
    width = columns.stop - columns.start
    assert width / (rows.stop - rows.start) == pytest.approx(1200 / 900, rel=0.005)
    line = picture[rows.start + 20, columns].sum(1).astype(int)
    dark = np.flatnonzero(line < np.median(line) - 20)
    found = [run.mean() for run in np.split(dark, np.flatnonzero(np.diff(dark) > 1) + 1)]
    assert found == pytest.approx((np.arange(10, 121, 10) - 3) / 120 * (width - 1), abs=1)
    foot = (picture[rows.stop + 40 :, columns.start :] == 40).all(2)
    assert foot.cumprod(1).sum(1).max() == pytest.approx(200 / 1200 * width, abs=2)


def test_the_north_arrow_follows_a_polar_map():
    def arrow_of(model):
        picture = inspan.surface(model, picture=True, maps="height").picture
        rows, columns = frames_in(picture)[0]
        ink = np.argwhere(picture[rows.stop + 25 : rows.stop + 78, columns.stop + 30 :, 0] < 128)
        return np.ptp(ink, axis=0)

    high, wide = arrow_of(model_of(X))
    assert high > 2 * wide
    high, wide = arrow_of(model_of(X, "EPSG:3031", corner=[1_000_000, 0]))
    assert wide > 2 * high


def test_a_map_whose_x_runs_south_and_y_west_is_not_mirrored():
    model = model_of(X / 10, "EPSG:5513", 1, [1_050_000, 740_000])
    picture = inspan.surface(model, picture=True, maps="height").picture
    shares = shares_in(picture)  # West is up, so south is on the left.
    assert shares[:, :5].mean() > 0.8 > 0.2 > shares[:, -5:].mean()


def test_the_view_has_the_exaggeration_that_is_given():
    model = model_of(Y / 10, degree=1)
    for factor in 1, 4:
        picture = inspan.surface(model, picture=True, maps="view", exaggeration=factor).picture
        rows, columns = np.nonzero(np.ptp(picture, axis=2) > 8)
        # From 30 degrees west of south, and 30 above the level.
        sine, cosine = 0.5, np.sqrt(0.75)
        height = (1200 * sine + 900 * cosine) * sine + 90 * factor * cosine
        assert np.ptp(rows) / np.ptp(columns) == pytest.approx(
            height / (1200 * cosine + 900 * sine), rel=0.01
        )


def test_a_sweep_is_drawn_side_by_side_with_its_holes():
    grid = hills(100, 100)
    grid[:50, :50] = np.nan
    picture = inspan.trend(
        grid, degree=[0, 2, 6], picture=True, style="grey", maps="height", picture_size=(2400, 750)
    ).picture
    level, _, sixth = (
        cv2.resize(cv2.medianBlur(picture[area][..., 0].copy(), 9), (100, 100))
        for area in frames_in(picture)[::2]
    )
    assert (sixth[:48, :48] == 255).all()
    assert np.ptp(level[52:]) == 0
    assert np.corrcoef(sixth[52:].ravel(), grid[52:].ravel())[0, 1] > 0.98


@pytest.mark.parametrize("source", ["coarse", "fine", "points"])
def test_the_residual_is_red_above_the_trend_and_blue_below(source):
    def bumps(x, y):
        return np.exp(-((x - 0.2) ** 2 + (y - 0.3) ** 2) * 200) - np.exp(
            -((x - 0.7) ** 2 + (y - 0.8) ** 2) * 200
        )

    side = 1500 if source == "fine" else 60
    x, y = np.meshgrid(*[np.linspace(0, 1, side)] * 2)
    data = {"data": bumps(x, y)}
    if source == "points":
        data = {"points": np.c_[x.ravel(), -y.ravel(), bumps(x, y).ravel()] * 100}
    picture = inspan.trend(**data, degree=0, picture=True, maps="residual").picture
    redness = cv2.resize(picture[frames_in(picture)[0]], (101, 101)).astype(int) @ [1, 0, -1]
    assert redness[30, 20] > 100 > -100 > redness[80, 70]
    assert abs(redness[80, 20]) < 15


def test_a_map_ends_at_the_boundary():
    field = [rectangle(100, 100, 900, 600).tolist(), rectangle(400, 250, 600, 450).tolist()]
    boundary = {"type": "Polygon", "coordinates": field}
    picture = inspan.trend(points=wells(), boundary=boundary, picture=True, maps="height").picture
    is_blank = (cv2.resize(picture[frames_in(picture)[0]], (100, 100)) == 255).all(2)
    assert is_blank[35:65, 40:60].all()
    assert not is_blank[5:95, 5:30].all(0).any()
    assert is_blank[0].all()


@pytest.mark.parametrize(
    "points",
    [
        [[0, 0, 5]],
        [[x, 3, x * x] for x in range(9)],
        [[1e-30 * x, 1e-30 * (x * x % 7), 1e30 * x] for x in range(9)],
        [[1e15 + x, x * x % 7, 1e-30 * x] for x in range(9)],
    ],
)
def test_odd_data_is_drawn(points):
    fit = inspan.trend(points=points, degree=min(1, len(points) - 1), picture=True)
    assert fit.picture.std() > 0
    assert inspan.surface(fit.model, picture=True, picture_size=(500, 400)).picture.std() > 0


def test_sizes_and_choices(cli, server, tmp_path):
    model = model_of(X)
    (tmp_path / "m.json").write_text(model)
    cli("surface", "m.json", "--out", "p.png", "--picture-size", "901x702", "--server", server.url)
    found = inspan.surface(model, picture=True, picture_size=(901, 702))
    assert (found.picture.shape, found.height) == ((702, 901, 3), None)
    assert np.array_equal(inspan.read_image(tmp_path / "p.png"), found.picture)
    for cause, asked in {
        "from 200 to 8192": {"picture_size": (9000, 500)},
        "too small for 4 maps": {"picture_size": 200},
        "some of height, slope, aspect, view": {"maps": "residual"},
    }.items():
        with pytest.raises(inspan.Error, match=cause):
            inspan.surface(model, picture=True, **asked)
