"""What is beyond a limit, or only claims to be huge, is refused before its memory is asked for."""

import io
import os
import resource
import struct

import numpy as np
import pytest

import inspan
from support.images import as_npy, as_tiff, noise, png_claiming, saved
from support.program import SANITIZED
from support.structures import pdb_of, random_walks
from support.terrain import hills

pytestmark = pytest.mark.skipif(SANITIZED, reason="the sanitizers reserve terabytes of addresses")
MEMORY_CAP = 300 << 20


def npy_claiming(*shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f4", "fortran_order": False, "shape": shape}
    )
    return file.getvalue() + bytes(64)


def jpeg_claiming(side):
    file = saved(noise(8, 8), "JPEG")
    at = file.index(b"\xff\xc0") + 5
    return file[:at] + struct.pack(">HH", side, side) + file[at + 4 :]


def bmp_claiming(side):
    file = saved(noise(8, 8), "BMP")
    return file[:18] + struct.pack("<ii", side, side) + file[26:]


def tiff_claiming(side):
    file = as_tiff(noise(77, 77), byteorder="<")
    return file.replace(struct.pack("<HII", 4, 1, 77), struct.pack("<HII", 4, 1, side))


def xtc_claiming(atoms):
    header = struct.pack(">iiif9fif", 1995, atoms, 0, 0, *[0] * 9, atoms, 1000)
    return header + struct.pack(">8i", 0, 0, 0, 9, 9, 9, 9, 4) + bytes(4)


def grid_claiming(side):
    return f"ncols {side}\nnrows {side}\nxllcenter 0\nyllcenter 0\ncellsize 1\n1 2 3\n".encode()


PIXELS = "pixels, and the limits are 65535 a side and 268435456 in all"
# A command, its file and the cause. A number stands for a file of so many zeros.
CASES = {
    "png": ("hough in", png_claiming(30_000, 30_000), PIXELS),
    "jpeg": ("card in", jpeg_claiming(60_000), PIXELS),
    "bmp": ("blur in", bmp_claiming(30_000), PIXELS),
    "tiff": ("edges in", tiff_claiming(30_000), PIXELS),
    "pnm": ("plates in", b"P6 30000 30000 255\n" + bytes(99), PIXELS),
    "an image's file": ("grey in", 5 << 30, "the limit is 4096 MiB"),
    "a frame": (
        "detect in",
        b"YUV4MPEG2 W30000 H30000 F25:1 C420\nFRAME\n" + bytes(99),
        "the video is damaged",
    ),
    "a cascade": ("detect small.npy --cascade in", 1 << 30, "the limit is 64 MiB"),
    "votes": ("hough small.npy --rho 0.01 --angles 36000", b"", "the limit of 268435456 cells"),
    "a warp": ("warp small.npy --matrix 1,0,0,0,1,0,0,0,1 --size 60000x60000", b"", PIXELS),
    "an array": (
        "eval sum(a) a=in",
        npy_claiming(1 << 20, 1 << 19),
        "needs 2199023255552 bytes, and it has 64",
    ),
    "an expression's result": ("eval zeros(2**41)", b"", "the limit is 2^40"),
    "an expression": ("eval 1" + "+1" * 50_001, b"", "has 100003 bytes; the limit is 100000"),
    "a degree": ("trend small.npy --degree 41", b"", "degree must be whole numbers from 0 to 40"),
    "a grid": ("trend in --degree 2", grid_claiming(2_000_000), "is damaged or cut short"),
    "a model": ("surface in", 5 << 30, "the limit is 64 MiB"),
    "a surface": ("surface model.json --cell 1e-6", b"", "along a side; the limit is 1048576"),
    "a trajectory": ("rmsd in", xtc_claiming(2**31 - 1), "it claims 2147483647 atoms"),
    "frames": (
        "rmsd in",
        npy_claiming(1 << 20, 1 << 17, 3),
        "needs 1649267441664 bytes, and it has 64",
    ),
    "pairs": ("rmsd chain.pdb --pairs in", 3 << 30, "the limit is 2048 MiB"),
    "a chain": (
        "align in chain.pdb",
        as_npy(random_walks(1, 10_001)[0]),
        "has 10001 residues; the limit is 10000",
    ),
    "an index": ("search chain.pdb in", 5 << 30, "'in' is not an index"),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_refused_under_a_memory_cap(case, cli, tmp_path):
    command, contents, cause = CASES[case]
    with (tmp_path / "in").open("wb") as file:
        file.truncate(contents) if isinstance(contents, int) else file.write(contents)
    np.save(tmp_path / "small.npy", noise(300, 300))
    (tmp_path / "chain.pdb").write_text(pdb_of(random_walks(1, 20)[0]))
    (tmp_path / "model.json").write_text(inspan.trend(hills(), degree=1, model=True).model)
    done = cli(
        *command.split(),
        status=2,
        env=os.environ | {"INSPAN_THREADS": "2", "OCL_ICD_VENDORS": "none"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
    )
    assert cause in done.stderr
