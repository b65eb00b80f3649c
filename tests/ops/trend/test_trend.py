"""Fits, against NumPy and against arithmetic with hundreds of digits."""

import json

import numpy as np
import pytest
from numpy.polynomial import polynomial

import inspan
from support.terrain import cells_of, exact_heights, exact_rms, hills, numpy_fit, scattered


def holed():
    grid = hills(70, 600)
    grid[20:30, 100:550] = grid[:3] = grid[:, -5:] = np.nan
    grid[np.random.default_rng(2).random(grid.shape) < 0.001] = np.inf
    return grid


DATA = {
    "full": lambda: {"data": hills()},
    "float32": lambda: {"data": hills(130, 41).astype(np.float32)},
    "int": lambda: {"data": hills().astype(np.int16)},
    "holes": lambda: {"data": holed()},
    "points": lambda: {"points": scattered()},
}


def points_of(given):
    return given["points"] if "points" in given else cells_of(given["data"].astype(float))


@pytest.mark.parametrize("kind", DATA)
def test_every_model_reaches_numpys_minimum(kind):
    given = DATA[kind]()
    points = points_of(given)
    for options, reference in [
        ({"degree": 0}, (0,)),
        ({"degree": 9}, (9,)),
        ({"degree_x": 7, "degree_y": 2}, (7, 2)),
        ({"degree": 5, "degree_x": 0}, (0, 5)),
        ({"degree": 8, "total": True}, (8, 8, True)),
        ({"total": 1}, (1, 1, True)),
    ]:
        fit = inspan.trend(**given, **options)
        rms = numpy_fit(points, *reference)[0]
        assert (fit.count, fit.converged, fit.warnings) == (len(points), True, [])
        assert fit.rms == pytest.approx(rms, rel=1e-9)
        assert fit.r2 == pytest.approx(1 - rms**2 / points[:, 2].var(), abs=1e-9)
        assert fit.rank == fit.fits[0].terms


def test_degree_40_on_a_full_grid_equals_the_separable_projection():
    grid = hills(300, 9000)
    bases = [
        np.linalg.qr(np.polynomial.chebyshev.chebvander(np.linspace(-1, 1, n), 40))[0]
        for n in grid.shape
    ]
    residual = grid - bases[0] @ (bases[0].T @ grid @ bases[1]) @ bases[1].T
    fit = inspan.trend(grid, degree=40, residual=True)
    assert (fit.fits[0].method, fit.rank, fit.coefficients) == ("separable in float64", 1681, None)
    assert fit.rms == pytest.approx(residual.std(), rel=1e-9)
    assert np.abs(fit.residual - residual).max() < 1e-8
    assert inspan.trend(grid[:41, :41], degree=40).rms < 1e-8


