"""Residues pair by who they are, chains are told apart, and a periodic box splits nothing."""

import struct

import mdtraj
import numpy as np
import pytest

import inspan
from support.structures import (
    CYTOCHROMES,
    ENSEMBLE,
    atom_line,
    kabsch,
    moved,
    positions_in,
    text_of,
    xtc_of,
)

ATOMS = [
    line + "\n"
    for line in text_of(CYTOCHROMES / "d1cih__.pdb.gz").splitlines()
    if line.startswith("ATOM") and int(line[22:26]) > 0
]
RESIDUES = len({line[22:27] for line in ATOMS})
BOXES = {"cube": (70, 70, 70, 90, 90, 90), "dodecahedron": (80, 80, 80, 60, 60, 90)}


def part(first, last, shift=0):
    return [
        f"{line[:22]}{int(line[22:26]) + shift:4}{line[26:]}"
        for line in ATOMS
        if first <= int(line[22:26]) <= last
    ]


def points_of(lines):
    return np.array([[float(line[at : at + 8]) for at in (30, 38, 46)] for line in lines])


def placed(lines, points):
    return [
        f"{line[:30]}{x:8.3f}{y:8.3f}{z:8.3f}{line[54:]}"
        for line, (x, y, z) in zip(lines, points, strict=True)
    ]


def pdb(*parts):
    return "".join(line for lines in parts for line in lines).encode()


def wrapped(points, box):
    vectors = np.array(mdtraj.utils.lengths_and_angles_to_box_vectors(*box))
    return points @ np.linalg.inv(vectors) % 1 @ vectors


def cell_of(box):
    return "CRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f} P 1           1\n".format(*box)


@pytest.mark.parametrize("shift", [0, -3, 100])
def test_two_stretches_of_a_chain_pair_on_what_they_share(shift):
    other = part(1, 73, shift)
    found = inspan.rmsd(pdb(part(4, 76)), pdb(placed(other, moved(points_of(other)))))
    assert (found.atoms, found.rmsd) == (70, pytest.approx(0, abs=1e-3))
    assert "70" in found.warnings[0]


def test_a_missing_loop_and_chains_in_another_order():
    gapped = inspan.rmsd(pdb(part(1, 30), part(41, 90)), pdb(part(1, 50), part(61, 90)))
    assert (gapped.atoms, gapped.rmsd) == (70, pytest.approx(0, abs=1e-3))
    a = [f"{line[:21]}A{line[22:]}" for line in part(1, 40)]
    b = [f"{line[:21]}B{line[22:]}" for line in part(51, 90)]
    assert inspan.rmsd(pdb(a, b), pdb(b, a)).rmsd == pytest.approx(0, abs=1e-3)


def test_chains_that_were_lettered_anew_pair_in_order():
    def lettered(letters):
        points = points_of(ATOMS)
        chains = [placed(ATOMS, moved(points, seed)) for seed in range(3)]
        return pdb(
            *(
                [f"{it[:21]}{letter}{it[22:]}" for it in chain]
                for letter, chain in zip(letters, chains, strict=True)
            )
        )

    assert inspan.rmsd(lettered("ABC"), lettered("ACE")).rmsd == pytest.approx(0, abs=1e-3)


def test_a_domain_that_one_file_numbers_apart_is_compared():
    found = inspan.rmsd(pdb(part(1, 90)), pdb(part(1, 40), part(41, 60, 1000), part(61, 90)))
    assert (found.atoms, found.warnings) == (90, [])


def test_dna_under_other_names():
    def strand(names):
        return pdb(
            [atom_line([6 * at, at**2, 0], at, " C4'", name) for at, name in enumerate(names)]
        )

    one = strand(["DA", "DC", "DG", "DT"])
    for names in ["ADE", "CYT", "GUA", "THY"], "ACGT":
        assert inspan.rmsd(one, strand(names), select="all").atoms == 4


def test_different_proteins_pair_only_on_request():
    one, other = pdb(part(1, 40)), pdb(part(51, 90, -50))
    with pytest.raises(inspan.Error, match="match to order"):
        inspan.rmsd(one, other)
    first, second = (
        [it for it in part(*ends) if it[12:16] == " CA "] for ends in ((1, 40), (51, 90))
    )
    expected = kabsch(points_of(first), points_of(second))
    assert inspan.rmsd(one, other, match="order").rmsd == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("box", BOXES.values(), ids=BOXES)
