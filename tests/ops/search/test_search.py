import base64
import csv
import os
import random
import shutil
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import inspan
from support.structures import (
    CYTOCHROMES,
    EXAMPLES,
    moved,
    pairs_in,
    pdb_of,
    positions_in,
    random_walks,
    tm_score,
)

QUERY = CYTOCHROMES / "d1cih__.pdb.gz"
OTHERS = [
    *sorted(EXAMPLES.glob("ldh/*_A.pdb.gz"))[:8],
    *sorted(EXAMPLES.glob("trypsins/*_A.pdb.gz"))[:8],
]
WALK = random_walks(1, 30)[0]


@pytest.fixture(scope="module")
def index():
    return inspan.index([CYTOCHROMES, *OTHERS]).index


def summary(found):
    return [(hit.name, hit.tm_query, hit.tm_target, hit.target_row) for hit in found.hits]


def test_relatives_come_first_with_the_scores_of_align(index):
    found = inspan.search(QUERY, index)
    assert (found.entries, len(found.hits), found.hits[0].name) == (26, 26, "d1cih__")
    assert all(hit.name.startswith("d") and hit.tm_query > 0.7 for hit in found.hits[:10])
    assert sorted(found.hits, key=lambda hit: -hit.tm_query - hit.tm_target) == found.hits
    query = positions_in(QUERY, "CA")[0]
    for hit in found.hits[:10]:
        alone = inspan.align(QUERY, hit.file)
        assert (hit.tm_query, hit.tm_target) == pytest.approx(
            (alone.tm_query, alone.tm_target), abs=0.005
        )
        starts = np.array([hit.query_start, hit.target_start]) - 1
        own, other = (pairs_in(hit.query_row, hit.target_row) + starts).T
        offsets = (
            query[own] @ hit.rotation.T + hit.translation - positions_in(hit.file, "CA")[0, other]
        )
        assert hit.tm_query == pytest.approx(
            tm_score(np.linalg.norm(offsets, axis=1), len(query)), abs=1e-5
        )
        assert (hit.query_coverage, hit.target_coverage) == (
            len(own) / len(query),
            len(own) / hit.length,
        )
    for hit in inspan.search(QUERY, index, top=14, thorough=True).hits:
        assert hit.tm_query == inspan.align(QUERY, hit.file).tm_query


def test_the_index_alone_finds_the_relatives(index):
    for query in QUERY, OTHERS[0], OTHERS[-1]:
        hits = inspan.search(query, index, shortlist=8).hits
        assert {os.path.split(hit.file)[0] for hit in hits} == {str(query.parent)}
    assert len(inspan.search(QUERY, index, min_tm=0.6).hits) == 10
    assert len(inspan.search(QUERY, index, top=3).hits) == 3


def test_every_device_gives_the_same_hits(index):
    expected = summary(inspan.search(QUERY, index, threads=1))
    assert summary(inspan.search(QUERY, index, threads=3)) == expected
    for devices in "opencl:0", "cpu,opencl:1":
        found = inspan.search(QUERY, index, devices=devices, policy="gpu-always")
        assert (summary(found), found.warnings) == (expected, [])


def test_a_chain_is_found_in_any_segment():
    walks = random_walks(4200, 30)
    index = inspan.index([*walks, WALK[:3]]).index
    for at in 0, 2047, 2048, 4199:
        (hit,) = inspan.search(moved(walks[at]), index, top=1).hits
        assert (hit.name, hit.tm_query) == (str(at), pytest.approx(1))
    assert inspan.search(WALK[:4], index, top=2).hits[0].tm_query > 0.5


def test_chains_of_one_length_are_each_an_entry():
    assert inspan.index(list(random_walks(3, 30))).entries == 3


def test_a_folder_is_walked_and_what_cannot_be_read_is_listed(cli, cli_json, tmp_path):
    folder = tmp_path / "all"
    (folder / "deep").mkdir(parents=True)
    shutil.copy(QUERY, folder / "deep/d1dy9.1.ent.gz")
    (folder / "=two,chains").write_text(pdb_of(WALK) + pdb_of(WALK[:20], "B"))
    (folder / "cut.pdb.gz").write_bytes(QUERY.read_bytes()[:999])
    (folder / "notes\x1b.txt").write_text("hello")
    (folder / ".hidden").write_text("hello")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    made = cli_json("index", "all", "all/deep", "--out", "all/index")
    assert (made["entries"], made["added"]) == (3, 3)
    reasons = {one["file"]: one["reason"] for one in made["skipped"]}
    assert list(reasons) == ["all/cut.pdb.gz", "all/loop", "all/notes\x1b.txt", "all/pipe"]
    assert reasons["all/cut.pdb.gz"] == "the gzip file is truncated"
    again = cli("index", "all", "--out", "all/index").stdout
    assert "skipped: 4, entries: 3, added: 0" in again
    assert "\x1b" not in again

    hits = cli_json(
        "search", "all/=two,chains", "all/index", "--out", "hits.csv", "--picture", "p.png"
    )["hits"]
    assert [(hit["name"], hit["chain"]) for hit in hits] == [
        ("=two,chains", "A"),
        ("=two,chains", "B"),
        ("d1dy9.1", hits[2]["chain"]),
    ]
    with (tmp_path / "hits.csv").open() as table:
        assert [row["name"] for row in csv.DictReader(table)] == ["'=two,chains"] * 2 + ["d1dy9.1"]
    assert inspan.read_image(tmp_path / "p.png").shape == (196, 1020, 3)


