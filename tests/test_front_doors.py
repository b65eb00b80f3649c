"""The same job gives the same result however it is called."""

import subprocess
import sys

import numpy as np
from PIL import Image

import inspan
from support.images import saved
from support.program import BUILD, PROGRAM, ROOT, SAMPLES
from support.structures import CYTOCHROMES
from support.terrain import hills


def test_a_turned_photograph_is_upright_at_every_door(cli_json, server, tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    contents = saved(np.rot90(inspan.read_image(SAMPLES / "sudoku.png")), "JPEG", exif=exif)
    photo = tmp_path / "photo.jpg"
    photo.write_bytes(contents)

    with Image.open(photo) as stored:
        lines = inspan.hough(np.rot90(np.asarray(stored), -1)).lines.tolist()
    assert len(lines) >= 20
    assert inspan.hough(photo).lines.tolist() == lines
    assert inspan.hough(contents).lines.tolist() == lines
    assert cli_json("hough", photo)["lines"] == lines
    assert server.hough({"image": contents})[1]["lines"] == lines

    printed = "".join("rho {:.1f} theta {:.4f} votes {:.0f}\n".format(*line) for line in lines)
    for example in [BUILD / "bin/find_lines"], [sys.executable, ROOT / "examples/find_lines.py"]:
        assert subprocess.check_output([*example, photo, tmp_path / "p.png"], text=True) == printed
        assert inspan.read_image(tmp_path / "p.png").shape == (563, 558, 3)


def test_the_cpp_example_fits_as_python_does(tmp_path):
    np.save(tmp_path / "hills.npy", hills())
    found = inspan.trend(hills(), degree=[2, 6, 20], residual=True)
    command = [BUILD / "bin/fit_terrain", tmp_path / "hills.npy", tmp_path / "residual.npy"]
    printed = "".join(f"degree {fit.degree_x} rms {fit.rms:.6f}\n" for fit in found.fits)
    assert subprocess.check_output(command, text=True) == printed
    assert np.array_equal(np.load(tmp_path / "residual.npy"), found.residual)


def test_the_cpp_example_searches_as_python_does(tmp_path):
    query = CYTOCHROMES / "d1cih__.pdb.gz"
    command = [BUILD / "bin/find_relatives", query, CYTOCHROMES, tmp_path / "index"]
    hits = inspan.search(query, inspan.index(CYTOCHROMES).index, top=5).hits
    printed = "".join(f"{hit.name} {hit.tm_query:.4f}\n" for hit in hits)
    assert subprocess.check_output(command, text=True) == printed


def test_the_generated_files_are_up_to_date():
    command = [sys.executable, ROOT / "tools/generate.py", PROGRAM, "--check"]
    assert subprocess.run(command).returncode == 0
