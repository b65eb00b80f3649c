"""Small valid inputs for each parser of parsers.cpp, mostly written by other programs."""

import gzip
import io
import json
import re
import tempfile
import zlib
from pathlib import Path

import gemmi
import mdtraj
import numpy as np
import tifffile
from PIL import Image

import inspan
from support.gis import las_bytes
from support.images import as_npy, column_40
from support.kernels import SCALE, SIGNATURE
from support.networks import colour_finder
from support.program import FORM_TYPE, ROOT, Server, form
from support.simulations import gro_of, prmtop_of, psf_of, solvated
from support.structures import atom_line, pdb_of, random_walks

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 7, 3), dtype=np.uint8)
POINTS = np.random.default_rng(1).normal(size=(9, 3)).round(2)


def turned():
    exif = Image.Exif()
    exif[0x112] = 6
    return exif


def pictures(format, modes, **options):
    files = [io.BytesIO() for _ in modes]
    for file, mode in zip(files, modes, strict=True):
        Image.fromarray(PIXELS).convert(mode).save(file, format, **options)
    return [file.getvalue() for file in files]


def tiff(array, **options):
    tifffile.imwrite(file := io.BytesIO(), array, **options)
    return file.getvalue()


def trajectories(suffix):
    with tempfile.TemporaryDirectory() as folder:
        for atoms in 4, 14:
            with mdtraj.open(f"{folder}/a{suffix}", "w") as file:
                file.write(random_walks(2, atoms).astype(np.float32) / 10)
            yield Path(f"{folder}/a{suffix}").read_bytes()


def short_cascade(file):
    """Its first stage alone."""
    text = Path("/usr/share/opencv4", file).read_text()
    text = re.sub(r"\s+", " ", re.sub(r"<!--.*?-->", "", text, flags=re.S))
    text = re.sub(r"<stageNum>\d+", "<stageNum>1", text)
    text = re.sub(r"(</weakClassifiers></_>).*(</stages>)", r"\1\2", text)
    text = re.sub(r"(<internalNodes> 0 -1) \d+", r"\1 0", text)
    return re.sub(r"(</rects?></_>).*(</features>)", r"\1\2", text)


def forms():
    fields = {"image": as_npy(column_40()[:, 35:45]), "devices": "cpu", "format": "multipart"}
    with Server() as server:
        _, headers, body = server.fetch(
            "POST", "/v1/ops/hough", form(fields), {"Content-Type": FORM_TYPE}
        )
    call = form(fields | {"image": b"P1", "deadline": 5, "split": "100", "priority": 2})
    return [f"{FORM_TYPE}\n".encode() + call, f"{headers['Content-Type']}\n".encode() + body]


def tensors():
    image = {"name": "image", "shape": [2, 2], "datatype": "UINT8"}
    text = {"name": "expression", "shape": [1], "datatype": "BYTES", "data": ["a + 1"]}
    array = {"name": "a", "shape": [2], "datatype": "FP32", "data": [1, 2.5]}
    outputs = [{"name": "lines", "parameters": {"binary_data": True}}]
    binary = {"inputs": [image | {"parameters": {"binary_data_size": 4}}], "outputs": outputs}
    return [
        json.dumps({"id": "a", "inputs": [image | {"data": [[1, 2], [3, 4]]}]}),
        json.dumps({"inputs": [text, array], "parameters": {"threads": 1}}),
        json.dumps(binary) + "\0abcd",
    ]


