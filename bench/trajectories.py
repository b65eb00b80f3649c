"""From a simulation's files to RMSDs and clusters, beside MDTraj."""

import tempfile
from functools import partial
from pathlib import Path

import mdtraj
import numpy as np
from numpy.typing import NDArray

import inspan
from structure_sets import EXAMPLES
from timing import median_ms

WATERS = 10_000


def made_up_run(frames: int, waters: int) -> mdtraj.Trajectory:
    """Three copies of a real protein with its hydrogens, and waters on a grid, all shaken."""
    random = np.random.default_rng(1)
    protein = one = mdtraj.load(EXAMPLES / "1adz.pdb.gz")[0]
    for shift in 1.5, 3:
        protein = protein.stack(
            mdtraj.Trajectory(one.xyz + np.array([shift, 0, 0], np.float32), one.topology)
        )
    topology = protein.topology.copy()
    chain = topology.add_chain()
    for _ in range(waters):
        water = topology.add_residue("HOH", chain)
        for name in "O", "H1", "H2":
            topology.add_atom(name, mdtraj.element.get_by_symbol(name[0]), water)
    places = 0.4 * np.indices((22, 22, 22)).reshape(3, -1).T[:waters, None]
    shape = np.array([[0, 0, 0], [0.096, 0, 0], [-0.024, 0.093, 0]])
    xyz = np.r_[protein.xyz[0] - protein.xyz[0].mean(0) + 4.5, (places + shape).reshape(-1, 3)]
    noise = random.standard_normal((frames, *xyz.shape), np.float32) * np.float32(0.02)
    box = np.full((frames, 3), 9.0)
    return mdtraj.Trajectory(xyz.astype(np.float32) + noise, topology, None, box, 10 * box)


def with_mdtraj(run: Path, topology: Path) -> NDArray[np.float32]:
    """Its quickest way: only the C-alphas are kept as the file is read."""
    atoms = mdtraj.load_topology(topology)
    frames = mdtraj.load(run, top=atoms, atom_indices=atoms.select("protein and name CA"))
    return np.asarray(10 * mdtraj.rmsd(frames, frames, parallel=False))


def compare(title: str, run: Path, topology: Path) -> None:
    own = partial(inspan.rmsd, run, topology=topology, threads=1, devices="cpu")
    if np.abs(own().rmsd - with_mdtraj(run, topology))[1:].max() > 0.01:
        raise SystemExit(f"inspan and MDTraj differ on {run.name}")
    ours, theirs = median_ms([own, partial(with_mdtraj, run, topology)], 3, 0.2)
    print(f"{title}, {run.suffix}, ms: {ours:.0f}, MDTraj {theirs:.0f}, {theirs / ours:.1f}x")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        dry = made_up_run(10_000, 0)
        heavy = dry.atom_slice(dry.topology.select("not element H"))
        for run in made_up_run(1000, WATERS), dry, heavy:
            run[0].save(folder / "system.gro")
            for extension in ".xtc", ".trr", ".dcd", ".nc":
                file = folder / f"run{extension}"
                run.save(file)
                compare(
                    f"{len(run):,} frames of {run.n_atoms:,} atoms", file, folder / "system.gro"
                )
                file.unlink()
        chain = run.xyz[:, run.topology.select("name CA")] * 10
        cutoff = float(np.quantile(inspan.rmsd(chain).rmsd, 0.05))
        found = inspan.cluster(chain, cutoff=cutoff, threads=1, devices="cpu")
        print(
            f"cluster, {len(chain):,} frames of {found.atoms} atoms into {len(found.clusters)}: "
            f"{found.run.seconds:.1f} s"
        )
