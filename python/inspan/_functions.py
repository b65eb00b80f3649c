"""Written by ./run generate from src/array/text/function_registry.cpp. Do not edit."""

from collections.abc import Sequence

from numpy.typing import ArrayLike, DTypeLike

from inspan._array import Array, apply, apply_for_several, operands, setting, type_name

__all__ = [  # noqa: RUF022
    "abs",
    "absolute",
    "acos",
    "acosh",
    "acospi",
    "add",
    "all",
    "angle",
    "any",
    "arange",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "argmax",
    "argmin",
    "argsort",
    "asin",
    "asinh",
    "asinpi",
    "astype",
    "atan",
    "atan2",
    "atan2pi",
    "atanh",
    "atanpi",
    "bincount",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "broadcast_to",
    "cbrt",
    "ceil",
    "cfft",
    "cholesky",
    "clip",
    "compress",
    "concatenate",
    "conj",
    "conjugate",
    "copysign",
    "cos",
    "cosh",
    "cospi",
    "count_nonzero",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "degrees",
    "det",
    "diff",
    "divide",
    "dot",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "equal",
    "erf",
    "erfc",
    "exp",
    "exp10",
    "exp2",
    "expand_dims",
    "expm1",
    "eye",
    "fabs",
    "fdim",
    "fft",
    "flatnonzero",
    "flip",
    "floor",
    "floor_divide",
    "fma",
    "fmax",
    "fmin",
    "fmod",
    "fract",
    "frexp",
    "full",
    "greater",
    "greater_equal",
    "histogram",
    "hypot",
    "icfft",
    "ifft",
    "imag",
    "integers",
    "inv",
    "invert",
    "irfft",
    "isfinite",
    "isinf",
    "isnan",
    "ldexp",
    "left_shift",
    "less",
    "less_equal",
    "lgamma",
    "linspace",
    "log",
    "log10",
    "log1p",
    "log2",
    "logaddexp",
    "logb",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "make_complex",
    "matmul",
    "max",
    "maximum",
    "maxmag",
    "mean",
    "min",
    "minimum",
    "minmag",
    "mix",
    "mod",
    "modf",
    "moveaxis",
    "multiply",
    "negative",
    "nextafter",
    "nonzero",
    "normal",
    "not_equal",
    "ones",
    "ones_like",
    "order_statistics",
    "positive",
    "pow",
    "power",
    "prod",
    "qr",
    "radians",
    "ravel",
    "real",
    "reciprocal",
    "reduce_by_key",
    "remainder",
    "reshape",
    "rfft",
    "right_shift",
    "rint",
    "roll",
    "rootn",
    "round",
    "rsqrt",
    "scatter",
    "searchsorted",
    "shift",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sinpi",
    "slogdet",
    "smoothstep",
    "solve",
    "sort",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "std",
    "step",
    "subtract",
    "sum",
    "svd",
    "svdvals",
    "swapaxes",
    "take",
    "take_along_axis",
    "tan",
    "tanh",
    "tanpi",
    "tgamma",
    "transpose",
    "true_divide",
    "trunc",
    "uniform",
    "unique",
    "var",
    "where",
    "zeros",
    "zeros_like",
]


def negative(x: ArrayLike) -> Array:
    return apply("negative", x)


def positive(x: ArrayLike) -> Array:
    return apply("positive", x)


def abs(x: ArrayLike) -> Array:
    return apply("abs", x)


def sign(x: ArrayLike) -> Array:
    return apply("sign", x)


def square(x: ArrayLike) -> Array:
    return apply("square", x)


def reciprocal(x: ArrayLike) -> Array:
    return apply("reciprocal", x)


def invert(x: ArrayLike) -> Array:
    return apply("invert", x)


def logical_not(x: ArrayLike) -> Array:
    return apply("logical_not", x)


def floor(x: ArrayLike) -> Array:
    return apply("floor", x)


def ceil(x: ArrayLike) -> Array:
    return apply("ceil", x)


def trunc(x: ArrayLike) -> Array:
    return apply("trunc", x)


def rint(x: ArrayLike) -> Array:
    return apply("rint", x)


def fract(x: ArrayLike) -> Array:
    return apply("fract", x)


def sqrt(x: ArrayLike) -> Array:
    return apply("sqrt", x)


