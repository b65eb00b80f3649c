"""Seeded random chains of inspan.numpy's functions on every type, beside NumPy's."""

import os
import re
import warnings
from types import ModuleType

import numpy as np
import pytest

import inspan
import inspan.numpy as xp
from support.arrays import ALL_TYPES, random_values, running_on

SCALE = int(os.environ.get("INSPAN_TEST_GRAPHS", "1"))
# How often each step is taken.
ROUNDS = {"jit": 24, "avx2": 8, "interpreter": 8, "baseline": 4, "pocl": 1}


def each(pattern, names):
    return [pattern.replace("F", name) for name in names.split()]


def lines(text):
    return [step.strip() for step in re.split(r"[;\n]", text) if step.strip()]


# x is an earlier result, y broadcasts with it, and z has its shape. v is x as a vector, u is
# another, m is x as a matrix, and s is a square matrix that is far from singular. r is x without
# its imaginary part, for functions that compare. w is x in more than float16, in which NumPy rounds
# some of its steps.
EXACT = [
    *each(
        "np.F(x)",
        """negative positive square real imag isfinite isinf isnan logical_not invert
        bitwise_not bitwise_invert nan_to_num array asarray copy ascontiguousarray ones_like
        zeros_like ravel transpose squeeze atleast_1d atleast_2d argwhere flatnonzero nonzero shape
        size ndim iscomplexobj isrealobj unstack""",
    ),
    *each("np.F(r)", "ceil floor trunc rint fabs signbit isposinf isneginf modf frexp"),
    *each("np.F(r)", "unique unique_all unique_counts unique_inverse"),
    *each(
        "np.F(x, y)",
        """add subtract equal not_equal logical_and logical_or logical_xor bitwise_and bitwise_or
        bitwise_xor isclose allclose array_equal broadcast_arrays append""",
    ),
    *each(
        "np.F(r, np.real(y))",
        """less less_equal greater greater_equal minimum maximum fmin fmax floor_divide mod
        remainder fmod divmod heaviside isin union1d intersect1d setdiff1d""",
    ),
    *each("np.F(r + (r == 0), np.real(z) + (np.real(z) == 0))", "copysign nextafter"),
    *each("np.F(x, abs(n))", "left_shift right_shift bitwise_left_shift bitwise_right_shift"),
    *each("np.F(x, axis=axes, keepdims=flag)", "all any count_nonzero"),
    *each("np.F(r, axis=axes, keepdims=flag)", "min max amin amax ptp nanmin nanmax"),
    *each("np.F(r, axis=axis)", "argmin argmax nanargmin nanargmax sort"),
    *each("np.F(x, axis)", "flip expand_dims"),
    *each("np.F([x, z], axis=axis)", "concat concatenate stack"),
    *each("np.F([x, z])", "hstack vstack column_stack"),
    *each("np.F(m, n)", "tril triu diag diagonal rot90"),
    *each("np.F(m)", "fliplr flipud matrix_transpose linalg.matrix_transpose linalg.diagonal"),
    *each("np.F(x)", "fft.fftshift fft.ifftshift"),
    *each("np.F(x.shape, dtype=dtype) + x", "ones zeros"),
    *each("np.F(4, n, 5)", "tril_indices triu_indices"),
    *each("np.pad(x, (1, 2), mode='F')", "constant edge reflect symmetric wrap"),
    *lines("""
        np.astype(np.where(abs(r) < 100, abs(r), 1), dtype); np.astype(x, np.complex64)
        np.where(r > 0, x, y); np.select([r > 1, r < 0], [x, z]); np.clip(r, 1, 5); np.ldexp(r, n)
        np.sort(np.unique_values(r)); np.argsort(r, axis=axis, stable=True)
        np.lexsort((np.real(v), np.real(v) > 0)); np.searchsorted(np.sort(np.real(u)), r)
        np.digitize(r, [-1, 2, 3]); np.bincount(np.astype(np.real(v) > 0, np.uint8) + 1)
        np.histogram(np.astype(r > 0, np.int8), 4); np.compress(np.real(v) > 0, v)
        np.take(x, [0, -1], axis=axis); np.delete(x, 0, axis); np.diff(x, axis=axis)
        np.take_along_axis(x, np.argsort(r, axis=axis, stable=True), axis=axis)
        np.roll(x, n, axis); np.roll(x, n); np.repeat(x, 2, axis=axis); np.tile(x, (2, 1))
        np.repeat(v, np.arange(v.size) % 3); np.reshape(x, x.shape[::-1]); np.swapaxes(x, axis, 0)
        np.moveaxis(x, axis, -1); np.permute_dims(m, (1, 0)); np.broadcast_to(x, (2, *x.shape))
        np.broadcast_shapes(x.shape, y.shape); np.split(x, [1, 3], axis); np.array_split(x, 3, axis)
        np.meshgrid(v[:4], u); np.full_like(x, 3); np.full(3, 2, dtype=dtype); np.indices(x.shape)
        np.arange(2, 11, 3, dtype=dtype); np.eye(3, 4, k=n, dtype=dtype); np.identity(3, dtype)
        np.tri(3, 4, n, dtype); np.empty_like(x).shape; np.empty((2, 0), dtype=dtype)
        m[np.ix_([0, -1], [0])]; np.unravel_index(np.arange(x.size), m.shape); np.from_dlpack(z)
        np.lib.stride_tricks.sliding_window_view(v, 2); x[..., ::-2]; x[r > 0]; x[None, 1:]
        assigned(x, (..., slice(1, None, 2)), 1); assigned(x, r > 0, 3); assigned(v, [0, -1], v[:2])
        assigned(x, ..., x[::-1]); assigned(v, slice(1, None), v[:-1]); assigned(m, (-1, 0), 1)
        changed(np.copyto, x, x[::-1]); changed(np.fill_diagonal, m, 1); changed(np.put, x, [0], 1)
        np.can_cast(x.dtype, dtype); np.result_type(x, dtype) == dtype
        np.isdtype(x.dtype, 'integral'); np.finfo(x.dtype).bits; np.iinfo(x.dtype).bits
    """),
]
ROUNDED = [
    *each(
        "np.F(x)",
        """abs absolute sign sqrt exp expm1 exp2 log log1p log2 log10 sin cos tan sinh cosh tanh""",
    ),
    *each("np.F(x * 1)", "conj conjugate round around"),
    # Off the cuts, where a zero's sign decides.
    *each(
        "np.F(x + (0.3j if np.iscomplexobj(x) else 0))",
        "asin acos atan asinh acosh atanh arcsin arccos arctan arcsinh arccosh arctanh",
    ),
    *each("np.F(r)", "cbrt sinc degrees radians deg2rad rad2deg"),
    *each("np.F(x, y)", "multiply"),
    *each("np.F(x, y + (y == 0))", "divide true_divide"),
    *each("np.F(r, np.real(y) + (np.real(y) == 0))", "atan2 arctan2 hypot logaddexp"),
    *each("np.F(x + (x == 0), abs(n))", "pow power"),
    *each("np.F(x, axis=axes, keepdims=flag)", "sum mean nansum nanmean"),
    *each("np.F(w, axis=axes, keepdims=flag)", "var std nanvar nanstd"),
    *each("np.F(r, axis=axes, keepdims=flag)", "median nanmedian"),
    *each(
        "np.F(np.real(w) * 1.0, [0.1, 0.75], axis=axis)",
        "quantile nanquantile percentile nanpercentile",
    ),
    *each("np.F(x, axis=axis)", "cumsum nancumsum cumulative_sum average"),
    *each("np.F(v[:3])", "prod nanprod cumprod nancumprod cumulative_prod"),
    *each("np.F(m.T, m)", "matmul dot linalg.matmul"),
    *each("np.F(v, u)", "outer kron linalg.outer convolve correlate"),
    *each("np.F(x, z)", "inner vdot vecdot linalg.vecdot"),
    *each("np.F(m.T, m, axes=1)", "tensordot linalg.tensordot"),
    *each("np.F(v[:3], u[:3])", "cross linalg.cross"),
    *each("np.F(m)", "trace linalg.trace linalg.norm linalg.matrix_norm linalg.svdvals cov"),
    *each("np.linalg.F(s)", "inv pinv det slogdet cond matrix_rank eigvalsh"),
    *each("np.fft.F(w, axis=axis)", "fft ifft rfft irfft hfft ihfft"),
    *each(
        "np.fft.F(w.reshape(m.shape), norm='ortho')",
        "fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn",
    ),
    *each("np.fft.F(v.size, d=0.5)", "fftfreq rfftfreq"),
    *lines("""
        np.reciprocal(x + (x == 0)); np.angle(x + (np.imag(x) == 0) * 1j); np.corrcoef(s)
        np.einsum('ij,ik->kj', m, m); np.einsum('...i,...i', x, z); np.einsum('ii', s)
        np.interp(r, [-3, 0, 5], [1, 4, 2]); np.polyval([2, 1, 3], x); np.trapezoid(x, axis=axis)
        np.gradient(v); np.convolve(v, u, 'same'); np.linspace(n, 9, 7); np.logspace(0, 2, 5)
        np.linalg.vector_norm(x, ord=1, axis=axis); np.linalg.solve(s, s[0]); np.fft.fft(w, n=10)
        np.linalg.matrix_power(s, abs(n)); np.linalg.cholesky(s @ np.conj(s.T))
        np.linalg.lstsq(s, s[0])[0]; [abs(part) for part in np.linalg.qr(s)]
        np.linalg.svd(s)[1]; np.linalg.eigh(s)[0]; np.sort(np.real(np.linalg.eigvals(s)))
        np.sort(np.real(np.linalg.eig(s)[0]))
    """),
]
STEPS = EXACT + ROUNDED
LARGEST = 20_000


