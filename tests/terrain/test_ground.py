"""Units, systems of coordinates, masks and sidecars: slopes are those on the ground."""

import contextlib
import json
import subprocess

import numpy as np
import pytest
import tifffile

import inspan
from support.program import ROOT
from support.terrain import gdal_info, hills, write_ascii_grid

LUXEMBOURG = ROOT.parent / "shared/data/terrain/luxembourg_elev.tif"
COLUMNS = np.tile(np.arange(20.0), (20, 1))


def gdal(*words):
    subprocess.run(list(map(str, words)), check=True, capture_output=True)
    return words[-1]


def raster(file, cells, crs, left, top, cell, *options):
    plain = file.with_suffix(".plain.tif")
    tifffile.imwrite(plain, cells)
    corners = left, top, left + cell * cells.shape[1], top - cell * cells.shape[0]
    gdal("gdal_translate", "-a_srs", crs, "-a_ullr", *corners, *options, plain, file)
    plain.unlink()
    return file


def table(header, *columns):
    rows = (",".join(map(repr, row)) for row in np.column_stack(columns).tolist())
    return "\n".join([header, *rows]).encode()


def tilt_of(source, **parameters):
    model = inspan.trend(source, degree=1, **parameters).model
    found = inspan.surface(model, slope=True, aspect=True)
    return np.nanmean(found.slope), np.nanmean(found.aspect)


def survey(left=10, count=300):
    random = np.random.default_rng(1)
    return left + random.random(count), 59.5 + random.random(count)


def test_a_model_is_masked_as_its_trend_is(cli, tmp_path):
    cells = hills(50, 70)
    cells[np.add.outer(range(50), range(70)) < 40] = cells[30:35, 50:60] = np.nan
    file = raster(tmp_path / "a.tif", cells, "EPSG:32632", 500_000, 5_000_000, 30)
    cli("trend", file, "--degree", 8, "--model", "m.json", "--trend", "trend.tif")
    cli("surface", "m.json", "--like", file, "--height", "z.tif", "--slope", "slope.tif")
    trend, z, slope = (tifffile.imread(tmp_path / f"{it}.tif") for it in ("trend", "z", "slope"))
    assert z == pytest.approx(trend, nan_ok=True)
    assert np.array_equal(np.isnan(slope), np.isnan(cells))
    assert np.isfinite(
        inspan.surface(tmp_path / "m.json", like=file, extrapolate=True).height
    ).all()


@pytest.mark.skipif(not LUXEMBOURG.exists(), reason="the reference terrain is absent")
def test_the_slope_of_luxembourg():
    model = inspan.trend(LUXEMBOURG, degree=8).model
    slope = inspan.surface(model, like=LUXEMBOURG, slope=True).slope
    assert np.nanmean(slope) == pytest.approx(0.66, abs=0.005)


@pytest.mark.parametrize(
    "header",
    ["Latitude,Longitude,Elevation", "decimalLatitude,decimalLongitude,z", "LAT_DD,LON_DD,alt"],
)
def test_a_header_tells_of_degrees(header):
    longitude, latitude = survey()
    heights = (latitude - 59.5) * 111_412 * np.tan(np.radians(1.27))
    slope, aspect = tilt_of(table(header, latitude, longitude, heights))
    assert (slope, aspect) == pytest.approx((1.27, 180), abs=0.002)


def test_degrees_that_nothing_states_get_a_question():
    longitude, latitude = survey()
    text = table("x,y,z", longitude, latitude, (latitude - 59.5) * 2470)
    with pytest.raises(inspan.Error, match="--geographic"):
        tilt_of(text)
    assert tilt_of(text, geographic=True)[0] == pytest.approx(1.27, abs=0.002)
    assert tilt_of(text, geographic=False)[0] == pytest.approx(89.977, abs=0.002)


@pytest.mark.parametrize("seam", [180, 360])
def test_points_on_both_sides_of_the_seam(seam):
    longitude, latitude = survey(seam - 0.5)
    heights = 200 * (longitude - seam) + 30 * latitude
    longitude[longitude > seam] -= 360
    fit = inspan.trend(table("lon,lat,z", longitude, latitude, heights), degree=1)
    assert fit.rms < 1e-8
    found = inspan.surface(fit.model, points=np.c_[longitude, latitude]).values[:, 2]
    assert found == pytest.approx(heights)
    with pytest.raises(inspan.Error, match="--geographic"):
        inspan.trend(table("x,y,z", longitude, latitude, heights))


