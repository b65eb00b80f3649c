import os

import numpy as np
import pytest

import inspan
from support.structures import (
    ENSEMBLE,
    fitted,
    kabsch,
    moved,
    pdb_of,
    positions_in,
    random_walks,
    rms,
    text_of,
)

DEVICES = ["cpu", "opencl:0", "cpu,opencl:1"]


def hard_frames(atoms):
    """Near copies at every distance, mirror images, and flat, thin and straight shapes."""
    random = np.random.default_rng(atoms)
    walks = random_walks(4, atoms, atoms)
    shapes = [walks[0], walks[1] * [1, 1, 0], walks[2] * [1, 0.01, 0.01], walks[3] * [1, 0, 0]]
    shapes.append(np.linalg.qr(random.normal(size=(atoms + 3, 3)))[0][:atoms] * 10 * atoms**0.5)
    frames = [
        shape * [mirror, 1, 1] + noise * random.normal(size=(atoms, 3))
        for shape in shapes
        for mirror, noise in [
            (1, 0),
            (1, 0),
            (-1, 0),
            (1, 1e-3),
            (1, 0.03),
            (1, 0.3),
            (-1, 1),
            (1, 3),
        ]
    ]
    return np.array([moved(frame, seed) for seed, frame in enumerate(frames)])


@pytest.mark.parametrize("devices", DEVICES)
@pytest.mark.parametrize("atoms", [1, 2, 3, 4, 10, 15, 65, 150, 700])
def test_every_way_of_pairing_agrees_with_kabsch(atoms, devices):
    frames = hard_frames(atoms)
    expected = kabsch(frames[:, None], frames)
    pairs = np.argwhere(expected >= 0)

    def check(wanted, *structures, **parameters):
        found = inspan.rmsd(*structures, devices=devices, **parameters)
        assert len(found.warnings) == (atoms < 3)
        assert found.rmsd.shape == wanted.shape
        assert np.abs(found.rmsd - wanted).max() < 1e-3
        return found.rmsd

    matrix = check(expected, frames, all_pairs=True)
    assert np.array_equal(matrix, matrix.T)
    assert not matrix.diagonal().any()
    check(expected[:3, 5:], frames[:3], frames[5:], all_pairs=True)
    check(expected.ravel(), frames, pairs=pairs)
    check(expected[0], frames)
    check(expected[7], frames, reference=7)
    check(expected[7], frames, frames[7])
    check(expected.diagonal(1), frames[:-1], frames[1:], paired=True)


@pytest.mark.parametrize("simd", ["baseline", "sse4"])
def test_the_narrow_targets_agree_too(cli_json, tmp_path, simd):
    frames = hard_frames(21).astype(np.float32)
    np.save(tmp_path / "frames.npy", frames)
    found = cli_json("rmsd", "frames.npy", "--all-pairs", env=os.environ | {"INSPAN_SIMD": simd})
    assert np.abs(found["rmsd"] - kabsch(frames[:, None], frames)).max() < 1e-3


@pytest.mark.parametrize("devices", DEVICES)
def test_shapes_of_very_different_sizes(devices):
    random = np.random.default_rng(2)
    frames = random.normal(size=(100, 20, 3)) * np.geomspace(1e-3, 100, 100)[:, None, None]
    frames[0] = 0
    found = inspan.rmsd(frames, all_pairs=True, devices=devices).rmsd
    assert np.abs(found - kabsch(frames[:, None], frames)).max() < 1e-3


def test_a_large_system_far_from_the_origin_keeps_its_digits():
    random = np.random.default_rng(1)
    body = random.uniform(-80, 80, (100_000, 3)) + 1e7
    frames = [body + noise * random.normal(size=body.shape) for noise in (0, 0.01, 1, 10, 40)]
    assert np.abs(inspan.rmsd(frames).rmsd - kabsch(body, frames)).max() < 1e-3


@pytest.mark.parametrize("devices", DEVICES)
@pytest.mark.parametrize("atoms", [3, 15, 2000])
def test_a_copy_gives_zero(atoms, devices):
    for frame in hard_frames(atoms)[::8]:
        copies = np.array([frame, frame, moved(frame)])
        assert inspan.rmsd(copies, all_pairs=True, devices=devices).rmsd.max() < 1e-5
        assert inspan.rmsd(copies, devices=devices).rmsd.max() < 1e-5


