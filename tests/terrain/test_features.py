"""Points in GeoPackages, Shapefiles and GeoJSON, with their CRS and their attributes."""

import contextlib
import csv
import json
import socket
import sqlite3
import zipfile

import numpy as np
import pyproj
import pytest

import inspan
from support.gis import (
    CORNER,
    UTM,
    feature_file,
    features_in,
    las_bytes,
    ogr2ogr,
    point_file,
    polygon_file,
    rectangle,
    reprojected,
    wells,
)
from support.terrain import gdal_info, gdal_translate, hills, numpy_fit, write_ascii_grid

POINTS = wells()
RMS, FITTED = numpy_fit(POINTS, 2)
NAMES = ["Brünn, Süd", "=1+1", 'the "old" one', "007", *(f"W{at}" for at in range(196))]
PROPERTIES = [
    {"name": name, "yield": at / 4 if at != 1 else None, "depth_no": at}
    for at, name in enumerate(NAMES)
]
MODEL = inspan.trend(points=POINTS, degree=2, crs=f"EPSG:{UTM}").model


def code_of(model):
    return pyproj.CRS(json.loads(model)["crs"]).to_epsg()


def rows_of(file):
    with file.open(encoding="utf-8") as table:
        return list(csv.DictReader(table))


def zipped(shapefile, folder=""):
    with zipfile.ZipFile(shapefile.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for ending in ".shp", ".shx", ".dbf", ".prj":
            archive.write(shapefile.with_suffix(ending), folder + shapefile.stem + ending)
        archive.writestr(f"__MACOSX/._{shapefile.name}", "no Shapefile")
    return shapefile.with_suffix(".zip")


@pytest.fixture(scope="module", params=[".gpkg", ".shp", ".geojson", ".zip"])
def survey(request, tmp_path_factory):
    file = tmp_path_factory.mktemp("survey") / f"wells{request.param.replace('.zip', '.shp')}"
    point_file(file, POINTS, PROPERTIES)
    return zipped(file, "field work/") if request.param == ".zip" else file


def test_the_fit_is_numpys_and_keeps_the_crs(survey, server):
    client = inspan.Client(server.url)
    for fit in (at.trend(survey, degree=2, attributes=True) for at in (inspan, client)):
        assert (fit.count, fit.rms) == (200, pytest.approx(RMS, rel=1e-9))
        assert code_of(fit.model) == UTM
        assert fit.attributes == {key: [one[key] for one in PROPERTIES] for key in PROPERTIES[0]}


@pytest.mark.parametrize("is_remote", [False, True])
def test_residuals_go_out_with_the_attributes(survey, is_remote, cli, server, tmp_path):
    where = ["--server", server.url] * is_remote
    for name in "r.gpkg", "r.geojson", "r.csv":
        cli("trend", survey, "--degree", 2, "--residual", name, *where)
    for name, crs, near in ("r.gpkg", UTM, 1e-9), ("r.geojson", 4326, 1e-8):
        places, properties, stated = features_in(tmp_path / name)
        assert places == pytest.approx(reprojected(POINTS, UTM, crs), abs=near, rel=0)
        assert crs == 4326 or stated.endswith(str(UTM))
        results = [
            [one.pop(key) for key in ("observed", "trend", "residual")] for one in properties
        ]
        assert results == pytest.approx(
            np.c_[POINTS[:, 2], FITTED, POINTS[:, 2] - FITTED], abs=1e-7
        )
        assert properties == PROPERTIES
    rows = rows_of(tmp_path / "r.csv")
    assert list(rows[0])[:4] == ["x", "y", "z", "name"]
    assert [row["name"] for row in rows] == [NAMES[0], "'=1+1", *NAMES[2:]]
    assert [row["yield"] for row in rows[:3]] == ["0", "", "0.5"]
    assert [float(row["z"]) for row in rows] == pytest.approx(POINTS[:, 2] - FITTED, abs=1e-7)


def test_points_in_another_crs_are_evaluated_where_they_lie(cli, server, tmp_path):
    (tmp_path / "m.json").write_text(MODEL)
    file = point_file(tmp_path / "w.gpkg", POINTS[:, :2], PROPERTIES, 4326)
    client = inspan.Client(server.url)
    for found in (at.surface(MODEL, points=file, extrapolate=True) for at in (inspan, client)):
        assert found.values[:, :2] == pytest.approx(reprojected(POINTS, UTM, 4326), abs=1e-10)
        assert found.values[:, 2] == pytest.approx(FITTED, abs=1e-5)
        assert found.names == found.attributes["name"] == NAMES
    asked = ["surface", "m.json", "--points", file, "--extrapolate"]
    assert "Brünn" in cli(*asked, "--out", "v.csv").stdout
    cli(*asked, "--out", "v.gpkg")
    rows = rows_of(tmp_path / "v.csv")
    assert list(rows[0]) == ["x", "y", "height", "slope", "aspect", *PROPERTIES[0]]
    assert [float(row["slope"]) for row in rows] == found.values[:, 3].tolist()
    _, properties, _ = features_in(tmp_path / "v.gpkg")
    assert [one["name"] for one in properties] == NAMES
    assert [one["height"] for one in properties] == pytest.approx(FITTED, abs=1e-5)


def test_types_and_clashing_names_survive(tmp_path):
    own = {"Height": 3.5, "geom": "x", "big": 2**60, "dry": True, "day": "2024-05-01"}
    own["read"] = "2024-05-01T12:30:00+02:00"
    file = point_file(
        tmp_path / "w.gpkg", POINTS[:1, :2], [own], UTM, "-lco", "GEOMETRY_NAME=shape"
    )
    found = inspan.surface(MODEL, points=file, features=tmp_path / "out.gpkg")
    assert found.attributes == {key: [value] for key, value in own.items()}
    (written,) = features_in(tmp_path / "out.gpkg")[1]
    assert (written["Height_1"], written["geom_1"]) == (3.5, "x")
    assert [written[key] for key in list(own)[2:]] == list(own.values())[2:]
    assert written["height"] == pytest.approx(FITTED[0])


def test_heights_come_from_z_or_from_an_attribute(tmp_path):
    x_y, z = POINTS[:, :2], POINTS[:, 2].tolist()
    weights = np.linspace(1, 3, len(z))
    own = [{"Elev_ft": a, "gw": str(2 * a), "k": b} for a, b in zip(z, weights, strict=True)]
    for name, places in {
        "flat.shp": x_y,
        "zeros.gpkg": POINTS * [1, 1, 0],
        "marks.gpkg": POINTS * [1, 1, 0] - [0, 0, 9999],
        "gaps.gpkg": np.c_[x_y, z * (np.arange(len(z)) % 10 > 0)],
    }.items():
        fit = inspan.trend(point_file(tmp_path / name, places, own), degree=2)
        assert fit.rms == pytest.approx(RMS)
        assert json.loads(fit.model)["units"]["z_metres"] == 0.3048
    file = point_file(tmp_path / "both.gpkg", POINTS * [1, 1, 3], own)
    fit = inspan.trend(file, degree=2)
    assert (fit.rms, "'Elev_ft', set columns" in fit.warnings[0]) == (pytest.approx(3 * RMS), True)
    assert inspan.trend(file, degree=2, columns="GW").rms == pytest.approx(2 * RMS)
    weighed = inspan.trend(file, degree=2, columns="x,y,elev_ft,k")
    assert weighed.rms == pytest.approx(numpy_fit(POINTS, 2, weights=weights)[0])
    with pytest.raises(inspan.Error, match="no attribute 'h'; its attributes are Elev_ft, gw, k"):
        inspan.trend(file, columns="h")
    bare = point_file(tmp_path / "bare.gpkg", x_y, PROPERTIES[:1] * len(z))
    with pytest.raises(inspan.Error, match="name of feature 1 is 'Brünn, Süd'"):
        inspan.trend(bare, columns="name")
    with pytest.raises(inspan.Error, match=r"no z.*columns"):
        inspan.trend(point_file(tmp_path / "none.geojson", x_y))


def test_keys_lists_and_measured_heights_reach_the_output(tmp_path):
    listed = [
        {
            "type": "Feature",
            "id": 9000 + 7 * at,
            "geometry": {"type": "Point", "coordinates": place},
            "properties": {"tags": [1, at]},
        }
        for at, place in enumerate(POINTS[:3].tolist())
    ]
    (tmp_path / "w.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": listed})
    )
    ogr2ogr(tmp_path / "w.gpkg", tmp_path / "w.geojson", "-preserve_fid", "-a_srs", f"EPSG:{UTM}")
    keys, heights = [9000, 9007, 9014], POINTS[:3, 2].tolist()
    found = inspan.surface(MODEL, points=tmp_path / "w.geojson").attributes
    assert (found["id"], found["z"], json.loads(found["tags"][2])) == (keys, heights, [1, 2])
    assert inspan.surface(MODEL, points=tmp_path / "w.gpkg").attributes["fid"] == keys
    cloud = inspan.surface(MODEL, points=las_bytes(POINTS[:3], 0)).attributes
    assert cloud["z"] == pytest.approx(heights)
    rows = "".join(f"{at},{x},{y},{z},7.5\n" for at, (x, y, z) in zip(keys, POINTS, strict=False))
    text = f"Bohrung,x,y,z,ph\n{rows}".encode()
    numbers = {"Bohrung": keys, "ph": [7.5] * 3}
    assert inspan.trend(text, degree=0, attributes=True).attributes == numbers
    assert inspan.surface(MODEL, points=text).attributes == numbers | {"z": heights}


