"""Gathers the cascades, LASzip and the licences that a wheel carries.

wheel_files.py [--laszip] CONDA_FOLDER OUT, where the flag asks for that alone.
"""

import json
import re
import shutil
import sys
from pathlib import Path

# Of the environments, these are the packages of which the wheel holds nothing.
ABSENT = {"ca-certificates", "_openmp_mutex", "libgomp", "libgcc", "libstdcxx"}


def copy_licences(environment: Path, out: Path) -> list[str]:
    """Gives a line for each package."""
    lines = []
    for file in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(file.read_text())
        if package["name"] in ABSENT:
            continue
        lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
        texts = Path(package["extracted_package_dir"], "info/licenses")
        if texts.exists():
            shutil.copytree(texts, out / package["name"], dirs_exist_ok=True)
    return lines


def copy_cascades(opencv: Path, out: Path) -> None:
    """Each with a file of its terms: those at its own head, or else OpenCV's."""
    (out / "cascades").mkdir()
    for file in opencv.glob("share/opencv4/*cascades/*.xml"):
        shutil.copy(file, out / "cascades")
        head = "".join(
            re.findall(r"<!--(.*?)-->", file.read_text().split("<opencv_")[0], re.DOTALL)
        )
        if "licen" not in head.lower():
            head += "\n" + (out / "licences/libopencv/LICENSE").read_text()
        (out / "cascades" / f"{file.stem}.licence.txt").write_text(head)


def copy_laszip(conda: Path, out: Path) -> None:
    """With its licence. It is opened on first need, so a user may put another in its place."""
    for library in conda.glob("laszip/lib/liblaszip.so.8"):
        copy_licences(conda / "laszip", out / "licences")
        shutil.copy(library, out)


def main(conda: Path, out: Path) -> None:
    licences = out / "licences"
    lines = [
        line
        for name in ("libraries", "headers", "cascades", "laszip")
        for line in copy_licences(conda / name, licences)
    ]
    (licences / "README.txt").write_text("".join(lines) + "nanobind, pocketfft: BSD-3-Clause\n")
    # Its package lacks the text, which also ends its header.
    pugixml = (conda / "libraries/include/pugixml.hpp").read_text()
    (licences / "pugixml/LICENSE").write_text(pugixml[pugixml.rindex("/**\n * Copyright") :])
    pocketfft = (conda / "headers/include/gemmi/third_party/pocketfft_hdronly.h").read_text()
    (licences / "pocketfft").write_text(pocketfft[: pocketfft.index("#ifndef")])
    (nanobind,) = conda.glob("python3.11/lib/python3.11/site-packages/nanobind-*/licenses")
    shutil.copytree(nanobind, licences / "nanobind")
    copy_cascades(conda / "cascades", out)
    copy_laszip(conda, out)


if __name__ == "__main__":
    (copy_laszip if sys.argv[1] == "--laszip" else main)(Path(sys.argv[-2]), Path(sys.argv[-1]))