def test_a_mirror_image_gets_a_proper_rotation():
    fixed = [(-1, 0, 0), (0, 2, 0), (0, 1, 0), (0, 1, 1)]
    moving = [(0, -1, -1), (0, -1, 0), (0, 0, 0), (-1, 0, 0)]
    assert inspan.rmsd(fixed, moving).rmsd == pytest.approx(0.694771, abs=1e-6)


@pytest.mark.parametrize("atoms", [1, 2, 3, 30])
def test_the_motions_are_proper_and_give_the_values(atoms):
    frames = hard_frames(atoms)
    pairs = np.argwhere(np.ones((40, 40)))
    found = inspan.rmsd(frames, pairs=pairs, rotations=True, translations=True)
    turns = found.rotations
    assert np.allclose(turns @ turns.swapaxes(1, 2), np.eye(3), atol=1e-9)
    assert np.allclose(np.linalg.det(turns), 1)
    laid = frames[pairs[:, 1]] @ turns.swapaxes(1, 2) + found.translations[:, None]
    assert np.allclose(rms(laid - frames[pairs[:, 0]]), found.rmsd, atol=1e-3)


def test_one_selection_is_fitted_and_another_measured():
    one, other = random_walks(2, 20)
    before = (pdb_of(one) + pdb_of(other, "B")).encode()
    after = (pdb_of(moved(one)) + pdb_of(moved(np.add(other, [6, 8, 0])), "B")).encode()
    found = inspan.rmsd(before, after, select="chain A", measure="chain B and resid 1 to 5")
    assert (found.atoms, found.measured_atoms) == (20, 5)
    assert found.rmsd == pytest.approx(10, abs=2e-3)

    frames = random_walks(20, 30)
    expected = rms(fitted(frames[:, None, :9], frames[:, :9], frames[:, 9:]) - frames[:, None, 9:])
    found = inspan.rmsd(frames, select="index 0-8", measure="not index 0-8", all_pairs=True)
    assert np.allclose(found.rmsd, expected, atol=1e-3)


def test_fluctuations_and_superposed_frames():
    alphas, atoms = positions_in(ENSEMBLE, "CA"), positions_in(ENSEMBLE)
    found = inspan.rmsd(ENSEMBLE, reference=3, rmsf=True, superposed=True)
    assert (found.atoms, found.frames) == (67, 30)
    assert np.allclose(found.rmsd, kabsch(alphas[3], alphas), atol=1e-3)
    assert np.allclose(found.superposed, fitted(alphas[3], alphas, atoms), atol=1e-3)
    assert np.allclose(found.rmsf, np.sqrt(fitted(alphas[3], alphas).var(0).sum(1)), atol=1e-3)
    found = inspan.rmsd(ENSEMBLE, measure="all", rmsf=True)
    assert np.allclose(
        found.rmsf, np.sqrt(fitted(alphas[0], alphas, atoms).var(0).sum(1)), atol=1e-3
    )


@pytest.mark.parametrize("devices", DEVICES)
def test_a_cutoff_keeps_exactly_the_close_pairs(devices):
    frames = random_walks(150, 6)
    expected = kabsch(frames[:, None], frames)
    cutoff = expected[expected < 1.5].max() + 2e-6
    found = inspan.rmsd(frames, cutoff=cutoff, devices=devices)
    assert np.array_equal(found.indices, np.argwhere(np.triu(expected <= cutoff, 1)))
    assert np.allclose(found.rmsd, expected[tuple(found.indices.T)], atol=1e-3)
    found = inspan.rmsd(frames[:40], frames, cutoff=cutoff, devices=devices)
    assert np.array_equal(found.indices, np.argwhere(expected[:40] <= cutoff))
    found = inspan.rmsd(frames, reference=9, cutoff=cutoff, devices=devices)
    assert found.indices.tolist() == [[9, at] for at in np.flatnonzero(expected[9] <= cutoff)]
    nothing = inspan.rmsd(frames, cutoff=0, picture=True, rotations=True)
    assert (nothing.indices.shape, nothing.rotations.shape) == ((0, 2), (0, 3, 3))