@pytest.mark.parametrize(
    ("crs", "left", "top", "cell", "rise", "slope"),
    [
        ("EPSG:2263+5703", 1e6, 2e5, 10, 1, 18.16),  # Feet, with heights in metres.
        ("EPSG:2263+6360", 1e6, 2e5, 10, 1, 5.71),
        ("EPSG:3857", 0, 8_399_838, 10, 5.0126, 45),  # At 60 north.
        ("IAU_2015:49900", 0, 0.01, 0.001, 10, 9.58),  # Mars.
        ("EPSG:32632", 500_000, 5e6, 10, 1, 5.71),
    ],
)
def test_slopes_follow_the_crs(crs, left, top, cell, rise, slope, tmp_path):
    file = raster(tmp_path / "a.tif", COLUMNS * rise, crs, left, top, cell)
    assert tilt_of(file) == pytest.approx((slope, 270), abs=0.02)


def test_heights_over_feet_need_a_unit(tmp_path):
    file = raster(tmp_path / "a.tif", COLUMNS, "EPSG:2263", 1e6, 2e5, 10)
    with pytest.raises(inspan.Error, match="--height-unit"):
        tilt_of(file)
    assert tilt_of(file, height_unit="m")[0] == pytest.approx(18.16, abs=0.01)
    gdal("gdal_edit.py", "-units", "m", file)
    assert tilt_of(file)[0] == pytest.approx(18.16, abs=0.01)


def test_heights_in_feet_need_a_unit_for_x_and_y():
    x, y = np.random.default_rng(1).random((2, 200)) * 1000
    for header in "Easting,Northing,Elevation_ft", "X,Y,ELEVFT":
        text = table(header, x, y, x / 10)
        with pytest.raises(inspan.Error, match="--xy-unit"):
            tilt_of(text)
        assert tilt_of(text, xy_unit="m")[0] == pytest.approx(1.746, abs=0.001)
        assert tilt_of(text, xy_unit="ft")[0] == pytest.approx(5.711, abs=0.001)


@pytest.mark.parametrize(
    ("crs", "left", "top"),
    [("EPSG:2053", 9e3, 29e5), ("EPSG:3413", -5e5, -1e6), ("ESRI:54008", 5e6, 6e6)],
)
def test_an_aspect_is_from_true_north_where_the_maps_north_is_far_off(crs, left, top, tmp_path):
    """The ground rises by latitude alone, so its way down is south."""
    y, x = np.indices((20, 20)).reshape(2, -1) * 10
    places = "\n".join(f"{left + 5 + u} {top - 5 - v}" for u, v in zip(x, y, strict=True))
    command = ["gdaltransform", "-s_srs", crs, "-t_srs", "EPSG:4326"]
    latitudes = np.loadtxt(subprocess.check_output(command, input=places, text=True).splitlines())[
        :, 1
    ]
    heights = (latitudes - latitudes.min()).reshape(20, 20) * 111_300
    file = raster(tmp_path / "a.tif", heights, crs, left, top, 10)
    assert tilt_of(file) == pytest.approx((45, 180), abs=0.3)


def test_one_crs_in_two_spellings_is_the_same(tmp_path):
    own = raster(tmp_path / "a.tif", COLUMNS, "EPSG:3035", 4e6, 3e6, 10)
    twin = gdal("gdal_translate", "--config", "GDAL_PAM_ENABLED", "NO", own, tmp_path / "b.asc")
    found = inspan.surface(inspan.trend(own, degree=1).model, like=twin)
    assert found.height == pytest.approx(COLUMNS)


def test_sums_of_depths_and_of_heights_are_not_merged():
    x, y = np.random.default_rng(1).random((2, 50)) * 1000
    parts = [
        inspan.trend(table(f"x,y,{name}", x, y, sign * (x + 5)), sums=True).sums
        for name, sign in (("depth", 1), ("z", -1))
    ]
    with pytest.raises(inspan.Error, match="depths"):
        inspan.trend("\n".join(parts).encode())


def test_the_ground_between_survey_lines_is_inside_the_outline():
    y, x = np.mgrid[0:1001:100, 0:1001:2].reshape(2, -1)
    model = inspan.trend(points=np.c_[x, y, x / 10]).model
    assert np.isfinite(inspan.surface(model).height).all()


