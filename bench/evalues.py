"""Fits the E-values' weights to half of the folds, and checks the program's on the other half.

With --fit it prints the weights for src/structure/search/evalues.cpp.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

import inspan
from retrieval import Labels
from structure_sets import LABELLED, Points, alpha_carbons, unpack_chains

Reals = NDArray[np.float64]
TAIL = 0.01  # Lower scores only count as being lower.


def with_pieces(chains: list[Points], folds: list[str]) -> tuple[list[Points], list[str]]:
    """And a piece of 10 to 80 residues from every fourth, as domains are seldom so short."""
    random = np.random.default_rng(1)
    pieces = []
    for chain in chains[::4]:
        length = min(len(chain), int(10 * 8 ** random.random()))
        pieces.append(chain[random.integers(len(chain) - length + 1) :][:length])
    return chains + pieces, folds + folds[::4]


def false_hits(
    chains: list[Points], folds: list[str], top: int, shortlist: int | None = None
) -> list[inspan.SearchHit]:
    index = inspan.index(chains).index
    assert index is not None
    hits = inspan.search(index, index, top=top, shortlist=shortlist).hits
    return [hit for hit in hits if folds[int(hit.query)] != folds[int(hit.name)]]


def length_terms(one: Reals, other: Reals) -> Reals:
    shorter = np.minimum(one, other)
    likeness = shorter / np.maximum(one, other)
    size = np.log(np.clip(shorter, 10, 150) / 150)
    small = np.maximum(0, -size - np.log(3))
    return np.stack([np.ones_like(size), size, likeness, small, likeness**2, small * likeness], 1)


def fit(terms: Reals, scores: Reals) -> Reals:
    """The most likely weights of Gumbel's location, and then those of its scale's logarithm."""

    def cost(weights: Reals, bars: Reals) -> tuple[float, Reals]:
        scale = np.exp(terms @ weights[6:])
        is_above = scores > bars
        z = (np.maximum(scores, bars) - terms @ weights[:6]) / scale
        tail = np.exp(np.minimum(-z, 30))
        by_z: Reals = is_above - tail
        slope = np.r_[terms.T @ (-by_z / scale), terms.T @ (is_above - by_z * z)]
        return float((tail + is_above * (z + np.log(scale))).sum()), slope

    weights: Reals = np.r_[np.linalg.lstsq(terms, scores)[0], -3.3, np.zeros(5)]
    bars = np.zeros_like(scores)
    for _ in range(5):
        weights = minimize(cost, weights, (bars,), jac=True).x
        bars = terms @ weights[:6] - np.log(TAIL) * np.exp(terms @ weights[6:])
    return weights


def print_weights(chains: list[Points], folds: list[str]) -> None:
    chains, folds = with_pieces(chains, folds)
    hits = false_hits(chains, folds, len(chains), len(chains))
    lengths = np.array([(len(chains[int(hit.query)]), hit.length) for hit in hits], float)
    scores = np.array([((hit.tm_query + hit.tm_target) / 2) ** 2 for hit in hits])
    print(*fit(length_terms(*lengths.T), scores).round(4).reshape(2, 6).tolist(), sep="\n")


def print_check(chains: list[Points], folds: list[str]) -> None:
    print(f"{len(chains)} domains of {len(set(folds))} held-out folds, all against all")
    print("hits of other folds for a query, up to an E-value of 0.01, 0.1, 1 and 10:")
    with_them = with_pieces(chains, folds)
    for title, (some, own), first in (
        ("domains", (chains, folds), 0),
        ("pieces", with_them, len(chains)),
    ):
        hits = false_hits(some, own, 100)
        evalues = np.array([hit.evalue for hit in hits if int(hit.query) >= first])
        counts = [(evalues <= most).sum() / (len(some) - first) for most in (0.01, 0.1, 1, 10)]
        print(f"  {title}:", *(f"{count:.3f}" for count in counts))


def main(fits: bool = False) -> None:
    if not LABELLED.exists():
        print("skipped: the labelled structures are absent")
        return
    with tempfile.TemporaryDirectory() as folder:
        files = unpack_chains(Path(folder))
        labels = Labels(files)
        chosen = np.flatnonzero(labels.held_out != fits)
        chains = [alpha_carbons(files[at]) for at in chosen]
    (print_weights if fits else print_check)(chains, labels.folds[chosen].tolist())


if __name__ == "__main__":
    main("--fit" in sys.argv)
