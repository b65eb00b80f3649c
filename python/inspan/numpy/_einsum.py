"""einsum, as a series of matrix products and fused sums."""

import itertools
import math
import string
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from inspan._array import Array
from inspan._errors import ValueMisuse
from inspan.numpy._common import dense_strides, own, strided

__all__ = ["einsum"]

# For the axes that ... stands for, counted from its last. No subscript can be one of these.
_HIDDEN = "".join(map(chr, range(0x3B1 + 31, 0x3B1 - 1, -1)))


class _Term(NamedTuple):
    values: Array
    labels: str  # One for each axis, and none twice.

    def arranged(self, groups: Sequence[str], extents: dict[str, int]) -> Array:
        """With an axis for each group of labels."""
        ordered = self.values.transpose([self.labels.index(one) for one in "".join(groups)])
        return ordered.reshape([math.prod(extents[one] for one in group) for group in groups])

    def summed_to(self, kept: Collection[str]) -> "_Term":
        axes = tuple(axis for axis, one in enumerate(self.labels) if one not in kept)
        if not axes:
            return self
        a = self.values
        total = a.any(axes) if a.dtype == bool else a.sum(axes).astype(a.dtype)
        return _Term(total, "".join(one for one in self.labels if one in kept))


def _as_text(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts and the operands, also of the form that has lists of numbers."""
    if not arguments or isinstance(arguments[0], str):
        return "".join(arguments[:1]).replace(" ", ""), arguments[1:]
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


def _labels_of(text: str, arrays: Sequence[Array]) -> tuple[list[str], str]:
    given, arrow, wanted = text.partition("->")
    if len(given.split(",")) != len(arrays):
        raise ValueMisuse(f"the subscripts {text!r} do not suit {len(arrays)} operands")
    inputs = []
    for each, a in zip(given.split(","), arrays, strict=True):
        inputs.append(_expanded(each, a.ndim - len(each) + 3))
        if len(inputs[-1]) != a.ndim:
            raise ValueMisuse(f"the subscripts {each!r} do not suit the shape {a.shape}")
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


def _term_of(a: Array, labels: str, extents: dict[str, int]) -> _Term:
    """Takes diagonals, and drops the axes that are broadcast."""
    steps: dict[str, int] = {}
    for label, extent, step in zip(labels, a.shape, dense_strides(a.shape), strict=True):
        if extent != extents[label] and (extent != 1 or labels.count(label) > 1):
            raise ValueMisuse(f"einsum's axes of {extent} and of {extents[label]} do not agree")
        if extent == extents[label]:
            steps[label] = steps.get(label, 0) + step
    if len(steps) == a.ndim:
        return _Term(a, labels)
    return _Term(
        strided(a, [extents[one] for one in steps], 0, list(steps.values())), "".join(steps)
    )


def _contracted(left: _Term, right: _Term, kept: Collection[str], extents: dict[str, int]) -> _Term:
    left, right = left.summed_to({*kept, *right.labels}), right.summed_to({*kept, *left.labels})
    batch = "".join(one for one in left.labels if one in right.labels and one in kept)
    depth = "".join(one for one in left.labels if one not in kept)
    rows = "".join(one for one in left.labels if one not in right.labels)
    columns = "".join(one for one in right.labels if one not in left.labels)
    if depth and rows + columns:
        outer = [batch] if batch else []
        product = left.arranged([*outer, rows, depth], extents) @ right.arranged(
            [*outer, depth, columns], extents
        )
        labels = batch + rows + columns
        return _Term(product.reshape([extents[one] for one in labels]), labels)
    labels = left.labels + columns
    first, second = (
        term.arranged([one if one in term.labels else "" for one in labels], extents)
        for term in (left, right)
    )
    return _Term(first * second, labels).summed_to(kept)


def einsum(*operands: Any, optimize: object = False, dtype: DTypeLike | None = None) -> Array:
    """Always takes the operands in pairs, the pair with the smallest result first."""
    text, given = _as_text(operands)
    arrays = [own(one) for one in given]
    inputs, output = _labels_of(text, arrays)
    common = np.result_type(*(a.dtype for a in arrays)) if dtype is None else dtype
    extents: dict[str, int] = {}
    for a, labels in zip(arrays, inputs, strict=True):
        extents |= {
            one: n for one, n in zip(labels, a.shape, strict=True) if extents.get(one, 1) == 1
        }
    terms = [
        _term_of(a.astype(common, copy=False), labels, extents)
        for a, labels in zip(arrays, inputs, strict=True)
    ]

    def kept_after(pair: tuple[int, ...]) -> set[str]:
        others = (term.labels for at, term in enumerate(terms) if at not in pair)
        return set(output).union(*others) & set(terms[pair[0]].labels + terms[pair[1]].labels)

    while len(terms) > 1:
        pairs = itertools.combinations(range(len(terms)), 2)
        best = min(pairs, key=lambda pair: math.prod(extents[one] for one in kept_after(pair)))
        terms[best[0]] = _contracted(terms[best[0]], terms[best[1]], kept_after(best), extents)
        del terms[best[1]]
    return +terms[0].summed_to(output).arranged(output, extents)