def test_a_shapefile_without_its_table_is_reported(tmp_path):
    file = point_file(tmp_path / "w.shp", POINTS, PROPERTIES)
    file.with_suffix(".dbf").unlink()
    assert ".dbf file may be missing" in inspan.trend(file).warnings[0]


def test_multipoints_count_and_other_features_are_reported(tmp_path):
    many = {"type": "MultiPoint", "coordinates": POINTS.tolist()}
    line = {"type": "LineString", "coordinates": POINTS[:2].tolist()}
    features = [(None, {"n": 1}), (many, {"n": 2}), (line, {"n": 3})]
    fit = inspan.trend(feature_file(tmp_path / "a.geojson", features), degree=2, attributes=True)
    assert (fit.rms, fit.attributes) == (pytest.approx(RMS), {"n": [2] * 200})
    assert "2 features" in fit.warnings[0]


def test_a_layer_is_chosen_by_what_it_holds_or_by_name(tmp_path):
    file = polygon_file(tmp_path / "farm.gpkg", [[rectangle(0, 0, 500, 700)]])
    with pytest.raises(inspan.Error, match="no points; give polygons as boundary"):
        inspan.trend(file)
    point_file(file, POINTS, None, UTM, "-update", "-nln", "spring")
    assert inspan.trend(file, boundary=file).count == (POINTS[:, 0] < CORNER[0] + 500).sum()
    point_file(file, POINTS[:50], None, UTM, "-update", "-nln", "autumn")
    with pytest.raises(inspan.Error, match="'spring', 'autumn' hold points; name one as layer"):
        inspan.trend(file)
    assert inspan.trend(file, layer="Autumn").count == 50
    with pytest.raises(inspan.Error, match="no layer 'winter', but"):
        inspan.trend(file, layer="winter")


