import re

from support.program import ROOT


def test_a_failed_configuration_names_every_library_that_run_installs():
    """pip has no ./run before it, so one that is left out stops the build minutes later."""
    script = (ROOT / "tools/packages.sh").read_text()
    installed = " ".join(re.findall(r'\b(?:headers|libraries)="([^"]*)"', script)).split()
    named = re.findall(r"APT ([\w.+-]+) CONDA", (ROOT / "cmake/Dependencies.cmake").read_text())
    assert set(installed) - {"$headers"} == set(named) - {"python3-dev"}
