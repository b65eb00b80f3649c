"""Runs clang-tidy on each compiled unit, except those that passed before with the same inputs.

Usage: tidy.py BUILD_FOLDER [PART_OF_A_NAME...]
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
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).digest()


def arguments_of(entry: dict[str, str]) -> list[str]:
    """The command without its output, and without the precompiled header, which is GCC's."""
    words = shlex.split(entry["command"])
    for flag in ("-o", "-include"):
        if flag in words:
            del words[words.index(flag) : words.index(flag) + 2]
    return words


def fingerprint(entry: dict[str, str]) -> str:
    """Covers the tool, its settings, the command and every file read, but not where they are."""
    rule = subprocess.check_output([*arguments_of(entry), "-M"], cwd=entry["directory"], text=True)
    files = [Path(entry["directory"], name) for name in shlex.split(rule.replace("\\\n", ""))[1:]]
    files += ROOT.glob(".clang-tidy")
    files += ROOT.glob("tests/.clang-tidy")
    files.append(Path("/usr/bin", TIDY))
    command = entry["command"].replace(str(ROOT), "").encode()
    return hashlib.sha256(b"".join([command, *map(digest, files)])).hexdigest()


def passes(build: Path, entry: dict[str, str]) -> bool:
    stamp = PASSED / fingerprint(entry)
    if stamp.exists():
        return True
    # A unit lies in the build folder, where the settings beside its sources would not be found.
    is_test = Path(entry["file"]).is_relative_to(build / "tests")
    settings = [f"--config-file={ROOT / 'tests/.clang-tidy'}"] if is_test else []
    arguments = [word for word in arguments_of(entry)[1:] if word not in ("-c", entry["file"])]
    command = [TIDY, "--quiet", *settings, entry["file"], "--", *arguments]
    done = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main(build: Path, only: list[str]) -> int:
    entries = [
        entry
        for entry in json.loads((build / "compile_commands.json").read_text())
        if ("/Unity/" in entry["file"] or not Path(entry["file"]).is_relative_to(build))
        and (not only or any(part in entry["file"] for part in only))
    ]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(functools.partial(passes, build), entries)).count(False)
    print(f"clang-tidy: {len(entries)} units, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
