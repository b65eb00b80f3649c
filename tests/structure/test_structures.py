import gzip
import os
import random
import struct

import gemmi
import mdtraj
import numpy as np
import pytest

import inspan
from support.structures import (
    ENSEMBLE,
    EXAMPLES,
    atom_line,
    kabsch,
    pdb_of,
    positions_in,
    random_walks,
    text_of,
    xtc_of,
)

WALK = random_walks(1, 12)[0].round(3)


def assert_reads_as(source, expected, tolerance=1e-3, **parameters):
    """The first frame stays where it is, and the others must have the same shapes."""
    found = inspan.rmsd(source, select="all", superposed=True, **parameters)
    assert found.superposed.shape == np.shape(expected)
    assert np.abs(found.superposed[0] - expected[0]).max() < tolerance
    assert kabsch(expected, found.superposed).max() < tolerance
    assert found.complete


def mmcif_of(file):
    return gemmi.read_structure(str(file)).make_mmcif_document().as_string()


def dcd_of(frames, order="<", marker="i", free=None, has_cell=False):
    def record(body):
        return struct.pack(order + marker, len(body)).join([b"", body, b""])

    def numbers(kind, values):
        return record(np.asarray(values, order + kind).tobytes())

    atoms = frames.shape[1]
    controls = np.zeros(20, order + "i4")
    controls[[0, 8, 10, 19]] = 999, 0 if free is None else atoms - len(free), has_cell, 24
    parts = [record(b"CORD" + controls.tobytes()), record(bytes(84)), numbers("i4", [atoms])]
    parts += [] if free is None else [numbers("i4", np.add(free, 1))]
    for at, frame in enumerate(frames):
        parts += [numbers("f8", [500, 90, 500, 90, 90, 500])] * has_cell
        parts += [numbers("f4", axis) for axis in (frame[free] if at and free else frame).T]
    return b"".join(parts)


SAVED_AS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "trimmed": lambda text: "\n".join(map(str.rstrip, text.splitlines())).encode(),
    "gzip in parts": lambda text: (
        gzip.compress(text[:999].encode()) + gzip.compress(text[999:].encode(), 1)
    ),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("text", [text_of, mmcif_of])
def test_a_file_is_known_by_its_contents(tmp_path, text, save):
    source = EXAMPLES / "1s40.pdb.gz"  # A protein with DNA.
    (tmp_path / "no_extension").write_bytes(save(text(source)))
    assert_reads_as(tmp_path / "no_extension", positions_in(source))
    assert inspan.rmsd(tmp_path / "no_extension").atoms == 187


def test_what_counts_as_a_c_alpha():
    lines = [
        atom_line(WALK[0], 1, residue="MSE", record="HETATM"),
        atom_line(WALK[1], 2, alternate="B"),
        atom_line(WALK[1] + 1, 2, alternate="C"),
        atom_line(WALK[2], 3, residue="PRO", alternate="A"),
        atom_line(WALK[2] + 1, 3, residue="SER", alternate="B"),
        atom_line(WALK[3], "   3A"),
        atom_line(WALK[4], 4, residue="ZZZ", record="HETATM"),
        atom_line(WALK[5], 5, name=" N  "),
        atom_line(WALK[6], 6, name="CA  ", residue="HIE"),
        atom_line(WALK[7], 1),  # The numbers have wrapped.
        atom_line(WALK[7] + 2, 90, name="CA  ", residue="CA", record="HETATM"),
        atom_line(WALK[7] + 20, 91, name="CA  ", residue="CAL"),
        atom_line(WALK[7] + 40, 92, residue="GLU", record="HETATM"),
        atom_line(WALK[7] + 60, 93, residue="SAH", record="HETATM"),
    ]
    found = inspan.rmsd("".join(lines).encode(), WALK[[0, 1, 2, 3, 4, 6, 7]])
    assert found.atoms == 7
    assert found.rmsd < 1e-5
    assert inspan.align("".join(lines).encode(), "".join(lines).encode()).query_row == "MAPAXHA"


