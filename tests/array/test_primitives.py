"""Sorting, selecting, counting, random numbers and linear algebra."""

import math

import numpy as np
import pytest

import inspan
from support.arrays import TYPES, assert_same, random_values, running_on, special_values

EVERYWHERE = pytest.mark.parametrize("back_end", ["jit", "baseline", "pocl", "split"])


def types_for(back_end):
    return TYPES if back_end in ("jit", "baseline") else [np.dtype("int64"), np.dtype("float32")]


@EVERYWHERE
def test_sorting_and_searching(back_end):
    random = np.random.default_rng(1)
    with running_on(back_end):
        for dtype in types_for(back_end):
            x = random.choice(special_values(dtype), (5, 700))
            for axis in -1, None, 0:
                assert_same(inspan.sort(x, axis), np.sort(x, axis))
                assert_same(inspan.argsort(x, axis), np.argsort(x, axis, stable=True))
            for side in "left", "right":
                ordered = np.sort(x[0])
                assert_same(
                    inspan.searchsorted(ordered, x, side), np.searchsorted(ordered, x, side)
                )
            assert_same(inspan.unique(x), np.unique(x))


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64"])
def test_sorting_every_short_length_and_awkward_long_ones(dtype):
    random = np.random.default_rng(2)
    ramp = np.arange(300_000)
    rows = [random.standard_normal(length) * 1e6 for length in range(1100)]
    rows += [
        random.standard_normal(ramp.size) * 1e8,
        ramp,
        ramp[::-1],
        ramp % 2,
        ramp % 1024,
        ramp * 0,
    ]
    rows += [np.minimum(ramp, ramp[::-1]), np.r_[1e9, -1e9, 1 + random.random(5000) * 1e-13]]
    for back_end in "jit", "interpreter":  # Three threads, and one.
        with running_on(back_end):
            for x in (row.astype(dtype) for row in rows):
                assert np.array_equal(inspan.sort(x), np.sort(x))
                assert np.array_equal(inspan.argsort(x), np.argsort(x, stable=True))


def test_a_sort_keeps_each_zero_and_puts_nan_of_either_sign_last():
    x = np.array([0.0, -np.nan, -0.0, np.inf, 0.0, -1, np.nan] * 50)
    got = np.asarray(inspan.sort(x))
    assert np.signbit(got[50:200]).tolist() == [True] * 50 + [False] * 100
    assert np.isnan(got[250:]).all()


@EVERYWHERE
def test_filtering_and_gathering(back_end):
    random = np.random.default_rng(3)
    with running_on(back_end):
        for dtype in types_for(back_end):
            x = random_values(random, (50, 700), dtype)
            a = inspan.array(x)
            for mask in x > 0, x > 100, x == x, np.arange(x.size).reshape(x.shape) % 20_000 == 1:
                assert_same(a[mask], x[mask])
        order = np.argsort(x, 1)
        assert_same(inspan.take_along_axis(a, order, 1), np.sort(x, 1))
        assert_same(inspan.take(a, [[1, -1], [0, 0]], 1), np.take(x, [[1, -1], [0, 0]], 1))
        assert_same(inspan.compress(x[0] > 0, a, 1), x[:, x[0] > 0])
        for got, expected in zip(inspan.nonzero(a > 9), np.nonzero(x > 9), strict=True):
            assert_same(got, expected)


@EVERYWHERE
def test_scattering_goes_in_order(back_end):
    random = np.random.default_rng(4)
    indices = random.integers(-20, 20, 3000)
    with running_on(back_end):
        for dtype in types_for(back_end):
            base = random_values(random, (25, 2), dtype)
            values = (random.random((3000, 2)) * 2).astype(dtype)
            for how in ["set", "add", "min"] + ["multiply", "max"] * (back_end == "jit"):
                expected = base.copy()
                if how == "set":
                    expected[indices] = values
                else:
                    getattr(np, {"min": "minimum", "max": "maximum"}.get(how, how)).at(
                        expected, indices, values
                    )
                assert_same(inspan.scatter(base, indices, values, how), expected, note=how)


