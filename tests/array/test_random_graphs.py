"""Seeded random expression graphs, built step by step in NumPy and in inspan."""

import os

import numpy as np
import pytest

import inspan
from support.arrays import TYPES, assert_same, cast, random_values, running_on, widened

# More with, say, INSPAN_TEST_GRAPHS=100.
SCALE = int(os.environ.get("INSPAN_TEST_GRAPHS", "1"))
GRAPHS = {"jit": 500, "interpreter": 200, "baseline": 100, "pocl": 12, "split": 6, "avx2": 200}
BINARY = """add subtract multiply divide floor_divide remainder minimum maximum less equal
    greater_equal logical_and logical_xor bitwise_or bitwise_and""".split()
UNARY = ["negative", "abs", "floor", "sign", "isnan", "logical_not", "square"]
LARGEST = 60_000


def shifted(x, amount, axis, edge, fill):
    places = np.arange(x.shape[axis]) - amount
    moved = np.take(x, places, axis, mode="wrap" if edge == "wrap" else "clip")
    outside = (places < 0) | (places >= x.shape[axis])
    outside = outside.reshape(-1, *[1] * (x.ndim - 1 - axis))
    return np.where(outside & (edge == "constant"), x.dtype.type(fill), moved)


def sums_exactly(x):
    """Whether no order of adding can round, so that NumPy's sum must be ours."""
    if x.dtype.kind != "f":
        return True
    finite = x[np.isfinite(x)].astype(float)
    return np.all(finite * 16 % 1 == 0) and np.abs(finite).sum() < 2**19


