"""--server and connect() give what local calls give."""

import dataclasses
import io
import json
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import inspan
from support.detection import MEGAMIND, QUICK, QUICK_FLAGS, cascade_file
from support.images import as_npy, speckles
from support.program import (
    ENDLESS,
    FORM_TYPE,
    PROGRAM,
    SAMPLES,
    Server,
    form,
    interrupt_endless_job,
    wait_until,
)
from support.scenes import card_scene, plate_scene, traffic
from support.structures import CYTOCHROMES, ENSEMBLE, random_walks
from support.terrain import gdal_translate, hills, scattered, write_ascii_grid

PHOTO, FACES = SAMPLES / "sudoku.png", SAMPLES / "messi5.jpg"
ONE, OTHER = CYTOCHROMES / "d1cih__.pdb.gz", CYTOCHROMES / "d1crj__.pdb.gz"
LBP = cascade_file("lbpcascade_frontalface")


@pytest.fixture(scope="module")
def remote():
    with Server() as server:
        yield server


@pytest.fixture(scope="module")
def client(remote):
    return inspan.connect(remote.url)


def assert_same(theirs, ours, name="result"):
    assert type(theirs) is type(ours), name
    if dataclasses.is_dataclass(ours):
        for field in dataclasses.fields(ours):
            if field.name != "run":
                assert_same(getattr(theirs, field.name), getattr(ours, field.name), field.name)
    elif isinstance(ours, list):
        for their_item, our_item in zip(theirs, ours, strict=True):
            assert_same(their_item, our_item, name)
    else:
        assert_array_equal(theirs, ours, name, strict=True)


CALLS = {
    "hough": lambda at: at.hough(PHOTO, picture=True, accumulator=True, angles=360),
    "hough of an array": lambda at: at.hough(
        speckles(50, 60)[::-1], threshold=999, split=[50, 50], devices="cpu,opencl:0"
    ),
    "detect": lambda at: at.detect(
        FACES.read_bytes(), min_size=(20, 20), crops=True, blurred=True, cascade="face"
    ),
    "detect nothing": lambda at: at.detect(
        np.zeros((50, 50)), cascade=inspan.Cascade(LBP), crops=True
    ),
    "detect in a video": lambda at: at.detect(MEGAMIND, **QUICK, end=2),
    "detect in frames": lambda at: at.detect(np.zeros((3, 40, 40, 3), np.uint8), cascade=str(LBP)),
    "card": lambda at: at.card(card_scene(1)[0], background=card_scene(1)[1], rectified=True),
    "stitch": lambda at: at.stitch(
        *(inspan.read_image(FACES)[:, left : left + 300] for left in (0, 120, 240)), picture=True
    ),
    "plates": lambda at: at.plates(plate_scene(1)[0], crops=True),
    "plates in frames": lambda at: at.plates(traffic()[:2], formats=["@@##@@@", "####@@@"]),
    "grey": lambda at: at.grey(FACES),
    "subtract": lambda at: at.subtract_image(FACES, inspan.read_image(FACES)[::-1]),
    "threshold": lambda at: at.threshold(FACES),
    "blur": lambda at: at.blur(FACES),
    "edges": lambda at: at.edges(FACES),
    "blobs": lambda at: at.blobs(speckles(50, 60)),
    "warp": lambda at: at.warp(FACES, corners=[(20, 10), (300, 30), (280, 200), (10, 180)]),
    "trend": lambda at: at.trend(
        hills(), degree=[2, 5], cross_validate=True, residual=True, picture=True
    ),
    "trend of a narrow grid": lambda at: at.trend(hills(9, 3), degree=1, weights=np.ones((9, 3))),
    "trend of points": lambda at: at.trend(points=scattered(), total=4),
    "trend of a plain": lambda at: at.trend(np.ones((9, 9)), sums=True),
    "surface": lambda at: at.surface(inspan.trend(hills()).model, points=[[1, 2], [-99, 0]]),
    "rmsd": lambda at: at.rmsd(ENSEMBLE, rmsf=True, superposed=True, rotations=True),
    "rmsd of arrays": lambda at: at.rmsd(random_walks(9, 12), cutoff=4),
    "rmsd of two": lambda at: at.rmsd(ONE, ONE),
    "align": lambda at: at.align(ONE, OTHER, picture=True),
    "index": lambda at: at.index(CYTOCHROMES),
    "search": lambda at: at.search(ONE, inspan.index(CYTOCHROMES).index, top=4),
    "search for several": lambda at: at.search(
        [ONE, OTHER], inspan.index(CYTOCHROMES).index, top=2, blast=True
    ),
    "cluster of frames": lambda at: at.cluster(ENSEMBLE, cutoff=3, representatives=True),
    "cluster of chains": lambda at: at.cluster(inspan.index(CYTOCHROMES).index, min_tm=0.95),
    "eval": lambda at: at.eval("log(a - keep) * n", a=np.float32([[0, 1, 5]]), keep=1, n=0.1),
    "eval to a number": lambda at: at.eval(
        "sum(a) + source", {"source": 2**60 + 1}, a=inspan.arange(4)
    ),
    "eval to truths": lambda at: at.eval("(a > 1) & b", a=[1, 2], b=True),
}