@pytest.mark.parametrize("columns", [1, 2, 3, 511, 512, 513, 528, 529, 1057, 16385])
def test_every_width_of_a_grid_counts_each_cell_once(columns):
    grid = hills(30, columns)
    grid[27, columns // 2] = np.nan if columns % 3 == 0 else 700
    for degree_x in {0, min(columns - 1, 5)}:
        fit = inspan.trend(grid, degree_x=degree_x, degree_y=2, trend=True, band=1)
        points = cells_of(grid)
        rms, fitted = numpy_fit(points, degree_x, 2)
        assert (fit.count, fit.rms) == (len(points), pytest.approx(rms, rel=1e-9))
        assert np.abs(fit.trend[np.isfinite(grid)] - fitted).max() < 1e-7


@pytest.mark.parametrize(("spread", "method"), [(1, "2 words"), (40, "4 words")])
def test_ill_conditioned_points_reach_the_true_minimum_with_the_stored_model(spread, method):
    random = np.random.default_rng(3)
    x, y = random.integers(0, 1000, (2, 1500))
    points = np.c_[x, y, random.integers(0, 100, 1500)][y < x * 0.4].astype(float)
    points[0, :2] = 1000 * spread
    fit = inspan.trend(points=points, degree=6)
    assert (fit.converged, fit.rank, fit.fits[0].method) == (True, 49, f"moments in {method}")
    assert fit.rms == pytest.approx(exact_rms(points, 6), rel=1e-9)
    stored = exact_heights(json.loads(fit.model), points)
    assert fit.rms == pytest.approx(np.sqrt(np.mean((points[:, 2] - stored) ** 2)), rel=1e-9)
    assert inspan.surface(fit.model, points=points).values[:, 2] == pytest.approx(stored, abs=1e-8)


def test_a_half_masked_grid_gives_the_same_as_its_points():
    grid = np.where(np.tri(60, 80, dtype=bool), hills(), np.nan)
    fits = [
        inspan.trend(**given, degree=[8, 16]).fits
        for given in ({"data": grid}, {"points": cells_of(grid)})
    ]
    assert all(fit.converged for fit in fits[0] + fits[1])
    assert [fit.rms for fit in fits[0]] == pytest.approx([fit.rms for fit in fits[1]], rel=1e-9)
    assert fits[0][1].method != "moments in float64"


def test_what_cannot_be_vouched_for_says_so_and_has_its_true_residual():
    points = scattered(400)
    points[0, :2] = 1e9
    fit = inspan.trend(points=points, degree=8)
    assert fit.converged is False
    assert any("not converged" in warning for warning in fit.warnings)
    stored = exact_heights(json.loads(fit.model), points)
    assert fit.rms == pytest.approx(np.sqrt(np.mean((points[:, 2] - stored) ** 2)), rel=1e-6)
    assert fit.rms < points[:, 2].std()


def test_the_origin_does_not_matter():
    points = scattered().round()
    near, far = (
        inspan.trend(points=np.add(points, [*shift, 0]), degree=12, residual=True)
        for shift in [(0, 0), (500000, 4000000)]
    )
    assert far.residual[:, 2] == pytest.approx(near.residual[:, 2], abs=1e-8)
    assert (far.origin - near.origin).tolist() == [500000, 4000000]


def test_too_few_or_collinear_points():
    points = scattered(200)
    line = np.c_[points[:, 0], 0.1 * points[:, 0] + 7, points[:, 2]]
    for given, cause in [
        ({"points": points[:15]}, "16 terms, but there are only 15"),
        ({"points": line}, "collinear"),
        ({"points": np.zeros((0, 3))}, "no valid height"),
        ({"data": np.full((5, 5), np.nan)}, "no valid height"),
        ({"data": hills() * 1e200}, "too large"),
    ]:
        with pytest.raises(inspan.Error, match=cause):
            inspan.trend(**given)
    assert inspan.trend(points=line, degree_y=0).converged

    points[:, 1] = points[:, 1] > 300
    fit = inspan.trend(points=points)
    assert (fit.rank, fit.converged) == (8, True)
    assert "only 8 of its 16 terms" in fit.warnings[0]
    assert fit.rms == pytest.approx(numpy_fit(points, 3, 1)[0])

    on_axes = np.r_[points * [1, 0, 1], scattered(200, 2) * [0, 1, 1]]
    fit = inspan.trend(points=on_axes, degree=2)
    assert (fit.rank, fit.rms) == (5, pytest.approx(numpy_fit(on_axes, 2)[0]))

    level = inspan.trend(np.full((400, 300), 7.5), degree=2)
    assert (level.rms, level.r2, level.converged) == (0, 1, True)
    assert inspan.trend(points=[[1, 2, 3]], degree=0).coefficients.tolist() == [[3]]


def test_weights():
    grid = holed()
    weights = np.random.default_rng(4).random(grid.shape).round(1)
    points, own = cells_of(grid), weights[np.isfinite(grid)]
    expected = numpy_fit(points, 5, weights=own)[0]
    for fit in (
        inspan.trend(grid, weights=weights, degree=5),
        inspan.trend(grid, weights=weights, degree=5, monomials="raw"),
        inspan.trend(points=np.c_[points, own], weighted=True, degree=5),
    ):
        assert (fit.count, fit.rms) == (np.count_nonzero(own), pytest.approx(expected, rel=1e-9))
    with pytest.raises(inspan.Error, match="a weight is -1"):
        inspan.trend(grid, weights=np.full(grid.shape, -1))
    with pytest.raises(inspan.Error, match="own shape"):
        inspan.trend(grid, weights=weights.T)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("as_points", [False, True])
def test_a_robust_fit_ignores_outliers(noise, as_points):
    random = np.random.default_rng(5)
    y, x = np.mgrid[:50, :60]
    truth = 10 + 0.3 * x - 0.01 * x * y + 0.02 * y * y
    grid = truth + noise * random.normal(size=x.shape) + 500 * (random.random(x.shape) < 0.15)
    fit = inspan.trend(
        **({"points": cells_of(grid)} if as_points else {"data": grid}), degree=2, robust=True
    )
    heights = inspan.surface(fit.model, like=grid).height
    assert (fit.converged, fit.count, fit.warnings) == (True, 3000, [])
    assert np.abs(heights - truth).max() < 0.5 * noise + 1e-7
    assert fit.rms == pytest.approx(np.sqrt(np.mean((grid - heights) ** 2)))


@pytest.mark.parametrize("robust", [False, True])
def test_passes_on_a_device_agree_with_the_cpu_whatever_the_unit_of_the_weights(robust):
    grid = hills(120, 130)
    options = {"degree": [2, 3], "cross_validate": True, "robust": robust}
    expected = inspan.trend(grid, **options, devices="cpu")
    found = inspan.trend(grid, weights=np.full(grid.shape, 4.0), **options, devices="opencl:0")
    for fit, reference in zip(found.fits, expected.fits, strict=True):
        assert (fit.rms, fit.cv_rms) == pytest.approx((reference.rms, reference.cv_rms), rel=1e-6)


def test_cross_validation_finds_the_degree():
    points = scattered(600)
    u, v = points[:, 0] / 500 - 1, points[:, 1] / 350 - 1
    points[:, 2] = 5 * u**3 * v**3 - 2 * u * v + 0.2 * np.random.default_rng(6).normal(size=600)
    fit = inspan.trend(points=points, degree=9, cross_validate=True)
    assert [each.degree_x for each in fit.fits] == list(range(10))
    assert (fit.rank, fit.rms) == (16, fit.fits[3].rms)
    assert fit.fits[9].rms < fit.rms < fit.fits[3].cv_rms < 0.23 < fit.fits[9].cv_rms
    grid = inspan.trend(hills(30, 30), degree=[2, 7, 20], cross_validate=True)
    assert grid.rank == 64


def test_monomials_are_given_only_where_they_are_accurate():
    points = scattered()
    fitted = numpy_fit(points, 4, 3)[1]
    for form in "auto", "raw":
        fit = inspan.trend(points=points, degree_x=4, degree_y=3, monomials=form)
        u, v = ((points[:, :2] - fit.origin) / fit.scale).T
        assert polynomial.polyval2d(u, v, fit.coefficients) == pytest.approx(fitted, abs=1e-7)
    assert (fit.origin.tolist(), fit.scale.tolist()) == ([0, 0], [1, 1])
    with pytest.raises(inspan.Error, match="as raw monomials this surface would be off"):
        inspan.trend(points=np.add(points, [500000, 4000000, 0]), monomials="raw")
    with pytest.raises(inspan.Error, match="as scaled monomials"):
        inspan.trend(hills(), degree=30, monomials="scaled")


@pytest.mark.parametrize("kind", ["full", "holes", "points"])
def test_devices_and_splits_agree(kind):
    given = DATA[kind]()
    expected = inspan.trend(**given, degree=7, devices="cpu", threads=1)
    assert inspan.trend(**given, degree=7, devices="cpu", threads=3).model == expected.model
    for options in (
        {"devices": "opencl:0"},
        {"devices": "cpu,opencl:0,opencl:1", "split": [34, 33, 33]},
    ):
        fit = inspan.trend(**given, degree=7, **options)
        assert (fit.warnings, fit.fits[0].method) == ([], expected.fits[0].method)
        assert dict(fit.run.devices)["opencl:0"] > 0.3
        assert fit.coefficients == pytest.approx(expected.coefficients, abs=1e-5)


@pytest.mark.parametrize("words", [1, 2, 4])
def test_saved_sums_merge_to_the_same_surface(words):
    points = scattered()
    points = points[np.argsort(points[:, 0])]
    parts = [
        inspan.trend(points=part, degree=6, sums=True, sum_words=words).sums
        for part in np.split(points, [1, 5, 1200])
    ]
    premerged = inspan.trend("".join(parts[:2]), sums=True).sums
    for degree in 6, 2:
        whole = inspan.trend(points=points, degree=degree)
        merged = inspan.trend(premerged + "".join(parts[2:]), degree=degree)
        assert (merged.count, merged.converged) == (3000, True)
        assert (merged.rms, merged.r2) == pytest.approx((whole.rms, whole.r2), rel=1e-8)
        assert merged.coefficients == pytest.approx(whole.coefficients, abs=1e-5)
    with pytest.raises(inspan.Error, match="saved for degree 6"):
        inspan.trend(parts[3], degree=7)
    with pytest.raises(inspan.Error, match="sums on line 2"):
        inspan.trend(parts[3] + parts[2][:900])


def test_sums_in_too_few_words_do_not_claim_to_converge():
    points = cells_of(np.where(np.tri(60, 80, dtype=bool), hills(), np.nan))
    merged = inspan.trend(
        inspan.trend(points=points, degree=14, sums=True, sum_words=1).sums, degree=14
    )
    assert merged.converged is False
    assert "more sum_words" in merged.warnings[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"degree": 41}, "degree must be whole numbers from 0 to 40"),
        ({"degree": [2, 2.5]}, "degree must be"),
        ({"degree": 2, "total": 5}, "only one number"),
        ({"points": np.ones((9, 3))}, "either"),
        ({"weighted": True}, "grid of weights"),
        ({"sums": True, "picture": True}, "instead of a fit"),
        ({"cell": 1e-9, "trend": True}, "the limit is"),
    ],
)
def test_wrong_parameters_are_named(options, cause):
    with pytest.raises(inspan.Error, match=cause):
        inspan.trend(hills(), **options)
