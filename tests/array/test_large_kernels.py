"""The forms and trees that only large arrays get, against NumPy and against the CPU's own bits."""

import numpy as np
import pytest

import inspan
from support.arrays import assert_same, random_values, running_on

ON_DEVICES = pytest.mark.parametrize("back_end", ["pocl", "split"])
EVERYWHERE = pytest.mark.parametrize("back_end", ["jit", "baseline", "pocl", "split"])


def clamped(x, by, axis):
    places = np.clip(np.arange(x.shape[axis]) - by, 0, x.shape[axis] - 1)
    return np.take(x, places, axis)


def on_cpu(make):
    with running_on("interpreter"):
        return np.asarray(make())


@ON_DEVICES
@pytest.mark.parametrize("shape", [(260, 256), (257, 259), (70_000,), (70_001,), (9, 88, 96)])
def test_shifts_at_every_edge(back_end, shape):
    x = random_values(np.random.default_rng(0), shape, "float32")
    a = inspan.asarray(x)
    moves = [(1, -1), (-3, -1), (-1, 0), (2, 0)]
    with running_on(back_end):
        assert_same(
            sum(inspan.shift(a, *move) * 2 - inspan.roll(a, *move) for move in moves),
            sum(clamped(x, *move) * 2 - np.roll(x, *move) for move in moves),
        )
        assert_same(
            inspan.shift(a, 40, -1) + inspan.roll(a, -7, 0),
            clamped(x, 40, -1) + np.roll(x, -7, 0),
        )


@ON_DEVICES
def test_maps_of_every_width_and_alignment(back_end):
    random = np.random.default_rng(1)
    x = random_values(random, (300, 304), "float32")
    bytes_, line = random_values(random, 70_003, "uint8"), random_values(random, 304, "float64")
    cases = [
        lambda x, b, _: b + b // 3,
        lambda x, b, _: b[1:] * x.ravel()[:70_002],
        lambda x, b, _: b[16:] > x.ravel()[4:69_991],
        lambda x, _, line: x * line + x[:, :1],
        lambda x, *_: x[1:-1, 2:] - x[2:, 1:-1],
        lambda x, *_: x[:, :300] + x.T[:300],
        lambda x, *_: x[:299, :301].T * 2,
        lambda x, *_: x.reshape(-1, 3).T + 1,
        lambda x, *_: x.reshape(10, 30, 304).transpose(2, 0, 1) + 1,
        lambda x, *_: x[::-1, ::-1] + x,
    ]
    lazy = [inspan.asarray(each) for each in (x, bytes_, line)]
    with running_on(back_end):
        for number, case in enumerate(cases):
            assert_same(case(*lazy), case(x, bytes_, line), note=str(number))


SHAPES = [
    ((4_300_000,), 0),
    ((3, 70_000), 1),
    ((70, 17_000), 1),
    ((900, 300), 1),
    ((40_000, 9), 1),
    ((90_000, 2), 0),
    ((30_000, 19), 0),
    ((700, 1100), 0),
    ((5, 3000, 40), 1),
    ((80, 1500, 3), 1),
]


@EVERYWHERE
@pytest.mark.parametrize(("shape", "axis"), SHAPES)
def test_trees(back_end, shape, axis):
    random = np.random.default_rng(2)
    whole = random_values(random, shape, "int32")
    real = inspan.asarray(random.random(shape) ** 8)
    with running_on(back_end):
        for name in "sum", "argmax", "cumsum":
            assert_same(
                getattr(inspan, name)(whole, axis), getattr(np, name)(whole, axis), note=name
            )
        assert_same(inspan.cummin(whole, axis), np.minimum.accumulate(whole, axis))
        sums, running = np.asarray(real.sum(axis)), np.asarray(inspan.cumsum(real, axis))
    assert_same(sums, on_cpu(lambda: real.sum(axis)))
    assert_same(running, on_cpu(lambda: inspan.cumsum(real, axis)))
    exact = np.cumsum(np.asarray(real), axis, np.longdouble).astype(float)
    assert_same(running, exact, ulps=64)
    assert_same(sums, exact.take(-1, axis), ulps=16)
    assert (np.diff(running, axis=axis) >= 0).all()


@EVERYWHERE
def test_the_first_nan_or_best_is_found_across_tiles(back_end):
    x = np.zeros((2, 50_000, 6), "float32")
    x[0, [20_000, 45_000]] = 1
    x[1, [30_001, 40_000], :3] = np.nan
    with running_on(back_end):
        assert_same(inspan.argmax(x, 1), x.argmax(1))
        assert_same(inspan.argmin(x[1, :, 0]), x[1, :, 0].argmin())


@EVERYWHERE
def test_a_running_product_overflows_only_where_numpys_does(back_end):
    x = np.r_[1e-200, np.ones(4000), 1e200, 1e200, 0, np.full(2000, 4.0)]
    with running_on(back_end):
        assert_same(inspan.cumprod(x), np.cumprod(x))


