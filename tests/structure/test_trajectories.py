"""The files of GROMACS, AMBER and CHARMM, against MDTraj."""

import csv
import gzip
import struct

import mdtraj
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import netcdf_file

import inspan
from support.simulations import gro_of, prmtop_of, psf_of, solvated
from support.structures import atom_line, fitted, kabsch, random_walks, xtc_of

RUN = solvated()
PROTEIN = RUN.topology.select("protein")
ALPHAS = RUN.topology.select("name CA")
pytestmark = pytest.mark.filterwarnings("ignore:.*netCDF4")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    for extension in "xtc", "trr", "dcd", "nc":
        RUN.save(folder / f"run.{extension}")
    (folder / "system.gro").write_text(gro_of(RUN.topology, 10 * RUN.xyz[:1]))
    (folder / "system.psf").write_text(psf_of(RUN.topology))
    (folder / "system.prmtop").write_text(prmtop_of(RUN.topology))
    return folder


def series(run, atoms=ALPHAS, reference=0):
    return kabsch(10 * run.xyz[reference, atoms], 10 * run.xyz[:, atoms])


def rows_in(file):
    with file.open(newline="") as table:
        return list(csv.DictReader(table))


@pytest.mark.parametrize("trajectory", ["xtc", "trr", "dcd", "nc"])
@pytest.mark.parametrize("topology", ["gro", "psf", "prmtop"])
def test_each_trajectory_goes_with_each_topology(files, trajectory, topology):
    run, names = files / f"run.{trajectory}", files / f"system.{topology}"
    read = mdtraj.load(run, top=RUN.topology)
    for words, theirs in {
        "ca": "name CA",
        "protein and heavy": "protein and not element H",
        "backbone and not name O": "name N CA C",
    }.items():
        found = inspan.rmsd(run, topology=names, select=words)
        assert_allclose(found.rmsd, series(read, RUN.topology.select(theirs)), atol=1e-3)
    for words, count in {"water": 120, "element NA": 2, "hetero and not water": 2}.items():
        assert inspan.rmsd(run, topology=names, measure=words).measured_atoms == count
    assert found.times is None if trajectory == "dcd" else found.times.tolist() == RUN.time.tolist()


@pytest.mark.parametrize("decimals", [3, 6])
def test_gro_has_frames_times_and_any_precision(decimals):
    text = gro_of(RUN.topology, 10 * RUN.xyz[:4], decimals)
    saved = text.replace("\n", "\r\n")
    for contents in text.encode(), gzip.compress(saved.encode("utf-8-sig")), saved.encode("utf-16"):
        found = inspan.rmsd(contents)
        assert_allclose(found.rmsd, series(RUN[:4]), atol=max(1e-3, 10.0 ** (1 - decimals)))
        assert found.times.tolist() == [0, 0.1, 0.2, 0.3]
    cut = inspan.rmsd(text[:-500].encode())
    assert (cut.frames, cut.complete) == (3, False)
    lines = text.splitlines(keepends=True)
    lines[5] = lines[5][:22] + "nan" + lines[5][25:]
    with pytest.raises(inspan.Error, match="line 6 of the GRO file should be an atom"):
        inspan.rmsd("".join(lines).encode())


def trr_frame(time, positions=None, velocities=None):
    """In double precision."""
    blocks = [np.eye(3) * 50, positions, velocities]
    box, x, v = (b"" if one is None else np.asarray(one, ">f8").tobytes() for one in blocks)
    atoms = max(len(x), len(v)) // 24
    counts = struct.pack(">13i", 0, 0, len(box), 0, 0, 0, 0, len(x), len(v), 0, atoms, 0, 0)
    opening = struct.pack(">3i", 1993, 13, 12) + b"GMX_trn_file"
    return opening + counts + struct.pack(">2d", time, 0) + box + x + v


def test_trr_in_double_precision_with_frames_of_velocities_alone():
    frames = random_walks(3, 20)
    contents = b"".join(
        trr_frame(2 * at, points / 10, points) + trr_frame(2 * at + 1, None, points)
        for at, points in enumerate(frames)
    )
    found = inspan.rmsd(contents, select="all")
    assert_allclose(found.rmsd, kabsch(frames[0], frames), atol=1e-3)
    assert (found.times.tolist(), found.complete) == ([0, 2, 4], True)
    assert not inspan.rmsd(contents[:-7], select="all").complete
    with pytest.raises(inspan.Error, match="no coordinates"):
        inspan.rmsd(trr_frame(0, None, frames[0]), select="all")


