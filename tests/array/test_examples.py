"""Each example against an answer that is known, or that another library gives."""

import ast
import math
import runpy
import subprocess
import sys

import cv2
import numpy as np
import pytest

import inspan
from support.arrays import assert_same, running_on
from support.program import BUILD, ROOT, SAMPLES, run_python

EXAMPLES = ROOT / "examples/arrays"
INTEGRAL = (math.sqrt(math.pi) / 2 * math.erf(1)) ** 2


def function_of(example, name):
    return runpy.run_path(EXAMPLES / f"{example}.py")[name]


@pytest.mark.parametrize(
    ("example", "answer", "slack"),
    [
        ("random_walk", math.sqrt(math.pi * 400) / 2, 0.3),
        ("monte_carlo", INTEGRAL, 4e-4),
        ("conjugate_gradient", 0.07367, 1e-4),
        ("nearest_neighbours", [[10, 11, 9], [0, 1, 2]], 0),
        ("k_means", [[1, 1], [9, 2], [4, 8]], 0),
        ("coulomb", [1 / 3, 1 / 5], 1e-6),
        ("scikit_learn", 0.95, 0.02),
    ],
)
def test_the_printed_answer(example, answer, slack):
    printed = subprocess.check_output([sys.executable, EXAMPLES / f"{example}.py"], text=True)
    np.testing.assert_allclose(ast.literal_eval(printed), answer, rtol=0, atol=slack)


def test_cpp_draws_the_same_numbers_as_python():
    printed = subprocess.check_output([BUILD / "bin/monte_carlo"], text=True)
    assert printed == f"{function_of('monte_carlo', 'integral')(10_000_000):.4f}\n"


def test_blur_is_opencvs(tmp_path):
    photo = SAMPLES / "building.jpg"
    subprocess.run([sys.executable, EXAMPLES / "blur.py", photo, tmp_path / "soft.png"], check=True)
    image = inspan.read_image(photo)
    expected = cv2.GaussianBlur(image, (5, 5), 0, borderType=cv2.BORDER_REPLICATE)
    assert_same(inspan.read_image(tmp_path / "soft.png"), expected)
    with running_on("split"):
        assert_same(function_of("blur", "blur")(inspan.asarray(image)), expected)


@pytest.mark.parametrize("back_end", ["jit", "pocl"])
def test_conjugate_gradients_agree_with_a_direct_solution(back_end):
    load = np.random.default_rng(1).random((6, 6))
    line = 2 * np.eye(6) - np.eye(6, k=1) - np.eye(6, k=-1)
    expected = np.linalg.solve(np.kron(line, np.eye(6)) + np.kron(np.eye(6), line), load.ravel())
    with running_on(back_end):
        got = function_of("conjugate_gradient", "solve")(inspan.array(load))
        np.testing.assert_allclose(got.ravel(), expected, 1e-9)


def test_neighbours_and_potentials_of_random_points():
    points, queries = np.random.default_rng(2).random((2, 300, 3))
    distances = np.linalg.norm(queries[:, None] - points, axis=-1)
    lazy = [inspan.array(each) for each in (points, queries, points[:, 0])]
    assert_same(
        function_of("nearest_neighbours", "nearest")(*lazy[:2], 5), distances.argsort()[:, :5]
    )
    got = function_of("coulomb", "potential")(lazy[1], lazy[0], lazy[2])
    assert " in 1 kernel\n" in got.explain("none")
    assert_same(got, (points[:, 0] / distances).sum(1), 20)


def test_a_step_of_conjugate_gradients_takes_five_launches_and_no_compiling():
    shim = BUILD / "lib/libopencl_double.so"
    printed = run_python(
        f"""
import ctypes, runpy
solve = runpy.run_path("{EXAMPLES}/conjugate_gradient.py")["solve"]
laplacian, shim = solve.__globals__["laplacian"], ctypes.CDLL("{shim}")
def counted(u):
    print(*(ctypes.c_long.in_dll(shim, name).value for name in ("launches", "programs")))
    return laplacian(u)
solve.__globals__["laplacian"] = counted
with inspan.using("opencl:0"):
    solve(inspan.full((127, 127), 1 / 128**2))
""",
        INSPAN_OPENCL_LIBRARY=str(shim),
    )
    launches, programs = np.diff(np.loadtxt(printed.splitlines()), axis=0)[3:].T
    assert len(launches) > 100
    assert set(launches) <= {4, 5}
    assert not programs.any()