@pytest.mark.parametrize("name", CALLS)
def test_python_gets_the_same_result(name, client):
    assert_same(CALLS[name](client), CALLS[name](inspan))


def test_every_operation_is_tried(cli_json):
    assert {name.split()[0] for name in CALLS} == {
        each["name"] for each in cli_json("ops")["operations"]
    }


COMMANDS = [
    [
        "hough",
        PHOTO,
        "--no-merge",
        "--out",
        "lines.csv",
        "--picture",
        "p.jpg",
        "--accumulator",
        "a.npy",
    ],
    ["detect", FACES, "--cascade", LBP, "--neighbors", "1", "--crops", "crops", "--out", "p.png"],
    [
        "detect",
        MEGAMIND,
        *QUICK_FLAGS,
        "--end",
        "1",
        "--out",
        "f.csv",
        "--tracks",
        "t.tsv",
        "--crops",
        "crops",
        "--blurred",
        "b.avi",
        "--threads",
        "1",
    ],
    [
        "trend",
        "../grid.tif",
        "--total",
        "3",
        "--residual",
        "r.tif",
        "--model",
        "m.json",
        "--out",
        "fits.csv",
    ],
    ["rmsd", ENSEMBLE, "--out", "r.csv", "--superposed", "s.pdb", "--rmsf", "f.tsv"],
    ["align", ONE, OTHER, "--out", "moved.cif"],
    ["eval", "-a * threads", "a=../a.npy", "threads=2.5", "--out", "b.npy"],
]