def test_frames_may_end_with_end_and_chains_with_ter():
    frames = random_walks(3, 5).round(3)
    assert_reads_as("END\n".join(map(pdb_of, frames)).encode(), frames)
    dimer = (pdb_of(WALK, " ") + "TER\n" + pdb_of(WALK[:5], " ")).encode()
    found = inspan.align(dimer, dimer, target_chain="_2")
    assert (found.query_length, found.target_length) == (12, 5)


def test_mmcif_needs_few_columns():
    columns = ["label_atom_id", "label_comp_id", "label_seq_id", "Cartn_z", "Cartn_x", "Cartn_y"]
    text = "# made by hand\ndata_empty\ndata_x\nloop_\n" + "".join(
        f"_atom_site.{name}\n" for name in columns
    )
    text += "".join(f'"CA" GLY {at} {z} {x} {y}(2)\n' for at, (x, y, z) in enumerate(WALK))
    assert inspan.rmsd(text.encode(), WALK).rmsd < 1e-5


GOOD = pdb_of(WALK)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "no ATOM records"),
        (b"\x89PNG\0\0", "none of PDB, mmCIF"),
        (GOOD[:-25].encode(), "line 12 is cut short"),
        ((GOOD[:30] + "********" + GOOD[38:]).encode(), "line 1: columns 31 to 38"),
        ((GOOD[:38] + "     nan" + GOOD[46:]).encode(), "line 1: columns 39 to 46"),
        (GOOD.replace("\n", "\n ", 1).encode(), "line 2: .* fixed columns"),
        (GOOD.replace("\nATOM ", "\nATOM\xa0", 1).encode(), "line 2: .* fixed columns"),
        (gzip.compress(GOOD.encode())[:-20], "gzip file is truncated"),
        (b"data_x\n_cell.length_a 3\n", "no _atom_site"),
        (b"data_x\nloop_\n_atom_site.Cartn_x\n_atom_site.Cartn_y\n1 2 3\n", "cut short"),
        (
            b"data_x\n_atom_site.Cartn_x 1 _atom_site.Cartn_y ? _atom_site.Cartn_z 1",
            "coordinate '.'",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, contents, message):
    (tmp_path / "bad.pdb").write_bytes(contents)
    with pytest.raises(inspan.Error, match=f"bad.pdb.*{message}"):
        inspan.rmsd(tmp_path / "bad.pdb")


def waters():
    centres = np.random.default_rng(0).uniform(0, 60, (3, 400, 1, 3))
    return (centres + np.array([[0, 0, 0], [0.9, 0, 0], [-0.3, 0.9, 0]])).reshape(3, -1, 3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: positions_in(ENSEMBLE),
        waters,
        lambda: random_walks(4, 9),
        lambda: random_walks(4, 10),
        lambda: random_walks(3, 40) * 1500,  # More than 64 bits a point.
        lambda: random_walks(3, 40) * [10000, 1, 1],  # Each axis is stored alone.
    ],
)
def test_xtc_reads_as_mdtraj_reads_it(tmp_path, make):
    xtc_of(make(), tmp_path / "a.xtc")
    with mdtraj.formats.XTCTrajectoryFile(str(tmp_path / "a.xtc")) as file:
        expected = file.read()[0].astype(float) * 10
    assert_reads_as(tmp_path / "a.xtc", expected, 1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("marker", "iq")
@pytest.mark.parametrize(("free", "has_cell"), [(None, False), ([1, 4, 5], True)])
def test_the_kinds_of_dcd(order, marker, free, has_cell):
    frames = random_walks(4, 7)
    if free:
        frames[:, [0, 2, 3, 6]] = frames[0, [0, 2, 3, 6]]
    assert_reads_as(dcd_of(frames, order, marker, free, has_cell), frames)


@pytest.mark.parametrize("kind", ["xtc", "dcd"])
def test_a_trajectory_takes_its_names_from_a_topology(cli, cli_json, tmp_path, kind):
    name = f"run.{kind}"
    with mdtraj.open(str(tmp_path / name), "w") as file:
        file.write(np.float32(positions_in(ENSEMBLE) / (10 if kind == "xtc" else 1)))
    expected = inspan.rmsd(ENSEMBLE).rmsd
    assert np.allclose(cli_json("rmsd", name, "--topology", ENSEMBLE)["rmsd"], expected, atol=0.01)
    assert np.allclose(
        cli_json("rmsd", ENSEMBLE, name, "--reference", 0)["rmsd"], expected, atol=0.01
    )
    assert "topology" in cli("rmsd", name, status=2).stderr
    assert (
        "atoms, and" in cli("rmsd", name, "--topology", EXAMPLES / "1adz.pdb.gz", status=2).stderr
    )

    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-100])
    found = cli_json("rmsd", name, "--topology", ENSEMBLE, status=3)
    assert not found["complete"]
    assert np.allclose(found["rmsd"], expected[:-1], atol=0.01)


