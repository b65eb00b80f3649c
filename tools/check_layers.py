"""Checks that each folder includes only from the folders beneath it. Usage: check_layers.py ROOT"""

import re
import sys
from pathlib import Path

# From the bottom up. "inspan" is the public headers.
LAYERS = """inspan core device schedule array io draw schema image video terrain structure neural
    ops report remote service storm cli""".split()
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def fault(path: tuple[str, ...], included: str) -> str | None:
    """`path` is the including file's, from src/ or include/."""
    layer = path[0]
    folder = included.split("/")[0]
    if layer not in LAYERS:
        return f"{layer} is not a known layer"
    if ".." in included:
        return "includes are named from src/"
    if layer == "inspan" and folder != "inspan" and "." in included:
        return "public headers include only the standard library and each other"
    if folder in LAYERS and "/" in included and LAYERS.index(folder) > LAYERS.index(layer):
        return f"{layer} lies beneath {folder}"
    if layer == folder == "ops" and included.count("/") > 1 and included.split("/")[1] != path[1]:
        return "operations share code only through the folders beneath them"
    if layer != "device" and included.startswith(("device/cuda/", "device/opencl/", "CL/")):
        return "only device knows one driver from another"
    return None


def main(root: Path) -> int:
    faults = [
        f"{path.relative_to(root)}: includes {included}, but {cause}"
        for path in sorted([*root.glob("src/*/**/*.[ch]*"), *root.glob("include/*/*.h")])
        for included in INCLUDE.findall(path.read_text())
        if (cause := fault(path.relative_to(root).parts[1:], included))
    ]
    for line in faults:
        print(line)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
