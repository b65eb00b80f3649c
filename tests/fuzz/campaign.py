"""The body of ./run fuzz [--seconds S] [PARSER...]. Exits with 1 if anything was found."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from fuzz.seeds import all_seeds
from support.program import BUILD

FOLDER = BUILD / "fuzz"


def fuzz(parser, seeds, seconds):
    corpus = FOLDER / "corpus" / parser
    corpus.mkdir(parents=True, exist_ok=True)
    for at, seed in enumerate(seeds):
        (corpus / f"seed-{at}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
    # The largest image that is allowed takes 4 GiB.
    limits = [f"-max_total_time={seconds}", "-timeout=30", "-rss_limit_mb=9000"]
    log = FOLDER / f"{parser}.log"
    with log.open("w") as output:
        command = [FOLDER / "bin/fuzz", corpus, *limits, f"-artifact_prefix={FOLDER}/{parser}."]
        settings = {"INSPAN_PARSER": parser, "ASAN_SYMBOLIZER_PATH": "/usr/bin/addr2line"}
        done = subprocess.run(command, env=os.environ | settings, stderr=output)
    counts = re.findall(r"#(\d+).*cov: (\d+)", log.read_text(errors="replace")) or [(0, 0)]
    outcome = f"see {log}" if done.returncode else "nothing found"
    print("{}: {} runs, {} edges, {}".format(parser, *counts[-1], outcome), flush=True)
    return done.returncode


def main():
    seeds = all_seeds()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=300, help="for each parser")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("parsers", nargs="*", help=", ".join(seeds))
    given = parser.parse_args()
    if unknown := set(given.parsers) - set(seeds):
        parser.error(f"no parser {', '.join(unknown)}")
    with ThreadPoolExecutor(given.jobs) as pool:
        names = given.parsers or seeds
        return any(list(pool.map(lambda name: fuzz(name, seeds[name], given.seconds), names)))


if __name__ == "__main__":
    sys.exit(main())