def test_adding_gives_what_one_run_would(index, tmp_path):
    file = tmp_path / "index"
    assert inspan.index(CYTOCHROMES, out=file).entries == 10
    added = inspan.index([QUERY, *OTHERS], out=file)
    assert (added.entries, added.added, added.index) == (26, 16, None)
    whole, grown = (inspan.search(QUERY, one) for one in (index, file))
    assert summary(grown) == summary(whole)
    assert [hit.index_score for hit in grown.hits] == [hit.index_score for hit in whole.hits]
    assert inspan.index(QUERY, out=file, replace=True).entries == 1
    assert list(tmp_path.iterdir()) == [file]


KILLED_WHILE_WRITING = """
import os, sys
import numpy as np
import inspan

file = sys.argv[1]
size = os.path.getsize(file)
def die(*_):
    if os.path.getsize(file) > size:
        os.kill(os.getpid(), 9)
inspan.index(list(np.random.default_rng(0).normal(size=(2500, 9, 3))), out=file, on_progress=die)
"""


def test_a_kill_during_an_update_loses_nothing(index, tmp_path):
    file = tmp_path / "index"
    file.write_bytes(index)
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, file]).returncode == -9
    left = file.read_bytes()
    assert len(left) > len(index)
    expected = summary(inspan.search(QUERY, index, top=3))
    for size in len(left), len(index) + 1, len(index) + 100:
        file.write_bytes(left[:size])
        assert summary(inspan.search(QUERY, file, top=3)) == expected
        assert inspan.index(WALK, out=file).entries == 27
        assert inspan.search(WALK, file, top=1).hits[0].name == "0"


def test_a_failed_update_leaves_the_file_as_it_was(index, tmp_path):
    file = tmp_path / "index"
    file.write_bytes(index)

    def give_up(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        inspan.index(WALK, out=file, on_progress=give_up)
    with pytest.raises(inspan.Error, match="absent"):
        inspan.index([QUERY, tmp_path / "absent"], out=file, replace=True)
    assert file.read_bytes() == index
    file.write_text("my notes")
    with pytest.raises(inspan.Error, match="not an index"):
        inspan.index(QUERY, out=file)
    with pytest.raises(inspan.Error, match="no file has a protein chain"):
        inspan.index(file, out=tmp_path / "other")
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "my notes")


def test_writers_at_once_all_get_in(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda file: inspan.index(file, out=tmp_path / "index"), OTHERS))
    assert inspan.search(QUERY, tmp_path / "index", top=1).entries == len(OTHERS)


def test_another_version_or_damage_is_named(index):
    letters = index.index(inspan.search(QUERY, index).hits[0].target_row.encode())
    for contents, message in [
        (index[:12] + b"\3" + index[13:], "version 3"),
        (index[:-8], "cut short"),
        (index[:60] + b"\xff" + index[61:], "checksum"),
        (index[:letters] + b"?" + index[letters + 1 :], "has changed"),
        (b"", "not an index"),
    ]:
        with pytest.raises(inspan.Error, match=message):
            inspan.search(QUERY, contents)


def test_damage_behind_a_right_checksum_never_crashes():
    good = inspan.index([WALK, WALK[:20]]).index
    entries, terms, text = struct.unpack_from("<3I", good, 28)
    end = 48 + sum(-(-size // 8) * 8 for size in (28 * entries, 12 * (terms + 1), text))
    dice, outcomes = random.Random(1), set()
    for _ in range(int(os.environ.get("INSPAN_FUZZ_ROUNDS", 500))):
        bad = bytearray(good)
        bad[dice.randrange(dice.choice([120, len(bad)]))] = dice.randrange(256)
        struct.pack_into("<I", bad, 24, zlib.crc32(bad[28:end]))
        try:
            outcomes.add(inspan.search(WALK, bytes(bad), devices="cpu").entries)
        except inspan.Error as error:
            outcomes.add(error.code)
    assert {2, "bad_input"} <= outcomes <= {0, 2, "bad_input", "unsupported_format"}


def test_over_http(server, tmp_path):
    files = [("structures", file.read_bytes()) for file in (OTHERS[0], QUERY)]
    index = base64.b64decode(server.call("index", files)[1]["index"].split(",")[1])
    status, answer = server.call("search", {"query": QUERY.read_bytes(), "index": index})
    assert (status, len(answer["hits"]), answer["hits"][0]["aligned"]) == (200, 2, 108)
    status, answer = server.call("index", [*files, ("out", tmp_path / "index")])
    assert (status, list(tmp_path.iterdir())) == (400, [])


def test_an_empty_list_has_nothing_to_index():
    with pytest.raises(inspan.Error, match="no file to index") as raised:
        inspan.index([])
    assert raised.value.code == "bad_input"
