"""Stored models: evaluation, slope and aspect."""

import json

import numpy as np
import pytest

import inspan
from support.terrain import scattered

# z = 100 + 3 x - 4 y on x from 0 to 10 and y from 0 to 20, as format version 1 stores it.
PLANE = (
    '{"format":"inspan-trend-model","version":1,"basis":"chebyshev","x":[0,10],"y":[0,20],'
    '"origin":[5,10],"scale":[5,10],"base":70,"crs":"","coefficients":[[[5,15],[-40,0]]]}'
)


def test_a_plane_at_points_and_on_a_grid():
    found = inspan.surface(PLANE, points=[[2, 5], [11, 5]])
    tilt = [np.degrees(np.arctan(5)), 360 - np.degrees(np.arctan2(3, 4))]
    assert found.values[0] == pytest.approx([2, 5, 86, *tilt])
    assert np.isnan(found.values[1, 2:]).all()
    assert "1 points lie beyond" in found.warnings[0]
    assert inspan.surface(PLANE, points=[[11, 5]], extrapolate=True).values[0, 2] == pytest.approx(
        113
    )

    grid = inspan.surface(PLANE, bounds=(6, 0, 12, 4), cell=2, height=True, slope=True, aspect=True)
    expected = 100 + 3 * np.array([6, 8, 10, np.nan]) - 4 * np.array([[4], [2], [0]])
    assert grid.height == pytest.approx(expected, nan_ok=True)
    assert (grid.slope[1, 1], grid.aspect[1, 1]) == pytest.approx(tilt)
    assert inspan.surface(PLANE).height.shape == (500, 250)


def test_slopes_equal_differences_of_heights():
    model = inspan.trend(points=scattered(), degree_x=9, degree_y=6).model
    points = scattered(50, 2)[:, :2] * 0.9 + 10

    def heights(shift):
        return inspan.surface(model, points=points + shift).values[:, 2]

    east, north = ((heights(step) - heights(-step)) / 0.002 for step in 0.001 * np.eye(2))
    values = inspan.surface(model, points=points).values
    assert values[:, 3] == pytest.approx(np.degrees(np.arctan(np.hypot(east, north))), abs=1e-5)
    assert values[:, 4] == pytest.approx(np.degrees(np.arctan2(-east, -north)) % 360, abs=1e-3)


def test_a_degree_of_latitude_or_longitude_is_measured_in_metres():
    longitude, latitude = np.mgrid[10:11:5j, 59.5:60.5:5j].reshape(2, -1)
    for heights, aspect in (55800 * longitude, 270), (111412 * latitude, 180):
        model = inspan.trend(points=np.c_[longitude, latitude, heights], degree=1).model
        values = inspan.surface(model, points=[[10.5, 60]], geographic=True).values
        assert values[0, 3:] == pytest.approx([45, aspect], abs=1e-3)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (PLANE[:90], "it is not JSON: parse error at line 1"),
        (PLANE.replace('"version":1', '"version":3'), "its version is '3'"),
        (PLANE.replace("[-40,0]", "[-40]"), "wrong shape"),
        (PLANE.replace("[0,10]", "[10,0]"), "an axis"),
        (PLANE.replace('"base":70,', ""), "base"),
        ('{"a":' + "[" * 100000, "nested"),
        (b"[1]", "format is not"),
    ],
    ids=range(7),
)
def test_a_damaged_model_is_named(model, cause):
    with pytest.raises(inspan.Error, match=f"the model: .*{cause}"):
        inspan.surface(model)


def test_a_trend_of_points_is_masked_where_there_are_none():
    points = scattered(9000)
    points = points[points[:, 0] + points[:, 1] < 1000]
    masked = inspan.trend(points=points, trend=True, cell=10).trend
    whole = inspan.trend(points=points, trend=True, cell=10, extrapolate=True).trend
    assert np.isnan(masked[:20, -20:]).all()
    assert np.isfinite(whole).all()
    assert np.array_equal(masked[-40:, :50], whole[-40:, :50])


def test_the_commands_and_the_server(cli, cli_json, server, tmp_path):
    np.savetxt(tmp_path / "p.xyz", scattered())
    expected = inspan.trend(points=scattered(), degree=[2, 4], total=True)
    printed = cli(
        "trend", "--total", "p.xyz", "--degree", "2,4", "--out", "fit.json", "--picture", "p.png"
    ).stdout
    assert f"count: 3000, rms: {expected.rms:.10g}" in printed
    assert cli_json("trend", "p.xyz", "--total", 4, "--model", "m.json")["rms"] == expected.rms
    assert json.loads((tmp_path / "m.json").read_text()) == json.loads(expected.model)
    cli("trend", "p.xyz", "--degree", "2,4", "--out", "fits.csv", "--residual", "r.csv")
    assert (tmp_path / "fits.csv").read_text().splitlines()[2].startswith("4,4,25,25,")
    residual = np.loadtxt(tmp_path / "r.csv", delimiter=",", skiprows=1)
    assert np.array_equal(
        residual, inspan.trend(points=scattered(), degree=4, residual=True).residual
    )

    values = inspan.surface(expected.model, points=scattered()).values
    cli("surface", "fit.json", "--points", "p.xyz", "--out", "v.csv")
    assert np.array_equal(np.loadtxt(tmp_path / "v.csv", delimiter=",", skiprows=1), values)
    cli("surface", "m.json", "--cell", 100, "--out", "g.npy")
    assert np.load(tmp_path / "g.npy").shape == (7, 10)

    contents = (tmp_path / "p.xyz").read_bytes()
    answer = server.call("trend", {"data": contents, "total": 4})[1]
    assert answer["rms"] == expected.rms
    model = json.dumps(answer["model"])
    assert (
        server.call("surface", {"model": model, "points": contents})[1]["values"] == values.tolist()
    )
    assert server.call("surface", {"model": model, "cell": 0.01})[0] == 413
    assert server.call("trend", {"data": tmp_path / "p.xyz"})[0] == 400


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_model_may_be_saved_with_a_byte_order_mark(encoding):
    found = inspan.surface(PLANE.encode(encoding), points=[[2, 5]])
    assert found.values[0, 2] == pytest.approx(86)