def test_a_geopackage_may_be_a_raster_or_have_a_journal(tmp_path, server, cli_json):
    grid = write_ascii_grid(tmp_path / "a.asc", hills())
    raster = gdal_translate("-ot", "Float32", "-a_srs", "EPSG:32632", grid, tmp_path / "a.gpkg")
    assert inspan.trend(raster).count == hills().size
    file = point_file(tmp_path / "w.gpkg", POINTS)
    client = inspan.Client(server.url)
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as editor:
        editor.execute("PRAGMA journal_mode=WAL")
        editor.execute("DELETE FROM w WHERE fid > 100")
        assert cli_json("trend", file)["count"] == 100
        with pytest.raises(inspan.Error, match="changes that are not yet in it"):
            client.trend(file)
    assert client.trend(file).count == 100


def test_geojson_as_people_have_it(tmp_path):
    many = {"type": "MultiPoint", "coordinates": POINTS.tolist()}
    fit = inspan.trend(many, degree=2)
    assert (fit.rms, json.loads(fit.model)["crs"]) == (pytest.approx(RMS), "")
    assert code_of(inspan.trend(many, crs=str(UTM)).model) == UTM
    for encoding in "utf-8-sig", "utf-16":
        (tmp_path / "a.json").write_text("\r\n" + json.dumps(many, indent=2), encoding)
        assert inspan.trend(tmp_path / "a.json", degree=2).rms == fit.rms

    class Frame:
        __geo_interface__ = many
        crs = pyproj.CRS(UTM)

    assert code_of(inspan.trend(Frame()).model) == UTM


