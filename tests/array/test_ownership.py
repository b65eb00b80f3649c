"""Nothing that a user does to their own memory reaches a result, and results hold little."""

import collections
import pickle

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import inspan
from support.arrays import assert_same
from support.program import SANITIZED, run_python

UNCHANGED = {
    "power": lambda a: a**1,
    "plus": lambda a: +a,
    "stack": lambda a: inspan.stack([a]),
    "concatenate": lambda a: inspan.concatenate([a]),
    "flatten": lambda a: a.flatten(),
    "reshape": lambda a: a.reshape(a.shape),
    "roll": lambda a: inspan.roll(a, 0),
    "astype": lambda a: a.astype(a.dtype),
    "sum": lambda a: a.sum(axis=0),
    "slice": lambda a: a[:],
    "transpose": lambda a: a.T.T,
    "eval": lambda a: inspan.eval("a", a=a).value,
}


@pytest.mark.parametrize("size", [1000, 1 << 20])
@pytest.mark.parametrize("take", [inspan.asarray, inspan.from_dlpack, inspan.array])
def test_a_refilled_buffer_changes_no_result(take, size):
    buffer, means = np.empty(size), []
    view = buffer[::-2]
    view.flags.writeable = False
    for step in range(4):
        buffer[:] = step
        means.append([take(buffer).mean(), take(view).mean()])
    assert [[float(mean) for mean in pair] for pair in means] == [[k, k] for k in range(4)]


@pytest.mark.parametrize("name", UNCHANGED)
def test_a_computed_result_owns_its_memory(name):
    x = np.arange(5000.0).reshape(1, -1)
    result = UNCHANGED[name](inspan.asarray(x, copy=False))
    shown = np.asarray(result)
    x += 100
    for values in shown, np.asarray(result), np.asarray(result + 0):
        assert np.array_equal(values.ravel(), np.arange(5000))


def test_an_unpickled_array_is_copied_though_it_lies_in_bytes():
    x = pickle.loads(pickle.dumps(np.zeros(5000)))
    a = inspan.asarray(np.broadcast_to(x, (2, 5000)))
    x += 1
    assert float(a.sum()) == 0


def test_what_cannot_change_is_not_copied(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(5000.0))
    for mode, is_shared in ("r", True), ("r+", False), ("c", False):
        mapped = np.load(tmp_path / "a.npy", mmap_mode=mode)
        assert np.shares_memory(np.asarray(inspan.asarray(mapped)), mapped) == is_shared
        assert not np.shares_memory(np.asarray(inspan.asarray(mapped, copy=True)), mapped)


@pytest.mark.parametrize("values", [[1, 2], np.arange(3, dtype="int16"), np.arange(3, dtype=">f8")])
def test_borrowing_what_needs_a_copy_is_refused(values):
    with pytest.raises(ValueError, match="copy=False"):
        inspan.asarray(values, copy=False)


@pytest.mark.parametrize("copy", [None, False])
def test_any_byte_but_0_is_true(copy):
    mask = np.asarray(Image.new("1", (8, 1), 1))
    assert mask.view(np.uint8).max() == 255
    m = inspan.asarray(mask, copy=copy)
    assert (int(m.sum()), int((~m).sum()), int((m == np.True_).sum())) == (8, 0, 8)
    assert inspan.arange(8).reshape(1, 8)[m].tolist() == list(range(8))
    assert inspan.eval("sum(m)", m=mask).value == 8


def test_a_users_ufunc_is_not_taken_for_ours():
    class Step:
        """As numba.vectorize makes it."""

        __name__, nout = "step", 1

        def __call__(self, one, other):
            return one * 100 + other

    a = inspan.array([1, 2])
    assert a.__array_ufunc__(Step(), "__call__", a, 5).tolist() == [105, 205]


def test_what_numpy_writes_to_an_array_reaches_no_earlier_result():
    a = inspan.array([1.0, 2.0])
    doubled, exported = a * 2, np.asarray(a)
    np.add.at(a, [0, 0], 5)
    assert np.add(a, 1, out=a).tolist() == [12, 3]
    np.copyto(a, 7)
    assert (a.tolist(), doubled.tolist(), exported.tolist()) == ([7, 7], [2, 4], [1, 2])


def test_numpys_answer_or_an_error():
    a = inspan.arange(3)
    assert np.asarray(a).dtype.type is np.int64
    assert list(pd.DataFrame({"a": np.asarray(a)}).select_dtypes("int64")) == ["a"]
    nothing = None
    assert_same(a == nothing, np.arange(3) == nothing)
    assert_same(a != nothing, np.arange(3) != nothing)
    assert np.concatenate(collections.deque([a, a])).tolist() == [0, 1, 2, 0, 1, 2]
    with pytest.raises(inspan.Error, match="not a length"):
        inspan.fft(a, 8)


@pytest.mark.skipif(SANITIZED, reason="ASan holds on to freed memory")
@pytest.mark.parametrize("kept", ["u.std()", "u[5, 5]", "u[0] * 2", "u.max() - u.min()", "u > 0.5"])
@pytest.mark.parametrize("step", ["inspan.evaluate(u)", "pass"])
def test_a_list_of_small_results_keeps_no_field_alive(kept, step):
    code = f"""
u, log = inspan.asarray(np.random.default_rng(1).random((512, 512))), []
for step in range(400):
    u = (u + inspan.roll(u, 1, 0)) / 2
    {step}
    log.append({kept})
    if step in (50, 399):
        print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1024)
"""
    # On a busy machine `auto` may open the driver, which takes 60 MiB.
    early, late = map(int, run_python(code, INSPAN_OPENCL_LIBRARY="absent").split())
    assert late - early < 150  # MiB; the fields take 700.
