"""Usage: crowd.py POLICY PROCESSES KILLS OVERLAP

Runs processes that all want both PoCL devices, kills some, and prints what they did as JSON. The
times at which a call used a device come from its profile, which knows nothing of tokens. They are
inner bounds, which a busy machine narrows, so it goes on until OVERLAP calls were seen at once.
"""

import json
import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import inspan

POLICY = sys.argv[1]
PROCESSES, KILLS, OVERLAP = map(int, sys.argv[2:])
IMAGE = np.random.default_rng(1).random((300, 400)) < 0.1
SETTINGS = {"threshold": 55, "merge": False, "edges": "none", "threads": 1}
EXPECTED = inspan.hough(IMAGE, devices="cpu", **SETTINGS).lines


def call(devices):
    before = time.monotonic()
    found = inspan.hough(IMAGE, devices=devices, policy=POLICY, profile=True, **SETTINGS)
    latest_start = time.monotonic() - found.run.seconds
    events = json.loads(found.run.profile.chrome_trace())["traceEvents"]
    # The peaks are found under another token, so only the vote is timed.
    voted = min(event["ts"] for event in events if event["name"] == "peaks")
    events = [event for event in events if event["ts"] < voted]
    spans = {}
    for device in devices:
        if own := [event for event in events if event["args"]["device"] == device]:
            first = latest_start + min(event["ts"] for event in own) / 1e6
            last = before + max(event["ts"] + event["dur"] for event in own) / 1e6
            spans |= {device: [first, last]} if first < last else {}
    is_right = len(EXPECTED) > 0 and np.array_equal(found.lines, EXPECTED)
    return {
        "process": os.getpid(),
        "is_right": is_right,
        "warnings": found.warnings,
        "spans": spans,
    }


def start(log):
    """This process opens no driver, so its forks may."""
    if child := os.fork():
        return child
    try:
        signal.alarm(500)
        dice = random.Random(os.getpid())
        while True:
            devices = dice.choice([["opencl:0"], ["opencl:1"], ["opencl:0", "opencl:1"]])
            os.write(log, json.dumps(call(devices)).encode() + b"\n")
            time.sleep(dice.random() * 0.05)
    finally:
        os._exit(1)


def end(child):
    os.kill(child, signal.SIGKILL)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


def holders():
    files = {str(file.stat().st_ino) for file in Path(os.environ["INSPAN_TOKEN_DIR"]).iterdir()}
    locks = [line.split() for line in Path("/proc/locks").read_text().splitlines()]
    return [int(lock[4]) for lock in locks if lock[5].rsplit(":", 1)[-1] in files]


def most_at_once(calls):
    def on(device):
        spans = [each["spans"][device] for each in calls if device in each["spans"]]
        steps = sorted(step for span in spans for step in zip(span, (1, -1), strict=True))
        return int(np.cumsum([change for _, change in steps]).max(initial=0))

    return [on("opencl:0"), on("opencl:1")]


def main():
    dice = random.Random(1)
    with tempfile.NamedTemporaryFile("ab") as log:

        def calls():
            return list(map(json.loads, Path(log.name).read_text().split("\n")[:-1]))

        def wait_for(condition):
            deadline = time.monotonic() + 240
            while not condition(calls()) and time.monotonic() < deadline:
                time.sleep(0.2)

        def on_devices(done):
            return sum(len(each["spans"]) for each in done)

        children = [start(log.fileno())]
        killed_holders = 0
        try:
            # One compiles for all.
            wait_for(lambda done: len({name for each in done for name in each["spans"]}) == 2)
            children += [start(log.fileno()) for _ in range(PROCESSES - 1)]
            wait_for(lambda done: len({each["process"] for each in done}) == PROCESSES)
            for kill in range(KILLS):
                holding = [child for child in holders() if child in children]
                victim = dice.choice(holding if holding and kill % 2 else children)
                killed_holders += victim in holding
                children.remove(victim)
                end(victim)
                children.append(start(log.fileno()))
                time.sleep(dice.random() * 0.2)
            goal = on_devices(calls()) + 60
            wait_for(lambda done: on_devices(done) >= goal and min(most_at_once(done)) >= OVERLAP)
        finally:
            for child in children:
                end(child)
        left_held = sum(len(device.holders) for device in inspan.devices())
        seen = {
            "calls": calls(),
            "most_at_once": most_at_once(calls()),
            "killed_holders": killed_holders,
            "left_held": left_held,
        }
        print(json.dumps(seen))


main()