@EVERYWHERE
def test_counting(back_end):
    random = np.random.default_rng(5)
    whole = random.integers(0, 3000, 150_000)
    on_edges = np.linspace(-1, 2, 31)
    with running_on(back_end):
        assert_same(inspan.bincount(whole), np.bincount(whole))
        assert_same(
            inspan.bincount(whole[:9], minlength=4000), np.bincount(whole[:9], minlength=4000)
        )
        few = whole[:65536]  # Up to so many are added in their order.
        assert_same(inspan.bincount(few % 7, few / 3), np.bincount(few % 7, few / 3))
        exact = [math.fsum(whole[whole % 7 == place] / 3) for place in range(7)]
        assert_same(inspan.bincount(whole % 7, whole / 3), exact, ulps=4)
        for dtype in types_for(back_end)[1:]:
            x = np.r_[random.standard_normal(70_000) * 3, on_edges].astype(dtype)
            for settings in [
                {},
                {"bins": 30, "range": (-1, 2)},
                {"bins": [-2, 0, 0.5, 2]},
                {"bins": 7, "weights": np.ones(x.size) / 4},
            ]:
                pairs = zip(
                    inspan.histogram(x, **settings), np.histogram(x, **settings), strict=True
                )
                for got, expected in pairs:
                    assert_same(got, expected, note=f"{dtype} {list(settings)}")


def test_histograms_of_odd_data():
    for x in np.zeros(0), np.full(5, 3.0), np.array([1, 255], np.uint8):
        for got, expected in zip(inspan.histogram(x, 4), np.histogram(x, 4), strict=True):
            assert_same(got, expected)
    with_nan = np.array([np.nan, 0.5, np.inf, -1e300])
    assert inspan.histogram(with_nan, 2, (0, 1))[0].tolist() == [0, 1]
    assert inspan.histogram(with_nan, [0, 0.5, 1])[0].tolist() == [0, 1]
    with pytest.raises(inspan.Error, match="finite"):
        inspan.histogram(with_nan)


@EVERYWHERE
@pytest.mark.parametrize("spread", [1, 10**12, 0.5])
def test_reducing_by_key(back_end, spread):
    random = np.random.default_rng(6)
    keys = random.choice([-3, 0, 1, 7, 20], 2000) * spread
    values = random_values(random, (2000, 3), "float32")
    with running_on(back_end):
        for how, fold in ("add", np.sum), ("min", np.min):
            distinct, totals = inspan.reduce_by_key(keys, values, how)
            assert_same(distinct, np.unique(keys))
            assert_same(totals, [fold(values[keys == key], 0) for key in np.unique(keys)])


