"""scikit-learn, SciPy and xarray on inspan's arrays, beside the same calls on NumPy's."""

import os
import subprocess
import sys

import numpy as np
import pytest

import inspan
import inspan.numpy as xp
from support.arrays import running_on

RANDOM = np.random.default_rng(3)
X = RANDOM.normal(size=(120, 6)) @ RANDOM.normal(size=(6, 6))
Y = X @ RANDOM.normal(size=6) + RANDOM.normal(size=120)
CLASSES = np.digitize(Y, [-2, 2])


def scikit_learn_calls():
    from sklearn import (
        decomposition,
        discriminant_analysis,
        linear_model,
        metrics,
        naive_bayes,
        preprocessing,
    )

    return [
        lambda x, y, c: preprocessing.StandardScaler().fit_transform(x),
        lambda x, y, c: preprocessing.MinMaxScaler().fit_transform(x),
        lambda x, y, c: preprocessing.Normalizer().fit_transform(x),
        lambda x, y, c: decomposition.PCA(3, svd_solver="full").fit_transform(x),
        lambda x, y, c: (
            discriminant_analysis.LinearDiscriminantAnalysis().fit(x, c).predict_proba(x)
        ),
        lambda x, y, c: linear_model.Ridge(solver="svd").fit(x, y).predict(x),
        lambda x, y, c: naive_bayes.GaussianNB().fit(x, c).predict_proba(x),
        lambda x, y, c: metrics.r2_score(x, x * 0.9, multioutput="raw_values"),
        lambda x, y, c: metrics.pairwise.rbf_kernel(x),
        lambda x, y, c: metrics.pairwise.cosine_similarity(x),
    ]


def scipy_calls():
    from scipy import cluster, fft, integrate, signal, special, stats

    return [
        lambda x, y, c: stats.zscore(x),
        lambda x, y, c: stats.skew(x),
        lambda x, y, c: stats.kurtosis(x),
        lambda x, y, c: stats.sem(x),
        lambda x, y, c: stats.pearsonr(x[:, 0], y).statistic,
        lambda x, y, c: stats.entropy(x * x),
        lambda x, y, c: stats.gmean(x * x),
        lambda x, y, c: special.logsumexp(x, axis=1),
        lambda x, y, c: special.softmax(x, axis=0),
        lambda x, y, c: fft.rfft(y),
        lambda x, y, c: signal.fftconvolve(y, y[:9]),
        lambda x, y, c: integrate.trapezoid(x, axis=0),
        lambda x, y, c: cluster.vq.whiten(x),
    ]


def check(library, back_end):
    import sklearn

    calls = scipy_calls() if library == "scipy" else scikit_learn_calls()
    for place, call in enumerate(calls):
        expected = call(X.copy(), Y, CLASSES)
        with running_on(back_end), sklearn.config_context(array_api_dispatch=True):
            got = call(*map(xp.asarray, (X, Y, CLASSES)))
            assert isinstance(got, inspan.Array), place
            np.testing.assert_allclose(np.asarray(got), expected, 1e-9, 1e-12, err_msg=str(place))


@pytest.mark.parametrize("back_end", ["jit", "pocl"])
@pytest.mark.parametrize("library", ["sklearn", "scipy"])
def test_they_compute_in_inspan_and_give_numpys_results(library, back_end):
    pytest.importorskip(library)
    # In a process of its own, as SciPy reads its switch when it is first imported.
    variables = {"SCIPY_ARRAY_API": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-Werror::RuntimeWarning", __file__, library, back_end]
    subprocess.run(command, env=os.environ | variables, check=True)


@pytest.mark.parametrize(
    "work",
    [
        lambda d: (d - d.mean("t")) / d.std("t"),
        lambda d: np.sin(d).sum("x"),
        lambda d: d.where(d > 0, 0).isel(t=slice(2, 50, 3)).T,
        lambda d: d.max("x") * d,
    ],
)
def test_xarray_wraps_an_array_and_keeps_it(work):
    xarray = pytest.importorskip("xarray")
    got, expected = (work(xarray.DataArray(x, dims=["t", "x"])) for x in (xp.asarray(X), X))
    assert isinstance(got.data, inspan.Array)
    assert got.dims == expected.dims
    np.testing.assert_allclose(got.values, expected.values, 1e-12)


if __name__ == "__main__":
    check(*sys.argv[1:])
