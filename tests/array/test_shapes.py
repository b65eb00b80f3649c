"""Making arrays, indexing them, and the mistakes that are caught where they are written."""

import numpy as np
import pytest

import inspan
from support.arrays import assert_same, running_on

X = np.arange(2 * 3 * 4 * 5).reshape(2, 3, 4, 5)


@pytest.mark.parametrize(
    "key",
    [
        np.s_[..., 1],
        np.s_[1, ..., None, ::-2],
        np.s_[:, 10:, -(10**30) : 10**30],
        np.s_[:, :, :: -(2**63)],
        np.s_[np.int32(1), np.uint8(2)],
        np.s_[[1, 0], :, [3, 0]],
        np.s_[:, [[0], [2]], [1, 3]],
        np.s_[:, 0, :, [1, 2]],
        np.s_[:, [0], ..., [1], 2],
        np.s_[:, X[0, :, :, 0] % 2 == 0, 1:],
        np.s_[[True, False]],
        np.s_[[]],
        np.s_[True],
        np.s_[()],
    ],
    ids=lambda key: repr(key)[:40],
)
def test_indexing(key):
    assert_same(inspan.array(X)[key], X[key])


@pytest.mark.parametrize("back_end", ["jit", "split"])
def test_views_of_views(back_end):
    x = np.random.default_rng(1).random((300, 200))
    with running_on(back_end):
        a = inspan.array(x)
        assert_same(inspan.roll(inspan.roll(a, 3, 1)[::2], -5, 1).T, np.roll(x[::2], -2, 1).T)
        assert_same(a.T[3:] + a[:, :197].T, x.T[3:] + x[:, :197].T)
        assert_same(inspan.roll(a, 250), np.roll(x, 250))
        assert_same((a + a[0]).T.reshape(-1)[::7], (x + x[0]).T.reshape(-1)[::7])
        assert_same(
            inspan.shift(a, 2, 0, "constant", 9),
            np.pad(x, [(2, 0), (0, 0)], constant_values=9)[:-2],
        )
        assert_same(inspan.shift(a, -3), np.pad(x, [(0, 0), (0, 3)], "edge")[:, 3:])
        assert_same(inspan.stack([a, -a], -1), np.stack([x, -x], -1))
        assert_same(inspan.concatenate([a[:, :0], a, a[:, :3]], 1), np.c_[x, x[:, :3]])
        assert_same(inspan.diff(a, 2, 0), np.diff(x, 2, 0))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("arange", [5]),
        ("arange", [10, -3, -4]),
        ("arange", [3, 1]),
        ("arange", [0.1, 2, 0.3]),
        ("arange", [-(2**63), 2**63 - 1, 2**62]),
        ("linspace", [0.1, 7, 30]),
        ("linspace", [1, 0, 7, False]),
        ("linspace", [1, 2, 1]),
        ("eye", [4]),
        ("zeros", [(2, 0)]),
        ("ones", [3, "uint8"]),
        ("full", [(2, 3), [1, 2, 3]]),
        ("zeros_like", [X]),
        ("moveaxis", [X, 0, -2]),
        ("swapaxes", [X, 1, -1]),
        ("expand_dims", [X, -1]),
        ("squeeze", [X[:1, :, :1]]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_making_and_rearranging(name, arguments):
    assert_same(getattr(inspan, name)(*arguments), getattr(np, name)(*arguments))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda a: a + inspan.ones((4, 3)), "(3, 4) and (4, 3) cannot be broadcast"),
        (lambda a: inspan.where(a > 0, a, [1, 2]), "(3, 4) and (2,)"),
        (lambda a: a @ a, "shapes (3, 4) and (3, 4)"),
        (lambda a: inspan.ones((2, 3, 3)) @ inspan.ones((4, 3, 3)), "(2, 3, 3) and (4, 3, 3)"),
        (lambda a: a.reshape(5, -1), "shape (3, 4) cannot take the shape (5, -1)"),
        (lambda a: inspan.concatenate([a, a.T]), "(3, 4) and (4, 3)"),
        (lambda a: inspan.stack([a, a[0]]), "(3, 4) and (4,)"),
        (lambda a: inspan.broadcast_to(a, (4,)), "(3, 4) cannot be broadcast to (4,)"),
        (lambda a: inspan.solve(a, a), "square matrix"),
        (lambda a: a[a[0] > 0], "mask of shape (4,) does not suit the shape (3, 4)"),
        (lambda a: a[3], "index 3 is out of range for axis 0 of the shape (3, 4)"),
        (lambda a: a[:, [0, -5]], "index -5 is out of range for axis 1"),
        (lambda a: inspan.scatter(a, [3], 1), "index 3 is out of range"),
        (lambda a: a[0, 0, 0], "3 indices are too many"),
        (lambda a: a[0.5], "indices must be integers, not float64"),
        (lambda a: a[::0], "step of a slice"),
        (lambda a: a[1.0:], "must each be a whole number"),
        (lambda a: a.sum(2), "(3, 4) has no axis 2"),
        (lambda a: a.sum((0, -2)), "named twice"),
        (lambda a: a & a, "& takes integers or booleans, not float64 and float64"),
        (lambda a: a.astype("datetime64[s]"), "dtype must be one of bool"),
        (lambda a: a + "one", "must be numbers"),
        (lambda a: (a + 1j) // 2, "complex"),
        (lambda a: bool(a), "(3, 4) is not one number"),
        (lambda a: a.__setitem__(0, [1, 2]), "(2,) cannot be assigned to a part of shape (4,)"),
        (lambda a: inspan.shift(a, 1, edge="mirror"), "one of clamp, wrap, constant, not 'mirror'"),
        (lambda a: inspan.array([300], "uint8"), "300 out of bounds for uint8"),
        (lambda a: a.max(1.0), "axis must be a whole number, not 1.0"),
        (lambda a: inspan.zeros(-1), "shape must be 0 or more"),
        (lambda a: inspan.zeros([1] * 33), "32 axes"),
        (lambda a: inspan.zeros((2**30, 2**30)), "too many elements"),
        (lambda a: inspan.zeros((0, 2**40, 2**40)), "too many elements"),
        (lambda a: np.asarray(inspan.ones(2**40)), "this process may have"),
        (lambda a: inspan.bincount([10**12]), "limit is 2^28"),
        (lambda a: inspan.array(np.ma.masked_less([1, 2], 2)), "masked"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(inspan.Error) as caught:
        mistake(inspan.ones((3, 4)))
    assert message in str(caught.value)