def assigned(x, index, value):
    copy = x.copy()
    copy[index] = value
    return copy


def changed(function, x, *arguments):
    copy = x.copy()
    function(copy, *arguments)
    return copy


def leaves_of(value):
    if isinstance(value, list | tuple):
        return [leaf for part in value for leaf in leaves_of(part)]
    return [value]


def is_tame(x):
    return x.ndim > 0 and 0 < x.size <= LARGEST and np.all(np.abs(x.astype(complex)) < 100)


def assert_near(got, expected, scale, note):
    """`scale` is the size of the terms that were rounded, or 0 if none were."""
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype), note
    if scale and expected.dtype.kind in "fc":
        error = min(128 * np.finfo(expected.dtype).eps, 0.01)
        np.testing.assert_allclose(got, expected, error, error * scale, err_msg=note)
    else:
        np.testing.assert_array_equal(got, expected, note)


class Chain:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.steps = [f"seed {seed}"]
        shape = [self.pick([2, 3, 4, 5, 17]) for _ in range(self.pick([0, 1, 2]))]
        self.x = self.leaf((*shape, self.pick([3, 6, 35, 70])), ALL_TYPES[seed % len(ALL_TYPES)])

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def leaf(self, shape, dtype=None):
        x = random_values(self.random, shape, dtype or self.pick(ALL_TYPES))
        return x, xp.asarray(x)

    def names(self):
        """For NumPy, and for inspan."""
        shape, dtype = self.x[0].shape, self.x[0].dtype
        partners = {
            "x": self.x,
            "y": self.leaf([self.pick([extent, 1]) for extent in shape]),
            "z": self.leaf(shape, self.pick([dtype, None])),
            "u": self.leaf(5),
        }
        square = random_values(self.random, (4, 4), dtype)
        square = (
            (square + np.eye(4, dtype=dtype) * 87) if dtype.kind != "b" else np.eye(4, dtype=bool)
        )
        partners["s"] = square, xp.asarray(square)
        shared = {
            "axis": int(self.random.integers(len(shape))),
            "axes": self.pick([None, tuple(n for n in range(len(shape)) if self.pick([0, 1]))]),
            "n": self.pick([-2, 1, 2, 3]),
            "flag": self.pick([False, True]),
            "dtype": self.pick(ALL_TYPES),
            "assigned": assigned,
            "changed": changed,
        }
        for side, module in enumerate((np, xp)):
            x = self.x[side]
            views = {"v": x.reshape(-1), "m": x.reshape(-1, shape[-1]), "r": module.real(x)}
            views["w"] = x.astype("float32") if dtype == "float16" else x
            yield (
                {name: pair[side] for name, pair in partners.items()}
                | views
                | shared
                | {"np": module}
            )

    def take(self, step, is_last):
        theirs, ours = self.names()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", RuntimeWarning)
                expected = leaves_of(eval(step, theirs))
        except (TypeError, ValueError, IndexError, OverflowError, Warning):
            return False
        shown = {name: theirs[name].dtype.name for name in "xyzu"}
        self.steps.append(f"{step} of {theirs['x'].shape} with {shown}")
        note = "\n".join(self.steps)
        try:
            got = leaves_of(eval(step, ours))
        except inspan.Error as error:
            error.add_note(note)
            raise
        scale = 0
        if step in ROUNDED:
            sizes = [np.abs(np.asarray(part, complex)) for part in (theirs["x"], *expected)]
            scale = max(1, *(size[np.isfinite(size)].max(initial=0) for size in sizes))
        if is_last:
            for one, other in zip(got, expected, strict=True):
                assert_near(one, other, scale, note)
        elif isinstance(got[0], inspan.Array) and is_tame(expected[0]):
            self.x = expected[0], got[0]
        return True


