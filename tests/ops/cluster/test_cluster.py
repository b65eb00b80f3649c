import csv

import mdtraj
import numpy as np
import pytest
from numpy.testing import assert_allclose

import inspan
from support.simulations import gro_of, solvated
from support.structures import CYTOCHROMES, EXAMPLES, fitted, kabsch, random_walks


def gromos(close):
    representatives, left = np.zeros(len(close), int), np.ones(len(close), bool)
    counts = close.sum(1)
    while left.any():
        centre = np.argmax(counts * left)
        members = close[centre] & left
        representatives[members], left = centre, left & ~members
        counts -= close[:, members].sum(1)
    return representatives.tolist()


def states(sizes, noise=0.5):
    random = np.random.default_rng(1)
    frames = np.repeat(random_walks(len(sizes), 8), sizes, 0)
    return random.permutation(frames + random.normal(0, noise, frames.shape)).astype(np.float32)


# From few close pairs, which are kept, to so many that clusters are taken out of the counts first.
@pytest.mark.parametrize("cutoff", [0, 0.7, 1.1, 1.6, 3.5, 100])
def test_frames_are_grouped_as_gromos_does(cutoff):
    frames = states([520, 480, 450, 420, 60, 1, 1])
    close = np.eye(len(frames), dtype=bool)
    first, second = inspan.rmsd(frames, cutoff=cutoff).indices.T
    close[first, second] = close[second, first] = True
    found = inspan.cluster(frames, cutoff=cutoff)
    centres = [member.representative for member in found.members]
    assert centres == gromos(close)
    assert_allclose([one.rmsd for one in found.members], kabsch(frames[centres], frames), atol=1e-4)
    sizes = [one.size for one in found.clusters]
    assert sizes == sorted(sizes, reverse=True)
    assert np.bincount([member.cluster for member in found.members]).tolist() == sizes
    assert all(
        found.clusters[one.cluster].representative == one.representative for one in found.members
    )


@pytest.mark.filterwarnings("ignore:.*netCDF4")
def test_a_run_gives_a_table_representatives_and_a_picture(cli, tmp_path):
    run = solvated()
    run[:16].save(tmp_path / "a.trr")
    run[15:].save(tmp_path / "b.trr")
    (tmp_path / "system.gro").write_text(gro_of(run.topology, 10 * run.xyz[:1]))
    words = "a.trr b.trr --join --topology system.gro --start 3 --stride 2 --cutoff 3 --out all.csv"
    pictures = "--representatives centres.xtc --picture when.png --picture-size 640x400"
    cli("cluster", *words.split(), *pictures.split())
    with (tmp_path / "all.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert list(rows[0]) == ["frame", "time_ps", "cluster", "representative", "rmsd"]
    assert [float(row["time_ps"]) for row in rows] == run.time[3::2].tolist()
    xyz, alphas = 10 * run.xyz, run.topology.select("name CA")
    kept = xyz[3::2, alphas]
    expected = gromos(kabsch(kept[:, None], kept) <= 3)
    assert [int(row["representative"]) for row in rows] == [3 + 2 * at for at in expected]
    centres = dict(sorted((int(row["cluster"]), int(row["representative"])) for row in rows))
    chosen = xyz[list(centres.values())]
    written = mdtraj.load(tmp_path / "centres.xtc", top=run.topology)
    assert 1 < len(written) < len(rows)
    assert_allclose(
        10 * written.xyz, fitted(chosen[0, alphas], chosen[:, alphas], chosen), atol=0.01
    )
    assert inspan.read_image(tmp_path / "when.png").shape == (400, 640, 3)


def test_an_index_falls_into_its_families():
    files = [
        *sorted(CYTOCHROMES.glob("*.pdb.gz")),
        *sorted(EXAMPLES.glob("ldh/*_A.pdb.gz"))[:9],
        *sorted(EXAMPLES.glob("trypsins/*_A.pdb.gz"))[:5],
    ]
    index = inspan.index(files).index
    found = inspan.cluster(index, picture=True)
    assert [one.cluster for one in found.members] == [0] * 10 + [1] * 9 + [2] * 5
    for threads in 1, 3:
        strict = inspan.cluster(index, min_tm=0.95, threads=threads).members
        assert [one.representative for one in strict] == [
            one.representative for one in inspan.cluster(index, min_tm=0.95).members
        ]
    assert len({one.cluster for one in strict}) > 3
    for file, member in zip(files, strict, strict=True):
        assert strict[member.representative].name == member.representative_name
        pair = inspan.align(file, files[member.representative])
        assert min(pair.tm_query, pair.tm_target) > 0.945
        assert member.tm_member == pytest.approx(pair.tm_query, abs=0.005)


def test_a_family_larger_than_a_shortlist_is_one_cluster():
    random = np.random.default_rng(0)
    chains = [
        one + random.normal(0, 0.2, one.shape)
        for one in np.repeat(random_walks(2, 60), [300, 5], 0)
    ]
    assert [one.size for one in inspan.cluster(inspan.index(chains).index).clusters] == [300, 5]


def test_parameters_of_the_other_kind_are_refused():
    frames = random_walks(3, 20)
    for inputs, parameters, cause in [
        ([frames], {"min_tm": 0.5}, "min_tm is for an index"),
        ([inspan.index(frames[0]).index], {"cutoff": 2}, "grouped by min_tm"),
        ([frames, frames], {}, "set join"),
        ([CYTOCHROMES], {}, "make an index of it"),
    ]:
        with pytest.raises(inspan.Error, match=cause):
            inspan.cluster(*inputs, **parameters)
