"""What each release stored opens whole. The files in stored/ are never written again."""

import json
import os
import shutil

import numpy as np
import pytest

import inspan
from compatibility.stored import GRID, STORED, frame, heights
from support.images import as_npy, column_40
from support.multilang import Component, lines_in
from support.program import Server, skip_without_sandbox
from support.structures import pdb_of, random_walks


@pytest.fixture(params=sorted(folder.name for folder in STORED.iterdir()))
def stored(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / "stored")


def test_an_index_is_searched_and_added_to(stored):
    index, third = stored / "proteins.index", stored / "third.pdb"
    third.write_text(pdb_of(random_walks(1, 50, seed=9)[0]))
    assert inspan.index(third, out=index).entries == 3
    for name in "one", "other", "third":
        best = inspan.search(stored / f"{name}.pdb", index, shortlist=1, top=1).hits[0]
        assert (best.name, best.chain, best.tm_query) == (name, "A", pytest.approx(1, abs=1e-4))


def test_a_model_gives_its_heights(stored):
    found = inspan.surface(stored / "model.json", points=GRID[8:12] + 0.25)
    assert found.values[:, 2] == pytest.approx(heights(GRID[8:12] + 0.25), abs=1e-9)


def test_sums_merge_with_new_ones(stored):
    rest = inspan.trend(points=np.c_[GRID, heights(GRID)][20:], degree=2, sums=True).sums
    merged = (stored / "part.sums").read_text().strip() + "\n" + rest
    fit = inspan.trend(merged.encode(), degree=2, model=True)
    assert fit.count == len(GRID)
    found = inspan.surface(fit.model, points=GRID)
    assert found.values[:, 2] == pytest.approx(heights(GRID), abs=1e-9)


def test_a_configuration_holds(stored, cli_json):
    listed = cli_json("devices", env=os.environ | {"INSPAN_CONFIG": str(stored / "config.toml")})
    assert [device["policy"] for device in listed["devices"][1:]] == ["utilization", "cpu-only"]


def test_a_server_has_its_keys_kernels_and_jobs(stored):
    skip_without_sandbox()
    ids = json.loads((stored / "jobs.json").read_text())
    flags = ["--kernels", "--expiry-seconds", 10**9]
    with Server(*flags, state=stored / "state", key="stored") as server:
        assert server.as_client("other").request("GET", "/v1/jobs")[0] == 401
        assert server.job(ids["done"])["result"]["lines"] == [[40, 0, 100]]
        assert server.job(ids["failed"])["state"] == "failed"
        assert server.wait(ids["queued"])["result"]["y"] == [3, 6]
        assert server.call("scale", {"x": as_npy(np.float32([1, 5]))})[1]["y"] == [3, 7]
        again = {"image": as_npy(column_40())}, {"Idempotency-Key": "first"}
        assert server.post("/v1/jobs/hough", *again)[1]["id"] == ids["done"]


def test_a_reducer_goes_on_from_its_journal(stored):
    out = stored / "storm"
    with Component("bolt", "--stage", "tracks", "--out", out) as reducer:
        for members in (
            frame(2),
            frame(3),
            json.dumps({"turn": 4, "end": "in turn", "source": "gate"}),
        ):
            given = reducer.give("", "gate", members)
            assert reducer.receive() == {"command": "ack", "id": given}, reducer.errors
    assert [each["boxes"][0][0] for each in lines_in(out / "gate.frames.jsonl")] == [10, 11, 12, 13]
    assert [
        (it["first_index"], it["last_index"]) for it in lines_in(out / "gate.tracks.jsonl")
    ] == [(0, 3)]
