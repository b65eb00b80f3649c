"""Real and made-up structures, and the plain ways of reading and comparing them."""

import gzip
import re
import subprocess
from pathlib import Path

import gemmi
import mdtraj
import numpy as np
import pytest

from support.program import ROOT

EXAMPLES = ROOT / "build/structures"
CYTOCHROMES = EXAMPLES / "cytochromes"
ENSEMBLE = EXAMPLES / "2sdf.pdb.gz"  # 30 NMR models of 67 residues.
REFERENCE = ROOT.parent / "shared/data/structures"
needs_reference = pytest.mark.skipif(
    not REFERENCE.exists(), reason="the reference structures are absent"
)


def text_of(file):
    contents = file.read_bytes()
    return (gzip.decompress(contents) if file.suffix == ".gz" else contents).decode()


def positions_in(file, name=None):
    """Models x atoms x 3, as gemmi's own package reads them."""
    file = Path(file)
    if file.suffix == ".cif":
        structure = gemmi.read_structure(str(file), merge_chain_parts=False)
    else:
        structure = gemmi.read_pdb_string(text_of(file), max_line_length=72)  # Old files' labels.
    structure.remove_alternative_conformations()
    return np.array(
        [
            [site.atom.pos.tolist() for site in model.all() if name in (None, site.atom.name)]
            for model in structure
        ]
    )


def atom_line(
    position, number, name=" CA ", residue="ALA", chain="A", record="ATOM", alternate=" "
):
    x, y, z = position
    start = f"{record:6}{1:5} {name:4}{alternate}{residue:>3} {chain}{number:>4}".ljust(30)
    return f"{start}{x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00\n"


def pdb_of(points, chain="A"):
    return "".join(atom_line(point, at, chain=chain) for at, point in enumerate(points, 1))


def xtc_of(frames, path, box=None):
    boxes = None if box is None else np.tile(np.eye(3) * box / 10, (len(frames), 1, 1))
    with mdtraj.formats.XTCTrajectoryFile(str(path), "w") as file:
        file.write(np.float32(frames / 10), box=boxes)
    return path.read_bytes()


def random_walks(frames, atoms, seed=0):
    steps = np.random.default_rng(seed).normal(size=(frames, atoms, 3))
    return np.cumsum(3.8 * steps / np.linalg.norm(steps, axis=-1, keepdims=True), axis=1)


def moved(points, seed=0):
    random = np.random.default_rng(seed)
    turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
    return points @ (turn * np.linalg.det(turn)) + random.normal(size=3) * 30


def fitted(fixed, moving, carried=None):
    """Kabsch's superposition in float64; leading axes broadcast."""
    fixed, moving = np.asarray(fixed, float), np.asarray(moving, float)
    to, start = fixed.mean(-2, keepdims=True), moving.mean(-2, keepdims=True)
    u, _, vt = np.linalg.svd(np.swapaxes(moving - start, -1, -2) @ (fixed - to))
    u[..., 2] *= np.linalg.det(u @ vt)[..., None]
    return ((moving if carried is None else carried) - start) @ u @ vt + to


def rms(offsets):
    return np.sqrt((offsets**2).sum(-1).mean(-1))


def kabsch(fixed, moving):
    return rms(fitted(fixed, moving) - fixed)


def tm_align(query, target, folder):
    (folder / "query.pdb").write_text(pdb_of(query))
    (folder / "target.pdb").write_text(pdb_of(target))
    printed = subprocess.check_output(["TMalign", "query.pdb", "target.pdb"], cwd=folder, text=True)
    return [float(score) for score in re.findall(r"TM-score= ([\d.]+)", printed)]


def tm_score(distances, length):
    scale = 1.24 * (length - 15) ** (1 / 3) - 1.8 if length > 21 else 0.5
    return (1 / (1 + (distances / scale) ** 2)).sum() / length


def pairs_in(query_row, target_row):
    present = np.array([list(query_row), list(target_row)]) != "-"
    return (present.cumsum(1) - 1).T[present.all(0)]