@ON_DEVICES
@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64", "float32", "float64"])
def test_radix_sort(back_end, dtype):
    random = np.random.default_rng(3)
    with running_on(back_end):
        for shape in (2049,), (5, 9001), (1_100_000 if dtype == "float32" else 70_000,):
            x = random.integers(0, 256, (*shape, np.dtype(dtype).itemsize), "uint8").view(dtype)[
                ..., 0
            ]
            x[..., ::3] = random_values(random, x[..., ::3].shape, dtype)
            assert_same(inspan.sort(x), np.sort(x))
            assert_same(inspan.argsort(x), np.argsort(x, kind="stable"))


@ON_DEVICES
@pytest.mark.parametrize(("rows", "width"), [(3, 1), (700, 1), (40, 5), (9000, 2)])
def test_scatter(back_end, rows, width):
    random = np.random.default_rng(4)
    indices = np.where(random.random(150_000) < 0.5, 1, random.integers(0, rows - 1, 150_000))
    whole = random.integers(-(2**62), 2**62, (150_000, width))
    real = random.standard_normal((150_000, width)).astype("float32")
    tied = np.where(real > 0, real * 0, np.where(real < -4, np.nan, real * 0))
    with running_on(back_end):
        for values, how in (
            (whole, "add"),
            (whole, "max"),
            (real, "set"),
            (tied, "min"),
            (real, "add"),
        ):
            base = np.full((rows, width), -0.0).astype(values.dtype)
            result = inspan.scatter(base, indices, values, how)
            expected = on_cpu(lambda: inspan.scatter(base, indices, values, how))  # noqa: B023
            assert_same(result, expected, zeros_have_signs=True, note=how)
            assert_same(result[-1], base[-1], zeros_have_signs=True)
    exact = np.zeros((rows, width))
    np.add.at(exact, indices, real)
    np.testing.assert_allclose(result, exact, atol=0.02)


@ON_DEVICES
@pytest.mark.parametrize("bins", [1, 100, 4096, 50_000])
def test_counts(back_end, bins):
    x = np.random.default_rng(5).integers(0, bins, 200_001)
    with running_on(back_end):
        assert_same(inspan.bincount(x), np.bincount(x))


@ON_DEVICES
@pytest.mark.parametrize(
    ("batch", "rows", "depth", "columns"),
    [
        (1, 515, 37, 518),
        (1, 9, 20_001, 70),
        (1, 3001, 20, 7),
        (1, 5, 33, 700),
        (301, 9, 10, 11),
        (7, 30, 600, 20),
        (1, 40, 9000, 1),
        (3, 700, 90, 1),
    ],
)
def test_products(back_end, batch, rows, depth, columns):
    random = np.random.default_rng(6)
    a = random_values(random, (batch, rows, depth), "float32")
    b = random_values(random, (batch, depth, columns), "float32")

    def turned(x):
        return inspan.asarray(x.swapaxes(1, 2).copy()).transpose(0, 2, 1)

    with running_on(back_end):
        assert_same(inspan.asarray(a) @ inspan.asarray(b), a @ b)
        assert_same(turned(a) @ turned(b), a @ b)


@ON_DEVICES
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_transforms(back_end, dtype):
    random = np.random.default_rng(7)
    with running_on(back_end):
        for length in 1, 2, 8, 16, 30030, 17, 1009, 2**17:
            x = random.standard_normal((2, 3, length)).astype(dtype)
            given = x[0].astype(float) + 1j * x[1]
            for ours, theirs in (inspan.fft, np.fft.fft), (inspan.ifft, np.fft.ifft):
                pairs = np.asarray(ours(x[0], x[1]))
                assert pairs.dtype == dtype
                error = np.linalg.norm(pairs[..., 0] + 1j * pairs[..., 1] - theirs(given))
                bound = (8 + np.log2(length)) * np.finfo(dtype).eps
                assert error <= bound * np.linalg.norm(theirs(given)), length


@ON_DEVICES
@pytest.mark.parametrize(("batch", "size"), [(1000, 3), (5, 40), (3, 170)])
def test_systems(back_end, batch, size):
    random = np.random.default_rng(8)
    a, b = random.standard_normal((batch, size, size)), random.standard_normal((batch, size, 2))
    with running_on(back_end):
        x = np.asarray(inspan.linalg.solve(a, b))
        assert np.abs(a @ x - b).max() < 1e-13 * size * np.abs(x).max()
        a[2, -1] = 0
        with pytest.raises(inspan.Error, match="at place 2 of the batch is singular"):
            inspan.linalg.solve(a, b)


@pytest.mark.parametrize("back_end", ["jit", "pocl"])
def test_nothing_overflows_on_the_way_to_a_result_that_does_not(back_end):
    with running_on(back_end):
        assert_same(inspan.linalg.solve(np.eye(5) * 1e-310, np.full(5, 1e-310)), np.ones(5))
        assert float(inspan.fft(np.full(1009, 1e304))[0, 0]) == pytest.approx(1009e304)
