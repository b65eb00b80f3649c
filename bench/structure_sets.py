"""The real chains that the protein benchmarks use, and TM-align."""

import gzip
import os
import re
import subprocess
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.float32]

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "build/structures"
# With scop_ca/, globins/ and scop_ca_labels.tsv; docs/speed.md says what they are.
LABELLED = Path(os.environ.get("INSPAN_STRUCTURES") or ROOT.parent / "shared/data/structures")


def unpack_chains(folder: Path) -> list[Path]:
    """Plain PDB files, as TM-align needs them: the labelled set if it is at hand."""
    sources = [*LABELLED.glob("scop_ca/*"), *LABELLED.glob("globins/*")]
    for source in sources or EXAMPLES.glob("*/*.pdb.gz"):
        contents = source.read_bytes()
        plain = gzip.decompress(contents) if source.suffix == ".gz" else contents
        (folder / f"{source.name.split('.')[0]}.pdb").write_bytes(plain)
    return sorted(folder.glob("*.pdb"))


def alpha_carbons(file: Path) -> Points:
    lines = re.findall(r"^ATOM.{8} CA [ A].{13}(.{8})(.{8})(.{8})", file.read_text(), re.MULTILINE)
    return np.array(lines).astype(np.float32)


def fragments_of(chain: Points, atoms: int) -> Points:
    starts = np.arange(max(len(chain) - atoms + 1, 0))
    return np.take(chain, starts[:, None] + np.arange(atoms), axis=0)


def tm_align(query: Path, target: Path) -> tuple[float, float]:
    printed = subprocess.check_output(["TMalign", query, target], text=True)
    by_query, by_target = re.findall(r"TM-score= ([\d.]+)", printed)
    return float(by_query), float(by_target)