def rsqrt(x: ArrayLike) -> Array:
    return apply("rsqrt", x)


def cbrt(x: ArrayLike) -> Array:
    return apply("cbrt", x)


def exp(x: ArrayLike) -> Array:
    return apply("exp", x)


def exp2(x: ArrayLike) -> Array:
    return apply("exp2", x)


def exp10(x: ArrayLike) -> Array:
    return apply("exp10", x)


def expm1(x: ArrayLike) -> Array:
    return apply("expm1", x)


def log(x: ArrayLike) -> Array:
    return apply("log", x)


def log2(x: ArrayLike) -> Array:
    return apply("log2", x)


def log10(x: ArrayLike) -> Array:
    return apply("log10", x)


def log1p(x: ArrayLike) -> Array:
    return apply("log1p", x)


def logb(x: ArrayLike) -> Array:
    return apply("logb", x)


def sin(x: ArrayLike) -> Array:
    return apply("sin", x)


def cos(x: ArrayLike) -> Array:
    return apply("cos", x)


def tan(x: ArrayLike) -> Array:
    return apply("tan", x)


def arcsin(x: ArrayLike) -> Array:
    return apply("arcsin", x)


def arccos(x: ArrayLike) -> Array:
    return apply("arccos", x)


def arctan(x: ArrayLike) -> Array:
    return apply("arctan", x)


def sinpi(x: ArrayLike) -> Array:
    return apply("sinpi", x)


def cospi(x: ArrayLike) -> Array:
    return apply("cospi", x)


def tanpi(x: ArrayLike) -> Array:
    return apply("tanpi", x)


def asinpi(x: ArrayLike) -> Array:
    return apply("asinpi", x)


def acospi(x: ArrayLike) -> Array:
    return apply("acospi", x)


def atanpi(x: ArrayLike) -> Array:
    return apply("atanpi", x)


def degrees(x: ArrayLike) -> Array:
    return apply("degrees", x)


def radians(x: ArrayLike) -> Array:
    return apply("radians", x)


def sinh(x: ArrayLike) -> Array:
    return apply("sinh", x)


def cosh(x: ArrayLike) -> Array:
    return apply("cosh", x)


def tanh(x: ArrayLike) -> Array:
    return apply("tanh", x)


def arcsinh(x: ArrayLike) -> Array:
    return apply("arcsinh", x)


def arccosh(x: ArrayLike) -> Array:
    return apply("arccosh", x)


def arctanh(x: ArrayLike) -> Array:
    return apply("arctanh", x)


def erf(x: ArrayLike) -> Array:
    return apply("erf", x)


def erfc(x: ArrayLike) -> Array:
    return apply("erfc", x)


def tgamma(x: ArrayLike) -> Array:
    return apply("tgamma", x)


def lgamma(x: ArrayLike) -> Array:
    return apply("lgamma", x)


def isnan(x: ArrayLike) -> Array:
    return apply("isnan", x)


def isinf(x: ArrayLike) -> Array:
    return apply("isinf", x)


def isfinite(x: ArrayLike) -> Array:
    return apply("isfinite", x)


def signbit(x: ArrayLike) -> Array:
    return apply("signbit", x)


def real(x: ArrayLike) -> Array:
    return apply("real", x)


def imag(x: ArrayLike) -> Array:
    return apply("imag", x)


def conj(x: ArrayLike) -> Array:
    return apply("conj", x)


def angle(x: ArrayLike) -> Array:
    return apply("angle", x)