def test_a_protein_that_its_box_splits_is_made_whole(box):
    points = points_of(ATOMS)
    split = pdb(cell_of(box), placed(ATOMS, wrapped(points - points.mean(0), box)))
    assert inspan.rmsd(split, pdb(ATOMS), select="all").rmsd < 2e-3
    assert inspan.align(split, pdb(ATOMS)).tm_query == pytest.approx(1, abs=1e-4)
    hit = inspan.search(pdb(ATOMS), inspan.index([split]).index).hits[0]
    assert hit.tm_query == pytest.approx(1, abs=1e-4)


def test_a_trajectory_that_drifts_through_its_box(tmp_path):
    frames = positions_in(ENSEMBLE) + np.linspace(0, 90, 30)[:, None, None]
    xtc_of(frames % 90, tmp_path / "a.xtc", 90)
    for names in {"topology": ENSEMBLE}, {}:
        found = inspan.rmsd(tmp_path / "a.xtc", select="all", **names)
        assert found.rmsd == pytest.approx(kabsch(frames[0], frames), abs=0.01)
        assert found.warnings == []
    inspan.rmsd(tmp_path / "a.xtc", topology=ENSEMBLE, superposed=tmp_path / "b.dcd")
    with mdtraj.formats.DCDTrajectoryFile(str(tmp_path / "b.dcd")) as file:
        positions, lengths, _ = file.read()
    assert kabsch(frames, positions).max() < 0.01
    assert lengths == pytest.approx(90)


def test_a_ligand_that_has_crossed_the_box():
    def model(shift):
        start = points_of(ATOMS)[0] + [shift, 0, 0]
        ligand = [
            atom_line(start + at, 900, f" C{at} ", "LIG", record="HETATM") for at in (1, 2, 3)
        ]
        return pdb(cell_of((90, 90, 90, 90, 90, 90)), ATOMS, ligand, "ENDMDL\n")

    assert inspan.rmsd(model(0) + model(90), measure="resname LIG").rmsd == pytest.approx(
        0, abs=1e-3
    )


@pytest.mark.parametrize("chain", [" ", "A"])
def test_residue_names_of_four_letters(chain):
    names = {"LYS": "LYSH", "HIS": "HISB"}
    renamed = [f"{it[:17]}{names.get(it[17:20], it[17:20]):4}{chain}{it[22:]}" for it in ATOMS]
    found = inspan.align(pdb(renamed), pdb(ATOMS))
    assert (found.query_length, found.identity) == (RESIDUES, 1)
    assert inspan.rmsd(pdb(renamed), pdb(ATOMS)).atoms == RESIDUES


@pytest.mark.parametrize("mark", ["segments", "TER", "numbers"])
def test_two_proteins_under_one_letter_are_two_chains(mark):
    def labelled(lines, segment):
        chain, segment = (" ", segment) if mark == "segments" else ("A", "")
        return [f"{line[:21]}{chain}{line[22:66]:50}{segment:4}\n" for line in lines]

    second = placed(ATOMS, points_of(ATOMS) + 50)
    both = pdb(labelled(ATOMS, "PROA"), "TER\n" * (mark == "TER"), labelled(second, "PROB"))
    hits = inspan.search(pdb(ATOMS), inspan.index([both]).index).hits
    assert [(hit.length, hit.tm_target) for hit in hits] == [(RESIDUES, pytest.approx(1))] * 2
    assert {hit.chain for hit in hits} == ({"PROA", "PROB"} if mark == "segments" else {"A", "A_2"})


def test_a_dcd_whose_title_has_a_wrong_length(tmp_path):
    frames = positions_in(ENSEMBLE, "CA")
    inspan.rmsd(frames, superposed=tmp_path / "a.dcd")
    good = (tmp_path / "a.dcd").read_bytes()
    wrong = struct.pack("<i", 164)
    bad = good[:92] + wrong + struct.pack("<i", 3) + b" " * 240 + wrong + good[184:]
    found = inspan.rmsd(bad, select="all").rmsd
    assert found == pytest.approx(kabsch(frames[0], frames), abs=1e-3)
