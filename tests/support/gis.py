"""Files of points and polygons, as GDAL's programs and laspy write and read them."""

import io
import json
import subprocess

import laspy
import numpy as np
import pyproj

from support.terrain import scattered

CORNER = np.array([600_000, 5_100_000])
UTM = 32632


def wells(count=200):
    """Over 1000 by 700 metres from CORNER."""
    return (scattered(count) + np.r_[CORNER, 0]).round(3)


def rectangle(west, south, east, north):
    return CORNER + np.array([[west, south], [east, south], [east, north], [west, north]])


def reprojected(places, source, target):
    way = pyproj.Transformer.from_crs(source, target, always_xy=True)
    return np.column_stack(way.transform(*np.asarray(places)[:, :2].T))


def ogr2ogr(*arguments):
    subprocess.run(["ogr2ogr", *map(str, arguments)], check=True, capture_output=True)


def feature_file(file, features, crs=UTM, *options):
    """`features` are pairs of a geometry in UTM and its properties. ogr2ogr reprojects them."""
    listed = [{"type": "Feature", "geometry": one, "properties": own} for one, own in features]
    source = file.with_name(f"{file.name}.source")
    source.write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
    placing = ["-s_srs", f"EPSG:{UTM}", "-t_srs", f"EPSG:{crs}"] if crs else ["-a_srs", "NONE"]
    named = [] if "-nln" in options else ["-nln", file.stem]
    ogr2ogr(file, source, *placing, *named, *options)
    return file


def point_file(file, places, properties=None, crs=UTM, *options):
    points = ({"type": "Point", "coordinates": place} for place in np.asarray(places).tolist())
    listed = list(zip(points, properties or [{}] * len(places), strict=True))
    return feature_file(file, listed, crs, *options)


def polygon_file(file, polygons, crs=UTM, *options):
    closed = [[np.r_[ring, ring[:1]].tolist() for ring in rings] for rings in polygons]
    listed = [({"type": "Polygon", "coordinates": rings}, {}) for rings in closed]
    return feature_file(file, listed, crs, *options)


def features_in(file):
    """As ogr2ogr reads them: their places, their properties, and the name of their CRS."""
    text = subprocess.check_output(["ogr2ogr", "-f", "GeoJSON", "/vsistdout/", file])
    whole = json.loads(text)
    places = np.array([one["geometry"]["coordinates"] for one in whole["features"]])
    crs = whole.get("crs", {}).get("properties", {}).get("name")
    return places, [one["properties"] for one in whole["features"]], crs


def cells_in(raster):
    """Rows of x, y and the value, as gdal_translate reads them."""
    text = subprocess.check_output(
        [
            "gdal_translate",
            "-q",
            "-of",
            "XYZ",
            "-co",
            "SIGNIFICANT_DIGITS=15",
            raster,
            "/vsistdout/",
        ]
    )
    return np.loadtxt(io.BytesIO(text))


def las_bytes(points, point_format, crs=None, is_compressed=False, **dimensions):
    header = laspy.LasHeader(point_format=point_format)
    header.scales, header.offsets = [0.001] * 3, points.min(0).round()
    if crs:
        header.add_crs(pyproj.CRS(crs))
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = points.T
    for name, values in dimensions.items():
        cloud[name] = values
    written = io.BytesIO()
    cloud.write(written, do_compress=is_compressed)
    return written.getvalue()
