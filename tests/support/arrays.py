"""What the tests of the array language share."""

import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import inspan

TYPES = [np.dtype(name) for name in ["bool", "uint8", "int32", "int64", "float32", "float64"]]
MORE_TYPES = "int8 int16 uint16 uint32 uint64 float16 complex64 complex128"
ALL_TYPES = TYPES + [np.dtype(name) for name in MORE_TYPES.split()]
HAS_AVX2 = " avx2 " in Path("/proc/cpuinfo").read_text()
# The settings of inspan.using, and variables of the environment.
BACK_ENDS = {
    "jit": ({"devices": "cpu", "threads": 3}, {}),
    "avx2": ({"devices": "cpu", "threads": 2}, {"INSPAN_SIMD": "avx2"} if HAS_AVX2 else {}),
    "interpreter": ({"devices": "cpu", "threads": 1}, {"INSPAN_JIT": "0"}),
    "baseline": ({"devices": "cpu", "threads": 2}, {"INSPAN_SIMD": "baseline"}),
    "pocl": ({"devices": "opencl:0"}, {}),
    "split": ({"devices": "cpu,opencl:0,opencl:1", "split": [30, 45, 25]}, {}),
}
# The bundle runs these tests on a card.
if CARD := os.environ.get("INSPAN_TEST_DEVICE"):
    BACK_ENDS["pocl"] = ({"devices": CARD}, {})
    BACK_ENDS["split"] = ({"devices": f"cpu,{CARD}", "split": [30, 70]}, {})
ON_CPU = ["jit", "avx2", "interpreter", "baseline"]


@contextmanager
def running_on(back_end):
    """A device that leaves work to the CPU warns, and warnings fail these tests."""
    settings, variables = BACK_ENDS[back_end]
    # Not mock.patch.dict, which rebuilds the environment while a driver's threads read it.
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        with inspan.using(**settings), np.errstate(all="ignore"):
            yield


def special_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind != "f":
        ends = np.iinfo(dtype)
        small = [0, 1, 2, 3, 7, 8, 31, 32, 63, 64, 100, -1, -2, -7]
        return np.array(
            [n for n in small if n >= ends.min] + [ends.min, ends.min + 1, ends.max], dtype
        )
    ends = np.finfo(dtype)
    sizes = [0, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, 7.25, 200, 300.7, 1e9, 3e9, 1e19, ends.tiny, ends.max]
    return np.array([*sizes, *np.negative(sizes), np.inf, -np.inf, np.nan], dtype)


def random_values(random, shape, dtype):
    """Small numbers with many ties. The floats are quarters, so their sums are exact."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.5)
    if dtype.kind == "c":
        real, imaginary = random_values(random, (2, *np.broadcast_shapes(shape)), float)
        return np.asarray(real + 1j * imaginary, dtype)
    numbers = random.integers(0 if dtype.kind == "u" else -40, 40, shape)
    return np.asarray(numbers / 4 if dtype.kind == "f" else numbers).astype(dtype)


def cast(x, dtype):
    """As NumPy does on x86-64. Elsewhere it differs for a float that the integer cannot hold."""
    dtype = np.dtype(dtype)
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x.astype(dtype)
    through = np.dtype("int32") if dtype == np.uint8 else dtype
    lowest = float(np.iinfo(through).min)
    return np.where((x > lowest) & (x < -lowest), x, lowest).astype(through).astype(dtype)


def widened(expected):
    """NumPy's result in the type that inspan has for it."""
    expected = np.asarray(expected)
    wider = {"int8": "int32", "uint64": "int64", "float16": "float32"}
    return expected.astype(wider.get(expected.dtype.name, expected.dtype))


def assert_same(got, expected, ulps=0, zeros_have_signs=False, note=""):
    expected = widened(expected)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype), note
    got = np.asarray(got)
    if ulps and expected.dtype.kind == "f":
        limits = np.finfo(expected.dtype)
        np.testing.assert_allclose(got, expected, ulps * limits.eps, limits.tiny, err_msg=note)
    else:
        np.testing.assert_array_equal(got, expected, note)
    if zeros_have_signs and expected.dtype.kind == "f":
        zero = (expected == 0) & (got == 0)
        np.testing.assert_array_equal(np.signbit(got[zero]), np.signbit(expected[zero]), note)
