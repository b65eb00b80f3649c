import math

import numpy as np
import pytest

import inspan
from support.arrays import TYPES, assert_same, random_values, running_on

FOLDS = ["sum", "min", "max", "any", "all", "count_nonzero"]
# Between them: unrolled, one lane and sixteen, one tile and several, few columns and many.
CASES = [
    ((5000,), None),
    ((70, 3), 1),
    ((9, 11), 1),
    ((3000, 7), 1),
    ((20, 37), 1),
    ((3, 4100), 1),
    ((1100, 3), 0),
    ((1100, 9), 0),
    ((7, 4500), 0),
    ((3, 600, 6), 1),
    ((5, 6, 7), (0, 2)),
    ((1, 1), None),
]


@pytest.mark.parametrize("back_end", ["jit", "baseline"])
@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_fold_along_every_kind_of_axis(back_end, dtype):
    random = np.random.default_rng(1)
    with running_on(back_end):
        for shape, axis in CASES:
            x = random_values(random, shape, dtype)
            for name in FOLDS + ["argmin", "argmax"] * (not isinstance(axis, tuple)):
                expected = getattr(np, name)(x, axis, keepdims=x.size % 2 == 0)
                got = getattr(inspan, name)(x, axis, keepdims=x.size % 2 == 0)
                assert_same(got, expected, note=f"{name} {shape}")
            wide = x.astype(float)
            kind = dtype if dtype.kind == "f" else float
            assert_same(inspan.mean(x, axis), wide.mean(axis).astype(kind), 2)
            assert_same(inspan.var(x, axis), wide.var(axis).astype(kind), 200)
            assert_same(inspan.std(x, axis, ddof=0.5), wide.std(axis, ddof=0.5).astype(kind), 200)
            if not isinstance(axis, tuple):
                assert_same(inspan.cumsum(x, axis), np.cumsum(x, axis))
                flat = x.ravel() if axis is None else x
                assert_same(inspan.cummax(x, axis), np.maximum.accumulate(flat, axis or 0))
                assert_same(inspan.cummin(x, axis), np.minimum.accumulate(flat, axis or 0))
            signs = np.where(x > 8, -1, 1).astype(dtype)
            assert_same(inspan.prod(signs, axis), np.prod(signs, axis))
            assert_same(inspan.cumprod(signs), np.cumprod(signs))


@pytest.mark.parametrize("back_end", ["interpreter", "baseline", "pocl", "split"])
def test_rounding_is_the_same_wherever_the_work_is_done(back_end):
    random = np.random.default_rng(2)
    for shape, axis in [((300_000,), None), ((1100, 90), 0), ((40, 4100), 1)]:
        x = random.standard_normal(shape).astype("float32" if axis else "float64")
        for name in "sum", "cumsum", "argmin":
            with running_on("jit"):
                expected = np.asarray(getattr(inspan, name)(inspan.asarray(x) * 1.1, axis))
            with running_on(back_end):
                assert_same(
                    getattr(inspan, name)(inspan.asarray(x) * 1.1, axis), expected, note=name
                )


@pytest.mark.parametrize("back_end", ["jit", "pocl"])
def test_the_first_nan_and_the_first_of_equals_win(back_end):
    x = np.zeros((4, 5000), np.float32)
    x[0, [2100, 4999]] = np.nan
    x[1] = np.inf
    x[2, [17, 33, 4096]] = -1
    x[3, 7] = -0.0
    with running_on(back_end):
        for name in "min", "argmin", "argmax":
            assert_same(getattr(inspan, name)(x, 1), getattr(np, name)(x, 1))
        assert_same(inspan.argmax(x, 0), np.argmax(x, 0))
        assert_same(inspan.cummax(x, 1), np.maximum.accumulate(x, 1))


@pytest.mark.parametrize(("dtype", "error"), [("float32", 6e-8), ("float64", 5e-15)])
def test_a_hundred_million_elements_lose_nothing(dtype, error):
    count = 10**8
    tenths = inspan.full(count, 0.1, dtype)
    assert math.isclose(
        tenths.sum().item(), count * float(np.dtype(dtype).type(0.1)), rel_tol=error
    )
    ramp = (inspan.arange(count) & 1023).astype(dtype) + 10_000
    whole, rest = divmod(count, 1024)
    mean = (whole * sum(range(1024)) + sum(range(rest))) / count
    squares = (whole * sum(n * n for n in range(1024)) + sum(n * n for n in range(rest))) / count
    assert math.isclose(ramp.mean().item(), 10_000 + mean, rel_tol=error)
    assert math.isclose(ramp.var().item(), squares - mean**2, rel_tol=4 * error)


def test_running_sums_never_fall():
    steps = np.random.default_rng(3).random(1_000_000) * (np.arange(1_000_000) % 2048 > 0)
    running = np.asarray(inspan.cumsum(steps))
    assert (np.diff(running) >= 0).all()
    assert math.isclose(running[-1], math.fsum(steps), rel_tol=1e-14)


def test_integer_sums_wrap_only_at_64_bits():
    x = np.full(100, 2**31 - 1, np.int32)
    assert_same(inspan.sum(x), x.sum())
    assert_same(inspan.prod(x), x.prod())
    assert_same(inspan.array(x).sum(dtype="int32"), x.sum(dtype="int32"))
    assert_same(inspan.cumsum(x, dtype=float), x.cumsum(dtype=float))
    assert_same(inspan.mean(x.astype(np.int64) << 31), np.float64((2**31 - 1) << 31))


def test_empty_arrays():
    x = np.zeros((0, 3), np.float32)
    for name in "sum", "prod", "any", "all", "cumsum":
        for axis in None, 0, 1:
            assert_same(getattr(inspan, name)(x, axis), getattr(np, name)(x, axis))
    assert_same(inspan.max(x, 1), x.max(1))
    assert_same(inspan.mean(x, 0), np.full(3, np.nan, np.float32))
    assert_same(inspan.std(x), np.float32("nan"))
    for name in "min", "argmax":
        with pytest.raises(
            inspan.Error, match=rf"an empty axis has no {name}; the shape is \(0, 3\)"
        ):
            getattr(inspan, name)(x, 0)


@pytest.mark.parametrize("shape", [(17, 12), (12, 17), (3, 700)])
def test_values_that_a_devices_compiler_knows_beforehand(shape):
    x = random_values(np.random.default_rng(1), shape, "int32")
    folds = [
        lambda module, a, axis: module.all(a != a, axis),
        lambda module, a, axis: module.any(a == a, axis),
        lambda module, a, axis: module.max(a - a, axis),
        lambda module, a, axis: module.prod(a ^ a, axis),
        lambda module, a, axis: module.argmin(a - a, axis),
        lambda module, a, axis: module.cumprod(a - a, axis),
    ]
    with running_on("pocl"):
        for place, fold in enumerate(folds):
            for axis in 0, 1:
                assert_same(fold(inspan, inspan.array(x), axis), fold(np, x, axis), note=str(place))
