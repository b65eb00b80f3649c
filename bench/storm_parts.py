"""The processor time that a frame costs in Storm's spout and reducer, without Storm."""

import json
import resource
import sys
import tempfile
from pathlib import Path

from detect import full_hd_clip

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from support.multilang import Component


def childrens_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1e3 * (usage.ru_utime + usage.ru_stime)


def time_spout(name: str, video: Path, *flags: str) -> None:
    sizes, has_ended, before = [], False, childrens_ms()
    with Component("spout", *flags, video) as spout:
        while not has_ended:
            for id, (image, _, frame) in spout.order("next").items():
                has_ended = "end" in json.loads(frame)
                if not has_ended:
                    sizes.append(len(image) if image[:5] == "data:" else Path(image).stat().st_size)
                spout.order("ack", id)
    each = (childrens_ms() - before) / len(sizes)
    print(f"Spout, 1080p {name}: {each:.1f} ms and {sum(sizes) / len(sizes) / 1e6:.2f} MB a frame")


def time_reducer(out: str, count: int = 5000) -> None:
    found = {
        "boxes": [[99 * at, 20, 60, 60] for at in range(3)],
        "scores": [1] * 3,
        "votes": [4] * 3,
    }
    before = childrens_ms()
    with Component("bolt", "--stage", "tracks", "--out", out) as reducer:
        for turn in range(count):
            frame = {"turn": turn, "index": turn, "time": turn / 25} | found
            reducer.give("", "gate", json.dumps(frame))
            reducer.receive()
    print(
        f"Reducer, three boxes, one at a time: {(childrens_ms() - before) / count:.2f} ms a frame"
    )


def main() -> None:
    video = full_hd_clip()
    with tempfile.TemporaryDirectory() as out:
        time_spout("by reference", video, "--out", out, "--spool", f"{out}/spool")
        time_spout("in tuples", video, "--out", out)
        time_reducer(out)
