"""einsum, as a series of matrix products and fused sums."""

import functools
import itertools
import math
import operator
import string
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from inspan._array import Array
from inspan._errors import ValueMisuse
from inspan.numpy._common import apply, dense_strides, own, strided

__all__ = ["einsum"]

# For the axes that ... stands for, counted from its last. No subscript can be one of these.
_HIDDEN = "".join(map(chr, range(0x3B1 + 31, 0x3B1 - 1, -1)))


class _Term(NamedTuple):
    """A step of a plan, which is made once for each subscripts and shapes."""

    make: Callable[[Sequence[Array]], Array]  # From the operands.
    labels: str  # One for each axis, and none twice.

    def then(self, step: Callable[[Array], Array], labels: str) -> "_Term":
        make = self.make
        return _Term(lambda arrays: step(make(arrays)), labels)

    def arranged(self, groups: Sequence[str], extents: dict[str, int]) -> "_Term":
        """With an axis for each group of labels."""
        term, labels = self, "".join(groups)
        if labels != self.labels:
            order = tuple(map(self.labels.index, labels))
            term = term.then(lambda a: apply("transpose", a, order), labels)
        if any(len(group) != 1 for group in groups):
            shape = tuple(math.prod(extents[one] for one in group) for group in groups)
            term = term.then(lambda a: apply("reshape", a, shape), labels)
        return term

    def summed_to(self, kept: Collection[str]) -> "_Term":
        axes = tuple(axis for axis, one in enumerate(self.labels) if one not in kept)

        def total(a: Array) -> Array:
            sums = apply("sum", a, axes, False)
            return sums if sums.dtype is a.dtype else sums.astype(a.dtype)

        return (
            self.then(total, "".join(one for one in self.labels if one in kept)) if axes else self
        )


def _as_text(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts and the operands, also of the form that has lists of numbers."""
    if not arguments or isinstance(arguments[0], str):
        return "".join(arguments[:1]), arguments[1:]
    letters = string.ascii_uppercase + string.ascii_lowercase
    lists = [*arguments[1::2], *arguments[len(arguments) // 2 * 2 :]]
    if any(one is not ... and not 0 <= one < len(letters) for each in lists for one in each):
        raise ValueMisuse(f"einsum's subscripts are from 0 to {len(letters) - 1}")
    texts = ["".join("..." if one is ... else letters[one] for one in each) for each in lists]
    count = len(arguments) // 2
    return "->".join([",".join(texts[:count]), *texts[count:]]), arguments[: 2 * count : 2]


def _expanded(text: str, hidden: int) -> str:
    if not set(text.replace("...", "", 1)) <= set(string.ascii_letters):
        raise ValueMisuse(f"einsum's subscripts are letters and one ..., not {text!r}")
    return text.replace("...", _HIDDEN[len(_HIDDEN) - max(hidden, 0) :])


def _labels_of(text: str, shapes: Sequence[tuple[int, ...]]) -> tuple[list[str], str]:
    given, arrow, wanted = text.partition("->")
    if len(given.split(",")) != len(shapes):
        raise ValueMisuse(f"the subscripts {text!r} do not suit {len(shapes)} operands")
    inputs = []
    for each, shape in zip(given.split(","), shapes, strict=True):
        inputs.append(_expanded(each, len(shape) - len(each) + 3))
        if len(inputs[-1]) != len(shape):
            raise ValueMisuse(f"the subscripts {each!r} do not suit the shape {shape}")
    counts = Counter("".join(inputs))
    hidden = sum(one in counts for one in _HIDDEN)
    if not arrow:
        wanted = "..." + "".join(sorted(one for one in given if counts[one] == 1))
    output = _expanded(wanted, hidden)
    if (
        len(set(output)) < len(output)
        or not set(output) <= set(counts)
        or (hidden and "." not in wanted)
    ):
        raise ValueMisuse(f"the result's subscripts {wanted!r} do not suit {given!r}")
    return inputs, output


def _term_of(place: int, shape: tuple[int, ...], labels: str, extents: dict[str, int]) -> _Term:
    """Takes diagonals, and drops the axes that are broadcast."""
    steps: dict[str, int] = {}
    for label, extent, step in zip(labels, shape, dense_strides(shape), strict=True):
        if extent != extents[label] and (extent != 1 or labels.count(label) > 1):
            raise ValueMisuse(f"einsum's axes of {extent} and of {extents[label]} do not agree")
        if extent == extents[label]:
            steps[label] = steps.get(label, 0) + step
    term = _Term(operator.itemgetter(place), labels)
    if len(steps) == len(shape):
        return term
    sides, strides = [extents[one] for one in steps], list(steps.values())
    return term.then(lambda a: strided(a, sides, 0, strides), "".join(steps))


def _contracted(left: _Term, right: _Term, kept: Collection[str], extents: dict[str, int]) -> _Term:
    left, right = left.summed_to({*kept, *right.labels}), right.summed_to({*kept, *left.labels})
    batch = "".join(one for one in left.labels if one in right.labels and one in kept)
    depth = "".join(one for one in left.labels if one not in kept)
    rows = "".join(one for one in left.labels if one not in right.labels)
    columns = "".join(one for one in right.labels if one not in left.labels)
    if depth and rows + columns:
        outer, labels = [batch] if batch else [], batch + rows + columns
        first = left.arranged([*outer, rows, depth], extents).make
        second = right.arranged([*outer, depth, columns], extents).make
        shape = tuple(extents[one] for one in labels)
        return _Term(lambda arrays: apply("reshape", first(arrays) @ second(arrays), shape), labels)
    labels = left.labels + columns
    first, second = (
        term.arranged([one if one in term.labels else "" for one in labels], extents).make
        for term in (left, right)
    )
    return _Term(lambda arrays: first(arrays) * second(arrays), labels).summed_to(kept)


@functools.lru_cache(256)
def _plan(text: str, *shapes: tuple[int, ...]) -> Callable[[Sequence[Array]], Array]:
    inputs, output = _labels_of(text.replace(" ", ""), shapes)
    extents: dict[str, int] = {}
    for shape, labels in zip(shapes, inputs, strict=True):
        extents |= {
            one: n for one, n in zip(labels, shape, strict=True) if extents.get(one, 1) == 1
        }
    terms = [_term_of(at, shapes[at], labels, extents) for at, labels in enumerate(inputs)]

    def kept_after(pair: tuple[int, ...]) -> set[str]:
        others = (term.labels for at, term in enumerate(terms) if at not in pair)
        return set(output).union(*others) & set(terms[pair[0]].labels + terms[pair[1]].labels)

    while len(terms) > 1:
        pairs = itertools.combinations(range(len(terms)), 2)
        best = min(pairs, key=lambda pair: math.prod(extents[one] for one in kept_after(pair)))
        terms[best[0]] = _contracted(terms[best[0]], terms[best[1]], kept_after(best), extents)
        del terms[best[1]]
    return terms[0].summed_to(output).arranged(output, extents).make


def einsum(*operands: Any, optimize: object = False, dtype: DTypeLike | None = None) -> Array:
    """Always takes the operands in pairs, the pair with the smallest result first."""
    text, given = _as_text(operands)
    arrays = list(map(own, given))
    plan = _plan(text, *[a.shape for a in arrays])
    types = {a.dtype for a in arrays}
    if dtype is not None or len(types) > 1:
        arrays = [a.astype(np.result_type(*types) if dtype is None else dtype) for a in arrays]
    result = plan(arrays)
    return result[...] if result is arrays[0] else result
