"""Assignment gives NumPy's result, in place where it can, and changes no other array."""

import numpy as np
import pytest

import inspan
import inspan.numpy as xp
from support.arrays import ALL_TYPES, random_values, running_on


def address_of(a):
    return np.asarray(a).ctypes.data


def random_index(random, shape):
    def pick(*options):
        return options[random.integers(len(options))]

    if random.random() < 0.2:
        return random.random(shape[: pick(1, 2, 3)]) < 0.5
    places = random.permutation(min(shape))[:2] - pick(0, 0, min(shape))
    slices = slice(None), slice(1, -1), slice(None, None, -2), slice(3, 1)
    return tuple(pick(*slices, *slices, 0, -1, places) for _ in shape[: pick(1, 2, 3, 3)])


@pytest.mark.parametrize(("back_end", "rounds"), [("jit", 40), ("pocl", 1), ("split", 1)])
def test_a_series_of_random_assignments(back_end, rounds):
    random = np.random.default_rng(rounds + len(back_end))
    with running_on(back_end):
        for dtype in ALL_TYPES * rounds:
            x = random_values(random, (4, 5, 19), dtype)
            a, earlier = xp.asarray(x), []
            for _ in range(4):
                if random.random() < 0.4:
                    earlier.append((x.copy(), [a.copy, a.conj, a.__array__][len(earlier) % 3]()))
                index = random_index(random, x.shape)
                if random.random() < 0.5:
                    x[index], a[index] = np.flip(x)[index], xp.flip(a)[index]
                else:
                    x[index] = a[index] = random_values(random, x[index].shape[-1:], dtype)
            np.testing.assert_array_equal(np.asarray(a), x, strict=True)
            for place, (expected, kept) in enumerate(earlier):
                conjugated = expected.conj() if place % 3 == 1 else expected
                np.testing.assert_array_equal(np.asarray(kept), conjugated)


def test_a_stencil_updates_its_interior_in_place():
    def relax(u):
        u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
        u[0] += 1

    x = np.random.default_rng(1).random((300, 200))
    with inspan.using("cpu"):
        a = xp.asarray(x)
        first = address_of(a)
        for _ in range(5):
            relax(a)
            relax(x)
            assert address_of(a) == first
    np.testing.assert_array_equal(a, x)


@pytest.mark.parametrize("key", [np.s_[1:-1, 1:], np.s_[::-2, ::3], np.s_[2:], np.s_[:2, 5:]])
def test_threads_share_a_large_assignment(key):
    x = np.random.default_rng(2).random((7, 90_001))
    a = xp.asarray(x)
    with inspan.using("cpu", threads=3):
        for value in x[key] * 2, x[key][0] + 1, 5:
            x[key] = a[key] = value
            np.testing.assert_array_equal(a, x)


def test_numpys_functions_that_write_assign():
    x, a = np.arange(6.0), xp.arange(6.0)
    before = a.copy()
    for each in x, a:
        np.putmask(each, each > 3, -each)
        np.place(each, each < 0, [7, 8])
        np.put_along_axis(each, np.array([0]), 9, axis=0)
    assert (a.tolist(), before.tolist()) == (x.tolist(), list(range(6)))


def test_borrowed_memory_is_not_written():
    x = np.zeros(5)
    a = xp.asarray(x, copy=False)
    a[1:] = 2
    assert (a.tolist(), x.tolist()) == ([0, 2, 2, 2, 2], [0] * 5)


def test_assigning_through_a_view_is_refused_while_its_array_lives():
    a = xp.zeros((2, 3))
    row = a[0]
    with pytest.raises(inspan.Error, match="view"):
        row[1] = 5
    del a
    row[1] = 5
    assert row.tolist() == [0, 5, 0]


@pytest.mark.parametrize(
    "mistake",
    """a[3] | a[0, 0, 0] | a[[0, 9]] | a[0.5] | a[a[0] > 0] | a + a.T | a.reshape(5) | a @ a
    | a.sum(2) | a & a | (a + 1j) // 2 | bool(a) | float(a) | a[:0].max() | a[::0]
    | np.concatenate([a, a.T]) | np.linalg.inv(a[:, :3]) | np.linalg.cholesky(-a[:, :3])
    | a.astype('int8') + 300 | a.__setitem__(3, 1) | a.__setitem__(([0, 9], 0), 1)
    | a.__setitem__(0, [1, 2]) | a.__setitem__(a > 0, [1, 2]) | a.__delitem__(0)
    | a.astype('uint8').__setitem__(0, 300) | np.einsum('ij,jk', a, a)""".split("|"),
)
def test_a_mistake_raises_what_numpy_raises_and_changes_nothing(mistake):
    kinds = IndexError, ValueError, TypeError, OverflowError, np.linalg.LinAlgError
    with pytest.raises(kinds) as theirs:
        eval(mistake.strip(), {"np": np, "a": np.ones((3, 4))})
    a = xp.ones((3, 4))
    with pytest.raises(inspan.Error) as ours:
        eval(mistake.strip(), {"np": xp, "a": a})
    assert all(isinstance(ours.value, kind) for kind in kinds if isinstance(theirs.value, kind))
    assert a.tolist() == [[1] * 4] * 3
