"""Runs clang-tidy on every source file, except those that passed before with the same inputs.

Usage: tidy.py BUILD_FOLDER [FILE...]
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-22"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "inspan-tidy"


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(entry: dict[str, str]) -> str:
    """Covers the tool, its settings, the command and every file read, but not where they are."""
    words = shlex.split(entry["command"])
    output = words.index("-o")
    rule = subprocess.check_output(
        [*words[:output], *words[output + 2 :], "-M"], cwd=entry["directory"], text=True
    )
    files = [Path(entry["directory"], name) for name in shlex.split(rule.replace("\\\n", ""))[1:]]
    folders = [folder for folder in Path(entry["file"]).parents if folder.is_relative_to(ROOT)]
    files += [settings for folder in folders for settings in folder.glob(".clang-tidy")]
    files.append(Path("/usr/bin", TIDY))
    command = entry["command"].replace(str(ROOT), "").encode()
    return hashlib.sha256(b"".join([command, *map(digest, files)])).hexdigest()


def passes(build: Path, entry: dict[str, str]) -> bool:
    stamp = PASSED / fingerprint(entry)
    if stamp.exists():
        return True
    command = [TIDY, "-p", str(build), "--quiet", entry["file"]]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main(build: Path, only: list[str]) -> int:
    entries = [
        entry
        for entry in json.loads((build / "compile_commands.json").read_text())
        if not Path(entry["file"]).is_relative_to(ROOT / "build")
        and (not only or entry["file"].endswith(tuple(only)))
    ]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(functools.partial(passes, build), entries)).count(False)
    print(f"clang-tidy: {len(entries)} files, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