@pytest.mark.parametrize("version", [1, 2])
def test_netcdf_with_a_scale_and_other_variables(tmp_path, version):
    frames = random_walks(5, 7)
    with netcdf_file(tmp_path / "a.nc", "w", version=version) as file:
        for name, size in {"frame": None, "atom": 7, "spatial": 3}.items():
            file.createDimension(name, size)
        file.createVariable("flags", "b", ("frame", "atom"))[:5] = np.ones((5, 7))  # It is padded.
        coordinates = file.createVariable("coordinates", "d", ("frame", "atom", "spatial"))
        coordinates[:5], coordinates.scale_factor = frames / 4, 4.0
    contents = (tmp_path / "a.nc").read_bytes()
    found = inspan.rmsd(contents, select="all")
    assert_allclose(found.rmsd, kabsch(frames[0], frames), atol=1e-3)
    cut = inspan.rmsd(contents[:-20], select="all")
    assert (cut.frames, cut.complete, found.complete, found.times) == (4, False, True, None)


def test_an_amber_restart_file_is_a_reference(files, tmp_path):
    RUN[3].save(tmp_path / "a.ncrst")
    found = inspan.rmsd(tmp_path / "a.ncrst", files / "run.nc", topology=files / "system.prmtop")
    assert_allclose(found.rmsd, series(RUN, reference=3), atol=1e-3)


@pytest.mark.parametrize(
    ("contents", "advice"),
    [
        (struct.pack(">2i", 15, 14) + b"VERSION 2024.4" + bytes(90), "gmx editconf -f topol.tpr"),
        (b"\x89HDF\r\n\x1a\n" + bytes(90), "nccopy -k 64-bit-offset"),
        (b'#include "a.itp"\n[ molecules ]\nProtein 1\n', r"give the system's \.gro"),
        (psf_of(RUN.topology).encode()[:3000], "line 4. of the PSF file|cut short"),
        (prmtop_of(RUN.topology).encode()[:3000], "section ATOM_NAME is cut short"),
    ],
    ids=["tpr", "hdf5", "top", "psf", "prmtop"],
)
def test_what_is_not_read_says_what_to_do(files, contents, advice):
    with pytest.raises(inspan.Error, match=advice):
        inspan.rmsd(files / "run.xtc", topology=contents)


def test_a_topology_alone_is_no_structure(files):
    with pytest.raises(inspan.Error, match="give it as the topology"):
        inspan.rmsd(files / "system.psf", files / "run.dcd")


@pytest.mark.parametrize(
    "kept", ["protein", "not water", "protein and not element H", "name CA", "name N CA C"]
)
def test_a_part_of_the_system_goes_with_its_topology(files, tmp_path, kept):
    RUN.atom_slice(RUN.topology.select(kept)).save(tmp_path / "part.trr")
    for names in "gro", "psf", "prmtop":
        found = inspan.rmsd(tmp_path / "part.trr", topology=files / f"system.{names}")
        assert_allclose(found.rmsd, series(RUN), atol=1e-3)
    found = inspan.rmsd(files / "system.gro", tmp_path / "part.trr")
    assert_allclose(found.rmsd, series(RUN), atol=0.01)


def test_the_right_count_of_the_wrong_atoms_is_refused(files, tmp_path):
    RUN.atom_slice(PROTEIN + 5).save(tmp_path / "shifted.trr")
    with pytest.raises(inspan.Error, match="subset selects them"):
        inspan.rmsd(tmp_path / "shifted.trr", topology=files / "system.gro")
    subset = f"index 5-{PROTEIN[-1] + 5}"
    found = inspan.rmsd(tmp_path / "shifted.trr", topology=files / "system.gro", subset=subset)
    assert_allclose(found.rmsd, series(RUN, ALPHAS[ALPHAS >= 5]), atol=1e-3)


def test_another_order_of_the_same_atoms_is_refused(files):
    names = files / "system.psf"
    swapped = 10 * RUN.xyz
    swapped[:, ALPHAS[[3, 20, 40]]] = swapped[:, ALPHAS[[3, 20, 40]] + 5]
    with pytest.raises(inspan.Error, match="3 of the 67 residues"):
        inspan.rmsd(swapped, topology=names)
    assert inspan.rmsd(swapped, topology=names, subset="all").frames == 30
    assert "another order" in inspan.rmsd(10 * RUN.xyz[:, ::-1], topology=names).warnings[0]
    noise = np.random.default_rng(0).normal(0, 1, RUN.xyz.shape)
    for fair in 10 * RUN.xyz + 0.1 * noise, 10 * RUN.xyz + 0.3 * noise, 10 * RUN.xyz.mean(0):
        assert inspan.rmsd(fair, topology=names).warnings == []


