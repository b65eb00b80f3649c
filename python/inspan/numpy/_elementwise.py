"""Functions of each element."""

import builtins
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from inspan._array import Array, setting
from inspan.numpy._common import apply, apply_for_several, inexact, operand, own

__all__ = [
    "abs", "absolute", "acos", "acosh", "add", "allclose", "angle", "arccos", "arccosh", "arcsin",
    "arcsinh", "arctan", "arctan2", "arctanh", "around", "array_equal", "asin", "asinh", "atan",
    "atan2", "atanh", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_not",
    "bitwise_or", "bitwise_right_shift", "bitwise_xor", "cbrt", "ceil", "clip", "conj", "conjugate",
    "copysign", "cos", "cosh", "deg2rad", "degrees", "divide", "divmod", "equal", "exp", "exp2",
    "expm1", "fabs", "floor", "floor_divide", "fmax", "fmin", "fmod", "frexp", "greater",
    "greater_equal", "heaviside", "hypot", "imag", "invert", "isclose", "isfinite", "isinf",
    "isnan", "isneginf", "isposinf", "ldexp", "left_shift", "less", "less_equal", "log", "log1p",
    "log2", "log10", "logaddexp", "logical_and", "logical_not", "logical_or", "logical_xor",
    "maximum", "minimum", "mod", "modf", "multiply", "nan_to_num", "negative", "nextafter",
    "not_equal", "positive", "pow", "power", "rad2deg", "radians", "real", "reciprocal",
    "remainder", "right_shift", "rint", "round", "sign", "signbit", "sin", "sinc", "sinh", "sqrt",
    "square", "subtract", "tan", "tanh", "true_divide", "trunc",
]  # fmt: skip


def _unary(name: str) -> Callable[[ArrayLike], Array]:
    def function(x: ArrayLike, /) -> Array:
        return apply(name, x)

    function.__name__ = function.__qualname__ = name
    return function


def _binary(name: str) -> Callable[[ArrayLike, ArrayLike], Array]:
    def function(x1: ArrayLike, x2: ArrayLike, /) -> Array:
        return apply(name, x1, x2)

    function.__name__ = function.__qualname__ = name
    return function


abs = _unary("abs")
absolute = _unary("absolute")
acos = _unary("acos")
acosh = _unary("acosh")
arccos = _unary("arccos")
arccosh = _unary("arccosh")
arcsin = _unary("arcsin")
arcsinh = _unary("arcsinh")
arctan = _unary("arctan")
arctanh = _unary("arctanh")
asin = _unary("asin")
asinh = _unary("asinh")
atan = _unary("atan")
atanh = _unary("atanh")
cbrt = _unary("cbrt")
ceil = _unary("ceil")
conj = _unary("conj")
conjugate = _unary("conjugate")
cos = _unary("cos")
cosh = _unary("cosh")
degrees = rad2deg = _unary("degrees")
exp = _unary("exp")
exp2 = _unary("exp2")
expm1 = _unary("expm1")
fabs = _unary("fabs")
floor = _unary("floor")
imag = _unary("imag")
invert = bitwise_invert = bitwise_not = _unary("invert")
isfinite = _unary("isfinite")
isinf = _unary("isinf")
isnan = _unary("isnan")
log = _unary("log")
log10 = _unary("log10")
log1p = _unary("log1p")
log2 = _unary("log2")
logical_not = _unary("logical_not")
negative = _unary("negative")
positive = _unary("positive")
radians = deg2rad = _unary("radians")
real = _unary("real")
reciprocal = _unary("reciprocal")
rint = _unary("rint")
sign = _unary("sign")
signbit = _unary("signbit")
sin = _unary("sin")
sinh = _unary("sinh")
sqrt = _unary("sqrt")
square = _unary("square")
tan = _unary("tan")
tanh = _unary("tanh")
trunc = _unary("trunc")

