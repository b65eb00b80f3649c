"""Entries of the PDB, trajectories and TM-align's scores, where they are at hand."""

import csv

import gemmi
import numpy as np
import pytest

import inspan
from support.structures import REFERENCE, kabsch, needs_reference, positions_in

ENTRIES = REFERENCE / "entries"
pytestmark = needs_reference


@pytest.mark.parametrize(
    ("name", "chains"),
    {
        "1A8O.pdb": [70],
        "1A8O.cif": [70],
        "1GBT.cif": [223],
        "4ZHL.cif": [247, 10],
        "4CUP.cif": [115],
        "3JQH.cif": [23],
        "1LCD.pdb": [51],
        "1LCD.cif": [51],
        "1AS5.cif.gz": [24],
        "2n0n_M1.pdb": [11],
        "7CFN.cif.gz": [232, 339, 58, 128, 274],
        "1tim.pdb.gz": [247, 247],
        "8tim.pdb.gz": [247, 247],
        "AFDB_P39821.pdb.gz": [415],
    }.items(),
)
def test_each_entry_has_its_c_alphas(name, chains):
    found = inspan.rmsd(ENTRIES / name)
    assert (found.atoms, found.rmsd[0], found.warnings) == (sum(chains), 0, [])
    hits = inspan.search(ENTRIES / name, inspan.index(ENTRIES / name).index).hits
    assert sorted(hit.length for hit in hits) == sorted(chains)
    assert hits[0].tm_query == pytest.approx(1)


def test_the_ensembles():
    for name in "1LCD.pdb", "1LCD.cif":
        assert inspan.rmsd(ENTRIES / name).rmsd == pytest.approx([0, 0.787781, 1.130032], abs=1e-3)
    matrix = inspan.rmsd(ENTRIES / "1AS5.cif.gz", all_pairs=True).rmsd
    found = [matrix[0, 1], matrix[0, 13], matrix.sum() / (14 * 13)]
    assert found == pytest.approx([1.320377, 1.609702, 1.386368], abs=1e-3)
    for selection in "ca", "protein", "all":
        found = inspan.rmsd(ENTRIES / "1A8O.pdb", ENTRIES / "1A8O.cif", select=selection)
        assert (found.rmsd, found.warnings) == (0, [])
    uneven = ENTRIES / "2OFG.cif.gz"
    shared = [
        {it.residue.seqid.num: it.atom.pos.tolist() for it in model.all() if it.atom.name == "CA"}
        for model in gemmi.read_structure(str(uneven))
    ]
    common = sorted(set.intersection(*map(set, shared)))
    frames = np.array([[model[number] for number in common] for model in shared])
    found = inspan.rmsd(uneven)
    assert (found.atoms, len(found.warnings)) == (len(common), 1)
    assert found.rmsd == pytest.approx(kabsch(frames[0], frames), abs=1e-3)
    with pytest.raises(inspan.Error, match=r"106 .* 76 .* align"):
        inspan.rmsd(uneven, match="order")
    assert inspan.align(uneven, uneven, target_model=3).target_length == 71


@pytest.mark.parametrize(
    ("name", "topology", "selection", "expected"),
    [
        ("1am7_corrected.xtc", "1am7_protein.pdb", "ca", [0.77515, 1.37179, 1.26687, 1.69440]),
        ("1am7_uncorrected.xtc", "1am7_protein.pdb", "ca", [0.77515, 1.37179, 1.26687, 1.69440]),
        ("frame0.dcd", "native.pdb", "all", [0.59405, 1.48214, 1.19012, 1.89756]),
        ("frame0.xtc", "native.pdb", "all", [0.59405, 1.48214, 1.19012, 1.89756]),
    ],
)
def test_the_trajectories(name, topology, selection, expected):
    found = inspan.rmsd(
        REFERENCE / "md" / name, topology=REFERENCE / "md" / topology, select=selection
    )
    series = found.rmsd
    assert [series[1], series[-1], series.mean(), series.max()] == pytest.approx(expected, abs=1e-3)
    assert found.warnings == []


@pytest.mark.parametrize(
    ("query", "target", "expected"),
    [
        ("1A8O.pdb", "1A8O.cif", (1, 1, 0)),
        ("1GBT.cif", "4ZHL.cif", (0.94963, 0.86057, 1.32)),
        ("1tim.pdb.gz", "8tim.pdb.gz", (0.97989, 0.97989, 0.87)),
    ],
)
def test_known_alignments(query, target, expected):
    found = inspan.align(ENTRIES / query, ENTRIES / target)
    assert (found.tm_query, found.tm_target, found.rmsd) == pytest.approx(expected, abs=0.005)


def test_half_of_a_chain_scores_one_and_a_half():
    found = inspan.align(positions_in(ENTRIES / "1A8O.pdb", "CA")[0, :35], ENTRIES / "1A8O.pdb")
    assert (found.tm_query, found.tm_target) == pytest.approx((1, 0.5))


def rows_of(name):
    with (REFERENCE / name).open() as table:
        return list(csv.DictReader(table, delimiter="\t"))


def test_the_scores_of_tm_align():
    found, expected = [], []
    for row in rows_of("tmalign_reference.tsv"):
        files = [
            next((REFERENCE / row["set"]).glob(row[side] + "*")) for side in ("query", "target")
        ]
        one = inspan.align(*files)
        found.append((one.tm_query, one.tm_target))
        expected.append((float(row["tm_by_query"]), float(row["tm_by_target"])))
    lead = np.subtract(found, expected)
    assert np.abs(lead.mean(0)).max() < 0.01
    assert np.abs(lead[np.greater(expected, 0.5)]).max() < 0.05


def test_search_puts_the_superfamily_first():
    index = inspan.index([REFERENCE / "scop_ca", REFERENCE / "globins"]).index
    labels = {row["domain"]: row["sccs"] for row in rows_of("scop_ca_labels.tsv")}
    hits = inspan.search(REFERENCE / "scop_ca/d1d7oa_.pdb.gz", index).hits
    assert all(labels[hit.name].startswith("c.2.1.") for hit in hits[:7])
    assert hits[1].tm_query == pytest.approx(0.75239, abs=0.002)
    hits = inspan.search(REFERENCE / "globins/d1asha_", index, top=40).hits
    assert sum("globins" in hit.file for hit in hits if hit.tm_query > 0.63) == 26


def test_sensitivity_and_evalues_on_labelled_domains():
    index = inspan.index([REFERENCE / "scop_ca", REFERENCE / "globins"]).index
    labels = {row["domain"]: row["sccs"].split(".") for row in rows_of("scop_ca_labels.tsv")}
    hits = inspan.search(index, index, top=60).hits
    names = list(dict.fromkeys(hit.query for hit in hits))
    levels = {name: labels.get(name, ["a", "1", "1", "2"]) for name in names}  # Or a globin.
    found, ended, false = set(), set(), []
    for hit in hits:
        if levels[hit.query][:2] != levels[hit.name][:2]:
            ended.add(hit.query)
            false.append(hit.evalue)
        elif hit.query not in ended:
            found.add((hit.query, hit.name))

    def sensitivity(is_wanted):
        rows = [
            [
                (one, other) in found
                for other in names
                if other != one and is_wanted(levels[one], levels[other])
            ]
            for one in names
        ]
        return np.mean([np.mean(row) for row in rows if row])

    assert sensitivity(lambda one, other: one == other) >= 0.95
    assert sensitivity(lambda one, other: one[:3] == other[:3] and one != other) >= 0.70
    for most in 0.1, 1, 10:
        assert 1 / 3 < np.less(false, most).sum() / len(names) / most < 3