def test_a_series_of_several_batches():
    frames = random_walks(2000, 200)
    found = inspan.rmsd(frames, reference=1500, threads=1).rmsd
    assert np.allclose(found, kabsch(frames[1500], frames), atol=1e-3)
    found = inspan.rmsd(frames, frames[::-1], paired=True, threads=2).rmsd
    assert np.allclose(found, kabsch(frames, frames[::-1]), atol=1e-3)


def test_a_matrix_of_several_strips():
    frames = random_walks(3001, 4)
    matrix = inspan.rmsd(frames, all_pairs=True).rmsd
    for row in 0, 1500, 2900, 3000:
        assert np.allclose(matrix[row], kabsch(frames[row], frames), atol=1e-3)


@pytest.mark.parametrize(
    ("selection", "rule"),
    [
        ("all", lambda line: True),
        ("backbone", lambda line: line[12:16].strip() in ("N", "CA", "C", "O")),
        ("heavy", lambda line: line[77] != "H"),
        ("element s o", lambda line: line[77] in "SO"),
        ("name C* and not name C", lambda line: line[13] == "C" and line[14] != " "),
        (
            "CA and resid 3 10 to 12,20-21",
            lambda line: line[12:16] == " CA " and int(line[22:26]) in (3, 10, 11, 12, 20, 21),
        ),
        (
            "resname cys or resname PRO and name N",
            lambda line: line[17:20] == "CYS" or line[12:20] == " N   PRO",
        ),
        ("not (protein and hydrogen)", lambda line: line[77] != "H"),
    ],
)
def test_selections(selection, rule):
    lines = text_of(ENSEMBLE).split("ENDMDL")[0].splitlines()
    chosen = [rule(line) for line in lines if line.startswith("ATOM")]
    frames = positions_in(ENSEMBLE)[:, chosen]
    found = inspan.rmsd(ENSEMBLE, select=selection)
    assert found.atoms == sum(chosen)
    assert np.allclose(found.rmsd, kabsch(frames[0], frames), atol=1e-3)


def test_atoms_in_another_order_are_matched_by_name():
    model = text_of(ENSEMBLE).split("ENDMDL")[0]
    lines = [line for line in model.splitlines(keepends=True) if line.startswith("ATOM")]
    shuffled = "".join(sorted(lines, key=lambda line: (line[22:26], line[38:46])))
    found = inspan.rmsd(model.encode(), shuffled.encode(), select="all")
    assert (found.rmsd, found.warnings) == (0, [])
    renamed = model.replace(" CB ", " XX ").encode()
    found = inspan.rmsd(model.encode(), renamed, select="all")
    assert (found.rmsd, found.atoms) == (0, sum(" CB " not in line for line in lines))
    assert "in common" in found.warnings[0]


def test_two_ensembles_give_one_value_and_say_so():
    frames = random_walks(5, 9)
    found = inspan.rmsd(frames[:2], frames[2:])
    assert found.rmsd == pytest.approx(kabsch(frames[0], frames[2]), abs=1e-5)
    assert "all_pairs" in found.warnings[0]


WALKS = random_walks(3, 10)


@pytest.mark.parametrize(
    ("structures", "parameters", "message"),
    [
        ([WALKS[0], WALKS[1, :7]], {}, "10 atoms .* 7 .* align"),
        ([WALKS] * 3, {}, "one ensemble or two"),
        ([WALKS[..., :2]], {}, r"not \(3, 10, 2\)"),
        ([WALKS[:0]], {}, r"not \(0, 10, 3\)"),
        ([np.where(WALKS[2, 4, 1] == WALKS, np.nan, WALKS)], {}, "atom 4 of frame 2 .* nan"),
        ([WALKS * 1e200], {}, "within 1e"),
        ([WALKS], {"reference": 3}, "frames 0 to 2"),
        ([WALKS], {"pairs": [[0, 1], [1, -1]]}, "pair 1 names the frame -1"),
        ([WALKS], {"pairs": [[0.5, 1]]}, "frame 0.5"),
        ([WALKS], {"pairs": [0, 1, 2]}, "rows of two"),
        ([WALKS], {"paired": True}, "two structures"),
        ([WALKS, WALKS[:2]], {"paired": True}, "equally many frames"),
        ([WALKS], {"all_pairs": True, "reference": 1}, "only one of"),
        ([WALKS], {"all_pairs": True, "rmsf": True}, "one reference"),
        ([WALKS], {"all_pairs": True, "rotations": True}, "no rotations"),
        ([WALKS], {"select": "backbone"}, "give a topology"),
        ([WALKS], {"select": "ca and"}, "the end should be one of"),
        ([WALKS], {"select": "(ca"}, r"should be '\)'"),
        ([WALKS], {"select": "resid 9 to 3"}, "a range"),
        ([WALKS], {"select": "(" * 5000}, "nest"),
        ([ENSEMBLE], {"select": "chain Z"}, "none of the"),
        ([np.zeros((2_000_000, 1, 3), np.float32)], {"all_pairs": True}, "a cutoff keeps"),
    ],
)
def test_bad_requests_are_refused_by_name(structures, parameters, message):
    with pytest.raises(inspan.Error, match=message):
        inspan.rmsd(*structures, **parameters)