class Graph:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.extents = [1, *(self.pick([2, 3, 4, 5, 17, 70]) for _ in range(2))]
        self.extents.append(self.pick([0, 2, 6, 131, 600, 2100, 5000]))
        self.values = []  # Each in NumPy, then in inspan.
        self.steps = []

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def leaf(self, shape=None):
        while shape is None or np.prod(shape) > LARGEST:
            shape = [self.pick(self.extents) for _ in range(self.pick([0, 1, 1, 2, 2, 3, 4]))]
        x = random_values(self.random, shape, self.pick(TYPES))
        if x.dtype.kind == "f" and x.size > 3 and self.random.random() < 0.2:
            x.flat[self.random.integers(x.size, size=2)] = self.pick([np.nan, np.inf, -np.inf])
        if self.random.random() < 0.2:
            x = np.asarray(np.flip(np.flip(x).copy("F")))
        return x, self.pick([inspan.array, inspan.asarray])(x)

    def partner(self, x):
        """An earlier value that broadcasts with x, a new one, or a plain number."""
        for y, b in self.values[self.random.integers(len(self.values)) :]:
            pairs = list(zip(x.shape[::-1], y.shape[::-1], strict=False))
            agree = all(1 in pair or pair[0] == pair[1] for pair in pairs)
            is_small = agree and np.prod(np.broadcast_shapes(x.shape, y.shape)) <= LARGEST
            if is_small and self.pick([0, 1]):
                return y, b
        if self.pick([0, 1]):
            return (self.pick([2, 3, 0.5, 0, True]),) * 2
        shape = [self.pick([extent, extent, 1]) for extent in x.shape]
        return self.leaf(shape[self.random.integers(x.ndim + 1) // 2 :])

    def index(self, x):
        items = []
        for extent in x.shape[: self.random.integers(x.ndim + 1)]:
            ends = [self.pick([None, None, 1, -1, extent // 2, -extent - 3]) for _ in range(2)]
            choices = [slice(*ends, self.pick([1, 1, 2, -1, -3])), slice(None), slice(1, None)]
            if extent > 0:
                choices += [self.pick([0, -1]), self.random.integers(-extent, extent, 3)]
            items += [None] * (self.random.random() < 0.1) + [self.pick(choices)]
        return tuple(items)

    def step(self, x):
        """A function's name, and its further arguments for NumPy and for inspan."""
        axis = int(self.random.integers(max(x.ndim, 1)))
        axes = self.pick([None, tuple(n for n in range(x.ndim) if self.pick([0, 1]))])
        kind = self.pick(
            ["binary"] * 6 + "unary cast where index index shape axis axis fold".split()
        )
        if kind == "binary":
            return self.pick(BINARY), *zip(self.partner(x), strict=True)
        if kind == "where":
            return "where", *zip(self.partner(x), self.partner(x), strict=True)
        if kind == "unary":
            return self.pick(UNARY), (), ()
        if kind == "cast":
            fits = x.dtype.kind != "f" or np.all(np.abs(x) < 2e9)
            name, given = "astype", (self.pick(TYPES if fits else TYPES[4:]),)
        elif kind == "index":
            name, given = "getitem", (self.index(x),)
        elif kind == "fold":
            name, given = self.pick(["sum", "min", "max", "any", "all", "count_nonzero"]), (axes,)
        elif kind == "shape" or x.ndim == 0:
            order = tuple(map(int, self.random.permutation(x.ndim)))
            name, *given = self.pick(
                [
                    ("transpose", order),
                    ("reshape", tuple(x.shape[n] for n in order)),
                    ("reshape", (x.size,)),
                    ("broadcast_to", (2, *x.shape)),
                    ("flip", axes),
                ]
            )
        else:
            shift = ("shift", self.pick([1, -1, 2, -3, 100]), axis)
            name, *given = self.pick(
                [(*shift, edge, 1) for edge in ["clamp", "wrap", "constant"] * 2]
                + [(name, axis) for name in "sum max argmin argmax cumsum sort argsort".split()]
                + [("concatenate", axis), ("filter",)]
            )
        return name, given, given

    def grow(self):
        x, a = self.values[-1] if self.random.random() < 0.7 else self.pick(self.values)
        name, for_numpy, for_inspan = self.step(x)
        special = {
            "getitem": (lambda x, index: x[index],) * 2,
            "astype": (cast, lambda x, dtype: x.astype(dtype)),
            "filter": (lambda x: x[x > 0],) * 2,
            "shift": (shifted, inspan.shift),
            "argsort": (lambda x, axis: np.argsort(x, axis, stable=True), inspan.argsort),
            "concatenate": [
                lambda x, axis, module=module: module.concatenate([x, x > 0, x], axis)
                for module in (np, inspan)
            ],
        }
        theirs, ours = special.get(name) or (getattr(np, name), getattr(inspan, name))
        if "sum" in name and not sums_exactly(x):
            return
        if name in ("divide", "floor_divide") and np.any(np.asarray(for_numpy[0]) == 0):
            return  # The sign of a zero from a minimum is the processor's choice.
        try:
            expected = widened(theirs(x, *for_numpy))
        except (TypeError, ValueError, OverflowError, IndexError):
            if x.size > 0:
                with pytest.raises(inspan.Error):
                    ours(a, *for_inspan)
            return
        if expected.size > 4 * LARGEST:
            return
        shown = [n.shape if isinstance(n, np.ndarray) else n for n in for_numpy]
        self.steps.append(f"{name} of {x.dtype}{x.shape} with {shown}")
        self.values.append((expected, ours(a, *for_inspan)))

    def check(self, steps):
        self.values = [self.leaf() for _ in range(2)]
        for _ in range(steps):
            self.grow()
        for expected, lazy in [self.values[-1], self.pick(self.values)]:
            assert_same(lazy, expected, note="\n".join(self.steps))


@pytest.mark.parametrize("back_end", GRAPHS)
def test_random_graphs_agree_with_numpy(back_end):
    first = 1_000_000 * list(GRAPHS).index(back_end)
    with running_on(back_end):
        for seed in range(first, first + SCALE * GRAPHS[back_end]):
            try:
                Graph(seed).check(steps=3 + seed % 18)
            except Exception as error:
                error.add_note(f"seed {seed}")
                raise


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64"])
def test_more_values_alive_than_there_are_registers(dtype):
    x = random_values(np.random.default_rng(1), 1000, dtype)

    def tangle(a):
        terms = [a * n + 1 for n in range(40)]
        total = sum(terms[1:], terms[0])
        for term in terms:
            total = (total - term) * (term > 3)
        return total

    assert_same(tangle(inspan.array(x)), tangle(x))