def files_in(folder):
    return {
        file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_the_command_line_prints_and_writes_the_same(command, remote, tmp_path):
    write_ascii_grid(tmp_path / "grid.asc", hills())
    gdal_translate("-a_srs", "EPSG:32633", tmp_path / "grid.asc", tmp_path / "grid.tif")
    np.save(tmp_path / "a.npy", np.arange(5))
    outcomes = []
    for name, where in ("here", []), ("there", ["--server", remote.url]):
        (tmp_path / name).mkdir()
        printed = json.loads(
            subprocess.check_output([PROGRAM, *command, "--json", *where], cwd=tmp_path / name)
        )
        outcomes.append((printed | {"run": None}, files_in(tmp_path / name)))
    assert outcomes[0][1]
    assert outcomes[0] == outcomes[1]
    assert remote.request("GET", "/v1/jobs")[1]["jobs"] == []
    assert not list(remote.state.glob("scratch/*"))


def test_an_index_is_made_added_to_and_searched(remote, cli_json):
    there = ["--server", remote.url]
    assert cli_json("index", ONE, "--out", "i", *there)["entries"] == 1
    added = cli_json("index", CYTOCHROMES, "--out", "i", *there)
    assert (added["entries"], added["added"], len(added["skipped"])) == (10, 9, 3)
    assert cli_json("search", ONE, "i", *there)["hits"] == cli_json("search", ONE, "i")["hits"]


def test_errors_tables_profiles_and_damage_are_the_same(remote, cli, tmp_path):
    there = ["--server", remote.url]
    assert (
        cli("hough", PHOTO, *there).stdout.splitlines()[:-1]
        == cli("hough", PHOTO).stdout.splitlines()[:-1]
    )
    assert "vote" in cli("hough", "-", "--profile", *there, input=PHOTO.read_bytes()).stderr
    assert (
        cli("eval", "sine(1)", *there, status=2).stderr == cli("eval", "sine(1)", status=2).stderr
    )
    assert "'absent.png': no such file" in cli("hough", "absent.png", *there, status=2).stderr
    assert "no folder or URL" in cli("detect", tmp_path, *there, status=2).stderr
    (tmp_path / "cut.avi").write_bytes(MEGAMIND.read_bytes()[:100_000])
    cli("detect", "cut.avi", *QUICK_FLAGS, *there, status=3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert (
            "no answer from"
            in cli("eval", "1", "--server", f"127.0.0.1:{closed.getsockname()[1]}", status=1).stderr
        )
    assert "such as http" in cli("eval", "1", "--server", "file:///a", status=2).stderr


def test_ctrl_c_cancels_the_job(remote):
    assert interrupt_endless_job(remote, signal.SIGINT) == 130
    wait_until(lambda: remote.request("GET", "/v1/status")[1]["running"] == 0)


def test_python_jobs_callbacks_and_files(client, tmp_path):
    job = client.submit(inspan.detect, MEGAMIND, **QUICK, end=2, idempotency_key="k")
    assert client.submit(client.detect, MEGAMIND, **QUICK, end=2, idempotency_key="k").id == job.id
    assert_same(job.result(), inspan.detect(MEGAMIND, **QUICK, end=2))
    assert job.status()["state"] == client.jobs()[0]["state"] == "done"
    job.cancel(forget=True)

    def give_up(_stage, fraction):
        assert inspan.eval("1").value == 1
        if fraction > 0:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        client.eval(ENDLESS["expression"], on_progress=give_up)
    assert client.jobs() == []
    result = client.hough(PHOTO, picture=tmp_path / "p.png", profile=True)
    assert (result.picture, result.run.profile.by_path()[0].name) == (None, "read")
    assert_array_equal(
        inspan.read_image(tmp_path / "p.png"), inspan.hough(PHOTO, picture=True).picture
    )
    with pytest.raises(inspan.Error, match="takes an operation"):
        client.submit(print, "x")


def test_calls_chain_through_arrays_that_stay(client):
    image = inspan.read_image(PHOTO)
    kept = client.upload(image)
    assert (kept.shape, kept.dtype) == (image.shape, image.dtype)
    turned = client.using(keep=True).eval("flip(a, 0)", a=kept).value
    assert isinstance(turned, inspan.RemoteArray)
    assert_same(client.hough(turned), inspan.hough(image[::-1]))
    assert_array_equal(turned, image[::-1])
    index = client.using(keep=True).index(CYTOCHROMES).index
    assert client.search(client.upload(ONE), index, top=1).hits[0].name == "d1cih__"
    kept.delete()
    with pytest.raises(inspan.Error, match="no array") as raised:
        client.hough(kept)
    assert raised.value.code == "not_found"


def test_arrays_over_plain_http_expire_and_are_bounded():
    with Server("--max-arrays", 1) as server:
        values = np.asfortranarray(np.arange(60000, dtype=">i2").reshape(3, -1))
        status, kept = server.post("/v1/arrays", {"file": as_npy(values)})
        assert (status, kept["shape"], kept["dtype"]) == (201, [3, 20000], "int16")
        assert server.fetch("GET", f"/v1/arrays/{kept['id']}")[2] == as_npy(values)
        headers = {"Content-Type": FORM_TYPE, "Accept": "application/x-npy"}
        answer = server.fetch(
            "POST", "/v1/ops/eval", form({"expression": "a.T", "a": kept["handle"]}), headers
        )
        assert_array_equal(np.load(io.BytesIO(answer[2])), values.T)
        assert server.request("POST", "/v1/arrays", as_npy(values)[:-1])[0] == 400
        assert server.request("POST", "/v1/arrays", bytes(1 << 20))[0] == 413
        assert server.call("eval", {"expression": "ones(10**6)", "keep": "true"})[0] == 413
        brief = server.request("POST", "/v1/arrays?ttl=0.05", as_npy(values))[1]
        time.sleep(0.1)
        assert server.request("GET", f"/v1/arrays/{brief['id']}")[0] == 404
        assert [each["id"] for each in server.request("GET", "/v1/arrays")[1]["arrays"]] == [
            kept["id"]
        ]


def test_large_arrays_of_one_size_do_not_leak_into_each_other(client):
    def check(seed):
        values = np.random.default_rng(seed).random(300_000 + seed % 3)
        assert_array_equal(
            client.eval("a + b", a=values, b=values[::-1]).value, values + values[::-1]
        )

    with ThreadPoolExecutor(6) as pool:
        assert len(list(pool.map(check, range(60)))) == 60