def test_a_grid_that_does_not_suit_the_model_is_refused(tmp_path):
    own = raster(tmp_path / "a.tif", COLUMNS, "EPSG:4326", 9, 46, 0.01)
    model = inspan.trend(own, degree=1).model
    for crs, *place in ("EPSG:4230", 9, 46, 0.01), ("EPSG:32632", 500_000, 5e6, 10):
        with pytest.raises(inspan.Error, match="reproject"):
            inspan.surface(model, like=raster(tmp_path / "b.tif", COLUMNS, crs, *place))
    with pytest.raises(inspan.Error, match="degrees"):
        inspan.surface(model, cell=10)


def test_the_aspect_of_depths_is_the_way_down():
    x, y = np.random.default_rng(1).random((2, 200)) * 1000
    assert tilt_of(table("x,y,depth", x, y, 50 + x / 10)) == pytest.approx((5.71, 90), abs=0.01)
    assert tilt_of(table("x,y,depth", x, y, -50 - x / 10)) == pytest.approx((5.71, 90), abs=0.01)


@pytest.mark.parametrize("mark", [-32768, -9999, 65535, -3.4e38])
def test_a_mark_that_nothing_declares_is_refused(mark):
    cells = hills(20, 30)
    cells[:3] = mark
    y, x = np.indices(cells.shape).reshape(2, -1)
    for source in cells, table("x,y,z", x, y, cells.ravel()):
        with pytest.raises(inspan.Error, match="--no-data"):
            inspan.trend(source)
        with pytest.raises(inspan.Error, match="--no-data"):
            inspan.trend(source, no_data=0)
        assert inspan.trend(source, no_data=mark).count == 510
        assert inspan.trend(source, no_data=1e308).count == 600


@pytest.mark.parametrize(
    "marked", [np.s_[701, 33], np.s_[300:340], np.s_[-1], np.s_[510:530, 9:700]]
)
@pytest.mark.parametrize(
    "options", [{"degree": 1}, {"degree": 20}, {"robust": True}, {"sums": True}]
)
def test_a_mark_is_found_anywhere_in_a_large_grid(marked, options):
    cells = hills(900, 800)
    cells[marked] = -9999
    with pytest.raises(inspan.Error, match="--no-data"):
        inspan.trend(cells, **options)


def test_a_given_mark_adds_to_the_files_own(tmp_path):
    cells = hills(20, 30)
    cells[0], cells[1] = np.nan, 0
    assert inspan.trend(write_ascii_grid(tmp_path / "a.asc", cells), no_data=0).count == 540


@pytest.mark.parametrize(
    ("header", "word"),
    [
        ("north: 4\nsouth: 0\neast: 4\nwest: 0\nrows: 4\ncols: 4\n", "*"),
        ("ncols 4\nnrows 4\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value NA\n", "NA"),
        ("ncols 4\nnrows 4\nxllcorner 0\nyllcorner 0\ncellsize 1\n", "NA"),
    ],
)
def test_words_in_an_ascii_grid_are_no_data(header, word, tmp_path):
    (tmp_path / "a.asc").write_text(header + f"{word} 51 52 53\n" * 2 + f"50 51 {word} 53\n" * 2)
    for source in tmp_path / "a.asc", (tmp_path / "a.asc").read_bytes():
        fit = inspan.trend(source, degree=1)
        assert (fit.count, fit.rms) == (12, pytest.approx(0, abs=1e-9))


@pytest.mark.parametrize("kind", ["tif", "nc"])
def test_signed_bytes(kind, tmp_path):
    cells = np.int8(COLUMNS * 9 - 90)
    tifffile.imwrite(file := tmp_path / "a.tif", cells)
    if kind == "nc":
        file = gdal("gdal_translate", "-co", "PIXELTYPE=SIGNEDBYTE", file, tmp_path / "a.nc")
    assert inspan.trend(file, degree=0, trend=True).trend.mean() == pytest.approx(cells.mean())


def test_masks_and_alpha_leave_cells_out(tmp_path):
    cells = np.uint8(COLUMNS + 50)
    cells[:15] = 0
    file = raster(tmp_path / "a.tif", cells, "EPSG:32632", 500_000, 5e6, 10)
    inside = ["--config", "GDAL_TIFF_INTERNAL_MASK", "YES", "-b", 1, "-b", 1, "-b", 1, "-mask", 1]
    masked = gdal("gdal_translate", *inside, file, tmp_path / "masked.tif")
    assert inspan.trend(masked, degree=1, band=1).count == 100
    for kind in "Byte", "Float32":
        wider = [
            "-overwrite",
            "-ot",
            kind,
            "-dstalpha",
            "-te",
            499_900,
            4_999_700,
            500_300,
            5_000_100,
        ]
        padded = gdal("gdalwarp", *wider, file, tmp_path / "padded.tif")
        assert inspan.trend(padded, degree=1).count == 400


