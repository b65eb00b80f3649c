"""Each library's best ordinary way to compute an Expression in float32."""

import math
import re
from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import numba
import numexpr
import numpy as np
from numpy.typing import NDArray

import inspan
from expressions import Expression, borrowed

Arrays: TypeAlias = list[NDArray[np.float32]]
Contender: TypeAlias = Callable[[], Any]

FUNCTIONS = ["sin", "sqrt", "exp", "log", "abs", "where"]
FLOAT = re.compile(r"(?<![\w.])\d+\.\d+")


def _whole_array(module: Any, expression: Expression) -> Callable[..., Any]:
    values = expression.function({name: getattr(module, name) for name in FUNCTIONS})
    return (lambda *given: module.mean(values(*given))) if expression.is_mean else values


def with_inspan(expression: Expression, arrays: Arrays) -> Contender:
    """From borrowed NumPy arrays to a NumPy array, building the expression each time."""
    function = _whole_array(inspan, expression)
    return lambda: np.asarray(function(*map(borrowed, arrays)))


def with_numpy(expression: Expression, arrays: Arrays) -> Contender:
    function = _whole_array(np, expression)
    return lambda: function(*arrays)


def with_numexpr(expression: Expression, arrays: Arrays) -> Contender:
    """Its literals are float64, so they go in as float32 variables. It finds repeats itself."""
    *before, text = expression.steps.splitlines()
    for line in reversed(before):
        name, value = line.split(" = ")
        text = re.sub(rf"\b{name}\b", f"({value})", text)
    numbers = {number: f"c{at}" for at, number in enumerate(dict.fromkeys(FLOAT.findall(text)))}
    text = FLOAT.sub(lambda found: numbers[found[0]], text)
    names: dict[str, Any] = {name: np.float32(number) for number, name in numbers.items()}
    names.update(zip(expression.inputs, arrays, strict=True))
    finish = np.mean if expression.is_mean else np.asarray  # Its own sum is the slower.
    return lambda: finish(numexpr.evaluate(text, names))


def with_jax(expression: Expression, arrays: Arrays) -> Contender:
    """Its inputs are already its own arrays."""
    function = jax.jit(_whole_array(jax.numpy, expression))
    own = [jax.numpy.asarray(each) for each in arrays]
    return lambda: function(*own).block_until_ready()


def with_numba(expression: Expression, arrays: Arrays, threads: int) -> Contender:
    """One explicit loop with fastmath, and no check for division by zero."""
    compiled = numba.njit(fastmath=True, error_model="numpy", inline="always")
    names = {name: getattr(math, name) for name in FUNCTIONS[:4]}
    names |= {"where": compiled(lambda test, x, y: x if test else y), "f": np.float32}
    element = compiled(expression.function(names, FLOAT.sub(r"f(\g<0>)", expression.steps)))
    first, *_ = expression.inputs
    call = f"element({', '.join(f'{name}[at]' for name in expression.inputs)})"
    loop = f"for at in prange({first}.size):\n    "
    steps = (
        f"total = 0.0\n{loop}total += {call}\ntotal / {first}.size"
        if expression.is_mean
        else f"out = empty_like({first})\n{loop}out[at] = {call}\nout"
    )
    scope = {"element": element, "prange": numba.prange, "empty_like": np.empty_like}
    whole = numba.njit(fastmath=True, error_model="numpy", parallel=threads > 1)
    function = whole(expression.function(scope, steps))
    return lambda: function(*arrays)
