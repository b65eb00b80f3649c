"""Small real or made-up data, under the names that the examples use."""

import shutil
import subprocess

import gemmi
import mdtraj
import numpy as np
import tifffile

import inspan
from support.detection import MEGAMIND, ffmpeg
from support.gis import las_bytes, point_file, polygon_file, rectangle, wells
from support.kernels import SCALE
from support.networks import constant
from support.program import SAMPLES
from support.scenes import card_scene, photograph, street
from support.simulations import gro_of, psf_of, solvated
from support.structures import CYTOCHROMES, pdb_of, random_walks
from support.terrain import hills, scattered


def write_pictures(folder):
    building = photograph("building.jpg")
    scene, empty, _ = card_scene(3)
    for name, image in {
        "photo.jpg": photograph("messi5.jpg"),
        "page.jpg": photograph("pca_test1.jpg"),
        "left.jpg": building[:300, :400],
        "right.jpg": building[10:310, 250:650],
        "now.png": scene,
        "empty.png": empty,
        "car.jpg": street({"KX58 RTZ": (200, 200)}),
        **{f"tile-{at}.png": building[:300, 200 * at : 200 * at + 350] for at in range(3)},
    }.items():
        inspan.write_image(folder / name, image)
    ffmpeg("-r", 1, "-i", MEGAMIND, "-an", "-t", 95, "-s", "240x176", folder / "film.mp4")
    ffmpeg("-loop", 1, "-i", folder / "car.jpg", "-frames", 4, folder / "gate.mp4")


def write_proteins(folder):
    (folder / "pdb").mkdir()
    (folder / "models").mkdir()
    for file in sorted(CYTOCHROMES.glob("*.pdb.gz"))[:3]:
        shutil.copy(file, folder / "pdb")
    walks = random_walks(8, 40)
    one, other = (pdb_of(walks[at], "A") + pdb_of(walks[at + 1], "B") for at in (0, 2))
    models = "".join(f"MODEL     {at + 1:4}\n{pdb_of(walks[at])}ENDMDL\n" for at in range(3))
    texts = dict.fromkeys(["query.pdb", "query.cif", "1gbt.cif", "more.cif", "open.pdb"], one)
    texts |= {"closed.pdb": other, "models/a.cif": other, "ensemble.cif": models}
    texts |= {"4zhl.cif": pdb_of(walks[4], "U"), "protein.pdb": pdb_of(walks[5])}
    for name, text in texts.items():
        if name.endswith(".cif"):
            text = gemmi.read_pdb_string(text).make_mmcif_document().as_string()
        (folder / name).write_text(text)
    with mdtraj.formats.XTCTrajectoryFile(str(folder / "run.xtc"), "w") as file:
        file.write(np.float32(walks / 10))
    run = solvated(residues=4, waters=2)
    mdtraj.join([run] * 5).save(folder / "md.xtc")
    for name in "part1.dcd", "part2.dcd":
        run.save(folder / name)
    (folder / "system.gro").write_text(gro_of(run.topology, 10 * run.xyz[:1]))
    (folder / "system.psf").write_text(psf_of(run.topology))


def write_files(folder):
    write_pictures(folder)
    write_proteins(folder)
    for name in "a", "b", "x":
        np.save(folder / f"{name}.npy", np.linspace(0, 1, 20, dtype=np.float32))
    np.save(folder / "points.npy", scattered(50))
    for name in "dem.tif", "tile-1.tif":
        tifffile.imwrite(folder / name, hills().astype(np.float32))
    np.savetxt(folder / "soundings.xyz", scattered())
    (folder / "wells.csv").write_text("x,y\n10,20\n30,40\n")
    point_file(folder / "survey.gpkg", wells())
    polygon_file(folder / "field.geojson", [[rectangle(100, 100, 900, 600)]], 4326)
    (folder / "lidar.las").write_bytes(las_bytes(wells(), 6, 32632, classification=[2] * 200))
    people = np.zeros((1, 6, 20), np.float32)
    (folder / "yolo.onnx").write_bytes(constant(people, names="['person', 'car']"))
    (folder / "scale.cl").write_text(SCALE)
    openssl = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -keyout key.pem -out chain.pem"
    subprocess.run(openssl.split(), cwd=folder, check=True, capture_output=True)


def python_values(folder):
    scene, empty, _ = card_scene(3)
    building = photograph("building.jpg")
    ramp = np.linspace(0, 1, 20, dtype=np.float32)
    return {
        **dict.fromkeys(["x", "y", "values"], ramp),
        "inspan": inspan,
        "numpy": np,
        "image": inspan.read_image(SAMPLES / "messi5.jpg"),
        "pixels": np.ascontiguousarray(building[..., 0]),
        "frame": scene,
        "empty": empty,
        "left": building[:300, :400],
        "right": building[10:310, 250:650],
        "frames": random_walks(5, 10),
        "frames_from_anywhere": inspan.detect(folder / "gate.mp4").frames,
        "heights": hills(),
        "xyz": scattered(),
        "xy": scattered()[:5, :2],
    }


CPP_VALUES = """
const inspan::Array x = inspan::arange(20).eval(), y = x;
const std::size_t height = 30, width = 40;
const std::vector<std::uint8_t> pixels(height * width);
"""
JAVA_VALUES = """
Path photo = Path.of("photo.jpg"), film = Path.of("film.mp4");
float[] floats = new float[102_400 * 30], others = floats;
"""
