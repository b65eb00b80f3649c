"""The files of MDAnalysisTests, as each program wrote them, against MDTraj."""

import bz2

import mdtraj
import numpy as np
import pytest
from numpy.testing import assert_allclose

import inspan
from support.program import ROOT
from support.structures import kabsch

FILES = ROOT / "build/simulations"
pytestmark = [
    pytest.mark.skipif(not FILES.exists(), reason="MDAnalysisTests' files are absent"),
    pytest.mark.filterwarnings("ignore:.*netCDF4"),
]


def alphas_of(run):
    """Joined across the box, one after the other."""
    xyz = 10 * run.xyz[:, run.topology.select("name CA")].astype(float)
    if run.unitcell_vectors is None:
        return xyz
    steps, vectors = np.diff(xyz, axis=1, prepend=xyz[:, :1]), 10 * run.unitcell_vectors
    return np.cumsum(steps - np.rint(steps @ np.linalg.inv(vectors)) @ vectors, 1)


@pytest.mark.parametrize(
    ("topology", "trajectory"),
    [
        ("adk_oplsaa.gro", "adk_oplsaa.xtc"),
        ("adk_oplsaa.gro", "adk_oplsaa.trr"),
        ("cobrotoxin.pdb", "cobrotoxin.trr"),
        ("adk.psf", "adk_dims.dcd"),
        ("adk_closed_NAMD.psf", "adk_gbis_tmd-fast1_NAMD.dcd"),
        ("Amber/bala.prmtop", "Amber/bala.ncdf"),
        ("Amber/cpptraj_traj.prmtop", "Amber/cpptraj_traj.nc"),
        ("Amber/tz2.truncoct.parm7.bz2", "Amber/tz2.truncoct.nc"),
    ],
)
def test_a_run_and_its_protein_alone(tmp_path, topology, trajectory):
    names = FILES / topology
    if names.suffix == ".bz2":
        with pytest.raises(inspan.Error, match="bunzip2"):
            inspan.rmsd(FILES / trajectory, topology=names)
        (names := tmp_path / names.stem).write_bytes(
            bz2.decompress((FILES / topology).read_bytes())
        )
    run = mdtraj.load(FILES / trajectory, top=names)
    expected = kabsch(alphas_of(run)[0], alphas_of(run))
    found = inspan.rmsd(FILES / trajectory, topology=names, rmsf=True)
    assert_allclose(found.rmsd, expected, atol=1e-3)
    assert found.warnings == []
    alphas = run.topology.select("name CA")
    assert [atom.index for atom in found.rmsf_atoms] == alphas.tolist()
    if trajectory.endswith((".xtc", ".trr", "truncoct.nc")):
        assert_allclose(found.times, run.time, rtol=1e-6)
    run.atom_slice(run.topology.select("protein")).save(tmp_path / "protein.trr")
    assert_allclose(inspan.rmsd(tmp_path / "protein.trr", topology=names).rmsd, expected, atol=1e-3)


def test_the_topology_of_another_force_field_is_refused():
    with pytest.raises(inspan.Error, match="10 of the 214 residues"):
        inspan.rmsd(FILES / "adk_dims.dcd", topology=FILES / "adk_oplsaa.gro")


def test_a_box_of_over_9999_waters_is_written_as_pdb(tmp_path):
    out, names = tmp_path / "laid.pdb", FILES / "adk_oplsaa.gro"
    inspan.rmsd(FILES / "adk_oplsaa.xtc", topology=names, stop=1, superposed=out)
    assert inspan.rmsd(out, select="water").atoms == inspan.rmsd(names, select="water").atoms


def test_charmm_times():
    found = inspan.rmsd(FILES / "adk_dims.dcd", topology=FILES / "adk.psf", select="segment 4AKE")
    assert found.times.tolist() == list(range(1, 99))


def test_a_tpr_gets_its_command():
    with pytest.raises(inspan.Error, match="gmx editconf"):
        inspan.rmsd(FILES / "adk_oplsaa.xtc", topology=FILES / "adk_oplsaa.tpr")