def add(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("add", x, y)


def subtract(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("subtract", x, y)


def multiply(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("multiply", x, y)


def divide(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("divide", x, y)


def floor_divide(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("floor_divide", x, y)


def remainder(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("remainder", x, y)


def fmod(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("fmod", x, y)


def power(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("power", x, y)


def minimum(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("minimum", x, y)


def maximum(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("maximum", x, y)


def fmin(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("fmin", x, y)


def fmax(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("fmax", x, y)


def fdim(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("fdim", x, y)


def minmag(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("minmag", x, y)


def maxmag(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("maxmag", x, y)


def equal(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("equal", x, y)


def not_equal(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("not_equal", x, y)


def less(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("less", x, y)


def less_equal(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("less_equal", x, y)


def greater(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("greater", x, y)


def greater_equal(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("greater_equal", x, y)


def logical_and(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("logical_and", x, y)


def logical_or(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("logical_or", x, y)


def logical_xor(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("logical_xor", x, y)


def bitwise_and(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("bitwise_and", x, y)


def bitwise_or(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("bitwise_or", x, y)


def bitwise_xor(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("bitwise_xor", x, y)


def left_shift(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("left_shift", x, y)


def right_shift(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("right_shift", x, y)


def arctan2(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("arctan2", x, y)


def atan2pi(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("atan2pi", x, y)


def hypot(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("hypot", x, y)


def copysign(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("copysign", x, y)


def nextafter(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("nextafter", x, y)


def ldexp(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("ldexp", x, y)


def rootn(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("rootn", x, y)


def step(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("step", x, y)


def logaddexp(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("logaddexp", x, y)


def absolute(x: ArrayLike) -> Array:
    return apply("absolute", x)


def fabs(x: ArrayLike) -> Array:
    return apply("fabs", x)


def asin(x: ArrayLike) -> Array:
    return apply("asin", x)


def acos(x: ArrayLike) -> Array:
    return apply("acos", x)


def atan(x: ArrayLike) -> Array:
    return apply("atan", x)


def asinh(x: ArrayLike) -> Array:
    return apply("asinh", x)


def acosh(x: ArrayLike) -> Array:
    return apply("acosh", x)


def atanh(x: ArrayLike) -> Array:
    return apply("atanh", x)


def atan2(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("atan2", x, y)


def pow(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("pow", x, y)


def conjugate(x: ArrayLike) -> Array:
    return apply("conjugate", x)


def mod(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("mod", x, y)


def true_divide(x: ArrayLike, y: ArrayLike) -> Array:
    return apply("true_divide", x, y)


def make_complex(real: ArrayLike, imag: ArrayLike) -> Array:
    """Complex numbers of these parts."""
    return apply("make_complex", real, imag)


def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike) -> Array:
    """x where the condition holds, else y."""
    return apply("where", condition, x, y)


def clip(a: ArrayLike, a_min: ArrayLike | None = None, a_max: ArrayLike | None = None) -> Array:
    """Holds the values within bounds."""
    return apply("clip", a, a_min, a_max)


def round(a: ArrayLike, decimals: int = 0) -> Array:
    """Halves go to the even neighbour."""
    return apply("round", a, setting(decimals))


def fma(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Array:
    """x * y + z, rounded once."""
    return apply("fma", x, y, z)


def mix(x: ArrayLike, y: ArrayLike, share: ArrayLike) -> Array:
    """x + (y - x) * share."""
    return apply("mix", x, y, share)


def smoothstep(low: ArrayLike, high: ArrayLike, x: ArrayLike) -> Array:
    """Rises smoothly from 0 at low to 1 at high."""
    return apply("smoothstep", low, high, x)


def modf(x: ArrayLike) -> tuple[Array, ...]:
    """The fraction and the whole part."""
    return apply_for_several("modf", x)


def frexp(x: ArrayLike) -> tuple[Array, ...]:
    """The mantissa and the exponent."""
    return apply_for_several("frexp", x)


def astype(a: ArrayLike, dtype: DTypeLike) -> Array:
    """Casts."""
    return apply("astype", a, type_name(dtype))


def zeros(shape: int | Sequence[int], dtype: DTypeLike = "float64") -> Array:
    """An array of 0."""
    return apply("zeros", setting(shape), type_name(dtype))


def ones(shape: int | Sequence[int], dtype: DTypeLike = "float64") -> Array:
    """An array of 1."""
    return apply("ones", setting(shape), type_name(dtype))


def full(
    shape: int | Sequence[int],
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
) -> Array:
    """An array of one value."""
    return apply("full", setting(shape), fill_value, type_name(dtype))


def zeros_like(a: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """Zeros in the shape of a."""
    return apply("zeros_like", a, type_name(dtype))


def ones_like(a: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """Ones in the shape of a."""
    return apply("ones_like", a, type_name(dtype))


def eye(n: int, dtype: DTypeLike = "float64") -> Array:
    """The identity matrix."""
    return apply("eye", setting(n), type_name(dtype))


def arange(
    start: ArrayLike,
    stop: ArrayLike | None = None,
    step: ArrayLike = 1,
    dtype: DTypeLike | None = None,
) -> Array:
    """Evenly stepped numbers, up to but not including stop."""
    return apply("arange", start, stop, step, type_name(dtype))


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike = "float64",
) -> Array:
    """So many evenly spaced numbers."""
    return apply("linspace", start, stop, setting(num), setting(endpoint), type_name(dtype))


def uniform(
    low: ArrayLike,
    high: ArrayLike,
    size: int | Sequence[int],
    seed: int,
    dtype: DTypeLike = "float64",
    stream: int = 0,
) -> Array:
    """Random floats; one seed has many streams."""
    return apply(
        "uniform",
        low,
        high,
        setting(size),
        setting(seed),
        type_name(dtype),
        setting(stream),
    )


def normal(
    loc: ArrayLike,
    scale: ArrayLike,
    size: int | Sequence[int],
    seed: int,
    dtype: DTypeLike = "float64",
    stream: int = 0,
) -> Array:
    """Normally distributed random floats."""
    return apply(
        "normal",
        loc,
        scale,
        setting(size),
        setting(seed),
        type_name(dtype),
        setting(stream),
    )


def integers(
    low: ArrayLike,
    high: ArrayLike,
    size: int | Sequence[int],
    seed: int,
    dtype: DTypeLike = "int64",
    stream: int = 0,
) -> Array:
    """Random integers, up to but not including high."""
    return apply(
        "integers",
        low,
        high,
        setting(size),
        setting(seed),
        type_name(dtype),
        setting(stream),
    )


def reshape(a: ArrayLike, shape: int | Sequence[int]) -> Array:
    """One extent may be -1."""
    return apply("reshape", a, setting(shape))


def ravel(a: ArrayLike) -> Array:
    """Flattens."""
    return apply("ravel", a)


def transpose(a: ArrayLike, axes: int | Sequence[int] | None = None) -> Array:
    """Reorders the axes, by default in reverse."""
    return apply("transpose", a, setting(axes))


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """Exchanges two axes."""
    return apply("swapaxes", a, setting(axis1), setting(axis2))


def moveaxis(a: ArrayLike, source: int, destination: int) -> Array:
    """Moves one axis."""
    return apply("moveaxis", a, setting(source), setting(destination))


def broadcast_to(a: ArrayLike, shape: int | Sequence[int]) -> Array:
    """Repeats without copying."""
    return apply("broadcast_to", a, setting(shape))


def expand_dims(a: ArrayLike, axis: int | Sequence[int]) -> Array:
    """Adds an axis of one element."""
    return apply("expand_dims", a, setting(axis))


def squeeze(a: ArrayLike, axis: int | Sequence[int] | None = None) -> Array:
    """Drops axes of one element."""
    return apply("squeeze", a, setting(axis))


def flip(a: ArrayLike, axis: int | Sequence[int] | None = None) -> Array:
    """Reverses along the axes."""
    return apply("flip", a, setting(axis))


def shift(
    a: ArrayLike,
    amount: int,
    axis: int | Sequence[int] | None = -1,
    edge: str = "clamp",
    fill: ArrayLike = 0,
) -> Array:
    """result[i] = a[i - amount]; beyond the ends lies the nearest element (clamp), the other end
    (wrap) or fill (constant)."""
    return apply("shift", a, setting(amount), setting(axis), setting(edge), fill)


def roll(a: ArrayLike, shift: int, axis: int | Sequence[int] | None = None) -> Array:
    """A shift that wraps."""
    return apply("roll", a, setting(shift), setting(axis))


def diff(a: ArrayLike, n: int = 1, axis: int | Sequence[int] | None = -1) -> Array:
    """Differences of neighbours, n times over."""
    return apply("diff", a, setting(n), setting(axis))


def concatenate(arrays: Sequence[ArrayLike], axis: int | Sequence[int] = 0) -> Array:
    """Joins along an axis."""
    return apply("concatenate", operands(arrays), setting(axis))


def stack(arrays: Sequence[ArrayLike], axis: int | Sequence[int] = 0) -> Array:
    """Joins along a new axis."""
    return apply("stack", operands(arrays), setting(axis))


def sum(
    a: ArrayLike,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    dtype: DTypeLike | None = None,
) -> Array:
    """The sum."""
    return apply("sum", a, setting(axis), setting(keepdims), type_name(dtype))


def prod(
    a: ArrayLike,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    dtype: DTypeLike | None = None,
) -> Array:
    """The product."""
    return apply("prod", a, setting(axis), setting(keepdims), type_name(dtype))


def min(a: ArrayLike, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> Array:
    """The lowest, or NaN if there is one."""
    return apply("min", a, setting(axis), setting(keepdims))


def max(a: ArrayLike, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> Array:
    """The highest, or NaN if there is one."""
    return apply("max", a, setting(axis), setting(keepdims))


def mean(
    a: ArrayLike,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    dtype: DTypeLike | None = None,
) -> Array:
    """The mean."""
    return apply("mean", a, setting(axis), setting(keepdims), type_name(dtype))


def any(a: ArrayLike, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> Array:
    """Whether any is not 0."""
    return apply("any", a, setting(axis), setting(keepdims))


def all(a: ArrayLike, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> Array:
    """Whether none is 0."""
    return apply("all", a, setting(axis), setting(keepdims))


def count_nonzero(
    a: ArrayLike,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
) -> Array:
    """How many are not 0."""
    return apply("count_nonzero", a, setting(axis), setting(keepdims))


def var(
    a: ArrayLike,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    ddof: float = 0,
) -> Array:
    """The variance."""
    return apply("var", a, setting(axis), setting(keepdims), setting(ddof))


def std(
    a: ArrayLike,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    ddof: float = 0,
) -> Array:
    """The standard deviation."""
    return apply("std", a, setting(axis), setting(keepdims), setting(ddof))


def argmin(a: ArrayLike, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> Array:
    """Where the first lowest is."""
    return apply("argmin", a, setting(axis), setting(keepdims))


def argmax(a: ArrayLike, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> Array:
    """Where the first highest is."""
    return apply("argmax", a, setting(axis), setting(keepdims))


def cumsum(
    a: ArrayLike,
    axis: int | Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
) -> Array:
    """Running sums."""
    return apply("cumsum", a, setting(axis), type_name(dtype))


def cumprod(
    a: ArrayLike,
    axis: int | Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
) -> Array:
    """Running products."""
    return apply("cumprod", a, setting(axis), type_name(dtype))


def cummin(a: ArrayLike, axis: int | Sequence[int] | None = None) -> Array:
    """Running minima."""
    return apply("cummin", a, setting(axis))


def cummax(a: ArrayLike, axis: int | Sequence[int] | None = None) -> Array:
    """Running maxima."""
    return apply("cummax", a, setting(axis))


def compress(condition: ArrayLike, a: ArrayLike, axis: int | Sequence[int] | None = None) -> Array:
    """Filters by a mask."""
    return apply("compress", condition, a, setting(axis))


def flatnonzero(a: ArrayLike) -> Array:
    """The flat indices of what is not 0."""
    return apply("flatnonzero", a)


def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    """The same, along each axis."""
    return apply_for_several("nonzero", a)


def take(a: ArrayLike, indices: ArrayLike, axis: int | Sequence[int] | None = None) -> Array:
    """Gathers."""
    return apply("take", a, indices, setting(axis))


def take_along_axis(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | Sequence[int] | None = -1,
) -> Array:
    """Gathers within each line, as argsort's result asks."""
    return apply("take_along_axis", a, indices, setting(axis))


def scatter(a: ArrayLike, indices: ArrayLike, values: ArrayLike, how: str = "set") -> Array:
    """A copy of a with each values[j] put into a[indices[j]] in turn, by set, add, multiply, min or
    max."""
    return apply("scatter", a, indices, values, setting(how))


def sort(a: ArrayLike, axis: int | Sequence[int] | None = -1, kind: str | None = None) -> Array:
    """Rising, with NaN last. Every kind is the same."""
    return apply("sort", a, setting(axis), setting(kind))


def argsort(a: ArrayLike, axis: int | Sequence[int] | None = -1, kind: str | None = None) -> Array:
    """The indices that would sort; equal elements keep their order."""
    return apply("argsort", a, setting(axis), setting(kind))


def order_statistics(
    a: ArrayLike,
    ranks: int | Sequence[int],
    axis: int | Sequence[int] | None = -1,
) -> Array:
    """What sorting would put at these places, for less work."""
    return apply("order_statistics", a, setting(ranks), setting(axis))


def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left") -> Array:
    """Where each of v would go in the sorted a."""
    return apply("searchsorted", a, v, setting(side))


def unique(a: ArrayLike) -> Array:
    """The distinct values, rising."""
    return apply("unique", a)


def bincount(a: ArrayLike, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each integer occurs."""
    return apply("bincount", a, weights, setting(minlength))


def histogram(
    a: ArrayLike,
    bins: ArrayLike = 10,
    range: tuple[float, float] | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, ...]:
    """The counts and the edges."""
    return apply_for_several("histogram", a, bins, setting(range), weights)


def reduce_by_key(keys: ArrayLike, values: ArrayLike, how: str = "add") -> tuple[Array, ...]:
    """The distinct keys, rising, and the values or rows of each, combined as scatter does."""
    return apply_for_several("reduce_by_key", keys, values, setting(how))


def matmul(a: ArrayLike, b: ArrayLike) -> Array:
    """The matrix product, a @ b."""
    return apply("matmul", a, b)


def dot(a: ArrayLike, b: ArrayLike) -> Array:
    """The same, for up to two axes in b."""
    return apply("dot", a, b)


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """x such that a @ x = b."""
    return apply("solve", a, b)


def inv(a: ArrayLike) -> Array:
    """The inverse matrix."""
    return apply("inv", a)


def det(a: ArrayLike) -> Array:
    """The determinant."""
    return apply("det", a)


def slogdet(a: ArrayLike) -> tuple[Array, ...]:
    """Its sign, and the logarithm of its size."""
    return apply_for_several("slogdet", a)


def cholesky(a: ArrayLike) -> Array:
    """The lower factor, from the lower triangle."""
    return apply("cholesky", a)


def qr(a: ArrayLike, mode: str = "reduced") -> tuple[Array, ...]:
    """Q and R; Q is square if the mode is complete."""
    return apply_for_several("qr", a, setting(mode))


def svd(a: ArrayLike, full_matrices: bool = True) -> tuple[Array, ...]:
    """U, the falling singular values, and V's conjugate transpose."""
    return apply_for_several("svd", a, setting(full_matrices))


def svdvals(a: ArrayLike) -> Array:
    """Only the singular values."""
    return apply("svdvals", a)


def eigh(a: ArrayLike) -> tuple[Array, ...]:
    """A Hermitian matrix's rising eigenvalues, and its eigenvectors as columns."""
    return apply_for_several("eigh", a)


def eigvalsh(a: ArrayLike) -> Array:
    """Only those values."""
    return apply("eigvalsh", a)


def eig(a: ArrayLike) -> tuple[Array, ...]:
    """The same for any square matrix, as complex numbers in no order."""
    return apply_for_several("eig", a)


def eigvals(a: ArrayLike) -> Array:
    """Only those values."""
    return apply("eigvals", a)


def cfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int | Sequence[int] | None = -1,
    norm: str = "backward",
) -> Array:
    """The Fourier transform, as NumPy's fft gives it."""
    return apply("cfft", a, setting(n), setting(axis), setting(norm))


def icfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int | Sequence[int] | None = -1,
    norm: str = "backward",
) -> Array:
    """Its inverse."""
    return apply("icfft", a, setting(n), setting(axis), setting(norm))


def rfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int | Sequence[int] | None = -1,
    norm: str = "backward",
) -> Array:
    """The first half of the transform of real numbers."""
    return apply("rfft", a, setting(n), setting(axis), setting(norm))


def irfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int | Sequence[int] | None = -1,
    norm: str = "backward",
) -> Array:
    """Its inverse."""
    return apply("irfft", a, setting(n), setting(axis), setting(norm))


def fft(
    real: ArrayLike,
    imag: ArrayLike | None = None,
    axis: int | Sequence[int] | None = -1,
) -> Array:
    """The Fourier transform, with a last axis of real and imaginary part."""
    return apply("fft", real, imag, setting(axis))


def ifft(
    real: ArrayLike,
    imag: ArrayLike | None = None,
    axis: int | Sequence[int] | None = -1,
) -> Array:
    """Its inverse, in the same form."""
    return apply("ifft", real, imag, setting(axis))