@pytest.mark.parametrize("extension", ["xtc", "trr", "dcd", "nc"])
def test_blocks_that_never_reached_the_disk_are_no_frames(files, extension):
    whole, names = (files / f"run.{extension}").read_bytes(), files / "system.psf"
    written = len(whole) * 35 // 60 // 512 * 512
    found = inspan.rmsd(whole[:written].ljust(len(whole), b"\0"), topology=names)
    assert (found.frames, found.complete) == (17, False)
    assert_allclose(found.rmsd, series(RUN)[:17], atol=0.01)


def test_a_last_frame_at_rest_is_whole():
    frames = random_walks(2, 20)
    contents = b"".join(trr_frame(at, one / 10, 0 * one) for at, one in enumerate(frames))
    found = inspan.rmsd(contents, select="all")
    assert (found.frames, found.complete) == (2, True)


def test_other_programs_objects_and_files_get_advice(tmp_path):
    with pytest.raises(inspan.Error, match="xyz with a topology"):
        inspan.rmsd(RUN)
    RUN[0].save(tmp_path / "a.rst7")
    with pytest.raises(inspan.Error, match="cpptraj"):
        inspan.rmsd(tmp_path / "a.rst7")


def test_parts_are_joined_as_a_run_is_continued(files, tmp_path):
    def joined(*ranges, first=(), **parameters):
        parts = [tmp_path / f"{at}.trr" for at in range(len(ranges))]
        for part, (start, stop) in zip(parts, ranges, strict=True):
            RUN[start:stop].save(part)
        return inspan.rmsd(*first, *parts, topology=files / "system.gro", join=True, **parameters)

    for ranges, warnings in {
        ((0, 10), (10, 20), (20, 30)): 0,
        ((0, 11), (10, 30)): 0,  # A frame is written again.
        ((0, 14), (10, 21), (20, 30)): 1,  # It had run past its checkpoint.
    }.items():
        found = joined(*ranges)
        assert_allclose(found.rmsd, series(RUN), atol=1e-3)
        assert (found.times.tolist(), len(found.warnings)) == (RUN.time.tolist(), warnings)
    replicas = joined((0, 30), (0, 30))
    assert (replicas.frames, "all frames are kept" in replicas.warnings[0]) == (60, True)
    assert joined((0, 30), (1, 30)).frames == 59  # No checkpoint lies so far back.
    assert "a part may be missing" in joined((0, 10), (20, 30)).warnings[0]
    RUN[:20].save(tmp_path / "fine.trr")
    RUN[15::5].save(tmp_path / "coarse.trr")
    paces = inspan.rmsd(tmp_path / "fine.trr", tmp_path / "coarse.trr", join=True, select="all")
    assert paces.frames == 23
    found = joined((5, 11), (10, 30), first=[files / "system.gro"], stride=4)
    assert_allclose(found.rmsd, series(RUN)[5::4], atol=0.01)
    with pytest.raises(inspan.Error, match="set join"):
        inspan.rmsd(*[files / "run.xtc"] * 3)


def test_a_range_and_a_stride_keep_the_files_numbers(files):
    def sliced(**parameters):
        chosen = {"topology": files / "system.psf", "start": 4, "stop": 25, "stride": 5}
        return inspan.rmsd(files / "run.trr", **chosen | parameters)

    assert sliced().frame_numbers.tolist() == [4, 9, 14, 19, 24]
    assert_allclose(sliced().rmsd, series(RUN, reference=4)[4:25:5], atol=1e-3)
    assert_allclose(sliced(reference=1).rmsd, series(RUN, reference=1)[4:25:5], atol=1e-3)
    assert sliced(start=-10, stop=-1).frame_numbers.tolist() == list(range(30))[-10:-1:5]
    close = sliced(cutoff=100)
    assert close.indices[:2].tolist() == [[4, 9], [4, 14]]
    assert_array_equal(close.pair_times, RUN.time[close.indices])
    with pytest.raises(inspan.Error, match="none of the frames 0 to 29"):
        sliced(start=30, stop=None)


def test_tables_have_headers_times_and_residues(files, cli, server, tmp_path):
    for there in [], ["--server", server.url]:
        outputs = ["--out", "rmsd.csv", "--rmsf", "rmsf.csv", "--rotations", "r.csv", *there]
        cli("rmsd", files / "run.trr", "--topology", files / "system.psf", "--stride", 2, *outputs)
        rows = rows_in(tmp_path / "rmsd.csv")
        assert [*rows[1].items()][:2] == [("frame", "2"), ("time_ps", "15")]
        assert_allclose([float(row["rmsd"]) for row in rows], series(RUN)[::2], atol=1e-3)
        assert list(rows_in(tmp_path / "r.csv")[0])[:3] == ["frame", "time_ps", "r11"]
        rows = rows_in(tmp_path / "rmsf.csv")
        residues = [RUN.topology.atom(at).residue for at in ALPHAS]
        assert [(row["segment"], row["residue_name"], row["residue_number"]) for row in rows] == [
            ("PROA", one.name, str(one.resSeq)) for one in residues
        ]
        laid = fitted(10 * RUN.xyz[0, ALPHAS], 10 * RUN.xyz[::2, ALPHAS])
        assert_allclose([float(row["rmsf"]) for row in rows], laid.var(0).sum(1) ** 0.5, atol=1e-3)


