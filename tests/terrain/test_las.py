"""LAS and LAZ, as laspy writes them."""

import json
import os

import numpy as np
import pyproj
import pytest

import inspan
from support.gis import UTM, las_bytes, wells
from support.terrain import numpy_fit

POINTS = wells(400)
CLASSES = np.resize([2, 2, 5, 7, 1, 18, 2], 400)
WITHHELD = np.arange(400) % 11 == 0

needs_laszip = pytest.mark.skipif("INSPAN_LASZIP_LIBRARY" not in os.environ, reason="no LASzip")
either_way = pytest.mark.parametrize("is_laz", [False, pytest.param(True, marks=needs_laszip)])


@either_way
@pytest.mark.parametrize("point_format", range(11))
def test_each_format_gives_its_points_and_attributes(point_format, is_laz, tmp_path):
    if is_laz and point_format in (4, 5):
        pytest.skip("lazrs marks their waveforms with a version that LASzip refuses")
    random = np.random.default_rng(point_format)
    most = 16 if point_format >= 6 else 8
    own = {
        "classification": np.where(CLASSES == 5, 64 if point_format >= 6 else 31, CLASSES),
        "intensity": random.integers(0, 65536, 400),
        "return_number": random.integers(1, most, 400),
        "number_of_returns": random.integers(1, most, 400),
        "point_source_id": random.integers(0, 65536, 400),
    }
    if point_format not in (0, 2):
        own["gps_time"] = 1e8 + random.random(400)
    if point_format in (2, 3, 5, 7, 8, 10):
        own |= {name: random.integers(0, 65536, 400) for name in ("red", "green", "blue")}
    file = tmp_path / "cloud"
    file.write_bytes(las_bytes(POINTS, point_format, UTM, is_laz, withheld=WITHHELD, **own))
    kept = ~WITHHELD & ~np.isin(CLASSES, [7, 18])
    fit = inspan.trend(file, degree=2, residual=True, attributes=True)
    rms, fitted = numpy_fit(POINTS[kept], 2)
    assert fit.rms == pytest.approx(rms, rel=1e-9)
    assert fit.residual == pytest.approx(
        POINTS[kept] - np.outer(fitted, [0, 0, 1]), abs=1e-6, rel=0
    )
    assert fit.attributes == {name: values[kept].tolist() for name, values in own.items()}
    assert pyproj.CRS(json.loads(fit.model)["crs"]).to_epsg() == UTM
    assert "set classes to 2" in fit.warnings[0]


@either_way
def test_classes_are_chosen_here_and_on_a_server(is_laz, server, cli_json, tmp_path):
    contents = las_bytes(POINTS, 6, UTM, is_laz, classification=CLASSES)
    (tmp_path / "a.laz").write_bytes(contents)
    expected = pytest.approx(numpy_fit(POINTS[CLASSES == 2], 3)[0], rel=1e-9)
    # The program finds the library that ./run put beside it.
    plain = {key: value for key, value in os.environ.items() if key != "INSPAN_LASZIP_LIBRARY"}
    for where in [], ["--server", server.url]:
        fit = cli_json("trend", "a.laz", "--classes", 2, *where, env=plain)
        assert (fit["rms"], fit["warnings"]) == (expected, [])
    fit = inspan.trend(contents, classes=[7, 18])
    assert fit.count == np.isin(CLASSES, [7, 18]).sum()
    assert inspan.surface(fit.model, points=contents, classes=5).count == (CLASSES == 5).sum()
    with pytest.raises(inspan.Error, match="of the classes 1, 2, 5, 7, 18"):
        inspan.trend(contents, classes=9)


@either_way
def test_a_file_that_is_cut_short_is_refused(is_laz):
    contents = las_bytes(POINTS, 1, UTM, is_laz)
    for size in 50, 300, len(contents) // 2:
        with pytest.raises(inspan.Error, match=r"truncated|cut short"):
            inspan.trend(contents[:size])


def test_what_is_missing_or_foreign_is_named(cli, tmp_path):
    (tmp_path / "a.laz").write_bytes(las_bytes(POINTS, 1, None, True))
    absent = os.environ | {"INSPAN_LASZIP_LIBRARY": "absent.so"}
    assert "LAZ needs LASzip" in cli("trend", "a.laz", env=absent, status=2).stderr
    with pytest.raises(inspan.Error, match="classes is for LAS"):
        inspan.trend(b"1 2 3\n4 5 6\n", classes=2)
    contents = las_bytes(POINTS, 1)
    with pytest.raises(inspan.Error, match=r"LAS 1\.9"):
        inspan.trend(contents[:25] + b"\x09" + contents[26:])
    assert "UTM zone 32N" in inspan.trend(contents, crs="EPSG:32632").model