def threefry(counters, key):
    """Random123's Threefry 2x32 of 20 rounds, for arrays of (high, low) words."""
    keys = [*key, key[0] ^ key[1] ^ 0x1BD11BDA]
    x, y = (
        np.array(word + part & 0xFFFFFFFF, np.uint32, ndmin=1)
        for word, part in zip(counters, key, strict=True)
    )
    for count, turn in enumerate(([13, 15, 26, 6, 17, 29, 16, 24] * 3)[:20], 1):
        x = x + y
        y = (y << turn | y >> (32 - turn)) ^ x
        if count % 4 == 0:
            x, y = (
                x + np.uint32(keys[count // 4 % 3]),
                y + np.uint32(keys[(count // 4 + 1) % 3]) + count // 4,
            )
    return x, y


@EVERYWHERE
def test_random_numbers_are_threefrys_everywhere(back_end):
    published = threefry((0x243F6A88, 0x85A308D3), (0x13198A2E, 0x03707344))
    assert np.ravel(published).tolist() == [0xC4923A9C, 0x483DF7A0]
    counters = np.arange(5000)
    high, low = threefry((counters * 0, counters), (0, 0))  # Seed 0 begins with the key 0.
    bits = high.astype(np.uint64) << 32 | low
    with running_on(back_end):
        assert_same(inspan.random.default_rng(0).random(5000), bits % 2**53 / 2**53)
        assert_same(inspan.integers(-5, 1000, 5000, 0), (bits % 2**63 % 1005).astype(int) - 5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_random_numbers_have_their_distributions(dtype):
    count = 1_000_000
    slack = 5 / count**0.5
    random = inspan.random.default_rng(7 if dtype == "float32" else 7**50)
    first, second = (np.asarray(random.uniform(0, 1, count, dtype)) for _ in range(2))
    assert 0 <= first.min() <= first.max() < 1
    assert np.abs(np.sort(first) - np.arange(count) / count).max() < slack / 2
    neighbour = np.asarray(inspan.uniform(0, 1, count, 8, dtype))
    assert (
        np.abs(np.corrcoef([first, second, neighbour, np.roll(first, 1)]) - np.eye(4)).max() < slack
    )
    bell = (np.asarray(random.normal(3, 2, count, dtype), float) - 3) / 2
    moments = [np.mean(bell**power) for power in (1, 2, 3, 4)]
    np.testing.assert_allclose(moments, [0, 1, 0, 3], atol=10 * slack)


MATRICES = [
    ((70, 300), (300, 130)),
    ((3, 20, 17), (17, 40)),
    ((2, 1, 65, 9), (3, 9, 66)),
    ((50, 3, 3), (50, 3, 3)),
    ((40, 33), (33,)),
    ((33,), (2, 33, 40)),
    ((33,), (33,)),
    ((2, 45, 2100), (2, 2100, 1)),
    ((300,), (300, 2101)),
    ((30, 0), (0, 30)),
    ((0, 30), (30, 30)),
]


@EVERYWHERE
def test_matrix_products(back_end):
    random = np.random.default_rng(8)
    with running_on(back_end):
        for dtype in types_for(back_end):
            for left, right in MATRICES if dtype != np.int64 or back_end == "jit" else MATRICES[:1]:
                x, y = random_values(random, left, dtype), random_values(random, right, dtype)
                assert_same(inspan.array(x) @ y, x @ y, note=f"{left} {right}")
        x = random_values(random, (2, 70, 45), "float32")
        a = inspan.array(x)
        assert_same(a @ a.transpose(0, 2, 1), x @ x.mT)
        assert_same(a.transpose(0, 2, 1) @ a[0], x.mT @ x[0])
        assert_same(a[0, :, 0] @ inspan.asarray(x[1].T.copy()).T, x[0, :, 0] @ x[1])
        assert_same((a[0] * 2) @ a[1, 0], (x[0] * 2) @ x[1, 0])
        assert " in 1 kernel\n" in inspan.explain(
            inspan.array(x[0]).T @ inspan.array(x[1].T.copy()).T
        )


def test_a_large_product_is_accurate_and_does_not_depend_on_the_threads():
    random = np.random.default_rng(9)
    x, y = random.random((1700, 600), np.float32), random.random((600, 300), np.float32)
    with running_on("interpreter"):
        alone = inspan.matmul(x, y)
        assert_same(alone, (x.astype(float) @ y).astype(np.float32), 8)
    with running_on("jit"):
        assert_same(inspan.matmul(x, y), alone)


def test_solving():
    random = np.random.default_rng(10)
    for left, right in ((50, 50), (50,)), ((4, 6, 6), (6, 2)), ((1, 1), (3, 1, 1)):
        a, b = random.standard_normal(left), random.standard_normal(right)
        np.testing.assert_allclose(inspan.solve(a, b), np.linalg.solve(a, b), 1e-9, strict=True)
    assert_same(inspan.solve([[0, 2], [4, 0]], [2, 8]), [2.0, 1.0])
    with pytest.raises(inspan.Error, match="singular"):
        inspan.solve([[1, 2], [2, 4]], [1, 1])


@pytest.mark.parametrize("length", [1, 2, 7, 64, 360, 1009, 100_003])
def test_fourier_transforms(length):
    real, imag = np.random.default_rng(11).standard_normal((2, length, 2))
    for ours, theirs in (inspan.fft, np.fft.fft), (inspan.ifft, np.fft.ifft):
        got = np.asarray(ours(real, imag, 0)).view(complex)[..., 0]
        np.testing.assert_allclose(got, theirs(real + 1j * imag, axis=0), atol=1e-13 * length**0.5)
    single = inspan.fft(real[:, 0].astype(np.float32))
    assert single.dtype == np.float32
    np.testing.assert_allclose(single[:, 1], np.fft.fft(real[:, 0]).imag, atol=1e-6 * length**0.5)