def all_seeds():
    model = pdb_of(random_walks(1, 4)[0]) + "TER\n" + atom_line((1, 2, 3), 9, " O  ", "HOH")
    pdb = "CRYST1   50.000   50.000   50.000  90.00  90.00  90.00 P 1\n"
    pdb += "".join(f"MODEL        {at}\n{model}ENDMDL\n" for at in (1, 2))
    groups = gemmi.MmcifOutputGroups(False, atoms=True, block_name=True, group_pdb=True, cell=True)
    fit = inspan.trend(points=POINTS, degree=1, model=True)
    rows = "".join(f"{x},{y},{z}\n" for x, y, z in POINTS)
    peptide = solvated(residues=2, waters=1).topology
    return {
        "png": pictures("PNG", ["1", "L", "LA", "P", "RGB", "RGBA"], compress_level=0)
        + pictures("PNG", ["RGB"], exif=turned()),
        "bmp": pictures("BMP", ["1", "L", "P", "RGB", "RGBA"]),
        "pnm": [*pictures("PPM", ["1", "L", "RGB", "I"]), "P1 2 1 # a\n1 0", "P3 1 1 999 1 2 3"],
        "tiff": [
            *pictures("TIFF", ["1", "P", "RGB", "CMYK"], compression="packbits", exif=turned()),
            tiff(PIXELS.astype(">u2"), tile=(16, 16), compression="zlib"),
            tiff(np.moveaxis(PIXELS, 2, 0), photometric="rgb", planarconfig="separate"),
            tiff(PIXELS[..., 0].astype("f4"), bigtiff=True),
        ],
        "webp": pictures("WEBP", ["RGB", "RGBA"], exif=turned()),
        "onnx": [colour_finder(64)],
        "exif": [turned().tobytes()[6:]],
        "npy": [as_npy(np.asfortranarray(POINTS).astype(type)) for type in ("f2", ">f8", "?")],
        "gzip": [gzip.compress(pdb.encode()) * 2, zlib.compress(pdb.encode())],
        "pairs": ["first,second\n1,2\n3 4\r\n", "# a\n1\t2\n".encode("utf-16")],
        "points": [
            "x,y,z\n" + rows,
            '\ufeffsep=;\r\n"Lat";"Lon";"Elev"\r\n' + rows.replace(",", ";").replace(".", ","),
            ("# a\n" + rows.replace(",", "\t")).encode("utf-16"),
            'name,id,x,y,z\n"a, ""b""",007,1,2,3\nc,8,4,5,6\n',
        ],
        "las": [las_bytes(POINTS, 3, crs=32632), las_bytes(POINTS, 7, crs=32632)],
        "geojson": ['{"type":"Point","crs":{"type":"name","properties":{"name":"EPSG:4326"}}}'],
        "pdb": [pdb],
        "mmcif": [gemmi.read_pdb_string(pdb).make_mmcif_document(groups).as_string()],
        "xtc": list(trajectories(".xtc")),
        "dcd": list(trajectories(".dcd")),
        "trr": list(trajectories(".trr")),
        "netcdf": list(trajectories(".nc")),
        "gro": [gro_of(peptide, random_walks(2, peptide.n_atoms))],
        "psf": [psf_of(peptide)],
        "prmtop": [prmtop_of(peptide)],
        "index": [inspan.index([random_walks(1, 20, seed)[0] for seed in (1, 2)]).index],
        "selection": ["(backbone or name C* N) and chain A and not resid 1 to 5", "index 0-1"],
        "expression": [
            "g = where(m, sin(f), i ** 2)\nmean(g[::-1, None] @ f.T, axis=(0, 1))",
            "sort(concatenate([i, cumsum(i, 0)]))[1:, ...] // 2 if True else -1e3",
        ],
        "cascade": [
            short_cascade("haarcascades/haarcascade_frontalface_default.xml"),
            short_cascade("lbpcascades/lbpcascade_frontalface.xml"),
        ],
        "trend": [fit.model, inspan.trend(points=POINTS, degree=1, sums=True).sums],
        "form": forms(),
        "tensors": tensors(),
        "kernel": [
            json.dumps({"signature": SIGNATURE, "source": "/* a */\n#define A\n" + SCALE}),
            json.dumps({"signature": SIGNATURE, "source": "a * x", "name": "b", "version": 2}),
        ],
        "config": re.findall(r"```toml\n(.*?)```", (ROOT / "docs/sharing.md").read_text(), re.S),
        "parameters": ["true", "(30x40)", "1,2,3,4", "[[1.5,2e3]]", "tokens:2", "@@#[A-F]?", "%2F"],
    }