@pytest.mark.parametrize("part", range(4))
@pytest.mark.parametrize("back_end", ROUNDS)
def test_random_chains_agree_with_numpy(back_end, part):
    """Some exact steps, which stay pending, and then the one that is tested."""
    first = 1_000_000 * list(ROUNDS).index(back_end)
    with running_on(back_end):
        for place, step in list(enumerate(STEPS))[part::4]:
            taken, seed = 0, first + 1001 * place
            while taken < SCALE * ROUNDS[back_end]:
                seed += 1
                assert seed < first + 1001 * place + 1000 * SCALE, f"NumPy refuses {step}"
                chain = Chain(seed)
                for _ in range(seed % 3 if back_end != "pocl" else 0):
                    chain.take(chain.pick(EXACT), False)
                taken += chain.take(step, True)


def test_the_steps_have_every_function():
    named = set(re.findall(r"np\.([\w.]+)", " ".join(STEPS)))
    for prefix, module in ("", xp), ("linalg.", xp.linalg), ("fft.", xp.fft):
        functions = [name for name in module.__all__ if not name.startswith("_")]
        functions = [name for name in functions if callable(getattr(module, name))]
        functions = [
            name for name in functions if not isinstance(getattr(module, name), type | ModuleType)
        ]
        assert {prefix + name for name in functions} - named <= {"issubdtype"}