@pytest.mark.parametrize("kind", ["pdb", "cif", "dcd", "npy"])
def test_other_programs_read_what_is_written(tmp_path, kind):
    source, file = EXAMPLES / "1s40.pdb.gz", tmp_path / f"out.{kind}"
    expected = inspan.rmsd(source, superposed=True).superposed
    inspan.rmsd(source, superposed=file)
    assert_reads_as(file, expected, 2e-3)
    if kind == "dcd":
        with mdtraj.formats.DCDTrajectoryFile(str(file)) as trajectory:
            assert np.array_equal(trajectory.read()[0], expected)
    elif kind == "npy":
        assert np.array_equal(np.load(file), expected)
    else:
        assert np.allclose(positions_in(file), expected, atol=1e-3)
        labels = [
            [
                (str(site), site.atom.element.name)
                for site in gemmi.read_structure(str(one))[1].all()
            ]
            for one in (source, file)
        ]
        assert labels[0] == labels[1]


def test_what_pdb_cannot_hold_is_refused(tmp_path):
    with pytest.raises(inspan.Error, match="PDB's columns"):
        inspan.rmsd(WALK + 1e5, GOOD.encode(), superposed=tmp_path / "a.pdb")
    with pytest.raises(inspan.Error, match="no names"):
        inspan.rmsd(WALK, superposed=tmp_path / "a.cif")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["pdb", "cif", "gzip", "xtc", "dcd", "selection", "pairs"])
def test_damage_never_crashes_a_reader(tmp_path, kind):
    """INSPAN_FUZZ_ROUNDS makes it longer. It is worth most under the sanitizers."""
    lines = [line for line in text_of(ENSEMBLE).splitlines(keepends=True) if line[:4] == "ATOM"]
    pdb = "".join(["CRYST1   30.000   30.000   30.000\n", *lines[:30], "TER\nENDMDL\n"]) * 2
    (tmp_path / "a.pdb").write_text(pdb)
    good = {
        "pdb": pdb.encode(),
        "cif": mmcif_of(tmp_path / "a.pdb").encode(),
        "gzip": gzip.compress(pdb.encode()),
        "xtc": xtc_of(positions_in(ENSEMBLE)[:2, :60], tmp_path / "a.xtc", 50),
        "dcd": dcd_of(random_walks(3, 6), free=[1, 2], has_cell=True),
        "selection": b"not (name C* N or resid -1 to 1 7:9) and index 0-20 or chain A",
        "pairs": b"a,b\n0,1\n1 0 # c\n",
    }[kind]
    dice, outcomes = random.Random(1), set()
    for _ in range(int(os.environ.get("INSPAN_FUZZ_ROUNDS", 1000))):
        bad = bytearray(good)
        for _ in range(dice.randint(0, 3)):
            at = dice.randrange(min(len(bad), dice.choice([120, 10**6])) + 1)
            other = dice.choice(
                [dice.randbytes(1), b"\0", b"\xff", b" ", b"9", b"\n", good[at // 2 :][:9]]
            )
            bad[at : at + dice.choice([len(other)] * 8 + [0, 10**6])] = other
        source, parameters = {
            "selection": (pdb.encode(), {"select": bad.decode("latin-1")}),
            "pairs": (pdb.encode(), {"pairs": bytes(bad)}),
        }.get(kind, (bytes(bad), {"select": "all"}))
        try:
            assert np.isfinite(inspan.rmsd(source, devices="cpu", **parameters).rmsd).all()
            outcomes.add("read")
        except inspan.Error as error:
            outcomes.add(error.code)
    assert "read" in outcomes
    assert outcomes <= {"read", "bad_input", "unsupported_format", "invalid_argument"}
