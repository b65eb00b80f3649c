"""An index follows its files, harms no other file, and ranks what a user looks for."""

import csv
import gzip
import subprocess

import numpy as np
import pytest

import inspan
from support.program import PROGRAM
from support.structures import CYTOCHROMES, EXAMPLES, pdb_of, positions_in, random_walks

ONE, OTHER = random_walks(2, 60)
DEHYDROGENASES = sorted(EXAMPLES.glob("ldh/*_A.pdb.gz"))


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_file_that_has_changed_replaces_its_entry(is_remote, cli_json, server, tmp_path):
    def index(*files):
        found = cli_json("index", *files, "--out", "i", *["--server", server.url] * is_remote)
        return found["entries"], found["added"], found["removed"]

    (tmp_path / "a.pdb").write_text(pdb_of(ONE))
    (tmp_path / "b.pdb").write_text(pdb_of(ONE[:30]))
    assert index("a.pdb", "b.pdb") == (2, 2, 0)
    (tmp_path / "a.pdb").write_text(pdb_of(OTHER))
    assert index("a.pdb") == (2, 1, 1)
    assert index("a.pdb", "b.pdb") == (2, 0, 0)
    assert max(hit.tm_query for hit in inspan.search(ONE, tmp_path / "i").hits) < 0.6
    assert inspan.search(OTHER, tmp_path / "i").hits[0].tm_query == pytest.approx(1)


def test_an_entry_follows_a_file_that_has_moved(tmp_path):
    (tmp_path / "a.pdb").write_text(pdb_of(ONE))
    inspan.index(tmp_path / "a.pdb", out=tmp_path / "i")
    (tmp_path / "later").mkdir()
    file = (tmp_path / "a.pdb").rename(tmp_path / "later/a.pdb")
    for chain in ONE, OTHER:
        file.write_text(pdb_of(chain))
        inspan.index(file, out=tmp_path / "i")
        (hit,) = inspan.search(chain, tmp_path / "i").hits
        assert (hit.file, hit.tm_query) == (str(file), pytest.approx(1))


def test_files_of_one_name_in_two_folders_both_stay(tmp_path, monkeypatch):
    for name, chain in ("one", ONE), ("other", OTHER):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        (tmp_path / name / "model.pdb").write_text(pdb_of(chain))
        found = inspan.index("model.pdb", out="../i")
    assert (found.entries, found.removed) == (2, 0)


@pytest.mark.parametrize("flags", [[], ["--replace"]])
@pytest.mark.parametrize("is_remote", [False, True])
def test_what_is_no_index_is_never_overwritten(flags, is_remote, cli, server, tmp_path):
    contents = gzip.compress(pdb_of(ONE).encode())
    for name in "a.gz", "b.gz":
        (tmp_path / name).write_bytes(contents)
    done = cli(
        "index", *flags, "--out", "a.gz", "b.gz", *["--server", server.url] * is_remote, status=2
    )
    assert "not an index" in done.stderr
    assert (tmp_path / "a.gz").read_bytes() == contents


def test_two_runs_that_make_one_index_at_once(tmp_path):
    command = [PROGRAM, "index", *DEHYDROGENASES, "--out", tmp_path / "i"]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [run.wait() for run in runs] == [0] * 3
    assert inspan.search(ONE, tmp_path / "i", top=1).entries == inspan.index(DEHYDROGENASES).entries


def test_no_damage_changes_the_hits_unnoticed():
    def hits(index):
        found = inspan.search(ONE, index, shortlist=1, top=1).hits
        return [(hit.name, hit.tm_query, hit.index_score) for hit in found]

    good = inspan.index([ONE, OTHER, ONE[:40]]).index
    expected, refusals = hits(good), 0
    for at in range(24, len(good), 37):
        try:
            assert hits(good[:at] + bytes([good[at] ^ 4]) + good[at + 1 :]) == expected
        except inspan.Error:
            refusals += 1
    assert refusals > len(good) // 37 * 3 // 4


def test_a_large_index_is_checked_where_it_is_read():
    chain = positions_in(DEHYDROGENASES[0], "CA")[0]
    shaken = chain + np.random.default_rng(1).normal(0, 0.3, (3000, *chain.shape))
    index = bytearray(inspan.index(list(shaken)).index)
    assert len(index) > 32 << 20
    assert inspan.search(chain, index, top=1, shortlist=1).hits[0].tm_query > 0.9
    index[8 << 20 : 9 << 20] = bytes(1 << 20)
    with pytest.raises(inspan.Error, match="lists of terms"):
        inspan.search(chain, index, top=1, shortlist=1)


def test_a_table_has_alignments_that_need_no_apostrophe(cli, tmp_path):
    cli("index", CYTOCHROMES, *DEHYDROGENASES[:5], "--out", "i")
    query = CYTOCHROMES / "d1cih__.pdb.gz"
    cli("search", query, "i", "--out", "hits.tsv")
    with (tmp_path / "hits.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    sequence = rows[0]["query_row"]
    assert (len(rows), len(sequence)) == (15, len(positions_in(query, "CA")[0]))
    for row in rows:
        own, other = row["query_row"], row["target_row"]
        assert len(own) == len(other)
        assert (own[0] + own[-1] + other[0] + other[-1]).isalpha()
        assert sequence[int(row["query_start"]) - 1 :].startswith(own.replace("-", ""))


def test_a_domain_of_the_query_ranks_above_unrelated_long_chains():
    domain = positions_in(CYTOCHROMES / "d1cih__.pdb.gz", "CA")[0]
    rest = positions_in(EXAMPLES / "trypsins/1A0J_A.pdb.gz", "CA")[0]
    query = np.r_[rest, domain - domain[0] + rest[-1] + 2.2]
    index = inspan.index([*DEHYDROGENASES[:30], domain]).index
    best = inspan.search(query, index, top=3).hits[0]
    assert (best.name, best.tm_target) == ("30", pytest.approx(1, abs=1e-3))
