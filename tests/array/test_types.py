"""Every type at the ends of its range, and through files, text and other libraries."""

import subprocess

import numpy as np
import pytest

import inspan
import inspan.numpy as xp
from support.arrays import ALL_TYPES, ON_CPU, random_values, running_on, special_values
from support.program import PROGRAM

EVERYWHERE = [*ON_CPU, "pocl"]
NARROW = ["int8", "int16", "uint16", "uint32", "uint64"]


def assert_identical(got, expected, note=""):
    np.testing.assert_array_equal(np.asarray(got), expected, note, strict=True)


@pytest.mark.parametrize("back_end", EVERYWHERE)
@pytest.mark.parametrize("dtype", NARROW)
def test_integers_wrap_and_divide_as_numpys_do(dtype, back_end):
    x = special_values(dtype)
    names = "add subtract multiply floor_divide remainder maximum less left_shift right_shift"
    with running_on(back_end):
        a = xp.asarray(x)
        for name in names.split():
            assert_identical(
                getattr(xp, name)(a[:, None], a), getattr(np, name)(x[:, None], x), name
            )
        assert_identical(xp.sort(a), np.sort(x))
        assert_identical(a.astype("float32"), x.astype("float32"))


@pytest.mark.parametrize("dtype", [*NARROW, "uint8", "int32", "int64"])
def test_division_by_a_number(dtype):
    ends = np.iinfo(dtype)
    x = np.random.default_rng(1).integers(ends.min, ends.max, 3000, dtype, endpoint=True)
    x = np.concatenate([x, special_values(dtype)])
    with np.errstate(all="ignore"):
        for divisor in special_values(dtype).tolist():
            assert_identical(xp.asarray(x) // divisor, x // divisor, str(divisor))
            assert_identical(xp.asarray(x) % divisor, x % divisor, str(divisor))


@pytest.mark.parametrize("back_end", ON_CPU)
@pytest.mark.parametrize("bits", [20, 33, 50, 51, 52, 54, 63])
def test_int64_of_every_size(bits, back_end):
    random = np.random.default_rng(bits)
    x, y = random.integers(-(2**bits), 2**bits, (2, 3000))
    y >>= random.integers(0, bits, y.size)
    with running_on(back_end):
        x[::2] = x[::2] // y[::2] * y[::2] - random.integers(0, 2, 1500)  # At and near a multiple.
        a, b = xp.asarray(x), xp.asarray(y)
        assert_identical(a.astype(float), x.astype(float))
        assert_identical(abs(a * b) >> (b & 63), abs(x * y) >> (y & 63))
        assert_identical(a >> b, x >> y)
        assert_identical(a // b, x // y)
        assert_identical(
            abs(a).astype("u8") // b.astype("u8"), abs(x).astype("u8") // y.astype("u8")
        )
        assert_identical(abs(a).astype("u8") // 7, abs(x).astype("u8") // 7)


@pytest.mark.parametrize("back_end", ON_CPU)
def test_hypot_of_float32_is_symmetric_and_right_at_every_size(back_end):
    random = np.random.default_rng(6)
    x, y = (random.normal(size=(2, 5000)) * 2.0 ** random.integers(-149, 124, 5000)).astype("f")
    with running_on(back_end):
        got = np.asarray(xp.hypot(xp.asarray(x), xp.asarray(y)))
        assert_identical(xp.hypot(xp.asarray(y), xp.asarray(x)), got)
    np.testing.assert_array_max_ulp(got, np.hypot(x, y, dtype=float).astype("f"), 2)


@pytest.mark.parametrize("back_end", ON_CPU)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_tall_matrix_of_every_width_times_few_columns(dtype, back_end):
    random = np.random.default_rng(7)
    with running_on(back_end):
        for width in range(1, 70):
            x, y = (random_values(random, (300, columns), dtype) for columns in (width, 3))
            a, b = xp.asarray(x), xp.asarray(y)
            assert_identical(a.T @ b[:, 0], x.T @ y[:, 0], str(width))
            assert_identical(b.T @ a, y.T @ x, str(width))


@pytest.mark.parametrize(
    "text",
    """u * 11400714819323198485; u * 0x9E37_79B9_7F4A_7C15 >> 7; u + (1 << 63); u & 2**64 - 1
    u ^ 2**100 // 3**40; u * (3**70 % 2**64); u + (~5 & 2**64 - 1); u + (-(2**70) >> 8) * -2
    i % (2**63 - 1); i + -(2**63); i + -9223372036854775808; i + -7 // 2 + -7 % 2 + 7 % -2
    i + ((2**65 | 5) - 2**65)""".replace("\n", ";").split(";"),
)
def test_large_integers_in_text_are_exact(text):
    arrays = {"u": np.uint64([1, 2, 2**63 + 3]), "i": np.int64([2**62 + 1, 5])}
    assert_identical(inspan.eval(text.strip(), **arrays).value, eval(text.strip(), arrays))


def test_uint64_and_int64_compare_by_value():
    x, y = special_values("uint64")[:, None], special_values("int64")
    for name in "less", "equal", "greater_equal":
        assert_identical(getattr(xp, name)(xp.asarray(x), xp.asarray(y)), getattr(np, name)(x, y))


@pytest.mark.parametrize("back_end", EVERYWHERE)
def test_every_float16_and_the_numbers_between(back_end):
    halves = np.arange(2**16, dtype="uint16").view("float16")
    with running_on(back_end):
        assert_identical(xp.asarray(halves).astype("float32"), halves.astype("float32"))
        ordered = np.sort(halves.astype(float))
        middles = (ordered[1:] + ordered[:-1]) / 2
        for dtype in "float32", "float64":
            ties = np.append(middles, 65520).astype(dtype)
            x = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
            assert_identical(xp.asarray(x).astype("float16"), x.astype("float16"))
        a = xp.asarray(halves)
        assert_identical(a * 0.3 + a, halves * 0.3 + halves)


@pytest.mark.parametrize("back_end", ON_CPU)
@pytest.mark.parametrize("name", ["exp", "log", "tanh", "power", "hypot"])
def test_functions_of_float64_are_within_four_units_in_the_last_place(name, back_end):
    random = np.random.default_rng(5)
    ends = special_values(float)
    wide = random.normal(size=20_000) * 2.0 ** random.integers(-1074, 1020, 20_000)
    near_one = 1 + random.normal(size=20_000) * 2.0 ** random.integers(-50, 0, 20_000)
    x = np.concatenate(
        [wide, near_one, random.uniform(-750, 750, 20_000), random.normal(size=20_000) * 3]
    )
    with running_on(back_end):
        # Powers of every size that float64 has.
        y = (
            random.uniform(-760, 720, x.size) / np.log(abs(x))
            if name == "power"
            else random.permutation(x)
        )
        y[::5] = np.rint(y[::5])
        operands = np.append(x, np.repeat(ends, ends.size)), np.append(y, np.tile(ends, ends.size))
        operands = operands[: getattr(np, name).nin]
        exact = getattr(np, name)(*(one.astype(np.longdouble) for one in operands))
        got, rounded = (
            np.asarray(getattr(xp, name)(*map(xp.asarray, operands))),
            exact.astype(float),
        )
        finite = np.isfinite(rounded)
        assert_identical(got[~finite], rounded[~finite])
        assert_identical(np.signbit(got[finite]), np.signbit(rounded[finite]))
        assert np.max(abs(got - exact)[finite] / np.spacing(abs(rounded[finite]))) <= 4


@pytest.mark.parametrize("back_end", ["jit", "pocl"])
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_functions_far_from_one_and_on_their_cuts(dtype, back_end):
    sizes = [0, 1e-20, 0.3, 2, 30]
    parts = np.array(sizes + [-float(size) for size in sizes])
    x = np.empty((10, 10), dtype)
    x.real, x.imag = parts[:, None], parts
    names = "abs sqrt exp log sin cosh tan tanh arcsin arccos arctan arcsinh arccosh arctanh"
    error = 16 * np.finfo(dtype).eps
    with running_on(back_end):
        for name in names.split():
            got = np.asarray(getattr(xp, name)(xp.asarray(x)))
            np.testing.assert_allclose(got, getattr(np, name)(x), error, err_msg=name)
        huge = x[1:5, 1:5] * (np.finfo(dtype).max / 64)
        np.testing.assert_allclose(abs(xp.asarray(huge)), abs(huge), error)
        np.testing.assert_allclose(xp.asarray(huge) / xp.asarray(huge), np.ones((4, 4)), error)


@pytest.mark.parametrize(
    "name", "sqrt exp log sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh".split()
)
def test_complex_functions_of_nan_beside_any_other_part(name):
    others = [0, 0.5, -3, 1e300, -1e300, np.inf, -np.inf, np.nan]
    x = np.array([[complex(np.nan, part), complex(part, np.nan)] for part in others])
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x)
    got = np.asarray(getattr(xp, name)(xp.asarray(x)))
    # C leaves the signs open.
    np.testing.assert_allclose(abs(got.view(float)), abs(expected.view(float)), 1e-15)


@pytest.mark.parametrize("dtype", ALL_TYPES, ids=str)
def test_a_type_passes_through_files_text_and_dlpack(dtype, tmp_path):
    x = random_values(np.random.default_rng(2), (3, 5), dtype)
    assert_identical(np.from_dlpack(xp.from_dlpack(x).T.copy()), x.T)
    assert_identical(inspan.eval(f"{dtype}(a)", a=x > 0).value, (x > 0).astype(dtype))
    np.save(tmp_path / "a.npy", np.asfortranarray(x.astype(dtype.newbyteorder())))
    subprocess.run(
        [PROGRAM, "eval", "a * a", "a=a.npy", "--out", "b.npy"], cwd=tmp_path, check=True
    )
    assert_identical(np.load(tmp_path / "b.npy"), x * x)


def test_a_remembered_plan_takes_new_values_shapes_and_types():
    random = np.random.default_rng(4)
    for turn in range(300):
        shape = [(16,), (16,), (4, 4), (17,)][turn % 4]
        x, y = random_values(random, (2, *shape), ["float64", "int16", "float64"][turn % 3])
        a = xp.asarray(x)
        b, y = (a, x) if turn % 5 == 0 else (xp.asarray(y), y)
        start = turn % 2
        assert_identical((a * turn + b)[start : start + 3], (x * turn + y)[start : start + 3])
