"""Rasters and tables of points, as people save them."""

import contextlib
import json
import os
import random

import numpy as np
import pytest
import tifffile

import inspan
from support.terrain import (
    cells_of,
    gdal_info,
    gdal_translate,
    hills,
    numpy_fit,
    scattered,
    write_ascii_grid,
)

GRID = hills(30, 40).round(2)
GRID[:4, :9] = np.nan
RMS = numpy_fit(cells_of(GRID), 3)[0]
POINTS = scattered(40)


@pytest.fixture
def ascii_grid(tmp_path):
    return write_ascii_grid(tmp_path / "grid.asc", GRID)


@pytest.mark.parametrize("no_data", [-9999, 0, np.nan])
@pytest.mark.parametrize("corner", ["corner", "center"])
def test_an_ascii_grid_is_overlaid_by_its_outputs(corner, no_data, tmp_path):
    file = write_ascii_grid(tmp_path / "grid.txt", GRID, corner, no_data)
    fit = inspan.trend(file, trend=tmp_path / "t.tif", residual=tmp_path / "r.tif")
    assert fit.rms == inspan.trend(file.read_bytes()).rms == pytest.approx(RMS, rel=1e-11)
    edge = 15 * (corner == "center")
    assert gdal_info(tmp_path / "t.tif")["geoTransform"] == [
        500000 - edge,
        30,
        0,
        4000900 - edge,
        0,
        -30,
    ]
    trend, residual = (tifffile.imread(tmp_path / name) for name in ("t.tif", "r.tif"))
    assert np.array_equal(trend[:4, :9], np.full((4, 9), no_data), equal_nan=True)
    assert (trend + residual)[4:] == pytest.approx(GRID[4:], abs=1e-9)


def test_nan_in_an_ascii_grid_is_no_data_whatever_its_header_says(ascii_grid, tmp_path):
    lines = ascii_grid.read_text().splitlines()
    for header in lines[:5], lines[:6]:
        ascii_grid.write_text(
            "\r\n".join(header + [line.replace("-9999", "nan") for line in lines[6:]])
        )
        assert inspan.trend(ascii_grid).rms == pytest.approx(RMS, rel=1e-11)
    other = gdal_translate(
        "-a_srs",
        "EPSG:32632",
        "-of",
        "AAIGrid",
        write_ascii_grid(tmp_path / "a.asc", GRID),
        tmp_path / "b.asc",
    )
    other.with_suffix(".prj").rename(ascii_grid.with_suffix(".prj"))
    assert "UTM zone 32N" in inspan.trend(ascii_grid).model


@pytest.mark.parametrize(
    "options",
    [
        ["-ot", "Float32", "-co", "COMPRESS=LZW", "-mo", "AREA_OR_POINT=Point"],
        ["-co", "TILED=YES", "-co", "BLOCKXSIZE=16", "-co", "BLOCKYSIZE=16"],
        ["-ot", "Int32", "-scale", 0, 1, -50000, -49900, "-a_scale", 0.01, "-a_offset", 500],
        ["-mask", "mask,1", "-a_nodata", "none"],
        ["-of", "ENVI"],
        ["-of", "VRT"],
    ],
)
def test_rasters_keep_their_place(options, ascii_grid, tmp_path):
    file = gdal_translate("-a_srs", "EPSG:32632", *options, ascii_grid, tmp_path / "in")
    fit = inspan.trend(file, trend=tmp_path / "out.tif")
    assert (fit.count, fit.rms) == (1164, pytest.approx(RMS, rel=1e-5))
    given, written = gdal_info(file), gdal_info(tmp_path / "out.tif")
    assert written["geoTransform"] == given["geoTransform"]
    assert written["coordinateSystem"]["wkt"].endswith('ID["EPSG",32632]]')
    assert written["bands"][0]["noDataValue"] == given["bands"][0].get("noDataValue", "NaN")
    assert (written["metadata"][""]["AREA_OR_POINT"] == "Point") == ("-mo" in options)


def test_a_no_data_tag_with_too_few_digits(tmp_path):
    cells = np.nan_to_num(GRID, nan=-3.4e38).astype(np.float32)
    tifffile.imwrite(tmp_path / "a.tif", cells, extratags=[(42113, "s", 0, "-3.4e+38")])
    tifffile.imwrite(tmp_path / "b.tif", cells)
    assert (
        inspan.trend(tmp_path / "a.tif").count
        == inspan.trend(tmp_path / "b.tif", no_data=-3.4e38).count
        == 1164
    )
    with pytest.raises(inspan.Error, match="--no-data"):
        inspan.trend(tmp_path / "b.tif")
    assert (
        inspan.trend(cells, no_data=-3.4e38).count
        == inspan.trend(np.ma.masked_less(cells, 0)).count
        == 1164
    )


