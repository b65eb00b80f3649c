"""The fused expressions, written once for each peer's own functions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import inspan

COEFFICIENTS = [(-1) ** power / (power + 1) for power in range(17)]


def _horner_text() -> str:
    text = repr(COEFFICIENTS[0])
    for coefficient in COEFFICIENTS[1:]:
        text = f"({text} * x + {coefficient!r})"
    return text


def _normal_share(d: str) -> str:
    """Abramowitz and Stegun's 26.2.17, as NumPy and numexpr have no erf."""
    series = (
        "0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))"
    )
    return (
        f"k = 1.0 / (1.0 + 0.2316419 * abs({d}))\n"
        f"tail = 0.3989422804 * exp(-0.5 * {d} * {d}) * k * ({series})\n"
        f"n{d} = where({d} > 0.0, 1.0 - tail, tail)\n"
    )


class Expression(NamedTuple):
    name: str
    inputs: dict[str, tuple[float, float]]  # The range of each.
    steps: str  # Lines of name = value, then the result.
    is_mean: bool = False

    def arrays(self, size: int) -> list[NDArray[np.float32]]:
        random = np.random.default_rng(1)
        return [
            random.random(size, np.float32) * (high - low) + low
            for low, high in self.inputs.values()
        ]

    def function(self, names: dict[str, Any], steps: str = "") -> Callable[..., Any]:
        """The steps as a Python function of the inputs, with `names` for sin and the like."""
        *before, result = (steps or self.steps).splitlines()
        body = "".join(f"    {line}\n" for line in [*before, f"return {result}"])
        scope = dict(names)
        exec(f"def function({', '.join(self.inputs)}):\n{body}", scope)
        function: Callable[..., Any] = scope["function"]
        return function


EXPRESSIONS = [
    Expression("sin(a)+4-2+b", {"a": (-3, 3), "b": (-3, 3)}, "sin(a) + 4.0 - 2.0 + b"),
    Expression("k*y+(k+y)/(k*y)*k", {"y": (1, 2)}, "2.5 * y + (2.5 + y) / (2.5 * y) * 2.5"),
    Expression(
        "mean distance", dict.fromkeys("xyuv", (0, 100)), "sqrt((x - u) ** 2 + (y - v) ** 2)", True
    ),
    Expression(
        "Black-Scholes",
        {"price": (5, 30), "strike": (1, 100), "years": (0.25, 10)},
        "spread = 0.3 * sqrt(years)\n"
        "d1 = (log(price / strike) + 0.065 * years) / spread\n"
        "d2 = d1 - spread\n"
        f"{_normal_share('d1')}{_normal_share('d2')}"
        "price * nd1 - strike * exp(-0.02 * years) * nd2",
    ),
    Expression("degree-16 Horner", {"x": (-1, 1)}, _horner_text()),
    Expression("GELU", {"x": (-4, 4)}, "x / (1.0 + exp(-1.5957691 * (x + 0.044715 * x * x * x)))"),
    Expression(
        "mean Huber loss",
        dict.fromkeys("xy", (-3, 3)),
        "d = abs(x - y)\nwhere(d < 1.0, 0.5 * d * d, d - 0.5)",
        True,
    ),
    Expression(
        "mean log loss",
        {"p": (0.01, 0.99), "y": (0, 1)},
        "-(y * log(p) + (1.0 - y) * log(1.0 - p))",
        True,
    ),
]


def borrowed(values: Any) -> inspan.Array:
    """The peers copy no input either."""
    return inspan.asarray(values, copy=False)