def test_damage_is_named(tmp_path):
    for name in "w.gpkg", "w.geojson", "w.shp":
        file = point_file(tmp_path / name, POINTS, PROPERTIES)
        if name == "w.shp":
            with pytest.raises(inspan.Error, match=r"needs its \.shx"):
                inspan.trend(file.read_bytes())
        file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
        with pytest.raises(inspan.Error, match=name) as failure:
            inspan.trend(file)
        assert failure.value.code == "bad_input"


def test_no_link_in_a_file_or_a_crs_is_followed(tmp_path):
    wkt = tmp_path / "own.wkt"
    wkt.write_text(pyproj.CRS(UTM).to_wkt())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/crs"
        for key, kind, member, target in [
            ("crs", "link", "href", url),
            ("CRS", "URL", "url", url),
            ("crs", "name", "name", str(wkt)),
        ]:
            crs = {"type": kind, "properties": {member: target}}
            with pytest.raises(inspan.Error, match="no link is followed"):
                inspan.trend({"type": "MultiPoint", key: crs, "coordinates": POINTS.tolist()})
        for crs in url, str(wkt), f"+proj=utm +zone=32 +nadgrids={wkt}":
            with pytest.raises(inspan.Error, match=r"crs must be|names a file"):
                inspan.trend(points=POINTS, crs=crs)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_geopackages_virtual_table_reads_no_file(tmp_path):
    point_file(tmp_path / "private.shp", POINTS, PROPERTIES)
    file = point_file(tmp_path / "w.gpkg", POINTS, None, UTM, "-lco", "SPATIAL_INDEX=NO")
    table = f"CREATE VIRTUAL TABLE v USING VirtualDbf('{tmp_path}/private.dbf', 'LATIN1')"
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as editor:
        editor.execute("ALTER TABLE w RENAME TO own")
        editor.execute("CREATE VIEW w AS SELECT fid, geom, name FROM own JOIN v ON fid = PKUID")
        editor.execute("PRAGMA writable_schema=ON")
        editor.execute("INSERT INTO sqlite_master VALUES ('table', 'v', 'v', 0, ?)", [table])
    with pytest.raises(inspan.Error):
        inspan.trend(file.read_bytes(), attributes=True)