def test_a_rotated_raster_is_fitted_in_x_and_y(ascii_grid, tmp_path):
    file = gdal_translate("-of", "VRT", ascii_grid, tmp_path / "in.vrt")
    before, rest = file.read_text().split("<GeoTransform>")
    file.write_text(f"{before}<GeoTransform>0,4,3,0,3,-4{rest[rest.index('</GeoTransform>') :]}")
    points = cells_of(GRID)
    points[:, :2] = points[:, :2] @ [[4, 3], [3, -4]]
    rms, fitted = numpy_fit(points, 3)
    fit = inspan.trend(file, trend=True)
    assert fit.rms == pytest.approx(rms, rel=1e-6)
    assert fit.trend[np.isfinite(GRID)] == pytest.approx(fitted, abs=1e-3)


def test_damaged_rasters_are_named_and_uploads_open_no_other_file(
    ascii_grid, cli, server, tmp_path
):
    whole = gdal_translate(ascii_grid, tmp_path / "whole.tif").read_bytes()
    for name, contents in [
        ("a.tif", whole[:5000]),
        ("b.asc", ascii_grid.read_bytes()[:5000]),
        ("c.tif", b""),
        ("d.tif", bytes(999)),
    ]:
        (tmp_path / name).write_bytes(contents)
        done = cli("trend", name, "--trend", "out.tif", status=2)
        assert (name in done.stderr, done.stderr.count("\n")) == (True, 1)
    assert not (tmp_path / "out.tif").exists()
    assert "no band 2" in cli("trend", "whole.tif", "--band", 2, status=2).stderr
    without = {**os.environ, "INSPAN_GDAL_LIBRARY": "absent"}
    assert "need GDAL" in cli("trend", "whole.tif", env=without, status=2).stderr
    lost = os.environ | dict.fromkeys(["PROJ_DATA", "PROJ_LIB"], str(tmp_path))
    assert "PROJ's database" in cli("trend", "whole.tif", env=lost, status=2).stderr

    assert server.call("trend", {"data": whole})[1]["rms"] == pytest.approx(RMS)
    pointer = gdal_translate("-of", "VRT", ascii_grid, tmp_path / "p.vrt").read_bytes()
    for upload in pointer, pointer + b"\0":
        assert server.call("trend", {"data": upload})[0] == 400


@pytest.mark.parametrize("driver", ["VRT", "GSAG", "ZMap"])
def test_a_raster_in_text_asks_for_gdal(driver, ascii_grid, cli, tmp_path):
    gdal_translate("-of", driver, ascii_grid, tmp_path / "grid.dat")
    cli("trend", "grid.dat")
    without = os.environ | {"INSPAN_GDAL_LIBRARY": "absent"}
    assert "need GDAL" in cli("trend", "grid.dat", env=without, status=2).stderr