def test_the_command_writes_its_files(cli, cli_json, tmp_path):
    whole = inspan.rmsd(ENSEMBLE, rotations=True, rmsf=True)
    cli("rmsd", ENSEMBLE, "--out", "r.csv", "--rotations", "turns.csv", "--rmsf", "f.npy")
    assert np.allclose(np.loadtxt(tmp_path / "r.csv", delimiter=",", skiprows=1)[:, -1], whole.rmsd)
    assert np.allclose(
        np.loadtxt(tmp_path / "turns.csv", delimiter=",", skiprows=1)[:, -9:],
        whole.rotations.reshape(-1, 9),
    )
    assert np.allclose(np.load(tmp_path / "f.npy"), whole.rmsf)

    close = inspan.rmsd(ENSEMBLE, cutoff=2)
    assert "first    second      rmsd" in cli("rmsd", ENSEMBLE, "--cutoff", 2).stdout
    cli("rmsd", ENSEMBLE, "--cutoff", 2, "--out", "close.csv")
    table = np.loadtxt(tmp_path / "close.csv", delimiter=",", skiprows=1)
    assert np.allclose(table, np.column_stack([close.indices, close.rmsd]))

    (tmp_path / "pairs.csv").write_bytes(
        b"\xef\xbb\xbffirst;second;note\r\n0;1;checked\r\n\r\n2;0\r\n"
    )
    assert np.allclose(cli_json("rmsd", ENSEMBLE, "--pairs", "pairs.csv")["rmsd"], whole.rmsd[1:3])
    for unclear in "#N/A,2", "1,2,0":
        (tmp_path / "pairs.csv").write_text(f"0,1 # good\n{unclear}\n")
        assert "line 2" in cli("rmsd", ENSEMBLE, "--pairs", "pairs.csv", status=2).stderr
    (tmp_path / "own.pdb").write_text(text_of(ENSEMBLE))
    assert "own.pdb" in cli("rmsd", "own.pdb", "--superposed", "own.pdb", status=2).stderr


def test_the_pictures_show_the_values():
    one, other = random_walks(2, 30)
    heat = inspan.rmsd([one, one, other, other], all_pairs=True, picture=True).picture.sum(2)
    assert heat[200, 200] == heat[600, 700] < heat[200, 700] == heat[600, 200]
    plot = inspan.rmsd([one] * 5000 + [other] + [one] * 5000, picture=True).picture.astype(int)
    columns = np.flatnonzero((plot[200, :, 2] - plot[200, :, 0]) > 60)
    assert 1 <= len(columns) <= 4
    assert abs(columns.mean() - 515) < 5


def test_over_http(server):
    one, other = (pdb_of(walk).encode() for walk in WALKS[:2])
    status, answer = server.call(
        "rmsd", [("structures", one), ("structures", other), ("superposed", 1)]
    )
    expected = inspan.rmsd(one, other, superposed=True)
    assert (status, answer["rmsd"]) == (200, expected.rmsd)
    assert np.allclose(answer["superposed"], expected.superposed)
    status, answer = server.call("rmsd", {"structures": one, "topology": ENSEMBLE})
    assert (status, answer["code"]) == (415, "unsupported_format")
