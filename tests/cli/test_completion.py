"""Each shell runs the script that the program prints."""

import os
import shlex
import subprocess

import pytest

from support.program import PROGRAM

# zsh's completion needs a terminal, so its two functions are replaced by ones that print.
DRIVERS = {
    "bash": """source <(inspan completion bash); COMP_WORDS=(inspan {words})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _inspan; printf '%s\\n' "${{COMPREPLY[@]}}" """,
    "zsh": """compdef() {{ }}; _files() {{ }}; compadd() {{ print -l -- ${{(P)2}} }}
        source <(inspan completion zsh); words=(inspan {words}); CURRENT=$#words; _inspan""",
    "fish": "inspan completion fish | source; complete --do-complete 'inspan {line}'",
}


def offered(shell, line, folder):
    script = DRIVERS[shell].format(line=line, words=shlex.join(line.split(" ")))
    variables = {"PATH": f"{PROGRAM.parent}:{os.defpath}", "HOME": str(folder)}
    (folder / "empty").mkdir()
    printed = subprocess.check_output([shell, "-c", script], env=variables, cwd=folder / "empty")
    return set(printed.decode().split())


@pytest.mark.parametrize("shell", DRIVERS)
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("se", "search selftest serve"),
        ("--v", "--version"),
        ("hough a.png --no-m", "--no-merge"),
        ("hough a.png --edges ", "auto canny none"),
        ("hough --json --ang", "--angles"),
        ("detect --cascade face_a", "face_alt face_alt2"),
        ("detect --policy g", "gpu-always"),
        ("bolt --stage ", "search find read tracks"),
        ("keys ", "add list remove replace"),
        ("keys add ", ""),
        ("hough ", ""),
        ("hough --out ", ""),
        ("nothing --", ""),
    ],
)
def test_what_is_offered(shell, line, expected, tmp_path):
    assert offered(shell, line, tmp_path) == set(expected.split())


@pytest.mark.parametrize(("line", "expected"), [("=", "auto canny none"), ("= c", "canny")])
def test_bash_splits_a_flag_at_its_equals_sign(line, expected, tmp_path):
    assert offered("bash", f"hough --edges {line}", tmp_path) == set(expected.split())