def test_a_text_file_takes_a_crs_and_keeps_its_names(cli, tmp_path):
    with (tmp_path / "w.csv").open("w", encoding="cp1252", newline="") as file:
        table = csv.writer(file)
        table.writerow(["Well", "x", "y", "z", "code", "level"])
        table.writerows(
            [name, *point, "012", -1.5] for name, point in zip(NAMES, POINTS, strict=True)
        )
    placed = ["--crs", "epsg:32632", "--degree", 2]
    cli("trend", "w.csv", *placed, "--trend", "t.tif", "--out", "r.gpkg", "--model", "m.json")
    assert "UTM zone 32N" in gdal_info(tmp_path / "t.tif")["coordinateSystem"]["wkt"]
    _, properties, stated = features_in(tmp_path / "r.gpkg")
    assert [one["Well"] for one in properties] == NAMES
    assert (properties[0]["code"], properties[0]["level"], stated[-5:]) == ("012", -1.5, "32632")
    cli("surface", "m.json", "--points", "w.csv", "--out", "v.csv")
    first = rows_of(tmp_path / "v.csv")[0]
    assert (first["Well"], first["code"], first["level"]) == (NAMES[0], "012", "-1.5")

    np.savetxt(tmp_path / "d.csv", reprojected(POINTS, UTM, 4326), "%.12f", ",", header="lon,lat")
    with pytest.raises(inspan.Error, match="give their CRS as crs"):
        inspan.surface(MODEL, points=tmp_path / "d.csv")
    found = inspan.surface(MODEL, points=tmp_path / "d.csv", crs="EPSG:4326", extrapolate=True)
    assert found.values[:, 2] == pytest.approx(FITTED, abs=1e-5)
    assert (found.names, found.attributes) == (None, None)


def test_a_cell_may_hold_a_line_break_or_an_inch_mark():
    text = b'name,x,y,z\r\n"upper\nwell, ""A""",0,0,1\r\n6" pipe,0,1,2\r\n"C",1,0,3\r\n"D\n",1,1,4'
    fit = inspan.trend(text, degree=0, attributes=True)
    assert fit.attributes == {"name": ['upper\nwell, "A"', '6" pipe', "C", "D"]}


def test_a_crs_has_many_spellings_and_contradicts_nothing(tmp_path):
    utm = pyproj.CRS(UTM)
    for crs in UTM, utm, utm.to_wkt(), utm.to_wkt("WKT1_ESRI"), "+proj=utm +zone=32 +datum=WGS84":
        assert code_of(inspan.trend(points=POINTS, crs=crs).model) == UTM
    in_feet = inspan.trend(points=POINTS, degree=2, crs="EPSG:32632+6360").model
    slopes = [inspan.surface(one, points=POINTS[:1]).values[0, 3] for one in (in_feet, MODEL)]
    assert np.divide(*np.tan(np.radians(slopes))) == pytest.approx(1200 / 3937)
    plain = inspan.trend(points=POINTS).model
    inspan.surface(plain, crs="ESRI:102003", height=tmp_path / "h.tif")
    assert "Albers" in gdal_info(tmp_path / "h.tif")["coordinateSystem"]["wkt"]
    file = point_file(tmp_path / "w.gpkg", POINTS)
    assert inspan.trend(file, crs="EPSG:32632").count == 200
    for cause, call in {
        "reprojects nothing": lambda: inspan.trend(file, crs="EPSG:32633"),
        "the model is in": lambda: inspan.surface(MODEL, crs="EPSG:4326"),
        "no longitude and latitude": lambda: inspan.trend(points=POINTS, crs="EPSG:4326"),
        "not of a map": lambda: inspan.trend(points=POINTS, crs="EPSG:5703"),
        "a vertical one follows": lambda: inspan.trend(points=POINTS, crs=pyproj.CRS(4978)),
        "known code": lambda: inspan.trend(points=POINTS, crs="EPSG:999999"),
        "have no CRS": lambda: inspan.trend(points=POINTS, residual=tmp_path / "r.geojson"),
        "a grid is no points": lambda: inspan.trend(hills(), residual=tmp_path / "r.gpkg"),
    }.items():
        with pytest.raises(inspan.Error, match=cause):
            call()
    inspan.trend(points=POINTS, residual=tmp_path / "r.gpkg")
    assert json.loads(inspan.trend(tmp_path / "r.gpkg", columns="observed").model)["crs"] == ""