add = _binary("add")
arctan2 = _binary("arctan2")
atan2 = _binary("atan2")
bitwise_and = _binary("bitwise_and")
bitwise_or = _binary("bitwise_or")
bitwise_xor = _binary("bitwise_xor")
copysign = _binary("copysign")
divide = _binary("divide")
equal = _binary("equal")
floor_divide = _binary("floor_divide")
fmax = _binary("fmax")
fmin = _binary("fmin")
fmod = _binary("fmod")
greater = _binary("greater")
greater_equal = _binary("greater_equal")
hypot = _binary("hypot")
ldexp = _binary("ldexp")
left_shift = bitwise_left_shift = _binary("left_shift")
less = _binary("less")
less_equal = _binary("less_equal")
logaddexp = _binary("logaddexp")
logical_and = _binary("logical_and")
logical_or = _binary("logical_or")
logical_xor = _binary("logical_xor")
maximum = _binary("maximum")
minimum = _binary("minimum")
mod = _binary("mod")
multiply = _binary("multiply")
not_equal = _binary("not_equal")
pow = _binary("pow")
power = _binary("power")
remainder = _binary("remainder")
right_shift = bitwise_right_shift = _binary("right_shift")
subtract = _binary("subtract")
true_divide = _binary("true_divide")


def angle(z: ArrayLike, deg: bool = False) -> Array:
    turned = apply("angle", z)
    return degrees(turned) if deg else turned


def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
) -> Array:
    return apply("clip", own(x), a_min if min is None else min, a_max if max is None else max)


def round(x: ArrayLike, /, decimals: int = 0) -> Array:
    return apply("round", x, setting(decimals))


around = round


def divmod(x1: ArrayLike, x2: ArrayLike, /) -> tuple[Array, Array]:
    return floor_divide(x1, x2), remainder(x1, x2)


def _least_float(x: ArrayLike) -> Array:
    a = own(x)
    return a.astype(np.result_type(a.dtype, np.float16))


def nextafter(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    dtype = hypot(x1, x2).dtype
    return apply("nextafter", own(x1).astype(dtype), own(x2).astype(dtype))


def modf(x: ArrayLike, /) -> tuple[Array, ...]:
    return apply_for_several("modf", _least_float(x))


def frexp(x: ArrayLike, /) -> tuple[Array, ...]:
    return apply_for_several("frexp", _least_float(x))


def heaviside(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    x = operand(x1)
    steps = ceil(minimum(maximum(x, 0), 1))
    return apply("where", equal(x, 0), x2, steps).astype(hypot(x, x2).dtype)


def sinc(x: ArrayLike) -> Array:
    turned = math.pi * inexact(x)
    return apply("where", turned == 0, 1, sin(turned) / turned)


def isposinf(x: ArrayLike) -> Array:
    return equal(x, math.inf)


def isneginf(x: ArrayLike) -> Array:
    return equal(x, -math.inf)


def nan_to_num(
    x: ArrayLike, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Array:
    a = own(x)
    if a.dtype.kind == "c":
        parts = (
            nan_to_num(part, nan=nan, posinf=posinf, neginf=neginf) for part in (a.real, a.imag)
        )
        return apply("make_complex", *parts)
    if a.dtype.kind != "f":
        return +a
    largest = float(np.finfo(a.dtype).max)
    high = apply("where", a == math.inf, largest if posinf is None else posinf, a)
    finite = apply("where", a == -math.inf, -largest if neginf is None else neginf, high)
    return apply("where", isnan(a), nan, finite).astype(a.dtype)


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False
) -> Array:
    x, y = operand(a), b if isinstance(b, float | complex) else inexact(b)
    is_near: Array = (abs(subtract(x, y)) <= atol + rtol * builtins.abs(y)) & isfinite(y) | equal(
        x, y
    )
    return is_near | isnan(x) & isnan(y) if equal_nan else is_near


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False
) -> bool:
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    x, y = own(a1), own(a2)
    if x.shape != y.shape:
        return False
    return bool(((x == y) | isnan(x) & isnan(y) if equal_nan else x == y).all())
