"""What goes into the fixtures. Run as a module, it writes those of a new version."""

import hashlib
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

import inspan
from support.images import as_npy, column_40
from support.kernels import SCALE, SIGNATURE
from support.multilang import Component
from support.program import Server, add_key, wait_until
from support.structures import pdb_of, random_walks

STORED = Path(__file__).with_name("stored")
CONFIG = """policy = "utilization"
tokens = 3
max_load = 70
max_memory = 85
stages = ["detect", "hough/vote"]

[node."*".gpu."opencl:1"]
policy = "cpu-only"
"""
GRID = np.mgrid[0:6, 0:7].reshape(2, -1).T.astype(float)


def heights(points):
    return 3 + points[:, 0] * points[:, 1] - 0.5 * points[:, 1] ** 2


def frame(turn):
    box = [10 + turn, 20, 30, 30]
    found = {"boxes": [box], "scores": [1.5], "votes": [4]}
    return json.dumps({"turn": turn, "index": turn, "time": turn / 25} | found)


def write_proteins(folder):
    from pyspark.sql import SparkSession

    import inspan.spark

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    files = [folder / f"{name}.pdb" for name in ("one", "other")]
    for file, chain in zip(files, random_walks(2, 40), strict=True):
        file.write_text(pdb_of(chain))
        inspan.index(file, out=folder / "proteins.index")
    with SparkSession.builder.master("local[1]").getOrCreate() as spark:
        inspan.spark.index(spark, files, folder / "shards", shards=2)


def write_state(state):
    """Jobs that are done, failed and queued. The key is "stored", which no server would make."""
    image = {"image": as_npy(column_40())}
    with Server("--kernels", "--workers", 1, state=state, key=add_key(state, "ada")) as server:
        client = inspan.connect(server.url, key=server.key)
        for source in SCALE, SCALE.replace("a * x[i]", "a + x[i]"):
            client.register(inspan.Kernel(SIGNATURE, source))
        ids = {"done": server.submit("hough", image, {"Idempotency-Key": "first"})}
        ids["failed"] = server.submit("hough", {"image": b"no image"})
        server.wait(ids["failed"])
        blocking = server.submit("eval", {"expression": "sum(sin(arange(2**39)))"})
        server.wait(blocking, ["running"])
        ids["queued"] = server.submit("scale@1", {"x": as_npy(np.float32([1, 2])), "a": 3})
        workers = server.workers()
        server.kill()
        wait_until(lambda: not any(Path(f"/proc/{worker}/fd/0").exists() for worker in workers))
    with closing(sqlite3.connect(state / "inspan.db", isolation_level=None)) as database:
        database.execute("DELETE FROM jobs WHERE id = ?", [blocking])
        database.execute("UPDATE keys SET sha256 = ?", [hashlib.sha256(b"stored").hexdigest()])
        database.execute("VACUUM")
    for path in state.iterdir():
        if path.name not in ("inspan.db", "jobs"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for file in state.glob(f"jobs/{blocking}.*"):
        file.unlink()
    return ids


def write(folder):
    write_proteins(folder)
    points = np.c_[GRID, heights(GRID)]
    inspan.trend(points=points, degree=2, model=folder / "model.json")
    inspan.trend(points=points[:20], degree=2, sums=folder / "part.sums")
    (folder / "config.toml").write_text(CONFIG)
    (folder / "jobs.json").write_text(json.dumps(write_state(folder / "state")) + "\n")
    with Component("bolt", "--stage", "tracks", "--out", folder / "storm") as reducer:
        for turn in range(3):
            reducer.give("", "gate", frame(turn))
            assert reducer.receive()["command"] == "ack"
        reducer.kill()


if __name__ == "__main__":
    # Indexes record their files' paths, which should not be those of a checkout.
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        shutil.copytree(scratch, STORED / inspan.__version__)
