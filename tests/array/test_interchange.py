"""NumPy, DLPack and Python's own protocols."""

import copy
import gc
import pickle

import numpy as np
import pytest

import inspan
from support.arrays import TYPES, assert_same


class OnlyDlpack:
    def __init__(self, source, **forced):
        self.source, self.forced = source, forced

    def __dlpack__(self, **wishes):
        return self.source.__dlpack__(**wishes | self.forced)

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_borrowing_copies_nothing_on_the_way_in_or_out(dtype):
    x = np.arange(12).reshape(3, 4).astype(dtype)
    for take, given in (
        (inspan.asarray, x),
        (inspan.from_dlpack, x),
        (inspan.asarray, OnlyDlpack(x)),
    ):
        assert not np.shares_memory(np.asarray(take(given)), x)
        a = take(given, copy=False)
        for back in (
            np.asarray(a),
            np.from_dlpack(a),
            np.from_dlpack(OnlyDlpack(a, max_version=None)),
        ):
            assert np.shares_memory(back, x)
            assert_same(back, x)
    assert not np.shares_memory(np.asarray(inspan.array(x)), x)
    lazy = inspan.asarray(x) * True
    assert np.shares_memory(np.asarray(lazy), np.from_dlpack(lazy))


def test_strided_memory_is_borrowed_too():
    x = np.zeros((6, 8))
    views = [x.T, x[::-2, 1::3], np.broadcast_to(x[0], (3, 8)), x[2, 3, ...]]
    borrowed = [inspan.asarray(view, copy=False) for view in views]
    assert not any(np.asarray(a).any() or inspan.sort(a, None)[-1] for a in borrowed)
    x[...] = np.arange(48).reshape(6, 8)
    for a, view in zip(borrowed, views, strict=True):
        assert_same(a + 1, view + 1)


def test_other_types_and_layouts_are_converted():
    packed = np.zeros(4, [("flag", "u1"), ("value", "f8")])
    packed["value"] = [1, 2, 3, 4]
    for x, dtype in [
        (np.arange(5, dtype="int16"), "int32"),
        (np.arange(5, dtype="uint32"), "int64"),
        (np.arange(5, dtype="float16"), "float32"),
        (np.arange(5, dtype=">f8"), "float64"),
        (np.arange(5, dtype=np.dtype("f4").newbyteorder("<")), "float32"),
        (np.arange(5, dtype=np.longlong), "int64"),
        (packed["value"], "float64"),
        ([[1, 2.5]], "float64"),
        (range(3), "int64"),
    ]:
        for make in inspan.array, inspan.asarray:
            assert_same(make(x), np.asarray(x, dtype))


def test_results_are_read_only_and_outlive_their_arrays():
    lazy = inspan.asarray(np.arange(100_000.0)) + 1
    shared, own = np.asarray(lazy), np.array(lazy)
    own[0] = 7
    with pytest.raises(ValueError, match="read-only"):
        shared[0] = 7
    del lazy
    gc.collect()
    np.asarray(inspan.zeros(100_000))
    assert_same(shared, np.arange(100_000.0) + 1)


def test_numpys_own_functions_take_arrays():
    x = np.arange(6.0).reshape(2, 3)
    a = inspan.array(x)
    for lazy, expected in (
        (x - a, x - x),
        (np.float32(2) * a, 2 * x),
        (np.sqrt(a), np.sqrt(x)),
        (x @ a.T, x @ x.T),
    ):
        assert isinstance(lazy, inspan.Array)
        assert_same(lazy, expected)
    assert np.mean(a) == 2.5
    assert np.add.reduce(a).tolist() == [3, 5, 7]
    assert np.vstack([a, a]).shape == (4, 3)
    x += a
    assert_same(a * 2, x)


def test_an_array_behaves_as_python_expects():
    a = inspan.array([[1, 2], [3, 4]], "int32")
    assert (len(a), a.shape, a.ndim, a.size, a.nbytes) == (2, (2, 2), 2, 4, 16)
    assert [row.tolist() for row in a] == [[1, 2], [3, 4]]
    assert (int(a[1, 0]), float(a.mean()), bool(a.all()), "abcde"[a.max()]) == (3, 2.5, True, "e")
    assert repr(a[0]) == "Array([1, 2], dtype=int32)"
    assert repr(inspan.ones(10**10)) == "Array(shape=(10000000000,), dtype=float64)"
    assert f"{a.mean():.2f} {a[0]}" == "2.50 [1 2]"
    assert [each.tolist() for each in divmod(-a[1], 2)] == [[-2, -2], [1, 0]]
    assert (2**a)[1].tolist() == [8, 16]
    assert (3 in a, 5 in a, round(a.mean() / 3, 2)) == (True, False, 0.83)
    for twin in pickle.loads(pickle.dumps(a + 1)), copy.deepcopy(a + 1):
        assert_same(twin, np.array([[2, 3], [4, 5]], "int32"))
    before = a
    a += 1
    assert before[0, 0] == 1
