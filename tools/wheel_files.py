"""Gathers the cascades and the licences that a wheel carries: wheel_files.py CONDA_FOLDER OUT"""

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
            shutil.copytree(texts, out / package["name"])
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


def main(conda: Path, out: Path) -> None:
    licences = out / "licences"
    lines = [
        line
        for name in ("libraries", "headers", "cascades")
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


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