@pytest.mark.parametrize("options", ["", "-co TILED=YES", "-mask mask -a_nodata none"])
def test_no_damage_to_a_deflated_geotiff_changes_a_fit(options, tmp_path):
    holes = np.random.default_rng(1).random((64, 64)) < 0.05
    grid = write_ascii_grid(tmp_path / "a.asc", np.where(holes, np.nan, hills(64, 64).round()))
    usual = "-ot Int16 -co COMPRESS=DEFLATE --config GDAL_TIFF_INTERNAL_MASK YES"
    file = gdal_translate(*f"{usual} {options}".split(), grid, tmp_path / "a.tif")
    whole, rms = file.read_bytes(), inspan.trend(grid).rms
    assert inspan.trend(file).rms == pytest.approx(rms, rel=1e-12)
    with tifffile.TiffFile(file) as tiff:
        start, size = tiff.pages[-1].dataoffsets[0], tiff.pages[-1].databytecounts[0]
    for at in range(start, start + size - 20, size // 40):
        file.write_bytes(whole[:at] + bytes(20) + whole[at + 20 :])
        for source in file, file.read_bytes():
            with contextlib.suppress(inspan.Error):
                assert inspan.trend(source).rms == pytest.approx(rms, rel=1e-12)


@pytest.mark.parametrize("option", ["ENDIANNESS=BIG", "PREDICTOR=2"])
@pytest.mark.parametrize("rows", [20, 33])
def test_reads_a_deflated_geotiff_whose_last_strip_is_filled_up(rows, option, tmp_path):
    heights = np.tile(hills(3, 40).round(), (22, 1))
    grid = write_ascii_grid(tmp_path / "a.asc", heights[: 32 if rows < 32 else 64])
    options = f"""-ot Int16 -b 1 -b 1 -a_srs EPSG:32633 -co COMPRESS=DEFLATE
        -co BLOCKYSIZE=32 -co INTERLEAVE=BAND -co {option}"""
    file = gdal_translate(*options.split(), grid, tmp_path / "a.tif")
    with tifffile.TiffFile(file, mode="r+") as tiff:
        tiff.pages[0].tags["ImageLength"].overwrite(rows)
    for source, band in (file, 1), (file.read_bytes(), 2):
        fit = inspan.trend(source, band=band, trend=tmp_path / "t.tif")
        assert fit.rms == pytest.approx(numpy_fit(cells_of(heights[:rows]), 3)[0], rel=1e-9)
        for key in "geoTransform", "coordinateSystem":
            assert gdal_info(tmp_path / "t.tif")[key] == gdal_info(file)[key]


def test_a_gxf_grid_is_never_taken_for_points(cli, cli_json, tmp_path):
    rows = "".join(f"{n} {n * n} 7\n" for n in range(8))
    (tmp_path / "a.gxf").write_text(f"#POINTS\n3\n#ROWS\n8\n#GRID\n{rows}")
    assert cli_json("trend", "a.gxf", "--degree", 1)["count"] == 24
    without = os.environ | {"INSPAN_GDAL_LIBRARY": "absent"}
    assert "need GDAL" in cli("trend", "a.gxf", "--degree", 1, env=without, status=2).stderr


def test_a_table_of_any_name_needs_no_gdal(cli_json, tmp_path):
    np.savetxt(tmp_path / "points.dat", cells_of(GRID))
    without = os.environ | {"INSPAN_GDAL_LIBRARY": "absent"}
    assert cli_json("trend", "points.dat", env=without)["rms"] == pytest.approx(RMS)


def test_npy_files_hold_grids_or_points(cli_json, tmp_path):
    for array, rms in (GRID, RMS), (np.asfortranarray(GRID), RMS), (cells_of(GRID), RMS):
        np.save(tmp_path / "a.npy", array)
        assert cli_json("trend", "a.npy")["rms"] == pytest.approx(rms)


def table(separator=",", header=None, order="012", comma=False, end="\n", before="", extra=""):
    rows = [separator.join(repr(row[int(at)]) for at in order) + extra for row in POINTS.tolist()]
    rows = [row.replace(".", ",") for row in rows] if comma else rows
    return before + end.join([header] * bool(header) + rows) + end


SAVED = {
    "spaces": table("   ", before="# a comment\n\n").rstrip(),
    "tabs and spaces": table("\t  ", end="\r\n"),
    "old Mac": table(", ", "X, Y, Z", end="\r"),
    "title": table(header="x,y,z", before="Survey 2020 03 14\nField 7, north, 2 passes\n"),
    "order": table(header="Elevation (m),NORTHING,easting", order="210"),
    "latitude first": table("\t", "lat\tlon\tdepth", "102"),
    "commented header": table(" ", "# y [m] x [m] z [m]", "102"),
    "semicolons": table(";", "x;y;z", comma=True, before="sep=;\n"),
    "decimal commas and spaces": table(" ", comma=True),
    "decimal commas in quotes": "".join(
        f'"{line}"\n' for line in table('","').replace(".", ",").splitlines()
    ),
    "empty rows": table(end="\n,,\n\n"),
    "padding": table(header="x,y,z,,", extra=",,"),
    "notes": table(header="POINT_X,POINT_Y,height,note", extra=',"wet, 2 m"'),
    "labels": table(extra=",fence"),
    "ids": table(header="id,x,y,z", order="2012"),
    "missing heights": table(before="1,2,\n") + "3,4,NaN\n5,6,NA\n",
    "words around the names": table(header="ycoord,xcoord,zcoord", order="102"),
    "camel case": table(header="decimalLatitude,decimalLongitude,elevation", order="102"),
    "ArcGIS": table(header="POINT_X,POINT_Y,grid_code"),
    "run together": table(header="LATDD,LONDD,Z", order="102"),
    "grid": table(header="gridN,gridE,height", order="102"),
    "no first height": table(header="x,y,z").replace("\n", "\n1,2,\n", 1),
    "mark": "\ufeff" + table(header='"x","y","z"'),
}


@pytest.mark.parametrize("name", SAVED)
def test_points_as_people_save_them(name, tmp_path):
    expected = json.loads(inspan.trend(points=POINTS, degree_x=2, degree_y=1).model)
    (tmp_path / "p.csv").write_text(SAVED[name], newline="")
    for source in tmp_path / "p.csv", SAVED[name].lstrip("\ufeff").encode("utf-16"):
        model = json.loads(inspan.trend(source, degree_x=2, degree_y=1).model)
        assert model | {"units": 0, "checksum": 0} == expected | {"units": 0, "checksum": 0}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(order="2012"), "ambiguous which of its 4 columns"),
        (table(comma=True), "ambiguous which of its 6 columns"),
        (table(";") + "1,234;5;6\n", "line 41: with both points and commas"),
        (table() + "1,2\n", "line 41 has 2 fields"),
        (table(header="x,y,z", end="\r\n") + "1,2,high\n", "line 42: 'high' is not a number"),
        ("x,y,z\nca. 1,2,3\n" + table(), "line 2 is not all numbers"),
        (table(order="01"), "no line of 3 numbers"),
        ("x,y,z\n", "no line of 3 numbers"),
        ("\n\n", "no points"),
        ('x,y,z\n0,0,950\n0,1,"1,050"\n1,0,980\n1,1,990\n', "set decimal"),
        ("name,x,y,z\n#1,0,0,5\nb,0,1,6\n#2,1,0,7\nd,1,1,8\n", "a point or a comment"),
        (table(header="id,x,y"), "too few columns"),
        (
            "name,x,y,z\n" + table().replace("\n", "\np,")[:-2].join(["p,", "Total,1,2,3\n"]),
            "summary",
        ),
    ],
    ids=range(13),
)
def test_a_doubtful_table_gets_a_message(text, cause):
    with pytest.raises(inspan.Error, match=cause):
        inspan.trend(text.encode())