@pytest.mark.parametrize("extension", ["xtc", "dcd"])
def test_superposed_frames_keep_their_times(files, tmp_path, extension):
    out, names = tmp_path / f"laid.{extension}", files / "system.gro"
    first = inspan.rmsd(files / "run.trr", topology=names, measure="water", start=2, superposed=out)
    xyz = 10 * RUN.xyz[2:]
    laid = mdtraj.load(out, top=RUN.topology)
    assert_allclose(10 * laid.xyz, fitted(xyz[0, ALPHAS], xyz[:, ALPHAS], xyz), atol=0.0051)
    assert_allclose(laid.unitcell_lengths, RUN.unitcell_lengths[2:])
    again = inspan.rmsd(out, topology=names, measure="water")
    assert_allclose(again.rmsd, first.rmsd, atol=0.01)
    assert_array_equal(again.times, RUN.time[2:])


@pytest.mark.parametrize("spread", [0.3, 4, 300, 200_000])
@pytest.mark.parametrize("atoms", [3, 10, 500])
def test_xtc_of_any_density_is_written_and_read_in_part(tmp_path, atoms, spread):
    random = np.random.default_rng(atoms)
    frames = random_walks(3, atoms) / 3 + (random.random((3, atoms, 1)) < 0.2) * random.uniform(
        -spread, spread, (3, atoms, 3)
    )
    laid = inspan.rmsd(frames, superposed=True).superposed
    inspan.rmsd(frames, superposed=tmp_path / "own.xtc")
    with mdtraj.formats.XTCTrajectoryFile(str(tmp_path / "own.xtc")) as file:
        assert_allclose(10 * file.read()[0], laid, atol=0.0051, rtol=3e-7)
    for contents in (tmp_path / "own.xtc").read_bytes(), xtc_of(laid, tmp_path / "theirs.xtc"):
        whole = inspan.rmsd(contents, select="all", superposed=True).superposed
        some = np.sort(random.choice(atoms, max(3, atoms // 7), replace=False))
        found = inspan.rmsd(contents, select="index " + " ".join(map(str, some)))
        assert_allclose(
            found.rmsd, kabsch(whole[0, some], whole[:, some]), atol=1e-3 + spread * 1e-6
        )


def test_segments_and_chains_of_a_simulation(files):
    halves = psf_of(
        RUN.topology,
        lambda atom: ["PROA", "PROB", "SOLV"][
            min(atom.residue.index // 40, 1) if atom.residue.is_protein else 2
        ],
    )
    for words, count in {
        "segment PROA and ca": 40,
        "segid prob and ca": 27,
        "chain PROB and ca": 27,
    }.items():
        assert inspan.rmsd(files / "run.dcd", topology=halves.encode(), select=words).atoms == count
    protein = RUN.atom_slice(PROTEIN)
    dimer = protein.stack(mdtraj.Trajectory(protein.xyz + 2, protein.topology))
    for names in gro_of(dimer.topology, 10 * dimer.xyz[:1]), prmtop_of(dimer.topology):
        found = inspan.rmsd(10 * dimer.xyz, topology=names.encode(), select="chain 2", rmsf=True)
        assert found.rmsf_atoms[0].index == len(PROTEIN) == found.atoms


def test_the_backbone_of_a_nucleic_acid():
    names = ["P", "OP1", "O5'", "C5'", "C4'", "O4'", "C3'", "O3'", "C1'", "N9"]
    sites = [
        (at, name, base, "B") for at, base in enumerate(["DA5", "DG", "DC3"]) for name in names
    ]
    peptide = [(at, name, "ALA", "A") for at in range(2) for name in ("N", "CA", "C", "O", "CB")]

    def count(sites, words):
        points = random_walks(1, len(sites))[0]
        text = "".join(atom_line(point, *site) for point, site in zip(points, sites, strict=True))
        return inspan.rmsd(text.encode(), select=words).atoms

    assert count(sites, "backbone") == 18
    for words, atoms in {
        "backbone": 8,
        "nucleic and backbone": 18,
        "chain B and backbone": 18,
        "backbone or nucleic_backbone": 26,
    }.items():
        assert count(peptide + sites, words) == atoms
    with pytest.raises(inspan.Error, match="select backbone"):
        count(sites, "ca")
