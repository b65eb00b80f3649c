"""inspan.spark on a standalone master with two workers."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import inspan
import inspan.spark
from compatibility.stored import STORED
from docs.blocks import blocks_of
from local_spark import local_cluster
from support.detection import MEGAMIND, QUICK, cascade_file, ffmpeg
from support.gis import polygon_file, rectangle, wells
from support.networks import colour_finder
from support.program import ROOT, SAMPLES, SANITIZED, descendants_of, wait_until
from support.structures import CYTOCHROMES
from support.terrain import hills, scattered

pytestmark = pytest.mark.skipif(SANITIZED, reason="a JVM cannot run under the sanitizers")


@pytest.fixture(scope="module")
def cluster():
    with local_cluster() as running:
        yield running


@pytest.fixture
def spark(cluster):
    return cluster[0]


def plain(records):
    return [[np.asarray(getattr(one, name)).tolist() for name in one.__slots__] for one in records]


def check_same(found, alone):
    assert plain(found.frames) == plain(alone.frames)
    assert plain(found.tracks) == plain(alone.tracks)
    for name in "complete", "processed", "dropped", "warnings":
        assert getattr(found, name) == getattr(alone, name)


def test_tracks_are_joined_across_segments_though_an_executor_is_killed(cluster):
    spark, daemons = cluster
    parameters = {"cascade": "face", "min_size": 40}
    worker = daemons.processes["worker-0"].pid
    tracker = spark.sparkContext.statusTracker()

    def is_under_way():
        stages = filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
        return any(stage.numTasks == 23 and stage.numCompletedTasks >= 2 for stage in stages)

    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            inspan.spark.detect, spark, MEGAMIND, segment_seconds=0.49, **parameters
        )
        wait_until(lambda: running.done() or is_under_way(), 400)
        (executor,) = descendants_of(worker, "CoarseGrainedExecutorBackend")
        os.kill(executor, signal.SIGKILL)
        assert not running.done(), running.result()
        (found,) = running.result()
    assert "exitStatus 137" in daemons.log_of("worker-0")
    alone = inspan.detect(MEGAMIND, **parameters)
    assert max(track.last_time - track.first_time for track in alone.tracks) > 2
    check_same(found, alone)


def test_many_videos_give_the_results_of_one_machine(spark, tmp_path):
    # Its first scene cut follows a second without frames.
    gap = ["-vf", "select='not(between(n,72,97))'", "-fps_mode", "passthrough"]
    uneven = ffmpeg(
        "-i",
        MEGAMIND,
        "-an",
        *gap,
        "-preset",
        "ultrafast",
        "-g",
        25,
        "-bf",
        2,
        tmp_path / "gap.mp4",
    )
    (tmp_path / "cut.avi").write_bytes(MEGAMIND.read_bytes()[:600_000])
    videos = [uneven, tmp_path / "cut.avi", tmp_path / "absent.mp4"]
    parameters = QUICK | {"cascade": inspan.Cascade(cascade_file("lbpcascade_frontalface"))}
    parameters |= {"stride": 2, "start": 1, "end": 7, "max_gap": 2}
    *results, absent = inspan.spark.detect(spark, videos, segment_seconds=1, **parameters)
    for video, found in zip(videos, results, strict=False):
        check_same(found, inspan.detect(video, **parameters))
    assert next(frame.index for frame in results[0].frames if frame.cut) == 72
    assert (absent.complete, absent.tracks) == (False, [])
    assert "absent.mp4" in absent.warnings[0]

    (lean,) = inspan.spark.detect(spark, uneven, keep_frames=False, **parameters)
    assert (lean.frames, plain(lean.tracks)) == (None, plain(results[0].tracks))
    assert inspan.spark.detect(spark, []) == []


def test_a_network_travels_with_its_tasks(spark, tmp_path):
    (tmp_path / "a.onnx").write_bytes(colour_finder())
    parameters = {"model": tmp_path / "a.onnx", "min_score": 0.01, "end": 2}
    (found,) = inspan.spark.detect(spark, MEGAMIND, segment_seconds=1, **parameters)
    check_same(found, inspan.detect(MEGAMIND, **parameters))
    assert {track.label for track in found.tracks} == {"red"}


def test_partitioned_points_give_one_surface(spark):
    points = scattered(5000)
    weights = np.random.default_rng(3).uniform(0.5, 2, len(points))
    rows = [*np.column_stack([points, weights]).tolist(), [1.0, 2.0, None, 1.0]]
    table = spark.createDataFrame(rows, "X double, y double, z double, `w.1` double")
    table = table.repartitionByRange(5, "X")
    fit, alone = inspan.spark.trend(spark, table, degree=6), inspan.trend(points=points, degree=6)
    assert (fit.count, fit.rank, fit.converged) == (5000, 49, True)
    assert fit.rms == pytest.approx(alone.rms, rel=1e-9)
    assert fit.coefficients == pytest.approx(alone.coefficients, rel=1e-6, abs=1e-6)

    fit = inspan.spark.trend(spark, table, total=4, columns="X,y,z,w.1")
    alone = inspan.trend(points=np.column_stack([points, weights]), weighted=True, total=4)
    assert fit.rms == pytest.approx(alone.rms, rel=1e-9)
    with pytest.raises(inspan.Error, match="no valid height"):
        inspan.spark.trend(spark, table.where("z is null"))


def test_parts_take_a_crs_and_a_boundary(spark, tmp_path):
    points = wells(900)
    parts = np.array_split(points[points[:, 0].argsort()], 6)
    files = [tmp_path / f"{at}.xyz" for at in range(6)]
    for file, part in zip(files, parts, strict=True):
        np.savetxt(file, part)
    west = polygon_file(tmp_path / "west.geojson", [[rectangle(0, 0, 400, 700)]], 4326)
    fit = inspan.spark.trend(spark, files, crs="EPSG:32632", boundary=west, degree=2)
    alone = inspan.trend(points=points, crs="EPSG:32632", boundary=west, degree=2)
    assert (fit.count, fit.rms) == (alone.count, pytest.approx(alone.rms, rel=1e-9))
    assert 300 < fit.count < 420
    assert "UTM zone 32N" in fit.model
    assert '"boundary"' in fit.model


def test_tiles_give_one_surface(spark, tmp_path):
    grid = hills(60, 120)
    grid[:, 20:30] = np.nan  # All of one tile.
    tiles = [tmp_path / f"{at}.asc" for at in range(12)]
    for at, tile in enumerate(tiles):
        header = (
            f"ncols 10\nnrows 60\nxllcenter {10 * at}\nyllcenter 0\ncellsize 1\nNODATA_value -9"
        )
        np.savetxt(
            tile,
            np.nan_to_num(grid[::-1, 10 * at : 10 * at + 10], nan=-9),
            header=header,
            comments="",
        )
    fit, alone = inspan.spark.trend(spark, tiles, degree=[2, 8]), inspan.trend(grid, degree=[2, 8])
    assert [one.rms for one in fit.fits] == pytest.approx([one.rms for one in alone.fits], rel=1e-9)
    places = [[5, 5], [100, 40]]
    heights = [inspan.surface(one.model, points=places).values for one in (fit, alone)]
    assert heights[0] == pytest.approx(heights[1], rel=1e-8)
    with pytest.raises(inspan.Error, match=r"absent\.tif") as failure:
        inspan.spark.trend(spark, [*tiles, tmp_path / "absent.tif"])
    assert failure.value.code == "not_found"


def test_a_sharded_index_gives_the_hits_of_a_whole_one(spark, tmp_path):
    folder, shards = shutil.copytree(CYTOCHROMES, tmp_path / "chains"), tmp_path / "shards"
    for name in *"01234", ".hidden":  # More than a shard of them.
        (folder / f"{name}.txt").write_text("no structure")
    alone = inspan.index(folder)
    inspan.spark.index(spark, folder, shards, shards=2)
    with pytest.raises(inspan.Error, match="set replace"):
        inspan.spark.index(spark, folder, shards)
    made = inspan.spark.index(spark, folder, shards, shards=5, replace=True)
    assert made.entries == alone.entries
    assert [one.file for one in made.skipped] == [one.file for one in alone.skipped]
    assert len({file.name.split("-")[0] for file in shards.glob("*.index")}) == 1

    query = CYTOCHROMES / "d1cih__.pdb.gz"
    found, expected = (
        inspan.spark.search(spark, query, shards, top=6),
        inspan.search(query, alone.index, top=6),
    )
    for hit, alike in zip(found.hits, expected.hits, strict=True):
        assert hit.evalue == pytest.approx(alike.evalue, rel=0.9)  # By the shard's lengths.
        hit.evalue = alike.evalue
        hit.index_score = alike.index_score  # It weighs a term by how rare it is in the shard.
    assert (plain(found.hits), found.entries) == (plain(expected.hits), expected.entries)

    whole = inspan.search(alone.index, alone.index, top=4, blast=True)
    for queries in shards, folder, sorted(folder.glob("[!.]*")):
        found = inspan.spark.search(spark, queries, shards, top=4, blast=tmp_path / "all.m8")
        assert (found.queries, (tmp_path / "all.m8").read_text()) == (whole.queries, whole.blast)
        assert [hit.evalue for hit in found.hits] == [hit.evalue for hit in whole.hits]
        assert bool(found.warnings) == (queries != shards)

    next(shards.glob("*.index")).unlink()
    with pytest.raises(inspan.Error, match=r"\.index"):
        inspan.spark.search(spark, query, shards)


def test_an_operation_maps_over_paths_or_contents(spark, tmp_path):
    photo = shutil.copy(SAMPLES / "sudoku.png", tmp_path / "a b%20#.png")
    (tmp_path / "notes.png").write_text("no image")
    files = spark.read.format("binaryFile").load(str(tmp_path)).orderBy("path")
    expected = inspan.hough(photo, angles=90, picture=True)
    files = files.withColumn("url", files["_metadata.file_path"])
    for column in "path", "url", "content":
        good, bad = inspan.spark.map_files(
            files, "hough", column, angles=90, picture=True
        ).collect()
        assert (good.result.lines, good.error) == (expected.lines.tolist(), None)
        assert np.array_equal(inspan.read_image(good.result.picture), expected.picture)
        assert (bad.result, "image" in bad.error) == (None, True)


def test_records_arrays_and_several_inputs_become_columns(spark, tmp_path):
    def result(operation, cells, **parameters):
        row = spark.createDataFrame([[str(cell) for cell in cells.values()]], list(cells)).coalesce(
            1
        )
        columns = {name: name for name in cells}
        return inspan.spark.map_files(row, operation, columns, **parameters).first().result

    tracks = result("detect", {"image": MEGAMIND}, end=2, **QUICK).tracks
    assert [list(track) for track in tracks] == plain(
        inspan.detect(MEGAMIND, end=2, **QUICK).tracks
    )
    one, other = sorted(CYTOCHROMES.glob("*.pdb.gz"))[:2]
    aligned, expected = result("align", {"target": other}, query=one), inspan.align(one, other)
    assert aligned.tm_query == expected.tm_query
    assert np.array_equal(
        np.reshape(aligned.rotation["values"], aligned.rotation.shape), expected.rotation
    )
    np.save(tmp_path / "a.npy", np.arange(5))
    assert result("eval", {"a": tmp_path / "a.npy"}, expression="sum(a)").value["values"] == [10]
    exact = result("eval", {"a": tmp_path / "a.npy"}, expression="a + 2**60").value["values"]
    assert exact == [2**60 + k for k in range(5)]


def test_a_task_may_have_half_a_core():
    session = SimpleNamespace(
        conf={"spark.task.cpus": "0.5"}, sparkContext=SimpleNamespace(defaultParallelism=2)
    )
    assert inspan.spark._tasks.slots(session) == 4


def test_a_slip_is_refused_on_the_driver(spark):
    files = spark.createDataFrame([["a.png"]], ["path"])
    for cause, call in {
        "scale": lambda: inspan.spark.detect(spark, MEGAMIND, scale=0),
        "picture": lambda: inspan.spark.detect(spark, MEGAMIND, picture="a.mp4"),
        "segment_seconds": lambda: inspan.spark.detect(spark, MEGAMIND, segment_seconds=-1),
        "paths": lambda: inspan.spark.detect(spark, [np.zeros((1, 9, 9, 3))]),
        "robust": lambda: inspan.spark.trend(spark, files, robust=True),
        "columns": lambda: inspan.spark.trend(spark, files),
        "no sharded index": lambda: inspan.spark.search(spark, "a.pdb", SAMPLES),
        "no operation": lambda: inspan.spark.map_files(files, "huff"),
        "angels": lambda: inspan.spark.map_files(files, "hough", angels=3),
        "no column": lambda: inspan.spark.map_files(files, "hough", "file"),
        "one file": lambda: inspan.spark.map_files(files, "hough", picture="a.png"),
    }.items():
        with pytest.raises(inspan.Error, match=cause):
            call()


def test_the_example_of_the_docs(spark, tmp_path):
    for folder in "videos", "data/photos":
        (tmp_path / folder).mkdir(parents=True)
    for name in "a", "b":
        ffmpeg("-i", MEGAMIND, "-an", "-frames", 3, tmp_path / f"videos/{name}.mp4")
    shutil.copy(SAMPLES / "sudoku.png", tmp_path / "data/photos")
    shutil.copytree(CYTOCHROMES, tmp_path / "data/pdb")
    points = spark.createDataFrame(scattered().tolist(), ["x", "y", "z"])
    points.write.parquet(str(tmp_path / "data/soundings"))
    ((_, code),) = blocks_of(ROOT / "docs/spark.md", "python")
    code = code.replace('"/', f'"{tmp_path}/')
    exec(code.replace("query.cif", str(CYTOCHROMES / "d1cih__.pdb.gz")), made := {"spark": spark})
    assert [result.processed for result in made["results"]] == [3, 3]
    assert (made["fit"].count, made["hits"][0].name) == (3000, "d1cih__")
    assert len(made["lines"].first().lines) >= 20


@pytest.mark.parametrize("release", sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def test_the_shards_that_a_release_stored(release, spark):
    hits = inspan.spark.search(spark, release / "other.pdb", release / "shards").hits
    assert [hit.name for hit in hits] == ["other", "one"]
