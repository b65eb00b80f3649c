import re

import numpy as np
import pytest

import inspan
from support.structures import CYTOCHROMES, EXAMPLES, atom_line, pdb_of, positions_in, random_walks

FILES = [
    *sorted(CYTOCHROMES.glob("*.pdb.gz"))[:4],
    *sorted(EXAMPLES.glob("ldh/*_A.pdb.gz"))[:3],
    *sorted(EXAMPLES.glob("trypsins/*_A.pdb.gz"))[:3],
]
CHAIN = positions_in(FILES[0], "CA")[0]


@pytest.fixture(scope="module")
def index():
    return inspan.index(FILES).index


def rows(hits):
    return [(hit.query, hit.name, hit.tm_query, hit.evalue, hit.target_end) for hit in hits]


def test_each_query_gets_the_hits_that_it_would_alone(index):
    alone = [hit for file in FILES for hit in inspan.search(file, index, top=5).hits]
    for queries, threads in (FILES, 1), (iter(FILES), 3), (FILES, 8), (index, 2):
        found = inspan.search(queries, index, top=5, threads=threads)
        assert (found.queries, rows(found.hits)) == (len(FILES), rows(alone))
    arrays = inspan.search([CHAIN, CHAIN[::-1]], index, top=1)
    assert [hit.query for hit in arrays.hits] == ["0", "1"]


def test_a_folders_other_files_are_skipped_with_a_warning(index, tmp_path):
    (tmp_path / "notes.txt").write_text("no structure")
    with pytest.raises(inspan.Error, match=r"no protein chain to search with.*notes\.txt"):
        inspan.search(tmp_path, index)
    (tmp_path / "dimer.pdb").write_text(pdb_of(CHAIN) + pdb_of(CHAIN[:60] + 50, "B"))
    found = inspan.search(tmp_path, index, top=1, chain="*", blast=True)
    assert [(hit.query, hit.query_chain) for hit in found.hits] == [("dimer", "A"), ("dimer", "B")]
    assert re.findall(r"^\S+", found.blast, re.M) == ["dimer_A", "dimer_B"]
    assert "notes.txt" in found.warnings[1]
    with pytest.raises(inspan.Error, match="a picture shows one query"):
        inspan.search(FILES, index, picture=True)


def test_evalues_tell_relatives_and_grow_with_the_index(index):
    hits = inspan.search(FILES[4], index).hits
    assert [hit.evalue for hit in hits] == sorted(hit.evalue for hit in hits)
    assert all(hit.evalue < 1e-6 if "ldh" in hit.file else 0.01 < hit.evalue <= 10 for hit in hits)
    assert rows(inspan.search(FILES[4], index, max_evalue=1e-3).hits) == rows(hits[:3])
    chains = [positions_in(file, "CA")[0] for file in FILES[:4]]
    once, thrice = (inspan.search(CHAIN, inspan.index(chains * n).index).hits[0] for n in (1, 3))
    assert thrice.evalue == pytest.approx(3 * once.evalue, rel=1e-9)


def test_the_blast_table_is_one_flag_away(index, cli, server, tmp_path):
    (tmp_path / "index").write_bytes(index)
    printed = cli("search", *FILES[3:5], "index", "--top", 6, "--blast", "-").stdout
    hits = inspan.search(FILES[3:5], index, top=6).hits
    for line, hit in zip(printed.splitlines(), hits, strict=True):
        pairs = [
            pair for pair in zip(hit.query_row, hit.target_row, strict=True) if "-" not in pair
        ]
        same = sum(one == other != "X" for one, other in pairs)
        gaps = len(re.findall("-+", f"{hit.query_row} {hit.target_row}"))
        assert hit.query_end - hit.query_start + 1 == len(hit.query_row.replace("-", ""))
        assert hit.target_end - hit.target_start + 1 == len(hit.target_row.replace("-", ""))
        query, target, *numbers = line.split("\t")
        assert (query, target) == (hit.query, hit.name)
        assert list(map(float, numbers)) == [
            pytest.approx(same / len(hit.query_row), abs=5.1e-4),
            len(hit.query_row),
            len(pairs) - same,
            gaps,
            *(hit.query_start, hit.query_end, hit.target_start, hit.target_end),
            pytest.approx(hit.evalue, rel=1e-3),
            pytest.approx(np.log2(len(FILES) / hit.evalue), abs=0.051),
        ]
    for there in [], ["--server", server.url]:
        cli("search", *FILES[3:5], "index", "--top", 6, "--out", "hits.m8", *there)
        assert (tmp_path / "hits.m8").read_text() == printed
        assert (
            cli("search", *FILES[3:5], "index", "--top", 6, "--blast", "-", *there).stdout
            == printed
        )
    assert "and then its index" in cli("search", "index", status=2).stderr


def predicted(scale=1.0, heading=""):
    """With 40 doubtful residues before the chain, and 30 within it."""
    loose = random_walks(1, 70)[0] + 60
    points = np.r_[loose[:40], CHAIN[:50], loose[40:], CHAIN[50:]]
    values = np.r_[[30] * 40, [90] * 50, [69] * 30, [70] * (len(CHAIN) - 50)] * scale
    lines = [atom_line(point, at)[:60] + f"{values[at]:6.2f}\n" for at, point in enumerate(points)]
    return (heading + "".join(lines)).encode()


@pytest.mark.parametrize("scale", [1, 0.01])
def test_doubtful_residues_are_left_out_and_keep_their_numbers(scale):
    masked = inspan.index(predicted(scale), min_plddt=70).index
    as_query = inspan.search(predicted(scale), inspan.index(CHAIN).index, min_plddt=70).hits[0]
    as_target = inspan.search(CHAIN, masked).hits[0]
    for hit in as_query, as_target, inspan.search(masked, masked).hits[0]:
        assert (hit.tm_query, hit.tm_target, hit.aligned) == pytest.approx((1, 1, len(CHAIN)))
    span, row = (41, len(CHAIN) + 70), "A" * 50 + "a" * 30 + "A" * (len(CHAIN) - 50)
    assert (as_query.query_start, as_query.query_end, as_query.query_row) == (*span, row)
    assert (as_target.target_start, as_target.target_end, as_target.target_row) == (*span, row)
    columns = inspan.search(masked, masked, blast=True).blast.split("\t")
    assert columns[2:8] == ["1.000", str(len(CHAIN)), "0", "0", *map(str, span)]


def test_b_factors_are_not_taken_for_confidence(index):
    crystal = predicted(heading="EXPDTA    X-RAY DIFFRACTION\n")
    for query in crystal, predicted(3), predicted(0):
        found = inspan.search(query, index, min_plddt=70)
        assert (found.query_length, "kept whole" in found.warnings[0]) == (len(CHAIN) + 70, True)
    with pytest.raises(inspan.Error, match="if those are B-factors"):
        inspan.search(predicted(0.3), index, min_plddt=70)


def test_a_large_index_is_screened_for_the_same_relatives():
    real = [positions_in(file, "CA")[0] for file in FILES]
    index = inspan.index([*real, *random_walks(4200, 40)]).index
    for at in 0, 7:
        found = inspan.search(real[at], index, top=3)
        exact = inspan.search(real[at], index, top=3, shortlist=300)
        assert found.shortlisted == 210
        assert [hit.name for hit in found.hits] == [hit.name for hit in exact.hits]
        assert found.hits[2].tm_query == pytest.approx(exact.hits[2].tm_query, abs=0.005)
