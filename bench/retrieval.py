"""How well search finds relatives, beside TM-align and beside representative fragments."""

import csv
import tempfile
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import inspan
from structure_sets import LABELLED, Points, alpha_carbons, fragments_of, tm_align, unpack_chains
from timing import at_least


class Labels:
    """Rows are queries, and columns targets."""

    def __init__(self, files: list[Path]) -> None:
        with (LABELLED / "scop_ca_labels.tsv").open() as table:
            known = {row["domain"]: row["sccs"] for row in csv.DictReader(table, delimiter="\t")}
        levels = [known.get(file.stem, "a.1.1.2").split(".") for file in files]  # Or a globin.
        folds, superfamilies, families = (
            np.array([".".join(one[:n]) for one in levels]) for n in (2, 3, 4)
        )
        self.folds = folds
        self.family = families[:, None] == families
        self.strangers = folds[:, None] != folds
        self.mates = (superfamilies[:, None] == superfamilies) & ~np.eye(len(files), dtype=bool)
        self.queries = np.flatnonzero(self.mates.any(1))
        # The terms' bins were chosen on the other folds. Globins are too easy to tell anything.
        self.held_out = np.array(
            [zlib.crc32(fold.encode()) % 2 == 1 and fold != "a.1" for fold in folds]
        )

    def found_first(self, scores: NDArray[np.float64]) -> NDArray[np.bool_]:
        """The mates that lie ahead of every chain of another fold."""
        bars = np.where(self.strangers, scores, 0).max(1, keepdims=True)
        return np.asarray(self.mates & (scores > bars))

    def sensitivity(self, scores: NDArray[np.float64]) -> list[float]:
        """Their mean share for a query: of its family, and of the rest of its superfamily."""
        found, shares = self.found_first(scores), []
        for wanted in self.mates & self.family, self.mates & ~self.family:
            rows = wanted.any(1)
            shares.append(float(np.mean((found & wanted)[rows].sum(1) / wanted[rows].sum(1))))
        return shares

    def recall(self, scores: NDArray[np.float64]) -> str:
        ranks = (-scores).argsort(1).argsort(1)[self.mates & self.held_out[:, None]]
        return f"{np.mean(ranks <= 10):.1%} in the first 10, {np.mean(ranks <= 35):.1%} in 35"


def scores_by(
    score_of: Callable[[inspan.SearchHit], float],
    files: list[Path],
    queries: Iterable[int],
    top: int,
) -> NDArray[np.float64]:
    index = inspan.index(files).index
    assert index is not None
    scores = np.zeros((len(files), len(files)))
    for query in queries:
        for hit in inspan.search(files[query], index, top=top).hits:
            scores[query, files.index(Path(hit.file))] = score_of(hit)
    return scores


def beside_tm_align(files: list[Path], labels: Labels) -> None:
    """TM-align meets every mate but only our four best strangers, which can only flatter it."""
    ours = scores_by(lambda hit: (hit.tm_query + hit.tm_target) / 2, files, labels.queries, 100)
    family, superfamily = labels.sensitivity(ours)
    print(
        f"sensitivity up to the first false hit: family {family:.3f}, superfamily {superfamily:.3f}"
    )
    tried = labels.mates.copy()
    for query in labels.queries:
        tried[query, np.argsort(-ours[query] * labels.strangers[query])[:4]] = True
    pairs = np.argwhere(np.triu(tried | tried.T))
    theirs = np.zeros_like(ours)
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda pair: tm_align(files[pair[0]], files[pair[1]]), pairs)
        for (one, other), scores in zip(pairs, found, strict=True):
            theirs[one, other] = theirs[other, one] = np.mean(scores)
    for title, rows in ("all folds", slice(None)), ("held-out folds", labels.held_out):
        own, peer = (labels.found_first(scores)[rows].sum() for scores in (ours, theirs))
        print(
            f"mates ahead of another fold, {title}: {own}, TM-align at most {peer}, "
            f"{at_least(own / peer, 0.9)}"
        )


def representatives(fragments: Points, count: int) -> Points:
    """k-medoids by RMSD."""
    distances = inspan.rmsd(fragments, all_pairs=True).rmsd
    medoids = np.arange(count)
    for _ in range(10):
        nearest = distances[medoids].argmin(0)
        for at in np.unique(nearest):
            members = np.flatnonzero(nearest == at)
            medoids[at] = members[distances[np.ix_(members, members)].sum(0).argmin()]
    return fragments[medoids]


def votes_of(words: list[NDArray[np.int64]]) -> NDArray[np.float64]:
    """The index's weights and bands of offsets, for a word at each residue."""
    postings = [np.unique(np.c_[own, np.arange(len(own)) // 8], axis=0) for own in words]
    word, place = np.concatenate(postings).T
    entry = np.repeat(np.arange(len(words)), [len(own) for own in postings])
    repeats = np.zeros((len(words), word.max() + 1))
    np.add.at(repeats, (entry, word), 1)
    weight = repeats[entry, word] ** -0.5
    rarity = np.log2(1 + 2 * len(words) / np.maximum((repeats > 0).sum(0), 1))
    having = [np.flatnonzero(word == one) for one in range(word.max() + 1)]
    scores = np.zeros((len(words), len(words)))
    for query in range(len(words)):
        votes = np.zeros((len(words), place.max() + 2))
        for at in np.flatnonzero(entry == query):
            others = having[word[at]]
            bands = (place[others] - place[at] + place.max()) // 2
            np.add.at(votes, (entry[others], bands), rarity[word[at]] * weight[at] * weight[others])
        scores[query] = (votes[:, 1:] + votes[:, :-1]).max(1)
    return scores


def beside_fragments(files: list[Path], labels: Labels) -> None:
    print("mates of held-out folds on the shortlist, before any alignment:")
    queries = [int(query) for query in labels.queries if labels.held_out[query]]
    ours = scores_by(lambda hit: hit.index_score, files, queries, len(files))
    print("  inspan's terms:", labels.recall(ours))
    chains = [alpha_carbons(file) for file in files]
    for atoms, count in (10, 64), (10, 512), (15, 64), (15, 512):
        fragments = [fragments_of(chain, atoms) for chain in chains]
        training = np.concatenate([fragments[at] for at in np.flatnonzero(~labels.held_out)])
        chosen = representatives(np.random.default_rng(1).choice(training, 8000), count)
        words = [inspan.rmsd(chosen, own, all_pairs=True).rmsd.argmin(0) for own in fragments]
        print(f"  {count} representatives of {atoms} residues:", labels.recall(votes_of(words)))


def main() -> None:
    if not LABELLED.exists():
        print("skipped: the labelled structures are absent")
        return
    with tempfile.TemporaryDirectory() as folder:
        files = unpack_chains(Path(folder))
        labels = Labels(files)
        beside_fragments(files, labels)
        beside_tm_align(files, labels)
