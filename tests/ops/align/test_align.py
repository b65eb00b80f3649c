import os

import numpy as np
import pytest

import inspan
from support.structures import (
    CYTOCHROMES,
    ENSEMBLE,
    EXAMPLES,
    kabsch,
    moved,
    pairs_in,
    pdb_of,
    positions_in,
    random_walks,
    tm_align,
    tm_score,
)

FILES = [
    *sorted(CYTOCHROMES.glob("*.pdb.gz"))[::4],
    *sorted(EXAMPLES.glob("ldh/*.pdb.gz"))[::60],
    *sorted(EXAMPLES.glob("trypsins/*.pdb.gz"))[::50],
    *sorted(EXAMPLES.glob("*.pdb.gz")),
]


@pytest.fixture(scope="module")
def chains():
    return [positions_in(file, "CA")[0] for file in FILES]


def test_it_scores_as_tm_align_does(chains, tmp_path):
    pairs = [(one, other) for at, one in enumerate(chains) for other in chains[at + 1 : at + 5]]
    expected = np.array([tm_align(*pair, tmp_path) for pair in pairs])
    found = [inspan.align(*pair) for pair in pairs]
    lead = np.array([(one.tm_query, one.tm_target) for one in found]) - expected
    related = expected.max(1) > 0.5
    assert 10 < related.sum() < len(pairs) - 10
    assert np.abs(lead[related]).max() < 0.01
    assert -0.002 < lead.mean() < 0.015


def test_the_outputs_agree_with_each_other(chains):
    for query, target in zip(chains, chains[2:], strict=False):
        found = inspan.align(query, target)
        own, other = found.alignment.T
        assert (np.diff(found.alignment, axis=0) > 0).all()
        assert np.array_equal(pairs_in(found.query_row, found.target_row), found.alignment)
        assert found.aligned == len(own)
        assert np.allclose(found.rotation @ found.rotation.T, np.eye(3), atol=1e-9)
        assert np.linalg.det(found.rotation) > 0
        distances = np.linalg.norm(
            query[own] @ found.rotation.T + found.translation - target[other], axis=1
        )
        assert np.allclose(distances, found.distances[:, 0])
        assert found.tm_query == pytest.approx(tm_score(distances, len(query)))
        assert -1e-3 < found.tm_target - tm_score(distances, len(target)) < 0.05
        assert found.rmsd == pytest.approx(kabsch(query[own], target[other]))


@pytest.mark.parametrize("length", [3, 5, 9, 10, 19, 35, 49, 50, 70, 150])
def test_a_part_is_found_in_the_whole(chains, length):
    whole = max(chains, key=len)
    for start in 0, 101, len(whole) - length:
        part = moved(whole[start : start + length])
        found, back = inspan.align(part, whole), inspan.align(whole, part)
        assert found.tm_query == pytest.approx(1) == back.tm_target
        assert found.tm_target == pytest.approx(length / len(whole)) == back.tm_query
        assert length < 5 or found.alignment[0].tolist() == [0, start]


def test_a_domain_is_found_among_others(chains):
    parts = [chain - chain.mean(0) + [60 * at, 0, 0] for at, chain in enumerate(chains[3:9])]
    assert (
        inspan.align(
            chains[0], np.concatenate([*parts[:3], moved(chains[1]) + 99, *parts[3:]])
        ).tm_query
        > 0.9
    )


def test_every_device_and_target_gives_the_same_bits(cli_json, tmp_path):
    def outputs(*options, **settings):
        found = cli_json("align", FILES[0], FILES[4], *options, env=os.environ | settings)
        return {**found, "run": None}

    expected = outputs("--threads", 1)
    assert outputs("--threads", 3) == expected
    assert outputs(INSPAN_SIMD="baseline") == expected
    assert outputs("--devices", "opencl:0") == expected
    assert outputs("--devices", "cpu,opencl:1", "--split", "40,60") == expected


@pytest.mark.parametrize(
    "points",
    [np.zeros((80, 3)), np.arange(240).reshape(80, 3) * 20.0, random_walks(1, 80)[0] * 100],
    ids=["a point", "a line", "vast"],
)
def test_what_is_no_protein_still_gets_numbers(chains, points):
    for other in points, chains[0]:
        found = inspan.align(points, other, picture=True)
        assert 0 <= found.tm_query <= 1
        assert np.isfinite([found.rmsd, *found.rotation.flat, *found.translation]).all()


def test_chains_and_models_can_be_chosen(chains):
    both = (pdb_of(chains[0]) + pdb_of(chains[5], "b")).encode()
    assert inspan.align(both, chains[0]).tm_query == pytest.approx(1)
    found = inspan.align(chains[5], both, target_chain="b")
    assert (found.target_chain, found.tm_target) == ("b", pytest.approx(1))
    found = inspan.align(ENSEMBLE, positions_in(ENSEMBLE, "CA")[6], query_model=7, superposed=True)
    assert found.rmsd < 1e-4
    assert np.allclose(found.superposed[0], positions_in(ENSEMBLE)[6], atol=1e-3)
    assert inspan.align(ENSEMBLE, ENSEMBLE).identity == 1
    for query, parameters, message in [
        (both, {"query_chain": "B"}, "no protein chain 'B'; it has 'A', 'b'"),
        (ENSEMBLE, {"query_model": 31}, "no model 31; it has 30"),
        (chains[0][:2], {}, "3 or more"),
        (random_walks(1, 10001), {}, "10001 residues; the limit is 10000"),
    ]:
        with pytest.raises(inspan.Error, match=message):
            inspan.align(query, both, **parameters)


def test_the_command_and_the_route(cli, cli_json, server, tmp_path):
    query, target = FILES[:2]
    found = inspan.align(query, target)
    printed = cli("align", query, target, "--out", "laid.pdb", "--picture", "p.png").stdout
    assert f"query   {found.query_row[:80]}\ntarget  {found.target_row[:80]}\n" in printed
    assert np.allclose(inspan.align(tmp_path / "laid.pdb", target).rotation, np.eye(3), atol=1e-2)
    picture = inspan.read_image(tmp_path / "p.png")[100:].reshape(-1, 3)
    for colour in (230, 120, 20), (50, 105, 180):
        assert (picture == colour).all(1).sum() > 3000
    answer = server.call("align", {"query": query.read_bytes(), "target": target.read_bytes()})[1]
    assert answer["tm_query"] == cli_json("align", query, target)["tm_query"] == found.tm_query
