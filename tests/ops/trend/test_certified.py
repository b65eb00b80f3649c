"""Real terrain and NIST's certified polynomials, where they are at hand."""

import re

import numpy as np
import pytest

import inspan
from support.program import ROOT

FOLDER = ROOT.parent / "shared/data/terrain"
pytestmark = pytest.mark.skipif(not FOLDER.exists(), reason="the reference terrain is absent")


@pytest.mark.parametrize(
    "name",
    [
        "luxembourg_elev.tif",
        "elev_vinschgau.tif",
        "west_bijou_gully.asc",
        "pre_runout_DEM.asc",
        "baja_ship_soundings.xyz",
    ],
)
def test_real_terrain_reaches_the_listed_minimum(name):
    row = re.search(
        rf"^\| {name} \| (\d+ \|[\d. |]+)\|$", (FOLDER / "SOURCES.md").read_text(), re.M
    )
    count, *minima = map(float, row[1].split("|"))
    found = inspan.trend(FOLDER / name, degree=[1, 3, 8, 20])
    assert (found.count, found.warnings) == (count, [])
    assert [fit.rms for fit in found.fits] == pytest.approx(minima, rel=1e-9)


@pytest.mark.parametrize("name", ["Filip", "Pontius", *(f"Wampler{n}" for n in range(1, 6))])
def test_nists_certified_values(name):
    text = (FOLDER / f"nist/{name}.dat").read_text()
    certified = np.float64(re.findall(r"^ +B\d+ +(\S+)", text, re.M))
    deviation = float(re.search(r"Standard Deviation +([\d.E+-]+)", text)[1])
    z, x = np.loadtxt(text.splitlines()[60:]).T
    fit = inspan.trend(
        points=np.c_[x, 0 * x, z], degree_x=len(certified) - 1, degree_y=0, monomials="raw"
    )
    assert fit.converged
    assert fit.coefficients[:, 0] == pytest.approx(certified, rel=1e-11, abs=0)
    freedom = len(x) - len(certified)
    assert fit.rms * np.sqrt(len(x) / freedom) == pytest.approx(
        deviation, rel=1e-11, abs=1e-15 * z.max()
    )