def test_columns_can_be_chosen_and_weighted(cli_json):
    text = table(header="a,b,c,d", order="2102").encode()
    assert inspan.trend(text, columns="c,2,A").rms == inspan.trend(points=POINTS).rms
    expected = inspan.trend(points=np.c_[POINTS, POINTS[:, 2]], weighted=True).rms
    assert inspan.trend(text, columns=(3, 2, 1, 4)).rms == expected
    assert (
        cli_json("trend", "-", "--weighted", input=table(order="0122").encode())["rms"] == expected
    )


def test_thousands_and_names_beyond_ascii():
    text = 'x,y,höhe\n0,0,950\n0,1,"1,050"\n1,0,980\n1,1,"1,080"\n'.encode("utf-16")
    fit = inspan.trend(text, degree=1, total=True, decimal="point", columns="x,y,höhe")
    assert inspan.surface(fit.model, points=[[0, 1]], geographic=False).values[
        0, 2
    ] == pytest.approx(1050)


def test_three_columns_are_a_grid_only_if_they_look_so_or_are_said_to_be():
    with pytest.raises(inspan.Error, match="give it as points"):
        inspan.trend(POINTS, degree=1)
    assert inspan.trend(POINTS, degree=1, band=1).count == POINTS.size
    assert inspan.trend(hills(30, 400)[:, :3], degree=1).count == 90


def test_a_table_of_many_megabytes_loses_no_line(tmp_path):
    points = scattered(420_000)
    (tmp_path / "p.xyz").write_text(
        "".join(f"{x} {y} {z}\r\n" for x, y, z in points.tolist()), newline=""
    )
    fit = inspan.trend(tmp_path / "p.xyz", degree=1)
    assert (fit.count, fit.rms) == (
        420_000,
        pytest.approx(inspan.trend(points=points, degree=1).rms, rel=1e-12),
    )


def test_a_mangled_table_is_fitted_or_refused():
    dice = random.Random(1)
    codes = set()
    for _ in range(1500):
        text = bytearray(dice.choice(list(SAVED.values())).encode()[:400])
        for _ in range(dice.randrange(4)):
            text[dice.randrange(len(text))] = dice.choice(b'",;\t \r\n#.-e9x\xff')
        try:
            assert np.isfinite(inspan.trend(text, degree=1).rms)
            codes.add("fitted")
        except inspan.Error as error:
            codes.add(error.code)
    assert codes == {"fitted", "bad_input"}
