"""rmsd beside MDTraj; align and search beside TM-align."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mdtraj
import numpy as np

import inspan
from structure_sets import Points, alpha_carbons, fragments_of, tm_align, unpack_chains
from timing import BUILD, at_least, at_most, held_to_cores, median_ms, peak_megabytes

FRAMES = 3000


def mdtraj_matrix(frames: Points, threads: int) -> Points:
    trajectory = mdtraj.Trajectory(frames / 10, None)
    trajectory.center_coordinates()
    row = partial(mdtraj.rmsd, trajectory, trajectory, precentered=True, parallel=threads > 1)
    return np.array([row(frame) for frame in range(len(frames))])


def all_pairs(title: str, frames: Points, target: float | None) -> None:
    if (
        np.abs(inspan.rmsd(frames, all_pairs=True).rmsd - 10 * mdtraj_matrix(frames, 1)).mean()
        > 1e-3
    ):
        raise SystemExit("inspan and MDTraj gave different matrices")
    for threads in 1, 2:
        own = partial(inspan.rmsd, frames, all_pairs=True, threads=threads)
        times = median_ms([own, partial(mdtraj_matrix, frames, threads)], 3, 0.2)
        ours, theirs = (1e6 * ms / len(frames) ** 2 for ms in times)
        ratio = f"{theirs / ours:.1f}" if target is None else at_least(theirs / ours, target)
        print(
            f"all pairs, {title}, {threads} threads, ns: {ours:.1f}, MDTraj {theirs:.0f}, {ratio}"
        )


def separate_pairs(frames: Points) -> None:
    first, second = np.split(frames, 2)
    trajectory = mdtraj.Trajectory(second / 10, None)
    paired, series, theirs = median_ms(
        [
            partial(inspan.rmsd, first, second, paired=True, threads=1),
            partial(inspan.rmsd, second, threads=1),
            partial(mdtraj.rmsd, trajectory, trajectory, parallel=False),
        ]
    )
    print(
        f"{len(first):,} of {first.shape[1]} atoms, 1 thread, ms: separate pairs {paired:.1f}; "
        f"against the first {series:.1f}, MDTraj {theirs:.1f}"
    )


def rmsd() -> None:
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        chains = [alpha_carbons(file) for file in unpack_chains(Path(folder))]
    for atoms, target in (10, 10), (15, 10), (150, 4):
        fragments = np.concatenate([fragments_of(chain, atoms) for chain in chains])
        all_pairs(f"{atoms} atoms", random.choice(fragments, FRAMES), target)
        separate_pairs(random.choice(fragments, 2 * 102_400))
    close = fragments[0] + random.normal(0, 0.05, (FRAMES, 150, 3)).astype(np.float32)
    all_pairs("150 atoms within 0.12 A, all in float64", close, None)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*arguments: str | Path) -> Callable[[], object]:
    words = [BUILD / "bin/inspan", *arguments, "--json"]
    return partial(subprocess.run, words, check=True, stdout=subprocess.DEVNULL)


def many_chains(files: list[Path], index: Path) -> None:
    random = np.random.default_rng(1)
    chains = [alpha_carbons(file) for file in files]
    copies = [chains[at % len(chains)] for at in range(40_000)]
    copies = [chain + random.normal(0, 0.5, chain.shape).astype(np.float32) for chain in copies]
    took = inspan.index(copies, out=index).run.seconds
    print(f"40,000 perturbed chains: indexed in {took:.1f} s, {index.stat().st_size / 1e6:.0f} MB")
    by_length = sorted(files, key=lambda file: len(chains[files.index(file)]))
    for query in by_length[len(files) // 2], by_length[len(files) * 9 // 10], by_length[-1]:
        alone, both = (seconds(command("search", query, index, "--threads", n)) for n in "12")
        print(
            f"  {len(alpha_carbons(query))} residues, s: 1 thread {alone:.2f}, 2 threads "
            f"{at_most(both, 2)}; peak MB {at_most(peak_megabytes('search', query, index), 1000)}"
        )


def made_up_chains(real: list[Points], count: int) -> list[Points]:
    """Disturbed pieces of real chains. SCOPe40's lengths are about log-normal, with mean 174."""
    random = np.random.default_rng(1)
    real = sorted(real, key=len)
    lengths = [len(chain) for chain in real]
    chains = []
    for drawn in random.lognormal(4.977, 0.61, count):
        length = int(np.clip(round(drawn), 10, lengths[-1]))
        chain = real[random.integers(np.searchsorted(lengths, length), len(real))]
        piece = chain[random.integers(len(chain) - length + 1) :][:length]
        chains.append(piece + random.normal(0, 0.3, piece.shape).astype(np.float32))
    return chains


def all_against_all() -> None:
    with tempfile.TemporaryDirectory() as folder:
        real = [alpha_carbons(file) for file in unpack_chains(Path(folder))]
        chains, index = made_up_chains(real, 11_000), Path(folder, "index")
        inspan.index(chains, out=index)
        print(f"11,000 made-up chains of {np.mean([len(one) for one in chains]):.0f} residues")
        for title, arguments in {
            "all against all, to a table": ("search", index, index, "--blast", "-"),
            "cluster": ("cluster", index, "--json"),
        }.items():
            words = [BUILD / "bin/inspan", *arguments, "--threads", "1", "--devices", "cpu"]
            took = seconds(partial(subprocess.run, words, check=True, stdout=subprocess.DEVNULL))
            print(f"{title}, 1 thread: {took:.0f} s, {1e3 * took / len(chains):.1f} ms a chain")


def search() -> None:
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        files, index = unpack_chains(Path(folder)), Path(folder, "index")
        inspan.index(files, out=index)
        with held_to_cores(1):
            pairs = [
                (files[one], files[other]) for one, other in random.choice(len(files), (60, 2))
            ]
            times = [
                (seconds(command("align", *pair)), seconds(partial(tm_align, *pair)))
                for pair in pairs
            ]
            ours, theirs = 1e3 * np.mean(times, axis=0)
            print(
                f"align, whole process, ms: {ours:.1f}, TM-align {theirs:.0f}, "
                f"{at_least(theirs / ours, 5)}"
            )
            for query in (files[at] for at in random.choice(len(files), 3)):
                (ours,) = median_ms([command("search", query, index)])
                theirs = 1e3 * sum(seconds(partial(tm_align, query, file)) for file in files)
                print(
                    f"search, {len(alpha_carbons(query))} residues in {len(files)} chains, "
                    f"whole process, ms: {ours:.0f}, TM-align {theirs:.0f}, "
                    f"{at_least(theirs / ours, 200)}"
                )
        many_chains(files, Path(folder, "large"))
