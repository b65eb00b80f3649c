"""What random chains cannot show: np's own functions, decompositions and distributions."""

import numpy as np
import pytest

import inspan
import inspan.numpy as xp
from support.arrays import running_on
from support.program import run_python

X = np.random.default_rng(1).normal(size=(7, 5))


@pytest.mark.parametrize(
    "call",
    [
        np.sum,
        np.median,
        np.cov,
        np.fft.rfft,
        np.linalg.norm,
        np.add.reduce,
        lambda a: np.where(a > 0, a, X),
        lambda a: np.concatenate([a, X], axis=1),
        lambda a: np.einsum("ij,kj", a, a),
        lambda a: np.percentile(a, [5, 50], axis=0, method="nearest"),
        lambda a: X.T @ a,
    ],
)
def test_numpys_functions_stay_in_inspan(call):
    got = call(xp.asarray(X))
    assert isinstance(got, inspan.Array)
    np.testing.assert_allclose(got, call(X), 1e-12, 1e-14)


@pytest.mark.parametrize(
    "call",
    [np.unwrap, lambda a: np.pad(a, 1, "median"), lambda a: np.sum(a, where=X > 0, initial=2)],
)
def test_numpy_does_what_inspan_has_not(call):
    np.testing.assert_allclose(call(xp.asarray(X)), call(X))


def test_a_device_is_one_of_ours():
    assert {"cpu", "opencl:0"} <= set(map(str, xp.__array_namespace_info__().devices()))
    a = xp.asarray(X, device="opencl:0")
    result = xp.sin(a).sum(0)
    assert result.device == a.device != xp.asarray(X).to_device("cpu").device
    assert "opencl:0" in result.explain("none")
    np.testing.assert_allclose(result, np.sin(X).sum(0))
    with pytest.raises(inspan.Error, match="cuda:9"):
        xp.zeros(3, device="cuda:9")


@pytest.mark.parametrize("shape", [(3, 9, 9), (40, 17), (2, 5, 33)])
@pytest.mark.parametrize("is_complex", [False, True])
def test_decompositions_give_their_matrix_back(shape, is_complex):
    real, imaginary = np.random.default_rng(2).normal(size=(2, *shape))
    x = real + 1j * imaginary if is_complex else real
    a, least = xp.asarray(x), min(shape[-2:])

    def assert_near(got, expected):
        np.testing.assert_allclose(got, np.broadcast_to(expected, got.shape), atol=1e-11)

    for is_whole in False, True:
        q, r = xp.linalg.qr(a, mode="complete" if is_whole else "reduced")
        assert_near(q @ xp.triu(r), x)
        u, s, vh = xp.linalg.svd(a, full_matrices=is_whole)
        assert_near(u[..., :least] * s[..., None, :] @ vh[..., :least, :], x)
        for vectors in q, u, vh.mT:
            assert_near(vectors.conj().mT @ vectors, np.eye(vectors.shape[-1]))
    square = a[..., :least, :least]
    for decompose, matrix in (xp.linalg.eig, square), (xp.linalg.eigh, square + square.conj().mT):
        values, vectors = decompose(matrix)
        assert_near(vectors * values[..., None, :] @ xp.linalg.inv(vectors), matrix)


def test_without_lapack_solve_works_and_a_decomposition_says_what_to_install():
    script = """
print(float(inspan.solve(2 * inspan.eye(40), inspan.ones(40)).sum()))
try:
    inspan.svdvals(inspan.eye(3))
except inspan.Error as error:
    print(error)
"""
    total, message = run_python(script, INSPAN_LAPACK_LIBRARY="absent").split("\n", 1)
    assert float(total) == 20
    assert "INSPAN_LAPACK_LIBRARY" in message


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("exponential", [2]),
        ("standard_exponential", []),
        ("lognormal", [1, 0.5]),
        ("laplace", [1, 2]),
        ("logistic", [1, 2]),
        ("gumbel", [1, 2]),
        ("rayleigh", [2]),
        ("weibull", [1.5]),
        ("pareto", [3]),
        ("triangular", [-1, 0, 4]),
        ("standard_cauchy", []),
        ("standard_gamma", [0.2]),
        ("gamma", [7, 2]),
        ("chisquare", [3]),
        ("standard_t", [4]),
        ("beta", [0.3, 2]),
        ("dirichlet", [[1, 0.5, 4]]),
        ("geometric", [0.2]),
        ("poisson", [0.7]),
        ("poisson", [400]),
        ("binomial", [12, 0.2]),
        ("binomial", [5000, 0.7]),
        ("negative_binomial", [4, 0.3]),
        ("multinomial", [30, [0.2, 0.5, 0.3]]),
        ("multivariate_normal", [[1, 2], [[2, 1], [1, 3]]]),
        ("integers", [-5, 2**62]),
        ("choice", [[3, 1, 8]]),
    ],
)
def test_a_distribution_is_numpys(name, arguments):
    count = 40_000
    got, expected = (
        np.asarray(getattr(module.random.default_rng(7), name)(*arguments, size=count))
        for module in (xp, np)
    )
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    weights = np.arange(got[0].size) + 1
    ours, theirs = (np.sort(one.reshape(count, -1) @ weights) for one in (got, expected))
    gap = np.abs(ours.searchsorted(theirs, "right") - theirs.searchsorted(theirs, "right")).max()
    assert gap < 2.3 * np.sqrt(2 * count)  # Kolmogorov and Smirnov's bound at 1 in 20,000.


def test_drawing_without_replacement_and_shuffling():
    def draw():
        random = xp.random.default_rng(1)
        cards = xp.arange(52)
        random.shuffle(cards)
        return cards.tolist(), random.choice(4, 3, replace=False, p=[0.5, 0, 0.2, 0.3]).tolist()

    cards, chosen = draw()
    assert sorted(cards) == list(range(52)) != cards
    assert sorted(chosen) == [0, 2, 3]
    with running_on("pocl"):
        assert draw()[0] == cards
