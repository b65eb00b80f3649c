"""Made-up simulations of a real protein, and the topologies that MDTraj does not write."""

import mdtraj
import numpy as np

from support.structures import ENSEMBLE

BOX = 12.0  # Nanometres.


def solvated(residues=67, waters=40):
    """The models of an NMR ensemble, 2.5 ps apart from 10, with two ions and waters after them."""
    models = mdtraj.load(ENSEMBLE, no_boxchk=True)
    models = models.atom_slice(models.topology.select(f"resid < {residues}"))
    topology = models.topology.copy()
    chain = topology.add_chain()
    for at in range(2 + waters):
        name, atoms = ("NA", ["NA"]) if at < 2 else ("HOH", ["O", "H1", "H2"])
        residue = topology.add_residue(name, chain, 100 + at)
        for atom in atoms:
            topology.add_atom(atom, mdtraj.element.get_by_symbol(atom.rstrip("12")), residue)
    random = np.random.default_rng(0)
    centres = random.uniform(5, 7, (len(models), 2 + waters, 3))
    solvent = centres[:, [0, 1, *np.repeat(np.arange(2, 2 + waters), 3)]]
    solvent += random.normal(0, 0.04, solvent.shape)
    xyz = np.concatenate([models.xyz - models.xyz.mean((0, 1)) + BOX / 2, solvent], 1)
    box = np.full((len(models), 3), BOX)
    return mdtraj.Trajectory(xyz, topology, 10 + 2.5 * np.arange(len(models)), box, box * 0 + 90)


def gro_of(topology, frames, decimals=3):
    """`frames` are in angstroms."""
    text = ""
    for number, points in enumerate(frames):
        text += f"A run t= {number * 0.1:.5f} step= {number}\n{topology.n_atoms:5}\n"
        for atom, point in zip(topology.atoms, points / 10, strict=True):
            text += f"{atom.residue.resSeq:5}{atom.residue.name:5}{atom.name:>5}{atom.index + 1:5}"
            text += "".join(f"{value:{decimals + 5}.{decimals}f}" for value in point) + "\n"
        text += f"{BOX:10.5f}" * 3 + "\n"
    return text


def psf_of(topology, segment_of=lambda atom: "PROA" if atom.residue.is_protein else "SOLV"):
    lines = [
        f"{atom.index + 1:8} {segment_of(atom):4} {atom.residue.resSeq:<4} {atom.residue.name:4} "
        f"{atom.name:4} CT1  {0:10.6f} {atom.element.mass:13.4f} {0:11}\n"
        for atom in topology.atoms
    ]
    heading = f"PSF\n\n{1:8} !NTITLE\n REMARKS made up\n\n{len(lines):8} !NATOM\n"
    return f"{heading}{''.join(lines)}\n{0:8} !NBOND: bonds\n\n"


def prmtop_of(topology):
    def section(name, layout, count, spelling, values):
        words = [format(value, spelling) for value in values]
        lines = ["".join(words[at : at + count]) for at in range(0, len(words), count)]
        return "\n".join([f"%FLAG {name}", f"%FORMAT({layout})", *lines, ""])

    atoms, residues = list(topology.atoms), list(topology.residues)
    return (
        "%VERSION  VERSION_STAMP = V0001.000\n"
        + section("POINTERS", "10I8", 10, "8", [len(atoms), *[0] * 10, len(residues), *[0] * 19])
        + section("ATOM_NAME", "20a4", 20, "4", [atom.name for atom in atoms])
        + section("MASS", "5E16.8", 5, "16.8E", [atom.element.mass for atom in atoms])
        + section("RESIDUE_LABEL", "20a4", 20, "4", [residue.name for residue in residues])
        + section("RESIDUE_POINTER", "10I8", 10, "8", [one.atom(0).index + 1 for one in residues])
    )
