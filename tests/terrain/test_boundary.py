"""A field's polygons bound the fit and every map. Residuals of points become a raster."""

import json
import subprocess

import numpy as np
import pytest
from scipy.spatial import KDTree

import inspan
from support.gis import CORNER, UTM, cells_in, point_file, polygon_file, rectangle, wells
from support.terrain import gdal_info, gdal_translate, hills, numpy_fit, write_ascii_grid

POINTS = wells(1500)
# A notched field with a pond, a part that overlaps it, and one apart that runs clockwise.
NOTCHED = CORNER + np.array([[51, 52], [603, 61], [611, 642], [332, 303], [43, 631]])
FIELD = [
    [NOTCHED, rectangle(201, 101, 299, 199)],
    [rectangle(551, 101, 699, 199)],
    [rectangle(801, 401, 949, 649)[::-1]],
]


def is_in_field(places):
    """By the angle through which each ring turns about a place."""

    def is_in(ring):
        arms = (ring @ [1, 1j])[None] - (places[:, :2] @ [1, 1j])[:, None]
        return abs(np.angle(np.roll(arms, 1, axis=1) / arms).sum(1)) > np.pi

    return np.any([is_in(outer) & ~np.any([*map(is_in, holes)], 0) for outer, *holes in FIELD], 0)


@pytest.mark.parametrize(
    ("name", "crs"), [("f.gpkg", UTM), ("f.geojson", 4326), ("f.shp", 3035), ("f.gpkg", 3857)]
)
def test_points_within_are_fitted_and_the_maps_fill_it(name, crs, cli_json, server, tmp_path):
    field = polygon_file(tmp_path / name, FIELD, crs)
    survey = point_file(tmp_path / "w.gpkg", POINTS, [{"n": at} for at in range(1500)])
    inside = is_in_field(POINTS)
    maps = ["--cell", 7.31, "--trend", "t.tif", "--residual", "r.tif", "--attributes", "a.json"]
    where = ["--server", server.url] * (crs == 3035)
    fit = cli_json("trend", survey, "--boundary", field, *maps, "--model", "m.json", *where)
    assert (fit["count"], fit["warnings"]) == (inside.sum(), [])
    assert fit["rms"] == pytest.approx(numpy_fit(POINTS[inside], 3)[0], rel=1e-9)
    assert json.loads((tmp_path / "a.json").read_text())["n"] == np.flatnonzero(inside).tolist()
    cli_json("surface", "m.json", "--cell", 7.31, "--slope", "s.tif", "--aspect", "a.tif")
    for raster in "t.tif", "r.tif", "s.tif", "a.tif":
        cells = cells_in(tmp_path / raster)
        assert np.ptp(cells[:, 0]) > 898
        # Cells whose centres lie on an edge may go either way.
        shifts = [[0.02, 0.01, 0], [-0.02, -0.01, 0]]
        one, other = (is_in_field(cells + shift) for shift in shifts)
        assert (np.isfinite(cells[:, 2]) == one)[one == other].all()


def test_a_raster_is_cut_as_gdal_cuts_it(tmp_path):
    grid = write_ascii_grid(tmp_path / "a.asc", hills(70, 100))
    corners = [*(CORNER + np.array([0, 700])), *(CORNER + np.array([1000, 0]))]
    dem = gdal_translate("-a_srs", "EPSG:32632", "-a_ullr", *corners, grid, tmp_path / "a.tif")
    field = polygon_file(tmp_path / "f.gpkg", FIELD, 4326)
    cut = gdal_translate("-a_nodata", -1, dem, tmp_path / "cut.tif")
    subprocess.run(["gdal_rasterize", "-q", "-burn", "-1", field, cut], check=True)
    inside = cells_in(cut)[:, 2] == -1
    fit = inspan.trend(dem, boundary=field, degree=4, trend=True, residual=True)
    assert fit.rms == pytest.approx(numpy_fit(cells_in(dem)[inside], 4)[0], rel=1e-6)
    whole = inspan.trend(dem).model
    for values in (
        fit.trend,
        fit.residual,
        inspan.trend(dem, boundary=field, trend=True, extrapolate=True).trend,
        inspan.surface(fit.model, like=dem).height,
        inspan.surface(whole, like=dem, boundary=field, slope=True).slope,
    ):
        assert np.array_equal(np.isfinite(values).ravel(), inside)
    assert np.isfinite(inspan.surface(fit.model, like=dem, extrapolate=True).height).all()
    found = inspan.surface(whole, points=POINTS, boundary=field)
    assert np.array_equal(np.isfinite(found.values[:, 2]), is_in_field(POINTS))