@pytest.mark.parametrize("sidecar", ["tfw", "prj", "aux.xml", "msk"])
def test_sidecars_go_to_a_server(sidecar, cli_json, server, tmp_path):
    file = tmp_path / "a.tif"
    if sidecar == "prj":
        file = write_ascii_grid(tmp_path / "a.asc", COLUMNS)
        wkt = subprocess.check_output(
            ["gdalsrsinfo", "-o", "wkt_esri", "--single-line", "EPSG:32632"]
        )
        (tmp_path / "a.prj").write_bytes(wkt.strip())
    else:
        options = {
            "tfw": [
                "-co",
                "PROFILE=BASELINE",
                "-co",
                "TFW=YES",
                "--config",
                "GDAL_PAM_ENABLED",
                "NO",
            ],
            "aux.xml": ["-co", "PROFILE=BASELINE"],
            "msk": ["-mask", 1, "--config", "GDAL_TIFF_INTERNAL_MASK", "NO"],
        }
        raster(file, np.uint8(COLUMNS), "EPSG:32632", 500_000, 5e6, 10, *options[sidecar])
    own = cli_json("trend", file, "--degree", 1)["model"]
    assert cli_json("trend", file, "--degree", 1, "--server", server.url)["model"] == own
    assert (
        inspan.connect(server.url).trend(file, degree=1).count == inspan.trend(file, degree=1).count
    )
    next(tmp_path.glob(f"*.{sidecar}")).unlink()
    assert cli_json("trend", file, "--degree", 1)["model"] != own


def test_a_sidecar_that_cannot_go_to_a_server_is_named(cli, server, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", COLUMNS)
    (tmp_path / "a.tab").write_text('!table\n!version 300\nDefinition Table\n  Type "RASTER"\n')
    assert "a.tab" in cli("trend", "a.tif", "--server", server.url, status=2).stderr


@pytest.mark.parametrize("is_remote", [False, True])
def test_an_output_has_its_own_sidecars_and_no_stale_ones(is_remote, cli, server, tmp_path):
    def write_from(crs):
        raster(tmp_path / "a.tif", COLUMNS, crs, 500_000, 5e6, 10)
        cli("trend", "a.tif", "--trend", "out.tif", *["--server", server.url] * is_remote)
        return sorted(file.name for file in tmp_path.iterdir() if not file.name.startswith("a."))

    written = write_from("EPSG:8857")
    # Only later versions of GDAL can put this CRS in the TIFF itself.
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        holds_crs = (tiff.geotiff_metadata or {}).get("ProjectedCSTypeGeoKey") == 8857
    assert written == (["out.tif"] if holds_crs else ["out.tif", "out.tif.aux.xml"])
    assert "Equal Earth" in gdal_info(tmp_path / "out.tif")["coordinateSystem"]["wkt"]
    gdal("gdaladdo", "-ro", tmp_path / "out.tif", 2)
    assert write_from("EPSG:32632") == ["out.tif"]


def test_a_usgs_dem_through_a_pipe(cli_json, tmp_path):
    file = raster(tmp_path / "a.tif", np.int16(hills(20, 20)), "EPSG:26910", 500_000, 5e6, 30)
    dem = gdal("gdal_translate", "-of", "USGSDEM", file, tmp_path / "a.dem")
    assert cli_json("trend", "-", input=dem.read_bytes())["rms"] == cli_json("trend", dem)["rms"]


@pytest.mark.parametrize("name", ["model", "sums"])
def test_no_flipped_bit_changes_a_height(name):
    def heights(text):
        model = text if name == "model" else inspan.trend(text, degree=1).model
        return inspan.surface(model, points=[[3, 4]]).values.tolist()

    text = getattr(inspan.trend(hills(9, 9), degree=1, **{"sums": name == "sums"}), name).encode()
    expected = heights(text)
    assert heights(json.dumps(json.loads(text), separators=(",", ":")).encode()) == expected
    for at in range(len(text)):
        for bit in 1, 2, 4:
            with contextlib.suppress(inspan.Error):
                assert heights(text[:at] + bytes([text[at] ^ bit]) + text[at + 1 :]) == expected