def test_corners_may_be_rows_and_count_as_within(tmp_path):
    ring = rectangle(100.1, 100.2, 500.3, 400.4)
    points = np.r_[POINTS, np.c_[ring, [900] * 4]]
    count = ((points[:, :2] >= ring[0]) & (points[:, :2] <= ring[2])).all(1).sum()
    np.savetxt(tmp_path / "f.csv", ring, delimiter=",")
    mapping = {"type": "Polygon", "coordinates": [ring.tolist()]}
    for boundary in ring, tmp_path / "f.csv", mapping:
        assert inspan.trend(points=points, boundary=boundary).count == count


def test_longitudes_may_run_to_360_or_across_the_seam():
    degrees = np.c_[(POINTS[:, :2] - CORNER) / 100 + [175, 10], POINTS[:, 2]]
    box = [[178, 11], [180, 11], [180, 15], [178, 15]]
    halves = [[box], [[[-x, y] for x, y in box]]]
    field = {"type": "MultiPolygon", "coordinates": halves}
    count = (abs(degrees[:, :2] - [180, 13]) <= 2).all(1).sum()
    for points in degrees, np.c_[(degrees[:, 0] + 180) % 360 - 180, degrees[:, 1:]]:
        fit = inspan.trend(points=points, crs="4326", boundary=field, trend=True, cell=0.1)
        assert (fit.count, fit.trend.shape) == (count, (41, 41))
        assert np.isfinite(fit.trend).all()


def test_a_wrong_boundary_is_named(tmp_path):
    in_degrees = polygon_file(tmp_path / "f.geojson", FIELD, 4326)
    model = inspan.trend(points=POINTS).model
    sums = inspan.trend(points=POINTS, sums=True).sums
    for cause, call in {
        r"no valid height within the boundary, whose x runs from 10\.29.*give it as crs": (
            lambda: inspan.trend(points=POINTS, boundary=in_degrees)
        ),
        "no value within the boundary": lambda: inspan.surface(model, boundary=in_degrees),
        "encloses no area": lambda: inspan.trend(points=POINTS, boundary=NOTCHED[:2]),
        "holds no polygons": lambda: inspan.surface(
            model, boundary=point_file(tmp_path / "w.gpkg", POINTS[:5])
        ),
        "beyond the boundary": lambda: inspan.trend(sums, boundary=NOTCHED),
    }.items():
        with pytest.raises(inspan.Error, match=cause):
            call()
    (warning,) = inspan.trend(points=POINTS, boundary=rectangle(0, 0, 4000, 700)).warnings
    assert warning.startswith("75% of the boundary's area has no points")


def test_the_residual_raster_is_shepards_mean_on_the_trends_grid(tmp_path):
    asked = {"points": POINTS, "crs": "EPSG:32632", "cell": 12.345678, "extrapolate": True}
    fit = inspan.trend(**asked, residual=True, residual_grid=True, trend=tmp_path / "t.tif")
    inspan.trend(**asked, residual=tmp_path / "r.tif")
    for key in "size", "geoTransform", "coordinateSystem":
        assert gdal_info(tmp_path / "r.tif")[key] == gdal_info(tmp_path / "t.tif")[key]
    centres = cells_in(tmp_path / "r.tif")
    _, own = KDTree(centres[:, :2]).query(POINTS[:, :2])
    held = np.unique(own)
    means = np.array([fit.residual[own == cell].mean(0) for cell in held])
    distances, nearest = KDTree(means[:, :2]).query(centres[:, :2], 13)
    weights = (1 / distances - 1 / distances[:, -1:]) ** 2
    expected = (weights * means[nearest, 2]).sum(1) / weights.sum(1)
    expected[held] = means[:, 2]
    assert fit.residual_grid.ravel() == pytest.approx(expected, abs=1e-6)
    assert centres[:, 2] == pytest.approx(expected, abs=1e-5)
    with pytest.raises(inspan.Error, match=r"the limit is 2\^27"):
        inspan.trend(points=POINTS, cell=0.01, residual=tmp_path / "vast.tif")
